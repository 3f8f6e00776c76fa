"""Scores with intervals, the test against chance and paired comparisons. The unit of all three is the patient.

Variances come from leaving out one unit at a time (the jackknife).
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtr

from ictal.evaluation.intervals import (
    CROSS_VALIDATED,
    FIXED,
    Estimate,
    Inflation,
    auc_between,
    auc_within,
    jackknife_variance,
    rate_interval,
    share_interval,
    student,
)
from ictal.evaluation.metrics import jackknifed, ordered_pairs
from ictal.evaluation.predictions import Predictions
from ictal.evaluation.splits import mostly_mixed


@dataclass(frozen=True)
class Score:
    """A metric with its 95% interval. What is undefined is None."""

    target: str
    model: str
    split: str
    level: str
    metric: str
    value: float | None
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Comparison:
    """A model's AUC minus the primary model's, with its 95% interval and Holm-corrected two-sided p."""

    model: str
    difference: float
    low: float
    high: float
    p: float


def scores(predictions: Predictions, level: str) -> list[Score]:
    """Every metric of labelled ``predictions``, computed per repeat and averaged."""
    estimates, holders, by = _estimates(predictions), _holders(predictions), inflation(predictions)
    sizes = np.bincount(predictions.y, minlength=len(holders)) / len(_repeats(predictions))
    # What each metric rests on: its units, and its samples.
    behind = dict.fromkeys(estimates.columns, (len(estimates) - 1, sizes.sum()))
    if len(holders) == 2:
        behind |= {"sensitivity": (holders[1], sizes[1]), "specificity": (holders[0], sizes[0])}
        behind |= dict.fromkeys(("precision", "f1"), (holders[1], sizes.sum())) | {"npv": (holders[0], sizes.sum())}
    behind["brier"] = len(estimates) - 1, np.inf
    result = auc_scores(predictions, level, _pooled_auc(predictions, estimates["auc"].to_numpy()))
    for metric, column in estimates.drop(columns="auc").items():
        value, variance = column.iloc[0], jackknife_variance(column.to_numpy()[1:])
        sides = Inflation(by.better, by.worse) if metric == "brier" else by
        bounds = share_interval(value, variance, *behind[metric], sides) if np.isfinite(variance) else ()
        result.append(as_score(predictions, level, metric, value, *bounds))
    return result


def auc_scores(predictions: Predictions, level: str, pooled: Estimate) -> list[Score]:
    """The ``pooled`` AUC and, where units hold both classes, the mean of their own."""
    found = {"auc": pooled, "own_auc": own_auc(predictions)}
    names = predictions.target, predictions.model, predictions.split, level
    return [Score(*names, metric, one.value, one.low, one.high) for metric, one in found.items() if one]


def as_score(predictions: Predictions, level: str, metric: str, *numbers: float) -> Score:
    """A value and perhaps its interval, under the names of the ``predictions`` that they describe."""
    defined = (float(number) if np.isfinite(number) else None for number in numbers)
    return Score(predictions.target, predictions.model, predictions.split, level, metric, *defined)


def share_score(predictions: Predictions, level: str, metric: str, parts: np.ndarray, trials: float) -> Score:
    """A ratio of sums, from each patient's (numerator, denominator), of so many ``trials`` in all."""
    value, variance, units = _ratio(parts)
    bounds = share_interval(value, variance, units, trials, inflation(predictions)) if units else ()
    return as_score(predictions, level, metric, value, *bounds)


def rate_score(
    predictions: Predictions, level: str, metric: str, parts: np.ndarray, events: float, exposure: float
) -> Score:
    """The same for a rate of false alarms, of so many ``events`` in so much time."""
    value, variance, units = _ratio(parts)
    bounds = rate_interval(value, variance, units, events, exposure, inflation(predictions)) if units else ()
    return as_score(predictions, level, metric, value, *bounds)


def pooled_auc(predictions: Predictions) -> Estimate:
    """How well one threshold serves all units: any positive sample is set against any negative one."""
    return _pooled_auc(predictions, _estimates(predictions)["auc"].to_numpy())


def own_auc(predictions: Predictions) -> Estimate | None:
    """How well a unit's own samples are told apart, as the mean over units. None unless most hold several classes."""
    if not is_mixed(predictions):
        return None
    own = own_aucs(predictions)
    if (n := len(own)) < 2:
        return Estimate(float(own.iloc[0]) if n else None)
    stretches = _stretches(predictions).groupby("unit").agg(["min", "sum"]).loc[own.index]
    chance = _null_variance(stretches["min"], stretches["sum"] - stretches["min"]).sum() / n**2
    return auc_within(own.mean(), own.var() / n, n, chance, inflation(predictions))


def deciding_auc(predictions: Predictions) -> Estimate:
    """The one that a verdict rests on. A model that only knows who has many seizures has a high pooled AUC."""
    return own_auc(predictions) or pooled_auc(predictions)


def is_mixed(predictions: Predictions) -> bool:
    return mostly_mixed(predictions.y, predictions.info["unit"].to_numpy())


def inflation(predictions: Predictions) -> Inflation:
    return FIXED if predictions.split == "holdout" else CROSS_VALIDATED


def own_aucs(predictions: Predictions) -> pd.Series:
    """Each unit's AUC among its own samples, for the units that hold more than one class."""
    codes, names = pd.factorize(predictions.info["unit"], sort=True)
    with np.errstate(divide="ignore", invalid="ignore"):
        values = [
            pairs.within / (pairs.positives * pairs.negatives)
            for rows in _repeats(predictions)
            for pairs in ordered_pairs(predictions.y[rows], predictions.p[rows], codes[rows], len(names))
        ]
    return pd.DataFrame(values, columns=names, dtype=float).mean().dropna()


def compare(primary: Predictions, others: list[Predictions]) -> list[Comparison]:
    """Compare each model's AUC with the primary one's, leaving the same unit out of both."""
    base = _estimates(primary)["auc"]
    rows = []
    for other in others:
        differences = (_estimates(other)["auc"].reindex(base.index) - base).to_numpy()
        # Either model may be the one that its folds threw too low.
        error = math.sqrt(inflation(primary).better * jackknife_variance(differences[1:]))
        value, freedom = differences[0], len(base) - 2
        margin = student(freedom) * error
        p = 2 * stdtr(freedom, -abs(value) / error) if error > 0 else 1.0
        rows.append((other.model, float(value), float(value - margin), float(value + margin), float(p)))
    corrected = holm(np.array([row[-1] for row in rows]))
    return [Comparison(*row[:-1], float(p)) for row, p in zip(rows, corrected, strict=True)]


def holm(p: np.ndarray) -> np.ndarray:
    """Holm's step-down correction of p-values for multiple tests."""
    order = np.argsort(p, kind="stable")
    stepped = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(stepped, 1)[np.argsort(order)]


def _pooled_auc(predictions: Predictions, values: np.ndarray) -> Estimate:
    """``values`` are the AUC, and the AUC without each unit."""
    variance, units, by = jackknife_variance(values[1:]), len(values) - 1, inflation(predictions)
    if not np.isfinite(variance):
        return Estimate(float(values[0]) if np.isfinite(values[0]) else None)
    holders = _holders(predictions)
    rarest = int(holders[holders > 0].min())
    # A variance that rests on the few units of a rare class is itself uncertain.
    informative = min(units, len(holders) * rarest)
    if is_mixed(predictions):
        stretches = _stretches(predictions).groupby("label").sum()
        chance = _null_variance(stretches.min(), stretches.sum() - stretches.min())
        return auc_within(values[0], variance, informative, chance, by)
    # No result is rarer than one particular way of dealing the labels to the units.
    least_p = 2 / math.comb(units, min(rarest, units // 2, 30))
    return auc_between(values[0], variance, informative, _chance_variance(predictions), least_p, by)


def _chance_variance(predictions: Predictions) -> float:
    """The AUC's variance if the units' mean ranks had nothing to do with their classes.

    An AUC is 1/2 plus the difference between two weighted means of those ranks. With one sample per unit, this
    is the variance of the Mann-Whitney test.
    """
    y, units = predictions.y, pd.factorize(predictions.info["unit"])[0]
    ranks = np.empty_like(predictions.p)
    for rows in _repeats(predictions):
        ranks[rows] = pd.DataFrame(predictions.p[rows]).rank().to_numpy() / len(rows)
    variances, present = [], np.unique(y)
    for c in present:
        cells = pd.factorize(2 * units + (y == c))[0]
        weights = np.bincount(cells, np.where(y == c, 1 / (y == c).sum(), 1 / (y != c).sum()))
        variances.append(np.var(np.bincount(cells, ranks[:, c]) / np.bincount(cells), ddof=1) * (weights**2).sum())
    return float(np.mean(variances)) / (len(present) - 1)


def _stretches(predictions: Predictions) -> pd.Series:
    """By unit and label, the number of separate stretches.

    Neighbouring windows rise and fall together, so these and not the samples set what chance can do.
    """
    info = predictions.info.iloc[_repeats(predictions)[0]]
    recording, label = (pd.factorize(info[name])[0] for name in ("recording", "label"))
    begins = (recording < 0) | (np.diff(recording, prepend=-1) != 0) | (np.diff(label, prepend=-1) != 0)
    return info[begins].groupby(["unit", "label"]).size()


def _ratio(parts: np.ndarray) -> tuple[float, float, int]:
    """The ratio of sums, its variance, and the number of units behind it."""
    parts = parts[parts[:, 1] > 0]
    above, below = parts.sum(axis=0)
    with np.errstate(invalid="ignore"):
        return above / below, jackknife_variance((above - parts[:, 0]) / (below - parts[:, 1])), len(parts)


def _null_variance(a: Any, b: Any) -> Any:
    """The variance of the AUC of ``a`` against ``b`` independent values that carry no signal (Mann-Whitney)."""
    return (a + b + 1) / (12 * a * b)


def _estimates(predictions: Predictions) -> pd.DataFrame:
    """A column per metric. The first row is the estimate; each other row leaves out the unit it is named for."""
    codes, names = pd.factorize(predictions.info["unit"], sort=True)
    y, p, predicted = predictions.y, predictions.p, predictions.predicted
    runs = [jackknifed(y[rows], p[rows], predicted[rows], codes[rows], len(names)) for rows in _repeats(predictions)]
    means = {metric: np.mean([run[metric] for run in runs], axis=0) for metric in runs[0]}
    return pd.DataFrame(means, index=["", *names])


def _holders(predictions: Predictions) -> np.ndarray:
    """How many units hold each class."""
    counts = predictions.info["unit"].groupby(predictions.y).nunique()
    return counts.reindex(range(len(predictions.classes)), fill_value=0).to_numpy()


def _repeats(predictions: Predictions) -> list[np.ndarray]:
    repeat = predictions.info["repeat"].to_numpy()
    return [np.flatnonzero(repeat == value) for value in np.unique(repeat)]
