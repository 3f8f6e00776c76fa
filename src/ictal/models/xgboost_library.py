"""Growing trees with XGBoost, and reading them out of it, so that predicting does not need the library."""

import json
import sys
from typing import Any

import numpy as np

from ictal.errors import IctalError


def xgboost() -> Any:
    """The library, imported on first use."""
    try:
        import xgboost
    except ValueError as error:  # its own error is one, and says in ten lines that a shared library did not load
        if sys.platform == "darwin" and "libomp" in str(error):
            raise IctalError(
                "XGBoost needs the OpenMP library, which this Mac lacks. Run: brew install libomp"
            ) from error
        raise
    return xgboost


def train_booster(parameters: dict[str, Any], matrix: Any, rounds: int) -> Any:
    """Boost on a ``DMatrix`` with the log loss, on one thread. Two classes have one score, and more have one each."""
    classes = int(matrix.get_label().max()) + 1
    objective = (
        {"objective": "multi:softprob", "num_class": classes} if classes > 2 else {"objective": "binary:logistic"}
    )
    return xgboost().train(parameters | objective | {"nthread": 1, "verbosity": 0}, matrix, rounds)


def class_probabilities(p: np.ndarray) -> np.ndarray:
    """A booster's probabilities, with a column for each class also where there are two."""
    p = p.astype(float)
    return np.column_stack([1 - p, p]) if p.ndim == 1 else p


def tree_arrays(booster: Any) -> dict[str, np.ndarray]:
    """The fields of the ``Trees`` whose scores are the booster's margins, summed in single precision like them."""
    outer = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]
    model = outer.get("gbtree", outer)["model"]
    trees, sizes = model["trees"], [len(tree["parents"]) for tree in model["trees"]]
    feature, left, right, values = (
        np.concatenate([tree[name] for tree in trees])
        for name in ("split_indices", "left_children", "right_children", "split_conditions")
    )
    values = values.astype(np.float32)  # a threshold, which itself goes right, or in a leaf its score
    leaves = values * np.repeat(np.float32((model | outer).get("weight_drop") or np.ones(len(trees))), sizes)
    roots = np.cumsum([0, *sizes[:-1]])
    # Versions differ in how they store the start, so it is read off a row that goes left at every split.
    lowest = xgboost().DMatrix(np.full((1, booster.num_features()), np.finfo(np.float32).min), nthread=1)
    first = booster.predict(lowest, iteration_range=(0, 1), output_margin=True).ravel()
    reached = booster.predict(lowest, iteration_range=(0, 1), pred_leaf=True).ravel().astype(int)
    return {
        "roots": roots,
        "nodes": np.column_stack([np.where(left < 0, -1, feature), left, right]).astype(np.int32),
        "thresholds": np.nextafter(values, np.float32(-np.inf)),
        "leaves": leaves[:, None],
        "start": first - leaves[roots[: len(first)] + reached],
    }
