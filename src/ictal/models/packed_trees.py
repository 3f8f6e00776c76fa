"""XGBoost's models as bytes in its own format, which its later versions promise to read."""

from typing import Any

import numpy as np
import xgboost


def train_trees(parameters: dict[str, Any], matrix: xgboost.DMatrix, classes: int, rounds: int) -> xgboost.Booster:
    """On one thread, with the log loss."""
    many = {"objective": "multi:softprob", "num_class": classes}
    objective = many if classes > 2 else {"objective": "binary:logistic"}
    return xgboost.train(parameters | objective | {"nthread": 1, "verbosity": 0}, matrix, rounds)


def packed(booster: xgboost.Booster) -> np.ndarray:
    return np.frombuffer(booster.save_raw("ubj"), np.uint8)


def unpacked(content: np.ndarray) -> xgboost.Booster:
    return xgboost.Booster({"nthread": 1}, model_file=bytearray(content))


def per_class(p: np.ndarray) -> np.ndarray:
    """XGBoost's probabilities, with a column for each class also where there are two."""
    p = p.astype(float)
    return np.column_stack([1 - p, p]) if p.ndim == 1 else p
