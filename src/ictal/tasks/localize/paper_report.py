"""The paper's scores, box plots, confusion matrices and checks of the embedding."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ictal.errors import counted
from ictal.evaluation.metrics import jackknifed
from ictal.evaluation.predictions import Predictions
from ictal.evaluation.uncertainty import Score
from ictal.models.representations import CLASSIFIERS, REPRESENTATIONS
from ictal.runs.sections import Chart, Color, Section, Table, boxes, number, percent
from ictal.tasks.base import Extras
from ictal.tasks.results import confusion_chart
from ictal.text.languages import load_language
from ictal.text.meanings import Embedding

if TYPE_CHECKING:
    from ictal.tasks.study import Study

_METRICS = {
    "f1_weighted": "Weighted F1",
    "accuracy": "Accuracy",
    "precision": "Precision",
    "npv": "NPV",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
}


def paper_results(study: "Study", shuffled: list[Predictions], unseen: list[Predictions]) -> Extras:
    """The paper's figure for a metric is its median over folds, averaged over seeds: the score ``<metric>_median``."""
    by_fold = {held.model: _by_fold(held) for held in shuffled}
    medians = {model: table.groupby("repeat").median() for model, table in by_fold.items()}
    tested = {held.model: _by_fold(held).iloc[0] for held in unseen}
    scores = [
        Score(study.target, model, "paper", "sample", f"{metric}_median", None if np.isnan(value) else float(value))
        for model, table in medians.items()
        for metric, value in table.mean().items()
    ]
    best = max(medians, key=lambda model: medians[model]["f1_weighted"].mean())
    then = f", and {percent(tested[best]['f1_weighted'], 1)} on held-out patients" if tested else ""
    honest = study.find("f1_weighted")
    summary = (
        f"By the paper's protocol, which puts a patient's seizures on both sides, the best of twelve models ({best}) "
        f"has a weighted F1 of {percent(medians[best]['f1_weighted'].mean(), 1)}{then}."
    )
    caution = (
        f"The primary model's weighted F1 under the honest split is {percent(honest.value if honest else None, 1)}. "
        "The shuffled figures below reward recognising the patient, and the best of twelve is also the luckiest: "
        "do not quote them as the score on new patients."
    )
    charts = [_box_chart(classifier, by_fold) for classifier in CLASSIFIERS]
    charts += [
        confusion_chart(held, f"{best}, {'shuffled folds' if held.split == 'paper' else 'held-out patients'}")
        for held in (*shuffled, *unseen)
        if held.model == best
    ]
    tables = [_shuffled_table(medians, shuffled[0]), *([_unseen_table(tested, unseen[0])] if unseen else [])]
    folds = study.settings.paper_folds
    method = (
        f"Twelve combinations of representation and classifier were also scored by nested {folds} x {folds} folds "
        f"over shuffled descriptions, with {counted(study.settings.paper_seeds, 'seed')}, which does not keep "
        "patients apart."
    )
    section = Section("The paper's protocol", [summary, caution], charts, tables)
    return Extras([*shuffled, *unseen], scores, summary=[summary], sections=[section], methods=[method])


def embedding_section(embedding: Embedding) -> Section:
    language = load_language(embedding.cleaner.language)
    rows = [
        [f"Nearest to “{word}”", ", ".join(f"{near} ({number(cosine)})" for near, cosine in embedding.similar(word))]
        for word in embedding.words[:5]
    ]
    if all(word in embedding for word in language.analogy):
        a, a_star, b = language.analogy
        answers = ", ".join(word for word, _ in embedding.analogy(a, a_star, b, 3))
        rows.append([f"“{a}” is to “{a_star}” as “{b}” is to", answers])
    if all(word in embedding for word in language.odd_one_out):
        rows.append([f"Odd one out of {', '.join(language.odd_one_out)}", embedding.odd_one_out(language.odd_one_out)])
    text = "If the vectors have caught the words' meanings, these answers make sense. Cosines are in brackets."
    return Section("Checks of the word2vec embedding", [text], tables=[Table(["Question", "Answer"], rows)])


def _by_fold(held: Predictions) -> pd.DataFrame:
    rows = {}
    for fold, part in held.info.groupby(["repeat", "fold"]).indices.items():
        values = jackknifed(held.y[part], held.p[part], held.predicted[part], np.zeros(len(part), dtype=int), 1)
        rows[fold] = {metric: values[metric][0] for metric in _METRICS}
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis(["repeat", "fold"])


def _box_chart(classifier: str, by_fold: dict[str, pd.DataFrame]) -> Chart:
    names, values = [], []
    colors: list[Color] = []
    for color, representation in enumerate(REPRESENTATIONS):
        seeds = by_fold[f"{representation}_{classifier}"]["f1_weighted"].groupby("repeat")
        for repeat, scores in seeds:
            names.append(representation if repeat == seeds.ngroups // 2 else "")
            values.append(scores.to_numpy())
            colors.append(color)
    lowest = min(table["f1_weighted"].min() for table in by_fold.values())
    title = CLASSIFIERS[classifier].removeprefix("a ")
    marks = [boxes(names, values, colors)]
    return Chart(title[0].upper() + title[1:], marks, "A box per seed", "Weighted F1", y_range=(lowest - 0.03, 1.01))


def _shuffled_table(medians: dict[str, pd.DataFrame], held: Predictions) -> Table:
    rows = [
        [model, *(f"{number(100 * table[m].mean(), 1)} ± {number(100 * table[m].std(ddof=0), 1)}" for m in _METRICS)]
        for model, table in medians.items()
    ]
    positive = f" The positive class is “{held.classes[1]}”." if len(held.classes) == 2 else ""
    caption = (
        f"Per cent, on {counted(held.info['sample'].nunique(), 'description')}: the median over folds, then its mean "
        f"and standard deviation over seeds.{positive}"
    )
    return Table(["Shuffled folds", *_METRICS.values()], rows, caption)


def _unseen_table(tested: dict[str, pd.Series], held: Predictions) -> Table:
    rows = [[model, *(number(100 * values[metric], 1) for metric in _METRICS)] for model, values in tested.items()]
    size = f"{counted(len(held.info), 'description')} of {counted(held.info['unit'].nunique(), 'patient')}"
    return Table(["Held-out patients", *_METRICS.values()], rows, f"Per cent, on {size}. So few give a rough figure.")
