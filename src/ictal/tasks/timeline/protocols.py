"""Choosing training windows, smoothing the risk, and testing a patient's future on their past."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from ictal.evaluation.fitting import Learner
from ictal.evaluation.predictions import Predictions, cross_validate
from ictal.evaluation.samples import Samples
from ictal.evaluation.spans import TOUCHING_S
from ictal.evaluation.splits import Fold, Split

PAST_SEIZURES = 2  # the fewest with which a threshold can be chosen: one to learn from, one to try it on
_SUREST = 1e-9


@dataclass(frozen=True)
class Smoothing:
    """The mean log-odds of the windows from ``before_s`` before to ``after_s`` after, both ends left out.

    Windows are neighbours if they share the column ``within``. Time counts, not rows, so nothing crosses a long gap.
    """

    within: str
    before_s: float
    after_s: float = 0

    def __call__(self, p: np.ndarray, info: pd.DataFrame) -> np.ndarray:
        odds, times = _log_odds(p[:, 1]), info["time"].to_numpy()
        risk = np.empty(len(p))
        for rows in in_order(info, self.within):
            low, high = self.reach(times[rows])
            sums = np.concatenate([[0], np.cumsum(odds[rows])])
            risk[rows] = np.round(expit((sums[high] - sums[low]) / (high - low)), 12)
        return np.column_stack([1 - risk, risk])

    def reach(self, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The slice of sorted ``times`` that each one averages. It always holds itself."""
        own = np.arange(len(times))
        low = times.searchsorted(times - self.before_s + TOUCHING_S)
        return np.minimum(low, own), np.maximum(times.searchsorted(times + self.after_s - TOUCHING_S), own + 1)


def in_order(info: pd.DataFrame, within: str = "timeline") -> list[np.ndarray]:
    """The rows of each timeline, from earliest to latest."""
    groups = info[within].to_numpy()
    order = np.lexsort((info["time"].to_numpy(), groups))
    return np.split(order, np.flatnonzero(np.diff(groups[order])) + 1)


def thresholds(risk: np.ndarray, count: int = 48) -> np.ndarray:
    """Thresholds worth trying, evenly spaced in log-odds, from nearly always reached to never."""
    low, high = _log_odds(np.quantile(risk, [0.02, 1]))
    return expit(np.linspace(low, high + 0.01, count))


def best_threshold(candidates: np.ndarray, merits: list[float]) -> float:
    """Of those that do best, the middle one, which is the least likely to fail on the next patient."""
    tied = candidates[np.isclose(merits, np.max(merits))]
    return float(tied[len(tied) // 2])


def evenly_chosen(info: pd.DataFrame, most: int, among: np.ndarray | None = None) -> np.ndarray:
    """A mask of up to ``most`` windows of each class, shared equally among patients and spread over their time."""
    labels = info["label"] if among is None else info["label"].where(among)
    chosen = np.zeros(len(info), dtype=bool)
    for label in labels.dropna().unique():
        rows = np.flatnonzero(labels == label)
        parts = sorted((rows[own] for own in in_order(info.iloc[rows])), key=len)
        left = most
        for waiting, part in zip(range(len(parts), 0, -1), parts, strict=True):
            count = min(len(part), max(left // waiting, 1))
            chosen[part[(2 * np.arange(count) + 1) * len(part) // (2 * count)]] = True
            left -= count
    return chosen


def time_split(samples: Samples) -> Split | None:
    """After each seizure, a fold learns from all of that patient's past and is tested until the next one."""
    folds: list[Fold] = []
    cycles, y = samples.info["cycle"].to_numpy(), np.where(samples.learnable, samples.y, -1)
    for rows in map(np.sort, in_order(samples.info)):
        own = []
        for cycle in np.unique(cycles[rows]):
            past = rows[cycles[rows] < cycle]
            if len(np.unique(cycles[past][y[past] == 1])) >= PAST_SEIZURES and (y[past] == 0).any():
                own.append((past, rows[cycles[rows] == cycle]))
        if any((samples.y[test] == 1).any() for _, test in own):
            folds += [Fold(past, test, 0, len(folds) + index) for index, (past, test) in enumerate(own)]
    description = "learning from a patient's past alone, anew after each seizure, and testing on what came next"
    return Split("time", tuple(folds), description) if folds else None


def cross_validate_by(learner: Learner, samples: Samples, split: Split, groups: pd.Series) -> Predictions:
    """Cross-validate with inner folds that keep ``groups`` together. The predictions keep the samples' own units."""
    held_out = cross_validate(
        learner, replace(samples, info=samples.info.assign(unit=groups, owner=samples.units)), split
    )
    return replace(held_out, info=held_out.info.assign(unit=held_out.info["owner"]))


def first_repeat(predictions: Predictions) -> Predictions:
    """A timeline has one risk at a time."""
    first = (predictions.info["repeat"] == 0).to_numpy()
    return predictions if first.all() else predictions.take(np.flatnonzero(first))


def _log_odds(p: np.ndarray) -> np.ndarray:
    return logit(np.clip(p, _SUREST, 1 - _SUREST))
