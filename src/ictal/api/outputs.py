"""Where a command may write, and a model's answers as files. No output takes the place of a user's data."""

import os
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from ictal.cohorts import Cohort, would_be_read
from ictal.cohorts.places import events_files
from ictal.cohorts.tables import WRITABLE, write_table
from ictal.decisions.events import Events
from ictal.errors import IctalError, listed
from ictal.files import check_writable
from ictal.inputs.base import recordings_of
from ictal.inputs.usual import POOR


def check_output(
    out: str | Path, overwrite: bool, cohort: Cohort | None = None, kept: Iterable[Path] = (), folders: bool = False
) -> Path:
    """Refuse an output that cannot be written, or that would lose a file or be read as part of the input.

    Without the ``cohort``, only what can be known before it is read. With ``folders``, one is an output too.
    """
    out = Path(out).expanduser()
    tree = folders and _is_tree(out)
    if not tree and (out.suffix.lower() not in WRITABLE or out.is_dir()):
        raise IctalError(f"Ictal cannot write {out}. Give a file whose name ends with one of {listed(WRITABLE)}.")
    check_writable(out / "events" if tree else out)
    if cohort is None:
        return out
    protected = {path.resolve() for path in kept}
    for path in _tree(out, cohort) if tree else [out]:
        if path.resolve() in protected or would_be_read(path, cohort):
            raise IctalError(
                f"{path} is one of this command's inputs, or would later be read as one: a cohort or an expert's "
                "annotations would be lost, or a model's guesses taken for them. Choose another name or folder."
            )
        if os.path.lexists(path) and not overwrite:
            raise IctalError(f"{path} exists. Choose another name, or replace it with --overwrite.")
    return out


def write_answers(answers: pd.DataFrame, out: Path, cohort: Cohort, events: Events | None) -> None:
    """A detector writes SzCORE's events to a ``.tsv``, or to a folder as one file per recording."""
    if events is None or not (_is_tree(out) or out.suffix.lower() == ".tsv"):
        return write_table(answers, out)
    windows, tables = dict(iter(answers.groupby("path"))), []
    for path, began, recording in zip(cohort.table["path"], cohort.table["start"], recordings_of(cohort), strict=True):
        tables.append(_szcore_table(windows[path], events, began, recording.segments[-1][1]).assign(path=path))
    if _is_tree(out):
        for table, path in zip(tables, _tree(out, cohort), strict=True):
            write_table(table.drop(columns=["caution", "path"]), path)
        return None
    table = pd.concat(tables, ignore_index=True)
    unneeded = {"caution": table["caution"].eq("").all(), "path": len(tables) == 1}
    return write_table(table.drop(columns=[name for name, so in unneeded.items() if so]), out)


def _is_tree(out: Path) -> bool:
    return out.is_dir() or not out.suffix


def _tree(out: Path, cohort: Cohort) -> list[Path]:
    """Each recording's events file under ``out``: from its BIDS subject's folder, else from what the files share."""
    recordings = [recording.path for recording in recordings_of(cohort)]
    source = Path(cohort.source).absolute()
    shared = Path(os.path.commonpath([*(path.parent for path in recordings), *([source] if source.is_dir() else [])]))
    paths = []
    for path in recordings:
        root = next((folder.parent for folder in path.parents if folder.name.startswith("sub-")), shared)
        paths.append(out / events_files(path)[0].relative_to(root))
    if len(set(paths)) < len(paths):
        raise IctalError(
            f"Two recordings of {cohort.source} would share one events file. Give a .tsv file as the output."
        )
    return paths


def _szcore_table(windows: pd.DataFrame, events: Events, began: pd.Timestamp, end_s: float) -> pd.DataFrame:
    flagged = windows[windows["predicted"] == "seizure"]
    inside = {
        (start, end): flagged[flagged["start"].between(start, end)]
        for start, end in events.events(flagged["start"].to_numpy()).tolist()
    }
    rows = [
        (
            f"{start:.2f}",
            f"{end - start:.2f}",
            "sz",
            f"{own['p_seizure'].max():.2f}",
            next(iter(own.get("channels", ())), "") or "n/a",
        )
        for (start, end), own in inside.items()
    ]
    columns = ["onset", "duration", "eventType", "confidence", "channels"]
    table = pd.DataFrame(rows or [("0.00", f"{end_s:.2f}", "bckg", "n/a", "n/a")], columns=columns)
    withheld_s = windows["mark"].eq(POOR).sum() * events.window_s
    cautions = [windows["caution"].iloc[0], f"{withheld_s:g} s could not be judged" if withheld_s else ""]
    date = "n/a" if pd.isna(began) else f"{began:%Y-%m-%d %H:%M:%S}"
    return table.assign(dateTime=date, recordingDuration=f"{end_s:.2f}", caution="; ".join(filter(None, cautions)))
