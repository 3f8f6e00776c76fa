"""Progress bars on stderr, for a terminal or a notebook. A pipe or a log gets one line per step."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from typing import Any

from ictal.progress import watching


def shown() -> AbstractContextManager[None]:
    return watching(_bar)


def _bar(items: Iterable[Any], label: str, total: int) -> Iterator[Any]:
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    if not (console.is_terminal or console.is_jupyter):
        console.print(f"{label} ({total:,})", markup=False, highlight=False, soft_wrap=True)
        yield from items
        return
    columns = (
        progress.SpinnerColumn(),
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(compact=True, elapsed_when_finished=True),
    )
    with progress.Progress(*columns, console=console, speed_estimate_period=3600) as bars:
        yield from bars.track(items, total=total, description=label)
