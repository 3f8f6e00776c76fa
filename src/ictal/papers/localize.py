"""Twelve models of descriptions, whose seizures are shuffled across folds after the representation is fitted."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.model_selection import StratifiedKFold

from ictal.analyses import Analysis
from ictal.analyses.curves import Curves
from ictal.analyses.results import Analyser
from ictal.cohorts import Cohort, cells
from ictal.errors import counted, listed, require
from ictal.evaluation.metrics import jackknifed
from ictal.evaluation.predictions import FoldAnswer, Predictions, run_folds
from ictal.evaluation.splits import Fold, Split, grouped_folds
from ictal.evaluation.uncertainty import as_score
from ictal.findings import Finding
from ictal.inputs.descriptions import Descriptions, cleaned_notes
from ictal.inputs.texts import cleaner_for
from ictal.models.calibration import platt
from ictal.models.margins import Problem
from ictal.models.representations import CLASSIFIERS
from ictal.settings.models import BagSettings, Word2VecSettings
from ictal.settings.papers import LocalizePresetSettings
from ictal.settings.reading import ReadingSettings
from ictal.settings.tasks import TextSettings
from ictal.studies.material import Plan
from ictal.studies.study import Study
from ictal.text.bag import BagOfNgrams
from ictal.text.cleaning import Cleaner
from ictal.text.embedding import WordVectors
from ictal.text.languages import load_language
from ictal.text.meanings import Embedding
from ictal.text.vocabulary import shared_words

HELD_OUT_PART = 8  # one patient in eight; the paper held out 15 of 122
METRICS = ("f1_weighted", "accuracy", "precision", "npv", "sensitivity", "specificity")
# Each representation's candidates: one matrix, or a bag of each size.
Matrices = dict[str, list[np.ndarray]]


@dataclass(frozen=True)
class TwelveModels(Analysis):
    """``f1`` is by model, seed and fold. ``deviations`` are over seeds. Both are empty if too few texts were left.

    ``patients`` are counted by region, then by side.
    """

    name = "paper_localize"
    folds: int
    counts: np.ndarray
    patients: dict[str, dict[str, int]]
    f1: dict[str, np.ndarray] = field(default_factory=dict)
    deviations: dict[str, dict[str, float]] = field(default_factory=dict)
    best: str = ""
    confusion: dict[str, np.ndarray] = field(default_factory=dict)
    embedding: dict[str, Any] = field(default_factory=dict)


def protocol(plan: Plan) -> Analyser:
    require("gensim", "text", "The paper's protocol")
    return _twelve_models


def represent(
    learning: np.ndarray, texts: np.ndarray, notes: list[str], bags: BagSettings, word2vec: Word2VecSettings
) -> tuple[Matrices, WordVectors]:
    """The three representations of ``texts``, fitted on the ``learning`` texts."""
    bag = BagOfNgrams(max(bags.bag_features)).fit(learning)
    counts = bag.transform(texts)
    matrices = {"bag": [counts[:, bag.columns(size)] for size in sorted(bags.bag_features)]}
    vectors = WordVectors(epochs=word2vec.word2vec_epochs, random_state=word2vec.seed).fit(learning, notes=notes)
    for weighting in ("mean", "tfidf"):
        matrices[weighting] = [vectors.set_params(weighting=weighting).transform(texts)]
    return matrices, vectors


def _twelve_models(study: Study) -> TwelveModels:
    """Exclude, hold patients out, represent, cross-validate the twelve models, and test them on those held out."""
    assert isinstance(study.input, Descriptions)
    settings, samples, typed = study.settings, study.samples, study.input.typed(study.cohort)
    preset, word2vec = settings.of(LocalizePresetSettings), settings.of(Word2VecSettings)
    cleaner = cleaner_for(study.input.cleaner.language, "paper", settings.of(TextSettings))
    kept, findings = _eligible(study.cohort, typed, cleaner, preset.paper_min_words)
    held, rows, notes = _held_out(study.cohort, word2vec.seed), samples.info["row"].to_numpy(), dict[str, str]()
    if word2vec.notes:
        notes, removed = cleaned_notes(
            word2vec.notes, settings.of(ReadingSettings).patient, study.input.column, cleaner
        )
        findings += removed
    learning, unseen = np.flatnonzero((kept & ~held)[rows]), np.flatnonzero((kept & held)[rows])
    counts = np.bincount(samples.y[learning], minlength=len(samples.classes))
    patients = region_by_side(study.cohort) if study.first else {}
    if counts.min() < preset.paper_folds + 2:
        return TwelveModels(preset.paper_folds, counts, patients, findings=findings)
    # As in the paper, one representation serves every question, and has seen all but the held-out patients.
    texts = np.array([cleaner.clean(text) for text in typed], dtype=object)
    matrices, vectors = represent(
        texts[kept & ~held], texts[rows], list(notes.values()), settings.of(BagSettings), word2vec
    )
    shuffled = partial(_shuffled_folds, preset.paper_folds, word2vec.seed)
    folds = [
        fold.among(learning) for repeat in range(preset.paper_seeds) for fold in shuffled(samples.y[learning], repeat)
    ]
    splits = [
        Split("paper", tuple(folds)),
        *([Split("paper_holdout", (Fold(learning, unseen),))] if len(unseen) else []),
    ]
    work = partial(_tuned, matrices, samples.y, shuffled)
    predictions = [one for split in splits for one in run_folds("twelve models", work, samples, split, processes=True)]
    by_fold = [(one, _by_fold(one)) for one in predictions if one.split == "paper"]
    # The paper's figure for a metric is its median over folds, averaged over seeds.
    medians = {one.model: table.groupby("repeat").median() for one, table in by_fold}
    best = max(medians, key=lambda model: medians[model]["f1_weighted"].mean())
    shareable = Embedding.of(vectors, cleaner).among(shared_words(texts[rows], samples.units))  # no stray name
    return TwelveModels(
        preset.paper_folds,
        counts,
        patients,
        f1={one.model: table["f1_weighted"].unstack().to_numpy().round(4) for one, table in by_fold},
        deviations={model: table.std(ddof=0).to_dict() for model, table in medians.items()},
        best=best,
        confusion={one.split: Curves.of(one).confusion for one in predictions if one.model == best},
        embedding=_checks(shareable) if study.first else {},
        predictions=predictions,
        scores=[
            as_score(one, "sample", f"{m}_median", medians[one.model][m].mean()) for one, _ in by_fold for m in METRICS
        ],
        findings=findings if study.first else [],
    )


def region_by_side(cohort: Cohort) -> dict[str, dict[str, int]]:
    """The paper's Table 1, with totals. A ``lobe`` stands for its region, and a patient counts once in each cell."""
    table = cohort.table
    lobe, region, side = (
        cells.unified(table[found], label=True)
        if (found := cohort.column(name))
        else pd.Series(None, table.index, "str")
        for name in ("lobe", "region", "side")
    )
    known = pd.DataFrame({"region": lobe.fillna(region), "side": side, "patient": table.get("patient", table.index)})
    if known.isna().all().any():
        return {}
    known = known.fillna("not given")
    counts = known.pivot_table("patient", "region", "side", "nunique", fill_value=0, margins=True, margins_name="Total")
    return dict(counts.astype(int).to_dict("index"))


def _eligible(cohort: Cohort, typed: list[str], cleaner: Cleaner, min_words: int) -> tuple[np.ndarray, list[Finding]]:
    refers = np.array([cleaner.only_refers_back(text) for text in typed])
    short = ~refers & np.array([cleaner.length(text) < min_words for text in typed])
    reasons = {"only referring to an earlier seizure": refers, f"having fewer than {min_words} words": short}
    findings = [
        Finding(
            "excluded",
            f"Left out of the paper's protocol alone, for {reason}: {counted(int(rows.sum()), 'description')} "
            f"(rows {listed(np.asarray(cohort.lines)[rows])}).",
        )
        for reason, rows in reasons.items()
        if rows.any()
    ]
    return ~refers & ~short, findings


def _held_out(cohort: Cohort, seed: int) -> np.ndarray:
    """The rows of the cohort's own test patients, else of a draw that is the same for every question."""
    table = cohort.table
    if (marked := cohort.tested).any():
        return marked if cohort.anonymous else marked & ~table["patient"].isin(table["patient"][~marked]).to_numpy()
    held = np.zeros(len(table), dtype=bool)
    if not cohort.anonymous:
        y = pd.factorize(table[cohort.targets[0]], sort=True)[0]
        held[grouped_folds(y, table["patient"].to_numpy(object), HELD_OUT_PART, seed)[0].test] = True
    return held


def _shuffled_folds(count: int, seed: int, y: np.ndarray, repeat: int) -> list[Fold]:
    splitter = StratifiedKFold(min(count, np.bincount(y).min()), shuffle=True, random_state=seed + repeat)
    return [Fold(train, test, repeat, number) for number, (train, test) in enumerate(splitter.split(y, y))]


def _tuned(matrices: Matrices, y: np.ndarray, shuffled: Any, fold: Fold) -> dict[str, FoldAnswer]:
    """Standardise, choose the cost and the bag's size by their mean accuracy on inner folds, fit and predict."""
    known = y[fold.train]
    inner = shuffled(known, fold.repeat)

    def accuracy(scores: np.ndarray) -> float:
        right = scores.argmax(axis=1) == known
        return float(np.mean([right[part.test].mean() for part in inner]))

    answers = {}
    for representation, candidates in matrices.items():
        problems = [Problem(x[fold.train], known, inner) for x in candidates]
        for classifier in CLASSIFIERS:
            tuned = (problem.tune(classifier, accuracy) for problem in problems)
            best, x = max(zip(tuned, candidates, strict=True), key=lambda pair: pair[0].merit)
            # The paper needs no probabilities. These leave the answer to the sign of the score, as it does.
            slope, offset = platt(best.held_out, known)
            p = softmax(slope * best.margin.decision_function(x[fold.test]) + offset, axis=1)
            chosen = {"C": best.margin.cost, "features": x.shape[1]}
            answers[f"{representation}_{classifier}"] = FoldAnswer(p, softmax(offset), chosen)
    return answers


def _by_fold(held: Predictions) -> pd.DataFrame:
    rows = {}
    for fold, part in held.info.groupby(["repeat", "fold"]).indices.items():
        values = jackknifed(held.y[part], held.p[part], held.predicted[part], np.zeros(len(part), dtype=int), 1)
        rows[fold] = {metric: values[metric][0] for metric in METRICS}
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis(["repeat", "fold"])


def _checks(embedding: Embedding) -> dict[str, Any]:
    """The paper's three, as far as the embedding has the words."""
    language = load_language(embedding.cleaner.language)
    checks: dict[str, Any] = {"similar": {word: embedding.similar(word) for word in embedding.words[:5]}}
    if all(word in embedding for word in language.analogy):
        a, a_star, b = language.analogy
        checks["analogy"] = language.analogy, [word for word, _ in embedding.analogy(a, a_star, b, 3)]
    if all(word in embedding for word in language.odd_one_out):
        checks["odd_one_out"] = language.odd_one_out, embedding.odd_one_out(language.odd_one_out)
    return checks
