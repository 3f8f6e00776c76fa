"""95% intervals from a variance over patients. Each holds the values that a test would not reject (Wilson's way)."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import gammaincinv, ndtr, ndtri, stdtr, stdtrit

SIGNIFICANCE = 0.05
Z = float(ndtri(1 - SIGNIFICANCE / 2))


@dataclass(frozen=True)
class Inflation:
    """How much larger a variance is than if the predictions were fixed, towards a worse and a better truth.

    Folds share training data. That throws an estimate far more often below the truth than above it: each fold learns
    from fewer patients, and is tested on just those whose absence misled it.
    """

    worse: float = 1.0
    better: float = 1.0


FIXED, CROSS_VALIDATED = Inflation(), Inflation(1.2, 2.0)


@dataclass(frozen=True)
class Estimate:
    """An AUC. ``p`` is under 0.05 exactly if the interval lies above one half. What is undefined is None."""

    value: float | None = None
    low: float | None = None
    high: float | None = None
    p: float | None = None

    @property
    def beats_chance(self) -> bool:
        return self.p is not None and self.p < SIGNIFICANCE


def student(freedom: float) -> float:
    return float(stdtrit(max(freedom, 1), 1 - SIGNIFICANCE / 2))


def jackknife_variance(left_out: np.ndarray) -> float:
    """From an estimate's values without each unit in turn."""
    return float((len(left_out) - 1) * left_out.var()) if len(left_out) > 1 and np.isfinite(left_out).all() else np.nan


def share_interval(
    value: float, variance: float, units: int, trials: float, inflation: Inflation
) -> tuple[float, float]:
    """No narrower than ``trials`` independent ones would make it. At 0 or 1 each of the ``units`` is one trial."""
    if min(value, 1 - value) < 1e-9:
        bound = (SIGNIFICANCE / 2) ** (1 / max(units, 1))
        return (bound, 1.0) if value > 0.5 else (0.0, 1 - bound)
    measured = student(units - 1) ** 2 * np.nan_to_num(variance) / (value * (1 - value))
    below, above = (max(factor * measured, Z**2 / trials) for factor in (inflation.worse, inflation.better))
    return _wilson(value, below)[0], _wilson(value, above)[1]


def rate_interval(
    value: float, variance: float, units: int, events: float, exposure: float, inflation: Inflation
) -> tuple[float, float]:
    """Poisson's for the ``events``, or for as many fewer as the units' scatter is worth. Fewer is better."""
    if not events:
        return 0.0, -math.log(SIGNIFICANCE / 2) / exposure
    scatter = (student(units - 1) / Z) ** 2 * np.nan_to_num(variance) / value**2
    low, high = (1 / max(factor * scatter, 1 / events) for factor in (inflation.better, inflation.worse))
    return (
        float(value * gammaincinv(low, SIGNIFICANCE / 2) / low),
        float(value * gammaincinv(high + 1, 1 - SIGNIFICANCE / 2) / high),
    )


def auc_between(value: float, variance: float, units: int, chance: float, least_p: float, by: Inflation) -> Estimate:
    """Where each unit has one class. ``chance`` is the variance if the model knew nothing.

    The measured variance vanishes as the AUC nears 1, and the one by chance assumes that the classes scatter alike.
    The larger of the two is safe on both counts.
    """
    measured = _per_share(value, variance) or 4 * chance
    spread = by.worse * max(measured, 4 * chance)
    p = 2 * ndtr((0.5 - value) / math.sqrt(spread / 4)) if spread > 1e-18 else 1.0
    bounds = _wilson(value, Z**2 * spread)[0], _wilson(value, student(units - 1) ** 2 * by.better * measured)[1]
    return _agreeing(value, *bounds, max(p, least_p), by)


def auc_within(value: float, variance: float, units: int, chance: float, by: Inflation) -> Estimate:
    """Where units hold both classes. A few can agree by luck, so the test also asks what ``chance`` would scatter."""
    measured = _per_share(value, variance) or 4 * chance
    p = 2 * stdtr(units - 1, (0.5 - value) / math.sqrt(by.worse * measured / 4))
    reach = student(units - 1) ** 2 * measured
    bounds = _wilson(value, by.worse * reach)[0], _wilson(value, by.better * reach)[1]
    return _agreeing(value, *bounds, max(p, 2 * ndtr((0.5 - value) / math.sqrt(chance))), by)


def auc_by_student(value: float, variance: float, freedom: float, by: Inflation) -> Estimate:
    """For an AUC that a regression gives, which may stray past 0 or 1."""
    down, up = (math.sqrt(factor * max(variance, 1e-18)) for factor in (by.worse, by.better))
    low, middle, high = np.clip(value + student(freedom) * np.array([-down, 0, up]), 0, 1)
    return _agreeing(middle, low, high, 2 * stdtr(max(freedom, 1), (0.5 - value) / down), by)


def _agreeing(value: float, low: float, high: float, p: float, by: Inflation) -> Estimate:
    """What the test cannot reject lies in the interval. Folds cannot show a model to be worse than chance."""
    low, high = min(low, value, 0.5 if p >= SIGNIFICANCE else 1), max(high, value, 0 if by == FIXED else 0.5)
    return Estimate(float(value), float(low), float(high), float(min(p, 1)))


def _per_share(value: float, variance: float) -> float:
    """One over the number of coin tosses that would vary so much; 0 if the units all agree."""
    return variance / (value * (1 - value)) if variance > 1e-15 and 0 < value < 1 else 0.0


def _wilson(value: float, reach: float) -> tuple[float, float]:
    """The shares s with (value - s)^2 <= reach * s * (1 - s)."""
    half = math.sqrt(reach * max(value * (1 - value), 0) + reach**2 / 4)
    return max((value + reach / 2 - half) / (1 + reach), 0.0), min((value + reach / 2 + half) / (1 + reach), 1.0)
