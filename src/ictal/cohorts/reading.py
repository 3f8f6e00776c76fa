"""Recognise what a user points at, and read it as a cohort."""

import os
import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from ictal import eeg
from ictal.cohorts import cells, files, places, seizures
from ictal.cohorts.cohort import Cohort
from ictal.cohorts.columns import has_no_ids, standardised, text_columns
from ictal.cohorts.layouts import FOLDER_LAYOUTS, LISTED_LAYOUTS, TABLE_LAYOUTS
from ictal.cohorts.tables import TABLES, UNNAMED, read_numbered, tidy
from ictal.errors import IctalError, counted, listed
from ictal.findings import Finding
from ictal.settings.reading import ReadingSettings

_MOST_REPAIRS = 20


def read_cohort(source: Any, settings: ReadingSettings) -> Cohort:
    """Read a folder, a table, a DataFrame or one recording (a path, a ``Recording`` or an MNE ``Raw``)."""
    if isinstance(source, pd.DataFrame):
        cohort = _from_table("the DataFrame", None, tidy(source, "The DataFrame", text_columns(settings)), settings)
    elif not isinstance(source, str | os.PathLike):
        cohort = _from_recording(eeg.read(source), settings)
    elif (path := Path(source).expanduser()).is_dir():
        cohort = _from_folder(path, settings)
    elif not path.exists():
        raise IctalError(f"{source} does not exist. Give a folder, a table or a recording.")
    elif path.suffix.lower() in TABLES or (path.suffix.lower() == ".txt" and _has_words(path)):
        cohort = _from_table(str(path), path.parent, read_numbered(path, text_columns(settings)), settings)
    else:
        cohort = replace(_from_file(path, settings), source=str(path))
    if cohort.recordings is None:
        return cohort
    cohort = seizures.completed(cohort, settings)
    return cohort.noting(*_repairs(cohort))


def _has_words(path: Path) -> bool:
    """Whether a .txt file is a table, as Excel saves one, and not a Bonn segment."""
    with path.open("rb") as file:
        return bool(re.search(rb"[A-Za-z]", file.readline(4096)))


def _from_recording(recording: eeg.Recording, settings: ReadingSettings) -> Cohort:
    table = pd.DataFrame({"path": [recording.path.name]}, index=[1])
    cohort = files.with_recordings(str(recording.path), "recording", table, (recording,), settings)
    return replace(cohort, presegmented=recording.path.suffix.lower() == ".txt")


def _from_file(path: Path, settings: ReadingSettings) -> Cohort:
    """One recording, with what a corpus's list beside it says of it."""
    recording = eeg.read(path)
    name, folder = recording.path.name, recording.path.parent
    if path.suffix == ".edf":
        found = [name, *(file.name for file in folder.glob("*.txt"))]
        for layout in LISTED_LAYOUTS:
            if (cohort := layout(folder, found, settings)) and name in cohort.table["path"].tolist():
                return replace(cohort.take(cohort.table["path"] == name), findings=())
    return _from_recording(recording, settings)


def _from_folder(folder: Path, settings: ReadingSettings) -> Cohort:
    if table := _named(folder, places.COHORT):
        return _from_table(str(table), folder, read_numbered(table, text_columns(settings)), settings)
    found = files.walk(folder)
    for layout in FOLDER_LAYOUTS:
        if cohort := layout(folder, found, settings):
            return cohort
    if paths := [name for name in found if eeg.is_recording(folder / name)]:
        listing = pd.DataFrame({"path": paths}, index=range(1, len(paths) + 1))
        return _with_list(files.assemble(str(folder), "folder", folder, listing, settings), folder)
    tables = [name for name in found if Path(name).suffix.lower() in TABLES and "/" not in name]
    if len(tables) == 1:
        return read_cohort(folder / tables[0], settings)
    if tables:
        raise IctalError(f"{folder} holds several tables ({listed(tables)}). Give the one to read.")
    raise IctalError(f"{folder} holds no recording and no table. Give the folder with the EDF files or cohort.csv.")


def _named(folder: Path, stem: str) -> Path | None:
    """The table in ``folder`` with this name, in any format."""
    found = [path for path in places.tables_like(folder, stem) if path.stem.casefold() == stem]
    # A workbook and the CSV saved from it often lie side by side.
    found = [path for path in found if path.suffix.lower() == ".csv"] or found
    if len(found) > 1:
        raise IctalError(f"{folder} holds {listed(path.name for path in found)}. Keep only one of them there.")
    return next(iter(found), None)


def _with_list(cohort: Cohort, folder: Path | None) -> Cohort:
    table = _named(folder, places.SEIZURES) if folder else None
    return seizures.from_table(cohort, table) if table else cohort


def _from_table(where: str, folder: Path | None, table: pd.DataFrame, settings: ReadingSettings) -> Cohort:
    if table.empty:
        raise IctalError(f"{where} has no row below its header. Add one for each recording or sample.")
    if cells.find_column(table, "path"):
        return _with_list(files.assemble(where, "cohort", folder or Path(), table, settings), folder)
    if folder and cells.find_column(table, "recordname") and Path(where).name == "Labels.csv":
        return _from_folder(folder, settings)
    layout, anonymous, findings = "table", has_no_ids(settings), []
    for name, recognise in TABLE_LAYOUTS.items():
        if (known := recognise(table, settings)) is not None:
            layout, anonymous, table = name, True, known
    if unnamed := [name for name in table.columns if name.startswith(UNNAMED)]:
        # Row numbers, as pandas and R save them, would tell a model the class of a sorted table.
        table = table.drop(columns=unnamed)
        findings.append(Finding("excluded", f"{where}: left out {counted(len(unnamed), 'column')} without a name."))
    table = standardised(table, where, settings)
    if "block" not in table and (source := cells.find_column(table, "recording")):
        table = table.assign(block=table[source])
    lines = tuple(table.index.tolist())
    return Cohort(where, layout, table.reset_index(drop=True), None, None, tuple(findings), lines, anonymous)


def _repairs(cohort: Cohort) -> list[Finding]:
    """One finding for each kind of repair. Lists that end the same sentence are joined."""
    kinds: dict[tuple[str, str], list[tuple[str, eeg.Repair]]] = defaultdict(list)
    for path, recording in zip(cohort.table["path"], cohort.recordings or (), strict=True):
        for repair in recording.repairs:
            kinds[repair.kind, repair.sentence if repair.items else ""].append((path, repair))
    findings = []
    for cases in kinds.values():
        paths, first = list(dict.fromkeys(path for path, _ in cases)), cases[0][1]
        where = paths[0] if len(paths) == 1 else f"{counted(len(paths), 'file')} ({listed(paths, 5)})"
        if all(repair.sentence == first.sentence for _, repair in cases):
            items = dict.fromkeys(item for _, repair in cases for item in repair.items)
            message = f"In {where}: {replace(first, items=tuple(items))}"
        else:
            message = f"In {where}, as in the first: {first}"
        findings.append(Finding("repaired", message))
    if rest := findings[_MOST_REPAIRS:]:
        more = Finding("repaired", f"There are {len(rest):,} more repairs, which `ictal inspect --json` lists.")
        return [*findings[:_MOST_REPAIRS], more]
    return findings
