"""A user's data and any external test set, read as one cohort."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from ictal.cohorts import Cohort, read_cohort
from ictal.cohorts.reading import Segments
from ictal.cohorts.simulate import MARKER
from ictal.errors import IctalError
from ictal.findings import Finding
from ictal.settings import Settings, make_settings
from ictal.settings.reading import ReadingSettings
from ictal.settings.signals import SignalSettings


def settings_and_sources(data: Any, config: str | Path | None, **options: Any) -> tuple[Settings, dict[str, Any]]:
    """The settings of a call, and its ``data`` and ``test``: paths, or what has none, such as a DataFrame."""
    if known := {name: options.pop(name) for name in ("labels", "patients") if name in options}:
        data = Segments(data, **known)
    given = {"data": data, "test": options.pop("test", None)}
    paths = {name: source for name, source in given.items() if isinstance(source, str | Path)}
    pathless = {name: source for name, source in given.items() if source is not None and name not in paths}
    settings = make_settings(config, **paths, **options).but(**dict.fromkeys(pathless))
    return settings, {name: settings.given.get(name) for name in given} | pathless


def read_cohorts(settings: Settings, data: Any, test: Any = None) -> Cohort:
    cohort = _read(data, settings)
    return cohort if test is None else _with_test_set(cohort, _read(test, settings))


def _read(source: Any, settings: Settings) -> Cohort:
    signal = Settings(settings.given).of(SignalSettings)  # from a copy, since a table does not use them
    cohort = read_cohort(source, settings.of(ReadingSettings), signal)
    folders = {folder for recording in cohort.recordings or () for folder in recording.path.parents[:2]}
    folders |= {Path(source), Path(source).parent} if isinstance(source, str) else set()
    if any((folder / MARKER).exists() for folder in folders):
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
