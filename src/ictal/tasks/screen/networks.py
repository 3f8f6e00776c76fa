"""The networks in the report: how the saved one was trained, and the protocol of Khan et al. (2022)."""

from dataclasses import replace

import numpy as np

from ictal import eeg
from ictal.errors import counted
from ictal.evaluation.predictions import cross_validate
from ictal.evaluation.samples import Samples
from ictal.evaluation.splits import Split, grouped_folds, holdout_split
from ictal.findings import Finding
from ictal.models import find_model
from ictal.runs.sections import Chart, Section, Table, line, rule
from ictal.tasks.base import Extras
from ictal.tasks.results import cell
from ictal.tasks.screen.hospitals import by_metric
from ictal.tasks.screen.signals import PreparedSignals
from ictal.tasks.study import Study

CHANNELS = (
    *("A1", "A2", "C3", "C4", "Cz", "F3", "F4", "F7", "F8", "Fp1", "Fp2"),
    *("Fz", "O1", "O2", "P3", "P4", "Pz", "T7", "T8", "P7", "P8"),
)
# F1, accuracy and AUC in the paper's Tables 2 (TUAB) and 3 (NMT).
PUBLISHED = {
    "chrononet": ("0.78, 0.81, 0.83", "0.75, 0.76, 0.77"),
    "shallow": ("0.82, 0.85, 0.93", "0.70, 0.72, 0.72"),
    "deep": ("0.82, 0.84, 0.92", "0.77, 0.77, 0.84"),
    "hybrid": ("0.84, 0.85, 0.94", "0.78, 0.79, 0.86"),
}


def training_section(study: Study) -> Section:
    charts = []
    for stage, history in study.fitted.estimator.history_.items():
        epochs = np.arange(1, len(history["training"]) + 1)
        marks = [line(epochs, history["training"], "Training", "muted")]
        if history["validation"]:
            best = int(history["best"][0])
            merged = [history["validation"][best - 1], *history["merged"]]
            marks += [
                line(epochs, history["validation"], "Validation"),
                line(best + np.arange(len(merged)), merged, "Second phase", "good"),
                rule(y=history["goal"][0], label="goal"),
            ]
        title = {"signal": "Loss on crops of the signal", "minutes": "Loss of the LSTM over minutes"}[stage]
        charts.append(Chart(title, marks, "Epoch", "Cross-entropy"))
    text = (
        "Some training patients were set aside, and the first phase ended once their result no longer improved. From "
        "the best epoch they were trained on too, until their loss fell to that of the others or the epochs ran out."
        if history["validation"]
        else "A class had too few patients to set any aside, so training ran for all of its epochs."
    )
    return Section("How the saved network was trained", [text], charts)


def paper_protocol(study: Study) -> Extras:
    settings = study.settings
    input, samples = paper_samples(study)
    own = holdout_split(samples)
    fifth = grouped_folds(samples.y, samples.units, settings.folds, settings.seed)[0]
    split = Split("paper", own.folds if own else (fifth,), "")
    recipe = {"crop_s": 60.0, "batch_size": 64, "learning_rate": 1e-3}
    recipe |= settings.model_dump(include=set(recipe), exclude_none=True)
    predictions, rows = [], []
    for name, published in PUBLISHED.items():
        learner = find_model(name).learner(name, settings)
        learner.estimator.set_params(paper=True, class_weight=None, **recipe)
        held_out = cross_validate(learner, samples, split)
        predictions.append(replace(held_out, cutoffs=np.ones_like(held_out.p)))  # the likelier class wins
        found = by_metric(study, predictions[-1])
        rows.append([name, *(cell(found[metric]) for metric in ("f1", "accuracy", "auc")), *published])
    train, test = (counted(len(part), "recording") for part in (split.folds[0].train, split.folds[0].test))
    division = "the cohort's own test set" if own else "one fold of patients, since the cohort marks no test set"
    paragraphs = [
        f"The four networks of Khan et al. (2022) were trained on {train} and tested on {test}: {division}. They used "
        f"crops of up to {recipe['crop_s']:g} s in batches of {recipe['batch_size']}, no class weights, early stopping "
        "on validation accuracy, and a cut at one half. None of them is the headline or the saved model.",
        input.describe(),
    ]
    table = Table(
        ["Network", "F1", "Accuracy", "AUC", "Published for TUAB", "Published for NMT"],
        rows,
        "95% intervals in brackets. The published figures are F1, accuracy and AUC.",
    )
    return Extras(
        predictions=predictions,
        findings=[replace(one, message=f"The paper's protocol: {one.message}") for one in samples.findings],
        sections=[Section("The paper's protocol", paragraphs, tables=[table])],
    )


def paper_samples(study: Study) -> tuple[PreparedSignals, Samples]:
    """The paper's channels where they exist, in average reference at 100 Hz, and otherwise unfiltered."""
    cohort, unfiltered = study.cohort, dict.fromkeys(("highpass_hz", "lowpass_hz", "notch_hz"))
    input = PreparedSignals.of(cohort, study.settings, channels=CHANNELS, montage="average", **unfiltered)[0]
    input = input.model_copy(update={"trim_s": 60.0, "most_s": 1200.0})
    able = np.array([eeg.can_supply(recording, input.preparation) for recording in cohort.recordings or ()])
    samples = input.encode(cohort.take(able), study.material.cache)
    message = f"Left out for lacking its channels or rate: {counted(int((~able).sum()), 'recording')}."
    findings = (*samples.findings, *([] if able.all() else [Finding("excluded", message)]))
    samples = replace(samples, info=samples.info.assign(row=np.flatnonzero(able)), findings=findings)
    return input, study.label(input.identified(samples, cohort))
