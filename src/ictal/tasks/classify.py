"""Which class is this segment? A sample is a window, a ready-cut segment or a table's row."""

from pathlib import Path
from typing import Any

from ictal.cohorts import Cohort
from ictal.inputs.series import SeriesRows
from ictal.inputs.windows import WindowFeatures, average_reference
from ictal.settings import Settings
from ictal.settings.features import FeatureSettings
from ictal.settings.signals import SignalSettings
from ictal.studies.design import Planned
from ictal.tasks import Task
from ictal.tasks.kinds import ByKind


def channel_features(cohort: Cohort, settings: Settings) -> Planned:
    """Each channel's features, and their summaries over channels."""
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
    inputs={"features": ByKind(eeg=channel_features, series=SeriesRows.planned)},
    model="ensemble",
    demo=demo,
)
