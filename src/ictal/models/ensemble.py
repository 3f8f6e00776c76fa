"""The default for windows and tables: extra trees and logistic regression, which err in different ways."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression

from ictal.models.registry import Model
from ictal.models.scaling import RobustScale


class Ensemble(ClassifierMixin, BaseEstimator):
    """The mean of two models' probabilities, both on robustly scaled features."""

    def __init__(self, *, n_estimators: int = 200, random_state: int = 0) -> None:
        self.n_estimators = n_estimators
        self.random_state = random_state

    def fit(self, x: Any, y: np.ndarray) -> Self:
        self.scale_ = RobustScale().fit(x)
        z = self.scale_.transform(x)
        self.trees_ = ExtraTreesClassifier(self.n_estimators, random_state=self.random_state).fit(z, y)
        self.linear_ = LogisticRegression(C=10 / z.shape[1], max_iter=1000).fit(z, y)
        self.classes_ = self.trees_.classes_
        return self

    def predict_proba(self, x: Any) -> np.ndarray:
        z = self.scale_.transform(x)
        return (self.trees_.predict_proba(z) + self.linear_.predict_proba(z)) / 2

    def predict(self, x: Any) -> np.ndarray:
        return self.classes_[self.predict_proba(x).argmax(axis=1)]


ENSEMBLE = Model(
    "the mean of extremely randomised trees and ridge logistic regression on robustly scaled features",
    lambda settings: Ensemble(random_state=settings.seed),
)
