"""Options and printing that several commands share."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import typer

from ictal.terminal import finding_line

Jobs = Annotated[
    int | None, typer.Option(metavar="N", help="Processor cores to use; by default all (for features, up to 4).")
]
Window = Annotated[float | None, typer.Option(metavar="SECONDS", help="Window length; by default 5.")]
Config = Annotated[Path | None, typer.Option(metavar="FILE", help="A TOML file with any of the settings.")]
OutFile = Annotated[Path, typer.Option("--out", "-o", metavar="FILE", help="A .csv, .tsv or .parquet file to write.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace the output if it exists.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]

_MOST_NOTES = 30


def text(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help)


def print_findings(findings: Iterable[Any]) -> None:
    ordered = sorted(findings, key=lambda finding: not finding.serious)
    for finding in ordered[:_MOST_NOTES]:
        typer.echo(finding_line(finding), err=True)
    if len(ordered) > _MOST_NOTES:
        typer.echo(f"... and {len(ordered) - _MOST_NOTES:,} more notes.", err=True)
