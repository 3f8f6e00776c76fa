"""The model that never sees the signal, and the fair test of whether the signal adds to what that model sees."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import softmax

from ictal.evaluation.estimators import Classifier
from ictal.evaluation.intervals import Estimate, auc_by_student, jackknife_variance
from ictal.evaluation.predictions import Predictions
from ictal.evaluation.spans import DAY_S
from ictal.evaluation.thinning import thinned_to_count
from ictal.evaluation.uncertainty import inflation, is_mixed

_BINS = 48  # of an ordered fact; 0 is for a missing value
_MOST_ROWS, _MOST_KNOTS, _MOST_LEVELS = 8000, 24, 50
_HOURS_FOR_RHYTHM = 16
_LEAST_OVERLAP = 0.03  # of the labels' variance, which the facts must leave unexplained for there to be a test


@dataclass(frozen=True)
class Fact:
    """One number for each sample, NaN where it is unknown. Without an order, the numbers name categories."""

    name: str  # as it stands within a sentence
    values: np.ndarray
    ordered: bool
    asked: bool = False  # the user gave it to the model, so it is signal
    daily: bool = False  # seconds into the day

    @property
    def graded(self) -> bool:
        return self.ordered and len(pd.unique(self.values)) > 4

    def codes(self) -> np.ndarray:
        if not self.graded:
            return pd.factorize(self.values, use_na_sentinel=False)[0]
        return np.ceil(pd.Series(self.values).rank(pct=True).fillna(0) * _BINS).to_numpy(int)


class Shortcut(Classifier):
    """Naive Bayes on facts' codes. A ``graded`` fact's counts are shared with its neighbours."""

    graded: tuple[bool, ...] = ()
    sizes: tuple[int, ...] = ()

    def fit(self, x: Any, y: np.ndarray, groups: np.ndarray) -> Self:
        # Each patient's samples of a class weigh as one, and every class as much as the average one.
        cells = pd.factorize(pd.factorize(groups)[0] * (y.max() + 1) + y)[0]
        weights = 1 / np.bincount(cells)[cells]
        weights *= weights.sum() / (y.max() + 1) / np.bincount(y, weights)[y]
        steps = np.arange(_BINS + 1)
        near = np.exp(-0.5 * ((steps[:, None] - steps) / (0.1 * _BINS * (cells.max() + 1) ** -0.2)) ** 2)
        near[0], near[:, 0] = steps == 0, steps == 0
        self.tables_ = []
        for codes, graded, size in zip(np.asarray(x).T, self.graded, self.sizes, strict=True):
            counts = np.zeros((_BINS + 1 if graded else size, y.max() + 1))
            np.add.at(counts, (codes, y), weights)
            self.tables_.append(np.log((near @ counts if graded else counts) + 1))
        return self

    @property
    def balances_classes(self) -> bool:
        return True

    def predict_proba(self, x: Any) -> np.ndarray:
        return softmax(sum(table[codes] for table, codes in zip(self.tables_, np.asarray(x).T, strict=True)), axis=1)


def fair_auc(predictions: Predictions, facts: Sequence[Fact]) -> Estimate:
    """The AUC among samples that are alike in the ``facts``; undefined if those all but fix the label.

    An AUC is one half plus the classes' difference in mean rank. Here that difference comes from a regression that
    also holds the facts, so that a score which merely follows them earns nothing. Where units hold several classes,
    ranks are taken within each, every unit weighs the same, and each has a daily rhythm of its own.
    """
    within, scores = is_mixed(predictions), pd.DataFrame(predictions.p)
    info = predictions.info[["sample", "unit"]].assign(y=predictions.y)
    scores = scores.groupby(info["sample"].to_numpy(), sort=False).mean()  # over the repeats
    info = info.drop_duplicates("sample").reset_index(drop=True)
    runs = int((info[["unit", "y"]] != info[["unit", "y"]].shift()).any(axis=1).sum())
    rows = np.flatnonzero(info.groupby("unit")["y"].transform("nunique") > within)
    if len(rows) > _MOST_ROWS:
        strata = info.iloc[rows].groupby(["unit", "y"] if within else "y").indices.values()
        rows = rows[thinned_to_count(strata, _MOST_ROWS)]
    info, units = info.iloc[rows], pd.factorize(info["unit"].iloc[rows])[0]
    groups, samples = units if within else 0 * units, info["sample"].to_numpy()
    ranks = scores.iloc[rows].groupby(groups).rank(pct=True).to_numpy()
    labels = np.eye(ranks.shape[1])[info["y"]]
    evidence = runs if within else units.max() + 1
    terms = np.hstack([_terms(fact, samples, [labels, ranks], groups, evidence) for fact in facts])
    table, count = np.hstack([labels, ranks, terms]), labels.shape[1]
    clock = next((fact.values[samples] for fact in facts if fact.daily and within), np.zeros(len(rows)))
    for own in pd.Series(groups).groupby(groups).indices.values():
        weight = (labels[own].var(axis=0).sum() * len(own)) ** -0.5
        table[own] = weight * _residuals(table[own], _rhythm(clock[own]))[0]
    left, rank = _residuals(table[:, : 2 * count], table[:, 2 * count :])
    overlap, lead = (np.bincount(units, (left[:, :count] * part).sum(axis=1)) for part in np.hsplit(left, 2))
    spare = 1 if within else 1 - rank / len(overlap)
    if overlap.sum() < _LEAST_OVERLAP * (groups.max() + 1) or overlap.max() > 0.99 * overlap.sum() or spare <= 0:
        return Estimate()
    variance = jackknife_variance((lead.sum() - lead) / (overlap.sum() - overlap)) / spare
    freedom = overlap.sum() ** 2 / (overlap**2).sum() - 1  # few units may hold all that the facts leave open
    return auc_by_student(0.5 + lead.sum() / overlap.sum(), variance, freedom, inflation(predictions))


def _terms(fact: Fact, samples: np.ndarray, targets: list[np.ndarray], groups: np.ndarray, evidence: int) -> np.ndarray:
    """Columns for whatever depends on a fact: its categories, or a broken line with steps where ``targets`` jump."""
    values = pd.Series(fact.values[samples])
    if not fact.graded:
        levels = values.fillna(np.inf)
        return levels.to_numpy()[:, None] == levels.value_counts().index[:_MOST_LEVELS].to_numpy()

    from sklearn.tree import DecisionTreeRegressor

    place = values.rank(pct=True).fillna(-1).to_numpy()[:, None]
    pieces = int(np.clip(evidence // 15, 1, _MOST_KNOTS))
    columns = [place < 0, np.maximum(1 - np.abs(place * pieces - np.arange(pieces + 1)), 0) * (place >= 0)]
    for target in targets:
        centred = target - pd.DataFrame(target).groupby(groups).transform("mean").to_numpy()
        # A step must explain more than the best of many would by luck.
        tree = DecisionTreeRegressor(
            max_leaf_nodes=6, min_impurity_decrease=6 * centred.var() / evidence, random_state=0
        )
        leaves = tree.fit(place, centred).apply(place)
        columns.append(leaves[:, None] == np.unique(leaves))
    return np.hstack(columns)


def _rhythm(clock: np.ndarray) -> np.ndarray:
    """A constant, and the day's first harmonics. Within part of a day they could follow anything, and are left out."""
    harmonics = 3 if len(np.unique(clock // 3600)) >= _HOURS_FOR_RHYTHM else 0
    angles = np.outer(2 * np.pi * clock / DAY_S, np.arange(harmonics + 1))
    return np.hstack([np.cos(angles), np.sin(angles)])


def _residuals(values: np.ndarray, terms: np.ndarray) -> tuple[np.ndarray, int]:
    """What least squares on ``terms`` leaves of ``values``, and how many of the terms were independent."""
    sizes, directions = np.linalg.eigh(terms.T @ terms)
    kept = sizes > 1e-9 * max(sizes.max(), 1e-9)
    basis = terms @ (directions[:, kept] / np.sqrt(sizes[kept]))
    return values - basis @ (basis.T @ values), int(kept.sum())
