"""How predictable the trace is, from counts of short patterns."""

from math import factorial
from typing import Annotated

import numpy as np
from annotated_types import Interval

from ictal.features.batch import Array, Batch, Count, Positive, entropy_bits, kernel, once_per_batch
from ictal.features.simd import count_bits

TemplateLength = Annotated[int, Interval(ge=1, le=32)]


def app_entropy(batch: Batch, *, emb: TemplateLength = 2, r: Positive = 0.2) -> Array:
    """Approximate entropy (Pincus 1991). Runs of ``emb`` samples match within ``r`` standard deviations."""
    if batch.n_times < emb + 2:
        return batch.undefined()
    short, long = (np.log(counts / counts.shape[1]).mean(axis=1) for counts in _matches(batch, emb, r))
    return batch.unless_flat(short - long)


def samp_entropy(batch: Batch, *, emb: TemplateLength = 2, r: Positive = 0.2) -> Array:
    """Minus the log of the share of matching runs that match one sample longer (Richman and Moorman 2000)."""
    if batch.n_times < emb + 2:
        return batch.undefined()
    short, long = _matches(batch, emb, r)
    n = long.shape[1]
    # No template matches itself, and the last short one, which cannot be extended, does not count.
    return batch.unless_flat(np.log((short.sum(axis=1) - 2 * short[:, -1] + 1 - n) / (long.sum(axis=1) - n)))


def perm_entropy(
    batch: Batch, *, order: Annotated[int, Interval(ge=2, le=7)] = 3, delay: Count = 1, normalize: bool = False
) -> Array:
    """Shannon's entropy of rank patterns (Bandt and Pompe 2002). Of equal samples the earlier ranks lower."""
    n = batch.n_times - (order - 1) * delay
    if n < 2:
        return batch.undefined()
    counts = np.zeros((batch.n_rows, factorial(order)), dtype=np.int64)
    _count_patterns(batch.x, order, delay, np.empty(n, dtype=np.uint64), counts)
    return batch.unless_flat(entropy_bits(counts / n) / (np.log2(factorial(order)) if normalize else 1))


@once_per_batch
def _matches(batch: Batch, emb: int, r: float) -> tuple[Array, Array]:
    """How many templates match each one, itself included, at the lengths ``emb`` and ``emb + 1``."""
    n = batch.n_times
    short, long = np.zeros((2, batch.n_rows, n - emb + 1), dtype=np.int64)
    tolerances, order = r * np.sqrt(batch.variance), batch.x.argsort()
    ranks, words = np.empty((3, n), dtype=np.uint32), np.empty((3, n + 1), dtype=np.uint64)
    _count_matches(batch.x, order, tolerances, emb, ranks, words, short, long)
    return short, long[:, :-1]


@kernel
def _count_matches(
    x: Array, order: Array, tolerances: Array, emb: int, ranks: Array, words: Array, short: Array, long: Array
) -> None:
    """Compare each template with 64 others at once, as bits.

    The samples near x[t] are those between two ranks. If ``below[k]`` has a bit for each sample of a block
    that ranks below k, the block's samples near x[t] are therefore the difference of two such words.
    """
    n, n_templates = x.shape[1], short.shape[1]
    rank, low, high = ranks[0], ranks[1], ranks[2]
    below, near, match = words[0], words[1], words[2]
    one, stride = np.uint64(1), 64 - emb
    near[n] = 0
    for row in range(len(x)):
        values, by_rank, start, stop = x[row], order[row], 0, 0
        for k in range(n):
            t = by_rank[k]
            while values[t] - values[by_rank[start]] > tolerances[row]:
                start += 1
            while stop < n and values[by_rank[stop]] - values[t] <= tolerances[row]:
                stop += 1
            rank[t], low[t], high[t] = k, start, stop

        for block in range(0, n_templates, stride):
            for k in range(n + 1):
                below[k] = 0
            for t in range(block, min(block + 64, n)):
                below[rank[t] + 1] = one << np.uint64(t - block)
            word = np.uint64(0)
            for k in range(n + 1):
                word |= below[k]
                below[k] = word
            for t in range(n):
                near[t] = below[high[t]] ^ below[low[t]]

            for t in range(n_templates):
                match[t] = near[t] & ((one << np.uint64(stride)) - one)
            for step in range(1, emb):
                later = near[step:]
                for t in range(n_templates):
                    match[t] &= later[t] >> np.uint64(step)
            later = near[emb:]
            for t in range(n_templates):
                short[row, t] += count_bits(match[t])
                long[row, t] += count_bits(match[t] & (later[t] >> np.uint64(emb)))


@kernel
def _count_patterns(x: Array, order: int, delay: int, codes: Array, out: Array) -> None:
    """A pattern's number is its Lehmer code: each pair out of order adds the factorial of its place."""
    for row in range(len(x)):
        for t in range(len(codes)):
            codes[t] = 0
        weight = 1
        for i in range(order - 2, -1, -1):
            weight *= order - 1 - i
            for j in range(i + 1, order):
                earlier, later = x[row, i * delay :], x[row, j * delay :]
                for t in range(len(codes)):
                    codes[t] += np.uint64(weight if later[t] < earlier[t] else 0)
        for t in range(len(codes)):
            out[row, codes[t]] += 1
