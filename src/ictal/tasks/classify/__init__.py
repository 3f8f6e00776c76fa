"""Which class is this segment? A sample is a window, a ready-cut segment or a table's row."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from ictal.cohorts import Cohort
from ictal.findings import Finding
from ictal.settings import Settings
from ictal.tasks.base import Extras, Task
from ictal.tasks.inputs import Input, TableRows
from ictal.tasks.windows import WindowFeatures, average_reference

if TYPE_CHECKING:
    from ictal.tasks.study import Study


class Classify(Task):
    question = "Which class is this segment?"
    noun = "segment"
    default_model = "ensemble"
    inputs = (TableRows, WindowFeatures)

    def cohort(self, cohort: Cohort, settings: Settings) -> tuple[Cohort, tuple[str, ...]]:
        cohort, targets = super().cohort(cohort, settings)
        n_classes = max(cohort.table[target].nunique() for target in targets)
        if "tabpfn" in (name.lower() for name in settings.models or ()):
            from ictal.models.tabpfn import check_classes

            check_classes(n_classes)
        if settings.preset:
            from ictal.tasks.classify.paper import Protocol

            self.protocol = Protocol.of(cohort, settings, n_classes)
        return cohort, targets

    def input(self, cohort: Cohort, settings: Settings, kind: str) -> tuple[Input, list[Finding]]:
        if cohort.recordings is None:
            return TableRows.of(cohort, settings)
        return WindowFeatures.of(cohort, settings, signal_defaults=average_reference(cohort, settings), pooling="added")

    def paper(self, study: "Study") -> Extras:
        return self.protocol.run(study)

    def simulate(self, folder: Path, seed: int, effect: float) -> dict[str, Any]:
        from ictal.cohorts.simulate.recordings import simulate_recordings

        # One window shows less of an abnormality than a whole recording does, so the demo plants a larger one.
        simulate_recordings(folder, patients=40, seconds=30, effect=2 * effect, seed=seed)
        return {}
