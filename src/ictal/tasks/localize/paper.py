"""The paper's protocol, flaws included: seizures are shuffled across folds, after the representation is fitted."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.model_selection import StratifiedKFold

from ictal.cohorts import Cohort
from ictal.errors import counted, listed
from ictal.evaluation.predictions import Predictions
from ictal.evaluation.samples import Samples
from ictal.evaluation.splits import Fold, grouped_folds
from ictal.findings import Finding
from ictal.models.calibration import platt
from ictal.models.margins import Problem
from ictal.models.representations import CLASSIFIERS
from ictal.parallel import parallel_map
from ictal.settings import Settings
from ictal.tasks.base import Extras
from ictal.tasks.labels import label_column
from ictal.tasks.localize.descriptions import Descriptions, cleaned_notes
from ictal.tasks.localize.files import cleaner_for
from ictal.tasks.localize.paper_report import embedding_section, paper_results
from ictal.text.bag import BagOfNgrams
from ictal.text.cleaning import Cleaner
from ictal.text.embedding import WordVectors
from ictal.text.meanings import Embedding
from ictal.text.vocabulary import shared_words

if TYPE_CHECKING:
    from ictal.tasks.study import Study

HELD_OUT_PART = 8  # one patient in eight; the paper held out 15 of 122

# Each representation's candidates: one matrix, or a bag of each size.
Matrices = dict[str, list[np.ndarray]]


@dataclass(frozen=True)
class _Answer:
    p: np.ndarray
    cutoffs: np.ndarray
    chosen: dict[str, Any]


def paper_protocol(study: "Study") -> Extras:
    """Exclude, hold patients out, represent, cross-validate the twelve models, and test them on those held out."""
    assert isinstance(study.input, Descriptions)
    settings, samples, typed = study.settings, study.samples, study.input.typed(study.cohort)
    cleaner = cleaner_for(study.input.cleaner.language, "paper", settings)
    kept, findings = _eligible(study.cohort, typed, cleaner, settings.paper_min_words)
    held = _held_out(study.cohort, settings)
    notes, removed = cleaned_notes(settings, cleaner)
    extras = Extras(findings=[*findings, *removed] if study.first else [])

    rows = samples.info["row"].to_numpy()
    learning, unseen = np.flatnonzero((kept & ~held)[rows]), np.flatnonzero((kept & held)[rows])
    counts = np.bincount(samples.y[learning], minlength=len(samples.classes))
    if counts.min() < settings.paper_folds + 2:
        message = (
            f"The paper's protocol was not run: its exclusions leave {counted(int(counts.min()), 'description')} of "
            f"the class {samples.classes[counts.argmin()]!r}, too few for {settings.paper_folds} folds. "
            "`paper_min_words = 0` in the settings keeps short descriptions, and `paper_folds` sets the folds."
        )
        extras.findings.append(Finding("paper_not_run", message, serious=True))
        return extras

    # As in the paper, one representation serves every question, and has seen all but the held-out patients.
    texts = np.array([cleaner.clean(text) for text in typed], dtype=object)
    matrices, vectors = represent(texts[kept & ~held], texts[rows], list(notes.values()), settings)
    seeds = [settings.seed + repeat for repeat in range(settings.paper_seeds)]
    folds = [
        Fold(learning[fold.train], learning[fold.test], repeat, fold.number)
        for repeat, seed in enumerate(seeds)
        for fold in _shuffled_folds(samples.y[learning], settings.paper_folds, seed)
    ]
    last = [Fold(learning, unseen)] if len(unseen) else []
    work = partial(_twelve_models, matrices, samples.y, settings.paper_folds, seeds)
    answers = parallel_map(work, folds + last, label=f"The paper's protocol ({study.target})", resumable=True)
    shuffled = _predictions("paper", samples, folds, answers[: len(folds)])
    extras.extend(paper_results(study, shuffled, _predictions("paper_holdout", samples, last, answers[len(folds) :])))
    if study.first:
        shareable = shared_words(texts[rows], samples.units)  # the paper's vocabulary may hold a stray name
        extras.sections.append(embedding_section(Embedding.of(vectors, cleaner).among(shareable)))
    return extras


def represent(
    learning: np.ndarray, texts: np.ndarray, notes: list[str], settings: Settings
) -> tuple[Matrices, WordVectors]:
    """The three representations of ``texts``, fitted on the ``learning`` texts."""
    bag = BagOfNgrams(max(settings.bag_features)).fit(learning)
    counts = bag.transform(texts)
    matrices = {"bag": [counts[:, bag.columns(size)] for size in sorted(settings.bag_features)]}
    vectors = WordVectors(epochs=settings.word2vec_epochs, random_state=settings.seed).fit(learning, notes=notes)
    for weighting in ("mean", "tfidf"):
        matrices[weighting] = [vectors.set_params(weighting=weighting).transform(texts)]
    return matrices, vectors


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


def _held_out(cohort: Cohort, settings: Settings) -> np.ndarray:
    """The rows of the cohort's own test patients, else of a draw that is the same for every question."""
    table = cohort.table
    if (marked := cohort.tested).any():
        return marked if cohort.anonymous else marked & ~table["patient"].isin(table["patient"][~marked]).to_numpy()
    held = np.zeros(len(table), dtype=bool)
    if not cohort.anonymous:
        y = pd.factorize(table[label_column(cohort, (settings.label or ("label",))[0])], sort=True)[0]
        held[grouped_folds(y, table["patient"].to_numpy(object), HELD_OUT_PART, settings.seed)[0].test] = True
    return held


def _shuffled_folds(y: np.ndarray, count: int, seed: int) -> list[Fold]:
    splitter = StratifiedKFold(min(count, np.bincount(y).min()), shuffle=True, random_state=seed)
    return [Fold(train, test, 0, number) for number, (train, test) in enumerate(splitter.split(y, y))]


def _twelve_models(matrices: Matrices, y: np.ndarray, count: int, seeds: list[int], fold: Fold) -> dict[str, _Answer]:
    """Standardise, choose the cost and the bag's size by their mean accuracy on inner folds, fit and predict."""
    known = y[fold.train]
    inner = _shuffled_folds(known, count, seeds[fold.repeat])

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
            answers[f"{representation}_{classifier}"] = _Answer(p, np.broadcast_to(softmax(offset), p.shape), chosen)
    return answers


def _predictions(
    split: str, samples: Samples, folds: list[Fold], answers: list[dict[str, _Answer]]
) -> list[Predictions]:
    if not folds:
        return []
    info = pd.concat(
        [samples.info.iloc[f.test].assign(repeat=f.repeat, fold=f.number) for f in folds], ignore_index=True
    )
    found = []
    for model in answers[0]:
        own = [answer[model] for answer in answers]
        p, cutoffs = np.concatenate([a.p for a in own]), np.concatenate([a.cutoffs for a in own])
        held = Predictions(model, split, samples.classes, info, p, cutoffs, tuple(a.chosen for a in own))
        found.append(held.take(np.lexsort((info["sample"], info["repeat"]))))
    return found
