"""Features of the state space that delays reconstruct: point t is (x[t], x[t + tau], ...), ``emb`` long."""

from functools import lru_cache
from typing import Annotated

import numpy as np
from annotated_types import Ge

from ictal.features.autocorrelation import lagged_products
from ictal.features.batch import Array, Batch, Count, Dimension, centred, channel_pairs, kernel, slope, standardised
from ictal.features.neighbours import nearest
from ictal.features.simd import load, spread, store

CHANNELS_AT_ONCE = 8
# An automatic delay leaves each point at least this many others to choose its neighbour from.
_FEWEST_CANDIDATES = 20


def lyapunov_exp(
    batch: Batch,
    *,
    emb: Dimension = 10,
    tau: Count | None = None,
    min_tsep: Annotated[int, Ge(0)] | None = None,
    trajectory_len: Dimension = 20,
) -> Array:
    """How fast nearest neighbours drift apart, per sample (Rosenstein et al. 1993).

    By default ``tau`` is where the autocorrelation falls below 1 - 1/e, and ``min_tsep``, the time that must
    lie between neighbours, is the mean period.
    """
    n = batch.n_times
    products = lagged_products(centred(batch))
    periods = 1 / (products * _mean_frequency_weights(n)).sum(axis=1) * products[:, 0]
    decays = np.argmax(products < (1 - 1 / np.e) * products[:, :1], axis=1)
    divergence = np.full((batch.n_rows, trajectory_len), np.nan)
    for row in np.flatnonzero(batch.variance > 0):
        separation = int(min(n // 4, np.ceil(periods[row] - 1e-9))) if min_tsep is None else min_tsep
        spare = n - trajectory_len - 2 * separation - 1
        delay = tau or max(1, min(int(decays[row]), (spare - _FEWEST_CANDIDATES) // (emb - 1) + 1))
        if spare >= (emb - 1) * delay:
            n_points = n - (emb - 1) * delay - trajectory_len + 1
            partners = nearest(batch.x[row], n_points, emb, delay, 1, separation)
            sums = np.zeros((4, trajectory_len))
            _follow_pairs(standardised(batch)[row], partners, emb, delay, sums)
            divergence[row] = sums[0] / (2 * sums[1])
    return slope(np.arange(trajectory_len), divergence)


def nonlin_interdep(batch: Batch, *, tau: Count = 2, emb: Dimension = 10, nn: Dimension = 5) -> Array:
    """S(X|Y) + S(Y|X), after Arnhold et al. (1999): 2 where the channels' neighbours fall at the same times.

    S(X|Y) is the mean squared distance of X's points to their own ``nn`` nearest neighbours (themselves
    among them), over that to the points at the times of Y's neighbours.
    """
    n_points, n_channels = batch.n_times - (emb - 1) * tau, batch.n_channels
    n_groups = -(-n_channels // CHANNELS_AT_ONCE)
    # By window, by the channel that chose the neighbours, by the channel measured.
    distances = np.zeros((batch.n_windows, n_channels, n_groups * CHANNELS_AT_ONCE))
    by_time = np.zeros((batch.n_times, n_groups * CHANNELS_AT_ONCE), dtype=np.float32)
    for window in range(batch.n_windows if n_points > nn and n_channels > 1 else 0):
        by_time[:, :n_channels] = batch.by_window(standardised(batch))[window].T
        for channel in np.flatnonzero(batch.by_window(batch.variance)[window]):
            partners = nearest(batch.by_window(batch.x)[window, channel], n_points, emb, tau, nn - 1, 0)
            _sum_distances(
                by_time, partners, emb, tau, np.empty(CHANNELS_AT_ONCE, np.float32), distances[window, channel]
            )
    i, j = channel_pairs(n_channels, False)
    return distances[:, i, i] / distances[:, j, i] + distances[:, j, j] / distances[:, i, j]


@lru_cache(maxsize=4)
def _mean_frequency_weights(n: int) -> Array:
    """What each lagged product adds to the mean frequency of a periodogram of 2n - 1 points, in 1/samples."""
    weights = 2 * np.fft.irfft(np.fft.rfftfreq(2 * n - 1), 2 * n - 1)[:n]
    weights[0] /= 2
    return weights


@kernel
def _follow_pairs(x: Array, partners: Array, emb: int, tau: int, sums: Array) -> None:
    """For each step ahead, the sum of log squared distances that are not zero, and their number."""
    logs, counts, products, squares = sums[0], sums[1], sums[2], sums[3]
    for step in range(len(logs)):
        products[step] = 1
    for i in range(len(partners)):
        for d in range(emb):
            a, b = x[i + d * tau :], x[partners[i, 0] + d * tau :]
            for step in range(len(logs)):
                squares[step] += (a[step] - b[step]) * (a[step] - b[step])
        for step in range(len(logs)):
            if squares[step] > 0:
                products[step] *= squares[step]
                counts[step] += 1
            squares[step] = 0
            # Logarithms are slow: multiply for as long as the product stays in range.
            if not 1e-100 < products[step] < 1e100 or i == len(partners) - 1:
                logs[step] += np.log(products[step])
                products[step] = 1


@kernel
def _sum_distances(by_time: Array, partners: Array, emb: int, tau: int, lanes: Array, out: Array) -> None:
    """In every channel, the sum of squared distances between the points at the times of these partners."""
    n_points, k = partners.shape
    stride = by_time.shape[1]
    for group in range(0, stride, CHANNELS_AT_ONCE):
        for start in range(0, n_points, 64):  # float32 sums stay short
            total = spread(np.float32(0), CHANNELS_AT_ONCE)
            for i in range(start, min(start + 64, n_points)):
                for place in range(k):
                    a, b = i * stride + group, partners[i, place] * stride + group
                    square = spread(np.float32(0), CHANNELS_AT_ONCE)
                    for d in range(emb):
                        shift = d * tau * stride
                        difference = load(by_time, a + shift, CHANNELS_AT_ONCE) - load(
                            by_time, b + shift, CHANNELS_AT_ONCE
                        )
                        square = square + difference * difference
                    total = total + square
            store(lanes, 0, total)
            for lane in range(CHANNELS_AT_ONCE):
                out[group + lane] += lanes[lane]
