"""The commands ``inspect`` and ``download``."""

from pathlib import Path
from typing import Annotated

import typer

import ictal
from ictal.cli.output import Config, Json, text
from ictal.errors import counted

NoteReadings = Annotated[Path | None, text("FILE", "A table of notes' texts and how to read each.")]


def inspect(
    path: Annotated[Path, typer.Argument(metavar="PATH", help="A recording, a folder or a table.")],
    json: Json = False,
    patient: Annotated[str | None, text("COL", "The column of patient ids; by default `patient`.")] = None,
    note_readings: NoteReadings = None,
    config: Config = None,
) -> None:
    """Show what Ictal reads there, and what it repaired."""
    found = ictal.inspect(path, patient=patient, note_readings=note_readings, config=config)
    typer.echo(found.to_json() if json else found)


def download(
    corpus: Annotated[str, typer.Argument(metavar="chbmit|siena", help="The corpus on PhysioNet.")],
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to keep it.")],
    patients: Annotated[str | None, text("A,B", "Only these patients, such as chb01,chb05; by default all.")] = None,
    url: Annotated[str | None, text("ADDRESS", "A mirror of the corpus's folder.")] = None,
) -> None:
    """Download a public corpus, verified; repeat the command to resume."""
    done = ictal.download(corpus, folder, patients, url=url)
    typer.echo(f"Fetched {counted(len(done.fetched), 'file')}; {len(done.kept):,} were there already.", err=True)
    typer.echo(f"Cite PhysioNet and the {done.credit}.", err=True)
    typer.echo(done.folder)
