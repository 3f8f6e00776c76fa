"""The commands ``demo``, ``study`` and ``predict``."""

from pathlib import Path
from typing import Annotated, Any

import typer

import ictal
from ictal.cli.output import Config, Jobs, Overwrite, Window, print_findings, text
from ictal.cli.reading import NoteReadings

_TASKS = "classify, screen, forecast, detect, outcome or localize."


def demo(
    task: Annotated[str, typer.Argument(metavar="[TASK]", help=_TASKS)] = "classify",
    out: Annotated[Path | None, typer.Option("--out", "-o", metavar="DIR", help="Default: ictal-demo-TASK.")] = None,
    effect: Annotated[float, text("SIZE", "Size of the planted effect; 0 for none.")] = 1.0,
    seed: Annotated[int, text("N", "Seed of the simulation and the study.")] = 0,
    jobs: Jobs = None,
) -> None:
    """Simulate a cohort and run a study on it."""
    _print_run(ictal.demo(task, out, effect=effect, seed=seed, jobs=jobs))


def study(
    context: typer.Context,
    out: Annotated[Path, typer.Option("--out", "-o", metavar="RUN", help="The folder for the report and model.")],
    task: Annotated[str | None, typer.Argument(metavar="TASK", help=_TASKS)] = None,
    data: Annotated[str | None, typer.Argument(metavar="DATA", help="A cohort's folder or table.")] = None,
    label: Annotated[str | None, text("COL", "The column to predict; by default `label`.")] = None,
    patient: Annotated[str | None, text("COL|none", "The column of patient ids; by default `patient`.")] = None,
    text_column: Annotated[str | None, typer.Option("--text", metavar="COL", help="The descriptions.")] = None,
    language: Annotated[str | None, text("it|en", "The descriptions' language.")] = None,
    models: Annotated[str | None, text("A,B", "Models to score. The first gives the headline.")] = None,
    classes: Annotated[str | None, text("A,B", "Classes to keep or merge: A,E or A+B,E or E,rest.")] = None,
    positive: Annotated[str | None, text("CLASS", "The class that sensitivity refers to.")] = None,
    covariates: Annotated[str | None, text("A,B", "Columns that the models may also see.")] = None,
    window: Window = None,
    preset: Annotated[str | None, text("paper", "Add the paper's own protocol.")] = None,
    trials: Annotated[int | None, text("N", "Settings tried when a model is tuned.")] = None,
    outcome_cut: Annotated[str | None, text("GRADE", "The worst outcome that counts as seizure-free.")] = None,
    test: Annotated[str | None, text("DATA", "An external cohort to test on.")] = None,
    init: Annotated[str | None, text("RUN", "Fine-tune the network of an earlier run.")] = None,
    note_readings: NoteReadings = None,
    reviews: Annotated[bool | None, typer.Option("--reviews", help="Learn from reviews made in `view`.")] = None,
    config: Config = None,
    seed: Annotated[int | None, text("N", "Seed of every random choice; by default 0.")] = None,
    jobs: Jobs = None,
    device: Annotated[str | None, text("auto|cpu|cuda", "Where networks run.")] = None,
    cluster: Annotated[str | None, text("ADDRESS", "A Dask scheduler to run on.")] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace a finished run.")] = False,
) -> None:
    """Evaluate, fit the final model and write the report."""
    options = dict(context.params)
    _print_run(ictal.study(text=options.pop("text_column"), **options))


def predict(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A finished run's folder.")],
    source: Annotated[Path, typer.Argument(metavar="INPUT", help="A file, folder or table.")],
    out: Annotated[
        Path,
        typer.Option("--out", "-o", metavar="FILE", help="A .csv, .tsv or .parquet file; for detect, also a folder."),
    ],
    jobs: Jobs = None,
    overwrite: Overwrite = False,
) -> None:
    """Apply a run's model to a file, folder or table."""
    print_findings(ictal.load(run).predict(source, out, jobs=jobs, overwrite=overwrite).attrs["findings"])
    typer.echo(out)


def _print_run(run: Any) -> None:
    print_findings(run.findings)
    typer.echo(repr(run))
