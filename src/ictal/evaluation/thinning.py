"""Fewer rows to learn from, evenly spread over their order, so that they still cover all of the time."""

from collections.abc import Iterable

import numpy as np


def rows_by_class(y: np.ndarray, rows: np.ndarray | None = None) -> list[np.ndarray]:
    """``rows`` (by default all), as one array for each class that they hold."""
    rows = np.arange(len(y)) if rows is None else rows
    return [rows[y[rows] == label] for label in np.unique(y[rows])]


def thinned_to_share(strata: Iterable[np.ndarray], share: float) -> np.ndarray:
    """The same ``share`` of the rows of each stratum, and at least one. Sorted."""
    return np.sort(np.concatenate([_spaced(rows, 1 / min(share, 1), 0) for rows in strata]))


def thinned_to_count(strata: Iterable[np.ndarray], most: int) -> np.ndarray:
    """Up to ``most`` rows, shared equally among the strata. What a small one cannot use goes to the others. Sorted."""
    waiting, kept = sorted(strata, key=len), []
    for place, rows in enumerate(waiting):
        count = min(len(rows), max(most // (len(waiting) - place), 1))
        kept.append(_spaced(rows, len(rows) / count + 1e-12, 0.5))
        most -= count
    return np.sort(np.concatenate(kept))


def _spaced(rows: np.ndarray, step: float, phase: float) -> np.ndarray:
    places = (np.arange(phase, len(rows) / step) * step).astype(int)
    return rows[places[places < len(rows)]]
