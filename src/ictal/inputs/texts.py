"""What users bring beside the cohort: descriptions to predict, clinical notes, and their own word lists."""

import os
import re
from pathlib import Path
from typing import Any

import pandas as pd

from ictal.cohorts import Cohort
from ictal.cohorts.cells import find_column, key
from ictal.cohorts.files import walk
from ictal.cohorts.grids import read_text
from ictal.cohorts.simulate import MARKER
from ictal.cohorts.tables import TABLES, read_table
from ictal.errors import IctalError, listed
from ictal.findings import Finding
from ictal.settings.tasks import TextSettings
from ictal.text.cleaning import Cleaner, Style

MOST_LETTERS = 100_000  # in one description: some thirty pages
MOST_BYTES = 20 * 2**20  # in one text file


def cleaner_for(language: str, style: Style, settings: TextSettings) -> Cleaner:
    """With the centre's own lists laid over the built-in ones."""
    abbreviations = _word_list(settings.abbreviations, "abbreviation", "meaning")
    lemmas = _word_list(settings.lemmas, "word", "lemma")
    try:
        return Cleaner.of(language, style, abbreviations=abbreviations, lemmas=lemmas)
    except IctalError as error:
        raise IctalError(f"{' or '.join(filter(None, (settings.abbreviations, settings.lemmas)))}: {error}") from None


def text_column(cohort: Cohort, name: str) -> str:
    if cohort.recordings is not None:
        raise IctalError(f"{cohort.source} holds EEG. This task needs a table with one seizure description in a row.")
    if (column := cohort.column(name)) is None:
        raise IctalError(
            f"{cohort.source} has no `{name}` column of descriptions; it has {listed(cohort.table.columns)}. "
            f"Call their column `{name}`, or in a study name it with --text COL."
        )
    return column


def typed_texts(cohort: Cohort, name: str) -> list[str]:
    """The descriptions as they were typed; empty where a cell is."""
    texts = cohort.table[text_column(cohort, name)].astype("str").fillna("").tolist()
    for line, text in zip(cohort.lines, texts, strict=True):
        if len(text) > MOST_LETTERS:
            raise IctalError(
                f"{cohort.source}, row {line}: the description has {len(text):,} letters, and the limit is "
                f"{MOST_LETTERS:,}. Give each seizure a row of its own, and check for a missing quotation mark."
            )
    return texts


def read_text_files(source: Any, column: str) -> Cohort | None:
    """A text file, a folder of them or a list of them, each one description. None for anything else."""
    if isinstance(source, list | tuple | pd.Series):
        are_files = len(source) and all(isinstance(item, str | os.PathLike) and os.path.isfile(item) for item in source)  # noqa: PTH113
        return _from_files("the files", {str(item): Path(item) for item in source}) if are_files else None
    files = _text_files(Path(source).expanduser(), column) if isinstance(source, str | os.PathLike) else {}
    return _from_files(str(source), files) if files else None


def read_notes(path: Path, patient_column: str, text_column: str) -> dict[str, str]:
    """Each patient's notes as one text, under the patient's ``key``."""
    if path.is_dir():
        names = [name for name in walk(path) if name.lower().endswith(".txt")]
        pairs = [(Path(name).parts[0] if "/" in name else Path(name).stem, _read(path / name)) for name in names]
    else:
        table = read_table(path, text=[patient_column])
        patient = find_column(table, patient_column, "patient")
        text = find_column(table, text_column, "text")
        if patient is None or text is None:
            raise IctalError(f"{path} has {listed(table.columns)}. Notes need the columns `patient` and `text`.")
        pairs = list(zip(table[patient].fillna(""), table[text].astype("str").fillna(""), strict=True))
    if not pairs:
        raise IctalError(f"{path} holds no notes. Give a table of them, or a folder of .txt files.")
    notes: dict[str, list[str]] = {}
    for owner, note in pairs:
        notes.setdefault(key(owner), []).append(note)
    return {owner: "\n\n".join(parts) for owner, parts in notes.items()}


def _word_list(path: str | None, left: str, right: str) -> dict[str, str]:
    if path is None:
        return {}
    table = read_table(path, text=(left, right))
    columns = [find_column(table, name) for name in (left, right)]
    if None in columns:
        raise IctalError(f"{path} begins with {listed(table.columns)}. Give it the header row `{left},{right}`.")
    pairs: dict[str, str] = {}
    for word, meaning in table[columns].dropna(subset=columns[0]).fillna("").itertuples(index=False):
        if key(pairs.setdefault(word.lower(), meaning)) != key(meaning):
            raise IctalError(f"{path} gives {word!r} as both {pairs[word.lower()]!r} and {meaning!r}. Keep one row.")
    return pairs


def _text_files(path: Path, column: str) -> dict[str, Path]:
    """The descriptions at ``path`` by name; none if it is a table, or a cohort's folder."""
    if os.path.isdir(path):  # noqa: PTH112 (Path's raises for a description given in place of a name)
        names = walk(path)
        if any(Path(name).stem.lower() == "cohort" and Path(name).suffix.lower() in TABLES for name in names):
            return {}
        files = {name: path / name for name in names if name.lower().endswith(".txt") and name != MARKER}
        return {name: file for name, file in files.items() if not _is_table(file, column)}
    is_text = path.suffix.lower() == ".txt" and os.path.isfile(path)  # noqa: PTH113
    return {path.name: path} if is_text and not _is_table(path, column) else {}


def _is_table(path: Path, column: str) -> bool:
    """Excel saves tables as .txt too."""
    header = re.split(r"[\t;,]", _read(path).lstrip().partition("\n")[0])
    return bool({key(column), "text"} & {key(cell.strip('"\r\ufeff')) for cell in header})


def _from_files(where: str, files: dict[str, Path]) -> Cohort:
    table = pd.DataFrame({"path": list(files), "text": [_read(path) for path in files.values()]})
    others = [name for name in walk(Path(where)) if name not in files] if Path(where).is_dir() else []
    message = f"Passed over as not being a description in a .txt file: {listed(others)}."
    findings = (Finding("excluded", message),) if others else ()
    return Cohort(where, "texts", table, findings=findings, lines=tuple(range(1, len(table) + 1)))


def _read(path: Path) -> str:
    if (size := path.stat().st_size) > MOST_BYTES:
        raise IctalError(f"{path} holds {size / 2**20:,.0f} MiB, and a text file may hold 20. Save a table as .csv.")
    return read_text(path)
