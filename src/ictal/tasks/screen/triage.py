"""Which recordings could a neurologist skip, and what would that miss?"""

import math
from dataclasses import replace

import numpy as np
import pandas as pd

from ictal.errors import counted, listed
from ictal.evaluation.predictions import Predictions, cross_validate
from ictal.evaluation.splits import Fold, Split, grouped_folds
from ictal.evaluation.uncertainty import Score, scores
from ictal.findings import Finding
from ictal.runs.sections import Chart, Section, Table, line, number, percent, points, rule
from ictal.tasks.base import Extras
from ictal.tasks.screen.marks import POOR, UNLIKE, Profile, Usual, profiles
from ictal.tasks.screen.tuning import without_seen
from ictal.tasks.screen.worklist import ScreenInput, needs_review
from ictal.tasks.study import Study

ENOUGH = 100  # positive patients, past which further inner folds add little but time


def patients_needed(sensitivity: float) -> int:
    """The fewest positive patients whose lowest score a new one exceeds with this probability."""
    return max(1, math.ceil(sensitivity / (1 - sensitivity) - 1e-9))


def threshold(held_out: Predictions, sensitivity: float) -> float | None:
    """The k-th lowest of n positive patients' scores, k = floor((1 - sensitivity) (n + 1)); None if k is 0.

    A new positive patient is as likely to take any rank, so scores at least this with the wanted probability
    (split conformal prediction). It never exceeds the cut above which the model itself answers "positive".
    """
    positive = held_out.y == 1
    risks, patients = np.sort(held_out.p[positive, 1]), held_out.info["unit"][positive].nunique()
    if patients < patients_needed(sensitivity):
        return None
    k = max(1, int((1 - sensitivity) * (patients + 1) + 1e-9))
    return float(min(risks[(k - 1) * len(risks) // patients], held_out.cutoffs[:, 1].min()))


def inner_predictions(study: Study) -> Predictions | None:
    """The primary model on inner folds of each training fold, whose number is in ``repeat``.

    Only the first repeat's folds are done, and only where a threshold, or a test set's comparison, can come of it.
    """
    samples, settings, split = study.samples, study.settings, study.splits[0]
    if len(samples.classes) > 2 or not settings.wanted_sensitivity:
        return None

    def positives(rows: np.ndarray) -> int:
        return len(set(samples.units[rows[samples.y[rows] == 1]]))

    folds, needed = [], patients_needed(settings.wanted_sensitivity)
    for outer in split.folds:
        rows, found = outer.train, 0
        if outer.repeat or (positives(rows) < needed and split.name != "holdout"):
            continue
        for inner in grouped_folds(samples.y[rows], samples.units[rows], settings.inner_folds, settings.seed):
            if found < max(ENOUGH, needed) and samples.prevalence(rows[inner.train]).all():
                folds.append(Fold(rows[inner.train], rows[inner.test], outer.number, inner.number))
                found += positives(folds[-1].test)
    inner_split = without_seen(Split("inner", tuple(folds), "inner folds"), samples)
    return cross_validate(study.entries[study.name].learner, samples, inner_split) if inner_split.folds else None


def extras(study: Study, inner: Predictions | None) -> Extras:
    assert isinstance(study.input, ScreenInput)
    found = profiles(study.cohort.recordings or (), study.input.preparation)
    rows, wanted = study.samples.info["row"].to_numpy(), study.settings.wanted_sensitivity
    usual = Usual.of([found[row] for row in rows[study.training_rows]])
    tested = study.honest.take(np.flatnonzero(study.honest.info["repeat"] == 0))
    marks = _marks(study, tested, found)
    extras = Extras(findings=_mark_findings(study, tested, marks), saved={"usual": usual.model_dump()})
    if len(tested.classes) == 2 and wanted:
        extras.extend(_triage(study, tested, inner, marks))
    elif wanted:
        message = "Triage and the order of the worklist need two classes. Merge some with --classes."
        extras.findings.append(Finding("no_triage", message))
    return extras if study.first else replace(extras, saved={}, details={})


def _marks(study: Study, tested: Predictions, found: list[Profile]) -> np.ndarray:
    """Each tested recording's mark, as judged from its fold's training recordings."""
    rows, marks = study.samples.info["row"].to_numpy(), np.full(len(tested.y), "", dtype=object)
    for fold in study.splits[0].folds:
        if not fold.repeat:
            usual, here = Usual.of([found[row] for row in rows[fold.train]]), tested.info["fold"] == fold.number
            marks[here] = [usual.mark(found[row])[0] for row in tested.info["row"][here]]
    return marks


def _mark_findings(study: Study, tested: Predictions, marks: np.ndarray) -> list[Finding]:
    findings = []
    for code, mark in (("poor_quality", POOR), ("out_of_distribution", UNLIKE)):
        if (paths := tested.info["recording"][marks == mark]).size:
            message = (
                f"{mark.capitalize()}: {len(paths):,} of the {counted(len(marks), 'recording')} tested "
                f"({listed(paths)}). They count in every score, and triage never skips them."
            )
            findings.append(Finding(code, message, serious=len(paths) > len(marks) / 4))
    return findings


def _triage(study: Study, tested: Predictions, inner: Predictions | None, marks: np.ndarray) -> Extras:
    wanted, positive = study.settings.wanted_sensitivity, tested.classes[1]
    review, thresholds = np.ones(len(marks), dtype=bool), {}
    for fold in np.unique(tested.info["fold"]).tolist():
        here = tested.info["fold"].to_numpy() == fold
        thresholds[fold] = (
            threshold(inner.take(np.flatnonzero(inner.info["repeat"] == fold)), wanted) if inner else None
        )
        review[here] = needs_review(tested.p[here, 1], thresholds[fold], marks[here])
    if all(value is None for value in thresholds.values()):
        message = (
            f"No recording can be skipped: a threshold for {wanted:.0%} sensitivity needs "
            f"{counted(patients_needed(wanted), f'“{positive}” patient')} in the training set, and there are fewer. "
            "Add patients, or lower `wanted_sensitivity` in the settings."
        )
        return Extras(findings=[Finding("no_triage", message)], saved={"triage_threshold": None})
    # The saved model's own inner folds are the outer ones, unless those are a test set.
    final = thresholds[0] if tested.split == "holdout" else threshold(tested, wanted)
    found = _scores(study, tested, review)
    reached, skipped = found["sensitivity"], found["skipped"]
    summary = (
        f"Used for triage, it would let a neurologist skip {_share(skipped)} of the recordings, and still send "
        f"{_share(reached)} of the “{positive}” ones for review; the aim was {wanted:.0%}."
    )
    warning = f"Triage kept only {_share(reached)} of the “{positive}” recordings, not {wanted:.0%}. Do not rely on it."
    methods = (
        f"The triage threshold was the conformal bound for {wanted:.0%} sensitivity on held-out predictions within "
        "each training set; recordings of poor quality or unlike the training data were never skipped."
    )
    return Extras(
        scores=list(found.values()),
        findings=[Finding("triage_missed", warning, serious=True)] if (reached.high or 1) < wanted else [],
        summary=[summary],
        sections=[_section(tested, review, marks, found, final, wanted)],
        methods=[methods],
        details={"triage": {"wanted_sensitivity": wanted, "threshold": final, "by_fold": list(thresholds.values())}},
        saved={"triage_threshold": final},
    )


def _scores(study: Study, tested: Predictions, review: np.ndarray) -> dict[str, Score]:
    sorted_out = replace(tested, p=np.eye(2)[review.astype(int)], cutoffs=np.ones_like(tested.p))
    found = {score.metric: score for score in scores(sorted_out, study.target, "recording")}
    # If every recording were negative, the accuracy would be the share skipped.
    negative = replace(sorted_out, info=tested.info.assign(label=tested.classes[0]))
    found["skipped"] = next(s for s in scores(negative, study.target, "recording") if s.metric == "accuracy")
    names = ("skipped", "sensitivity", "specificity", "npv")
    return {name: replace(found[name], metric=f"triage_{name}") for name in names}


def _section(
    tested: Predictions,
    review: np.ndarray,
    marks: np.ndarray,
    found: dict[str, Score],
    final: float | None,
    wanted: float,
) -> Section:
    negative, positive = tested.classes
    rows = [
        ["Recordings that could be skipped", _share(found["skipped"])],
        [f"“{positive}” recordings sent for review", _share(found["sensitivity"])],
        [f"“{positive}” recordings missed", f"{(~review & (tested.y == 1)).sum():,} of {tested.y.sum():,}"],
        [f"“{negative}” recordings skipped", _share(found["specificity"])],
        [f"Skipped recordings that are “{negative}”", _share(found["npv"])],
        [f"Always reviewed: {POOR}", f"{(marks == POOR).sum():,}"],
        [f"Always reviewed: {UNLIKE}", f"{(marks == UNLIKE).sum():,}"],
        ["The saved model skips below a probability of", number(final, 3)],
    ]
    missed = pd.Series(tested.y[np.argsort(tested.p[:, 1], kind="stable")]).cumsum().to_numpy()
    shown = np.unique(np.linspace(0, len(missed) - 1, 250).round().astype(int))
    curve = line([0, *(shown + 1) / len(missed)], [1, *(1 - missed[shown] / missed[-1])], "Any threshold", "muted")
    chosen = points([found["skipped"].value], [found["sensitivity"].value], "As chosen beforehand")
    chart = Chart(
        "Work saved against cases kept",
        [curve, chosen, rule(y=wanted, label="aim")],
        "Share of recordings skipped",
        "Sensitivity",
        (-0.02, 1.02),
        (-0.02, 1.04),
        "full",
        "The curve has the benefit of hindsight; the dot does not.",
    )
    text = (
        f"The threshold for {wanted:.0%} sensitivity was chosen among the training patients alone, then tried on "
        f"the others. The share skipped holds only where {percent(float(tested.y.mean()))} of recordings are "
        f"“{positive}”, as here. All other scores in this report use the model's balanced cut, not this threshold."
    )
    return Section("Triage", [text], [chart], [Table(["", "Result"], rows, "95% intervals in brackets.")])


def _share(score: Score) -> str:
    return percent(score.value) + ("" if score.low is None else f" ({percent(score.low)} to {percent(score.high)})")
