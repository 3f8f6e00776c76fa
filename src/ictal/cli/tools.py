"""The commands ``features`` and ``cache``."""

from pathlib import Path
from typing import Annotated

import typer

import ictal
from ictal.cli.output import Config, Jobs, OutFile, Overwrite, Window, print_findings, text


def features(
    path: Annotated[Path, typer.Argument(metavar="PATH", help="A recording, a folder or a cohort.")],
    out: OutFile,
    features: Annotated[str | None, text("A,B", "Features by name.")] = None,
    feature_set: Annotated[
        str | None,
        typer.Option("--set", metavar="NAME", help="standard (the default), forecast, outcome, all, or TASK_model."),
    ] = None,
    window: Window = None,
    no_filter: Annotated[bool, typer.Option("--no-filter", help="Use the signals as recorded.")] = False,
    config: Config = None,
    jobs: Jobs = None,
    overwrite: Overwrite = False,
) -> None:
    """Write a table of features, one row per window."""
    options = {"features": features, "window": window, "filter": False if no_filter else None, "jobs": jobs}
    print_findings(
        ictal.export_features(path, out, feature_set=feature_set, config=config, overwrite=overwrite, **options)
    )
    typer.echo(out)


def cache(clear: Annotated[bool, typer.Option("--clear", help="Empty it.")] = False) -> None:
    """Show where the cache is, or clear it."""
    found = ictal.cache(clear)
    typer.echo(found.path)
    typer.echo(f"{found.size_bytes / 2**20:,.1f} MiB. Set ICTAL_CACHE to keep it elsewhere.", err=True)
