"""Recognise what a user points at, and read it as a cohort."""

import json
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ictal import eeg
from ictal.cohorts import cells, files, places, reviews, seizures
from ictal.cohorts.cohort import Cohort, Seizures
from ictal.cohorts.columns import (
    DOUBTFUL_TIMES,
    NO_FEATURES,
    RECORDING_START,
    SEIZURE_TIMES,
    has_no_ids,
    measured_columns,
    similar_labels,
    standardised,
    text_columns,
)
from ictal.cohorts.layouts import FOLDER_LAYOUTS, LISTED_LAYOUTS, TABLE_LAYOUTS
from ictal.cohorts.notes import Vocabulary, vocabulary
from ictal.cohorts.series import is_series, read_series, series_of, usual_step
from ictal.cohorts.tables import TABLES, UNNAMED, read_noted, read_table, tidy
from ictal.eeg.arrays import SUFFIXES as ARRAYS
from ictal.eeg.arrays import read_segments
from ictal.errors import IctalError, counted, listed
from ictal.findings import Finding
from ictal.settings.reading import ReadingSettings
from ictal.settings.signals import SignalSettings

_MOST_REPAIRS = 20


class Segments(NamedTuple):
    """MNE ``Epochs`` or an array, with a label and a patient for each segment where they are known."""

    values: Any
    labels: Any = None
    patients: Any = None


def read_cohort(
    source: Any, settings: ReadingSettings, signal: SignalSettings | None = None, *, series: bool = False
) -> Cohort:
    """Read a folder, a table, a DataFrame, ``Segments`` or one recording (a path, a ``Recording`` or an MNE ``Raw``).

    With ``series``, a lone table that could be one series of features is read as that.
    """
    folder = None  # where a list of seizures is looked for
    if isinstance(source, pd.DataFrame):
        cohort = _from_table("the DataFrame", None, tidy(source, "The DataFrame", text_columns(settings)), settings)
    elif isinstance(source, Segments | np.ndarray) or hasattr(source, "event_id"):
        cohort = _from_segments(source if isinstance(source, Segments) else Segments(source), settings)
    elif not isinstance(source, str | os.PathLike):
        cohort = _from_recording(eeg.read(source), settings)
    elif (path := Path(source).expanduser()).is_dir():
        cohort, folder = _from_folder(path, settings), path
    elif not path.exists():
        raise IctalError(f"{source} does not exist. Give a folder, a table or a recording.")
    elif series and is_series(path):
        cohort = _from_recording(read_series(path), settings)
    elif path.suffix.lower() in TABLES or (path.suffix.lower() == ".txt" and _has_words(path)):
        cohort, folder = _from_table_file(path, settings), path.parent
    else:
        cohort = replace(_from_file(path, settings), source=str(path))
    cohort = cohort.noting(*similar_labels(cohort.table, settings))
    if cohort.recordings is None:
        return cohort
    if signal:
        chosen = (eeg.as_set(one, signal.electrodes, signal.channels or ()) for one in cohort.recordings)
        cohort = replace(cohort, recordings=tuple(chosen))
    return _annotated(cohort, folder, settings)


def as_series(cohort: Cohort, settings: ReadingSettings) -> Cohort:
    """A table of windows, such as ``ictal features`` writes, as a series for each ``recording``. Else unchanged."""
    table, source = cohort.table, Path(cohort.source)
    if cohort.recordings is not None or "start" not in table or table["start"].dtype.kind not in "iuf":
        return cohort
    table = table.set_axis(cohort.lines).assign(path=table["recording"].array if "recording" in table else source.name)
    table["path"] = table["path"].mask(
        cohort.tested & table["path"].isin(table["path"][~cohort.tested]), "test: " + table["path"]
    )
    free = [name for name in table.select_dtypes("number") if name not in NO_FEATURES]
    measured, steps = measured_columns(table, free), table.groupby("path")["start"].diff().abs()
    if not (steps > 0).any():
        return cohort
    step_s, parts = usual_step(steps[steps > 0].to_numpy()), table.groupby("path", sort=False)[["start", *measured]]
    recordings = tuple(series_of(part, source.parent.absolute() / path, step_s) for path, part in parts)
    rows = table.drop(columns=["start", "recording", *measured], errors="ignore").drop_duplicates("path")
    if RECORDING_START in rows:
        rows["start"] = cells.datetimes(rows.pop(RECORDING_START), cohort.source)
    made = files.with_recordings(cohort.source, "series", rows, recordings, settings).noting(*cohort.findings)
    if SEIZURE_TIMES not in rows:
        return _annotated(made, source.parent if source.is_file() else None, settings)
    known, doubtful = (tuple(_spans(rows, name, cohort.source)) for name in (SEIZURE_TIMES, DOUBTFUL_TIMES))
    table = made.table.drop(columns=[SEIZURE_TIMES, DOUBTFUL_TIMES], errors="ignore")
    return replace(made, table=table, seizures=known, doubtful=tuple(own or () for own in doubtful))


def _spans(rows: pd.DataFrame, name: str, where: str) -> Iterator[Seizures | None]:
    for line, text in rows.reindex(columns=[name])[name].items():
        try:
            yield None if pd.isna(text) else tuple((float(start), float(end)) for start, end in json.loads(text))
        except (ValueError, TypeError):
            raise IctalError(f"{where}, row {line}: {name} is {text!r}. Write seconds, as [[120, 150]].") from None


def _from_segments(segments: Segments, settings: ReadingSettings) -> Cohort:
    """Epochs bring the columns of their ``metadata``, and their events' names as labels."""
    recordings, values = read_segments(segments.values, settings), segments.values
    table = pd.DataFrame(getattr(values, "metadata", None)).reset_index(drop=True).reindex(range(len(recordings)))
    if hasattr(values, "event_id") and not cells.find_column(table, "label"):
        table["label"] = pd.Series(values.events[:, 2]).map({code: name for name, code in values.event_id.items()})
    for name, given in (("label", segments.labels), ("patient", segments.patients)):
        if given is not None and np.shape(given) != (len(table),):
            raise IctalError(f"There are {len(table):,} segments, and `{name}s` has the shape {np.shape(given)}.")
        if given is not None:
            table[cells.find_column(table, name) or name] = list(given)
    table["path"] = [recording.path.name for recording in recordings]
    table = standardised(tidy(table, "The segments", text_columns(settings)), "the segments", settings)
    return replace(files.with_recordings("the segments", "segments", table, recordings, settings), presegmented=True)


def _annotated(cohort: Cohort, folder: Path | None, settings: ReadingSettings) -> Cohort:
    words = vocabulary(settings)
    cohort = seizures.completed(_with_list(cohort, folder, words) if folder else cohort, words)
    cohort = reviews.with_reviews(cohort) if settings.reviews else cohort
    named = replace(cohort, table=cohort.table.assign(path=cohort.table["path"].map(files.shown)))
    return cohort.noting(*_repairs(named))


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
    recording = eeg.read(path, settings)
    name, folder = recording.path.name, recording.path.parent
    if path.suffix == ".edf":
        found = [name, *(file.name for file in folder.glob("*.txt"))]
        for layout in LISTED_LAYOUTS:
            if (cohort := layout(folder, found, settings)) and name in cohort.table["path"].tolist():
                return replace(cohort.take(cohort.table["path"] == name), findings=())
    return _from_recording(recording, settings)


def _from_folder(folder: Path, settings: ReadingSettings) -> Cohort:
    tables, findings = _named(folder, places.COHORT)
    if tables:
        message = f"{tables[0].name} was read, and not {listed(table.name for table in tables[1:])}, which differs."
        if any(not _same(tables[0], other) for other in tables[1:]):
            findings.append(Finding("excluded", f"{message} Keep only the current one.", serious=True))
        return _from_table_file(tables[0], settings).noting(*findings)
    found = files.walk(folder)
    for layout in FOLDER_LAYOUTS:
        if cohort := layout(folder, found, settings):
            return cohort
    names = [name for name in found if Path(name).suffix.lower() in TABLES and "/" not in name]
    paths = [name for name in found if eeg.is_recording(folder / name)]
    if not paths and (len(names) != 1 or Path(names[0]).stem.casefold() == places.SEIZURES):
        paths = [name for name in found if Path(name).suffix.lower() in ARRAYS or is_series(folder / name)]
    if paths:
        listing = pd.DataFrame({"path": paths}, index=range(1, len(paths) + 1))
        return files.assemble(str(folder), "folder", folder, listing, settings)
    if len(names) == 1:
        return _from_table_file(folder / names[0], settings)
    if names:
        raise IctalError(f"{folder} holds several tables ({listed(names)}). Give the one to read.")
    raise IctalError(f"{folder} holds no recording and no table. Give the folder with the EDF files or cohort.csv.")


def _named(folder: Path, stem: str) -> tuple[list[Path], list[Finding]]:
    """The tables in ``folder`` with this name, a CSV first; and a word on those named like ``seizures_new.csv``."""
    like = places.tables_like(folder, stem)
    found = [path for path in like if path.stem.casefold() == stem]
    found.sort(key=lambda path: path.suffix.lower() != ".csv")
    # A workbook and the CSV saved from it often lie side by side.
    if len(found) > 1 and found[0].suffix.lower() != ".csv":
        raise IctalError(f"{folder} holds {listed(path.name for path in found)}. Keep only one of them there.")
    others = [path.name for path in like if path not in found and path.suffix.lower() in TABLES]
    message = f"Passed over {listed(others)}: only a table that is called {stem} is read."
    return found, [Finding("excluded", message)] if others else []


def _same(first: Path, second: Path) -> bool:
    try:
        one, other = (read_table(path).map(cells.as_text) for path in (first, second))
    except IctalError:
        return False
    return bool(one.equals(other))


def _with_list(cohort: Cohort, folder: Path, words: Vocabulary) -> Cohort:
    tables, findings = _named(folder, places.SEIZURES)
    if not tables:
        return cohort.noting(*findings)
    result = seizures.from_table(cohort, tables[0], words)
    for table in tables[1:]:
        other = seizures.from_table(cohort, table, replace(words, seen=Counter()))
        if (other.seizures, other.doubtful) != (result.seizures, result.doubtful):
            raise IctalError(f"{tables[0]} and {table.name} list different seizures. Keep only the current one there.")
    return result.noting(*findings)


def _from_table_file(path: Path, settings: ReadingSettings) -> Cohort:
    table, findings = read_noted(path, text_columns(settings))
    return _from_table(str(path), path.parent, table, settings).noting(*findings)


def _from_table(where: str, folder: Path | None, table: pd.DataFrame, settings: ReadingSettings) -> Cohort:
    if table.empty:
        raise IctalError(f"{where} has no row below its header. Add one for each recording or sample.")
    if cells.find_column(table, "path"):
        return files.assemble(where, "cohort", folder or Path(), table, settings)
    if folder and cells.find_column(table, "recordname") and Path(where).name == "Labels.csv":
        return _from_folder(folder, settings)
    layout, anonymous, findings = "table", has_no_ids(settings), []
    for name, recognise in TABLE_LAYOUTS.items():
        if (known := recognise(table, settings)) is not None:
            layout, anonymous, table = name, True, known
    if unnamed := [name for name in table.columns if name.startswith(UNNAMED)]:
        # Row numbers, as pandas and R save them, would tell a model the class of a sorted table.
        table = table.drop(columns=unnamed)
        message = f"{files.shown(where)}: left out {counted(len(unnamed), 'column')} without a name."
        findings.append(Finding("excluded", message))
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
