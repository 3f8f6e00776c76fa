"""Fractal dimensions of the trace, and the exponents by which its fluctuations grow with time."""

from functools import lru_cache

import numpy as np

from ictal.features.amplitude import extremes
from ictal.features.batch import Array, Batch, Dimension, centred, kernel, slope
from ictal.features.waveform import line_length


def higuchi_fd(batch: Batch, *, kmax: Dimension = 10) -> Array:
    """How fast the curve's length falls when only every k-th sample is kept (Higuchi 1988)."""
    if batch.n_times < 2 * kmax:
        return batch.undefined()
    lengths = np.empty((batch.n_rows, kmax))
    _curve_lengths(batch.x, _higuchi_weights(batch.n_times, kmax), lengths)
    return -slope(np.log(np.arange(1, kmax + 1)), np.log(lengths))


def katz_fd(batch: Batch) -> Array:
    """log(steps) / log(d / mean step), with d the farthest the trace gets from its start (Katz 1988)."""
    lowest, highest = extremes(batch)
    farthest = np.maximum(highest - batch.x[:, 0], batch.x[:, 0] - lowest)
    return np.log(batch.n_times - 1) / np.log(farthest / line_length(batch))


def petrosian_fd(batch: Batch) -> Array:
    """log n / (log n + log(n / (n + 0.4 turns))) (Petrosian 1995). A level step counts as rising."""
    n = batch.n_times
    if n < 3:
        return batch.undefined()
    turns = np.empty(batch.n_rows)
    _count_turns(batch.x, turns)
    return batch.unless_flat(np.log(n) / np.log(n * n / (n + 0.4 * turns)))


@lru_cache(maxsize=4)
def _higuchi_weights(n: int, kmax: int) -> Array:
    """What the step from t to t + k adds to L(k): it lies on the curve that starts at t mod k."""
    k = np.arange(1, kmax + 1)[:, None]
    steps = (n - 1 - np.arange(n) % k) // k
    return (n - 1) / (steps * k**3)


@kernel
def _curve_lengths(x: Array, weights: Array, out: Array) -> None:
    for row in range(len(x)):
        for k in range(len(weights)):
            later, total = x[row, k + 1 :], 0.0
            for t in range(len(later)):
                total += weights[k, t] * abs(later[t] - x[row, t])
            out[row, k] = total


@kernel
def _count_turns(x: Array, out: Array) -> None:
    for row in range(len(x)):
        turns = 0
        for t in range(x.shape[1] - 2):
            turns += (x[row, t + 1] < x[row, t]) != (x[row, t + 2] < x[row, t + 1])
        out[row] = turns
