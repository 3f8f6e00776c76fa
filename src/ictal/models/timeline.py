"""The default for windows on a timeline: quick to fit many times over, and quick on weeks of EEG."""

from typing import Any, Self

import numpy as np
from xgboost import QuantileDMatrix

from ictal.models.base import Classifier
from ictal.models.packed_trees import packed, train_trees, unpacked
from ictal.models.registry import Model
from ictal.models.scaling import RobustScale
from ictal.models.simple import Logistic, from_log_odds

_TREES = {"max_depth": 4, "eta": 0.1, "colsample_bytree": 0.1, "subsample": 0.7, "max_bin": 32}


class Blend(Classifier):
    """The mean log-odds of shallow boosted trees and of logistic regression, on robustly scaled features."""

    def __init__(self, *, n_estimators: int = 100, random_state: int = 0) -> None:
        self.n_estimators = n_estimators
        self.random_state = random_state

    def fit(self, x: Any, y: np.ndarray) -> Self:
        self.classes_, y = np.unique(y, return_inverse=True)
        self.scale_ = RobustScale().fit(x)
        z = self.scale_.transform(x)
        self.linear_ = Logistic(C=3 / z.shape[1], solver="newton-cholesky" if z.shape[1] < 300 else "lbfgs").fit(z, y)
        matrix = QuantileDMatrix(z, y, max_bin=_TREES["max_bin"], nthread=1)
        trees = train_trees(_TREES | {"seed": self.random_state}, matrix, len(self.classes_), self.n_estimators)
        self.weights_ = {"trees": packed(trees)}
        return self

    def predict_proba(self, x: Any) -> np.ndarray:
        z = self.scale_.transform(x)
        trees = unpacked(self.weights_["trees"]).inplace_predict(z, predict_type="margin")
        return from_log_odds((trees.reshape(len(z), -1) + self.linear_.log_odds(z)) / 2)


BLEND = Model(
    "the mean log-odds of gradient-boosted trees (XGBoost) and ridge logistic regression on robustly scaled features",
    lambda settings: Blend(random_state=settings.seed),
)
