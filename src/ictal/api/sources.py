"""A user's data and any external test set, read as one cohort."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from ictal.cohorts import Cohort, read_cohort
from ictal.cohorts.simulate import MARKER
from ictal.errors import IctalError
from ictal.findings import Finding
from ictal.settings import Settings, make_settings


def settings_and_sources(data: Any, config: str | Path | None, **options: Any) -> tuple[Settings, dict[str, Any]]:
    """The settings of a call, and its ``data`` and ``test`` as given, for ``read_cohorts``."""
    sources = {"data": data, "test": options.pop("test", None)}
    paths = {name: source for name, source in sources.items() if isinstance(source, str | Path)}
    # A DataFrame has no path to record, and overrides the one that the settings file names.
    pathless = {name: None for name, source in sources.items() if source is not None and name not in paths}
    return make_settings(config, **paths, **options).model_copy(update=pathless), sources


def read_cohorts(settings: Settings, data: Any = None, test: Any = None) -> Cohort:
    """Paths come from the settings; ``data`` and ``test`` are for what has no path, such as a DataFrame."""
    cohort = _read(settings.data or data, settings)
    if settings.test or test is not None:
        return _with_test_set(cohort, _read(settings.test or test, settings))
    return cohort


def _read(source: Any, settings: Settings) -> Cohort:
    cohort = read_cohort(source, settings)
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
    if "patient" in train.table and "patient" not in test.table:
        raise IctalError(f"{test.source} has no `patient` column, so it cannot be checked for shared patients.")
    other = test.table.rename(columns=lambda name: train.column(name) or name).assign(split="test")
    for name in ("path", "block"):  # two cohorts may well use the same file names
        if name in other:
            other[name] = other[name].mask(other[name].isin(train.table.get(name, ())), "test: " + other[name])
    words = train.table.select_dtypes(["str", "object"]).columns.difference(["path", "text"])
    for name in words.intersection(other.columns):  # and may spell a class or a patient differently
        spelling = {value.casefold(): value for value in train.table[name].dropna().astype(str).unique()}
        other[name] = other[name].map(lambda value, known=spelling: known.get(str(value).casefold(), value))
    table = pd.concat([train.table.assign(split="train"), other], ignore_index=True)
    extra = other.columns.difference([*train.table.columns, "split"])
    return replace(
        train,
        table=table.drop(columns=extra),
        recordings=train.recordings and (*train.recordings, *(test.recordings or ())),
        seizures=train.seizures and (*train.seizures, *(test.seizures or ())),
        doubtful=train.doubtful and (*train.doubtful, *(test.doubtful or ())),
        findings=(*train.findings, *test.findings),
        lines=(*train.lines, *test.lines),
    )
