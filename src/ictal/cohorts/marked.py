"""The seizures that someone marked in a set of recordings, read for scoring against another such set."""

import os
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from math import inf
from pathlib import Path, PurePosixPath

from ictal.cohorts import cells, files, read_cohort
from ictal.cohorts.cohort import Seizures
from ictal.cohorts.events import BACKGROUND, marks_in, row_types, stated_start
from ictal.cohorts.grids import read_text
from ictal.cohorts.layouts import bids
from ictal.cohorts.layouts.hospitals import TUH_NAME, is_tusz_table
from ictal.cohorts.marks import TIMELESS, labels_of
from ictal.cohorts.notes import Reading, Vocabulary, vocabulary
from ictal.cohorts.places import COHORT, SEIZURES, TABLE_FILES, tables_like
from ictal.cohorts.tables import read_numbered
from ictal.cohorts.times import Clock, time_columns
from ictal.errors import IctalError, counted, listed
from ictal.findings import Finding
from ictal.settings.reading import ReadingSettings

_EVENT_FILES = (".tsv", ".csv_bi")
_PATIENT = re.compile(rf"(sub-[A-Za-z0-9]+)|\b{TUH_NAME}|\b(chb\d\d)[a-z]?_\d|\b(PN\d\d)-\d")


@dataclass(frozen=True)
class Marked:
    """One recording. ``name`` is its path without the suffix; ``where`` names the source in findings."""

    name: str
    where: str
    seizures: Seizures
    doubtful: Seizures = ()
    end_s: float | None = None
    patient: str | None = None
    recorded_s: float | None = None
    others: tuple[int, ...] = ()  # the rows of other kinds of event


def read_marked(source: str | os.PathLike[str], settings: ReadingSettings, detections: bool = False) -> list[Marked]:
    """An events file, a table of events with a ``path`` column, a folder of events files, or a cohort.

    With ``detections``, a program's detections in a table count as seizures.
    """
    path, words = Path(source).expanduser(), vocabulary(settings)
    if not path.exists():
        raise IctalError(f"{source} does not exist. Give an events.tsv, a folder of them, or a cohort.")
    if path.is_dir():
        names = _events_files(path)
        listed_in = [table for stem in (COHORT, SEIZURES) for table in tables_like(path, stem)]
        if not names or any(table.stem.casefold() in (COHORT, SEIZURES) for table in listed_in):
            return _from_cohort(path, settings)
        return [one for name in names for one in _from_table(path / name, name, words, detections)]
    if path.suffix.lower() not in (*TABLE_FILES, *_EVENT_FILES):
        return _from_cohort(path, settings)
    table = read_numbered(path)
    if cells.find_column(table, "path") and not (any(time_columns(table)[1:]) or cells.find_column(table, "onset")):
        return _from_cohort(path, settings)
    return _from_table(path, path.name, words, detections)


def _events_files(folder: Path) -> list[str]:
    """TUSZ's ``.csv`` gives the events of its ``.csv_bi`` again, channel by channel."""
    found = files.walk(folder)
    names = {name for name in found if name.lower().endswith(_EVENT_FILES) and not bids.TABLES.fullmatch(_last(name))}
    alone = [name for name in found if name.endswith(".csv") and f"{name}_bi" not in names]
    return sorted([*names, *(name for name in alone if is_tusz_table(folder / name))])


def paired(reference: list[Marked], hypothesis: list[Marked]) -> tuple[list[tuple[Marked, Marked]], list[Finding]]:
    """Each reference recording with its hypothesis: by path, else by file name. Two single ones always pair."""
    if len(reference) == len(hypothesis) == 1:
        return [(reference[0], hypothesis[0])], []
    for side in (reference, hypothesis):
        counts = Counter(one.name for one in side)
        if twice := [one.where for one in side if counts[one.name] > 1]:
            raise IctalError(f"{listed(twice, 2)} describe the same recording. Keep one of them.")
    waiting = {one.name: one for one in hypothesis}
    names = Counter(_last(one.name) for one in reference), Counter(map(_last, waiting))
    by_file = {_last(name): name for name in waiting if names[0][_last(name)] == names[1][_last(name)] == 1}
    found = [
        waiting.pop(one.name if one.name in waiting else by_file.get(_last(one.name), ""), None) for one in reference
    ]
    if not any(found):
        raise IctalError(
            f"No recording of the hypothesis ({listed(waiting, 3)}) is named like one of the reference "
            f"({listed((one.name for one in reference), 3)}). Give the same recordings the same file names."
        )
    findings = []
    if silent := [files.shown(one.name) for one, other in zip(reference, found, strict=True) if not other]:
        message = f"The hypothesis lacks {counted(len(silent), 'recording')}, scored as having no detection"
        findings.append(Finding("missing_hypothesis", f"{message}: {listed(silent)}.", serious=True))
    if waiting:
        message = f"The reference lacks {counted(len(waiting), 'recording')}, which could not be scored"
        findings.append(Finding("excluded", f"{message}: {listed(map(files.shown, waiting))}.", serious=True))
    return [
        (one, other or replace(one, seizures=(), doubtful=(), others=()))
        for one, other in zip(reference, found, strict=True)
    ], findings


def _from_table(path: Path, name: str, words: Vocabulary, detections: bool) -> list[Marked]:
    table = read_numbered(path)
    types = row_types(table, words, listed=path.stem.casefold() == SEIZURES, untyped=True)
    if detections:
        types |= {line: (text, Reading.SEIZURE) for line, (text, own) in types.items() if own is Reading.DETECTED}
    column, owner, length = (cells.find_column(table, role) for role in ("path", "patient", "recordingDuration"))
    owners = table[owner].dropna().to_dict() if owner else {}
    lengths = cells.seconds(table[length], str(path)).dropna().to_dict() if length else {}
    lines: dict[str, list[int]] = defaultdict(list) if column and len(table) else {name: list(table.index)}
    for line, own in table[column].items() if column else ():
        if isinstance(own, str):
            lines[own].append(line)
        elif types[line][1] not in TIMELESS:
            raise IctalError(f"{path}, row {line}: the path is empty. Name the recording in every row.")
    start, stated_s = (None, None) if column else (stated_start(table), _stated_length_s(path))
    clocks = {line: Clock(start, lengths.get(line, stated_s or inf)) for line in table.index}
    marks, marked = marks_in(table, str(path), types, clocks), []
    unscored = [Reading.UNCLEAR, Reading.NOTHING, *([Reading.DOUBTFUL, Reading.MAYBE_START] if detections else [])]
    for own, rows in lines.items():
        labels = labels_of((marks[line] for line in rows), nominal_s=0)
        unknown = (line for line in rows if types[line][1] in unscored)
        marked.append(
            Marked(
                _stem(own),
                f"{name} ({files.shown(own)})" if column else name,
                labels.seizures,
                labels.doubtful,
                next((lengths[line] for line in rows if line in lengths), stated_s),
                next((owners[line] for line in rows if line in owners), _patient(own)),
                others=tuple(line for line in unknown if cells.key(types[line][0]) != BACKGROUND),
            )
        )
    return marked


def _stated_length_s(path: Path) -> float | None:
    """From TUSZ's comment ``# duration = 300.00 secs``."""
    text = read_text(path) if path.suffix.lower() in (".csv", ".csv_bi") else ""
    stated = re.search(r"(?im)^\W*duration *= *(\d+(?:\.\d+)?) *s", text[:4096])
    return float(stated[1]) if stated else None


def _patient(path: str) -> str | None:
    """The patient in a file name of BIDS, TUSZ, CHB-MIT or Siena."""
    found = _PATIENT.search(path)
    return found and found[found.lastindex or 0]


def _from_cohort(path: Path, settings: ReadingSettings) -> list[Marked]:
    cohort = read_cohort(path, settings)
    names = cohort.table.reindex(columns=["path", "patient"]).to_numpy(object, na_value=None)
    rows = zip(names, cohort.recordings or (), cohort.seizures or (), cohort.doubtful or (), strict=False)
    marked = [
        Marked(
            _stem(name),
            files.shown(name),
            own,
            doubtful,
            one.segments[-1][1],
            patient or _patient(name),
            one.duration_s,
        )
        for (name, patient), one, own, doubtful in rows
        if own is not None
    ]
    if not marked:
        raise IctalError(
            f"{path} holds no events file and no annotated recording. Give an events.tsv or a folder of them."
        )
    return marked


def _stem(path: str) -> str:
    """``sub-01/run-1_eeg.edf`` and ``sub-01/run-1_events.tsv`` are one recording."""
    return re.sub(r"(_i?eeg)?(_events)?(\.[A-Za-z_]\w*)?$", "", files.plain_path(path), count=1)


def _last(name: str) -> str:
    return PurePosixPath(name).name.casefold()
