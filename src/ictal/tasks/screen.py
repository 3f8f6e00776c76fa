"""Is this recording abnormal? A sample is a whole recording."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from ictal.cohorts import Cohort
from ictal.errors import IctalError
from ictal.findings import Finding
from ictal.settings import Settings
from ictal.tasks.base import Extras, Task
from ictal.tasks.inputs import Input
from ictal.tasks.summaries import RecordingSummary

if TYPE_CHECKING:
    from ictal.tasks.study import Study


class Screen(Task):
    question = "Is this recording abnormal?"
    noun = "recording"
    level = "recording"
    default_model = "tangent"
    inputs = (RecordingSummary,)

    def input(self, cohort: Cohort, settings: Settings, kind: str) -> tuple[Input, list[Finding]]:
        return RecordingSummary.of(cohort, settings, default_features=("standard", "band_cov"))

    def paper(self, study: "Study") -> Extras:
        raise IctalError("screen has no preset.")

    def simulate(self, folder: Path, seed: int, effect: float) -> dict[str, Any]:
        from ictal.cohorts.simulate.recordings import simulate_recordings

        simulate_recordings(folder, patients=60, seconds=60, effect=effect, seed=seed)
        return {}
