"""The four classifiers of the paper on descriptions, solved for every cost and inner fold together.

Equal rows are merged, each kernel is computed once, and every fit starts from the nearest one before it.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from ictal.errors import IctalError
from ictal.evaluation.splits import Fold

# Features are standardised, so a linear kernel is some hundred times the size of the others.
COSTS = {
    "logistic": (0.03, 0.3, 3.0),
    "linear_svm": (0.001, 0.01, 0.1),
    "rbf_svm": (0.1, 1.0, 10.0),
    "cubic_svm": (0.1, 1.0, 10.0),
}
MOST_ROWS = 20_000  # a kernel of this many rows takes 1.6 GB


class Margin(BaseEstimator):
    """A fitted classifier, on standardised features. Each class is set against the rest."""

    def __init__(self, kind: str = "logistic", cost: float = 1.0) -> None:
        self.kind = kind
        self.cost = cost

    def holding(self, problem: "Problem", solutions: list["_Solution"]) -> Self:
        self.mean_, self.scale_, self.gamma_ = problem.mean, problem.scale, problem.gamma
        self.intercept_ = np.array([solution.intercept for solution in solutions])
        self.coef_ = np.column_stack([solution.coefficients for solution in solutions])
        if self.kind == "linear_svm":
            self.coef_ = problem.rows.T @ self.coef_
        elif self.kind != "logistic":
            used = self.coef_.any(axis=1)
            self.support_, self.coef_ = problem.rows[used], self.coef_[used]
        return self

    def decision_function(self, x: np.ndarray) -> np.ndarray:
        """Scores of shape (samples, classes); the largest wins."""
        z = (x - self.mean_) * self.scale_
        if hasattr(self, "support_"):
            z = _kernel(self.kind, z, self.support_, self.gamma_)
        return _per_class(z @ self.coef_ + self.intercept_)


@dataclass(frozen=True)
class Tuned:
    """A classifier fitted on all rows, the rows' scores when they were held out, and the merit of those."""

    margin: Margin
    held_out: np.ndarray
    merit: float


@dataclass(frozen=True)
class _Solution:
    coefficients: np.ndarray
    intercept: float
    held_out: np.ndarray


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

    def tune(self, kind: str, merit: Callable[[np.ndarray], float]) -> Tuned:
        """The classifier at the cost whose held-out scores have most ``merit``; the lowest cost of equals."""
        solve = self._logistic_path if kind == "logistic" else self._svm_path
        shared = np.asfortranarray(np.column_stack([self.rows, np.ones(len(self.rows))]))
        if kind != "logistic":
            if len(self.rows) > MOST_ROWS:
                raise IctalError(f"{kind} takes up to {MOST_ROWS:,} different descriptions. Use the default model.")
            shared = _kernel(kind, self.rows, self.rows, self.gamma)
        count = self.y.max() + 1
        signs = [np.where(self.labels == c, 1.0, -1.0) for c in ([1] if count == 2 else range(count))]
        paths = list(zip(*(solve(shared, sign, COSTS[kind]) for sign in signs), strict=True))
        scores = [_per_class(np.column_stack([solution.held_out for solution in path])) for path in paths]
        merits = [round(merit(score), 12) for score in scores]
        best = int(np.argmax(merits))
        return Tuned(Margin(kind, COSTS[kind][best]).holding(self, list(paths[best])), scores[best], merits[best])

    def _copies(self, rows: Any) -> np.ndarray:
        return np.bincount(self.place[rows], minlength=len(self.rows)).astype(float)

    def _logistic_path(self, x: np.ndarray, y: np.ndarray, costs: Sequence[float]) -> Iterator[_Solution]:
        from ictal.models.sparse_logistic import solve_logistic

        weights = np.zeros(x.shape[1])
        for cost in costs:
            weights = solve_logistic(x, y, cost * self._copies(slice(None)), weights)
            held_out = np.zeros(len(self.y))
            for fold in self.folds:
                inner = solve_logistic(x, y, cost * self._copies(fold.train), weights)
                held_out[fold.test] = (x @ inner)[self.place[fold.test]]
            yield _Solution(weights[:-1], weights[-1], held_out)

    def _svm_path(self, kernel: np.ndarray, y: np.ndarray, costs: Sequence[float]) -> Iterator[_Solution]:
        from ictal.models.dual_svm import solve_svm

        dual, slack = np.zeros(len(y)), y.copy()
        for cost in costs:
            intercept = solve_svm(kernel, y, cost * self._copies(slice(None)), dual, slack)
            held_out = np.zeros(len(self.y))
            for fold in self.folds:
                inner_slack = slack.copy()
                inner = solve_svm(kernel, y, cost * self._copies(fold.train), dual.copy(), inner_slack)
                held_out[fold.test] = (y - inner_slack + inner)[self.place[fold.test]]
            yield _Solution(dual.copy(), intercept, held_out)


def _kernel(kind: str, a: np.ndarray, b: np.ndarray, gamma: float) -> np.ndarray:
    """In single precision, like libsvm's cache, and a block at a time, to need little more memory than the result."""
    kernel = np.empty((len(a), len(b)), np.float32)
    squares = (b**2).sum(axis=1)
    for first in range(0, len(a), 256):
        part = a[first : first + 256]
        block = part @ b.T
        if kind == "rbf_svm":
            block = np.exp(gamma * (2 * block - squares - (part**2).sum(axis=1)[:, None]))
        elif kind == "cubic_svm":
            block *= gamma**3 * block * block
        kernel[first : first + 256] = block
    return kernel


def _per_class(scores: np.ndarray) -> np.ndarray:
    return np.hstack([-scores, scores]) / 2 if scores.shape[1] == 1 else scores
