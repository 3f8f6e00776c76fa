"""Probabilities for classifiers that have none, or poor ones, learned on patient-grouped folds."""

from typing import Any, Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax
from sklearn.utils import _safe_indexing

from ictal.evaluation.fitting import fit_estimator
from ictal.evaluation.splits import grouped_folds
from ictal.models.base import Classifier


class Calibrated(Classifier):
    """softmax(slope * score + offset), fitted to scores of patients whom the inner fit had not seen.

    The slope stays positive: inner folds that happen to score below chance must not turn the model around.
    """

    def __init__(self, estimator: Any = None, *, folds: int = 3, random_state: int = 0) -> None:
        self.estimator = estimator
        self.folds = folds
        self.random_state = random_state

    def fit(self, x: Any, y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        self.classes_, y = np.unique(y, return_inverse=True)
        groups = np.arange(len(y)) if groups is None else groups
        k = len(self.classes_)
        scores = np.zeros((len(y), k))
        for fold in grouped_folds(y, groups, self.folds, self.random_state):
            if len(np.unique(y[fold.train])) == k:
                inner = fit_estimator(self.estimator, _safe_indexing(x, fold.train), y[fold.train], groups[fold.train])
                scores[fold.test] = _scores(inner, _safe_indexing(x, fold.test))
        self.slope_, self.offset_ = platt(scores, y)
        self.estimator_ = fit_estimator(self.estimator, x, y, groups)
        return self

    def predict_proba(self, x: Any) -> np.ndarray:
        return softmax(self.slope_ * _scores(self.estimator_, x) + self.offset_, axis=1)


def _scores(estimator: Any, x: Any) -> np.ndarray:
    if not hasattr(estimator, "decision_function"):
        return np.log(np.maximum(estimator.predict_proba(x), 1e-4))
    scores = np.asarray(estimator.decision_function(x), dtype=float)
    return np.column_stack([-scores, scores]) / 2 if scores.ndim == 1 else scores


def platt(scores: np.ndarray, y: np.ndarray) -> tuple[float, np.ndarray]:
    """The slope and offsets that turn ``scores`` (samples, classes) into probabilities through a softmax."""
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
