"""The command ``view``."""

from pathlib import Path
from typing import Annotated

import typer

import ictal
from ictal.cli.output import text


def view(
    recording: Annotated[Path, typer.Argument(metavar="RECORDING", help="One recording, in any format Ictal reads.")],
    run: Annotated[Path | None, typer.Option("--run", metavar="RUN", help="Show this run's answers too.")] = None,
    port: Annotated[int, text("N", "The port to listen on; 0 is any free one.")] = 0,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the address.")] = False,
) -> None:
    """Read the EEG in a browser, and review what a model found."""
    ictal.view(recording, run, port=port, browser=not no_browser)
