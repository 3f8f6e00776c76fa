"""When did seizures happen? A review of finished recordings: the baseline and the smoothing look both ways."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ictal.analyses.events import szcore_events
from ictal.cohorts import Cohort
from ictal.cohorts.timeline import Timeline, timelines
from ictal.decisions.events import Events
from ictal.errors import IctalError, counted
from ictal.evaluation.events import RULES
from ictal.evaluation.samples import Samples
from ictal.evaluation.spans import TOUCHING_S, covered, touches, united
from ictal.findings import Finding
from ictal.inputs.series import SeriesTimeline
from ictal.inputs.timelines import PooledWindows, TimelineInput
from ictal.runs.cache import Cache
from ictal.settings import Settings
from ictal.settings.features import FeatureSettings
from ictal.settings.signals import SignalSettings
from ictal.settings.tasks import DetectSettings
from ictal.studies.channels import DrivingChannels
from ictal.studies.design import Planned
from ictal.tasks import Task
from ictal.tasks.kinds import ByKind
from ictal.tasks.timelines import annotated_recordings, labelled_windows, patients_or_time, with_training_windows

SEIZURE, BACKGROUND = "seizure", "background"
_COARSE_S = 20


def windows_against_baseline(cohort: Cohort, settings: Settings) -> Planned:
    """At 80 Hz: seizure rhythms lie below 32 Hz, and any amplifier can supply that band."""
    signal, wanted = settings.of(SignalSettings), settings.of(FeatureSettings)
    return PooledWindows.at_rate(cohort, signal, wanted, 80, baseline_s=60 * settings.of(DetectSettings).baseline_min)


def rows_against_baseline(cohort: Cohort, settings: Settings) -> Planned:
    return SeriesTimeline.planned(cohort, settings, baseline_s=60 * settings.of(DetectSettings).baseline_min)


def label_windows(windows: np.ndarray, line: Timeline) -> pd.DataFrame:
    """A window is ictal if a seizure fills half of it, or has its middle there.

    Doubtful time gets no label, and nor do the minutes after an onset whose end is not marked.
    """
    timed = line.seizures[:, 1] > line.seizures[:, 0]
    middles = line.seizures[timed].mean(axis=1)
    ictal = covered(windows, line.seizures[timed]) >= (windows[:, 1] - windows[:, 0]) / 2 - TOUCHING_S
    ictal |= middles.searchsorted(windows[:, 1]) > middles.searchsorted(windows[:, 0])
    unknown = united(np.concatenate([line.seizures[~timed] + np.array([0, RULES.maxEventDuration]), line.doubtful]))
    label = pd.Series(np.where(ictal, SEIZURE, BACKGROUND)).where(ictal | ~touches(windows, unknown))
    over = united(windows[ictal], RULES.minDurationBetweenEvents + RULES.toleranceEnd)[:, 1] + RULES.toleranceEnd
    return pd.DataFrame({"label": label, "cycle": over.searchsorted(windows[:, 1])})


def ictal_windows(cohort: Cohort, input: TimelineInput, settings: Settings, cache: Cache) -> Samples:
    windows = labelled_windows(input.windows(cohort), input.window_s, cohort, label_windows)
    if not np.any(windows["label"] == SEIZURE):
        raise IctalError(
            f"No seizure of {cohort.source} has a duration and lies within a recording. Give each one's onset and "
            "duration in seizures.csv, in seconds from the start of its file."
        )
    if not np.any(windows["label"] == BACKGROUND):
        raise IctalError(
            f"{cohort.source} has no interictal time: every window lies in a seizure. Add EEG from between the "
            "seizures, or use a shorter --window."
        )
    samples = input.samples_at(cohort, windows, cache)
    if count := int(windows["label"].isna().sum()):
        message = "are in doubt, or follow an onset whose end is not marked, and belong to neither class."
        samples = samples.noting(Finding("excluded", f"{counted(count, 'window')} {message}"))
    samples = samples.noting(*_too_coarse(timelines(cohort), input.window_s))
    return with_training_windows(samples, cohort, SEIZURE, settings.of(DetectSettings).training_windows)


def _too_coarse(lines: list[Timeline], window_s: float) -> list[Finding]:
    if window_s < _COARSE_S:
        return []
    lengths = np.concatenate([np.diff(line.seizures)[:, 0] for line in lines])
    unseen = sum(int((~touches(line.seizures, line.recorded)).sum()) for line in lines)
    message = (
        f"Each sample covers {window_s:g} s, so onsets, ends and delays are known no more finely, and neither a brief "
        f"seizure nor a rhythm's evolution can show. Of {counted(len(lengths), 'seizure')}, "
        f"{(lengths <= window_s).sum()} last no longer than one sample, and {unseen} lie where nothing was recorded."
    )
    return [Finding("coarse_windows", message)]


def events(input: TimelineInput, settings: Settings) -> Events:
    asked_s = settings.of(DetectSettings).smoothing_s
    return Events(window_s=input.window_s, smoothing_s=max(15, 3 * input.window_s) if asked_s is None else asked_s)


def demo(folder: Path, seed: int, effect: float) -> dict[str, Any]:
    from ictal.cohorts.simulate.timelines import simulate_timelines

    channels = ("F7", "F8", "T7", "C3", "C4", "T8", "P7", "P8")
    simulate_timelines(folder, hours=2, seizures=4, ictal=effect, seed=seed, channels=channels, file_s=1800)
    return {}


DETECT = Task(
    question="When did seizures happen?",
    noun="window",
    cohort=annotated_recordings,
    inputs={"features": ByKind(eeg=windows_against_baseline, series=rows_against_baseline)},
    samples=ictal_windows,
    positives=(SEIZURE,),
    splits=patients_or_time,
    model="blend",
    defaults={"training_windows": 10_000},
    decision=events,
    levels=("sample",),  # where a file begins and ends is an accident
    reasons=DrivingChannels,
    analyses=(szcore_events,),
    demo=demo,
)
