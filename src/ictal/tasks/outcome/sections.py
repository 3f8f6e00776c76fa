"""What a surgical team asks of a study: what goes with the outcome, whether the EEG adds, and whether it helps."""

from collections.abc import Container
from dataclasses import asdict, replace

import numpy as np
import pandas as pd

from ictal.eeg.cleanest import RULES
from ictal.errors import counted, listed
from ictal.evaluation.odds import net_benefit, odds_ratios
from ictal.evaluation.predictions import cross_validate
from ictal.evaluation.uncertainty import compare, scores
from ictal.findings import Finding
from ictal.runs.sections import (
    Chart,
    Color,
    Section,
    Table,
    bars,
    intervals,
    line,
    number,
    p_value,
    percent,
    rule,
    with_interval,
)
from ictal.tasks.base import Extras
from ictal.tasks.outcome.drivers import effects, predictors, typical_patient
from ictal.tasks.outcome.grades import FREE
from ictal.tasks.outcome.recordings import in_words
from ictal.tasks.results import auc_chart
from ictal.tasks.study import Study
from ictal.tasks.verdict import SIGNIFICANCE

_PLOTTED = 12
_THRESHOLDS = np.arange(5, 96) / 100


def missing_findings(study: Study) -> list[Finding]:
    """Count the patients who lack each covariate. One that a whole test set lacks was never tested."""
    x, covariates, findings = study.samples.x, study.input.covariates, []
    groups = predictors(x.columns, covariates)
    lacking = pd.DataFrame({name: x[groups[name][0]].isna() for name in covariates if name in groups})
    if (counts := lacking.sum()).any():
        names = listed((f"`{name}` ({counted(n, 'patient')})" for name, n in counts[counts > 0].items()), 20)
        findings.append(Finding("missing_values", f"Where a value is missing, the model took the usual one: {names}."))
        untested = lacking.columns[lacking[study.samples.info["sample"].isin(study.pooled.info["sample"])].all()]
        if len(untested):
            message = f"No test patient has a value for {listed(untested)}, so the score does not show its worth."
            findings.append(Finding("missing_values", message, serious=True))
    return findings


def odds_extras(study: Study) -> Extras:
    samples, covariates = study.samples.take(study.training_rows), study.input.covariates
    # Of two levels, one's odds ratio is the other's inverse, and would count as a second test.
    mirrored = [f"{name}={levels[1]}" for name, levels in covariates.items() if levels and len(levels) == 2]
    odds = odds_ratios(samples.x.drop(columns=mirrored), samples.y)
    positive, shown = samples.classes[1], odds.dropna().head(_PLOTTED)
    found = odds[odds["p_holm"] < SIGNIFICANCE]
    colors: list[Color] = ["honest" if name in found.index else "muted" for name in shown.index]
    ratios, low, high = shown[["odds_ratio", "low", "high"]].clip(0.01, 100).to_numpy().T
    marks = [
        intervals([in_words(name) for name in shown.index], ratios, low, high, colors),
        rule(x=1, label="no effect"),
    ]
    chart = Chart("", marks, f"Odds ratio for “{positive}”, with its 95% interval", size="full", x_log=True)
    said = listed(f"{in_words(name)} ({number(ratio)})" for name, ratio in found["odds_ratio"].items())
    tests = counted(int(odds["p"].notna().sum()), "test")
    summary = f"After correcting for {tests}, " + (
        f"the odds of “{positive}” change with: {said}." if said else "no single predictor goes with the outcome."
    )
    text = (
        f"Each predictor was fitted alone, by logistic regression. A ratio above 1 goes with better odds of "
        f"“{positive}”. These are associations in this cohort: the model's score does not rest on them."
    )
    separated = listed(map(in_words, odds.index[odds["separated"]]))
    message = (
        f"Perfect separation: in {separated}, the two outcomes do not overlap, or a category holds only one of them. "
        "The usual odds ratio is then infinite, so Firth's penalised estimate is shown."
    )
    return Extras(
        findings=[Finding("separation", message)] if separated else [],
        summary=[summary],
        sections=[
            Section("Odds ratios", [summary, text], [chart] if len(shown) else [], [odds_table(odds, covariates)])
        ],
        methods=[
            "Odds ratios came from univariable logistic regression (Firth's under separation), with Holm's correction "
            "of the likelihood-ratio tests."
        ],
        details={"odds_ratios": odds.reset_index(names="predictor").to_dict("records")},
    )


def odds_table(odds: pd.DataFrame, numbers: Container[str] = ()) -> Table:
    """``numbers`` holds the columns whose own units mean something to a reader."""

    def step(name: str, size: float) -> str:
        if "=" in name:
            return "this, against the rest"
        return f"+{size:.3g}" if name in numbers and size > 0 else "+1 SD"

    rows = [
        [
            in_words(row.Index),
            row.n,
            step(row.Index, row.step),
            with_interval(row.odds_ratio, row.low, row.high) + (" †" if row.separated else ""),
            *(p_value(p).removeprefix("p ").removeprefix("= ") for p in (row.p, row.p_lr, row.p_holm)),
        ]
        for row in odds.itertuples()
    ]
    caption = (
        "EEG features are per standard deviation (SD). Patients without a value are left out of its row. The order "
        "and the correction follow the likelihood-ratio (LR) test, since Wald's fails for very large effects."
    )
    caption += " † Perfect separation: Firth's estimate." if odds["separated"].any() else ""
    columns = ["Predictor", "Patients", "Per", "Odds ratio (95% interval)", "p (Wald)", "p (LR)", "p (Holm)"]
    return Table(columns, rows, caption)


def added_value(study: Study) -> Extras:
    """The primary model against itself without the EEG, and without the covariates, on the same folds."""
    x, covariates = study.samples.x, study.input.covariates
    clinical = [c for name, columns in predictors(x.columns, covariates).items() if name in covariates for c in columns]
    if not 0 < len(clinical) < x.shape[1]:
        return Extras()
    learner = study.entries[study.name].learner
    held = [
        cross_validate(replace(learner, name=f"{study.name}_{name}"), replace(study.samples, x=part), study.splits[0])
        for name, part in (("covariates_only", x[clinical]), ("eeg_only", x.drop(columns=clinical)))
    ]
    alone = [study.at_headline_level(predictions) for predictions in held]
    aucs = [next(s for s in scores(part, study.target, "patient") if s.metric == "auc") for part in alone]
    (gain,) = compare(alone[0], [study.pooled])
    verdict = "It is not shown that the EEG adds to"
    if gain.p < SIGNIFICANCE:
        verdict = "The EEG adds to" if gain.difference > 0 else "The EEG only adds noise to"
    summary = (
        f"{verdict} the clinical covariates: with it the AUC goes from {number(aucs[0].value)} to "
        f"{number(study.headline.value)}, a change of {with_interval(gain.difference, gain.low, gain.high)}, "
        f"{p_value(gain.p)}."
    )
    text = f"The covariates are {listed(covariates, 30)}. All met the same folds; the test is paired by patient."
    found = {"Covariates alone": aucs[0], "EEG alone": aucs[1], "Both": study.headline}
    section = Section(
        "Does the EEG add anything?", [summary, text], [auc_chart("", found, ["muted", "muted", "honest"], "full")]
    )
    methods = "The EEG's added value was the paired difference in AUC from the same model on the covariates alone."
    return Extras(held, summary=[summary], sections=[section], methods=[methods], details={"eeg_adds": asdict(gain)})


def decision_extras(study: Study) -> Extras:
    pooled = study.pooled
    y, p, positive = pooled.y, pooled.p[:, 1], pooled.classes[1]
    model, everyone = net_benefit(y, p, _THRESHOLDS), net_benefit(y, np.ones(len(y)), _THRESHOLDS)
    act = "operate" if positive == FREE else "act"
    marks = [
        line(_THRESHOLDS, model.round(4), "Follow the model"),
        line(_THRESHOLDS, everyone.round(4), f"Always {act}", "muted"),
        line(_THRESHOLDS[[0, -1]], [0, 0], f"Never {act}", "muted", dashed=True),
    ]
    axis = f"Least probability of “{positive}” at which you would {act}"
    chart = Chart("Decision curve", marks, axis, "Net benefit per patient", (0, 1), (-0.1, y.mean() + 0.05), "full")
    text = (
        "The model helps at the thresholds where its curve lies above both others. Net benefit counts patients "
        "rightly chosen, less those wrongly chosen weighted by the threshold's odds. The curve has no interval, so "
        "small gaps may be luck. Everyone here had surgery: it says nothing of patients who were turned down, nor of "
        "what they would have gained without it."
    )
    patients = pd.DataFrame({"p": p, "y": y}).groupby(pooled.info["sample"].to_numpy()).mean()
    thirds = patients.groupby(np.ceil(3 * patients["p"].rank(pct=True)).clip(1, 3).astype(int))
    rows = [
        [("Lowest", "Middle", "Highest")[third - 1], len(part), percent(part["p"].mean()), percent(part["y"].mean())]
        for third, part in thirds
    ]
    table = Table(
        ["Third of patients, by probability", "Patients", f"“{positive}” predicted", f"“{positive}” observed"],
        rows,
        "Held-out probabilities. They can be quoted to a patient only as far as the last two columns agree.",
    )
    curve = {"threshold": _THRESHOLDS.tolist(), "model": model.tolist(), "everyone": everyone.tolist()}
    return Extras(
        sections=[Section("Would it help to decide?", [text], [chart], [table])], details={"decision_curve": curve}
    )


def excerpt_extras(study: Study) -> Extras:
    if "used" not in (info := study.samples.info):
        return Extras()
    every = [
        (patient, used) for patient, own in zip(info["patient"].fillna(""), info["used"], strict=True) for used in own
    ]
    rows = [
        [
            *(patient, used.state, used.path, f"{used.excerpt.start_s:,.0f} to {used.excerpt.end_s:,.0f} s"),
            *("given" if used.given else "cleanest", f"{used.excerpt.artefact_s:.0f} s"),
        ]
        for patient, used in every
    ]
    given = sum(used.given for _, used in every)
    text = (
        f"The cohort gave the interval for {counted(given, 'recording')}, and Ictal chose it for "
        f"{len(every) - given:,}. {RULES} The rules know neither sleep stages nor spikes: to set an interval, add "
        "the columns `start_s` and `end_s`."
    )
    table = Table(["Patient", "State", "Recording", "Interval", "Choice", "Artefact"], rows)
    records = [
        {"patient": p, "state": u.state, "path": u.path, "given": u.given, **asdict(u.excerpt)} for p, u in every
    ]
    return Extras(sections=[Section("Which EEG was used", [text], tables=[table])], details={"excerpts": records})


def drivers_section(study: Study) -> Section:
    x, covariates = study.samples.x.iloc[study.training_rows], study.input.covariates
    moved = effects(study.fitted, x.iloc[:500], covariates, typical_patient(x, covariates)["median"])
    top = moved.abs().mean().nlargest(_PLOTTED)
    chart = Chart(
        "", [bars([in_words(name) for name in top.index], top.to_numpy())], "Mean change in probability", size="full"
    )
    text = (
        "How far the final model's answers move when one predictor is set to the typical patient's value. "
        "This shows what the model relies on, not what causes the outcome. `predict` gives the same for each patient."
    )
    return Section("What the model uses", [text], [chart])
