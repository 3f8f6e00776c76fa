"""Decision trees, grown by scikit-learn and kept as arrays."""

from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier

from ictal.compiling import compiled
from ictal.models.base import Classifier

_ROWS_AT_ONCE = 256  # which stay in the processor's cache while every tree passes


class Forest(Classifier):
    """A random forest or, with ``extra``, extremely randomised trees. Features must be finite."""

    free_parameters = ("n_estimators",)
    shared_parameters = ("max_depth",)

    def __init__(
        self,
        *,
        extra: bool = False,
        n_estimators: int = 100,
        bootstrap: bool = False,
        max_samples: int | None = None,
        max_features: str | None = "sqrt",
        max_depth: int | None = None,
        min_samples_split: int = 2,
        min_samples_leaf: int = 1,
        random_state: int = 0,
    ) -> None:
        self.extra = extra
        self.n_estimators = n_estimators
        self.bootstrap = bootstrap
        self.max_samples = max_samples
        self.max_features = max_features
        self.max_depth = max_depth
        self.min_samples_split = min_samples_split
        self.min_samples_leaf = min_samples_leaf
        self.random_state = random_state

    def fit(self, x: Any, y: np.ndarray) -> Self:
        forest = self._grown(x, y)
        trees = [tree.tree_ for tree in forest.estimators_]
        self.classes_ = forest.classes_
        self.roots_ = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
        nodes = [np.column_stack([t.feature, t.children_left, t.children_right]).astype(np.int32) for t in trees]
        self.nodes_ = np.concatenate(nodes)
        self.thresholds_ = np.concatenate([tree.threshold for tree in trees])
        self.shares_ = np.concatenate([tree.value[:, 0] for tree in trees])
        return self

    def predict_proba(self, x: Any) -> np.ndarray:
        x = np.ascontiguousarray(x, np.float32)
        return _votes(x, self.roots_, self.nodes_, self.thresholds_, self.shares_) / len(self.roots_)

    def try_variants(self, x: Any, y: np.ndarray, x_test: Any, points: list[dict[str, Any]]) -> list[np.ndarray]:
        """A small forest is the start of a large one, and a limit on depth changes only the trees that reach it."""
        points = [self.get_params() | point for point in points]
        depths = sorted({point["max_depth"] for point in points}, key=lambda depth: -(depth or np.inf))
        x, x_test = np.asarray(x, np.float32), np.asarray(x_test, np.float32)
        forest = self._grown(x, y, n_estimators=max(point["n_estimators"] for point in points), max_depth=depths[0])

        def limited(tree: Any, rows: np.ndarray, depth: int) -> Any:
            if tree.get_depth() < depth:
                return tree
            return clone(tree).set_params(max_depth=depth).fit(x, y, np.bincount(rows, minlength=len(y)))

        trees = {depths[0]: forest.estimators_}
        for depth in depths[1:]:
            drawn = zip(forest.estimators_, forest.estimators_samples_, strict=True)
            trees[depth] = [limited(tree, rows, depth) for tree, rows in drawn]
        distinct = {tree for grown in trees.values() for tree in grown}
        votes = {tree: tree.predict_proba(x_test, check_input=False) for tree in distinct}
        members = (trees[point["max_depth"]][: point["n_estimators"]] for point in points)
        return [np.mean([votes[tree] for tree in grown], axis=0) for grown in members]

    def _grown(self, x: Any, y: np.ndarray, **changes: Any) -> Any:
        parameters = self.get_params() | changes
        return (ExtraTreesClassifier if parameters.pop("extra") else RandomForestClassifier)(**parameters).fit(x, y)


@compiled(boundscheck=True)
def _votes(
    x: np.ndarray, roots: np.ndarray, nodes: np.ndarray, thresholds: np.ndarray, shares: np.ndarray
) -> np.ndarray:
    """The sum of the class shares in each row's leaves.

    A node is its feature, which is negative in a leaf, and its two children, counted from its tree's root.
    """
    votes = np.zeros((len(x), shares.shape[1]))
    for first in range(0, len(x), _ROWS_AT_ONCE):
        for root in roots:
            for row in range(first, min(first + _ROWS_AT_ONCE, len(x))):
                node = root
                while nodes[node, 0] >= 0:
                    node = root + nodes[node, 1 + (x[row, nodes[node, 0]] > thresholds[node])]
                for label in range(shares.shape[1]):
                    votes[row, label] += shares[node, label]
    return votes
