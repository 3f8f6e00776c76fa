"""Four networks on one division of the recordings: Khan et al. (2022), "The NMT Scalp EEG Dataset"."""

from dataclasses import dataclass, replace

import numpy as np

from ictal.analyses import Analysis
from ictal.analyses.results import Analyser
from ictal.errors import require
from ictal.evaluation.predictions import cross_validate
from ictal.evaluation.samples import Samples
from ictal.evaluation.splits import Split, grouped_folds, holdout_split
from ictal.inputs.signals import PreparedSignals
from ictal.models import find_model
from ictal.settings.models import NetworkSettings
from ictal.settings.signals import SignalSettings
from ictal.settings.study import StudySettings
from ictal.studies.material import Plan
from ictal.studies.study import Study

CHANNELS = (
    *("A1", "A2", "C3", "C4", "Cz", "F3", "F4", "F7", "F8", "Fp1", "Fp2"),
    *("Fz", "O1", "O2", "P3", "P4", "Pz", "T7", "T8", "P7", "P8"),
)
NETWORKS = ("chrononet", "shallow", "deep", "hybrid")
RECIPE = {"crop_s": 60.0, "batch_size": 64, "learning_rate": 1e-3}


@dataclass(frozen=True)
class FourNetworks(Analysis):
    name = "paper_screen"
    trained: int
    tested: int
    own_test_set: bool
    recipe: dict[str, float]
    input: str


def protocol(plan: Plan) -> Analyser:
    require("torch", "deep", "The paper's protocol for screen")
    return _four_networks


def _four_networks(study: Study) -> FourNetworks:
    general = study.settings.of(StudySettings)
    recipe = RECIPE | study.settings.of(NetworkSettings).model_dump(include=set(RECIPE), exclude_none=True)
    input, samples = paper_samples(study)
    own = holdout_split(samples)
    fold = (own.folds if own else grouped_folds(samples.y, samples.units, general.folds, general.seed))[0]
    predictions = []
    for name in NETWORKS:
        learner = find_model(name).learner(name, study.settings)
        learner.estimator.set_params(paper=True, class_weight=None, **recipe)
        held_out = cross_validate(learner, samples, Split("paper", (fold,)))
        predictions.append(replace(held_out, cutoffs=np.ones_like(held_out.p)))  # the likelier class wins
    findings = [replace(one, message=f"The paper's protocol: {one.message}") for one in samples.findings]
    sizes = len(fold.train), len(fold.test)
    return FourNetworks(*sizes, bool(own), recipe, input.describe(), predictions=predictions, findings=findings)


def paper_samples(study: Study) -> tuple[PreparedSignals, Samples]:
    """The paper's channels where they exist, in average reference at 100 Hz, and otherwise unfiltered."""
    signal, unfiltered = study.settings.of(SignalSettings), dict.fromkeys(("highpass_hz", "lowpass_hz", "notch_hz"))
    input = PreparedSignals.planned(study.cohort, signal, channels=CHANNELS, montage="average", **unfiltered)[0]
    input = input.but(trim_s=60.0, most_s=1200.0)
    able = input.usable(replace(study.cohort, findings=()))
    return input, study.label(input.samples(able, study.material.cache).noting(*able.findings), able)
