"""The paper's protocol: TabPFN and four ensembles on raw vectors, each tuned inside ten folds."""

import logging
from collections import Counter
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.stats import wilcoxon
from sklearn.metrics import precision_recall_fscore_support

from ictal.cohorts import Cohort
from ictal.errors import IctalError, choose, counted, listed
from ictal.evaluation.fitting import Learner
from ictal.evaluation.metrics import auc
from ictal.evaluation.predictions import Predictions, cross_validate
from ictal.evaluation.samples import Samples
from ictal.evaluation.search import Grid
from ictal.evaluation.splits import Fold, Split, grouped_folds, random_split
from ictal.findings import Finding
from ictal.models import MODELS, find_model
from ictal.models.tabpfn import check_classes
from ictal.runs.sections import Section, Table, number, p_value
from ictal.settings import Settings
from ictal.tasks.base import Extras
from ictal.tasks.classify.raw import RawVectors
from ictal.tasks.results import roc_chart

if TYPE_CHECKING:
    from ictal.tasks.study import Study

COMPARED = ("tabpfn", "xgboost", "random_forest", "gradient_boosting", "adaboost")  # the first is tested against each
FOLDS = 10
TRIALS = 3


@dataclass(frozen=True)
class Protocol:
    """What the preset will run, settled before any work starts."""

    learners: tuple[Learner, ...]
    raw: RawVectors | None
    findings: tuple[Finding, ...]

    @classmethod
    def of(cls, cohort: Cohort, settings: Settings, n_classes: int) -> "Protocol":
        learners, findings = [], []
        for name in dict.fromkeys(name.lower() for name in settings.paper_models or COMPARED):
            choose("model in the paper", name, {known: MODELS[known] for known in COMPARED})
            try:
                learners.append(_learner(name, settings, n_classes))
            except IctalError as error:
                if settings.paper_models:
                    raise
                findings.append(Finding("model_left_out", f"The paper's protocol runs without TabPFN. {error}"))
                logging.getLogger("ictal").warning(findings[-1].message)  # now, not after hours of work
        return cls(tuple(learners), RawVectors.of(cohort, settings) if cohort.recordings else None, tuple(findings))

    def run(self, study: "Study") -> Extras:
        samples = study.label(self.raw.samples(study.cohort)) if self.raw else study.samples
        split = _split(samples, study)
        results = [_most_probable(cross_validate(learner, samples, split)) for learner in self.learners]
        tests = wilcoxon_tests(results)
        given = self.raw.describe() if self.raw else "the table's columns"
        method = f"The paper's protocol gave its models {given}, in {split.description}. {_tuning(study.settings)}"
        return Extras(
            results,
            findings=list(self.findings),
            sections=[_section(results, tests, method, study.cohort.anonymous)],
            methods=[method],
            details={"wilcoxon": [{"model": results[0].model, "over": name, "p": p} for name, p in tests.items()]},
        )


@dataclass(frozen=True)
class SmallSearch:
    """A grid search on no more than so many rows and evenly spaced columns. 0 sets no limit."""

    grid: Grid
    rows: int
    columns: int

    def __call__(
        self, estimator: Any, x: pd.DataFrame, y: np.ndarray, groups: np.ndarray, folds: list[Fold], seed: int
    ) -> dict[str, Any]:
        def thinned(train: np.ndarray) -> np.ndarray:
            step = -(-len(train) // (self.rows or len(train)))
            kept = train[np.argsort(y[train], kind="stable")][::step]
            return np.union1d(kept, train[np.unique(y[train], return_index=True)[1]])

        columns = np.unique(np.linspace(0, x.shape[1] - 1, self.columns or x.shape[1]).round().astype(int))
        return self.grid(
            estimator, x.iloc[:, columns], y, groups, [Fold(thinned(f.train), f.test) for f in folds], seed
        )


def macro_f1(y: np.ndarray, p: np.ndarray) -> float:
    """Of the most probable classes, over those that occur or are predicted."""
    predicted, k = p.argmax(axis=1), p.shape[1]
    either = np.bincount(y, minlength=k) + np.bincount(predicted, minlength=k)
    return float(np.mean(2 * np.bincount(y[y == predicted], minlength=k)[either > 0] / either[either > 0]))


def wilcoxon_tests(results: list[Predictions]) -> dict[str, float]:
    """One-sided p-values that the first model's macro F1 exceeds each other's, paired by fold."""

    def by_fold(held: Predictions) -> np.ndarray:
        folds = held.info.groupby("fold").indices.values()
        return np.array([macro_f1(held.y[rows], np.eye(len(held.classes))[held.predicted[rows]]) for rows in folds])

    leads = {other.model: np.round(by_fold(results[0]) - by_fold(other), 12) for other in results[1:]}
    return {
        name: float(wilcoxon(lead, alternative="greater").pvalue) if lead.any() else 1.0 for name, lead in leads.items()
    }


def _learner(name: str, settings: Settings, n_classes: int) -> Learner:
    if name == "tabpfn":
        check_classes(n_classes)
    trials = TRIALS if settings.trials is None else settings.trials
    learner = find_model(name).learner(name, settings.model_copy(update={"trials": trials}))
    if not isinstance(learner.search, Grid):
        return learner
    grid = replace(learner.search, metric=macro_f1)
    return replace(learner, search=SmallSearch(grid, settings.paper_search_rows, settings.paper_search_columns))


def _split(samples: Samples, study: "Study") -> Split:
    """Grouped by patient where there are ids, else shuffled. A held-out test set takes no part."""
    held_out = study.splits[0].name == "holdout"
    rows = np.flatnonzero(samples.info["split"].ne("test")) if held_out else np.arange(len(samples))
    if study.cohort.anonymous:
        return replace(random_split(samples, FOLDS, study.settings.seed, rows), name="paper")
    folds = grouped_folds(samples.y[rows], samples.units[rows], FOLDS, study.settings.seed)
    if len(folds) < 2:
        raise IctalError("The paper's protocol needs two or more patients outside the test set. Leave out --preset.")
    return Split(
        "paper",
        tuple(replace(fold, train=rows[fold.train], test=rows[fold.test]) for fold in folds),
        f"{len(folds)}-fold cross-validation grouped by patient",
    )


def _most_probable(held: Predictions) -> Predictions:
    """The paper takes the most probable class. Ictal's own cutoffs are what TabPFN calls balancing."""
    balanced = np.array([bool(chosen.get("balance_probabilities")) for chosen in held.chosen])
    return replace(held, cutoffs=np.where(balanced[held.info["fold"].to_numpy(), None], held.cutoffs, 1.0))


def _tuning(settings: Settings) -> str:
    if settings.trials == 0:
        return "No model was tuned."
    limits = {"rows": settings.paper_search_rows, "columns": settings.paper_search_columns}
    size = " and ".join(f"{most:,} {noun}" for noun, most in limits.items() if most)
    return (
        f"Inside each fold, up to {counted(settings.trials or TRIALS, 'random point')} of each model's search space, "
        f"each with every number of trees, competed by macro F1 on {settings.inner_folds} inner folds"
        + (f" of at most {size}." if size else ".")
    )


def _section(results: list[Predictions], tests: dict[str, float], method: str, shuffled: bool) -> Section:
    rows: list[list[str]] = []
    for held in results:
        averages = precision_recall_fscore_support(held.y, held.predicted, average="macro", zero_division=0)[:3]
        values = (np.mean(held.y == held.predicted), *averages, auc(held.y, held.p))
        rows.append([held.model, *(number(v, 3) for v in values), p_value(tests[held.model]) if rows else ""])
    header = ["Model", "Accuracy", "Precision", "Recall", "F1", "AUC", f"Is {results[0].model} better?"]
    caption = (
        "Out of fold, with classes averaged alike. The last column is the paper's one-sided Wilcoxon test on the "
        "folds' macro F1. Folds share training data and nothing is corrected for several tests, so its p is too small."
    )
    tables = [Table(header, rows, caption)]
    if settings := [row for held in results for row in _chosen_rows(held)]:
        tables.append(Table(["Model", "Setting", "Chosen (in how many folds)"], settings))
    flaw = " Its shuffled folds put data of one source on both sides, so these scores may be too high."
    text = f"This repeats a published comparison, and is never the headline.{flaw if shuffled else ''}"
    return Section("The paper's protocol", [text, method], [roc_chart(h, h.model) for h in results], tables)


def _chosen_rows(held: Predictions) -> list[list[str]]:
    rows = []
    for name in sorted({name for chosen in held.chosen for name in chosen}):
        votes = Counter(chosen[name] for chosen in held.chosen if name in chosen).most_common()
        rows.append([held.model, name.removeprefix("model__"), listed(f"{value} ({n})" for value, n in votes)])
    return rows
