"""Is this recording abnormal? A sample is a whole recording, and those that are clearly normal may go unread."""

from pathlib import Path
from typing import Any

from ictal.analyses.population import population, subgroups
from ictal.analyses.triage import triage
from ictal.cohorts import Cohort
from ictal.cohorts.reading import as_series
from ictal.decisions.triage import Triage
from ictal.inputs.base import Input
from ictal.inputs.recordings import RecordingSummary
from ictal.inputs.series import SeriesSummary
from ictal.inputs.signals import PreparedSignals
from ictal.settings import Settings
from ictal.settings.features import FeatureSettings
from ictal.settings.reading import ReadingSettings
from ictal.settings.signals import SignalSettings
from ictal.settings.tasks import TriageSettings
from ictal.studies.design import Planned
from ictal.studies.labels import with_clean_labels
from ictal.studies.reasons import SuspiciousMinutes
from ictal.tasks import Task
from ictal.tasks.kinds import ByKind


def labelled_recordings(cohort: Cohort, settings: Settings) -> Cohort:
    """A table has a row for each recording, or names the ``recording`` of each of its windows."""
    windows = "recording" in cohort.table
    return with_clean_labels(as_series(cohort, settings.of(ReadingSettings)) if windows else cohort, settings)


def summaries(cohort: Cohort, settings: Settings) -> Planned:
    """The standard features and the covariances between channels, over the quiet part of a recording."""
    signal, wanted = settings.of(SignalSettings), settings.of(FeatureSettings)
    return RecordingSummary.planned(cohort, signal, wanted, default_features=("standard", "band_cov"))


def signals(cohort: Cohort, settings: Settings) -> Planned:
    return PreparedSignals.planned(cohort, settings.of(SignalSettings))


def class_and_triage(input: Input, settings: Settings) -> Triage:
    return Triage(sensitivity=settings.of(TriageSettings).wanted_sensitivity)


def demo(folder: Path, seed: int, effect: float) -> dict[str, Any]:
    from ictal.cohorts.simulate.recordings import simulate_recordings

    simulate_recordings(folder, patients=60, seconds=60, effect=effect, seed=seed)
    return {}


SCREEN = Task(
    question="Is this recording abnormal?",
    noun="recording",
    cohort=labelled_recordings,
    inputs={"features": ByKind(eeg=summaries, series=SeriesSummary.planned), "signals": signals},
    model="tangent",
    decision=class_and_triage,
    levels=("recording", "sample", "patient"),
    reasons=SuspiciousMinutes,
    analyses=(triage, subgroups, population),
    demo=demo,
)
