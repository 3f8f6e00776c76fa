"""The four classifiers of the paper on descriptions, tuned over their costs with libsvm and liblinear.

Equal rows are merged, and each kernel is computed once for every cost and inner fold.
"""

import threading
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.svm import SVC

from ictal.errors import IctalError
from ictal.evaluation.splits import Fold
from ictal.models.calibration import per_class
from ictal.nodes import Part

# Features are standardised, so a linear kernel is some hundred times the size of the others.
COSTS = {
    "logistic": (0.03, 0.3, 3.0),
    "linear_svm": (0.001, 0.01, 0.1),
    "rbf_svm": (0.1, 1.0, 10.0),
    "cubic_svm": (0.1, 1.0, 10.0),
}
MOST_ROWS = 20_000  # a kernel of this many rows takes 3.2 GB
_KERNELS = {"linear_svm": "linear", "rbf_svm": "rbf", "cubic_svm": "poly"}
_ONE_AT_A_TIME = threading.Lock()  # liblinear has one random generator for all threads


class Margin(Part):
    """A fitted classifier, on standardised features. Each class is set against the rest."""

    kind = "margin"
    classifier: str
    cost: float
    mean: np.ndarray
    scale: np.ndarray
    gamma: float
    support: np.ndarray | None  # None where ``coef`` applies to the features themselves
    coef: np.ndarray
    intercept: np.ndarray

    def decision_function(self, x: np.ndarray) -> np.ndarray:
        """Scores of shape (samples, classes); the largest wins."""
        z = (x - self.mean) * self.scale
        if self.support is not None:
            z = _kernel(self.classifier, z, self.support, self.gamma)
        return per_class(z @ self.coef + self.intercept)


class Tuned(NamedTuple):
    """A classifier fitted on all rows, the rows' scores when they were held out, and the merit of those."""

    margin: Margin
    held_out: np.ndarray
    merit: float


class Problem:
    """Training rows and their inner folds, standardised and with equal rows of one class merged."""

    def __init__(self, x: np.ndarray, y: np.ndarray, folds: Sequence[Fold]) -> None:
        self.y, self.folds = y, folds
        self.mean, spread = x.mean(axis=0), x.std(axis=0)
        self.scale = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 1e-12)
        self.gamma = 1 / (np.count_nonzero(self.scale) or 1)  # scikit-learn's "scale"
        self.place = pd.factorize(np.array([row.tobytes() for row in np.column_stack([y, x])], dtype=object))[0]
        first = np.unique(self.place, return_index=True)[1]
        self.rows, self.labels = (x[first] - self.mean) * self.scale, y[first]

    def tune(self, classifier: str, merit: Callable[[np.ndarray], float]) -> Tuned:
        """The ``classifier`` at the cost whose held-out scores have most ``merit``; the lowest cost of equals."""
        if classifier in _KERNELS and len(self.rows) > MOST_ROWS:
            raise IctalError(f"{classifier} takes up to {MOST_ROWS:,} different descriptions. Use the default model.")
        design = _kernel(classifier, self.rows, self.rows, self.gamma) if classifier in _KERNELS else self.rows
        held_out = np.zeros((len(COSTS[classifier]), len(self.y), self.y.max() + 1))
        for fold in self.folds:
            for scores, cost in zip(held_out, COSTS[classifier], strict=True):
                coef, intercept = self._solve(classifier, design, fold.train, cost)
                scores[fold.test] = per_class(design[self.place[fold.test]] @ coef + intercept)
        merits = [round(merit(scores), 12) for scores in held_out]
        best = int(np.argmax(merits))

        cost, support = COSTS[classifier][best], None
        coef, intercept = self._solve(classifier, design, np.arange(len(self.y)), cost)
        if classifier == "linear_svm":
            coef = self.rows.T @ coef
        elif classifier in _KERNELS:
            support, coef = self.rows[coef.any(axis=1)], coef[coef.any(axis=1)]
        fitted = {"mean": self.mean, "scale": self.scale, "support": support, "coef": coef, "intercept": intercept}
        return Tuned(Margin(classifier=classifier, cost=cost, gamma=self.gamma, **fitted), held_out[best], merits[best])

    def _solve(self, classifier: str, design: np.ndarray, train: np.ndarray, cost: float) -> tuple[np.ndarray, ...]:
        """Weights for the columns of ``design``, and intercepts: for each class, or for the second of two."""
        rows, copies = np.unique(self.place[train], return_counts=True)
        x = design[np.ix_(rows, rows)] if classifier in _KERNELS else design[rows]
        labels = [1] if self.y.max() == 1 else range(self.y.max() + 1)
        coef, intercept = np.zeros((design.shape[1], len(labels))), np.zeros(len(labels))
        for column, label in enumerate(labels):
            signs = np.where(self.labels[rows] == label, 1, -1)
            if signs.min() == signs.max():
                intercept[column] = signs[0]
            elif classifier in _KERNELS:
                svm = SVC(C=cost, kernel="precomputed").fit(x, signs, copies)
                coef[rows[svm.support_], column], intercept[column] = svm.dual_coef_[0], svm.intercept_[0]
            else:
                lasso = LogisticRegression(C=cost, l1_ratio=1, solver="liblinear", max_iter=1000, random_state=0)
                with _ONE_AT_A_TIME:
                    lasso.fit(x, signs, copies)
                coef[:, column], intercept[column] = lasso.coef_[0], lasso.intercept_[0]
        return coef, intercept


def _kernel(classifier: str, a: np.ndarray, b: np.ndarray, gamma: float) -> np.ndarray:
    return pairwise_kernels(a, b, _KERNELS[classifier], filter_params=True, gamma=gamma, coef0=0)
