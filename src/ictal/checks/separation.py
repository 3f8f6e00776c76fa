"""How well a single column tells the classes apart."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import chdtrc, xlogy

MOST_CODES = 12
_MOST_ROWS, _ROWS_EACH = 2000, 20
_LUCK = 1e-3
_COPY = 0.99  # share of variance between the classes; two normal classes would have to lie 20 deviations apart


@dataclass(frozen=True)
class Separation:
    """What a column tells of ``target``. ``p`` is how often luck would tell as much, among so many patients."""

    target: str
    auc: float = 0.5
    p: float = 1
    errors: float = 1  # the share of patients whose class it gets wrong
    fixed: bool = False  # whether it is the label in other numbers

    @property
    def predicts(self) -> bool:
        return self.auc >= 0.65 and self.p < 0.01

    @property
    def is_copy(self) -> bool:
        return self.fixed and self.p < _LUCK

    def gives_label(self, n_columns: int) -> bool:
        """Whether it all but gives the label, beyond the luck of the best of ``n_columns``."""
        return self.is_copy or ((self.auc >= 0.95 or self.errors <= 0.05) and self.p < _LUCK / max(1, n_columns / 10))


def separations(table: pd.DataFrame, columns: list[str], target: str) -> dict[str, Separation]:
    """Each column is read by rank and by level, with and without its empty cells. The best reading counts."""
    rows, y, weights = _drawn(table, target)
    found = {}
    for name, cells in table.iloc[rows][columns].items():
        if ordered := cells.dtype.kind in "biuf":
            values = cells.to_numpy(dtype=float, na_value=np.nan)
        else:
            codes = pd.factorize(cells.astype("string").str.strip().str.casefold())[0]
            values = np.where(codes < 0, np.nan, codes)
        known = np.isfinite(values)
        readings = [_reading(target, values[known], y[known], weights[known], ordered)]
        if not known.all():
            readings.append(_reading(target, np.where(known, values, np.nan), y, weights, ordered))
        found[str(name)] = strongest(readings)
    return found


def strongest(found: list[Separation]) -> Separation:
    return max(found, key=lambda one: (one.is_copy, one.p < _LUCK, one.predicts, one.auc))


def _drawn(table: pd.DataFrame, target: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Rows, rare classes first, with their classes and weights. A patient of one class weighs as one row."""
    y = pd.factorize(table[target])[0]
    patients = pd.factorize(table["patient"], use_na_sentinel=False)[0] if "patient" in table else np.arange(len(y))
    cells = pd.DataFrame({"y": y, "patient": patients})[y >= 0].sample(frac=1, random_state=0)
    cells["mixed"] = cells.groupby("patient")["y"].transform("nunique") > 1
    cells["turn"] = cells.groupby(["patient", "y"]).cumcount()
    cells = cells.sort_values("turn", kind="stable")
    cells = cells.iloc[np.argsort(cells.groupby("y").cumcount(), kind="stable")[:_MOST_ROWS]]
    sizes = cells.groupby(["patient", "y"])["turn"].transform("size").to_numpy()
    return (
        cells.index.to_numpy(),
        cells["y"].to_numpy(),
        np.minimum(sizes, np.where(cells["mixed"], _ROWS_EACH, 1)) / sizes,
    )


def _reading(target: str, values: np.ndarray, y: np.ndarray, weights: np.ndarray, ordered: bool) -> Separation:
    distinct, place = np.unique(values, return_inverse=True)
    if len(distinct) < 2 or y.min() == y.max():
        return Separation(target)
    counts = np.column_stack([np.bincount(place, weights * (y == one)) for one in np.flatnonzero(np.bincount(y))])
    sizes, total = counts.sum(axis=0), weights.sum()
    few = len(distinct) <= min(max(MOST_CODES, 2 * len(sizes)) if ordered else np.inf, total / 2)
    if few:
        levels = counts
    else:  # bands of about five patients or more, and one for empty cells
        held = counts.sum(axis=1)
        bands = (np.cumsum(held) - held / 2) / total * np.clip(total // 5, 2, 20) * ordered
        bands = np.unique(np.where(np.isnan(distinct), -1, bands.astype(int)), return_inverse=True)[1]
        levels = np.column_stack([np.bincount(bands, column) for column in counts.T])
    held = levels.sum(axis=1, keepdims=True)
    auc = float(np.mean([_auc(levels[np.argsort(levels[:, one] / held[:, 0])], one) for one in range(len(sizes))]))
    # The G test, made stricter because it flatters small levels.
    g = 2 * xlogy(levels, levels * total / (held * sizes)).sum()
    p = 10 * chdtrc(max(1, (len(levels) - 1) * (len(sizes) - 1)), max(g, 0))
    errors = (held.sum() - levels.max(axis=1).sum()) / min(total, 4 * sizes.min())
    if ordered and len(sizes) == 2:
        by_rank = 0.5 + abs(_auc(counts, 1) - 0.5)
        p_rank = chdtrc(1, (by_rank - 0.5) ** 2 * 12 * sizes.prod() / (total + 1))  # Mann and Whitney's
        if (not few and by_rank > auc - 0.05) or (p >= 0.01 > p_rank):  # bands fit a little by luck
            auc, p = by_rank, min(p, p_rank)
    complete = not np.isnan(distinct[-1])
    fixed = complete and ordered and ((few and errors < 1e-9) or _between(distinct, counts) > _COPY)
    return Separation(target, auc, float(p), round(float(errors), 9), bool(fixed))


def _auc(counts: np.ndarray, positive: int) -> float:
    """From counts shaped (levels, classes), whose levels are in rising order."""
    hits = counts[:, positive]
    rest = counts.sum(axis=1) - hits
    return float(hits @ (np.cumsum(rest) - rest / 2) / (hits.sum() * rest.sum()))


def _between(values: np.ndarray, counts: np.ndarray) -> float:
    """The share of the values' variance that lies between the classes."""
    held = counts.sum(axis=1)
    values = values / np.abs(values).max()
    values = values - values @ held / held.sum()
    return float(((values @ counts) ** 2 / counts.sum(axis=0)).sum() / (values**2 @ held))
