"""One module per task. A task says how a cohort becomes samples, and what it adds to the shared pipeline."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from ictal.errors import choose

if TYPE_CHECKING:
    from ictal.tasks.base import Task

TASKS = {
    "classify": "ictal.tasks.classify:Classify",
    "screen": "ictal.tasks.screen:Screen",
    "forecast": "ictal.tasks.forecast:Forecast",
    "detect": "ictal.tasks.detect:Detect",
    "outcome": "ictal.tasks.outcome:Outcome",
    "localize": "ictal.tasks.localize:Localize",
}


def find_task(name: str) -> "Task":
    task: Task = resolve_name(choose("task", name.strip().lower(), TASKS))()
    return task
