"""Give each recording its seizures, from the best source that there is, and check them against it."""

import os
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ictal.cohorts import cells
from ictal.cohorts.cohort import Cohort, Seizures
from ictal.cohorts.events import Events, marks_in, read_events, row_types
from ictal.cohorts.files import Finder, plain_path, shown
from ictal.cohorts.marks import TIMELESS, Labels, Mark, as_seizures, labels_of
from ictal.cohorts.notes import Reading, Vocabulary
from ictal.cohorts.places import events_files
from ictal.cohorts.tables import read_noted
from ictal.cohorts.times import Clock
from ictal.eeg import Recording, Repair
from ictal.errors import IctalError, counted, listed
from ictal.evaluation.spans import as_spans, touches, united
from ictal.findings import Finding

_UNREAD = "Not annotated, for a fault in the events file that `ictal inspect` shows: {}"
_DOUBTFUL = "Time that may or may not be a seizure belongs to neither class, in {}"
_SETTLE = " `ictal inspect` lists how each note was read, and --note-readings changes that."


def from_table(cohort: Cohort, path: Path, vocabulary: Vocabulary) -> Cohort:
    """``seizures.csv`` is the whole list: a recording that it does not name has none."""
    table, findings = read_noted(path, whole=True)
    if not (column := cells.find_column(table, "path")):
        raise IctalError(f"{path} needs the columns path, onset and duration. It has {listed(table.columns)}.")
    types, recordings = row_types(table, vocabulary, listed=True), cohort.recordings or ()
    if others := [line for line, (_, reading) in types.items() if reading in TIMELESS]:
        message = f"{path.name}: the type of {counted(len(others), 'row')} is no seizure: row {listed(others)}."
        findings.append(Finding("excluded", message))
    if (empty := table[column].drop(others).isna()).any():
        raise IctalError(f"{path}, row {empty.idxmax()}: the path is empty. Name the recording in every row.")
    names = table[column].dropna()
    rows = _rows_named(cohort, names, path)
    if not rows and len(names) and not any(map(os.path.isfile, map(Finder(path.parent), set(names)))):
        raise IctalError(
            f"{path} names no recording of {cohort.source}: {listed(names.unique(), 3)}. Write the paths as they are "
            f"written there, such as {cohort.table['path'][0]}."
        )
    if strays := [f"{shown(name)} (row {line})" for line, name in names.items() if line not in rows]:
        message = f"{path.name} lists seizures in recordings that were not read: {listed(strays, 20)}."
        findings.append(Finding("excluded", message))
    own_clocks, marks = _clocks(cohort), defaultdict(list)
    clocks = {line: own_clocks[row] for line, row in rows.items()}
    for line, mark in marks_in(table, str(path), {line: types[line] for line in rows}, clocks).items():
        marks[os.path.normpath(recordings[rows[line]].path)].append(mark)
    labels = [labels_of(marks[os.path.normpath(recording.path)], nominal_s=0) for recording in recordings]
    return replace(
        cohort,
        recordings=tuple(_repaired(one, own.repairs) for one, own in zip(recordings, labels, strict=True)),
        seizures=tuple(own.seizures for own in labels),
        doubtful=tuple(own.doubtful for own in labels),
    ).noting(*findings)


def _rows_named(cohort: Cohort, names: pd.Series, path: Path) -> dict[int, int]:
    """The cohort's row for each line that names one of its recordings, by path or by a file name that is unique."""
    row_of = {os.path.normpath(recording.path): row for row, recording in enumerate(cohort.recordings or ())}
    by_name, find, found = defaultdict(list), Finder(path.parent), {}
    for file, row in row_of.items():
        for name in (Path(file).name, Path(file).stem):
            by_name[name.casefold()].append(row)
    for name in names.unique():
        file = os.path.normpath(find(name))
        matches = [row_of[file]] if file in row_of else by_name.get(plain_path(name).casefold(), [])
        if len(matches) > 1:
            paths = listed(cohort.table["path"][matches], 3)
            raise IctalError(f"{path}, row {(names == name).idxmax()}: {name} could be {paths}. Write its whole path.")
        found[name] = matches
    return {line: found[name][0] for line, name in names.items() if found[name]}


def _clocks(cohort: Cohort) -> list[Clock]:
    pairs = zip(cohort.table["start"], cohort.recordings or (), strict=True)
    return [Clock(None if pd.isna(start) else start, recording.segments[-1][1]) for start, recording in pairs]


def _repaired(recording: Recording, repairs: tuple[Repair, ...]) -> Recording:
    return replace(recording, repairs=(*recording.repairs, *repairs)) if repairs else recording


def completed(cohort: Cohort, vocabulary: Vocabulary) -> Cohort:
    """Fill in seizures from events files and notes where no list gave them, and note every repair."""
    recordings, seizures = list(cohort.recordings or ()), list(cohort.seizures or ())
    doubtful, starts = list(cohort.doubtful or ()), cohort.table["start"].tolist()
    silent, unsure, unread, passed, reviewed = [], [], [], [], False
    for row, (recording, clock) in enumerate(zip(recordings, _clocks(cohort), strict=True)):
        try:
            events = _events_beside(recording, vocabulary, clock)
        except IctalError as error:
            vocabulary.seen[str(error), Reading.UNCLEAR] += 1  # it may quote a note, so it is for the screen too
            if seizures[row] is None:
                unread.append(row)
                continue
            events = None
        sources = [*([events.labels] if events else []), _from_notes(recording, vocabulary)]
        repairs: tuple[Repair, ...] = ()
        if by_notes := seizures[row] is None:
            if events:
                reviewed |= events.reviewed
                starts[row] = clock.start or events.start
            seizures[row], doubtful[row], repairs = _decided(sources, bool(events and events.reviewed))
        if (known := seizures[row]) is not None:
            seizures[row], checks = _checked(recording, known)
            if by_notes and any(labels.unclear for labels in sources):
                passed.append(row)
            repairs = (*repairs, *_unlisted(sources, known), *checks)
        elif any(labels.doubtful or labels.unclear for labels in sources):
            unsure.append(row)
        elif events or recording.holds_annotations or cohort.layout == "BIDS":
            silent.append(row)
        recordings[row] = _repaired(recording, repairs)
    cohort = replace(
        cohort,
        table=cohort.table.assign(start=pd.Series(starts, dtype="datetime64[us]")),
        recordings=tuple(recordings),
        seizures=tuple(seizures),
        doubtful=tuple(doubtful),
        notes=tuple((text, str(reading), count) for (text, reading), count in vocabulary.seen.items() if text),
    )
    if not (any(seizures) or any(doubtful)):
        unsure = []  # nobody marked seizures here, so the cohort is for another task
    cohort = cohort.noting(
        *_about(cohort, unread, "excluded", _UNREAD),
        *_about(cohort, unsure, "excluded", "Not annotated, for notes that might mark a seizure: {}", _SETTLE),
        *_about(cohort, passed, "unclear_notes", "Notes that were not understood mark nothing, in {}", _SETTLE),
        *_about(cohort, np.flatnonzero([bool(own) for own in doubtful]).tolist(), "doubtful", _DOUBTFUL, _SETTLE),
    )
    # Where background is marked too, a file that marks nothing was not reviewed.
    return cohort if reviewed else _silence_as_none(cohort, silent)


def _events_beside(recording: Recording, vocabulary: Vocabulary, clock: Clock) -> Events | None:
    path = next((path for path in events_files(recording.path) if path.is_file()), None)
    return read_events(path, vocabulary, clock) if path else None


def _from_notes(recording: Recording, vocabulary: Vocabulary) -> Labels:
    marks = [Mark(at, at + length, vocabulary.read(text), text) for at, length, text in recording.annotations]
    vocabulary.seen.update((mark.text, mark.reading) for mark in marks)
    return labels_of(marks)


def _decided(sources: list[Labels], reviewed: bool) -> tuple[Seizures | None, Seizures, tuple[Repair, ...]]:
    """Seizures, doubtful time and repairs, from the first source that marks a seizure or shows that there is none."""
    doubtful: Seizures = ()
    for labels in sources:
        doubtful = as_seizures([*doubtful, *labels.doubtful])
        if labels.seizures or (reviewed and not labels.unclear):
            return labels.seizures, doubtful, labels.repairs
        reviewed = False  # only an events file can be, and that comes first
    denied = any(labels.denied for labels in sources) and not doubtful
    return () if denied else None, doubtful, tuple(repair for labels in sources for repair in labels.repairs)


def _about(cohort: Cohort, rows: list[int], code: str, message: str, remedy: str = "") -> list[Finding]:
    names = f"{counted(len(rows), 'file')} ({listed(map(shown, cohort.table['path'][rows]))})"
    return [Finding(code, f"{message.format(names)}.{remedy}")] if rows else []


def _silence_as_none(cohort: Cohort, silent: list[int]) -> Cohort:
    """A file whose notes are all known to be no seizure has none, if they are marked in the same patient's others.

    A BIDS data set is annotated as a whole, so there any other file will do.
    """
    seizures = list(cohort.seizures or ())
    alone = "patient" in cohort.table and cohort.layout != "BIDS"
    groups = cohort.table["patient"].tolist() if alone else [""] * len(seizures)
    marked = {group for group, own in zip(groups, seizures, strict=True) if own and not pd.isna(group)}
    if not (rows := [row for row in silent if groups[row] in marked]):
        return cohort
    for row in rows:
        seizures[row] = ()
    message = (
        f"Seizures are marked in other files and not in {counted(len(rows), 'file')}, taken to have none: "
        f"{listed(map(shown, cohort.table['path'][rows]))}."
    )
    return replace(cohort, seizures=tuple(seizures)).noting(Finding("repaired", message))


def _unlisted(sources: list[Labels], known: Seizures) -> list[Repair]:
    noted = united([span for labels in sources for span in labels.seizures])
    apart = [
        f"{start:g}"
        for start in noted[~touches(noted + np.array([-60, 60]), united(as_spans(known) + np.array([-1, 1]))), 0]
    ]
    message = f"The file's own notes or events mark a seizure at {listed(apart)} s that its list lacks; not used."
    return [Repair("unlisted", message)] if apart else []


def _checked(recording: Recording, seizures: Seizures) -> tuple[Seizures, list[Repair]]:
    """Seizures wholly outside a recording are kept, since they still happened on the patient's timeline."""
    last, spans = recording.segments[-1][1], united(seizures)
    outside = (spans[:, 0] >= last) | (spans[:, 1] < 0)
    kept = np.where(outside[:, None], spans, np.clip(spans, 0, last))
    repairs = []
    if starts := [f"{start:g}" for start in spans[outside, 0]]:
        sentence = f"A seizure at {listed(starts)} s lies outside the recording, which ends at {last:g} s."
        repairs.append(Repair("outside", sentence))
    if starts := [f"{start:g}" for start, end in spans if start == end]:
        sentence = f"No end is marked for the seizure at {listed(starts)} s, so it has no duration."
        repairs.append(Repair("no_end", sentence))
    for start, end in spans[abs(kept - spans).sum(axis=1) > 0.01]:
        sentence = f"The seizure from {start:g} to {end:g} s was cut to the recording, 0 to {last:g} s."
        repairs.append(Repair("overrun", sentence))
    return as_seizures(kept), repairs
