"""Is a seizure coming? Nothing here looks ahead: the filters are causal, and the risk is averaged over the past."""

from pathlib import Path
from typing import Any

from ictal.analyses.alarms import alarms, own_past
from ictal.cohorts import Cohort
from ictal.decisions.alarms import Alarms
from ictal.errors import IctalError
from ictal.inputs.series import SeriesTimeline
from ictal.inputs.timelines import PooledWindows, TimelineInput
from ictal.settings import Settings
from ictal.settings.features import FeatureSettings
from ictal.settings.signals import SignalSettings
from ictal.settings.tasks import ForecastSettings
from ictal.studies.design import Planned
from ictal.tasks import Task
from ictal.tasks.kinds import ByKind
from ictal.tasks.preictal import PREICTAL, patients_with_a_clock, preictal_windows
from ictal.tasks.timelines import patients_or_time


def causal_windows(cohort: Cohort, settings: Settings) -> Planned:
    signal, wanted = settings.of(SignalSettings), settings.of(FeatureSettings)
    return PooledWindows.at_rate(cohort, signal, wanted, 128, causal=True, step_s=settings.of(ForecastSettings).step_s)


def rows_as_they_come(cohort: Cohort, settings: Settings) -> Planned:
    made, findings = SeriesTimeline.planned(cohort, settings, forward_only=True)
    if made.window_s > 60 * (occurrence_min := settings.of(ForecastSettings).occurrence_min):
        raise IctalError(
            f"A row of {cohort.source} covers {made.window_s / 60:g} min, more than a warning of {occurrence_min:g} "
            "min. Set `occurrence_min` to several rows, and `interictal_gap_min` above it."
        )
    return made, findings


def alarm_rule(input: TimelineInput, settings: Settings) -> Alarms:
    """By default the silence lasts as long as a warning, so that a risk that stays high leaves no hole in it."""
    forecast = settings.of(ForecastSettings)
    return Alarms(
        stride_s=input.stride_s,
        smoothing_s=300 if forecast.smoothing_s is None else forecast.smoothing_s,
        horizon_s=60 * forecast.horizon_min,
        occurrence_s=60 * forecast.occurrence_min,
        refractory_s=60 * (forecast.refractory_min or forecast.occurrence_min),
        most_false_per_hour=forecast.false_alarms_per_hour,
    )


def demo(folder: Path, seed: int, effect: float) -> dict[str, Any]:
    from ictal.cohorts.simulate.timelines import simulate_timelines

    simulate_timelines(folder, preictal=effect, seed=seed, sfreq=64, channels=("T7", "C3", "C4", "T8"))
    return {"step_s": 30, "training_windows": 1500}  # to be done sooner


FORECAST = Task(
    question="Is a seizure coming?",
    noun="window",
    cohort=patients_with_a_clock,
    inputs={"features": ByKind(eeg=causal_windows, series=rows_as_they_come)},
    samples=preictal_windows,
    positives=(PREICTAL,),
    splits=patients_or_time,
    model="blend",
    defaults={"training_windows": 4000},
    decision=alarm_rule,
    levels=("sample",),
    analyses=(alarms, own_past),
    demo=demo,
)
