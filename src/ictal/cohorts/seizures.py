"""Give each recording its seizures, from the best source that there is, and check them against it."""

import os
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import pandas as pd

from ictal.cohorts import cells
from ictal.cohorts.cohort import Cohort, Seizures
from ictal.cohorts.events import Events, read_events, seizures_in, spans, united
from ictal.cohorts.files import Finder, plain_path
from ictal.cohorts.layouts.common import DAY_S, clock_s
from ictal.cohorts.places import events_files
from ictal.cohorts.tables import read_numbered
from ictal.eeg import Recording, Repair
from ictal.errors import IctalError, counted, listed
from ictal.findings import Finding
from ictal.settings.reading import ReadingSettings


def from_table(cohort: Cohort, path: Path) -> Cohort:
    """``seizures.csv`` is the whole list: a recording that it does not name has none."""
    table, find = read_numbered(path), Finder(path.parent)
    if not (column := cells.find_column(table, "path")):
        raise IctalError(f"{path} needs the columns path, onset and duration. It has {listed(table.columns)}.")
    onsets, durations = spans(table, str(path))
    paths = [os.path.normpath(recording.path) for recording in cohort.recordings or ()]
    row_of = {file: row for row, file in enumerate(paths)}
    typed = table[cells.find_column(table, "onset") or column].astype(str)
    found: dict[str, list[tuple[float, float]]] = {file: [] for file in paths}
    by_name = defaultdict(list)
    for file in found:
        for name in (Path(file).name, Path(file).stem):
            by_name[name.casefold()].append(file)
    strays = []
    for line, name, onset, duration in zip(table.index, table[column], onsets, durations.fillna(0), strict=True):
        if not isinstance(name, str):
            raise IctalError(f"{path}, row {line}: the path is empty. Name the recording in every row.")
        file = os.path.normpath(find(name))
        matches = [file] if file in found else by_name.get(plain_path(name).casefold(), [])
        if len(matches) != 1:
            strays.append(f"{name} (row {line})")
        elif onset == onset:  # a row without an onset says that the recording was reviewed
            if typed[line].count(":") == 2 and _fits_as_time_of_day(cohort, row_of[matches[0]], onset):
                raise IctalError(
                    f"{path}, row {line}: the onset {typed[line]} could be a time of day or the time since the "
                    "recording began. Write it as seconds from the recording's start."
                )
            found[matches[0]].append((onset, onset + duration))
    if len(strays) == len(table) > 0 and not any(find(name).is_file() for name in table[column]):
        raise IctalError(
            f"{path} names no recording of {cohort.source}: {listed(strays, 3)}. Write the paths as they are "
            f"written there, such as {cohort.table['path'][0]}."
        )
    message = f"{path.name} lists seizures in recordings that were not read: {listed(strays, 20)}."
    cohort = replace(cohort, seizures=tuple(tuple(found[file]) for file in paths))
    return cohort.noting(Finding("excluded", message)) if strays else cohort


def _fits_as_time_of_day(cohort: Cohort, row: int, onset_s: float) -> bool:
    start = cohort.table["start"][row]
    if pd.isna(start) or not cohort.recordings or start == start.normalize():
        return False
    return bool((onset_s - clock_s(start)) % DAY_S < cohort.recordings[row].segments[-1][1])


def events_beside(recording: Recording, settings: ReadingSettings) -> Events | None:
    """The BIDS or TUSZ events file that goes with a recording."""
    for path in events_files(recording.path):
        if path.is_file():
            return read_events(path, settings.seizure_words, untyped="")
    return None


def completed(cohort: Cohort, settings: ReadingSettings) -> Cohort:
    """Fill in seizures from events files and notes where no list gave them, and note every repair."""
    recordings, seizures = list(cohort.recordings or ()), list(cohort.seizures or ())
    starts, silent, reviewed, findings = cohort.table["start"].tolist(), [], False, []
    for row, recording in enumerate(recordings):
        try:
            events = events_beside(recording, settings) if seizures[row] is None else None
        except IctalError as error:
            findings.append(Finding("excluded", f"Taken as not annotated: {error}"))
            continue
        if events:
            reviewed |= events.reviewed
            seizures[row] = events.seizures if events.seizures or events.reviewed else None
            starts[row] = events.start if pd.isna(starts[row]) else starts[row]
        noted, repairs = seizures_in(recording.annotations, settings.seizure_words)
        if (known := seizures[row]) is not None:
            noted, repairs = known, _unlisted(noted or (), known)
        if noted is not None:
            seizures[row], more = _checked(recording, noted)
            repairs += more
        elif events or recording.holds_annotations or cohort.layout == "BIDS":
            silent.append(row)
        if repairs:
            recordings[row] = replace(recording, repairs=(*recording.repairs, *repairs))
    table = cohort.table.assign(start=pd.Series(starts, dtype="datetime64[us]"))
    cohort = replace(cohort, table=table, recordings=tuple(recordings), seizures=tuple(seizures)).noting(*findings)
    # Where background is marked too, a file that marks nothing was not reviewed.
    return cohort if reviewed else _silence_as_none(cohort, silent)


def _silence_as_none(cohort: Cohort, silent: list[int]) -> Cohort:
    """A file that could mark seizures and marks none has none, if they are marked in the same patient's others.

    A BIDS data set is annotated as a whole, so there any other file will do.
    """
    seizures = list(cohort.seizures or ())
    alone = "patient" in cohort.table and cohort.layout != "BIDS"
    groups = cohort.table["patient"].tolist() if alone else [""] * len(seizures)
    marked = {group for group, own in zip(groups, seizures, strict=True) if own}
    if not (rows := [row for row in silent if groups[row] in marked]):
        return cohort
    for row in rows:
        seizures[row] = ()
    message = (
        f"Seizures are marked in other files and not in {counted(len(rows), 'file')}, taken to have none: "
        f"{listed(cohort.table['path'][rows])}."
    )
    return replace(cohort, seizures=tuple(seizures)).noting(Finding("repaired", message))


def _unlisted(noted: Seizures, known: Seizures) -> list[Repair]:
    apart = [f"{a:g}" for a, b in noted if not any(a <= end + 60 and start - 60 <= b for start, end in known)]
    message = f"The file's own notes mark a seizure at {listed(apart)} s that the seizure list lacks; not used."
    return [Repair("unlisted", message)] if apart else []


def _checked(recording: Recording, seizures: Seizures) -> tuple[Seizures, list[Repair]]:
    """Seizures wholly outside a recording are kept, since they still happened on the patient's timeline."""
    last, repairs, kept = recording.segments[-1][1], [], []
    if len(merged := united(seizures)) < len(seizures):
        repairs.append(Repair("overlap", "Seizures that overlap were counted as one."))
    if outside := [f"{start:g}" for start, end in merged if start >= last or end < 0]:
        repairs.append(
            Repair("outside", f"A seizure at {listed(outside)} s lies outside the recording, which ends at {last:g} s.")
        )
    if instants := [f"{start:g}" for start, end in merged if start == end]:
        repairs.append(
            Repair("no_end", f"No end is marked for the seizure at {listed(instants)} s, so it has no duration.")
        )
    for start, end in merged:
        inside = (max(start, 0.0), min(end, last)) if start < last and end >= 0 else (start, end)
        if inside[0] - start + end - inside[1] > 0.01:
            repairs.append(
                Repair("overrun", f"The seizure from {start:g} to {end:g} s was cut to the recording, 0 to {last:g} s.")
            )
        kept.append(inside)
    return tuple(kept), repairs
