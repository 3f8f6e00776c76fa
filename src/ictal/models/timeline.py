"""The default for windows on a timeline: quick to fit many times over, and quick on weeks of EEG."""

from typing import Any, Self

import numpy as np

from ictal.evaluation.estimators import Classifier
from ictal.models.linear import Logistic, from_log_odds
from ictal.models.registry import Model
from ictal.models.scaling import scaled
from ictal.models.trees import Trees
from ictal.models.xgboost_library import train_booster, tree_arrays, xgboost

_TREES = {"max_depth": 4, "eta": 0.1, "colsample_bytree": 0.1, "subsample": 0.7, "max_bin": 32}


class Blend(Classifier):
    """The mean log-odds of shallow boosted trees and of logistic regression, for features on a common scale."""

    kind = "blend"
    saved = ("linear_", "trees_")
    n_estimators: int = 100
    random_state: int = 0

    def fit(self, x: np.ndarray, y: np.ndarray, groups: np.ndarray) -> Self:
        solver = "newton-cholesky" if x.shape[1] < 300 else "lbfgs"
        self.linear_ = Logistic(C=3 / x.shape[1], solver=solver).fit(x, y, groups)
        matrix = xgboost().QuantileDMatrix(x, y, max_bin=_TREES["max_bin"], nthread=1)
        booster = train_booster(_TREES | {"seed": self.random_state}, matrix, self.n_estimators)
        self.trees_ = Trees(**tree_arrays(booster))
        return self

    def predict_proba(self, x: Any) -> np.ndarray:
        return from_log_odds((self.trees_.scores(x) + self.linear_.scores(x)) / 2)


BLEND = Model(
    "the mean log-odds of gradient-boosted trees (XGBoost) and ridge logistic regression on robustly scaled features",
    lambda settings: scaled(Blend(random_state=settings.seed)),
    check=xgboost,
)
