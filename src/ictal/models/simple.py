"""The SVM, nearest neighbours and naive Bayes, fitted by scikit-learn and kept as arrays."""

from itertools import combinations
from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.utils import gen_batches

from ictal.evaluation.estimators import Classifier
from ictal.nodes import Trainable


class Svm(Trainable):
    """A support vector machine with a radial kernel for each pair of classes. It gives no probabilities."""

    kind = "svm"
    saved = ("n_classes_", "gamma_", "support_", "coef_", "intercept_")
    C: float = 1.0

    def fit(self, x: Any, y: np.ndarray, groups: np.ndarray) -> Self:
        x = np.asarray(x, np.float64)
        self.gamma_ = float(1 / (x.shape[1] * x.var() or 1))
        fitted = SVC(C=self.C, gamma=self.gamma_).fit(x, y)
        self.n_classes_, self.support_, self.intercept_ = y.max() + 1, fitted.support_vectors_, fitted.intercept_
        label, dual = np.repeat(fitted.classes_, fitted.n_support_), fitted.dual_coef_
        pairs = combinations(range(self.n_classes_), 2)
        self.coef_ = np.column_stack([dual[j - 1] * (label == i) + dual[i] * (label == j) for i, j in pairs])
        return self

    def decision_function(self, x: Any) -> np.ndarray:
        """The margin or, of several classes, each one's wins, with ties broken by the sum of its margins."""
        x = np.asarray(x, np.float64)
        kernels = (rbf_kernel(x[rows], self.support_, self.gamma_) for rows in gen_batches(len(x), 512))
        margins = np.concatenate([kernel @ self.coef_ for kernel in kernels]) + self.intercept_
        if self.n_classes_ == 2:
            return margins
        first, second = np.eye(self.n_classes_)[np.array(np.triu_indices(self.n_classes_, 1))]
        sums = margins @ (first - second)
        return (margins >= 0) @ first + (margins < 0) @ second + sums / (3 * (np.abs(sums) + 1))


class Neighbours(Classifier):
    """k nearest neighbours, or all of them where a training fold has fewer than k rows."""

    kind = "neighbours"
    saved = ("n_neighbors", "weights", "rows_", "labels_")
    n_neighbors: int = 5
    weights: str = "uniform"

    def fit(self, x: Any, y: np.ndarray, groups: np.ndarray) -> Self:
        self.rows_, self.labels_ = np.asarray(x), y
        return self

    def predict_proba(self, x: Any) -> np.ndarray:
        vote = KNeighborsClassifier(min(self.n_neighbors, len(self.rows_)), weights=self.weights, algorithm="brute")
        return vote.fit(self.rows_, self.labels_).predict_proba(np.asarray(x))


class NaiveBayes(Classifier):
    """Gaussian naive Bayes that also answers where every feature of a training fold is constant."""

    kind = "naive_bayes"
    saved = ("means_", "variances_", "offsets_")

    def fit(self, x: Any, y: np.ndarray, groups: np.ndarray) -> Self:
        fitted = GaussianNB().fit(np.asarray(x, np.float64), y)
        self.means_, self.variances_ = fitted.theta_, fitted.var_ + 1e-12
        self.offsets_ = np.log(fitted.class_prior_) - np.log(self.variances_).sum(axis=1) / 2
        return self

    def predict_proba(self, x: Any) -> np.ndarray:
        x, classes = np.asarray(x), zip(self.means_, self.variances_, strict=True)
        distances = np.column_stack([(x - mean) ** 2 @ (1 / variance) for mean, variance in classes])
        return softmax(self.offsets_ - distances / 2, axis=1)
