"""The headline, what it rests on, and what could not be judged."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ictal.analyses import Analysis
from ictal.decisions.triage import Triage
from ictal.evaluation.intervals import Estimate
from ictal.evaluation.uncertainty import Comparison, Score, compare
from ictal.inputs.base import where
from ictal.inputs.columns import predictors
from ictal.inputs.usual import UNLIKE
from ictal.studies.study import Study

LEAK = 0.05  # of AUC


@dataclass(frozen=True)
class Overview(Analysis):
    """``levels`` leaves out those that merely repeat another, as with one recording per patient."""

    name = "overview"
    headline: Score
    pooled: Estimate
    own: Estimate | None
    verdict: str
    leaks: bool
    classes: tuple[str, ...]
    counts: np.ndarray
    prevalence: np.ndarray
    cuts: np.ndarray
    patients: int | None
    splits: list[str]
    levels: list[str]
    input: str
    covariates: list[str]
    model: str
    holds_rows: bool
    protocol: str
    inner_folds: int | None


@dataclass(frozen=True)
class InputCheck(Analysis):
    """``withheld`` has each reason with its ``count`` and ``where``. ``untested`` covariates are empty in all tests."""

    name = "input_check"
    total: int
    withheld: pd.DataFrame
    tested: int
    unlike: int
    unlike_where: str
    untested: list[str]


@dataclass(frozen=True)
class Comparisons(Analysis):
    name = "comparisons"
    published = ("comparisons",)
    comparisons: list[Comparison]


def overview(study: Study) -> Overview:
    samples, pooled, learner = study.samples, study.pooled, study.learner
    sizes: dict[int, str] = {}
    for level in study.plan.design.levels:
        if at_level := study.pool(study.honest, level):
            sizes.setdefault(len(at_level.y), level)
    leaky = [study.metrics(held)["auc"] for held in study.predictions if held.split == "random"]
    return Overview(
        headline=study.headline,
        pooled=study.evidence.pooled,
        own=study.evidence.own,
        verdict=study.evidence.verdict,
        leaks=any(_exceeds(score, study.headline) for score in leaky),
        classes=samples.classes,
        counts=np.bincount(samples.y[samples.y >= 0]),
        prevalence=np.bincount(pooled.y, minlength=len(samples.classes)) / len(pooled.y),
        cuts=study.fitted.cutoffs,
        patients=None if study.cohort.anonymous else samples.info["patient"].nunique(),
        splits=[split.name for split in study.splits],
        levels=list(sizes.values()),
        input=study.input.describe(),
        covariates=list(study.input.covariates),
        model=study.model.description,
        holds_rows=study.model.holds_rows,
        protocol=study.splits[0].description,
        inner_folds=learner.inner_folds if learner.search or learner.decision.learns or learner.candidates else None,
        findings=study.findings,
    )


def input_check(study: Study) -> InputCheck:
    """Marks are learned in each fold only where they matter: for triage, and on a test set from elsewhere."""
    samples, faults = study.samples, study.samples.info["fault"]
    reasons = faults[~samples.judged].groupby(faults).groups
    withheld = pd.DataFrame(
        [(reason, len(rows), where(samples, rows, study.cohort)) for reason, rows in reasons.items()],
        columns=["reason", "count", "where"],
    )
    marked = isinstance(study.learner.decision, Triage) or study.honest.split == "holdout"
    unlike = np.flatnonzero(samples.info["sample"].map(study.marks).eq(UNLIKE)) if marked else np.empty(0, int)
    tested, columns = (
        samples.info["sample"].isin(study.honest.info["sample"]),
        predictors(samples.x, study.input.covariates),
    )
    untested = [
        name for name in study.input.covariates if samples.x.loc[tested, columns.get(name, [])].isna().all(axis=None)
    ]
    return InputCheck(len(samples), withheld, tested.sum(), len(unlike), where(samples, unlike, study.cohort), untested)


def comparisons(study: Study) -> Comparisons:
    others = [study.at_headline_level(held) for held in study.predictions if held.model != study.name]
    return Comparisons(compare(study.pooled, others) if others else [])


def _exceeds(leaky: Score, honest: Score) -> bool:
    gap = (leaky.value or 0) - (honest.value or 1)
    return gap >= LEAK or (gap >= LEAK / 5 and (leaky.low or 0) > (honest.high or 1))
