"""XGBoost, tuned by Optuna over the forecasting paper's conditional space."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import optuna
import pandas as pd
import xgboost
from sklearn.base import clone

from ictal.evaluation.metrics import auc
from ictal.evaluation.splits import Fold
from ictal.models.base import Classifier
from ictal.models.packed_trees import packed, per_class, train_trees, unpacked
from ictal.models.registry import Model
from ictal.models.scaling import scaled
from ictal.models.simple import from_log_odds
from ictal.settings import Settings

TRIALS = 30
ROUNDS = 10  # the paper gives none; dart's cost grows with their square
BINS = 64
MOST_ROWS = 4000


def suggest(trial: optuna.Trial) -> dict[str, Any]:
    """A point of the paper's space, in the names of ``XGBClassifier``."""

    def tiny_to_one(*names: str) -> dict[str, float]:
        return {name: trial.suggest_float(name, 1e-8, 1.0, log=True) for name in names}

    def one_of(name: str, *choices: str) -> dict[str, Any]:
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

    def __init__(
        self, *, point: dict[str, Any] | None = None, n_estimators: int = ROUNDS, random_state: int = 0
    ) -> None:
        self.point = point
        self.n_estimators = n_estimators
        self.random_state = random_state

    def fit(self, x: Any, y: np.ndarray) -> Self:
        self.classes_, y = np.unique(y, return_inverse=True)
        parameters, matrix = (self.point or {}) | {"seed": self.random_state}, xgboost.DMatrix(x, y, nthread=1)
        booster = train_trees(parameters, matrix, len(self.classes_), self.n_estimators)
        if parameters.get("booster") == "gblinear":  # which XGBoost means to drop, so its weights are read off
            probes = np.eye(matrix.num_col() + 1, matrix.num_col(), -1, np.float32)
            margins = booster.predict(xgboost.DMatrix(probes, nthread=1), output_margin=True).reshape(len(probes), -1)
            self.intercept_, self.coef_ = margins[0], margins[1:] - margins[0]
        else:
            self.trees_ = packed(booster)
        return self

    def predict_proba(self, x: Any) -> np.ndarray:
        if hasattr(self, "coef_"):
            return from_log_odds(np.asarray(x, np.float64) @ self.coef_ + self.intercept_)
        return per_class(unpacked(self.trees_).predict(xgboost.DMatrix(x, nthread=1)))


@dataclass(frozen=True)
class _Matrices:
    """One inner fold, scaled and binned once for all trials."""

    train: np.ndarray
    y_train: np.ndarray
    test: xgboost.DMatrix
    y_test: np.ndarray

    @cached_property
    def binned(self) -> xgboost.DMatrix:
        return xgboost.QuantileDMatrix(self.train, self.y_train, max_bin=BINS, nthread=1)

    @cached_property
    def plain(self) -> xgboost.DMatrix:
        return xgboost.DMatrix(self.train, self.y_train, nthread=1)

    def score(self, point: dict[str, Any], rounds: int) -> float:
        matrix = self.plain if point["booster"] == "gblinear" else self.binned
        booster = train_trees(point, matrix, int(self.y_train.max()) + 1, rounds)
        return auc(self.y_test, per_class(booster.predict(self.test)))


@dataclass(frozen=True)
class OptunaSearch:
    """Tree-structured Parzen search for the best mean AUC, on up to ``most_rows`` evenly spread rows.

    With ``prune``, a trial that trails the median of the finished ones after a fold goes no further.
    """

    trials: int = TRIALS
    most_rows: int = MOST_ROWS
    prune: bool = True

    def __call__(
        self, estimator: Any, x: pd.DataFrame, y: np.ndarray, groups: np.ndarray, folds: list[Fold], seed: int
    ) -> dict[str, Any]:
        best = self.run(estimator, x, y, folds, seed)
        return {"model__point": best.user_attrs["point"]} if best else {}

    def run(
        self, estimator: Any, x: pd.DataFrame, y: np.ndarray, folds: list[Fold], seed: int
    ) -> optuna.trial.FrozenTrial | None:
        """The best trial; None if no fold has two classes to test on."""
        share = min(1, self.most_rows / len(y))
        folds = [Fold(_thinned(fold.train, y, share), _thinned(fold.test, y, share)) for fold in folds]
        parts = [_matrices(estimator, x, y, fold) for fold in folds if len(np.unique(y[fold.test])) > 1]
        if not parts:
            return None

        def objective(trial: optuna.Trial) -> float:
            trial.set_user_attr("point", point := suggest(trial))
            scores = []
            for step, part in enumerate(parts):
                scores.append(part.score(point | {"seed": seed}, estimator["model"].n_estimators))
                trial.report(float(np.mean(scores)), step)
                if step < len(parts) - 1 and trial.should_prune():
                    raise optuna.TrialPruned
            return float(np.mean(scores))

        optuna.logging.set_verbosity(optuna.logging.WARNING)
        pruner = optuna.pruners.MedianPruner(n_startup_trials=2) if self.prune else optuna.pruners.NopPruner()
        study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed), pruner=pruner)
        study.optimize(objective, self.trials)
        return study.best_trial


def _matrices(estimator: Any, x: pd.DataFrame, y: np.ndarray, fold: Fold) -> _Matrices:
    scale = clone(estimator["scale"])
    train = scale.fit_transform(x.iloc[fold.train])
    return _Matrices(train, y[fold.train], xgboost.DMatrix(scale.transform(x.iloc[fold.test]), nthread=1), y[fold.test])


def _thinned(rows: np.ndarray, y: np.ndarray, share: float) -> np.ndarray:
    """``share`` of each class's rows, evenly spread."""
    classes = (rows[y[rows] == label] for label in np.unique(y[rows]))
    return np.sort(np.concatenate([own[np.unique((np.arange(0, len(own), 1 / share)).astype(int))] for own in classes]))


def _build(settings: Settings) -> Any:
    return scaled(AnyBooster(random_state=settings.seed))


XGBOOST_OPTUNA = Model(
    f"XGBoost with {ROUNDS} rounds, whose booster (trees, linear or DART) and penalties were tuned by Optuna",
    _build,
    lambda settings: OptunaSearch(settings.trials or TRIALS),
)
