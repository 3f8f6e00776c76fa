"""The seizures that someone marked in a set of recordings, read for scoring against another such set."""

import os
import re
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

import pandas as pd

from ictal.cohorts import cells, files, read_cohort
from ictal.cohorts.cohort import Seizures
from ictal.cohorts.events import Events, events_in, spans
from ictal.cohorts.tables import TABLES, read_numbered
from ictal.errors import IctalError, counted, listed
from ictal.findings import Finding
from ictal.settings.reading import ReadingSettings

_EVENT_FILES = (".tsv", ".csv_bi")
_OTHER_BIDS_TABLE = re.compile(r"(participants|_scans|_sessions|_channels|_electrodes)\.tsv$")


@dataclass(frozen=True)
class Marked:
    """One recording. ``name`` is its path without the suffix; ``where`` names the source in messages."""

    name: str
    where: str
    seizures: Seizures
    end_s: float | None = None
    patient: str | None = None
    recorded_s: float | None = None
    others: tuple[int, ...] = ()  # the rows of other kinds of event


def read_marked(source: str | os.PathLike[str]) -> list[Marked]:
    """An events file, a table of events with a ``path`` column, a folder of events files, or a cohort."""
    path = Path(source).expanduser()
    if not path.exists():
        raise IctalError(f"{source} does not exist. Give an events.tsv, a folder of them, or a cohort.")
    if path.is_dir():
        found = files.walk(path)
        tables = [name for name in found if name.lower().endswith(_EVENT_FILES) and not _OTHER_BIDS_TABLE.search(name)]
        if not tables or any(name.lower().startswith(("cohort.", "seizures.")) for name in found):
            return _from_cohort(path)
        return [one for name in tables for one in _from_table(read_numbered(path / name), path / name, name)]
    if path.suffix.lower() not in (*TABLES, *_EVENT_FILES, ".txt"):
        return _from_cohort(path)
    table = read_numbered(path)
    listing = cells.find_column(table, "path") and not cells.find_column(table, "onset", "duration", "end")
    return _from_cohort(path) if listing else _from_table(table, path, path.name)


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
    if silent := [one.name for one, other in zip(reference, found, strict=True) if not other]:
        message = f"The hypothesis lacks {counted(len(silent), 'recording')}, scored as having no detection"
        findings.append(Finding("missing_hypothesis", f"{message}: {listed(silent)}.", serious=True))
    if waiting:
        message = f"The reference lacks {counted(len(waiting), 'recording')}, which could not be scored"
        findings.append(Finding("excluded", f"{message}: {listed(waiting)}.", serious=True))
    return [
        (one, other or replace(one, seizures=(), others=())) for one, other in zip(reference, found, strict=True)
    ], findings


def _from_table(table: pd.DataFrame, path: Path, name: str) -> list[Marked]:
    column, owner = cells.find_column(table, "path"), cells.find_column(table, "patient")
    if column and (empty := table[column].isna()).any():
        raise IctalError(f"{path}, row {empty.idxmax()}: the path is empty. Name the recording in every row.")
    table = table.drop(columns=cells.find_column(table, "dateTime") or [])  # no score needs it, however it is written
    marked = []
    for own, rows in table.groupby(column, sort=False) if column and len(table) else [(name, table)]:
        events, own = events_in(rows, str(path)), _stem(own)
        subject = re.search(r"sub-[A-Za-z0-9]+", own)
        patient = next(iter(rows[owner].dropna()), None) if owner else subject and subject[0]
        where = f"{path} ({own})" if column else str(path)
        marked.append(
            Marked(own, where, events.seizures, events.duration_s, patient, others=_others(rows, events, where))
        )
    return marked


def _others(rows: pd.DataFrame, events: Events, where: str) -> tuple[int, ...]:
    """The numbers of the rows that mark neither a seizure nor background."""
    onsets = spans(rows, where)[0].dropna()
    unused = [row for row, onset in onsets.items() if not any(a <= onset <= b for a, b in events.seizures)]
    return tuple(row for row in unused if "bckg" not in map(cells.key, map(cells.as_text, rows.loc[row])))


def _from_cohort(path: Path) -> list[Marked]:
    cohort = read_cohort(path, ReadingSettings())
    names = cohort.table.reindex(columns=["path", "patient"]).to_numpy(object, na_value=None)
    marked = [
        Marked(_stem(name), str(recording.path), own, recording.segments[-1][1], patient, recording.duration_s)
        for (name, patient), recording, own in zip(names, cohort.recordings or (), cohort.seizures or (), strict=False)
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
