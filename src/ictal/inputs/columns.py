"""A table's columns as numbers for a model: its features, and covariates on request."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from ictal import features
from ictal.cohorts import Cohort
from ictal.errors import IctalError, listed

ANY_STATE = "eeg"  # leads the columns of a patient's EEG where wake and sleep are not told apart
MOST_LEVELS = 50

# Each column's levels, or None for a column of numbers.
Columns = dict[str, tuple[str, ...] | None]


def plan_columns(cohort: Cohort, names: tuple[str, ...]) -> Columns:
    plan: Columns = {}
    for name in names:
        column = _find(cohort, name, "--covariates names")
        values = cohort.table[column]
        if not is_numeric_dtype(values):
            check_not_mistyped(cohort, column)
        levels = plan[column] = None if is_numeric_dtype(values) else tuple(sorted(_words(values).dropna().unique()))
        if levels and len(levels) > MOST_LEVELS:
            raise IctalError(
                f"{cohort.source}: `{column}` has {len(levels):,} different texts ({listed(levels, 3)}), and the "
                f"limit for a covariate is {MOST_LEVELS}. Group them, or leave the column out."
            )
    return plan


def encode_columns(cohort: Cohort, plan: Columns) -> pd.DataFrame:
    """Numbers as they are, and a 0/1 column ``name=level`` per level. An empty cell is NaN."""
    encoded = {}
    for name, levels in plan.items():
        column = _find(cohort, name, "this model needs")
        if levels is None:
            encoded[name] = _numbers(cohort, column)
            continue
        words = _words(cohort.table[column])
        for level in levels:
            encoded[f"{name}={level}"] = np.where(words.isna(), np.nan, words.eq(level).to_numpy(bool, na_value=False))
    values = np.array(list(encoded.values()), dtype=float).reshape(len(encoded), len(cohort.table)).T
    return pd.DataFrame(np.where(np.isinf(values), np.nan, values), columns=list(encoded))


def unknown_levels(cohort: Cohort, plan: Columns) -> np.ndarray:
    """For each row, empty or a category that the model never met, as with another spelling."""
    unknown = np.full(len(cohort.table), "", dtype=object)
    for name, levels in plan.items():
        if levels:
            words = _words(cohort.table[_find(cohort, name, "this model needs")])
            odd = (words.notna() & ~words.isin(levels)).to_numpy(bool)
            unknown[odd] = [f"{name} is {word!r}, and the model knows only {listed(levels)}" for word in words[odd]]
    return unknown


def predictors(columns: Iterable[str], plan: Columns) -> dict[str, list[str]]:
    """Each predictor's columns: one, or one for each of a category's levels."""
    owner = {f"{name}={level}": name for name, levels in plan.items() for level in levels or ()}
    groups: dict[str, list[str]] = {}
    for column in columns:
        groups.setdefault(owner.get(column, column), []).append(column)
    return groups


def check_not_mistyped(cohort: Cohort, column: str) -> None:
    """A column of numbers with a slip in it must not pass for a column of text."""
    values = cohort.table[column].dropna().astype(str)
    if (
        len(values)
        and values.str.fullmatch(r"[(+−–-]?\s*(\d*[.,]?\d+|\d+[.,]|(?i:inf))([eE][+-]?\d+)?[)-]?").mean() > 0.8
    ):
        _numbers(cohort, column)


def _numbers(cohort: Cohort, column: str) -> np.ndarray:
    values = cohort.table[column]
    if not is_numeric_dtype(values):
        parsed = pd.to_numeric(values.astype(str).str.replace(",", "."), errors="coerce")
        wrong = np.flatnonzero(parsed.isna() & values.notna())
        if wrong.size or values.astype(str).str.contains(",").any():
            first = wrong[0] if wrong.size else np.flatnonzero(values.astype(str).str.contains(","))[0]
            raise IctalError(
                f"{cohort.source}, row {cohort.lines[first]}: `{column}` is {values.iloc[first]!r}, where a number "
                "is expected. Correct it, or leave the cell empty."
            )
        values = parsed
    return values.to_numpy(dtype=float, na_value=np.nan)


def _words(values: pd.Series) -> pd.Series:
    return values.astype("string").str.normalize("NFKC").str.split().str.join(" ").str.rstrip(".").str.casefold()


def _find(cohort: Cohort, name: str, why: str) -> str:
    if (column := name if name in cohort.table else cohort.column(name)) is None:
        raise IctalError(f"{cohort.source} has no column `{name}`, which {why}. It has {listed(cohort.table.columns)}.")
    return column


def in_words(column: str) -> str:
    """``sleep__abs_pow_freq_bands_alpha`` gives "sleep alpha power", and ``mri=lesion`` gives "mri: lesion"."""
    if not (parsed := features.parse_column(column)):
        return column.replace("=", ": ", 1)
    place, feature = column.rpartition("__")[0].replace("__", " "), features.describe(parsed[1])
    return " ".join(filter(None, [place if place != ANY_STATE else "", parsed[2].replace("_", " "), feature]))
