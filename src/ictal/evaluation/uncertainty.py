"""Scores with intervals, the test against chance and paired comparisons. The unit of all three is the patient.

Variances come from leaving out one unit at a time (the jackknife). Under cross-validation they are doubled:
the folds share training data, and treating their predictions as fixed gives too many false verdicts.
"""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, logit, ndtr, stdtr, stdtrit

from ictal.evaluation.metrics import jackknifed, ordered_pairs
from ictal.evaluation.predictions import Predictions
from ictal.evaluation.splits import mostly_mixed

SIGNIFICANCE = 0.05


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
    estimates = _estimates(predictions)
    holders = _holders(predictions)
    total = len(estimates) - 1
    counts = dict.fromkeys(estimates.columns, total) | {"auc": int(holders[holders > 0].min())}
    # A variance that rests on the few units of a rare class is itself uncertain, and widens the interval.
    freedom = dict.fromkeys(estimates.columns, total)
    if len(holders) == 2:
        freedom |= dict.fromkeys(("auc", "balanced_accuracy"), min(total, 2 * counts["auc"]))
        freedom |= {"sensitivity": holders[1], "specificity": holders[0]}
        counts |= dict.fromkeys(("sensitivity", "precision", "f1"), holders[1])
        counts |= dict.fromkeys(("specificity", "npv"), holders[0])
    result = []
    for metric, column in estimates.items():
        values = column.to_numpy()
        numbers = (values[0], *interval(values[0], _variance(values, predictions), freedom[metric], counts[metric]))
        result.append(as_score(predictions, level, metric, *numbers))
    return result


def as_score(predictions: Predictions, level: str, metric: str, *numbers: float) -> Score:
    """A value and perhaps its interval, under the names of the ``predictions`` that they describe."""
    defined = (float(number) if np.isfinite(number) else None for number in numbers)
    return Score(predictions.target, predictions.model, predictions.split, level, metric, *defined)


def ratio_score(predictions: Predictions, level: str, metric: str, parts: np.ndarray, rate: bool = False) -> Score:
    """A ratio of sums, from each patient's (numerator, denominator). It is a share unless it is a ``rate``."""
    parts = parts[parts[:, 1] > 0]
    if not len(parts):
        return as_score(predictions, level, metric, np.nan)
    above, below = parts.sum(axis=0)
    value, n = above / below, len(parts)
    if n < 2 or (rate and not value):
        return as_score(predictions, level, metric, value)
    variance = _variance(np.append(value, (above - parts[:, 0]) / (below - parts[:, 1])), predictions)
    if not rate:
        return as_score(predictions, level, metric, value, *interval(value, variance, n, n))
    factor = np.exp(stdtrit(n - 1, 0.975) * np.sqrt(variance) / value)  # a rate has no upper limit
    return as_score(predictions, level, metric, value, value / factor, value * factor)


def interval(value: float, variance: float, n_units: int, n_informative: int) -> tuple[float, float]:
    """A 95% interval for a share, symmetric on the logit scale; the exact binomial one for 0 and 1."""
    if not np.isfinite(variance) or n_units < 2:
        return np.nan, np.nan
    if min(value, 1 - value) < 1e-9:
        bound = 0.025 ** (1 / max(n_informative, 1))
        return (bound, 1.0) if value > 0.5 else (0.0, 1 - bound)
    margin = stdtrit(n_units - 1, 0.975) * math.sqrt(variance) / (value * (1 - value))
    return float(expit(logit(value) - margin)), float(expit(logit(value) + margin))


def p_chance(predictions: Predictions) -> float | None:
    """The one-sided p-value of an AUC this high from a model that knows nothing; None if it cannot be had."""
    mixed = mostly_mixed(predictions.y, predictions.info["unit"].to_numpy())
    p = _p_within_units(predictions) if mixed else _p_between_units(predictions)
    return float(p) if np.isfinite(p) else None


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
        value, error, freedom = differences[0], math.sqrt(_variance(differences, primary)), len(base) - 2
        margin = stdtrit(freedom, 0.975) * error
        p = 2 * stdtr(freedom, -abs(value) / error) if error > 0 else 1.0
        rows.append((other.model, float(value), float(value - margin), float(value + margin), float(p)))
    corrected = holm(np.array([row[-1] for row in rows]))
    return [Comparison(*row[:-1], float(p)) for row, p in zip(rows, corrected, strict=True)]


def holm(p: np.ndarray) -> np.ndarray:
    """Holm's step-down correction of p-values for multiple tests."""
    order = np.argsort(p, kind="stable")
    stepped = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(stepped, 1)[np.argsort(order)]


def _p_between_units(predictions: Predictions) -> float:
    values = _estimates(predictions)["auc"].to_numpy()
    measured, total = _variance(values, predictions), len(values) - 1
    if not np.isfinite(measured):
        return np.nan
    # The measured variance vanishes as the AUC nears 1, and the one under chance assumes that the classes
    # scatter alike. The larger of the two is safe on both counts.
    variance = max(measured, _inflation(predictions) * _chance_variance(predictions))
    p = ndtr((0.5 - values[0]) / math.sqrt(variance)) if variance > 1e-18 else 1.0
    # No result is rarer than one particular way of dealing the labels to the units.
    holders = _holders(predictions)
    return max(p, 1 / math.comb(total, int(min(holders[holders > 0].min(), total // 2, 30))))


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


def _p_within_units(predictions: Predictions) -> float:
    own = own_aucs(predictions)
    if (n := len(own)) < 2:
        return np.nan
    lead, variance = own.mean() - 0.5, _inflation(predictions) * own.var() / n
    p = stdtr(n - 1, -lead / math.sqrt(variance)) if variance > 0 else float(lead <= 0)
    # A few units can agree by luck. Neighbouring windows rise and fall together, so what chance can do is set
    # by each unit's number of separate stretches of a class, not by its number of samples.
    info = predictions.info.iloc[_repeats(predictions)[0]]
    source = info["recording"].astype(object).fillna(info["sample"]).to_numpy()
    labels = info["label"].to_numpy(dtype=object)
    begins = np.concatenate([[True], (source[1:] != source[:-1]) | (labels[1:] != labels[:-1])])
    stretches = info[begins].groupby(["unit", "label"]).size().groupby("unit").agg(["min", "sum"]).loc[own.index]
    null = _null_variance(stretches["min"], stretches["sum"] - stretches["min"]).sum() / n**2
    return max(p, ndtr(-lead / math.sqrt(null)))


def _null_variance(a: pd.Series, b: pd.Series) -> pd.Series:
    """The variance of the AUC of ``a`` against ``b`` independent values that carry no signal (Mann-Whitney)."""
    return (a + b + 1) / (12 * a * b)


def _estimates(predictions: Predictions) -> pd.DataFrame:
    """A column per metric. The first row is the estimate; each other row leaves out the unit it is named for."""
    codes, names = pd.factorize(predictions.info["unit"], sort=True)
    y, p, predicted = predictions.y, predictions.p, predictions.predicted
    runs = [jackknifed(y[rows], p[rows], predicted[rows], codes[rows], len(names)) for rows in _repeats(predictions)]
    means = {metric: np.mean([run[metric] for run in runs], axis=0) for metric in runs[0]}
    return pd.DataFrame(means, index=["", *names])


def _variance(values: np.ndarray, predictions: Predictions) -> float:
    left_out = values[1:]
    if len(left_out) < 2 or not np.isfinite(left_out).all():
        return np.nan
    return float(_inflation(predictions) * (len(left_out) - 1) * left_out.var())


def variance_inflation(holdout: bool) -> int:
    """How much larger the variance is than if the predictions were fixed."""
    return 1 if holdout else 2


def _inflation(predictions: Predictions) -> int:
    return variance_inflation(predictions.split == "holdout")


def _holders(predictions: Predictions) -> np.ndarray:
    """How many units hold each class."""
    counts = predictions.info["unit"].groupby(predictions.y).nunique()
    return counts.reindex(range(len(predictions.classes)), fill_value=0).to_numpy()


def _repeats(predictions: Predictions) -> list[np.ndarray]:
    repeat = predictions.info["repeat"].to_numpy()
    return [np.flatnonzero(repeat == value) for value in np.unique(repeat)]
