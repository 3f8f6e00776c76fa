"""Rows of a table that overlap, repeat a text, or follow one another in time."""

import numpy as np
import pandas as pd

from ictal.checks.pairs import equal_pairs

FEWEST_WORDS = 20  # a shorter text can be written twice in good faith
_TEMPLATE = 3  # a text that more patients than this have is a template
_RUN = 24  # equal values in a row that show an overlap
_BLOCK_VALUES = 2**18


def overlapping_rows(x: np.ndarray) -> np.ndarray:
    """Pairs of rows in which a run of values comes again in other columns: overlapping windows of one signal."""
    if (starts := x.shape[1] - _RUN + 1) < 2:
        return np.empty((0, 2), int)
    # A polynomial hash of every run, modulo 2^64, from one cumulative sum.
    base = 0x9E3779B97F4A7C15
    powers, inverses = (np.cumprod(np.full(x.shape[1], b, np.uint64)) for b in (base, pow(base, -1, 2**64)))
    keys, places = [], []
    for first, block in row_blocks(x):
        sums = np.cumsum(np.pad(block.view(np.uint32) * powers, ((0, 0), (1, 0))), axis=1)
        runs = ((sums[:, _RUN:] - sums[:, :starts]) * inverses[:starts]).ravel()
        kept = np.flatnonzero(runs * np.uint64(base) <= np.uint64((2**64 - 1) // max(1, starts // 16)))
        keys.append(runs[kept])
        places.append(kept + first * starts)
    rows, columns = np.divmod(np.concatenate(places)[equal_pairs(np.concatenate(keys))], starts)
    shifted = (rows[:, 0] != rows[:, 1]) & (columns[:, 0] != columns[:, 1])
    rows, columns = rows[shifted], columns[shifted]
    runs = np.lib.stride_tricks.sliding_window_view(x, _RUN, axis=1)[rows[:, 0], columns[:, 0]]
    varied = (np.diff(np.sort(runs, axis=1), axis=1) > 0).sum(axis=1) >= _RUN // 2
    with np.errstate(over="ignore", invalid="ignore"):  # and no straight line, which two signals may well share
        bent = (np.abs(np.diff(runs, 2, axis=1)) > 1e-4 * np.ptp(runs, axis=1, keepdims=True)).mean(axis=1) > 0.5
    return np.unique(rows[varied & bent], axis=0)


def equal_texts(texts: pd.Series, patients: np.ndarray) -> np.ndarray:
    """Pairs of rows with the same long text, whatever its letter case and spacing."""
    words = texts.fillna("").astype(str).str.casefold().str.split()
    keys = pd.factorize(words.str.join(" "))[0]
    owners = pd.Series(patients).groupby(keys).transform("nunique").to_numpy()
    rows = np.flatnonzero((words.str.len() >= FEWEST_WORDS) & (owners <= _TEMPLATE))
    return rows[equal_pairs(keys[rows])]


def serial_correlation(x: np.ndarray, groups: np.ndarray, neighbours: np.ndarray) -> pd.DataFrame:
    """Per group, the ``n`` rows marked as ``neighbours`` of the row before, and their correlation ``r`` with it.

    The correlation is that of ranks within the group, in the median column. A group sorted by a column has none.
    """
    columns = np.unique(np.linspace(0, x.shape[1] - 1, 32).astype(int))
    later = np.flatnonzero(neighbours)[:20_000]
    result = {}
    for group, rows in pd.Series(later).groupby(groups[later]).agg(list).items():
        if len(rows) < 50:
            continue
        now, before = x[rows], x[np.array(rows) - 1]
        if (((now >= before).all(axis=0) | (now <= before).all(axis=0)) & ((now != before).mean(axis=0) > 0.05)).any():
            continue
        now, before = (pd.DataFrame(part[:, columns]).rank() for part in (now, before))
        now, before = now - now.mean(), before - before.mean()
        r = (now * before).sum() / ((now**2).sum() * (before**2).sum()) ** 0.5
        result[group] = (len(rows), r.dropna().median())
    return pd.DataFrame.from_dict(result, orient="index", columns=["n", "r"])


def row_blocks(x: np.ndarray) -> list[tuple[int, np.ndarray]]:
    """Parts small enough for the processor's cache, each with the number of its first row."""
    step = max(1, _BLOCK_VALUES // x.shape[1])
    return [(first, x[first : first + step]) for first in range(0, len(x), step)]
