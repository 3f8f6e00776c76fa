"""Which recordings could a neurologist skip, and what would that miss?"""

from dataclasses import dataclass, replace

import numpy as np

from ictal.analyses import Analysis
from ictal.analyses.curves import Curve
from ictal.decisions.triage import Triage
from ictal.evaluation.uncertainty import scores
from ictal.studies.study import Study


@dataclass(frozen=True)
class Thresholds:
    wanted_sensitivity: float
    threshold: float | None
    by_fold: list[float | None]


@dataclass(frozen=True)
class TriageResult(Analysis):
    """``curve`` is the sensitivity at each share skipped, in hindsight. Without one, no fold found a threshold."""

    name = "triage"
    published = ("triage",)
    triage: Thresholds
    patients_needed: int
    positives: int = 0
    missed: int = 0
    marked: int = 0
    curve: Curve | None = None


def triage(study: Study) -> TriageResult | None:
    """Each fold of the first repeat takes its threshold from inner folds of its own training patients."""
    rule, final, tested, inner = study.learner.decision, study.fitted.decision, study.honest.of_repeat(), study.inner
    if not (isinstance(rule, Triage) and isinstance(final, Triage) and rule.sensitivity):
        return None
    if not rule.applies_to(tested.classes):
        return TriageResult(Thresholds(rule.sensitivity, None, []), rule.patients_needed)
    marks, review = tested.info["sample"].map(study.marks).to_numpy(), np.ones(len(tested.y), dtype=bool)
    by_fold = []
    for fold, rows in tested.info.groupby("fold").indices.items():
        own = rule.calibrated(inner and inner.of_repeat(fold))
        review[rows] = own.needs_review(tested.p[rows, 1], marks[rows])
        by_fold.append(own.skip_below)
    result = TriageResult(Thresholds(rule.sensitivity, final.skip_below, by_fold), rule.patients_needed)
    if all(threshold is None for threshold in by_fold):
        return result
    sorted_out = replace(tested, p=np.eye(2)[review.astype(int)], cutoffs=np.ones_like(tested.p))
    found = {score.metric: score for score in scores(sorted_out, study.level)}
    # If every recording were negative, the accuracy would be the share skipped.
    negative = replace(sorted_out, info=tested.info.assign(label=tested.classes[0]))
    found["skipped"] = next(score for score in scores(negative, study.level) if score.metric == "accuracy")
    missed = sorted_out.y[np.argsort(tested.p[:, 1], kind="stable")].cumsum()
    return replace(
        result,
        positives=missed[-1],
        missed=(~review & (sorted_out.y == 1)).sum(),
        marked=(marks != "").sum(),
        curve=Curve.through(np.linspace(0, 1, len(missed) + 1), 1 - np.append(0, missed) / missed[-1]),
        scores=[
            replace(found[name], metric=f"triage_{name}") for name in ("skipped", "sensitivity", "specificity", "npv")
        ],
    )
