"""Random forests and extremely randomised trees, grown by scikit-learn."""

from typing import Any, Self

import numpy as np

from ictal.evaluation.estimators import Classifier, Point
from ictal.models.trees import Trees


class Forest(Classifier):
    """A random forest or, with ``extra``, extremely randomised trees. Features must be finite."""

    kind = "forest"
    saved = ("trees_",)
    free_parameters = ("n_estimators",)
    shared_parameters = ("max_depth",)
    extra: bool = False
    n_estimators: int = 100
    bootstrap: bool = False
    max_samples: int | None = None
    max_features: str | None = "sqrt"
    max_depth: int | None = None
    min_samples_split: int = 2
    min_samples_leaf: int = 1
    random_state: int = 0

    def fit(self, x: Any, y: np.ndarray, groups: np.ndarray) -> Self:
        trees = [tree.tree_ for tree in _grow(x, y, **self.get_params()).estimators_]
        nodes = [np.column_stack([t.feature, t.children_left, t.children_right]).astype(np.int32) for t in trees]
        self.trees_ = Trees(
            roots=np.cumsum([0, *(tree.node_count for tree in trees[:-1])]),
            nodes=np.concatenate(nodes),
            thresholds=np.concatenate([tree.threshold for tree in trees]),
            leaves=np.concatenate([tree.value[:, 0] for tree in trees]),
            start=np.zeros(y.max() + 1),
        )
        return self

    def predict_proba(self, x: Any) -> np.ndarray:
        return self.trees_.scores(x) / len(self.trees_.roots)

    def try_variants(self, x: Any, y: np.ndarray, groups: Any, x_test: Any, points: list[Point]) -> list[np.ndarray]:
        """A small forest is the start of a large one, and a limit on depth changes only the trees that reach it."""
        from sklearn.base import clone

        points = [self.get_params() | point for point in points]
        depths = sorted({point["max_depth"] for point in points}, key=lambda depth: -(depth or np.inf))
        x, x_test = np.asarray(x, np.float32), np.asarray(x_test, np.float32)
        largest = max(points, key=lambda point: point["n_estimators"])
        forest = _grow(x, y, **largest | {"max_depth": depths[0]})

        def limit_depth(tree: Any, rows: np.ndarray, depth: int) -> Any:
            if tree.get_depth() < depth:
                return tree
            return clone(tree).set_params(max_depth=depth).fit(x, y, np.bincount(rows, minlength=len(y)))

        trees = {depths[0]: forest.estimators_}
        for depth in depths[1:]:
            drawn = zip(forest.estimators_, forest.estimators_samples_, strict=True)
            trees[depth] = [limit_depth(tree, rows, depth) for tree, rows in drawn]
        distinct = {tree for grown in trees.values() for tree in grown}
        votes = {tree: tree.predict_proba(x_test, check_input=False) for tree in distinct}
        members = (trees[point["max_depth"]][: point["n_estimators"]] for point in points)
        return [np.mean([votes[tree] for tree in grown], axis=0) for grown in members]


def _grow(x: Any, y: np.ndarray, extra: bool, **parameters: Any) -> Any:
    from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier

    return (ExtraTreesClassifier if extra else RandomForestClassifier)(**parameters).fit(x, y)
