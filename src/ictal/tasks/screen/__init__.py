"""Is this recording abnormal? A sample is a whole recording."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from ictal.cohorts import Cohort
from ictal.errors import require
from ictal.evaluation.fitting import Learner
from ictal.evaluation.samples import Samples
from ictal.evaluation.splits import Split, standard_splits
from ictal.findings import Finding
from ictal.runs.cache import Cache
from ictal.runs.model import SavedModel
from ictal.runs.sections import Section
from ictal.settings import Settings
from ictal.tasks.base import Extras, Task
from ictal.tasks.inputs import Input
from ictal.tasks.screen import tuning
from ictal.tasks.screen.signals import PreparedSignals
from ictal.tasks.screen.worklist import worklist
from ictal.tasks.summaries import RecordingSummary

if TYPE_CHECKING:
    from ictal.tasks.study import Study


class Screen(Task):
    question = "Is this recording abnormal?"
    noun = "recording"
    level = "recording"
    default_model = "tangent"
    inputs = (RecordingSummary, PreparedSignals)
    kinds = ("features", "signals")

    def models(self, settings: Settings) -> tuple[str, ...]:
        if settings.preset:
            require("torch", "deep", "The paper's protocol for screen")
        return tuning.models(settings) if settings.init else super().models(settings)

    def input(self, cohort: Cohort, settings: Settings, kind: str) -> tuple[Input, list[Finding]]:
        if kind == "features":
            return RecordingSummary.of(cohort, settings, default_features=("standard", "band_cov"))
        return tuning.earlier_input(cohort, settings) if settings.init else PreparedSignals.of(cohort, settings)

    def samples(self, cohort: Cohort, input: Input, settings: Settings, cache: Cache) -> Samples:
        samples = input.samples(cohort, cache)
        return replace(
            samples, info=samples.info.assign(seen=tuning.seen(cohort, settings) if settings.init else False)
        )

    def splits(self, samples: Samples, settings: Settings) -> list[Split]:
        if "signal" in samples.x:  # a network costs too much to draw its folds several times unasked
            settings = settings.model_copy(update={"repeats": settings.repeats or 1})
        splits = standard_splits(samples, settings)
        return tuning.fair_splits(splits, samples, settings) if settings.init else splits

    def learner(self, learner: Learner, settings: Settings) -> Learner:
        return tuning.started(learner, settings) if settings.init else learner

    def extras(self, study: "Study") -> Extras:
        from ictal.tasks.screen import hospitals, population, triage

        inner = triage.inner_predictions(study)
        extras = hospitals.extras(study, inner)
        extras.extend(triage.extras(study, inner))
        extras.extend(population.extras(study))
        return extras

    def explain(self, study: "Study") -> Section | None:
        from ictal.tasks.screen.networks import training_section

        return training_section(study) if study.kind == "signals" else super().explain(study)

    def paper(self, study: "Study") -> Extras:
        from ictal.tasks.screen.networks import paper_protocol

        return paper_protocol(study)

    def predict(self, model: SavedModel, input: Input, cohort: Cohort) -> tuple[pd.DataFrame, list[Finding]]:
        assert isinstance(input, self.inputs)
        return worklist(model, input, cohort)

    def simulate(self, folder: Path, seed: int, effect: float) -> dict[str, Any]:
        from ictal.cohorts.simulate.recordings import simulate_recordings

        simulate_recordings(folder, patients=60, seconds=60, effect=effect, seed=seed)
        return {}
