"""Fractal dimensions of the trace, and the exponents by which its fluctuations grow with time."""

from functools import lru_cache
from math import gamma, log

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


def hurst_exp(batch: Batch) -> Array:
    """How the rescaled range grows with the stretch's length, less the bias of Anis, Lloyd and Peters."""
    if batch.n_times < 64:
        return batch.undefined()
    sizes, expected = _hurst_scales(batch.n_times)
    ranges = np.zeros((batch.n_rows, len(sizes)))
    _rescaled_ranges(batch.x, sizes, ranges)
    return 0.5 + slope(np.log(sizes), np.log(ranges / expected))


def dfa(batch: Batch) -> Array:
    """How the running sum's scatter about straight lines grows with their length (Peng et al. 1994)."""
    if batch.n_times < 64:
        return batch.undefined()
    sizes = np.unique((4 * 1.2 ** np.arange(int(log(batch.n_times / 40, 1.2)) + 1)).astype(np.int64))
    squares = np.empty((batch.n_rows, len(sizes)))
    _detrended_squares(centred(batch), sizes, np.empty(batch.n_times), squares)
    return slope(np.log(sizes), np.log(squares) / 2)


@lru_cache(maxsize=4)
def _hurst_scales(n: int) -> tuple[Array, Array]:
    """Up to 15 lengths between n^(3/8) and n^(5/8), and the rescaled range of white noise at each."""
    sizes = np.unique(np.round(n ** (3 / 8 + np.arange(15) / 60)).astype(np.int64))

    def expected(size: int) -> float:
        # Peters (1994) changes to the gamma ratio's limit above 340.
        ratio = gamma((size - 1) / 2) / gamma(size / 2) if size <= 340 else (size / 2) ** -0.5
        return (1 - 0.5 / size) * ratio / np.sqrt(np.pi) * np.sqrt(size / np.arange(1, size) - 1).sum()

    return sizes, np.array([expected(size) for size in sizes])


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


@kernel
def _rescaled_ranges(x: Array, sizes: Array, out: Array) -> None:
    """For each size, the mean rescaled range of the stretches that are not flat."""
    for row in range(len(x)):
        for index, size in enumerate(sizes):
            ratios, count = 0.0, 0
            for start in range(0, x.shape[1] - size + 1, size):
                part, total, squares = x[row, start:], 0.0, 0.0
                for t in range(size):
                    total += part[t] - part[0]
                    squares += (part[t] - part[0]) * (part[t] - part[0])
                mean, walk, lowest, highest = part[0] + total / size, 0.0, 0.0, 0.0
                for t in range(size):
                    walk += part[t] - mean
                    lowest, highest = min(lowest, walk), max(highest, walk)
                if squares > 0:
                    ratios += (highest - lowest) / np.sqrt((squares - total * total / size) / (size - 1))
                    count += 1
            out[row, index] = ratios / max(count, 1)


@kernel
def _detrended_squares(x: Array, sizes: Array, walk: Array, out: Array) -> None:
    n = x.shape[1]
    for row in range(len(x)):
        total = 0.0
        for t in range(n):
            total += x[row, t]
            walk[t] = total
        for index, size in enumerate(sizes):
            residual, middle, per_size, per_spread = 0.0, (size - 1) / 2, 1 / size, 12 / (size * (size * size - 1.0))
            for start in range(0, n - size + 1, size):
                part, level, tilt, squares = walk[start:], 0.0, 0.0, 0.0
                for t in range(size):
                    y = part[t] - part[0]
                    level += y
                    tilt += y * (np.int32(t) - middle)
                    squares += y * y
                residual += squares - level * level * per_size - tilt * tilt * per_spread
            out[row, index] = residual / (n - n % size)
