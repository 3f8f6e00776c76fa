"""The cohort that a study or an audit works on."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from ictal.checks import without_leaks
from ictal.cohorts import Cohort, read_cohort
from ictal.cohorts.simulate import MARKER
from ictal.errors import IctalError, listed
from ictal.findings import Finding
from ictal.parallel import parallel_map
from ictal.runs.cache import digest
from ictal.settings import Settings
from ictal.tasks.base import Task
from ictal.tasks.labels import require_patients


def study_cohort(task: Task, settings: Settings, data: Any = None, test: Any = None) -> tuple[Cohort, tuple[str, ...]]:
    """Read the data and any external test set as one cohort, fit for the task; also name its targets."""
    cohort = _read(settings.data or data, settings)
    if settings.test or test is not None:
        cohort = _with_test_set(cohort, _read(settings.test or test, settings))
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
    return digest(list(cohort.table), rows, cohort.seizures, recordings, stamps)


def _read(source: Any, settings: Settings) -> Cohort:
    cohort = read_cohort(source, settings)
    require_patients(cohort)
    if isinstance(source, str) and ((Path(source) if Path(source).is_dir() else Path(source).parent) / MARKER).exists():
        message = "These data are simulated. The results show how Ictal works, and say nothing about real patients."
        cohort = replace(cohort, findings=(Finding("simulated", message, serious=True), *cohort.findings))
    return cohort


def _with_test_set(train: Cohort, test: Cohort) -> Cohort:
    if (train.recordings is None) != (test.recordings is None) or train.anonymous != test.anonymous:
        raise IctalError(
            f"{train.source} and {test.source} cannot be compared: both must hold recordings or both rows of a "
            "table, and both or neither must have patient ids."
        )
    other = test.table.rename(columns=lambda name: train.column(name) or name).assign(split="test")
    if (
        train.recordings is None
        and (lacking := train.table.select_dtypes("number").columns.difference(other.columns)).size
    ):
        raise IctalError(f"{test.source} lacks columns that {train.source} has: {listed(lacking)}.")
    for name in ("path", "block"):  # two cohorts may well use the same file names
        if name in other:
            other[name] = other[name].mask(other[name].isin(train.table.get(name, ())), "test: " + other[name])
    for name in (
        train.table.select_dtypes(["str", "object"])
        .columns.intersection(other.columns)
        .drop(["path", "text"], errors="ignore")
    ):
        spelling = {value.casefold(): value for value in train.table[name].dropna().astype(str).unique()}
        other[name] = other[name].map(lambda value, known=spelling: known.get(str(value).casefold(), value))
    table = pd.concat([train.table.assign(split="train"), other], ignore_index=True)
    extra = other.columns.difference([*train.table.columns, "split"])
    return replace(
        train,
        table=table.drop(columns=extra),
        recordings=train.recordings and (*train.recordings, *(test.recordings or ())),
        seizures=train.seizures and (*train.seizures, *(test.seizures or ())),
        findings=(*train.findings, *test.findings),
        lines=(*train.lines, *test.lines),
    )
