"""Rows of numbers that are copies of one another: exact, rounded, or changed in a few columns."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ictal.checks.pairs import components, equal_pairs, scrambled
from ictal.checks.rows import row_blocks

_COLUMNS = 32  # that are compared
_SAMPLE = 2000  # rows, from which a column's spread and its dependence on the others are judged
_CLOSE = 0.03  # of a column's interquartile range
_CROWD = 20  # rows that are alike in more patients than this are a common pattern, or a slow drift
_SORTS, _QUESTIONS = (16, 64), 40  # the most sorts go to small tables


def equal_rows(x: np.ndarray) -> np.ndarray:
    """Pairs of equal rows that have more detail than any two rows of this table would share by chance."""
    odd = scrambled(np.arange(1, x.shape[1] + 1)) | np.uint64(1)
    keys = np.concatenate([scrambled(block.view(np.uint32)) @ odd for _, block in row_blocks(x)])
    if not len(pairs := equal_pairs(keys)):
        return pairs
    _, first, group, sizes = np.unique(keys[pairs[:, 0]], return_index=True, return_inverse=True, return_counts=True)
    x = x[:, _detailed_columns(x)]
    # Whole numbers count for less: they are often derived from one another, as age, onset and duration are.
    weights = np.where((_sample(x) % 1 > 0).any(axis=0), 1, 0.6)
    return pairs[(_surprise(x, pairs[first], sizes + 1) @ weights)[group] >= _bits_needed(len(x))]


def near_rows(x: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """Pairs of rows of different ``owners`` that agree but for rounding and a few columns, far beyond chance."""
    x = np.ascontiguousarray(x[:, _detailed_columns(x)])
    if not x.size:
        return np.empty((0, 2), int)
    least, low, high = np.nanquantile(_sample(x), [0, 0.25, 0.75], axis=0).astype(np.float32)
    # Small powers and counts crowd together near zero, where only their ratio tells them apart.
    close = _CLOSE * np.minimum(high - low, np.where(least >= 0, x, np.inf))
    slack = np.maximum(_last_digit(x), close)
    allowed = min(max(2, x.shape[1] // 8), (x.shape[1] - 1) // 2)
    first_few, found = (x[:, :8].copy(), slack[:, :8].copy()), []
    for pairs in _neighbours(x):
        pairs = pairs[owners[pairs[:, 0]] != owners[pairs[:, 1]]]
        for part in first_few, (x, slack):  # a few columns rule out most pairs
            pairs = pairs[_differing(*part, pairs).sum(axis=1) <= allowed]
        found.append(pairs.min(axis=1) * len(x) + pairs.max(axis=1))
    pairs = np.column_stack(np.divmod(np.unique(np.concatenate(found)), len(x)))
    pairs = pairs[_owners_met(pairs.ravel(), owners[pairs[:, ::-1].ravel()], len(x))[pairs].max(axis=1) <= _CROWD]
    if not len(pairs):
        return pairs
    differing = _differing(x, slack, pairs)
    bits = (_surprise(x, pairs, 2) * ~differing) @ _novelty(_sample(x))
    pairs = pairs[bits - differing.sum(axis=1) * np.log2(x.shape[1]) >= _bits_needed(len(x))]
    chains = components(pairs, len(x))
    return pairs[_owners_met(chains, owners, len(x))[chains[pairs[:, 0]]] <= _CROWD]


def _bits_needed(n_rows: int) -> float:
    """Columns depend on one another, so this is well over the bits that single out one pair of rows."""
    return float(1.5 * np.log2(n_rows * (n_rows - 1) / 2) + 7)


def _sample(x: np.ndarray) -> np.ndarray:
    return x[np.random.default_rng(0).choice(len(x), min(len(x), _SAMPLE), replace=False)]


def _detailed_columns(x: np.ndarray) -> np.ndarray:
    """Some of the columns that vary, measurements before codes."""
    steps = (np.diff(np.sort(_sample(x), axis=0), axis=0) > 0).sum(axis=0)
    shuffled = np.random.default_rng(0).permutation(np.flatnonzero(steps))
    return shuffled[np.argsort(-np.minimum(steps[shuffled], 50), kind="stable")[:_COLUMNS]]


def _last_digit(x: np.ndarray) -> np.ndarray:
    """Just under one unit of each value's last digit, of six at most: 0.01 for 3.14, 100 for 2700, and 1 for 0."""
    units = np.ones(10**6 + 1, np.float32)
    for power in range(1, 7):
        units[:: 10**power] = 10**power
    size = np.abs(np.where(np.abs(x) > 1e-30, x, 1))
    scales = 10.0 ** np.arange(-36, 34)
    sixth = scales[np.floor(np.log10(size)).astype(np.int8) + 31]
    return (0.999 * sixth * units.take(np.rint(size / sixth).astype(np.int32), mode="clip")).astype(np.float32)


def _neighbours(x: np.ndarray) -> Iterator[np.ndarray]:
    """Rows that follow one another when sorted by random questions, "is this column above that row's value?".

    Near copies answer nearly all alike, so that one of the sorts brings them together.
    """
    rng, columns = np.random.default_rng(0), x.T.copy()
    for _ in range(np.clip(10**6 // len(x), *_SORTS)):
        answers = np.zeros(len(x), np.uint64)
        for column, row in rng.integers(columns.shape, size=(_QUESTIONS, 2)):
            answers += answers
            answers += columns[column] > columns[column, row]
        order = np.argsort(answers, kind="stable")
        yield np.column_stack([order[:-1], order[1:]])


def _differing(x: np.ndarray, slack: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """Shaped (pairs, columns). An empty cell differs from nothing."""
    one, other = pairs.T
    with np.errstate(over="ignore"):
        return np.abs(x.take(one, 0) - x.take(other, 0)) > np.maximum(slack.take(one, 0), slack.take(other, 0))


def _owners_met(groups: np.ndarray, owners: np.ndarray, size: int) -> np.ndarray:
    """How many different owners each of ``size`` groups has."""
    return np.bincount(np.unique(groups.astype(np.int64) * size + owners) // size, minlength=size)


def _surprise(x: np.ndarray, pairs: np.ndarray, copies: np.ndarray | int) -> np.ndarray:
    """In bits for each pair and column, how unlikely a row other than their ``copies`` is to come as close."""
    bits = np.zeros((len(pairs), x.shape[1]))
    for index, column in enumerate(x.T):
        known = np.sort(column[~np.isnan(column)]).astype(float)
        distinct, starts = np.unique(known, return_index=True)
        one, other = column[pairs].T.astype(float)
        reach, finest = 2 * np.abs(one - other), np.diff(distinct).min()
        others = np.searchsorted(known, one + reach, "right") - np.searchsorted(known, one - reach) - copies
        # Where few rows come as close, the density of the values around says how many would.
        low, high = np.clip(np.searchsorted(distinct, one) + np.array([[-4], [4]]), 0, len(distinct) - 1)
        density = (np.append(starts, len(known))[high + 1] - starts[low]) / (distinct[high] - distinct[low] + finest)
        chance = np.maximum(others, density * np.maximum(2 * reach, finest)) / len(known)
        # Gaps, and what they are filled with, are no evidence.
        fillers = np.isclose(column[pairs, None], [0, np.median(known), known.mean()], 1e-6, 0).any(axis=(1, 2))
        bits[:, index] = np.where(fillers | np.isnan(reach), 0, -np.log2(np.clip(chance, len(known) ** -2.0, 1)))
    # A value counts once in a row, or flat signal and ticked boxes would look distinctive.
    values = x[pairs[:, 0]]
    order = np.argsort(values, axis=1, kind="stable")
    ordered, repeated = np.take_along_axis(values, order, 1), np.zeros(bits.shape, bool)
    np.put_along_axis(repeated, order[:, 1:], ordered[:, 1:] == ordered[:, :-1], 1)
    return bits * ~repeated


def _novelty(x: np.ndarray) -> np.ndarray:
    """For each column, from 1 down to 0 where those before it leave none of its variance open, as with a BMI."""
    frame = pd.DataFrame(x)
    scores = np.nan_to_num(ndtri((frame.rank() / (frame.count() + 1)).to_numpy(float)))
    correlations = np.corrcoef(scores, rowvar=False) + 1e-6 * np.eye(x.shape[1])
    return np.minimum(1, 4 * np.diag(np.linalg.cholesky(correlations)) ** 2)
