"""When the events of a table began and ended, in seconds from the recording's start, however that was written."""

import re
from collections.abc import Mapping
from itertools import product
from math import inf, isnan, nan
from typing import NamedTuple

import pandas as pd

from ictal.cohorts import cells
from ictal.cohorts.layouts.common import clock_s, next_time
from ictal.cohorts.marks import LONGEST_S
from ictal.errors import IctalError, listed
from ictal.evaluation.spans import DAY_S

_NAMES = (("onset", "start", "begin"), ("end", "offset", "stop"), ("duration",))
_HEADER = r"(?:seizure|sz)?(?:{})(?:time)?[(\[]?(s|secs?|seconds|ms|min|minutes|elapsed|clock|hh:mm:ss|)[)\]]?"
_UNITS_S = {"ms": 1e-3, "min": 60, "minutes": 60}
_TIME = re.compile(
    r"(?!\d+\.\d+$)(\d{1,3})([:.h])(\d\d)(?:[:.](\d\d(?:[.,]\d+)?))?(?<!\d:\d\d\.\d\d) ?(?:([ap])\.?m\.?)?"
)
_WAYS = {"hours": "hours and minutes", "elapsed": "the time since the recording began", "clock": "a time of day"}
_REMEDY = "Write seconds from the recording's start, or a date and time such as 2024-03-01 23:10:00"
Seconds = dict[int, float]  # by row number


class Clock(NamedTuple):
    """A recording's start, if known, and the second at which it ends."""

    start: pd.Timestamp | None = None
    end_s: float = inf


class _Attempt(NamedTuple):
    """One way of reading a table. A second is NaN for a time of day whose day is not known."""

    way: str
    onsets: Seconds
    ends: Seconds
    faults: dict[int, ValueError]

    def is_plausible(self, rows: int) -> bool:
        """One slip in a column of clock times must not turn all the others into minutes and seconds."""
        slips = self.way == "clock" and not any(isinstance(fault, _FormError) for fault in self.faults.values())
        return len(self.faults) <= (rows // 2 if slips else 0)


class _FormError(ValueError):
    """The cell is not written as a time of day would be."""


def time_columns(table: pd.DataFrame) -> list[str | None]:
    """The columns of onsets, ends and durations, such as ``Onset (s)`` and ``stop_time``."""
    keys = [(column, cells.key(column)) for column in table.columns]
    return [
        next((column for name, (column, key) in product(names, keys) if re.fullmatch(_HEADER.format(name), key)), None)
        for names in _NAMES
    ]


def spans(table: pd.DataFrame, where: str, clocks: Mapping[int, Clock]) -> dict[int, tuple[float, float]]:
    """The start and end of each row that has an onset. Like ``table``, both mappings go by row number."""
    onset, end, duration = time_columns(table)
    if not onset or not (end or duration):
        raise IctalError(f"{where} needs the columns onset and duration (or end). It has {listed(table.columns)}.")
    if again := [name for name in table if re.fullmatch(rf"{re.escape(cells.key(onset))}\W?\d", cells.key(name))]:
        raise IctalError(f"{where} has both {onset} and {again[0]}. Give each seizure a row of its own, in one table.")
    lengths = _seconds(table[duration], where) if duration else {}
    onsets, ends = _placed(table, onset, table[end].drop(list(lengths)) if end else pd.Series(), where, clocks)
    found = {}
    for line in table.index:
        first = onsets.get(line, nan)
        last = ends.get(line, first + lengths.get(line, 0))
        if -1e9 <= first <= last <= 1e9:
            found[line] = (first, last)
        elif line in onsets or line in ends or lengths.get(line):
            raise IctalError(
                f"{where}, row {line}: the onset is {first:g} and the duration {lengths.get(line, last - first):g}. "
                "Give the seconds from the recording's start, and a duration of 0 or more."
            )
    if ends and all(0 < last - first < 0.05 for first, last in found.values()):
        raise IctalError(f"{where}: {onset} and {end} look like a spreadsheet's numbers for dates or times. {_REMEDY}.")
    return found


def _unit(column: object) -> str:
    match = re.fullmatch(_HEADER.format("|".join(sum(_NAMES, ()))), cells.key(column))
    return match[1] if match else ""


def _seconds(column: pd.Series, where: str) -> Seconds:
    return cells.seconds(column, where, _UNITS_S.get(_unit(column.name), 1)).dropna().to_dict()


def _split(column: pd.Series, where: str) -> tuple[Seconds, dict[int, str]]:
    """The cells that are plainly a length of time, and those that look like a time of day or a date."""
    texts = {} if pd.api.types.is_numeric_dtype(column) else column.dropna().map(cells.plain).to_dict()
    written = {line: text for line, text in texts.items() if _TIME.fullmatch(text) or cells.is_date(text)}
    return _seconds(column.drop(list(written)), where), written


def _placed(
    table: pd.DataFrame, onset: str, ends: pd.Series, where: str, clocks: Mapping[int, Clock]
) -> tuple[Seconds, Seconds]:
    """A table is written in one way throughout. That way is the only one that puts every row in its recording."""
    (onsets, first_texts), (lasts, last_texts) = _split(table[onset], where), _split(ends, where)
    ways = {"": list(_WAYS), "hh:mm:ss": list(_WAYS), "clock": ["clock"]}.get(_unit(onset), ["elapsed"])
    if date := cells.find_column(table, "date", "onset date", "start date", "seizure date"):
        days = table[date].dropna().map(cells.plain).str.removesuffix(" 00:00:00") if first_texts else {}
        dated = {line: f"{days[line]} {text}" for line, text in first_texts.items() if line in days}
        if "clock" in ways and dated:
            first_texts |= {line: text for line, text in dated.items() if _TIME.fullmatch(first_texts[line])}
            ways = ["clock"]
    texts, attempts = last_texts | first_texts, []
    for way, day_first in product(ways, (True, False) if any(map(cells.is_date, texts.values())) else (True,)):
        attempts.append(attempt := _Attempt(way, dict(onsets), dict(lasts), {}))
        for seconds, written in ((attempt.onsets, first_texts), (attempt.ends, last_texts)):
            for line, text in written.items():
                after_s = attempt.onsets.get(line, 0) if written is last_texts else None
                try:
                    seconds[line] = _second(text, way, day_first, clocks[line], after_s)
                except ValueError as fault:
                    attempt.faults.setdefault(line, fault)
    chosen = _chosen(attempts, texts, where)
    return chosen.onsets, chosen.ends


def _chosen(attempts: list[_Attempt], texts: dict[int, str], where: str) -> _Attempt:
    best = min(reversed(attempts), key=lambda attempt: len(attempt.faults))
    for line, fault in best.faults.items():
        raise IctalError(f"{where}, row {line}: {texts[line]!r} {fault}. {_REMEDY}.")
    rivals = [attempt for attempt in attempts if attempt is not best and attempt.is_plausible(len(texts))]
    for line, text in texts.items():
        for rival in (rival for rival in rivals if line not in rival.faults):
            pairs = ((best.onsets, rival.onsets), (best.ends, rival.ends))
            if not all(abs(own.get(line, 0) - other.get(line, 0)) < 1e-3 for own, other in pairs):
                doubt = f"be {_WAYS[best.way]} or {_WAYS[rival.way]}"
                doubt = "be read day or month first" if cells.is_date(text) else doubt
                raise IctalError(
                    f"{where}, row {line}: {text} could {doubt}. {_REMEDY}, or name the column `onset (clock)` or "
                    "`onset (elapsed)`."
                )
        if isnan(best.onsets.get(line, 0) + best.ends.get(line, 0)):
            raise IctalError(
                f"{where}, row {line}: {text} is a time of day, but the recording has no known start, or lasts over "
                f"a day. {_REMEDY}. A cohort's column `start` gives a recording's start."
            )
    return best


def _second(text: str, way: str, day_first: bool, clock: Clock, onset_s: float | None) -> float:
    """An onset must lie within its recording. An end, for which ``onset_s`` is given, must follow its onset."""
    if parts := _TIME.fullmatch(text):
        second = _time_of_day(parts, clock, onset_s) if way == "clock" else _elapsed(parts, way)
    elif (moment := cells.moment(text, day_first)) is None or not re.search(r"\d[:h]\d\d|\d\.\d\d\.\d\d$", text):
        raise ValueError("is not a date and time")
    elif clock.start is None:
        raise ValueError("cannot be placed, since the recording's start is not known; give it in the cohort's table")
    else:
        second = (moment.tz_localize(None) - clock.start).total_seconds()
    if onset_s is None and (second <= -60 or second > clock.end_s):
        began = f"starts at {clock.start} and " if clock.start else ""
        raise ValueError(f"lies outside the recording, which {began}lasts {clock.end_s:g} s")
    if onset_s is not None and (second < onset_s or second > onset_s + LONGEST_S):
        raise ValueError("has an end that does not follow it within 6 hours")
    return second


def _elapsed(parts: re.Match[str], way: str) -> float:
    first, mark, middle, last, half = parts.groups()
    if half:
        raise ValueError("is a time of day")
    if last or mark == "h" or (way == "hours" and int(first)):
        return 3600 * int(first) + 60 * int(middle) + float((last or "0").replace(",", "."))
    return 60 * int(first) + int(middle)


def _time_of_day(parts: re.Match[str], clock: Clock, onset_s: float | None) -> float:
    hour, _, minute, last, half = parts.groups()
    if int(hour) > (12 if half else 23) or int(minute) > 59:
        raise _FormError("is not a time of day")
    hours = int(hour) % 12 + 12 * (half == "p") if half else int(hour)
    since_midnight = 3600 * hours + 60 * int(minute) + float((last or "0").replace(",", "."))
    if clock.start is None:
        if not half and (len(hour) < 2 or not hours):  # as 0:30 and 00:10:00, which are nearly always offsets
            kind = _FormError if last or len(hour) < 2 else ValueError
            raise kind("cannot be placed, since the recording's start is not known")
        return nan
    start_s = clock_s(clock.start)
    # A time without seconds may be the minute in which the recording began.
    earliest_s = (-1 if last else -59.9) if onset_s is None else onset_s - 1e-3
    second = round(next_time(since_midnight, start_s + earliest_s) - start_s, 6)
    return nan if onset_s is None and second + DAY_S <= clock.end_s else second
