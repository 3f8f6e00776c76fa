"""A support vector machine that starts from an earlier solution, for the thousands of like fits in nested folds.

It solves libsvm's problem, to libsvm's tolerance, by the same choice of pairs (Fan, Chen and Lin 2005):

    minimise b' K b / 2 - y' b   with   sum(b) = 0   and each b between 0 and y * cost.

A sample whose cost is 0 takes no part, and so gets its held-out score for nothing.
"""

import numpy as np

from ictal.compiling import compiled

TOLERANCE = 1e-3
_ROUNDS = 100_000


@compiled()
def solve_svm(kernel: np.ndarray, y: np.ndarray, cost: np.ndarray, dual: np.ndarray, slack: np.ndarray) -> float:
    """Move ``dual`` (b) and ``slack`` (y - K b), which belong together, to the optimum; return the intercept."""
    low, high = np.minimum(y * cost, 0.0), np.maximum(y * cost, 0.0)
    _move(kernel, dual, slack, np.arange(len(y)), _feasible(dual, slack, low, high))
    diagonal = np.diag(kernel).astype(np.float64)
    up, down = _extremes(dual, slack, low, high)
    for _ in range(_ROUNDS):
        if up - down < TOLERANCE:
            break
        # Only samples that could still be half of a useful pair are worked on; the others catch up afterwards.
        active = np.flatnonzero(((dual < high) & (slack > down)) | ((dual > low) & (slack < up)))
        moved = dual[active]
        _pair_steps(kernel, active, diagonal[active], moved, slack[active], low[active], high[active])
        _move(kernel, dual, slack, active, moved)
        up, down = _extremes(dual, slack, low, high)
    free = (dual > low) & (dual < high)
    if free.any():
        return slack[free].mean()
    return (up + down) / 2 if np.isfinite(up - down) else np.sign((y * cost).sum())  # the latter: one class only


@compiled()
def _feasible(dual: np.ndarray, slack: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """``dual`` within its bounds, with the excess of its sum put where it does least harm."""
    moved = np.minimum(np.maximum(dual, low), high)
    excess = moved.sum()
    for i in np.argsort(slack * np.sign(excess), kind="mergesort"):
        if abs(excess) < 1e-14:
            break
        value = min(max(moved[i] - excess, low[i]), high[i])
        excess += value - moved[i]
        moved[i] = value
    return moved


@compiled(fastmath={"contract"})
def _move(kernel: np.ndarray, dual: np.ndarray, slack: np.ndarray, rows: np.ndarray, moved: np.ndarray) -> None:
    for place, i in enumerate(rows):
        step, row = moved[place] - dual[i], kernel[i]
        if step != 0:
            dual[i] = moved[place]
            for k in range(len(slack)):
                slack[k] -= step * row[k]


@compiled()
def _extremes(dual: np.ndarray, slack: np.ndarray, low: np.ndarray, high: np.ndarray) -> tuple[float, float]:
    """The most slack that can rise and the least that can fall. At the optimum the first is not the larger."""
    up, down = -np.inf, np.inf
    for k in range(len(dual)):
        up = max(up, slack[k] if dual[k] < high[k] else -np.inf)
        down = min(down, slack[k] if dual[k] > low[k] else np.inf)
    return up, down


@compiled(error_model="numpy")
def _pair_steps(
    kernel: np.ndarray,
    active: np.ndarray,
    diagonal: np.ndarray,
    dual: np.ndarray,
    slack: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
) -> None:
    """Improve one pair at a time, until a fresh choice of the active samples is due."""
    size, columns = len(active), active.astype(np.uint32)
    rises, falls = np.where(dual < high, 0.0, -np.inf), np.where(dual > low, 0.0, np.inf)
    i = int(np.argmax(slack + rises))
    for _ in range(100):
        first, top, own = kernel[active[i]], slack[i] + rises[i], diagonal[i]
        j, gain, curve, widest = -1, 0.0, 1.0, 0.0
        for k in range(size):
            gap = max(top - slack[k] - falls[k], 0.0)
            bend = max(own + diagonal[k] - 2 * first[columns[k]], 1e-12)
            widest = max(widest, gap)
            if gap * gap * curve > gain * bend:
                j, gain, curve = k, gap * gap, bend
        if widest < TOLERANCE:
            return
        room_i, room_j = high[i] - dual[i], dual[j] - low[j]
        step = min((top - slack[j]) / curve, room_i, room_j)
        dual[i] = high[i] if step == room_i else dual[i] + step
        dual[j] = low[j] if step == room_j else dual[j] - step
        for k in (i, j):
            rises[k] = 0.0 if dual[k] < high[k] else -np.inf
            falls[k] = 0.0 if dual[k] > low[k] else np.inf
        second, top = kernel[active[j]], -np.inf
        for k in range(size):
            slack[k] -= step * (np.float64(first[columns[k]]) - second[columns[k]])
            if slack[k] + rises[k] > top:
                i, top = k, slack[k]
