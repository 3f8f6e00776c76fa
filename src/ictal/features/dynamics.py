"""Features of the state space that delays reconstruct: point t is (x[t], x[t + tau], ...), ``emb`` long."""

from functools import lru_cache
from typing import Annotated, Any

import numpy as np
from annotated_types import Ge

from ictal.features.autocorrelation import lagged_products
from ictal.features.batch import (
    Array,
    Batch,
    Count,
    Dimension,
    centred,
    channel_pairs,
    kernel,
    pairs,
    slope,
    standardised,
)
from ictal.features.neighbours import nearest
from ictal.features.simd import inlined, load, spread, store

CHANNELS_AT_ONCE = STEPS_AT_ONCE = 32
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
            divergence[row] = _divergence(
                centred(batch)[row] / np.sqrt(batch.variance[row]), partners, emb, delay, trajectory_len
            )
    return slope(np.arange(trajectory_len), divergence)


def nonlin_interdep(batch: Batch, *, tau: Count = 2, emb: Dimension = 10, nn: Dimension = 5) -> Array:
    """S(X|Y) + S(Y|X), after Arnhold et al. (1999): 2 where the channels' neighbours fall at the same times.

    S(X|Y) is the mean squared distance of X's points to their own ``nn`` nearest neighbours (themselves
    among them), over that to the points at the times of Y's neighbours.
    """
    n_points, n_channels = batch.n_times - (emb - 1) * tau, batch.n_channels
    # By window, by the channel that chose the neighbours, by the channel measured.
    distances = np.zeros((batch.n_windows, n_channels, n_channels))
    if n_points > nn and n_channels > 1:
        for window, signals in enumerate(batch.by_window(batch.x)):
            partners = np.zeros((n_channels, n_points, nn - 1), dtype=np.int64)
            for channel in np.flatnonzero(batch.by_window(batch.variance)[window]):
                partners[channel] = nearest(signals[channel], n_points, emb, tau, nn - 1, 0)
            _sum_distances(batch.by_window(standardised(batch))[window], partners, emb, tau, distances[window])
    i, j = channel_pairs(n_channels, False)
    sums = distances[:, i, i] / distances[:, j, i] + distances[:, j, j] / distances[:, i, j]
    return batch.unless_flat(sums.ravel(), *pairs(batch))


@lru_cache(maxsize=4)
def _mean_frequency_weights(n: int) -> Array:
    """What each lagged product adds to the mean frequency of a periodogram of 2n - 1 points, in 1/samples."""
    weights = 2 * np.fft.irfft(np.fft.rfftfreq(2 * n - 1), 2 * n - 1)[:n]
    weights[0] /= 2
    return weights


def _divergence(x: Array, partners: Array, emb: int, tau: int, n_steps: int) -> Array:
    """At each step ahead, the mean log distance between partners, leaving out distances of zero."""
    sums = np.zeros((4, -(-n_steps // STEPS_AT_ONCE) * STEPS_AT_ONCE))
    _follow_pairs(np.append(x, np.zeros(STEPS_AT_ONCE)), partners, emb, tau, n_steps, sums)
    return sums[0, :n_steps] / (2 * sums[1, :n_steps])


@kernel
def _follow_pairs(x: Array, partners: Array, emb: int, tau: int, n_steps: int, sums: Array) -> None:
    logs, counts, products, squares = sums[0], sums[1], sums[2], sums[3]
    for step in range(n_steps):
        products[step] = 1
    for i in range(len(partners)):
        for step in range(0, n_steps, STEPS_AT_ONCE):
            total = _squared_distances(x, i + step, partners[i, 0] + step, emb, tau, spread(0.0, STEPS_AT_ONCE))
            store(squares, step, total)
        for step in range(n_steps):
            counts[step] += squares[step] > 0
            products[step] *= max(squares[step], 1e-37) if squares[step] > 0 else 1
        # Logarithms are slow, and a product of eight squares of a standardised signal stays in range.
        if i % 8 == 7 or i == len(partners) - 1:
            for step in range(n_steps):
                logs[step] += np.log(products[step])
                products[step] = 1


@kernel
def _sum_distances(x: Array, partners: Array, emb: int, tau: int, out: Array) -> None:
    """For each channel's partners, the sum of squared distances at those times in every channel."""
    n_channels, n_points, k = partners.shape
    width = CHANNELS_AT_ONCE
    by_time, lanes = np.zeros((x.shape[1], width), dtype=np.float32), np.empty(width, dtype=np.float32)
    for group in range(0, n_channels, width):
        n_lanes = min(width, n_channels - group)
        for t in range(x.shape[1]):
            for lane in range(n_lanes):
                by_time[t, lane] = x[group + lane, t]
        for channel in range(n_channels):
            for start in range(0, n_points, 16):  # float32 sums stay short
                total = spread(np.float32(0), CHANNELS_AT_ONCE)
                for i in range(start, min(start + 16, n_points)):
                    for place in range(k):
                        j = partners[channel, i, place]
                        total = _squared_distances(by_time, i * width, j * width, emb, tau * width, total)
                store(lanes, 0, total)
                for lane in range(n_lanes):
                    out[channel, group + lane] += lanes[lane]


@inlined
def _squared_distances(x: Array, i: int, j: int, emb: int, tau: int, total: Any) -> Any:
    """Add to each lane the squared distance between the points at i + lane and j + lane."""
    for d in range(emb):
        difference = load(x, i + d * tau, total) - load(x, j + d * tau, total)
        total = total + difference * difference
    return total
