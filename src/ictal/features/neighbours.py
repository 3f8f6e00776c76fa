"""Exact nearest neighbours in a delay embedding, in memory that is linear in the signal's length.

Point i is (x[i], x[i + tau], ...). The squared distance of i and j is that of i - tau and j - tau with one
term exchanged, so a row of the distance matrix costs one product per entry. Rows are kept in integers, on a
rounded copy of the signal, where the running sums cannot drift. They only narrow the search: every point that
the rounding leaves in doubt is then measured on the signal itself.
"""

from typing import Any

import numpy as np

from ictal.features.batch import Array, kernel
from ictal.features.simd import bits_at_most, inlined, load, lowest_bit, minimum, smallest, spread, store

WIDTH = 32
# Rounded distances stay below this. Adding it rules a pair out, all the way down its diagonal.
BARRED = 1 << 31


def nearest(x: Array, n_points: int, emb: int, tau: int, k: int, separation: int) -> Array:
    """For each of the first ``n_points`` points, the ``k`` nearest that lie over ``separation`` samples away.

    They come in no particular order. Distances that agree to seven digits are ties, and the earlier point
    wins. ``x`` must not be flat, and every point must have ``k`` others to choose from.
    """
    out = np.empty((n_points, k), dtype=np.int64)
    _search(x, emb, tau, separation, out)
    return out


@kernel
def _search(x: Array, emb: int, tau: int, separation: int, out: Array) -> None:
    n, k = out.shape
    lowest = highest = x[0]
    for t in range(len(x)):
        lowest, highest = min(lowest, x[t]), max(highest, x[t])
    scale = (np.sqrt(BARRED / emb) - 1) / (highest - lowest)
    doubt = 2 * np.sqrt(emb) + 0.01  # how far rounding can move two distances against each other

    # Column j of every array is at lead + j. The tau columns before 0 are where new diagonals come in.
    lead = (tau + WIDTH - 1) // WIDTH * WIDTH
    size = (lead + len(x) + 3 * WIDTH) // WIDTH * WIDTH
    work = np.zeros((5, size), dtype=np.uint32)
    rounded, gaps, sums, row, previous = work[0], work[1], work[2], work[3], work[4]
    for t in range(len(x)):
        rounded[lead + t] = int((x[t] - lowest) * scale + 0.5)
    # The term that enters less the term that leaves is a² - b² = (a - b)(a + b).
    for j in range(lead, lead + n):
        gaps[j] = rounded[j + (emb - 1) * tau] - rounded[j - tau]
        sums[j] = rounded[j + (emb - 1) * tau] + rounded[j - tau]
    candidates = np.empty(n + 1, dtype=np.int64)

    for first in range(min(tau, n)):
        for i in range(first, n, tau):
            row, previous = previous, row
            _measure(rounded, emb, tau, separation, lead + i - tau, lead - tau, n if i == first else tau, previous)
            store(previous, lead + n - tau, spread(np.uint32(BARRED + BARRED // 2), WIDTH))  # past the end

            gap, total = spread(gaps[lead + i], WIDTH), spread(sums[lead + i], WIDTH)
            least = spread(np.uint32(BARRED), WIDTH)
            for j in range(lead, lead + n, WIDTH):
                change = (load(gaps, j, WIDTH) - gap) * (load(sums, j, WIDTH) - total)
                distances = load(previous, j - tau, WIDTH) + change
                store(row, j, distances)
                least = minimum(least, distances)

            # At least k points are as near as the k-th best lane. Lanes that are used up wrap around.
            bound, rest = 0, least
            for _ in range(k):
                step = smallest(rest) + 1
                rest = rest - spread(np.uint32(step), WIDTH)
                bound += step
            limit = np.uint32(min((np.sqrt(bound) + doubt) ** 2, BARRED - 1))

            lanes, count = bits_at_most(least, spread(limit, WIDTH)), np.uint64(0)
            while lanes:
                for j in range(lowest_bit(lanes), n, WIDTH):
                    candidates[count] = j
                    count += np.uint64(row[np.uint64(lead + j)] <= limit)
                lanes &= lanes - 1
            if count > k:
                _put_nearest_first(x, emb, tau, scale, i, k, candidates, count)
            for place in range(k):
                out[i, place] = candidates[place]


@inlined
def _measure(rounded: Array, emb: int, tau: int, separation: int, i: int, start: int, count: int, out: Array) -> None:
    """Distances from point ``i`` to the ``count`` points from ``start``, term by term."""
    after = load(out, start + count, WIDTH)
    for j in range(start, start + count, WIDTH):
        total = spread(np.uint32(0), WIDTH)
        for d in range(emb):
            difference = load(rounded, j + d * tau, WIDTH) - spread(rounded[i + d * tau], WIDTH)
            total = total + difference * difference
        store(out, j, total)
    store(out, start + count, after)
    for j in range(max(start, i - separation), min(start + count, i + separation + 1)):
        out[j] += BARRED


@inlined
def _put_nearest_first(x: Array, emb: int, tau: int, scale: float, i: int, k: int, points: Array, count: Any) -> None:
    """Rank points by their true distance from point ``i`` and then by index, both packed in one integer."""
    for index in range(np.int64(count)):
        j = points[index]
        if index >= k and j > points[k - 1]:  # k earlier points are exact copies
            continue
        distance = 0.0
        for d in range(emb):
            difference = x[np.uint64(i + d * tau)] - x[np.uint64(j + d * tau)]
            distance += difference * difference
        key = np.int64(np.float32(distance * scale * scale).view(np.int32)) << 32 | j
        for place in range(min(index, k)):
            points[place], key = min(points[place], key), max(points[place], key)
        points[index] = key
    for place in range(k):
        points[place] &= (1 << 32) - 1
