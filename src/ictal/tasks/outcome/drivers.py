"""What drove a patient's probability: how it moves when one predictor is set to the typical patient's value."""

from typing import Any

import numpy as np
import pandas as pd

from ictal.errors import listed
from ictal.evaluation.fitting import Fitted
from ictal.findings import Finding
from ictal.tasks.columns import Columns
from ictal.tasks.outcome.recordings import in_words

SHOWN = 3
_NEGLIGIBLE = 0.005
_FAR = 5.0  # standard deviations


def predictors(columns: pd.Index, covariates: Columns) -> dict[str, list[str]]:
    """Each predictor's columns: one, or one for each of a category's levels."""
    owner = {f"{name}={level}": name for name, levels in covariates.items() for level in levels or ()}
    groups: dict[str, list[str]] = {}
    for column in columns:
        groups.setdefault(owner.get(column, column), []).append(column)
    return groups


def typical_patient(x: pd.DataFrame, covariates: Columns) -> dict[str, dict[str, float]]:
    """The training patients' ``median`` (of a category, its commonest level) and standard deviation."""
    median = x.median().fillna(0)
    for name, columns in predictors(x.columns, covariates).items():
        if covariates.get(name):
            median[columns] = np.eye(len(columns))[x[columns].sum().argmax()]
    return {"median": median.to_dict(), "spread": x.std().fillna(0).to_dict()}


def effects(fitted: Fitted, x: pd.DataFrame, covariates: Columns, median: dict[str, float]) -> pd.DataFrame:
    """By patient and predictor, the positive class's probability less that with a typical value in its place."""
    values, own = x.to_numpy(dtype=float), fitted.probabilities(x)[:, 1]

    def effect(columns: list[str]) -> np.ndarray:
        changed, places = values.copy(), x.columns.get_indexer(columns)
        changed[:, places] = np.where(np.isnan(values[:, places]), np.nan, [median[name] for name in columns])
        return own - fitted.probabilities(pd.DataFrame(changed, columns=x.columns))[:, 1]

    return pd.DataFrame({name: effect(columns) for name, columns in predictors(x.columns, covariates).items()})


def drivers(fitted: Fitted, x: pd.DataFrame, covariates: Columns, typical: dict[str, Any]) -> pd.DataFrame:
    """``driver_1`` and ``effect_1`` and so on, largest first; then the predictors that each patient lacks."""
    groups, median = predictors(x.columns, covariates), typical["median"]
    moved = effects(fitted, x, covariates, median)

    def said(name: str, patient: dict[str, float]) -> str:
        if covariates.get(name):
            return next((in_words(column) for column in groups[name] if patient[column] == 1), f"{name}: other")
        value = f" ({patient[name]:g})" if name in covariates else ""
        return f"{'high' if patient[name] > median[name] else 'low'} {in_words(name)}{value}"

    rows, names = [], list(moved.columns)
    for patient, own in zip(x.to_dict("records"), moved.to_numpy(), strict=True):
        row: dict[str, Any] = {}
        for rank, place in enumerate(np.argsort(-np.abs(own), kind="stable")[:SHOWN], 1):
            shown = abs(own[place]) >= _NEGLIGIBLE
            row[f"driver_{rank}"] = said(names[place], patient) if shown else None
            row[f"effect_{rank}"] = round(own[place], 3) if shown else np.nan
        lacking = [name for name, columns in groups.items() if np.isnan(patient[columns[0]])]
        rows.append(row | {"missing": listed(map(in_words, lacking), 4) or None})
    return pd.DataFrame(rows)


def unfamiliar(x: pd.DataFrame, covariates: Columns, typical: dict[str, Any], who: pd.Series) -> list[Finding]:
    """Patients unlike any that the model learned from, as with another unit or amplifier."""
    spread = pd.Series(typical["spread"], dtype=float)
    far = (x - pd.Series(typical["median"], dtype=float)).abs().gt(_FAR * spread.where(spread > 0))
    for name, columns in predictors(x.columns, covariates).items():
        if covariates.get(name):
            far[columns] = False
    if (odd := far.any(axis=1)).any():
        message = (
            f"Far outside the training patients' range: {listed(map(in_words, far.columns[far.any()]), 5)}, for "
            f"{listed(who[odd])}. Check the units and the recording before relying on these probabilities."
        )
        return [Finding("unfamiliar", message, serious=True)]
    return []
