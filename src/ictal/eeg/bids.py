"""What a BIDS data set declares about a recording's channels."""

import csv
import re
from dataclasses import replace
from pathlib import Path

from ictal.eeg import channels, headers, names
from ictal.eeg.recording import Kind, Signal


def sidecar(path: Path, what: str) -> Path | None:
    """The ``_<what>.tsv`` for a BIDS recording. One whose name leaves out, say, the run serves every run."""
    *entities, suffix = path.stem.split("_")
    if suffix.lower() not in ("eeg", "ieeg"):
        return None
    if (own := path.with_name("_".join([*entities, f"{what}.tsv"]))).is_file():
        return own
    shared = [file for file in path.parent.glob(f"*_{what}.tsv") if set(file.name.split("_")[:-1]) <= set(entities)]
    return max(shared, key=lambda file: len(file.name), default=None)


def as_declared(path: Path, signals: tuple[Signal, ...]) -> tuple[Signal, ...]:
    """The signals with the kinds that ``channels.tsv`` gives them."""
    if not (table := sidecar(path, "channels")):
        return signals
    lines = csv.reader(re.split(r"[\r\n]+", headers.decode(table.read_bytes()).strip().lower()), delimiter="\t")
    columns = [cell.strip() for cell in next(lines, [])]
    rows = [dict(zip(columns, map(str.strip, cells), strict=False)) for cells in lines]
    unmatched, kinds = {row["name"]: _kind(row) for row in rows if row.get("name")}, {}
    # A name is matched to the label that is spelled most like it: contact T3 is not contact T7.
    for spell in (str.lower, lambda name: names.strip(name)[0].lower(), lambda name: names.canonical(name).lower()):
        free = {spell(signals[row].label): row for row in reversed(range(len(signals))) if row not in kinds}
        for name in list(unmatched):
            if (row := free.pop(spell(name[: names.LONGEST]), None)) is not None:
                kinds[row] = unmatched.pop(name)
    return tuple(replace(signal, kind=kinds.get(row) or signal.kind) for row, signal in enumerate(signals))


def _kind(row: dict[str, str]) -> Kind:
    if row.get("status") == "bad":
        return "bad"
    if (kind := row.get("type", "")) in ("", "n/a"):
        return ""
    return "scalp" if kind == "eeg" else channels.declared(kind) or "other"
