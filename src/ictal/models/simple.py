"""Logistic regression, the SVM, nearest neighbours and naive Bayes, fitted by scikit-learn and kept as arrays."""

from itertools import combinations
from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.utils import gen_batches

from ictal.models.base import Classifier


class Logistic(Classifier):
    """Ridge logistic regression, which minimises C * log loss + |w|^2 / 2."""

    def __init__(self, *, C: float = 1.0, solver: str = "lbfgs") -> None:
        self.C = C
        self.solver = solver

    def fit(self, x: Any, y: np.ndarray) -> Self:
        # Weighting every row by C is the one way to set it that all versions of scikit-learn share.
        fitted = LogisticRegression(solver=self.solver, max_iter=2000).fit(x, y, np.full(len(y), self.C))
        self.classes_, self.coef_, self.intercept_ = fitted.classes_, fitted.coef_, fitted.intercept_
        return self

    def log_odds(self, x: Any) -> np.ndarray:
        """Shaped (samples, 1) for two classes. In double precision, so that no row depends on those beside it."""
        return np.asarray(x, np.float64) @ self.coef_.T + self.intercept_

    def predict_proba(self, x: Any) -> np.ndarray:
        return from_log_odds(self.log_odds(x))


def from_log_odds(scores: np.ndarray) -> np.ndarray:
    """Probabilities from a score per class or, of two classes, from the second one's."""
    return softmax(np.pad(scores, ((0, 0), (int(scores.shape[1] == 1), 0))), axis=1)


class Svm(ClassifierMixin, BaseEstimator):
    """A support vector machine with a radial kernel for each pair of classes."""

    def __init__(self, *, C: float = 1.0) -> None:
        self.C = C

    def fit(self, x: Any, y: np.ndarray) -> Self:
        x = np.asarray(x, np.float64)
        self.gamma_ = float(1 / (x.shape[1] * x.var() or 1))
        fitted = SVC(C=self.C, gamma=self.gamma_).fit(x, y)
        self.classes_, self.support_, self.intercept_ = fitted.classes_, fitted.support_vectors_, fitted.intercept_
        label, dual = np.repeat(np.arange(len(self.classes_)), fitted.n_support_), fitted.dual_coef_
        self.coef_ = np.column_stack([dual[j - 1] * (label == i) + dual[i] * (label == j) for i, j in self._pairs()])
        return self

    def decision_function(self, x: Any) -> np.ndarray:
        """The margin or, of several classes, each one's wins, with ties broken by the sum of its margins."""
        x = np.asarray(x, np.float64)
        kernels = (rbf_kernel(x[rows], self.support_, self.gamma_) for rows in gen_batches(len(x), 512))
        margins = np.concatenate([kernel @ self.coef_ for kernel in kernels]) + self.intercept_
        if len(self.classes_) == 2:
            return margins[:, 0]
        first, second = np.eye(len(self.classes_))[np.transpose(self._pairs())]
        sums = margins @ (first - second)
        return (margins >= 0) @ first + (margins < 0) @ second + sums / (3 * (np.abs(sums) + 1))

    def _pairs(self) -> list[tuple[int, int]]:
        return list(combinations(range(len(self.classes_)), 2))


class Neighbours(Classifier):
    """k nearest neighbours, or all of them where a training fold has fewer than k rows."""

    def __init__(self, *, n_neighbors: int = 5, weights: str = "uniform") -> None:
        self.n_neighbors = n_neighbors
        self.weights = weights

    def fit(self, x: Any, y: np.ndarray) -> Self:
        self.rows_, (self.classes_, self.labels_) = np.asarray(x), np.unique(y, return_inverse=True)
        return self

    def predict_proba(self, x: Any) -> np.ndarray:
        vote = KNeighborsClassifier(min(self.n_neighbors, len(self.rows_)), weights=self.weights, algorithm="brute")
        return vote.fit(self.rows_, self.labels_).predict_proba(np.asarray(x))


class NaiveBayes(Classifier):
    """Gaussian naive Bayes that also answers where every feature of a training fold is constant."""

    def fit(self, x: Any, y: np.ndarray) -> Self:
        fitted = GaussianNB().fit(np.asarray(x, np.float64), y)
        self.classes_, self.means_, self.variances_ = fitted.classes_, fitted.theta_, fitted.var_ + 1e-12
        self.offsets_ = np.log(fitted.class_prior_) - np.log(self.variances_).sum(axis=1) / 2
        return self

    def predict_proba(self, x: Any) -> np.ndarray:
        x, classes = np.asarray(x), zip(self.means_, self.variances_, strict=True)
        distances = np.column_stack([(x - mean) ** 2 @ (1 / variance) for mean, variance in classes])
        return softmax(self.offsets_ - distances / 2, axis=1)
