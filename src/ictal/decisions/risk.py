"""A risk along a timeline: its running mean, and thresholds for it."""

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from ictal.evaluation.spans import TOUCHING_S
from ictal.evaluation.timelines import in_order

_SUREST = 1e-9
_THRESHOLDS = 48


def running_mean(p: np.ndarray, info: pd.DataFrame, within: str, before_s: float, after_s: float) -> np.ndarray:
    """The mean log-odds of the windows from ``before_s`` before to ``after_s`` after, as probabilities.

    Windows are neighbours if they share the column ``within``. Time counts, not rows, so nothing crosses a long gap.
    """
    odds, times, risk = _log_odds(p[:, 1]), info["time"].to_numpy(), np.empty(len(p))
    for rows in in_order(info, within):
        low, high = neighbours(times[rows], before_s, after_s)
        sums = np.concatenate([[0], np.cumsum(odds[rows])])
        risk[rows] = np.round(expit((sums[high] - sums[low]) / (high - low)), 12)
    return np.column_stack([1 - risk, risk])


def neighbours(times: np.ndarray, before_s: float, after_s: float) -> tuple[np.ndarray, np.ndarray]:
    """The slice of sorted ``times`` that each one averages. It leaves out both ends, and always holds itself."""
    own = np.arange(len(times))
    low, high = times.searchsorted(times - before_s + TOUCHING_S), times.searchsorted(times + after_s - TOUCHING_S)
    return np.minimum(low, own), np.maximum(high, own + 1)


def varies(risk: np.ndarray) -> bool:
    """False where no inner fold could be fitted, so that no threshold can be chosen."""
    return bool(np.nanmax(risk) - np.nanmin(risk) >= 1e-9)


def thresholds(risk: np.ndarray) -> np.ndarray:
    """Thresholds worth trying, evenly spaced in log-odds, from nearly always reached to never."""
    low, high = _log_odds(np.nanquantile(risk, [0.02, 1]))
    return expit(np.linspace(low, high + 0.01, _THRESHOLDS))


def best_threshold(merits: pd.Series) -> float:
    """Of the thresholds in the index that do best, the middle one: the least likely to fail on the next patient."""
    tied = merits.index[np.isclose(merits, merits.max())]
    return float(tied[len(tied) // 2])


def _log_odds(p: np.ndarray) -> np.ndarray:
    return logit(np.clip(p, _SUREST, 1 - _SUREST))
