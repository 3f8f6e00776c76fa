"""From a table of paths to a cohort: find each file, read its header, and name those that fail."""

import os
import re
import unicodedata
from functools import cache
from pathlib import Path, PurePosixPath

import pandas as pd

from ictal import eeg
from ictal.cohorts import cells
from ictal.cohorts.cohort import Cohort
from ictal.cohorts.columns import has_no_ids, standardised
from ictal.cohorts.series import read_series
from ictal.cohorts.tables import TABLES
from ictal.eeg.arrays import SUFFIXES as ARRAYS
from ictal.errors import IctalError, counted, listed
from ictal.findings import Finding
from ictal.progress import track
from ictal.settings.reading import ReadingSettings

MOST_FILES = 1_000_000
_MOST_EXPLAINED = 10


def walk(folder: Path) -> list[str]:
    """Every visible file below ``folder``, by its relative path. Links are followed, each folder once."""
    found: list[str] = []
    seen = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        prefix = "".join(f"{part}/" for part in Path(parent).relative_to(folder).parts)
        found += [prefix + name for name in names if not name.startswith((".", "~$"))]
        if len(found) > MOST_FILES:
            raise IctalError(f"{folder} holds over {MOST_FILES:,} files. Give the folder of the recordings itself.")
    return sorted(found)


def plain_path(text: str) -> str:
    """A path as typed on any system, with forward slashes."""
    return str(PurePosixPath(text.strip("\"' ").replace("\\", "/")))


def shown(path: str) -> str:
    """A path as a finding gives it. Reports are passed on, so of an absolute one that is the file's name."""
    text = plain_path(path)
    return text.rpartition("/")[2] if re.match(r"[/~]|[A-Za-z]:/", text) else text


class Finder:
    """Finds the file that a path in a table means, as Windows and macOS would: whatever its letter case."""

    def __init__(self, root: Path) -> None:
        self.root = root.absolute()
        self._entries, self._folder = cache(self._list), cache(self._spelled)

    def __call__(self, text: str) -> Path:
        return self._spelled(self.root / os.path.expanduser(self.local(text)))  # noqa: PTH111 (Path's may raise)

    def local(self, text: str) -> str:
        """The path itself, unless it is from another computer and its last folders are found below the root."""
        text = plain_path(text)
        if re.match(r"/|[A-Za-z]:/", text) and not os.path.lexists(text):
            parts = text.split("/")
            if parts[-2].casefold() == self.root.resolve().name.casefold():
                parts.insert(-1, ".")
            ends = (plain_path("/".join(parts[first:])) for first in range(1, len(parts) - 1))
            return next((end for end in ends if os.path.lexists(self._spelled(self.root / end.lstrip("/")))), text)
        return text

    def _spelled(self, path: Path) -> Path:
        if os.path.lexists(path) or len(path.parts) > 100:
            return path
        folder = self._folder(path.parent) if path.parent != path else path
        name = self._entries(folder).get(_folded(path.name), path.name)
        return folder / (path.name if folder != path.parent and os.path.lexists(folder / path.name) else name)

    @staticmethod
    def _list(folder: Path) -> dict[str, str]:
        names = next(os.walk(folder), ("", [], []))
        return {_folded(name): name for name in names[1] + names[2]}


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def assemble(where: str, layout: str, root: Path, table: pd.DataFrame, settings: ReadingSettings) -> Cohort:
    """Read the header of each row's ``path``. ``table`` is indexed by row number."""
    table = standardised(table, where, settings)
    findings = []
    if (blank := table["path"].isna()).any():
        rows = listed(table.index[blank])
        findings.append(Finding("excluded", f"{shown(where)}: left out for having no path: row {rows}."))
        table = table[~blank]
    find = Finder(root)
    table = table.assign(path=table["path"].map(find.local))
    files = table["path"].map(find)
    table, repeats = _without_repeats(where, table, files)
    recordings, absent, failures = {}, [], []
    for line, name in track(table["path"].items(), "Reading headers" if len(table) > 200 else None, len(table)):
        if not os.path.exists(files[line]):  # noqa: PTH110 (Path's raises for a name that is too long)
            absent.append(shown(name))
            continue
        try:
            recordings[line] = _read(where, files[line], table.loc[line], settings)
        except IctalError as error:
            message = str(error).replace(str(files[line]), shown(name))
            for folder in (files[line].parent.resolve(), files[line].parent):  # before the names of companion files
                message = message.replace(f"{folder}{os.sep}", "")
            failures.append((shown(name), message))
    findings += repeats + _exclusions(absent, failures)
    if not recordings:
        causes = " ".join(finding.message for finding in findings[:3]) or "It lists no file."
        raise IctalError(f"No recording of {where} can be read. {causes} Paths start from {root.resolve()}.")
    table = table.loc[list(recordings)]
    return with_recordings(where, layout, table, tuple(recordings.values()), settings).noting(*findings)


def _read(where: str, file: Path, row: pd.Series, settings: ReadingSettings) -> eeg.Recording:
    if file.suffix.lower() in TABLES:
        return read_series(file, row.index)
    rate = next((value for name, value in row.dropna().items() if cells.key(name) == "sfreq"), None)
    if isinstance(rate, str) and file.suffix.lower() in ARRAYS:
        if not re.fullmatch(r"\d+\.?\d*", number := rate.lower().removesuffix("hz").strip()):
            raise IctalError(f"{shown(where)}, row {row.name}: sfreq is {rate!r}. Write the rate in Hz, such as 256.")
        rate = float(number)
    return eeg.read(file, settings, sfreq=rate)


def with_recordings(
    where: str, layout: str, table: pd.DataFrame, recordings: tuple[eeg.Recording, ...], settings: ReadingSettings
) -> Cohort:
    starts = pd.Series([recording.start for recording in recordings], table.index, "datetime64[us]")
    if "start" in table:
        given = table["start"]
        if (given.dropna() == given.dropna().dt.normalize()).all():  # dates alone: the clock is the header's
            given = given + (starts - starts.dt.normalize()).fillna(pd.Timedelta(0))
        starts = given.fillna(starts)
    return Cohort(
        where,
        layout,
        table.assign(start=starts).reset_index(drop=True),
        recordings,
        seizures=(None,) * len(table),
        lines=tuple(table.index.tolist()),
        anonymous=has_no_ids(settings),
    )


def _without_repeats(where: str, table: pd.DataFrame, files: pd.Series) -> tuple[pd.DataFrame, list[Finding]]:
    same = table.assign(path=files.map(os.path.normpath))
    repeated = same.duplicated()
    # Parts of one long file, such as its wake and its sleep, may have a row each if they agree on whose it is.
    part = cells.find_column(table, "start_s")
    whose = [name for name in ("path", "patient", "label", "split") if name in same]
    repeated_part = same.duplicated(whose) & ~same.duplicated(["path", part]) if part else False
    if (clash := ~(repeated | repeated_part) & same["path"].duplicated()).any():
        line = clash.idxmax()
        first = (same["path"] == same["path"][line]).idxmax()
        raise IctalError(
            f"{where}, rows {first} and {line}: {table['path'][line]} is listed twice, with different values. "
            "Keep one row for each recording."
        )
    message = f"{shown(where)} repeats the row of {listed(map(shown, table['path'][repeated]))}; each was read once."
    return table[~repeated], [Finding("repaired", message)] if repeated.any() else []


def _exclusions(absent: list[str], failures: list[tuple[str, str]]) -> list[Finding]:
    messages = [f"Left out: {message}" for _, message in failures[:_MOST_EXPLAINED]]
    if rest := [name for name, _ in failures[_MOST_EXPLAINED:]]:
        messages.append(
            f"Also left out as unreadable, {counted(len(rest), 'file')}: {listed(rest, 200)}. "
            "`ictal inspect` on a file gives the cause."
        )
    if absent:
        names = listed(absent, 20 if len(absent) <= 20 else 5)  # a partial download lacks hundreds
        messages.append(f"Left out as listed but absent, {counted(len(absent), 'file')}: {names}.")
    return [Finding("excluded", message) for message in messages]
