"""The ``ictal`` command: parse options, show results and errors. Heavy imports wait until a command runs."""

import atexit
import errno
import gc
import os
import sys

import typer

from ictal import __version__
from ictal.cli import auditing, reading, scoring, studies, tools, viewing
from ictal.errors import IctalError
from ictal.terminal import printable

app = typer.Typer(
    help="Machine learning in epilepsy, scored on patients the model has never seen. Start with: ictal demo",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    studies.demo,
    studies.study,
    studies.predict,
    viewing.view,
    reading.inspect,
    tools.features,
    auditing.audit,
    scoring.score,
    reading.download,
    tools.cache,
):
    app.command()(command)


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"ictal {__version__}")
        raise typer.Exit


@app.callback()
def _options(_: bool = typer.Option(False, "--version", callback=_show_version, help="Show the version.")) -> None:
    pass


def main() -> None:
    # Ictal's own map spreads the work, so the libraries need not start thread pools when they load.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ[variable] = "1"
    # Searching the libraries' objects for garbage, as they load and again at exit, took a fifth of a short command.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    from ictal.api.display import shown

    try:
        with shown():
            app(prog_name="ictal")
    except IctalError as error:
        _fail(str(error))
    except OSError as error:
        full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        remedy = " Free some space (`ictal cache` shows Ictal's share), then repeat the command to resume."
        _fail(f"{error.filename or 'A file'}: {error.strerror or error}.{remedy if full else ''}")


def _fail(message: str) -> None:
    typer.echo(printable([f"Error: {message}"]), err=True)
    sys.exit(2)
