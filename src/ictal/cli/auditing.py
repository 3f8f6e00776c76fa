"""The command ``audit``."""

from typing import Annotated

import typer

import ictal
from ictal.cli.output import Config, Jobs, Json, text
from ictal.cli.reading import NoteReadings


def audit(
    data: Annotated[str, typer.Argument(metavar="DATA", help="A cohort's folder or table.")],
    json: Json = False,
    label: Annotated[str | None, text("COL", "The column to predict; by default `label`.")] = None,
    patient: Annotated[str | None, text("COL|none", "The column of patient ids; by default `patient`.")] = None,
    text_column: Annotated[str | None, typer.Option("--text", metavar="COL", help="The descriptions.")] = None,
    classes: Annotated[str | None, text("A,B", "Classes to keep or merge: A,E or A+B,E or E,rest.")] = None,
    test: Annotated[str | None, text("DATA", "An external cohort, to check against DATA.")] = None,
    note_readings: NoteReadings = None,
    config: Config = None,
    jobs: Jobs = None,
) -> None:
    """Look for leaks and confounds, without a study."""
    options = {"label": label, "patient": patient, "text": text_column, "classes": classes, "test": test, "jobs": jobs}
    found = ictal.audit(data, config=config, note_readings=note_readings, **options)
    typer.echo(found.to_json() if json else found)
