"""Across hospitals: how much a model loses at another site, and how much fine-tuning wins back."""

from dataclasses import dataclass, replace
from functools import partial

from ictal.analyses import Analysis
from ictal.evaluation.fitting import Fitted
from ictal.evaluation.predictions import FoldAnswer, cross_validate, run_folds
from ictal.evaluation.samples import Samples
from ictal.evaluation.splits import Fold
from ictal.evaluation.uncertainty import Comparison, compare
from ictal.inputs.base import EegInput
from ictal.studies.study import Study


@dataclass(frozen=True)
class AtHome(Analysis):
    """Beside a test set's scores, those within the training cohort, under the name ``split``."""

    name = "at_home"
    split: str


@dataclass(frozen=True)
class FineTuning(Analysis):
    """The ``unchanged`` network and one trained from ``scratch``, each less the fine-tuned one."""

    name = "fine_tuning"
    others: dict[str, Comparison]


def at_home(study: Study) -> AtHome | None:
    if study.honest.split != "holdout" or study.inner is None:
        return None
    home = replace(study.inner, split="blocks" if study.cohort.anonymous else "patient")
    return AtHome(home.split, predictions=[home])


def fine_tuning(study: Study) -> FineTuning | None:
    earlier, samples, split = study.plan.earlier, study.samples, study.splits[0]
    if earlier is None or not isinstance(study.input, EegInput):
        return None
    others = {}
    if earlier.input.preparation.channels == study.input.preparation.channels:
        name = f"{study.name}_unchanged"
        (others["unchanged"],) = run_folds(name, partial(_unchanged, name, earlier.fitted, samples), samples, split)
    others["scratch"] = cross_validate(study.model.learner(f"{study.name}_scratch", study.settings), samples, split)
    differences = compare(study.pooled, [study.at_headline_level(other) for other in others.values()])
    return FineTuning(dict(zip(others, differences, strict=True)), predictions=list(others.values()))


def _unchanged(name: str, fitted: Fitted, samples: Samples, fold: Fold) -> dict[str, FoldAnswer]:
    return {name: FoldAnswer(fitted.risks(samples, fold.test), fitted.cutoffs)}
