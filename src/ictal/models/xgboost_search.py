"""XGBoost, tuned by Optuna over the forecasting paper's conditional space."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import optuna
import pandas as pd

from ictal.evaluation.estimators import Chain, Classifier, Point
from ictal.evaluation.metrics import auc
from ictal.evaluation.search import InnerFold
from ictal.evaluation.splits import Fold
from ictal.evaluation.thinning import rows_by_class, thinned_to_share
from ictal.models.linear import Logistic, from_log_odds
from ictal.models.registry import Model
from ictal.models.scaling import scaled
from ictal.models.trees import Trees
from ictal.models.xgboost_library import class_probabilities, train_booster, tree_arrays, xgboost

TRIALS = 30
ROUNDS = 10  # the paper gives none; dart's cost grows with their square
BINS = 64
MOST_ROWS = 4000


def suggest(trial: optuna.Trial) -> Point:
    """A point of the paper's space, in the names of ``XGBClassifier``."""

    def tiny_to_one(*names: str) -> dict[str, float]:
        return {name: trial.suggest_float(name, 1e-8, 1.0, log=True) for name in names}

    def one_of(name: str, *choices: str) -> Point:
        return {name: trial.suggest_categorical(name, choices)}

    point = one_of("booster", "gbtree", "gblinear", "dart") | tiny_to_one("reg_lambda", "reg_alpha")
    if point["booster"] != "gblinear":
        point |= {"max_depth": trial.suggest_int("max_depth", 1, 9), "max_bin": BINS}
        point |= tiny_to_one("learning_rate", "gamma") | one_of("grow_policy", "depthwise", "lossguide")
    if point["booster"] == "dart":
        point |= one_of("sample_type", "uniform", "weighted") | one_of("normalize_type", "tree", "forest")
        point |= tiny_to_one("rate_drop", "skip_drop")
    return point


class AnyBooster(Classifier):
    """XGBoost at a ``point`` of that space."""

    kind = "any_booster"
    saved = ("scorer_",)
    point: Point | None = None
    n_estimators: int = ROUNDS
    random_state: int = 0

    def fit(self, x: Any, y: np.ndarray, groups: np.ndarray) -> Self:
        parameters = (self.point or {}) | {"seed": self.random_state}
        booster = train_booster(parameters, xgboost().DMatrix(x, y, nthread=1), self.n_estimators)
        if parameters.get("booster") == "gblinear":  # whose weights are read off a row of zeros and each unit row
            probes = xgboost().DMatrix(np.eye(x.shape[1] + 1, x.shape[1], -1, np.float32), nthread=1)
            margins = booster.predict(probes, output_margin=True).reshape(x.shape[1] + 1, -1)
            weights = {"coef": np.ascontiguousarray((margins[1:] - margins[0]).T), "intercept": margins[0]}
            self.scorer_: Logistic | Trees = Logistic.restore(weights, Logistic.version)
        else:
            self.scorer_ = Trees(**tree_arrays(booster))
        return self

    def predict_proba(self, x: Any) -> np.ndarray:
        return from_log_odds(self.scorer_.scores(x))


class _Matrices:
    """One inner fold, scaled and binned once for all trials."""

    def __init__(self, fold: InnerFold) -> None:
        self.plain = xgboost().DMatrix(fold.x, fold.y, nthread=1)
        self.binned = xgboost().QuantileDMatrix(fold.x, fold.y, max_bin=BINS, nthread=1)
        self.test, self.y_test = xgboost().DMatrix(fold.x_test, nthread=1), fold.y_test

    def score(self, point: Point, rounds: int) -> float:
        booster = train_booster(point, self.plain if point["booster"] == "gblinear" else self.binned, rounds)
        return auc(self.y_test, class_probabilities(booster.predict(self.test)))


@dataclass(frozen=True)
class OptunaSearch:
    """Tree-structured Parzen search for the best mean AUC, on up to ``most_rows`` evenly spread rows.

    With ``prune``, a trial that trails the median of the finished ones after a fold goes no further.
    """

    trials: int = TRIALS
    most_rows: int = MOST_ROWS
    prune: bool = True

    def __call__(
        self, estimator: Chain, x: pd.DataFrame, y: np.ndarray, groups: Any, folds: list[Fold], seed: int
    ) -> Point:
        def thin(rows: np.ndarray) -> np.ndarray:
            return thinned_to_share(rows_by_class(y, rows), self.most_rows / len(y))

        folds = [Fold(thin(fold.train), thin(fold.test)) for fold in folds if len(np.unique(y[fold.test])) > 1]
        parts = [_Matrices(InnerFold.of(estimator, x, y, groups, fold)) for fold in folds]
        if not parts:
            return {}

        def objective(trial: optuna.Trial) -> float:
            trial.set_user_attr("point", point := suggest(trial))
            scores = []
            for step, part in enumerate(parts):
                scores.append(part.score(point | {"seed": seed}, estimator.model.n_estimators))
                trial.report(float(np.mean(scores)), step)
                if step < len(parts) - 1 and trial.should_prune():
                    raise optuna.TrialPruned
            return float(np.mean(scores))

        optuna.logging.set_verbosity(optuna.logging.WARNING)
        pruner = optuna.pruners.MedianPruner(n_startup_trials=2) if self.prune else optuna.pruners.NopPruner()
        study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed), pruner=pruner)
        study.optimize(objective, self.trials)
        return {"model__point": study.best_trial.user_attrs["point"]}


XGBOOST_OPTUNA = Model(
    f"XGBoost with {ROUNDS} rounds, whose booster (trees, linear or DART) and penalties were tuned by Optuna",
    lambda settings: scaled(AnyBooster(random_state=settings.seed)),
    OptunaSearch,
    TRIALS,
    check=xgboost,
)
