"""Probabilities for classifiers that have only scores, learned on patient-grouped folds."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import log_softmax, softmax

from ictal.evaluation.estimators import Classifier, Point
from ictal.evaluation.splits import grouped_folds


class Scorer(Classifier):
    """Its probabilities are softmax(slope * score + offset), fitted to scores of patients whom a fit had not seen."""

    def scores(self, x: Any) -> np.ndarray:
        """Shaped (samples, classes)."""
        raise NotImplementedError

    def calibrate(self, held_out: np.ndarray, y: np.ndarray, **chosen: Any) -> Self:
        """End a fit, given the training rows' scores from inner folds and what those folds chose."""
        self.slope_, self.offset_ = platt(held_out, y)
        self.chosen_ = chosen
        self.held_out_: np.ndarray | None = softmax(self.slope_ * held_out + self.offset_, axis=1)
        return self

    def predict_proba(self, x: Any) -> np.ndarray:
        return softmax(self.slope_ * self.scores(x) + self.offset_, axis=1)

    def choices(self) -> Point:
        return self.chosen_

    def take_held_out(self) -> np.ndarray | None:
        held_out, self.held_out_ = self.held_out_, None
        return held_out


class Calibrated(Scorer):
    """Gives probabilities to an ``estimator`` that has a ``decision_function``. They undo any class weights."""

    kind = "calibrated"
    saved = ("estimator_", "slope_", "offset_")
    estimator: Any = None
    folds: int = 3
    random_state: int = 0

    def fit(self, x: Any, y: np.ndarray, groups: np.ndarray) -> Self:
        rows, scores = x.iloc if isinstance(x, pd.DataFrame) else x, np.zeros((len(y), y.max() + 1))
        for fold in grouped_folds(y, groups, self.folds, self.random_state):
            if len(np.unique(y[fold.train])) == scores.shape[1]:
                inner = self.estimator.clone().fit(rows[fold.train], y[fold.train], groups[fold.train])
                scores[fold.test] = per_class(inner.decision_function(rows[fold.test]))
        self.estimator_ = self.estimator.clone().fit(x, y, groups)
        self.calibrate(scores, y).take_held_out()  # not offered, since a fold that lacks a class has no scores
        return self

    def scores(self, x: Any) -> np.ndarray:
        return per_class(self.estimator_.decision_function(x))


def per_class(scores: np.ndarray) -> np.ndarray:
    """Scores shaped (samples, classes), also from a single column that sets the second class against the first."""
    return np.hstack([-scores, scores]) / 2 if scores.shape[1] == 1 else scores


def platt(scores: np.ndarray, y: np.ndarray) -> tuple[float, np.ndarray]:
    """The slope and offsets that turn ``scores`` (samples, classes) into probabilities through a softmax.

    The slope stays positive: inner folds that happen to score below chance must not turn the model around.
    """
    from scipy.optimize import minimize

    k = scores.shape[1]
    if (spread := scores.std(axis=0).mean()) < 1e-12:
        return 0.0, np.log(np.bincount(y))
    doubt = (1 / (np.bincount(y) + 2))[y, None]  # Platt's soft targets keep the slope finite
    targets = np.where(np.eye(k, dtype=bool)[y], 1 - doubt, doubt / (k - 1))

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax(point[0] * scores / spread + point[1:], axis=1)
        errors = np.exp(logs) - targets
        return -(targets * logs).sum(), np.append((errors * scores).sum() / spread, errors.sum(axis=0))

    best = minimize(loss, np.eye(k + 1)[0], jac=True, bounds=[(0.05, None)] + [(None, None)] * k).x
    return float(best[0] / spread), best[1:]
