"""The cohort that a study or an audit works on."""

from typing import Any

import pandas as pd

from ictal.api.sources import read_cohorts
from ictal.checks import without_leaks
from ictal.cohorts import Cohort
from ictal.errors import IctalError, listed
from ictal.parallel import parallel_map
from ictal.runs.cache import digest
from ictal.settings import Settings
from ictal.tasks.base import Task
from ictal.tasks.labels import require_patients


def study_cohort(task: Task, settings: Settings, data: Any = None, test: Any = None) -> tuple[Cohort, tuple[str, ...]]:
    """Read the data and any external test set as one cohort, fit for the task; also name its targets."""
    cohort = read_cohorts(settings, data, test)
    require_patients(cohort)
    cohort, targets = task.cohort(cohort, settings)
    if asked := [name for name in settings.covariates if cohort.column(name) in (*targets, "patient")]:
        raise IctalError(f"--covariates names {listed(asked)}, which would give the answer away. Leave it out.")
    return without_leaks(cohort, settings, targets), targets


def fingerprint(cohort: Cohort, settings: Settings) -> str:
    """Changes with the cohort's table, seizures and recordings, and with any file that the settings name."""
    rows = pd.util.hash_pandas_object(cohort.table).tolist()
    recordings = parallel_map(lambda recording: recording.fingerprint(), cohort.recordings or ())
    named = [file for path in settings.files() for file in (path, *sorted(path.rglob("*"))) if file.is_file()]
    stamps = [(file, file.stat().st_size, file.stat().st_ctime_ns) for file in named]
    return digest(list(cohort.table), rows, cohort.seizures, cohort.doubtful, recordings, stamps)
