"""What the cells of users' tables mean: names, numbers, times and dates, however they were typed."""

import re
import unicodedata
import warnings
from collections import Counter
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ictal.errors import IctalError

_MISSING = pa.array(["", "n/a", "#n/a", "na", "n.a.", "nan", "null", "<na>"])
_NO_NUMBER = pa.array(["-", "–", "—", ".", "?", "none", "#div/0!", "#value!", "#num!"])
_CLOCK = re.compile(r"(?:(\d+):)?(\d+):(\d\d(?:[.,]\d+)?)")


def key(name: object) -> str:
    """What two spellings of a name have in common: neither letter case nor spaces count."""
    return re.sub(r"[\s_]+", "", unicodedata.normalize("NFKC", str(name))).casefold()


def find_column(frame: pd.DataFrame, *names: str) -> str | None:
    """The frame's spelling of the first of ``names`` that it has."""
    keys = {key(column): column for column in reversed(frame.columns)}
    found = (name if name in frame.columns else keys.get(key(name)) for name in names)
    return next(filter(None, found), None)


def as_text(value: Any) -> str:
    """A typed cell as it would stand in a text file: 7.0 is '7'."""
    if value is None or (pd.api.types.is_scalar(value) and pd.isna(value)):
        return ""
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def typed(cells: pa.Array, decimal: str | None = None, text: bool = False) -> pa.Array:
    """A column of stripped cells as numbers if all are, else as text. ``007`` is an id, and stays text.

    ``decimal`` is the table's decimal mark, where known; without it, a column like ``1,250`` stays text.
    """
    if not text and (plain := _cast(cells)) is not None:
        return plain
    cells = _without(cells, _MISSING[:3] if text else _MISSING)  # NA may be a patient's initials
    if text or cells.null_count == len(cells):
        return cells if text else cells.cast(pa.float64())
    digits = _without(cells, _NO_NUMBER)
    if not _all(digits, r"^[+−–-]?[\d.,][\d.,'’\s\x{a0}\x{202f}]*([eE][+-]?\d+)?$|^[+-]?(?i:inf)$"):
        return cells
    digits = pc.replace_substring_regex(digits, "^[−–]", "-")
    mark = decimal_mark(digits) or decimal or (None if _any(digits, ",") else ".")
    group = r"['’\s\x{a0}\x{202f}" + ("." if mark == "," else ",") + "]"
    shape = rf"^[+-]?(\d*|[1-9]\d?\d?({group}\d\d\d)+)([{mark}]\d*)?([eE][+-]?\d+)?$|(?i:inf)"
    if not mark or not _all(digits, shape):
        return cells
    plain = pc.replace_substring(pc.replace_substring_regex(digits, rf"{group}|^\+", ""), ",", ".")
    return cells if (number := _cast(plain)) is None else number


def decimal_mark(cells: pa.Array) -> str | None:
    """The mark, if some number proves it: one that cannot be separating thousands, or that the other does."""
    for mark, other in ((",", "."), (".", ",")):
        proof = rf"^[+-]?([\d{other} ']*[{mark}](\d\d?|\d{{4,}})|(0|\d{{4,}}|\d+[{other}]\d+)[{mark}]\d+)$"
        if _any(cells, rf"{proof}|^[+-]?\d\d?\d?([{other}]\d\d\d){{2,}}$"):
            return mark
    return None


def _cast(cells: pa.Array) -> pa.Array | None:
    for kind in (pa.int64(), pa.float64()):
        try:
            cells[:8].cast(kind)  # a cast that fails is slow to say so
            number = cells.cast(kind)
        except pa.ArrowInvalid:
            continue
        zeros = cells.filter(pc.starts_with(cells, "0")) if kind == pa.int64() else cells[:0]
        return None if _any(zeros, r"^0.") else number
    return None


def _without(cells: pa.Array, words: pa.Array) -> pa.Array:
    return pc.if_else(pc.is_in(pc.utf8_lower(cells), words), None, cells)


def _any(cells: pa.Array, pattern: str) -> bool:
    return len(cells) > 0 and bool(pc.any(pc.match_substring_regex(cells, pattern)).as_py())


def _all(cells: pa.Array, pattern: str) -> bool:
    return bool(pc.all(pc.match_substring_regex(cells, pattern)).as_py())


def unified(column: pd.Series, label: bool = False) -> pd.Series:
    """Text in which spellings that differ only in case or spaces are the commonest one. ``1.0`` is ``1``."""
    spelled = {}
    for value in column.dropna().unique():
        text = " ".join(unicodedata.normalize("NFC", as_text(value)).split())
        spelled[value] = re.sub(r"^(-?\d+)[.,]0$" if not label else r"^(-?\d+)[.,]0+$", r"\1", text)
    missing = set(_MISSING.to_pylist()) if label else {""}
    votes: Counter[str] = Counter()
    for value, count in column.value_counts().items():
        votes[spelled.get(value, "")] += count
    best = {text.casefold(): text for text in sorted(votes, key=lambda text: (votes[text], text))}
    chosen = {value: best[text.casefold()] for value, text in spelled.items() if text.casefold() not in missing}
    return column.astype(object).map(chosen).astype(object).where(lambda values: values.notna(), None)


def seconds(column: pd.Series, where: str) -> pd.Series:
    """Numbers of seconds, also written as ``1:02:03`` or ``40 s``. The index holds the rows' numbers."""
    if pd.api.types.is_numeric_dtype(column):
        return column.astype(float)
    values = {}
    for line, value in column.dropna().items():
        text = re.sub(r"(?i)^0+(?=\d)|\s*s(ec(onds?)?)?\.?$", "", str(value))
        if clock := _CLOCK.fullmatch(text):
            values[line] = 3600 * int(clock[1] or 0) + 60 * int(clock[2]) + float(clock[3].replace(",", "."))
        elif not isinstance(number := typed(pa.array([text]))[0].as_py(), str):
            values[line] = number
        else:
            raise IctalError(
                f"{where}, row {line}: {column.name} is {value!r}, which is not clearly a number of seconds. "
                "Write seconds from the recording's start, such as 1250 or 70.5."
            )
    return pd.Series(values, index=column.index, dtype=float)


def datetimes(column: pd.Series, where: str) -> pd.Series:
    """Dates with times, without a zone. Day and month are told apart by the whole column, or not guessed."""
    texts = column.dropna().astype(str).str.replace(r"(?<=\d[ T])(\d\d?)\.(\d\d)\.(\d\d)$", r"\1:\2:\3", regex=True)
    ends = texts.str.extract(r"^(\d\d?)([/. -])(\d\d?)\2\d\d").dropna()
    first, second = ends[0].astype(int), ends[2].astype(int)
    day_first = bool((first > 12).any() or (ends[1] == ".").any())
    doubtful = ends.index[(first != second) & (not day_first and not (second > 12).any())]
    clashing = ends.index[(second > 12) & day_first]
    if len(doubtful) or len(clashing):
        line = doubtful.union(clashing)[0]
        raise IctalError(
            f"{where}, row {line}: in {column.name}, {texts[line]!r} does not show which is the day and which "
            "the month. Write dates year first, as 2024-03-01 14:30:00."
        )
    zone, values = None, {}
    for line, text in texts.items():
        moment = _moment(text, day_first and line in ends.index)
        if moment is None:
            raise IctalError(
                f"{where}, row {line}: {column.name} is {text!r}, which is not a date and time. "
                "Write it as 2024-03-01 14:30:00, or leave it empty to use the file's own."
            )
        zone = zone or moment.tzinfo  # one zone for all, so that a change of clocks leaves no jump
        values[line] = moment.tz_convert(zone).tz_localize(None) if moment.tzinfo else moment
    return pd.Series(values, index=column.index, dtype="datetime64[us]")


def _moment(text: str, day_first: bool) -> pd.Timestamp | None:
    if not re.search(r"\d+[/. -]+\w+[/., -]+\d|^\d{8}|^[^\W\d]+\.? \d+\w*,? \d{4}", text):
        return None  # a time alone would be given today's date
    with warnings.catch_warnings(action="ignore"):  # of a format that it had to infer
        moment = pd.to_datetime(text, dayfirst=day_first, errors="coerce", format="mixed")
    return None if pd.isna(moment) else moment
