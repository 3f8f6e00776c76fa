"""Columns that number or date a table's rows, told from measurements by their values."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

_ID = re.compile(
    r"(.* )?(id|uid|mrn)|id .*|(row|idx|index|level 0|nr|no|number|code)|"
    r"(subject|patient|participant|case|record|recording|sample|row|file|segment|window|epoch|study|hospital)"
    r" ?(id|idx|index|nr|no|num|number|code)?"
)
_LIKE_AN_ID = re.compile(r".*(id|nr|no|num|number|code)")
_DATE = re.compile(r"\b(date|dob)\b")
_YEARS, _SPREADSHEET_DAYS, _UNIX_SECONDS = (1900, 2041), (29_221, 51_500), (6e8, 2.24e9)  # from 1900, 1980 and 1989
_HEAD, _LATER = 2400, 600  # rows that are read
_FEWEST = 10  # values
_MOST_DATES = 8  # more columns of one size than this are channels with an offset


def numbering_columns(
    table: pd.DataFrame, columns: list[str], labels: str | None, telling: Collection[str]
) -> list[str]:
    """Where the values leave a doubt, a column counts if it is among ``telling``, or follows the order of the rows."""
    patients = table.get("patient", pd.Series(range(len(table))))
    firsts = np.flatnonzero(~patients.duplicated())
    rows = np.union1d(np.arange(len(table))[:_HEAD], firsts[:: len(firsts) // _LATER + 1])
    table = table.iloc[rows]
    x = table[columns].to_numpy(dtype=float, na_value=np.nan).T
    keys = {"table": (), "label": (labels,), "site": ("site",), "patient": ("patient", "block", "recording")}
    groups = {kind: _groups(table, ("split", *names)) for kind, names in keys.items()}
    people = _groups(table, ("split", "patient")) if "patient" in table else np.arange(len(rows))
    knowns = [np.abs(values) < 1e30 for values in x]
    sizes = np.array([np.median(values[known]) if known.any() else 0 for values, known in zip(x, knowns, strict=True)])
    found = []
    for name, values, known, size in zip(columns, x, knowns, sizes, strict=True):
        if not known.any() or not np.ptp(values := values[known]):
            continue
        words = " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).casefold()
        whole, steps = not (values % 1).any(), np.diff(values)
        steady = _is_step(steps, np.median(steps)).mean()
        surely, perhaps = bool((whole and _ID.fullmatch(words)) or _DATE.search(words)), False
        if whole or steady >= 0.5:
            counts, perhaps = _counts(values, people[known], {kind: of[known] for kind, of in groups.items()}, words)
            surely |= counts or ("patient" not in table and steady >= 0.8 and len(values) >= _FEWEST)
        if size >= 1000 and (np.abs(sizes - size) < size / 4).sum() <= _MOST_DATES:
            dated = _dates(values).mean() >= 0.9
            surely |= dated and whole
            # A measurement varies in proportion to its size; a count from a far origin does not.
            perhaps |= dated or (whole and values.std() < 0.06 * size)
        if surely or (perhaps and (name in telling or _in_order(values))):
            found.append(name)
    return found


def _groups(table: pd.DataFrame, names: tuple[str | None, ...]) -> np.ndarray:
    present = [name for name in dict.fromkeys(names) if name in table]
    return table.groupby(present, dropna=False).ngroup().to_numpy() if present else np.zeros(len(table), int)


def _dates(values: np.ndarray) -> np.ndarray:
    """Which values begin or end with a year, or are a spreadsheet's days, or Unix time in any unit."""
    digits = np.floor(np.log10(np.maximum(values, 1)))
    readings = [
        (values / 10 ** (digits - 3), _YEARS),
        (np.where((values > 1e6) & (values < 32e6), values % 10_000, 0), _YEARS),
        (values, _SPREADSHEET_DAYS),
        *((values / 1000**power, _UNIX_SECONDS) for power in range(4)),
    ]
    return max(((low <= read) & (read < high) for read, (low, high) in readings), key=np.sum)


def _counts(values: np.ndarray, people: np.ndarray, groups: dict[str, np.ndarray], words: str) -> tuple[bool, bool]:
    """Whether the values surely count rows or patients, and whether they may."""
    own = groups["patient"]
    starts = np.full(own.max() + 1, np.inf)
    np.minimum.at(starts, own, values)
    # A count within each patient starts where the others do, unlike an age at yearly visits.
    restarts = (starts[np.isfinite(starts)] == values.min()).mean() > 0.5 and (own != groups["table"]).any()
    within = _consecutive(values, own) if restarts and len(np.unique(values)) > 2 else 0
    _, rows, person = np.unique(people, return_index=True, return_inverse=True)
    rows = np.sort(rows) if (values == values[rows][person]).all() else np.arange(len(values))
    values = values[rows]
    shares = [_consecutive(values, groups[kind][rows]) for kind in ("table", "label", "site")]
    unique = len(values) >= 15 and (_steps(values, groups["table"][rows]) == 0).mean() <= 0.02
    surely = shares[0] >= 0.9 or within >= 0.6 or (unique and _in_order(values))
    return bool(surely), max(*shares, within) > 0 or bool(unique and _LIKE_AN_ID.fullmatch(words))


def _consecutive(values: np.ndarray, groups: np.ndarray) -> float:
    """The share of a group's values that lie one step above another; 0 if they tie as a measurement would.

    Whatever its distribution, a measurement has at least about one tie for every two such neighbours.
    """
    steps = _steps(values, groups)
    if len(steps) < _FEWEST - 1 or not steps.any():
        return 0
    neighbours = _is_step(steps, steps[steps > 0].min())
    rare_ties = 20 * (steps == 0).sum() <= neighbours.sum()
    return float(neighbours.mean()) if rare_ties and (neighbours.sum() >= 12 or neighbours.mean() >= 0.7) else 0


def _steps(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """From each value to the next higher one of its group."""
    order = np.lexsort((values, groups))
    return np.diff(values[order])[np.diff(groups[order]) == 0]


def _is_step(steps: np.ndarray, step: float) -> np.ndarray:
    """With room for a time that was rounded."""
    return np.abs(steps - step) < 0.02 * abs(step)


def _in_order(values: np.ndarray) -> bool:
    """Whether the values rise or fall down the table, but for a few fresh starts."""
    steps = np.diff(values)
    return bool(np.count_nonzero(steps) >= _FEWEST - 1 and abs(np.sign(steps[steps != 0]).mean()) >= 0.8)
