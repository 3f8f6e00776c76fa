"""The usual classifiers, on robustly scaled features."""

from typing import Any

from sklearn.ensemble import (
    AdaBoostClassifier,
    ExtraTreesClassifier,
    GradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from ictal.evaluation.search import Grid
from ictal.models.calibration import Calibrated
from ictal.models.registry import Model
from ictal.models.scaling import scaled
from ictal.settings import Settings


def _xgboost(settings: Settings) -> Any:
    from xgboost import XGBClassifier

    return scaled(XGBClassifier(n_jobs=1, random_state=settings.seed))


LOGISTIC = Model(
    "ridge logistic regression",
    lambda s: scaled(LogisticRegression(max_iter=1000)),
    lambda s: Grid({"model__C": [0.001, 0.01, 0.1, 1.0]}, s.trials or 4),
)
SVM = Model(
    "a support vector machine with a radial kernel, calibrated on grouped folds",
    lambda s: scaled(Calibrated(SVC(), random_state=s.seed)),
    holds_rows=True,
)
KNN = Model("five nearest neighbours", lambda s: scaled(KNeighborsClassifier()), holds_rows=True)
NAIVE_BAYES = Model("Gaussian naive Bayes", lambda s: scaled(GaussianNB()))
DECISION_TREE = Model("a decision tree", lambda s: scaled(DecisionTreeClassifier(random_state=s.seed)))
RANDOM_FOREST = Model("a random forest", lambda s: scaled(RandomForestClassifier(random_state=s.seed)))
EXTRA_TREES = Model("extremely randomised trees", lambda s: scaled(ExtraTreesClassifier(random_state=s.seed)))
GRADIENT_BOOSTING = Model("gradient boosting", lambda s: scaled(GradientBoostingClassifier(random_state=s.seed)))
ADABOOST = Model("AdaBoost", lambda s: scaled(AdaBoostClassifier(random_state=s.seed)))
XGBOOST = Model("XGBoost", _xgboost)
