"""The default for windows on a timeline: quick to fit many times over, and quick on weeks of EEG."""

from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression
from xgboost import Booster, QuantileDMatrix, train

from ictal.models.registry import Model
from ictal.models.scaling import RobustScale

_TREES = {"max_depth": 4, "eta": 0.1, "colsample_bytree": 0.1, "subsample": 0.7, "max_bin": 32, "nthread": 1}


class Blend(ClassifierMixin, BaseEstimator):
    """The mean log-odds of shallow boosted trees and of logistic regression, on robustly scaled features.

    The trees are kept in XGBoost's own model format, which its later versions promise to read.
    """

    def __init__(self, *, n_estimators: int = 100, random_state: int = 0) -> None:
        self.n_estimators = n_estimators
        self.random_state = random_state

    def fit(self, x: Any, y: np.ndarray) -> Self:
        self.classes_, y = np.unique(y, return_inverse=True)
        self.scale_ = RobustScale().fit(x)
        z = self.scale_.transform(x)
        self.linear_ = LogisticRegression(
            C=3 / z.shape[1], solver="newton-cholesky" if z.shape[1] < 300 else "lbfgs", max_iter=1000
        ).fit(z, y)
        many = {"objective": "multi:softprob", "num_class": len(self.classes_)}
        parameters = _TREES | {"seed": self.random_state} | (many if y.max() > 1 else {"objective": "binary:logistic"})
        trees = train(parameters, QuantileDMatrix(z, y, max_bin=_TREES["max_bin"], nthread=1), self.n_estimators)
        self.weights_ = {"trees": np.frombuffer(trees.save_raw("ubj"), np.uint8)}
        return self

    def predict_proba(self, x: Any) -> np.ndarray:
        z = self.scale_.transform(x)
        trees = Booster({"nthread": 1}, model_file=bytearray(self.weights_["trees"].tobytes()))
        # Summed in double precision, a row's score does not depend on the rows that come with it.
        linear = self.linear_.decision_function(z.astype(float))
        scores = (trees.inplace_predict(z, predict_type="margin") + linear) / 2
        return softmax(np.column_stack([np.zeros(len(z)), scores]) if scores.ndim == 1 else scores, axis=1)

    def predict(self, x: Any) -> np.ndarray:
        return self.classes_[self.predict_proba(x).argmax(axis=1)]


BLEND = Model(
    "the mean log-odds of gradient-boosted trees (XGBoost) and ridge logistic regression on robustly scaled features",
    lambda settings: Blend(random_state=settings.seed),
)
