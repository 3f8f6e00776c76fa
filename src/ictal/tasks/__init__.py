"""Six declarations, and the rules by which they label their samples."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from ictal.analyses import Analysis
from ictal.errors import choose
from ictal.studies.design import Design
from ictal.studies.study import Study

TASKS = {
    "classify": "ictal.tasks.classify:CLASSIFY",
    "screen": "ictal.tasks.screen:SCREEN",
    "forecast": "ictal.tasks.forecast:FORECAST",
    "detect": "ictal.tasks.detect:DETECT",
    "outcome": "ictal.tasks.outcome:OUTCOME",
    "localize": "ictal.tasks.localize:LOCALIZE",
}


@dataclass(frozen=True, kw_only=True)
class Task(Design):
    """A design, with its own ``defaults`` for settings and the ``analyses`` that it adds to those of every study.

    ``demo(folder, seed, effect)`` simulates a cohort, and returns the settings that its study needs.
    """

    defaults: Mapping[str, Any] = field(default_factory=dict)
    analyses: tuple[Callable[[Study], Analysis | None], ...] = ()
    demo: Callable[[Path, int, float], dict[str, Any]] | None = None


def find_task(name: str) -> Task:
    task: Task = resolve_name(choose("task", name, TASKS))
    return task
