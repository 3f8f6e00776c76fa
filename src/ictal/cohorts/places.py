"""Where cohorts and annotations are looked for, and so where no output may go."""

import os
from pathlib import Path

from ictal import eeg
from ictal.cohorts.cohort import Cohort
from ictal.cohorts.layouts import CORPUS_FILES
from ictal.cohorts.layouts.hospitals import is_tusz_table
from ictal.cohorts.tables import TABLES

COHORT, SEIZURES = "cohort", "seizures"
TABLE_FILES = (*TABLES, ".txt")


def tables_like(folder: Path, stem: str) -> list[Path]:
    """The tables in ``folder`` whose name begins with ``stem``, in any format and letter case."""
    names = sorted(next(os.walk(folder), ("", [], []))[2])
    return [folder / name for name in names if name.casefold().startswith(stem) and name.lower().endswith(TABLE_FILES)]


def events_files(recording: Path) -> list[Path]:
    """The files that would hold a recording's events, the preferred one first."""
    stem = recording.stem.removesuffix("_eeg").removesuffix("_ieeg")
    paths = [recording.with_name(stem + ending) for ending in ("_events.tsv", ".csv_bi", ".csv")]
    return [path for path in paths if path.suffix != ".csv" or is_tusz_table(path)]


def would_be_read(path: Path, cohort: Cohort) -> bool:
    """Whether a file at ``path`` is, or would later be read as, a part of ``cohort`` or a list of other recordings."""
    path, source = Path(path).expanduser(), Path(cohort.source).expanduser().absolute()
    given = [recording.path for recording in cohort.recordings or ()]
    root = (source if source.is_dir() else source.parent).resolve()
    for target in {path.parent.resolve() / path.name, path.resolve()}:  # a link, and what it leads to
        folder = target.parent
        beside = [folder / name for name in next(os.walk(folder), ("", [], []))[2] if eeg.is_recording(folder / name)]
        own = [source, *given, *(file for recording in (*given, *beside) for file in events_files(recording))]
        if any(file.name.casefold() == target.name.casefold() and file.resolve().parent == folder for file in own):
            return True
        listed = any(table.stem.casefold() == COHORT for table in tables_like(folder, COHORT))
        holds = bool(beside) or listed or (folder == root and source.exists() and (bool(given) or source.is_dir()))
        if holds and target.stem.casefold() in (COHORT, SEIZURES) and target.suffix.lower() in TABLE_FILES:
            return True
        inside = bool(given) and source.is_dir() and folder.is_relative_to(root)
        if (holds or inside) and any(pattern.fullmatch(target.name) for pattern in CORPUS_FILES):
            return True
    return False
