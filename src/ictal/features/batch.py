"""What every feature works with: a batch of windows, shared intermediates and compiled kernels.

A feature is a function of a ``Batch`` and keyword-only parameters. It returns one array, or a dict of them
by column suffix, with a number per row of the batch (or per window and pair). It may divide by zero: the
engine turns whatever is not finite into NaN.

A row's result must not depend on the other rows, so nothing here hands a whole batch to BLAS.
"""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Annotated, Any, TypeVar

import numpy as np
from annotated_types import Interval

from ictal.compiling import compiled

Array = np.ndarray
Named = dict[str, Array]
F = TypeVar("F", bound=Callable[..., Any])

# Kernels do not check their indices, so parameters are checked against these annotations first.
Count = Annotated[int, Interval(ge=1, le=10_000)]
Dimension = Annotated[int, Interval(ge=2, le=100)]
Share = Annotated[float, Interval(ge=0, le=1)]
Positive = Annotated[float, Interval(gt=0)]
Hertz = Annotated[float, Interval(ge=0)]


# Sums may be reordered, and input must be finite.
kernel = compiled(fastmath=True, error_model="numpy", no_cfunc_wrapper=True)


class Batch:
    """A few windows as ``x``: one read-only row of float64 microvolts per window and channel.

    Rows that are not finite are marked ``broken`` and zeroed; the engine discards what comes of them.
    """

    def __init__(self, windows: Array, sfreq: float) -> None:
        self.n_windows, self.n_channels, self.n_times = windows.shape
        self.n_rows = self.n_windows * self.n_channels
        self.sfreq = sfreq
        self.memo: dict[Any, Any] = {}
        self.x = np.ascontiguousarray(windows, dtype=np.float64).reshape(self.n_rows, self.n_times)
        self.x.flags.writeable = False
        self.mean, self.variance = level = np.empty((2, self.n_rows))
        _mean_and_variance(self.x, level)
        self.broken = ~np.isfinite(self.variance)
        if self.broken.any():
            level[:, self.broken] = 0
            self.x = np.where(self.broken[:, None], 0, self.x)
            self.x.flags.writeable = False

    def undefined(self) -> Array:
        return np.full(self.n_rows, np.nan)

    def unless_flat(self, values: Array, *rows: Array) -> Array:
        """NaN for flat rows. For values of pairs, give their first and their second ``rows``."""
        live = self.variance > 0
        return np.where(live[rows[0]] & live[rows[1]] if rows else live, values, np.nan)

    def by_window(self, rows: Array) -> Array:
        """(rows, ...) as (windows, channels, ...)."""
        return rows.reshape(self.n_windows, self.n_channels, *rows.shape[1:])


def once_per_batch(function: F) -> F:
    """Compute an intermediate once per batch and arguments, however many features ask for it."""

    @wraps(function)
    def once(batch: Batch, *arguments: Any) -> Any:
        key = (function, arguments)
        if key not in batch.memo:
            batch.memo[key] = function(batch, *arguments)
        return batch.memo[key]

    return once  # type: ignore[return-value]


@once_per_batch
def centred(batch: Batch) -> Array:
    return batch.x - batch.mean[:, None]


@once_per_batch
def standardised(batch: Batch) -> Array:
    """The rows with mean 0 and variance 1, which are safe to round to float32. Flat rows are 0."""
    out = np.empty(batch.x.shape, dtype=np.float32)
    _standardise(batch.x, batch.mean, np.where(batch.variance > 0, batch.variance**-0.5, 0), out)
    return out


def pairs(batch: Batch, *, with_self: bool = False) -> Array:
    """The first and the second row of every pair of channels, window by window."""
    within = channel_pairs(batch.n_channels, with_self)
    return (within[:, None] + np.arange(0, batch.n_rows, batch.n_channels)[:, None]).reshape(2, -1)


@lru_cache(maxsize=8)
def channel_pairs(n_channels: int, with_self: bool) -> Array:
    return np.array(np.triu_indices(n_channels, 0 if with_self else 1))


def slope(x: Array, y: Array) -> Array:
    """The least-squares slope of each row of ``y`` over ``x``."""
    x = x - x.mean()
    return (y * x).sum(axis=-1) / (x * x).sum()


def entropy_bits(shares: Array) -> Array:
    """Shannon's entropy of each row, with 0 log 0 = 0."""
    return 0.0 - (shares * np.log2(np.maximum(shares, 1e-300))).sum(axis=-1)


@kernel
def _mean_and_variance(x: Array, out: Array) -> None:
    n = x.shape[1]
    for row in range(len(x)):
        # Measured from the first sample, an offset costs no precision and a flat row gives exactly zero.
        first, total, squares = x[row, 0], 0.0, 0.0
        for t in range(n):
            step = x[row, t] - first
            total += step
            squares += step * step
        out[0, row] = first + total / n
        out[1, row] = (squares - total * total / n) / n


@kernel
def _standardise(x: Array, means: Array, scales: Array, out: Array) -> None:
    for row in range(len(x)):
        mean, scale = means[row], scales[row]
        for t in range(x.shape[1]):
            out[row, t] = (x[row, t] - mean) * scale
