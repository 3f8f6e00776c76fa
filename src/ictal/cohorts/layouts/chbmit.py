"""CHB-MIT (Shoeb 2009). The summaries are trusted over the corpus's index of files with seizures."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from ictal.cohorts.cohort import Cohort, Seizures
from ictal.cohorts.grids import read_text
from ictal.cohorts.layouts.common import EPOCH, clock_s, from_rows, next_time, unless_shared
from ictal.errors import IctalError
from ictal.evaluation.spans import DAY_S
from ictal.findings import Finding
from ictal.settings.reading import ReadingSettings

SUMMARY = re.compile(r"((?:.*/)?)(chb\d\d)-summary\.txt")
_RECORDING = re.compile(r"(?:.*/)?(chb\d\d)[a-z]?_\d+\+?\.edf")
_AGAIN, _FIRST, _LATER = "chb21", "chb01", pd.Timedelta(days=548)  # one person, recorded 1.5 years apart


@dataclass(frozen=True)
class _Entry:
    start_s: float | None  # from midnight of the case's first day
    seizures: Seizures
    conflict: str = ""  # with the clock times of the file listed before it


def read(folder: Path, files: list[str], settings: ReadingSettings) -> Cohort | None:
    summaries = [match for path in files if (match := SUMMARY.fullmatch(path))]
    if not summaries:
        return None
    entries = {
        summary[1] + name: entry for summary in summaries for name, entry in _summary(folder / summary[0]).items()
    }
    index = read_text(folder / "RECORDS").split() if "RECORDS" in files else []
    cases = {path: match[1] for path in (*entries, *index, *files) if (match := _RECORDING.fullmatch(path))}
    rows = [{"path": path, "patient": _FIRST if case == _AGAIN else case} for path, case in sorted(cases.items())]
    cohort = from_rows("CHB-MIT", folder, rows, settings)
    paths = cohort.table["path"]
    case_of, summarised = paths.map(cases), {summary[2] for summary in summaries}
    # chb24's summary names only the files that have seizures.
    known = [entries.get(path, _Entry(None, ())) for path in paths]
    seizures = tuple(entry.seizures if case in summarised else None for entry, case in zip(known, case_of, strict=True))
    listed_s = pd.Series([entry.start_s for entry in known], dtype=float)
    headers = unless_shared(cohort.table["start"], case_of)
    starts = pd.concat(_timeline(listed_s[rows.index], rows) for _, rows in headers.groupby(case_of)).sort_index()
    again, first = starts[case_of == _AGAIN], starts[case_of == _FIRST]
    if again.notna().any() and first.notna().any():
        starts[again.index] = again + (first.max().normalize() + _LATER - again.min().normalize())
    findings = [
        Finding("repaired", f"By its summary's clock, {path} starts {entry.conflict}.")
        for path, entry, start, header in zip(paths, known, starts, headers, strict=True)
        if entry.conflict and start != header
    ]
    return replace(cohort, table=cohort.table.assign(start=starts), seizures=seizures).noting(*findings)


def _summary(path: Path) -> dict[str, _Entry]:
    entries = {}
    spans: list[tuple[float, float]] = []
    for block in read_text(path).split("File Name:")[1:]:
        name, start_s, conflict = "".join(block.split()[:1]), None, ""
        clocks = re.findall(r"File (?:Start|End) Time:\s*(\d+):(\d+):(\d+)", block)  # hours run to 27, then wrap
        if len(clocks) == 2:
            start, end = (int(hour) * 3600 + int(minute) * 60 + int(second) for hour, minute, second in clocks)
            start_s = _placed(start, (end - start) % DAY_S, spans)
            if spans and start_s < spans[-1][0]:
                conflict = "before the file listed ahead of it, where it fills a pause; it was placed there"
            elif spans and start_s - DAY_S >= spans[-1][0]:
                conflict = "while the file listed ahead of it still runs; it was placed a day later"
            spans = sorted([*spans, (start_s, start_s + (end - start) % DAY_S)])
        onsets, ends = (re.findall(rf"Seizure[ \d]*{side} Time:\s*(\d+)", block) for side in ("Start", "End"))
        count = re.search(r"Number of Seizures in File:\s*(\d+)", block)
        if not count or not len(onsets) == len(ends) == int(count[1]):
            raise IctalError(f"{path} does not give a start and an end for each seizure of {name}. Download it again.")
        entries[name] = _Entry(start_s, tuple(zip(map(float, onsets), map(float, ends), strict=True)), conflict)
    return entries


def _placed(clock: float, length_s: float, spans: list[tuple[float, float]]) -> float:
    """After the latest file, unless it exactly fills the pause before that one, as chb03_25 does."""
    if len(spans) > 1:
        early_s = next_time(clock, spans[-2][1])
        if early_s - spans[-2][1] < 60 and 0 <= spans[-1][0] - early_s - length_s < 60:
            return early_s
    return next_time(clock, spans[-1][1] - 60 if spans else 0)


def _timeline(listed_s: pd.Series, headers: pd.Series) -> pd.Series:
    """One case's starts. A summary has no dates, so it cannot show a pause of over a day; the headers can.

    They are used where they keep the summary's clock times and do not all fall on one day against it.
    """
    timed = listed_s.dropna().sort_values().index
    if timed.empty:
        return headers
    if headers[timed].notna().all():
        drift_s = (headers[timed].map(clock_s) - listed_s[timed] + 600) % DAY_S
        span_s = (headers[timed].max() - headers[timed].min()).total_seconds()
        if (drift_s <= 1200).all() and (span_s >= DAY_S or headers[timed].is_monotonic_increasing):
            return headers
    return (EPOCH + pd.to_timedelta(listed_s, unit="s")).astype(headers.dtype)
