"""Arithmetic on stretches of time: arrays of shape (n, 2) that hold starts and ends in seconds."""

import numpy as np
from numpy.typing import ArrayLike

DAY_S = 86_400
TOUCHING_S = 1e-3  # closer than this, two spans differ by rounding only


def as_spans(spans: ArrayLike) -> np.ndarray:
    return np.asarray(spans, dtype=float).reshape(-1, 2)


def united(spans: ArrayLike, gap_s: float = TOUCHING_S) -> np.ndarray:
    """Sorted and disjoint: spans that overlap, or lie less than ``gap_s`` apart, become one."""
    given = as_spans(spans)
    if not len(given):
        return given
    starts, ends = given[np.argsort(given[:, 0], kind="stable")].T
    reach = np.maximum.accumulate(ends)
    opens = np.concatenate([[True], starts[1:] - reach[:-1] >= gap_s])
    return np.column_stack([starts[opens], reach[np.roll(opens, -1)]])


def length(spans: np.ndarray) -> float:
    return float((spans[:, 1] - spans[:, 0]).sum())


def covered(spans: np.ndarray, by: np.ndarray) -> np.ndarray:
    """The seconds of each span that lie within the united spans ``by``."""
    if not len(by):
        return np.zeros(len(spans))
    so_far = np.concatenate([[0], np.cumsum(by[:, 1] - by[:, 0]).repeat(2)[:-1]])
    before = np.interp(spans, by.ravel(), so_far)
    return before[:, 1] - before[:, 0]


def touches(spans: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Whether each span shares any time with the united spans ``others``."""
    return covered(spans, others) > TOUCHING_S


def without(spans: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The parts of ``spans`` that lie outside the united spans ``others``. An instant in ``others`` cuts nothing."""
    free = as_spans([-np.inf, *others[others[:, 1] > others[:, 0]].ravel(), np.inf])
    firsts, lasts = free[:, 1].searchsorted(spans[:, 0], "right"), free[:, 0].searchsorted(spans[:, 1])
    return as_spans(
        [part for span, first, last in zip(spans, firsts, lasts, strict=True) for part in free[first:last].clip(*span)]
    )
