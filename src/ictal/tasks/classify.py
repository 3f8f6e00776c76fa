"""Which class is this segment? A sample is a window, a ready-cut segment or a table's row."""

from pathlib import Path
from typing import Any

from ictal.cohorts import Cohort
from ictal.inputs.tables import TableRows
from ictal.inputs.windows import WindowFeatures, average_reference
from ictal.settings import Settings
from ictal.settings.features import FeatureSettings
from ictal.settings.signals import SignalSettings
from ictal.settings.study import StudySettings
from ictal.studies.design import Planned
from ictal.tasks import Task


def windows_or_rows(cohort: Cohort, settings: Settings) -> Planned:
    """Each channel's features and their summaries over channels, or a table's columns of numbers."""
    if cohort.recordings is None:
        return TableRows.planned(cohort, settings.of(StudySettings).covariates)
    signal, wanted = settings.of(SignalSettings), settings.of(FeatureSettings)
    return WindowFeatures.planned(
        cohort, signal, wanted, signal_defaults=average_reference(cohort, signal), pooling="added"
    )


def demo(folder: Path, seed: int, effect: float) -> dict[str, Any]:
    from ictal.cohorts.simulate.recordings import simulate_recordings

    # One window shows less of an abnormality than a whole recording does, so the demo plants a larger one.
    simulate_recordings(folder, patients=40, seconds=30, effect=2 * effect, seed=seed)
    return {}


CLASSIFY = Task(
    question="Which class is this segment?",
    noun="segment",
    inputs={"features": windows_or_rows},
    model="ensemble",
    demo=demo,
)
