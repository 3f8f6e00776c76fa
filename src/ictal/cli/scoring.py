"""The command ``score``."""

import json
from pathlib import Path
from types import SimpleNamespace
from typing import Annotated, Any

import typer

import ictal
from ictal.cli.output import Json, print_findings
from ictal.cli.reading import NoteReadings
from ictal.terminal import aligned, printable

_SOURCES = "An events.tsv, a folder of them, or an annotated cohort."


def score(
    reference: Annotated[Path, typer.Argument(metavar="REFERENCE", help=f"The true seizures. {_SOURCES}")],
    hypothesis: Annotated[Path, typer.Argument(metavar="HYPOTHESIS", help="The detections, in any of those forms.")],
    as_json: Json = False,
    note_readings: NoteReadings = None,
) -> None:
    """Score seizure events by the SzCORE rules."""
    result = ictal.score(reference, hypothesis, note_readings=note_readings)
    print_findings(SimpleNamespace(**finding) for finding in result["findings"])
    typer.echo(json.dumps(result, indent=1) if as_json else _table(result))


def _table(result: dict[str, Any]) -> str:
    def cell(value: float | None, digits: int = 3) -> str:
        return "-" if value is None else f"{value:.{digits}f}"

    def row(name: str, own: dict[str, Any]) -> list[str]:
        shares = (cell(own[metric]) for metric in ("sensitivity", "precision", "f1"))
        counts = f"{own['true_positives']} of {own['reference']}", str(own["false_positives"])
        return [name, *counts, *shares, cell(own["false_alarms_per_24h"], 2), cell(own.get("delay_s"), 1)]

    patients = result["patients"] if len(result["patients"]) > 1 else {}
    rows = [
        ["", "Found", "False", "Sensitivity", "Precision", "F1", "False per 24 h", "Delay, s"],
        *(row(name, own["event"]) for name, own in patients.items()),
        row("By event", result["event"]),
        row("By second", result["sample"]),
    ]
    note = ["Counts are summed, and metrics averaged over patients."] if patients else []
    return printable([*aligned(rows), *note])
