"""Features of the distribution of voltages, whatever their order in time."""

from typing import Annotated

import numpy as np
from annotated_types import MinLen

from ictal.features.batch import Array, Batch, Named, Share, kernel, once_per_batch


def mean(batch: Batch) -> Array:
    return batch.mean


def variance(batch: Batch) -> Array:
    """The variance in µV², with n - 1 in the denominator."""
    return batch.variance * batch.n_times / (batch.n_times - 1)


def std(batch: Batch) -> Array:
    return np.sqrt(variance(batch))


def rms(batch: Batch) -> Array:
    return np.sqrt(batch.variance + batch.mean**2)


def ptp_amp(batch: Batch) -> Array:
    lowest, highest = extremes(batch)
    return highest - lowest


def skewness(batch: Batch) -> Array:
    return _third_and_fourth_moments(batch)[0] / (batch.variance * np.sqrt(batch.variance))


def kurtosis(batch: Batch) -> Array:
    """The fourth central moment over the squared variance, which is 3 for Gaussian noise."""
    return _third_and_fourth_moments(batch)[1] / batch.variance**2


def quantile(batch: Batch, *, q: Share | Annotated[list[Share], MinLen(1)] = 0.75) -> Array | Named:
    """The voltage below which the share ``q`` of the samples lie, interpolated linearly as in NumPy."""
    if isinstance(q, list):
        return {f"{100 * share:g}": _quantile(batch, share) for share in q}
    return _quantile(batch, q)


def _quantile(batch: Batch, share: float) -> Array:
    below, fraction = divmod(share * (batch.n_times - 1), 1)
    split = np.partition(batch.x, int(below))  # vectorised for one rank, but not for two
    low = split[:, int(below)]
    return low + fraction * (split[:, int(below) + 1 :].min(axis=1) - low) if fraction else low


@once_per_batch
def extremes(batch: Batch) -> tuple[Array, Array]:
    return batch.x.min(axis=1), batch.x.max(axis=1)


@once_per_batch
def _third_and_fourth_moments(batch: Batch) -> Array:
    sums = np.empty((2, batch.n_rows))
    _sum_powers(batch.x, batch.mean, sums)
    return sums / batch.n_times


@kernel
def _sum_powers(x: Array, means: Array, out: Array) -> None:
    for row in range(len(x)):
        cubes = fourths = 0.0
        for t in range(x.shape[1]):
            value = x[row, t] - means[row]
            square = value * value
            cubes += square * value
            fourths += square * square
        out[0, row] = cubes
        out[1, row] = fourths
