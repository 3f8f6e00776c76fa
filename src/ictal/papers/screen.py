"""Four networks on one division of the recordings: Khan et al. (2022), "The NMT Scalp EEG Dataset"."""

from dataclasses import dataclass, replace

import numpy as np

from ictal.analyses import Analysis
from ictal.analyses.results import Analyser
from ictal.cohorts import read_cohort
from ictal.errors import IctalError, require
from ictal.evaluation.fitting import Learner
from ictal.evaluation.predictions import Predictions, cross_validate
from ictal.evaluation.samples import Samples
from ictal.evaluation.splits import Fold, Split, grouped_folds, holdout_split
from ictal.inputs.base import recordings_of
from ictal.inputs.signals import PreparedSignals
from ictal.models import find_model
from ictal.settings.models import NetworkSettings
from ictal.settings.reading import ReadingSettings
from ictal.settings.signals import SignalSettings
from ictal.settings.study import StudySettings
from ictal.studies.material import Plan
from ictal.studies.study import Study

CHANNELS = (
    *("A1", "A2", "C3", "C4", "Cz", "F3", "F4", "F7", "F8", "Fp1", "Fp2"),
    *("Fz", "O1", "O2", "P3", "P4", "Pz", "T7", "T8", "P7", "P8"),
)
NETWORKS = ("chrononet", "shallow", "deep", "hybrid")
TRANSFERRED = ("shallow", "deep")
RECIPE = {"crop_s": 60.0, "batch_size": 64, "learning_rate": 1e-3}


@dataclass(frozen=True)
class FourNetworks(Analysis):
    """``across`` counts the second hospital's recordings for ``training`` and ``test``, if there is one."""

    name = "paper_screen"
    trained: int
    tested: int
    own_test_set: bool
    recipe: dict[str, float]
    input: str
    across: dict[str, int]


def protocol(plan: Plan) -> Analyser:
    require("torch", "deep", "The paper's protocol for screen")
    if plan.cohort.recordings is None or plan.cohort.of_series:
        raise IctalError(
            f"The paper's networks read the EEG itself, and {plan.cohort.source} holds none. Drop --preset."
        )
    PreparedSignals.planned(plan.cohort, plan.settings.of(SignalSettings), channels=CHANNELS, montage="average")
    return _four_networks


def _four_networks(study: Study) -> FourNetworks:
    general = study.settings.of(StudySettings)
    recipe = RECIPE | study.settings.of(NetworkSettings).model_dump(include=set(RECIPE), exclude_none=True)
    input, samples = paper_samples(study)
    own = holdout_split(samples)
    fold = (own.folds if own else grouped_folds(samples.y, samples.units, general.folds, general.seed))[0]
    learners = {name: find_model(name).learner(name, study.settings) for name in NETWORKS}
    for learner in learners.values():
        learner.estimator.set_params(paper=True, class_weight=None, **recipe)
    first = {name: _tested(learner, samples, fold, "paper") for name, learner in learners.items()}
    predictions, across = list(first.values()), {}
    if own and (second := _second_hospital(study, samples, fold)):
        across = {"training": len(second.train), "test": len(second.test)}
        for name in TRANSFERRED:
            predictions += _across(learners[name], first[name], samples, fold.train, second)
    findings = [replace(one, message=f"The paper's protocol: {one.message}") for one in samples.findings]
    sizes = len(fold.train), len(fold.test)
    return FourNetworks(*sizes, bool(own), recipe, input.describe(), across, predictions=predictions, findings=findings)


def _tested(learner: Learner, samples: Samples, fold: Fold, split: str) -> Predictions:
    held_out = cross_validate(learner, samples, Split(split, (fold,)))
    return replace(held_out, cutoffs=np.ones_like(held_out.p))  # the likelier class wins


def _across(
    learner: Learner, first: Predictions, samples: Samples, home: np.ndarray, second: Fold
) -> list[Predictions]:
    """On the second hospital's test set: the ``first`` network, one from scratch, and the first fine-tuned.

    The one from scratch is also tested at the first hospital.
    """

    def on(rows: np.ndarray, held_out: Predictions, split: str) -> Predictions:
        return replace(
            held_out.take(held_out.info["sample"].isin(samples.info["sample"][rows]).to_numpy()), split=split
        )

    assert first.fitted is not None
    scratch = _tested(learner, samples, Fold(second.train, np.union1d(second.test, home)), "paper_scratch")
    started = replace(learner, estimator=learner.estimator.clone().set_params(start=first.fitted.estimator.learned()))
    return [
        on(second.test, first, "paper_unchanged"),
        on(second.test, scratch, "paper_scratch"),
        _tested(started, samples, second, "paper_tuned"),
        on(home, scratch, "paper_reverse"),
    ]


def _second_hospital(study: Study, samples: Samples, fold: Fold) -> Fold | None:
    """The test set, if it is another hospital's, divided as its own table divides it or else by patient."""
    general, info = study.settings.of(StudySettings), samples.info
    sites = [set(info["site"][rows].dropna()) if "site" in info else set() for rows in (fold.train, fold.test)]
    if not (general.test or (all(sites) and sites[0].isdisjoint(sites[1]))):
        return None
    y, units = samples.y[fold.test], samples.units[fold.test]
    folds = grouped_folds(y, units, general.folds, general.seed)
    if general.test:  # as the study's test set, it has lost its own division
        own = read_cohort(general.test, study.settings.of(ReadingSettings))
        files = {recording.path.resolve() for recording in own.take(own.tested).recordings or ()}
        marked = np.array([recordings_of(study.cohort)[row].path.resolve() in files for row in info["row"][fold.test]])
        folds.insert(0, Fold(np.flatnonzero(~marked), np.flatnonzero(marked & ~np.isin(units, units[~marked]))))
    whole = (one for one in folds if all(samples.prevalence(fold.test[rows]).all() for rows in (one.train, one.test)))
    return next((one.among(fold.test) for one in whole), None)


def paper_samples(study: Study) -> tuple[PreparedSignals, Samples]:
    """The paper's channels where they exist, in average reference at 100 Hz, and otherwise unfiltered."""
    signal, unfiltered = study.settings.of(SignalSettings), dict.fromkeys(("highpass_hz", "lowpass_hz", "notch_hz"))
    input = PreparedSignals.planned(study.cohort, signal, channels=CHANNELS, montage="average", **unfiltered)[0]
    input = input.but(trim_s=60.0, most_s=1200.0)
    able = input.usable(replace(study.cohort, findings=()))
    return input, study.label(input.samples(able, study.material.cache).noting(*able.findings), able)
