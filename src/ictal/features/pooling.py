"""Summaries over channels, which give every montage the same columns."""

from collections import defaultdict
from functools import lru_cache

import numpy as np
import pandas as pd

from ictal.features.registry import SUMMARIES

_ROWS_AT_ONCE = 256


def pool_channels(frame: pd.DataFrame) -> pd.DataFrame:
    """The mean, standard deviation, minimum, maximum and median of each value over channels (or pairs).

    ``C3__rms`` and ``C4__rms`` become ``mean__rms``, ``std__rms``, ... NaN is ignored, and is the result only
    where no channel has a value. Columns that belong to no channel, such as ``start``, are left out.
    """
    used, groups, columns = _grouping(tuple(frame.columns.tolist()))
    values = (frame if len(used) == frame.shape[1] else frame.iloc[:, used]).to_numpy(dtype=float)
    pooled = np.empty((len(frame), len(columns) // len(SUMMARIES), len(SUMMARIES)))
    for start in range(0, len(frame), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        for targets, sources in groups:
            pooled[rows, targets] = _summaries(values[rows].take(sources, axis=1))
    return pd.DataFrame(pooled.reshape(len(frame), len(columns)), frame.index, columns.view(), copy=False)


def channel_of(column: str) -> str:
    """``C3__rms`` gives ``C3``. A column that belongs to no channel, such as ``mean__rms``, gives an empty text."""
    place = column.rpartition("__")[0]
    return "" if place in SUMMARIES else place


@lru_cache(maxsize=16)
def _grouping(columns: tuple[str, ...]) -> tuple[list[int], list[tuple[list[int], np.ndarray]], pd.Index]:
    """The columns to pool; for each group size, its values' positions and their columns; the new names."""
    used = [index for index, column in enumerate(columns) if "__" in str(column)]
    by_value = defaultdict(list)
    for position, index in enumerate(used):
        by_value[columns[index].rpartition("__")[2]].append(position)
    members = list(by_value.values())
    by_size = defaultdict(list)
    for target, sources in enumerate(members):
        by_size[len(sources)].append(target)
    groups = [(targets, np.array([members[target] for target in targets])) for targets in by_size.values()]
    return used, groups, pd.Index([f"{summary}__{value}" for value in by_value for summary in SUMMARIES])


def _summaries(values: np.ndarray) -> np.ndarray:
    """(rows, values, channels) to (rows, values, summaries)."""
    values.sort()  # NaN goes last, and the sums no longer depend on the channels' order
    missing = np.isnan(values)
    count = values.shape[-1] - missing.sum(axis=-1)
    last = np.maximum(count - 1, 0)
    ranks = np.stack([last, last // 2, count // 2], axis=-1)
    highest, below, above = np.moveaxis(np.take_along_axis(values, ranks, axis=-1), -1, 0)
    lowest = values[..., 0].copy()
    values[missing] = 0
    with np.errstate(all="ignore"):
        mean = values.sum(axis=-1) / count
        values -= mean[..., None]
        values[missing] = 0
        std = np.sqrt(np.square(values, out=values).sum(axis=-1) / count)
    summaries = np.stack([mean, std, lowest, highest, (below + above) / 2], axis=-1)
    summaries[np.isinf(summaries)] = np.nan
    return summaries
