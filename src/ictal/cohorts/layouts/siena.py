"""The Siena scalp EEG database (Detti 2020), whose seizure lists are typed by hand and give clock times."""

import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from ictal.cohorts.cohort import Cohort
from ictal.cohorts.grids import read_text
from ictal.cohorts.layouts.common import EPOCH, clock_s, from_rows, next_time
from ictal.eeg import Repair
from ictal.errors import IctalError
from ictal.evaluation.spans import DAY_S
from ictal.findings import Finding
from ictal.settings.reading import ReadingSettings

LIST = re.compile(r"((?:.*/)?)Seizures-list-(PN\d\d)\.txt")
_RECORDING = re.compile(r"(?:.*/)?(PN\d\d)(?:-(\d*)[\d.]*)?\.edf")
_CLOCK = re.compile(r"(\d ?\d?)[.:] ?(\d\d)[.:] ?(\d\d)")


@dataclass
class _Entry:
    """A file's clock times, in seconds since midnight."""

    start: float | None = None
    end: float | None = None
    onsets: list[float] = field(default_factory=list)
    ends: list[float] = field(default_factory=list)


def read(folder: Path, files: list[str], settings: ReadingSettings) -> Cohort | None:
    lists = [match for path in files if (match := LIST.fullmatch(path))]
    if not lists:
        return None
    entries = {}
    for match in lists:
        for name, entry in _read_list(folder / match[0], match[2]).items():
            # The lists of patients with one recording leave out its number.
            numbered = f"{match[1]}{match[2]}-1.edf"
            unnumbered = not re.search(r"-\d", name) and match[1] + name not in files
            entries[numbered if unnumbered else match[1] + name] = entry
    named = {path: parts for path in (*entries, *files) if (parts := _RECORDING.fullmatch(path))}
    order = sorted(named, key=lambda path: (named[path][1], int(named[path][2] or 0)))
    cohort = from_rows("Siena", folder, [{"path": path, "patient": named[path][1]} for path in order], settings)
    recordings, seizures = [], []
    starts: list[pd.Timestamp | None] = []
    free_s: dict[str, float] = defaultdict(float)
    for path, header, recording in zip(
        cohort.table["path"], cohort.table["start"], cohort.recordings or (), strict=True
    ):
        entry, length_s = entries.get(path, _Entry()), recording.segments[-1][1]
        clock, repairs = _start_clock(entry, None if pd.isna(header) else clock_s(header), length_s)
        found, more = _seizures(entry, clock) if entry.onsets and clock is not None else (None, [])
        seizures.append(found)
        recordings.append(replace(recording, repairs=(*recording.repairs, *repairs, *more)))
        if clock is None:
            starts.append(None)
        else:
            start_s = next_time(clock, max(0, free_s[named[path][1]] - 60))
            free_s[named[path][1]] = start_s + length_s
            starts.append(EPOCH + pd.Timedelta(seconds=start_s))
    table = cohort.table.assign(start=pd.Series(starts, dtype="datetime64[us]"))
    note = "Siena gives clock times and no dates, so each recording is placed as early as it can follow the last."
    cohort = replace(cohort, table=table, recordings=tuple(recordings), seizures=tuple(seizures))
    return cohort.noting(Finding("repaired", note))


def _read_list(path: Path, patient: str) -> dict[str, _Entry]:
    entries: dict[str, _Entry] = defaultdict(_Entry)
    name = f"{patient}.edf"
    for line in read_text(path).splitlines():
        what, _, value = (part.strip() for part in line.lower().partition(":"))
        clocks = [int(h.replace(" ", "")) * 3600 + int(m) * 60 + int(s) for h, m, s in _CLOCK.findall(value)]
        if what == "file name":
            name = patient + value[4:]  # the patient's number is sometimes typed with a letter O
        elif clocks and what.startswith("registration"):
            setattr(entries[name], "start" if "start" in what else "end", clocks[0])
        elif clocks and what.endswith("start time"):
            entries[name].onsets.append(min(clocks))  # of the electrical and the clinical onset
        elif clocks and what.endswith("end time"):
            entries[name].ends.append(clocks[0])
    for name, entry in entries.items():
        if len(entry.onsets) != len(entry.ends):
            raise IctalError(f"{path} does not give a start and an end for each seizure of {name}. Download it again.")
    return entries


def _start_clock(entry: _Entry, header: float | None, length_s: float) -> tuple[float | None, list[Repair]]:
    """The header's clock, unless it is missing or puts the listed seizures outside the recording."""
    if header is None or entry.start is None or abs(header - entry.start) < 1:
        return header if entry.start is None else entry.start, []
    fits = header != 0 and all((onset - header) % DAY_S < length_s for onset in entry.onsets)
    repair = (
        f"The seizure list starts the recording at {_shown(entry.start)} and its header at {_shown(header)}; "
        f"the {'header' if fits else 'list'}'s time was used."
    )
    return header if fits else entry.start, [Repair("other_clock", repair)]


def _seizures(entry: _Entry, clock: float) -> tuple[tuple[tuple[float, float], ...], list[Repair]]:
    found, repairs = [], []
    for onset, end in zip(entry.onsets, entry.ends, strict=True):
        start_s, length_s = float((onset - clock) % DAY_S), (end - onset) % DAY_S
        overruns = entry.end is not None and start_s + length_s > (entry.end - clock) % DAY_S
        if overruns and 3600 < length_s < 4200:
            length_s -= 3600
            sentence = (
                f"The seizure at {_shown(onset)} is listed as ending at {_shown(end)}, after the recording; "
                f"read as {_shown(end - 3600)}, a slip in the hour."
            )
            repairs.append(Repair("hour_slip", sentence))
        found.append((start_s, start_s + length_s))
    return tuple(found), repairs


def _shown(clock: float) -> str:
    return f"{EPOCH + pd.Timedelta(seconds=clock):%H:%M:%S}"
