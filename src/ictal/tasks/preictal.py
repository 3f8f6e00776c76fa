"""The labelling rule of ``forecast``: which windows are preictal and which interictal, across files and gaps."""

from functools import partial

import numpy as np
import pandas as pd

from ictal.cohorts import Cohort
from ictal.cohorts.timeline import Timeline, timelines
from ictal.errors import IctalError, counted, listed
from ictal.evaluation.samples import Samples
from ictal.evaluation.spans import TOUCHING_S, touches, united
from ictal.findings import Finding
from ictal.inputs.timelines import TimelineInput
from ictal.runs.cache import Cache
from ictal.settings import Settings
from ictal.settings.tasks import ForecastSettings
from ictal.tasks.timelines import annotated_recordings, labelled_windows, with_training_windows

PREICTAL, INTERICTAL = "preictal", "interictal"


def patients_with_a_clock(cohort: Cohort, settings: Settings) -> Cohort:
    """Those whose files can be put in order, so that each window's distance from a seizure is known."""
    cohort = annotated_recordings(cohort, settings)
    lines = timelines(cohort)
    if cohort.anonymous and len(lines) > 1:
        message = (
            "Without patient ids, each file is a timeline of its own, so time near another file's seizure may "
            "pass for interictal. Add a `patient` column."
        )
        cohort = cohort.noting(Finding("no_clock", message, serious=True))
    remedy = "Give each file's date and time in a `start` column of cohort.csv, as 2024-03-01 14:30:00."
    clocked, lost = [line for line in lines if not line.problem], [line for line in lines if line.problem]
    if len(clocked) <= len(lost) or not any(len(line.seizures) for line in clocked):
        raise IctalError(f"{cohort.source}: {lost[0].problem}, so its distance from a seizure is unknown. {remedy}")
    messages = (f"Left out {line.name}, whose files cannot be put in order: {line.problem}. {remedy}" for line in lost)
    kept = cohort.take(np.sort(np.concatenate([line.rows for line in clocked])))
    return kept.noting(*(Finding("excluded", message, serious=True) for message in messages))


def preictal_windows(cohort: Cohort, input: TimelineInput, settings: Settings, cache: Cache) -> Samples:
    forecast = settings.of(ForecastSettings)
    windows = labelled_windows(input.windows(cohort), input.window_s, cohort, partial(label_windows, settings=forecast))
    _check_classes(windows, cohort.source, forecast)
    findings = _left_out(windows, timelines(cohort), forecast, input.stride_s)
    if (tested := cohort.tested).any():  # the other patients are never scored, so spare their other windows
        windows = windows[tested[windows["row"]] | windows["label"].notna()]
    samples = input.samples_at(cohort, windows, cache).noting(*findings)
    return with_training_windows(samples, cohort, PREICTAL, forecast.training_windows)


def label_windows(windows: np.ndarray, line: Timeline, settings: ForecastSettings) -> pd.DataFrame:
    """``label``, the ``onset`` that a preictal window precedes, and ``cycle``, for one patient's windows.

    Both classes keep the same distance from the last seizure, or its after-effects would tell them apart. An alarm
    at the end of a window that is ``predicting`` warns of some seizure, if only one of a cluster.
    """
    timing = 60 * settings.horizon_min, 60 * settings.occurrence_min
    onset = coming_onset(windows, leading_onsets(line.seizures, 60 * settings.seizure_cluster_min), *timing)
    onset[is_near(windows, line, 0, 60 * settings.recovery_min)] = np.nan
    preictal = np.isfinite(onset)
    label = pd.Series(np.where(preictal, PREICTAL, INTERICTAL)).where(preictal | is_interictal(windows, line, settings))
    cycle = np.unique(onset[preictal]).searchsorted(windows[:, 1] - TOUCHING_S)
    predicting = np.isfinite(coming_onset(windows[:, [1, 1]], line.seizures[:, 0], *timing))
    return pd.DataFrame({"label": label, "onset": onset, "cycle": cycle, "predicting": predicting})


def leading_onsets(seizures: np.ndarray, apart_s: float) -> np.ndarray:
    """The onsets of the seizures that begin at least ``apart_s`` after the previous one has ended."""
    return united(seizures, max(apart_s, TOUCHING_S))[:, 0]


def coming_onset(windows: np.ndarray, onsets: np.ndarray, horizon_s: float, occurrence_s: float) -> np.ndarray:
    """For each window, the onset in whose preictal time it wholly lies, or NaN."""
    coming = np.append(onsets, np.inf)[onsets.searchsorted(windows[:, 1] + horizon_s - TOUCHING_S)]
    return np.where(coming <= windows[:, 0] + horizon_s + occurrence_s + TOUCHING_S, coming, np.nan)


def is_near(windows: np.ndarray, line: Timeline, before_s: float, after_s: float) -> np.ndarray:
    """Whether each window reaches into the given time around a seizure, even a doubtful one."""
    return touches(windows, united(np.concatenate([line.seizures, line.doubtful]) + np.array([-before_s, after_s])))


def is_interictal(windows: np.ndarray, line: Timeline, settings: ForecastSettings) -> np.ndarray:
    before_min = max(settings.interictal_gap_min, settings.horizon_min + settings.occurrence_min)
    return ~is_near(windows, line, 60 * before_min, 60 * settings.recovery_min)


def _check_classes(info: pd.DataFrame, source: str, settings: ForecastSettings) -> None:
    if not (info["label"] == PREICTAL).any():
        raise IctalError(
            f"{source} has no preictal time: nothing was recorded from {settings.horizon_min:g} to "
            f"{settings.horizon_min + settings.occurrence_min:g} min before any seizure and {settings.recovery_min:g} "
            "min or more after the last. Add the recordings that lead up to the seizures, or lower `horizon_min` or "
            "`interictal_gap_min` in the settings. To find the seizures themselves, use `ictal study detect`."
        )
    holders = info["timeline"].groupby(info["label"]).nunique()
    if (count := holders.get(INTERICTAL, 0)) < min(holders[PREICTAL], 2):
        raise IctalError(
            f"{source} has {'interictal time for one patient only' if count else 'no interictal time'}, which must lie "
            f"{settings.interictal_gap_min:g} min from every seizure. Add recordings without seizures, or lower "
            "`interictal_gap_min` in the settings (and, to go below them, `postictal_min` and `occurrence_min`)."
        )


def _left_out(info: pd.DataFrame, lines: list[Timeline], settings: ForecastSettings, stride_s: float) -> list[Finding]:
    total = sum(len(line.seizures) for line in lines)
    leads = sum(len(leading_onsets(line.seizures, 60 * settings.seizure_cluster_min)) for line in lines)
    scored = int(info.groupby("timeline")["onset"].nunique().sum())
    neither = int(info["label"].isna().sum())
    messages = [
        f"{counted(neither, 'window')} ({neither * stride_s / 3600:,.1f} h) lie in or near a seizure and belong to "
        "neither class. They can raise alarms, but are not learned from and do not count in the AUC."
    ]
    if scored < total:
        messages.append(
            f"Of {counted(total, 'seizure')}, {scored} are to be forecast: {total - leads} followed another within "
            f"{settings.seizure_cluster_min:g} min, and {leads - scored} had no preictal time that was recorded "
            f"{settings.recovery_min:g} min or more after the last."
        )
    calm = set(info["timeline"][info["label"] == INTERICTAL])
    if lacking := [line.name for number, line in enumerate(lines) if number not in calm]:
        messages.append(
            f"No interictal time, and so no own AUC, for {listed(lacking)}. "
            "A lower `interictal_gap_min` would give them some."
        )
    return [Finding("excluded", message) for message in messages]
