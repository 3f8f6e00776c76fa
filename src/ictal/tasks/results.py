"""The report sections that every task has, from a finished study."""

import numpy as np
import pandas as pd
from sklearn.metrics import precision_recall_curve, roc_curve

from ictal.evaluation.predictions import Predictions
from ictal.evaluation.uncertainty import Score, own_aucs
from ictal.runs.sections import (
    Chart,
    Color,
    Mark,
    Section,
    Table,
    intervals,
    line,
    matrix,
    number,
    p_value,
    percent,
    points,
    rule,
    with_interval,
)
from ictal.tasks.study import LEVELS, Study

_UNIT = (-0.02, 1.02)
_METRICS = {
    "auc": "AUC",
    "balanced_accuracy": "Balanced accuracy",
    "accuracy": "Accuracy",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "precision": "Precision (PPV)",
    "npv": "Negative predictive value",
    "f1": "F1",
    "f1_weighted": "Weighted F1",
    "brier": "Brier score (lower is better)",
}


def unit_section(study: Study) -> Section | None:
    """Results per patient."""
    held_out = study.honest.labelled()
    if held_out.info["patient"].isna().any():
        return None
    own = own_aucs(held_out)
    frame = held_out.info[["unit", "label", "sample"]].assign(
        right=held_out.y == held_out.predicted, p=held_out.p[np.arange(len(held_out.y)), held_out.y]
    )
    units = frame.groupby("unit").agg(n=("sample", "nunique"), right=("right", "mean"), p=("p", "mean"))
    units = units.sort_values(["right", "p"], kind="stable")
    labels = frame.drop_duplicates(["unit", "label"]).sort_values("label").groupby("unit")["label"].agg(", ".join)
    labels, noun = labels[units.index], study.task.noun
    columns = ["Patient", "True class", f"{noun.capitalize()}s", "Right", "Probability given to the true class"]
    rows = [[name, labels[name], f"{n:,}", percent(right), number(p)] for name, n, right, p in units.itertuples()]
    if len(own) >= len(units) / 2:
        columns.append("Own AUC")
        rows = [[*row, number(own.get(row[0]))] for row in rows]
        ranked = own.sort_values(ascending=False)
        marks = [points(np.arange(1, len(own) + 1), ranked.to_numpy()), rule(y=0.5, label="chance")]
        chart = Chart("Each patient's own AUC", marks, "Patients, best first", "AUC", y_range=_UNIT, size="strip")
    else:
        ranks = units["p"].rank(method="first", ascending=False)
        marks = [
            points(ranks[labels == name], units["p"][labels == name], name, index)
            for index, name in enumerate(labels.value_counts().index[:8])
        ]
        title = "Probability given to each patient's true class"
        chart = Chart(title, marks, "Patients, best first", "Probability", y_range=_UNIT, size="strip")
    if (units["n"] == 1).all():
        columns, *rows = ([*row[:2], *row[3:]] for row in (columns, *rows))
    text = "An average can hide patients for whom the model fails. No model here had learned from what it judged."
    return Section(
        "Patient by patient", [text], [chart], [Table(columns, rows, "The patients it does worst on come first.")]
    )


def curve_section(study: Study) -> Section:
    pooled = study.pooled
    charts = [roc_chart(pooled), _precision_chart(pooled), _calibration_chart(pooled), confusion_chart(pooled)]
    return Section("How the model is right and wrong", [], charts)


def score_section(study: Study) -> Section:
    columns = [(split.name, level) for split in study.splits for level in _distinct_levels(study)]
    columns = [(split, level) for split, level in columns if study.find("auc", split, level)]
    header = [f"{split.capitalize()} split, per {study.task.noun if lv == 'sample' else lv}" for split, lv in columns]
    rows = [
        [title, *(cell(study.find(metric, split, level)) for split, level in columns)]
        for metric, title in _METRICS.items()
    ]
    classes, shares = study.pooled.classes, np.bincount(study.pooled.y, minlength=len(study.pooled.classes))
    prevalence = ", ".join(f"{name} {percent(n / shares.sum())}" for name, n in zip(classes, shares, strict=True))
    which = f"Sensitivity and precision refer to “{classes[-1]}”" if len(classes) == 2 else "Classes are averaged"
    caption = (
        f"95% intervals in brackets. {which}. Precision and negative predictive value hold only at this "
        f"prevalence: {prevalence}."
    )
    return Section("All scores", tables=[Table(["", *header], rows, caption)])


def comparison_section(study: Study) -> Section | None:
    if not study.comparisons:
        return None
    found = {name: score for name in study.entries if (score := study.find("auc", model=name))}
    rows = [[f"{study.name} (primary)", cell(study.headline), "", ""]]
    rows += [
        [c.model, cell(found[c.model]), with_interval(c.difference, c.low, c.high), p_value(c.p)]
        for c in study.comparisons
    ]
    colors: list[Color] = ["honest", *["muted"] * len(study.comparisons)]
    text = (
        f"The primary model, {study.name}, was fixed before the data were seen, and is the one saved. Picking the "
        "winner from this table would overstate its score; the model `best` makes that choice inside the folds."
    )
    table = Table(["Model", "AUC", "Difference from the primary", "Paired test, Holm-corrected"], rows)
    return Section("Models compared", [text], [auc_chart("", found, colors, "full")], [table])


def auc_chart(title: str, found: dict[str, Score], colors: list[Color], size: str = "half") -> Chart:
    values, low, high = ([getattr(score, part) for score in found.values()] for part in ("value", "low", "high"))
    lowest = min([0.45, *(bound for bound in (*low, *values) if bound is not None)])
    marks = [intervals(list(found), values, low, high, colors), rule(x=0.5, label="chance")]
    label = "AUC, with its 95% interval"
    return Chart(title, marks, label, x_range=(lowest - 0.04, 1.03), size="full" if size == "full" else "half")


def cell(score: Score | None) -> str:
    return with_interval(score.value, score.low, score.high) if score else "–"


def roc_chart(predictions: Predictions, title: str = "ROC curve") -> Chart:
    marks = [line([0, 1], [0, 1], color="muted", dashed=True)]
    for index, label in _plotted_classes(predictions):
        false, true, _ = roc_curve(predictions.y == index, predictions.p[:, index])
        marks.append(_curve(false, true, label, index))
    caption = "Each point is a threshold. The nearer the top left corner, the better; the diagonal is chance."
    return Chart(title, marks, "False positive rate (1 − specificity)", "Sensitivity", _UNIT, _UNIT, caption=caption)


def confusion_chart(predictions: Predictions, title: str = "Confusion matrix") -> Chart:
    k, repeats = len(predictions.classes), predictions.info["repeat"].nunique()
    counts = np.bincount(predictions.y * k + predictions.predicted, minlength=k * k).reshape(k, k) / repeats
    caption = f"Counts are averaged over {repeats} repeats." if repeats > 1 else ""
    mark = matrix(predictions.classes, predictions.classes, counts)
    return Chart(title, [mark], "Predicted", "True", caption=caption)


def _precision_chart(predictions: Predictions) -> Chart:
    marks = []
    for index, label in _plotted_classes(predictions):
        precision, recall, _ = precision_recall_curve(predictions.y == index, predictions.p[:, index])
        marks.append(_curve(recall, precision, label, index))
    if len(predictions.classes) == 2:
        marks.append(rule(y=float(predictions.y.mean()), label="prevalence"))
    caption = "How often a positive answer is right, as more of the true cases are caught."
    return Chart("Precision and recall", marks, "Sensitivity (recall)", "Precision", _UNIT, _UNIT, caption=caption)


def _calibration_chart(predictions: Predictions) -> Chart:
    marks = [line([0, 1], [0, 1], color="muted", dashed=True)]
    bins = int(np.clip(predictions.info["sample"].nunique() // 15, 3, 10))
    for index, label in _plotted_classes(predictions):
        frame = pd.DataFrame({"p": predictions.p[:, index], "true": predictions.y == index}).sort_values("p")
        # Bins of equally many samples would hide a rare class's high probabilities in the last one.
        mass = (frame["p"] + frame["p"].mean()).cumsum().groupby(frame["p"]).transform("max")
        means = frame.groupby(np.ceil(mass / mass.max() * bins)).mean()
        marks += [_curve(means["p"].to_numpy(), means["true"].to_numpy(), label, index)]
        marks += [points(means["p"], means["true"], color=marks[-1]["color"])]
    caption = "On the diagonal, a probability of 0.8 comes true 8 times in 10."
    return Chart("Calibration", marks, "Predicted probability", "Observed share", _UNIT, _UNIT, caption=caption)


def _plotted_classes(predictions: Predictions) -> list[tuple[int, str]]:
    present = np.unique(predictions.y)
    if len(present) < 2:
        return []
    return [(1, "")] if len(predictions.classes) == 2 else [(int(c), predictions.classes[c]) for c in present]


def _curve(x: np.ndarray, y: np.ndarray, label: str, index: int) -> Mark:
    kept = np.unique(np.linspace(0, len(x) - 1, 250).round().astype(int))
    return line(x[kept].round(4), y[kept].round(4), label, index if label else "honest")


def _distinct_levels(study: Study) -> list[str]:
    """The levels that apply, without those that merely repeat another, as with one recording per patient."""
    sizes: dict[int, str] = {}
    for level in (study.task.level, *LEVELS):
        if pooled := study.task.pool(study.honest, level):
            sizes.setdefault(len(pooled.y), level)
    return list(sizes.values())
