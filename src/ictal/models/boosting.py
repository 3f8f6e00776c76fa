"""Gradient boosting, AdaBoost and XGBoost. Each answers for any smaller number of trees from one fit.

The first two are scikit-learn's algorithms. They are written out because scikit-learn sorts every column again for
every node of every tree, which takes hours on tables as wide as EEG's.
"""

from typing import Any, Self

import numpy as np
from scipy.special import softmax

from ictal.evaluation.estimators import Classifier, Point
from ictal.models.linear import from_log_odds
from ictal.models.splitting import add_trees, split_nodes, split_root
from ictal.models.trees import Trees
from ictal.models.xgboost_library import class_probabilities, train_booster, tree_arrays, xgboost


class _Booster(Classifier):
    free_parameters = ("n_estimators",)
    n_estimators: int = 100

    def try_variants(self, x: Any, y: np.ndarray, groups: Any, x_test: Any, points: list[Point]) -> list[np.ndarray]:
        fitted: Any = self._largest(points).fit(x, y, groups)
        return [fitted.predict_proba(x_test, rounds=point.get("n_estimators")) for point in points]

    def _largest(self, points: list[Point]) -> Self:
        return self.clone().set_params(**max(points, key=lambda point: point.get("n_estimators", 0)))


class GradientBoosting(_Booster):
    """Friedman (2001): least-squares trees on the gradient of the log loss, with a Newton step in each leaf."""

    kind = "gradient_boosting"
    saved = ("start_", "features_", "thresholds_", "leaves_")
    learning_rate: float = 0.1
    max_depth: int = 3
    subsample: float = 1.0
    random_state: int = 0

    def fit(self, x: Any, y: np.ndarray, groups: np.ndarray) -> Self:
        x = np.ascontiguousarray(x, np.float32)
        columns, rng, k = _sort_columns(x), np.random.default_rng(self.random_state), y.max() + 1
        outputs, n_leaves = (1 if k == 2 else k), 2**self.max_depth  # of two classes, the first keeps a score of 0
        rate = self.learning_rate * (1 if k == 2 else (k - 1) / k)
        self.start_ = np.log(np.bincount(y) / len(y))
        self.features_ = np.zeros((self.n_estimators, outputs, n_leaves - 1), np.int32)
        self.thresholds_ = np.zeros(self.features_.shape)
        self.leaves_ = np.zeros((self.n_estimators, outputs, n_leaves))
        raw = np.tile(self.start_, (len(y), 1))
        for tree in range(self.n_estimators):
            p, drawn = softmax(raw, axis=1), rng.permutation(len(y)) < max(1, int(self.subsample * len(y)))
            for output, c in enumerate(range(k - outputs, k)):
                gradient, curvature = (y == c) - p[:, c], p[:, c] * (1 - p[:, c])
                leaf = _grow(x, columns, gradient, drawn, self.features_[tree, output], self.thresholds_[tree, output])
                above, below = (np.bincount(leaf, part * drawn, n_leaves) for part in (gradient, curvature))
                np.divide(rate * above, below, out=self.leaves_[tree, output], where=below > 1e-150)
                raw[:, c] += self.leaves_[tree, output, leaf]
        return self

    def predict_proba(self, x: Any, rounds: int | None = None) -> np.ndarray:
        x, sums = np.ascontiguousarray(x, np.float32), np.zeros((len(x), self.leaves_.shape[1]))
        add_trees(x, self.features_[:rounds], self.thresholds_[:rounds], self.leaves_[:rounds], sums)
        return softmax(self.start_ + np.pad(sums, ((0, 0), (len(self.start_) - sums.shape[1], 0))), axis=1)


class AdaBoost(_Booster):
    """SAMME (Zhu et al. 2009) on trees of one split."""

    kind = "adaboost"
    saved = ("n_classes_", "features_", "thresholds_", "votes_", "strengths_")
    n_estimators: int = 50
    learning_rate: float = 1.0

    def fit(self, x: Any, y: np.ndarray, groups: np.ndarray) -> Self:
        x, self.n_classes_ = np.ascontiguousarray(x, np.float32), y.max() + 1
        columns, k = _sort_columns(x), self.n_classes_
        one_hot, weights = np.eye(k)[y], np.full(len(y), 1 / len(y))
        self.features_, self.thresholds_ = np.zeros(self.n_estimators, np.int32), np.zeros(self.n_estimators)
        self.votes_, self.strengths_ = np.zeros((self.n_estimators, 2), np.int32), np.zeros(self.n_estimators)
        for tree in range(self.n_estimators):
            feature, threshold = split_root(*columns, weights[:, None] * (one_hot - weights @ one_hot), weights)
            side = (x[:, feature] > np.float64(threshold)).astype(int)
            votes = np.bincount(side * k + y, weights, 2 * k).reshape(2, k).argmax(axis=1)
            wrong = votes[side] != y
            if (error := weights @ wrong) >= 1 - 1 / k - 1e-12:
                break
            strength = self.learning_rate * np.log((1 - error) / error * (k - 1)) if error > 0 else 1.0
            self.features_[tree], self.thresholds_[tree] = feature, threshold
            self.votes_[tree], self.strengths_[tree] = votes, strength
            if error == 0:
                break
            weights = np.maximum(weights * np.exp(strength * wrong), np.finfo(float).eps)
            weights /= weights.sum()
        return self

    def predict_proba(self, x: Any, rounds: int | None = None) -> np.ndarray:
        x, k, strengths = np.asarray(x, np.float32), self.n_classes_, self.strengths_[:rounds]
        votes = np.where(x[:, self.features_[:rounds]] > self.thresholds_[:rounds], *self.votes_[:rounds].T[::-1])
        shares = np.column_stack([(votes == c) @ strengths for c in range(k)]) / (strengths.sum() or 1)
        return softmax(shares * k / (k - 1) ** 2, axis=1)


class XGBoost(_Booster):
    """The XGBoost library on one thread.

    Its time goes with bins times columns, so a short or wide table gets fewer than the usual 256 bins, down to 32.
    """

    kind = "xgboost"
    saved = ("trees_",)
    learning_rate: float = 0.3
    max_depth: int = 6
    subsample: float = 1.0
    colsample_bytree: float = 1.0
    min_child_weight: float = 1.0
    reg_lambda: float = 1.0
    random_state: int = 0

    def fit(self, x: Any, y: np.ndarray, groups: np.ndarray) -> Self:
        self.trees_ = Trees(**tree_arrays(self._booster(x, y)))
        return self

    def predict_proba(self, x: Any) -> np.ndarray:
        return from_log_odds(self.trees_.scores(x))

    def try_variants(self, x: Any, y: np.ndarray, groups: Any, x_test: Any, points: list[Point]) -> list[np.ndarray]:
        """The library answers itself, since reading its trees out takes a fifth as long as growing them."""
        booster, counts = self._largest(points)._booster(x, y), [p.get("n_estimators", 0) for p in points]
        return [class_probabilities(booster.inplace_predict(x_test, iteration_range=(0, count))) for count in counts]

    def _booster(self, x: Any, y: np.ndarray) -> Any:
        bins = int(np.clip(min(len(x) // 8, 64_000 // x.shape[1]), 32, 256))
        matrix = xgboost().QuantileDMatrix(np.ascontiguousarray(x, np.float32), y, max_bin=bins, nthread=1)
        parameters = self.get_params() | {"max_bin": bins}
        rounds = parameters.pop("n_estimators")
        return train_booster(parameters, matrix, rounds)


def _sort_columns(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    columns = np.ascontiguousarray(x.T)
    order = np.empty(columns.shape, np.uint32)
    for first in range(0, len(columns), 64):
        order[first : first + 64] = np.argsort(columns[first : first + 64], axis=1)
    return order, np.sort(columns, axis=1)


def _grow(
    x: np.ndarray,
    columns: tuple[np.ndarray, np.ndarray],
    target: np.ndarray,
    drawn: np.ndarray,
    features: np.ndarray,
    thresholds: np.ndarray,
) -> np.ndarray:
    """Fill in one tree's splits from the ``drawn`` rows, level by level. Return every row's leaf."""
    node, rows, width = np.zeros(len(x), np.uint32), np.arange(len(x)), 1
    while width <= len(features):
        slot = np.where(drawn, node, np.uint32(width))  # the rows left out wait in a spare node, with no target
        size = np.bincount(slot, minlength=width + 1).astype(float)
        centred = (target - (np.bincount(slot, target, width + 1) / np.maximum(size, 1))[slot]) * drawn
        feature, threshold = split_nodes(*columns, slot, centred, size)
        features[width - 1 : 2 * width - 1], thresholds[width - 1 : 2 * width - 1] = feature[:-1], threshold[:-1]
        node, width = 2 * node + (x[rows, feature[node]] > threshold[node]), 2 * width
    return node
