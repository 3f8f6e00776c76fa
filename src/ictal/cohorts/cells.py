"""What the cells of users' tables mean: names, numbers, times and dates, however they were typed."""

import re
import unicodedata
import warnings
from collections import Counter
from contextlib import suppress
from functools import lru_cache
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ictal.errors import IctalError

_MISSING = pa.array(["", "n/a", "#n/a", "na", "n.a.", "nan", "null", "<na>"])
_NO_NUMBER = pa.array(["-", "–", "—", ".", "?", "none", "#div/0!", "#value!", "#num!"])
_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}  # full-width letters, digits and signs
_CLOCK = re.compile(r"(?:(\d+):)?(\d+):(\d\d(?:[.,]\d+)?)")
_UNITS = re.compile(
    r"(?=\d)(?:([\d.,]+) ?h(?:ours?|rs?)? ?)?(?:([\d.,]+) ?m(?:in(?:ute)?s?)?\.? ?)?"
    r"(?:([\d.,]+) ?s(?:ec(?:ond)?s?)?\.?)?"
)
_DATE = re.compile(
    r"\d([/.-])\w+\1\d{2,4}[ t,]+\d|\d[/-]\w+[/-]\d|\d\.\d\d?\.\d{4}|^\d{8}[ t]\d|[^\W\d]{3}\.?,? .*\d{4}"
)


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
    if isinstance(value, str):
        return value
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
    if _any(digits, r"[\x{ff10}-\x{ff19}]"):
        digits = pa.array([cell and cell.translate(_NARROW) for cell in digits.to_pylist()], pa.string())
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
        text = " ".join(unicodedata.normalize("NFC", as_text(value).translate(_NARROW)).split())
        spelled[value] = re.sub(r"^(-?\d+)[.,]0$" if not label else r"^(-?\d+)[.,]0+$", r"\1", text)
    missing = set(_MISSING.to_pylist()) if label else {""}
    votes: Counter[str] = Counter()
    for value, count in column.value_counts().items():
        votes[spelled.get(value, "")] += count
    best = {text.casefold(): text for text in sorted(votes, key=lambda text: (votes[text], text))}
    chosen = {value: best[text.casefold()] for value, text in spelled.items() if text.casefold() not in missing}
    return column.astype(object).map(chosen).astype(object).where(lambda values: values.notna(), None)


def plain(value: Any) -> str:
    """A cell in lower case, with single spaces, and with full-width letters and digits as the usual ones."""
    return " ".join(unicodedata.normalize("NFKC", as_text(value)).casefold().split())


def seconds(column: pd.Series, where: str, unit_s: float = 1) -> pd.Series:
    """Lengths of time in seconds, from numbers of ``unit_s`` or from ``1:02:03``, ``40 s`` and ``1 min 30 s``.

    The index holds the rows' numbers.
    """
    if pd.api.types.is_numeric_dtype(column):
        return column.astype(float) * unit_s
    values = {}
    for line, value in column.dropna().items():
        try:
            values[line] = _length_s(plain(value), unit_s)
        except ValueError:
            raise IctalError(
                f"{where}, row {line}: {column.name} is {value!r}, which is not clearly a number of seconds. "
                "Write seconds from the recording's start, such as 1250 or 70.5."
            ) from None
    return pd.Series(values, index=column.index, dtype=float)


def _length_s(text: str, unit_s: float) -> float:
    if parts := _CLOCK.fullmatch(text) or _UNITS.fullmatch(text):
        hours, minutes, last = (part or "0" for part in parts.groups())
        return 3600 * _number(hours) + 60 * _number(minutes) + _number(last)
    return _number(text) * unit_s


@lru_cache(maxsize=4096)
def _number(text: str) -> float:
    if re.fullmatch(r"-?\d+([.,]\d\d?|\.\d+)?", text):
        return float(text.replace(",", "."))
    number = typed(pa.array([text]))[0].as_py()
    if isinstance(number, str):
        raise ValueError(text)
    return float("nan" if number is None else number)


def datetimes(column: pd.Series, where: str) -> pd.Series:
    """Dates with times, without a zone. Day and month are told apart by the whole column, or not guessed."""
    texts = column.dropna().map(plain).astype(str)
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
        if (found := moment(text, day_first)) is None:
            raise IctalError(
                f"{where}, row {line}: {column.name} is {as_text(column[line])!r}, which is not a date and time. "
                "Write it as 2024-03-01 14:30:00, or leave it empty to use the file's own."
            )
        zone = zone or found.tzinfo  # one zone for all, so that a change of clocks leaves no jump
        values[line] = found.tz_convert(zone).tz_localize(None) if found.tzinfo else found
    return pd.Series(values, index=column.index, dtype="datetime64[us]")


def is_date(text: str) -> bool:
    """Whether a ``plain`` cell looks like a date. A time alone does not, and would be given today's."""
    return len(text) < 80 and bool(_DATE.search(text))


@lru_cache(maxsize=2**17)
def moment(text: str, day_first: bool) -> pd.Timestamp | None:
    """The date and time in a ``plain`` cell. ``day_first`` counts only where the text leaves it open."""
    if not (is_date(text) or re.fullmatch(r"\d{8}(\d{4}|\d{6})?|\d+[. ]+\d+[. ]+\d+( .{4,12})?", text)):
        return None
    text = re.sub(r"(?<=\d[ t])(\d\d?)\.(\d\d)\.(\d\d)$", r"\1:\2:\3", text).upper()
    if parts := re.match(r"(\d\d?)([/. -]) ?(\d\d?)\2 ?(\d{4}|\d\d)\b(?!:),?", text):
        first, second, year = int(parts[1]), int(parts[3]), int(parts[4])
        day, month = (
            (first, second) if first > 12 or ((day_first or parts[2] == ".") and second <= 12) else (second, first)
        )
        year += 0 if year > 99 else 2000 if year < 69 else 1900  # as POSIX has it
        text = f"{year}-{month:02}-{day:02}{text[parts.end() :]}"
    with warnings.catch_warnings(action="ignore"), suppress(ValueError, OverflowError):
        found = pd.Timestamp(text)
        return found if 1700 < found.year < 2260 else None
    return None
