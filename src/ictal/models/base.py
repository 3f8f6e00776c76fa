"""What Ictal's estimators share.

A fitted one holds only arrays, plain values and its like. A library's own fitted objects change from one of its
versions to the next, and a model saved with them would stop opening.
"""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.pipeline import Pipeline


class Classifier(ClassifierMixin, BaseEstimator):
    """Predicts the class to which its ``predict_proba`` gives most."""

    classes_: np.ndarray

    def predict(self, x: Any) -> np.ndarray:
        best = self.predict_proba(x).argmax(axis=1)
        return self.classes_[best]


class Chain(Pipeline):
    """A pipeline that is saved as its steps alone."""

    def __getstate__(self) -> dict[str, Any]:
        return {"steps": self.steps}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Pipeline.__init__(self, state["steps"])
