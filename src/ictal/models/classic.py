"""The usual classifiers on robustly scaled features, each beside the settings that tuning tries."""

from collections.abc import Callable
from functools import partial
from typing import Any

from ictal.evaluation.metrics import auc, log_likelihood
from ictal.evaluation.search import Grid
from ictal.models.boosting import AdaBoost, GradientBoosting, XGBoost
from ictal.models.calibration import Calibrated
from ictal.models.forest import Forest
from ictal.models.linear import Logistic
from ictal.models.registry import Model
from ictal.models.scaling import scaled
from ictal.models.simple import NaiveBayes, Neighbours, Svm
from ictal.models.xgboost_library import xgboost


def _grid(metric: Callable[..., float] = auc, **space: list[Any]) -> Callable[[int], Grid]:
    """A search over the last step of ``scaled``."""
    return partial(Grid, {f"model__{name}": values for name, values in space.items()}, metric=metric)


LOGISTIC = Model(
    "ridge logistic regression",
    lambda s: scaled(Logistic()),
    # By AUC the strongest penalty often wins narrowly, and leaves every probability near the prevalence.
    _grid(log_likelihood, C=[0.001, 0.01, 0.1, 1.0]),
    trials=4,
)
SVM = Model(
    "a support vector machine with a radial kernel, calibrated on grouped folds",
    lambda s: scaled(Calibrated(Svm(), random_state=s.seed)),
    _grid(estimator__C=[0.1, 1.0, 10.0, 100.0]),
    holds_rows=True,
)
KNN = Model(
    "a vote among the nearest neighbours",
    lambda s: scaled(Neighbours()),
    _grid(n_neighbors=[3, 5, 9, 15, 25], weights=["uniform", "distance"]),
    holds_rows=True,
)
NAIVE_BAYES = Model("Gaussian naive Bayes", lambda s: scaled(NaiveBayes()))
DECISION_TREE = Model(
    "a decision tree",
    lambda s: scaled(Forest(n_estimators=1, max_features=None, random_state=s.seed)),
    _grid(max_depth=[3, 5, 10, None], min_samples_leaf=[1, 5, 20]),
)

# From here on the spaces are those of the comparison with TabPFN that `classify --preset paper` repeats.
_FOREST = _grid(n_estimators=[200, 500], max_depth=[None, 10, 25], min_samples_split=[2, 5, 10])
RANDOM_FOREST = Model("a random forest", lambda s: scaled(Forest(bootstrap=True, random_state=s.seed)), _FOREST)
EXTRA_TREES = Model("extremely randomised trees", lambda s: scaled(Forest(extra=True, random_state=s.seed)), _FOREST)
GRADIENT_BOOSTING = Model(
    "gradient boosting",
    lambda s: scaled(GradientBoosting(random_state=s.seed)),
    _grid(
        n_estimators=[100, 200, 400], learning_rate=[0.01, 0.05, 0.1], max_depth=[2, 3, 5], subsample=[0.7, 0.9, 1.0]
    ),
)
ADABOOST = Model(
    "AdaBoost",
    lambda s: scaled(AdaBoost()),
    _grid(n_estimators=[50, 100, 200, 400], learning_rate=[0.01, 0.05, 0.1, 0.5, 1.0]),
)
XGBOOST = Model(
    "XGBoost",
    lambda s: scaled(XGBoost(random_state=s.seed)),
    _grid(
        n_estimators=[300, 600],
        max_depth=[3, 5, 7],
        learning_rate=[0.03, 0.1],
        subsample=[0.7, 0.9, 1.0],
        colsample_bytree=[0.7, 0.9, 1.0],
        min_child_weight=[1, 5],
        reg_lambda=[1.0, 5.0, 10.0],
    ),
    check=xgboost,
)
