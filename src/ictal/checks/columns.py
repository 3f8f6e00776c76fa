"""Which of a table's columns a model learns from, and which of those give the label away."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ictal import features
from ictal.checks.numbering import numbering_columns
from ictal.checks.separation import Separation, separations, strongest
from ictal.cohorts import Cohort
from ictal.cohorts.columns import NO_FEATURES
from ictal.errors import listed
from ictal.findings import Finding, Notice
from ictal.settings import Settings

CODE = "leaking_column"
_MOST_NAMED = 30


@dataclass(frozen=True)
class Roles:
    """What a cohort's columns are to a study. A target that is no column, as one from seizure times, is not checked."""

    targets: tuple[str, ...]
    covariates: frozenset[str | None] = frozenset()
    text: str | None = None
    language: str | None = None
    text_only: bool = False  # whether the models read ``text``, and no column of numbers unless it is a covariate

    @classmethod
    def of(cls, cohort: Cohort, settings: Settings, inputs: Collection[str] | None = None) -> "Roles":
        """``inputs`` are the kinds that a study's task gives. An audit has none, and checks both texts and numbers."""
        targets, given = tuple(target for target in cohort.targets if target in cohort.table), settings.given
        covariates = frozenset(map(cohort.column, given.get("covariates", ())))
        text = cohort.column(given.get("text", "text")) if inputs is None or "text" in inputs else None
        text_only = text is not None and (inputs is not None or given.get("task") == "localize")
        return cls(targets, covariates, text, given.get("language"), text_only)

    def features(self, cohort: Cohort) -> list[str]:
        """The columns of numbers in a table of samples. Beside recordings or texts, they are only covariates."""
        if cohort.recordings is not None or self.text_only:
            return []
        taken = {*NO_FEATURES, *self.targets}
        return [name for name, dtype in cohort.table.dtypes.items() if dtype.kind in "biuf" and name not in taken]


def numbers(table: pd.DataFrame, columns: list[str]) -> np.ndarray:
    """In single precision, so that a value still equals its copy after a trip through a text file."""
    with np.errstate(over="ignore"):
        x = table[columns].to_numpy(dtype=np.float32, na_value=np.nan)
    return np.where(np.isfinite(x), x + np.float32(0), np.float32(np.nan))  # adding 0 turns -0 into 0


def without_leaks(cohort: Cohort, roles: Roles) -> Cohort:
    """The cohort without the feature columns that number or date its rows, or copy the label. They become findings.

    So does any other column that a model sees and that all but gives the label, but it stays, as do covariates.
    """
    table = cohort.table
    asked = [name for name in table if name in roles.covariates and name not in roles.targets]
    columns = list(dict.fromkeys([*roles.features(cohort), *asked]))
    if not columns:
        return cohort
    told = telling(cohort, columns, roles.targets)
    predicting = {name: found for name, found in told.items() if found.predicts}
    numeric = [name for name in columns if table[name].dtype.kind in "iuf"]
    counts = numbering_columns(table, numeric, next(iter(roles.targets), None), predicting)
    giving = {name: found for name, found in told.items() if found.gives_label(len(told)) and name not in counts}
    copies = {name: found for name, found in giving.items() if found.is_copy and name not in asked}
    kept = {name: found for name, found in giving.items() if name not in copies}
    findings = _about_counts([name for name in counts if name not in asked], predicting, False)
    findings += _about_counts([name for name in counts if name in asked], predicting, True)
    if copies:
        message = f"Left out, being the label in other numbers: {named(copies)}. --covariates brings a column back."
        findings.append(Notice(CODE, message, serious=True))
    if kept:
        message = (
            f"A single column all but gives the label: {named(kept, 3)}. The models use it, so make sure that it is a "
            "measurement, known before the answer is. If not, the score is too high: remove it."
        )
        # Ictal's own features come from the EEG alone, so they are no reason to doubt a later answer.
        findings.append((Notice if all(map(features.parse_column, kept)) else Finding)(CODE, message, serious=True))
    dropped = [name for name in (*counts, *copies) if name not in asked]
    return replace(cohort, table=table.drop(columns=dropped)).noting(*findings)


def telling(cohort: Cohort, columns: list[str], targets: tuple[str, ...]) -> dict[str, Separation]:
    """What each column alone tells of the target that it tells best."""
    each = [separations(cohort.table, columns, target) for target in targets]
    return {name: strongest([found[name] for found in each]) for name in columns if each}


def named(columns: dict[str, Separation], most: int = _MOST_NAMED) -> str:
    """For a sentence, the strongest first."""
    ordered = sorted(columns.items(), key=lambda item: -item[1].auc)
    return listed((f"`{name}` (AUC {found.auc:.2f} for `{found.target}`)" for name, found in ordered), most)


def _about_counts(names: list[str], predicting: dict[str, Separation], asked: bool) -> list[Finding]:
    opening = f"{'Used as --covariates asks, though' if asked else 'Left out for'} seeming to number or date the rows"
    remedy = "" if asked else " If it is a real measurement, name it in --covariates."
    findings = []
    if harmless := [f"`{name}`" for name in names if name not in predicting]:
        findings.append(Finding(CODE, f"{opening}: {listed(harmless, _MOST_NAMED)}.{remedy}"))
    if leaks := {name: predicting[name] for name in names if name in predicting}:
        result = (
            "Expect too high a score."
            if asked
            else "It would have predicted the label, so the classes were listed or collected apart. Check that "
            "nothing else, such as the device, changed with it."
        )
        findings.append((Finding if asked else Notice)(CODE, f"{opening}: {named(leaks)}. {result}{remedy}", True))
    return findings
