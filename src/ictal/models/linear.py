"""Ridge logistic regression, fitted by scikit-learn and kept as arrays."""

from typing import Any, Self

import numpy as np
from scipy.special import softmax

from ictal.evaluation.estimators import Classifier


class Logistic(Classifier):
    """Minimises C * log loss + |w|^2 / 2."""

    kind = "logistic"
    saved = ("coef_", "intercept_")
    C: float = 1.0
    solver: str = "lbfgs"

    def fit(self, x: Any, y: np.ndarray, groups: np.ndarray) -> Self:
        from sklearn.linear_model import LogisticRegression

        # Weighting every row by C is the one way to set it that all versions of scikit-learn share.
        fitted = LogisticRegression(solver=self.solver, max_iter=2000).fit(x, y, np.full(len(y), self.C))
        self.coef_, self.intercept_ = np.ascontiguousarray(fitted.coef_), fitted.intercept_
        return self

    def scores(self, x: Any) -> np.ndarray:
        """Log odds, in double precision, so that no row's depend on the rows beside it."""
        return np.asarray(x, np.float64) @ self.coef_.T + self.intercept_

    def predict_proba(self, x: Any) -> np.ndarray:
        return from_log_odds(self.scores(x))


def from_log_odds(scores: np.ndarray) -> np.ndarray:
    """Probabilities from ``scores`` shaped (samples, classes) or, for the second of two classes, (samples, 1)."""
    return softmax(np.pad(scores, ((0, 0), (int(scores.shape[1] == 1), 0))), axis=1)
