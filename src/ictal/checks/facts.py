"""What is known of a sample without its EEG or text, as far as it could reach a model's input."""

import re
import warnings
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from ictal.checks.columns import Roles, numbers, telling
from ictal.cohorts import Cohort
from ictal.cohorts.timeline import places, timelines
from ictal.evaluation.shortcut import Fact
from ictal.evaluation.spans import DAY_S

_DATE = r"\d{1,4}[-/.]\w{1,3}[-/.]\d{2,4}"
_ONSET_LABELS = ("region", "lobe", "side")  # beside descriptions, these are other forms of the answer
_ANSWER = "label|class|diagnos|outcome|target|group"


def facts_of(cohort: Cohort, roles: Roles, info: pd.DataFrame, whole: bool) -> list[Fact]:
    """Those that vary among the samples of ``info``. A recording's length reaches only a sample of the ``whole``."""
    rows, on_timeline = info["row"].to_numpy(), "timeline" in info
    of_rows = [*_columns(cohort, roles), *_of_recordings(cohort, whole, on_timeline)]
    facts = [replace(fact, values=fact.values[rows]) for fact in of_rows]
    facts += _of_timelines(cohort, info) if on_timeline else ()
    return [fact for fact in facts if len(pd.unique(fact.values)) > 1]


def _columns(cohort: Cohort, roles: Roles) -> Iterator[Fact]:
    table, asked = cohort.table, roles.covariates
    features = [name for name in roles.features(cohort) if name not in asked]
    skipped = {"path", "patient", "split", "block", "recording", roles.text, *roles.targets, *features}
    if roles.text:
        skipped |= {cohort.column(name) for name in _ONSET_LABELS} - asked
    if cohort.recordings is not None or ("start" in table and table["start"].dtype.kind != "M"):
        skipped.add("start")  # which is the recordings' own, or seconds into them
    for name in table:
        if name not in skipped and not _restates_label(name, cohort, roles.targets):
            yield replace(_fact(f"`{name}`", table[name]), asked=name in asked and name != "site")
    if features:
        yield Fact("the number of empty cells in a row", np.isnan(numbers(table, features)).sum(axis=1) * 1.0, True)


def _restates_label(name: str, cohort: Cohort, targets: tuple[str, ...]) -> bool:
    """A column such as `diagnosis` is the answer in other words. Only its name tells it from a device that is."""
    named = targets and re.search("|".join([_ANSWER, *map(re.escape, targets)]), name, re.IGNORECASE)
    return bool(named) and telling(cohort, [name], targets)[name].gives_label(1)


def _of_recordings(cohort: Cohort, whole: bool, on_timeline: bool) -> Iterator[Fact]:
    if (recordings := cohort.recordings) is None:
        return
    start = cohort.table["start"]
    yield _fact("the sampling rate", pd.Series([recording.sfreq for recording in recordings]))
    yield _fact("the set of channels", pd.Series([" ".join(sorted(r.ch_names)) + r.reference for r in recordings]))
    if whole:
        yield _fact("the recording's duration", pd.Series([round(recording.duration_s) for recording in recordings]))
    yield _fact("the date of recording", start)
    if not on_timeline:
        yield _fact("the hour of recording", start.dt.hour)


def _of_timelines(cohort: Cohort, info: pd.DataFrame) -> Iterator[Fact]:
    """Where a file has no clock time, its patient's days begin with the first recording."""
    lines, start, rows, times = (
        timelines(cohort),
        cohort.table["start"],
        info["row"].to_numpy(),
        info["time"].to_numpy(),
    )
    offsets = places(lines)[1]
    clock = (start - start.dt.normalize()).dt.total_seconds().fillna(pd.Series(offsets)).to_numpy()
    yield Fact("the time of day", (clock[rows] + times - offsets[rows]) % DAY_S, True, daily=True)
    since, began = np.full(len(info), np.nan), offsets[rows] + info["start"].to_numpy()
    for number, own in info.groupby("timeline").indices.items():
        ends = np.append(np.nan, lines[number].seizures[:, 1])
        since[own] = began[own] - ends[ends[1:].searchsorted(began[own], "right")]
        if lines[number].problem:  # files of unknown order
            since[own[since[own] > info["start"].to_numpy()[own]]] = np.nan
    yield Fact("the time since the last seizure", since, True)
    yield Fact("the position in the recording", info["start"].to_numpy(float), True)
    if len(cohort.table) > len(lines) and not any(line.problem for line in lines):
        yield Fact("the time since monitoring began", times, True)


def _fact(name: str, column: pd.Series) -> Fact:
    """Numbers and dates have an order, and a date counts by its day."""
    if column.dtype.kind not in "biufM":
        column = column.astype("string").str.strip().str.casefold()
        if not column.dropna().str.match(_DATE).all():
            return Fact(name, pd.factorize(column, use_na_sentinel=False)[0] * 1.0, False)
        with warnings.catch_warnings(action="ignore"):  # day or month first: whichever reads more of them
            dates = [pd.to_datetime(column, dayfirst=first, errors="coerce", utc=True) for first in (False, True)]
        column = max(dates, key=pd.Series.count)
    if column.dtype.kind == "M":
        column = (column.dt.normalize() - column.min()).dt.days
    return Fact(name, column.to_numpy(float, na_value=np.nan), True)
