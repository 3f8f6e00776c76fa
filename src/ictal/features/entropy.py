"""How predictable the trace is, from counts of short patterns."""

from math import factorial
from typing import Annotated

import numpy as np
from annotated_types import Interval

from ictal.features.batch import Array, Batch, Count, entropy_bits, kernel


def perm_entropy(
    batch: Batch,
    *,
    order: Annotated[int, Interval(ge=2, le=7)] = 3,
    delay: Count = 1,
    normalize: bool = False,
) -> Array:
    """Shannon's entropy of rank patterns (Bandt and Pompe 2002). Of equal samples the earlier ranks lower."""
    n = batch.n_times - (order - 1) * delay
    if n < 2:
        return batch.undefined()
    counts = np.zeros((batch.n_rows, factorial(order)), dtype=np.int64)
    _count_patterns(batch.x, order, delay, np.empty(n, dtype=np.uint64), counts)
    return batch.unless_flat(entropy_bits(counts / n) / (np.log2(factorial(order)) if normalize else 1))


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
