"""Features of the steps from one sample to the next."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from annotated_types import MinLen

from ictal.features.batch import Array, Batch, Count, Named, Positive, kernel, once_per_batch


def line_length(batch: Batch) -> Array:
    """The mean absolute difference between neighbouring samples, in µV."""
    return _step_statistics(batch)[0]


def hjorth_activity(batch: Batch) -> Array:
    return batch.variance


def hjorth_mobility(batch: Batch) -> Array:
    """std(x') / std(x), with x' the difference between neighbouring samples (Hjorth 1970)."""
    return np.sqrt(_step_statistics(batch)[1] / batch.variance)


def hjorth_complexity(batch: Batch) -> Array:
    """The Hjorth mobility of the differences between neighbouring samples, over that of the signal."""
    _, first, second = _step_statistics(batch)
    return np.sqrt(second / first) / hjorth_mobility(batch)


def zero_crossings(batch: Batch, *, threshold: Positive = 2.0**-52) -> Array:
    """Changes of sign. A run of samples nearer to zero than ``threshold`` counts once."""
    counts = np.empty(batch.n_rows)
    _count_crossings(batch.x, threshold, counts)
    return counts


def time_asymmetry(batch: Batch, *, lags: Annotated[Sequence[Count], MinLen(1)] = (1, 2, 4, 8, 16, 32)) -> Named:
    """The skewness of x[t + lag] - x[t]: positive if rises are steeper than falls (Schreiber and Schmitz 1997)."""
    moments = np.zeros((2, len(lags), batch.n_rows))
    _step_moments(batch.x, np.array(lags), moments)
    return dict(zip(map(str, lags), moments[1] / (moments[0] * np.sqrt(moments[0])), strict=True))


@once_per_batch
def _step_statistics(batch: Batch) -> Array:
    """The mean of |x'|, the variance of x' and that of x''."""
    n = batch.n_times
    sums = np.zeros((3, batch.n_rows))
    if n > 1:
        _sum_steps(batch.x, sums)
    # The variance of a single difference says nothing.
    return sums / np.array([[n - 1], [n - 1 if n > 2 else np.nan], [n - 2 if n > 3 else np.nan]])


@kernel
def _sum_steps(x: Array, out: Array) -> None:
    n = x.shape[1]
    for row in range(len(x)):
        first, last = x[row, 1] - x[row, 0], x[row, n - 1] - x[row, n - 2]
        mean_step, mean_bend = (x[row, n - 1] - x[row, 0]) / (n - 1), (last - first) / max(n - 2, 1)
        length, steps, bends = abs(last), (last - mean_step) * (last - mean_step), 0.0
        for t in range(n - 2):
            step = x[row, t + 1] - x[row, t]
            bend = x[row, t + 2] - x[row, t + 1] - step - mean_bend
            length += abs(step)
            steps += (step - mean_step) * (step - mean_step)
            bends += bend * bend
        out[0, row] = length
        out[1, row] = steps
        out[2, row] = bends


@kernel
def _count_crossings(x: Array, threshold: float, out: Array) -> None:
    for row in range(len(x)):
        count = int(abs(x[row, 0]) < threshold)
        for t in range(x.shape[1] - 1):
            # Leaving either side is one crossing, whether the next sample is at zero or beyond it.
            before, after = x[row, t], x[row, t + 1]
            count += ((before >= threshold) & (after < threshold)) | ((before <= -threshold) & (after > -threshold))
        out[row] = count


@kernel
def _step_moments(x: Array, lags: Array, out: Array) -> None:
    """The second and third central moments of the differences at each lag."""
    for row in range(len(x)):
        for index in range(len(lags)):
            later = x[row, lags[index] :]
            n = len(later)
            if n < 3:
                continue
            first, total, squares, cubes = later[0] - x[row, 0], 0.0, 0.0, 0.0
            for t in range(n):
                step = later[t] - x[row, t] - first
                total += step
                squares += step * step
                cubes += step * step * step
            mean = total / n
            out[0, index, row] = squares / n - mean * mean
            out[1, index, row] = (cubes - 3 * mean * squares) / n + 2 * mean * mean * mean
