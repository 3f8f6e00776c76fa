"""Across hospitals: how much a model loses at another site, and how much fine-tuning wins back."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ictal.evaluation.predictions import Predictions, cross_validate
from ictal.evaluation.uncertainty import Score, compare
from ictal.runs.sections import Color, Section, Table, number, p_value, with_interval
from ictal.tasks.base import Extras
from ictal.tasks.results import auc_chart, cell
from ictal.tasks.screen import tuning
from ictal.tasks.screen.signals import PreparedSignals
from ictal.tasks.study import Study

_COLUMNS = {
    "auc": "AUC",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "accuracy": "Accuracy",
    "f1": "F1",
}


def extras(study: Study, inner: Predictions | None) -> Extras:
    extras = Extras()
    if inner and study.splits[0].name == "holdout":
        extras.extend(_at_home(study, inner))
    if study.settings.init:
        extras.extend(_fine_tuning(study))
    if study.kind == "signals" and study.first:
        trained = study.cohort.take(study.samples.info["row"].iloc[study.training_rows])
        extras.saved["trained_on"] = tuning.trained_on(trained, study.settings)
    return extras


def by_metric(study: Study, predictions: Predictions) -> dict[str, Score]:
    return {score.metric: score for score in study.score(predictions) if score.level == "recording"}


def _at_home(study: Study, inner: Predictions) -> Extras:
    home = replace(inner, split="blocks" if study.cohort.anonymous else "patient")
    rows = {"Training cohort,\ncross-validated": by_metric(study, home), "Test set": by_metric(study, study.honest)}
    text = (
        "Other amplifiers, montages and patients can cost a model much of its skill, and move its threshold even "
        "where the AUC holds. The first row comes from inner folds, whose models had fewer patients to learn from."
    )
    at_home, away = (number(found["auc"].value) for found in rows.values())
    return Extras(
        predictions=[home],
        summary=[f"Within the training cohort the AUC was {at_home}, against {away} on the test set."],
        sections=[_side_by_side("At home and on the test set", text, rows, ["muted", "honest"])],
    )


def _fine_tuning(study: Study) -> Extras:
    earlier = tuning.earlier_model(study.settings)
    others = {}
    assert isinstance(study.input, PreparedSignals)
    if PreparedSignals(**earlier.input).preparation.channels == study.input.preparation.channels:
        rows = pd.Index(study.samples.info["sample"]).get_indexer(study.honest.info["sample"])
        distinct, places = np.unique(rows, return_inverse=True)
        p = earlier.primary.probabilities(study.samples.x.iloc[distinct])[places]
        cutoffs = np.broadcast_to(earlier.primary.cutoffs, p.shape)
        others["Earlier network, unchanged"] = replace(
            study.honest, model=f"{study.name}_unchanged", p=p, cutoffs=cutoffs
        )
    fresh = study.entries[study.name].model.learner(f"{study.name}_scratch", study.settings)
    others["Trained here from scratch"] = cross_validate(fresh, study.samples, study.splits[0])
    gains = compare(study.pooled, [study.at_headline_level(other) for other in others.values()])
    found = {name: by_metric(study, held) for name, held in ({"Fine-tuned": study.honest} | others).items()}
    text = "All were tested on the same patients, from none of whom the earlier run or this one had learned."
    section = _side_by_side("With and without fine-tuning", text, found, ["honest", *["muted"] * len(others)])
    table = Table(
        ["Fine-tuned, against", "Gain in AUC", "Paired test, Holm-corrected"],
        [
            [name, with_interval(-gain.difference, -gain.high, -gain.low), p_value(gain.p)]
            for name, gain in zip(others, gains, strict=True)
        ],
    )
    without = "; ".join(f"{name.lower()}: {number(found[name]['auc'].value)}" for name in others)
    return Extras(
        predictions=list(others.values()),
        summary=[f"This is the AUC after fine-tuning ({without})."],
        sections=[replace(section, tables=[*section.tables, table])],
        methods=["Its weights began from those of an earlier run, whose training patients were never tested."],
    )


def _side_by_side(title: str, text: str, found: dict[str, dict[str, Score]], colors: list[Color]) -> Section:
    rows = [[name, *(cell(scores[metric]) for metric in _COLUMNS)] for name, scores in found.items()]
    chart = auc_chart("", {name: scores["auc"] for name, scores in found.items()}, colors, "full")
    return Section(title, [text], [chart], [Table(["", *_COLUMNS.values()], rows, "95% intervals in brackets.")])
