"""Give each recording its seizures, from the best source that there is, and check them against it."""

import os
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from ictal.cohorts import cells
from ictal.cohorts.cohort import Cohort, Seizures
from ictal.cohorts.events import Events, read_events, seizures_in, spans, united
from ictal.cohorts.files import Finder, plain_path
from ictal.cohorts.tables import read_numbered
from ictal.eeg import Recording
from ictal.errors import IctalError, counted, listed
from ictal.findings import Finding
from ictal.settings import Settings


def from_table(cohort: Cohort, path: Path) -> Cohort:
    """``seizures.csv`` is the whole list: a recording that it does not name has none."""
    table, find = read_numbered(path), Finder(path.parent)
    if not (column := cells.find_column(table, "path")):
        raise IctalError(f"{path} needs the columns path, onset and duration. It has {listed(table.columns)}.")
    onsets, durations = spans(table, str(path))
    paths = [os.path.normpath(recording.path) for recording in cohort.recordings or ()]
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
            found[matches[0]].append((onset, onset + duration))
    if len(strays) == len(table) > 0 and not any(find(name).is_file() for name in table[column]):
        raise IctalError(
            f"{path} names no recording of {cohort.source}: {listed(strays, 3)}. Write the paths as they are "
            f"written there, such as {cohort.table['path'][0]}."
        )
    message = f"{path.name} lists seizures in recordings that were not read: {listed(strays, 20)}."
    cohort = replace(cohort, seizures=tuple(tuple(found[file]) for file in paths))
    return cohort.noting(Finding("excluded", message)) if strays else cohort


def events_beside(recording: Recording, settings: Settings) -> Events | None:
    """The BIDS or TUSZ events file that goes with a recording."""
    stem = recording.path.stem.removesuffix("_eeg").removesuffix("_ieeg")
    for name in (f"{stem}_events.tsv", f"{stem}.csv_bi"):
        if (path := recording.path.with_name(name)).is_file():
            return read_events(path, settings.seizure_words)
    return None


def completed(cohort: Cohort, settings: Settings) -> Cohort:
    """Fill in seizures from events files and notes where no list gave them, and note every repair."""
    recordings, seizures = list(cohort.recordings or ()), list(cohort.seizures or ())
    silent, marked, reviewed, findings = [], False, False, []
    starts = cohort.table["start"].copy()
    for row, recording in enumerate(recordings):
        noted, repairs = seizures_in(recording.annotations, settings.seizure_words)
        events = None
        try:
            events = events_beside(recording, settings) if seizures[row] is None else None
        except IctalError as error:
            findings.append(Finding("excluded", f"Taken as not annotated: {error}"))
            continue
        if events:
            reviewed |= events.reviewed
            if events.start and not recording.start and starts.isna()[row]:
                starts[row] = events.start
        listed_here = events.seizures if events and (events.seizures or events.reviewed) else seizures[row]
        if listed_here is None:
            seizures[row], marked = noted, marked or bool(noted)
            if noted is None and (events or recording.holds_annotations or cohort.layout == "BIDS"):
                silent.append(row)
        else:
            seizures[row], marked = listed_here, marked or bool(events and listed_here)
            repairs = _unlisted(noted or (), listed_here)
        if (own := seizures[row]) is not None:
            seizures[row], more = _checked(recording, own)
            repairs += more
        if repairs:
            recordings[row] = replace(recording, repairs=(*recording.repairs, *repairs))
    if marked and silent and not reviewed:
        for row in silent:
            seizures[row] = ()
        names = listed(cohort.table["path"][silent])
        message = f"Seizures are marked in other files and not in {counted(len(silent), 'file')}, taken to have none"
        findings.append(Finding("repaired", f"{message}: {names}."))
    table = cohort.table.assign(start=starts)
    return replace(cohort, table=table, recordings=tuple(recordings), seizures=tuple(seizures)).noting(*findings)


def _unlisted(noted: Seizures, known: Seizures) -> list[str]:
    apart = [f"{a:g}" for a, b in noted if not any(a <= end + 60 and start - 60 <= b for start, end in known)]
    message = f"The file's own notes mark a seizure at {listed(apart)} s that the seizure list lacks; not used."
    return [message] if apart else []


def _checked(recording: Recording, seizures: Seizures) -> tuple[Seizures, list[str]]:
    """Seizures wholly outside a recording are kept, since they still happened on the patient's timeline."""
    last, repairs, kept = recording.segments[-1][1], [], []
    if len(merged := united(seizures)) < len(seizures):
        repairs.append("Seizures that overlap were counted as one.")
    if outside := [f"{start:g}" for start, end in merged if start >= last or end < 0]:
        repairs.append(f"A seizure at {listed(outside)} s lies outside the recording, which ends at {last:g} s.")
    if instants := [f"{start:g}" for start, end in merged if start == end]:
        repairs.append(f"No end is marked for the seizure at {listed(instants)} s, so it has no duration.")
    for start, end in merged:
        inside = (max(start, 0.0), min(end, last)) if start < last and end >= 0 else (start, end)
        if inside[0] - start + end - inside[1] > 0.01:
            repairs.append(f"The seizure from {start:g} to {end:g} s was cut to the recording, 0 to {last:g} s.")
        kept.append(inside)
    return tuple(kept), repairs
