"""The default for windows and tables: three models that err in different ways."""

from collections import defaultdict
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd

from ictal.evaluation.estimators import Classifier
from ictal.features import parse_column
from ictal.models.forest import Forest
from ictal.models.linear import Logistic
from ictal.models.registry import Model
from ictal.models.scaling import RobustScale, scaled

_LINEAR_WEIGHT = 0.2
_MOST_ROWS = 20_000  # per tree, which bounds the time of a fit and the size of the saved model


class Ensemble(Classifier):
    """A weighted mean of extra trees, logistic regression, and extra trees that judge each channel alone.

    The last are shared by all channels and averaged over them, so they learn a pattern wherever it shows,
    and from many times the rows. They take half of the trees' weight where columns name several channels.
    """

    kind = "ensemble"
    saved = ("scale_", "trees_", "linear_", "channels_", "shared_")
    n_estimators: int = 200
    random_state: int = 0

    def fit(self, x: pd.DataFrame, y: np.ndarray, groups: np.ndarray) -> Self:
        self.scale_ = RobustScale().fit(x)
        z = self.scale_.transform(x)
        cap = _MOST_ROWS if len(y) > _MOST_ROWS else None
        trees = partial(Forest, extra=True, bootstrap=bool(cap), max_samples=cap, random_state=self.random_state)
        self.trees_ = trees(n_estimators=self.n_estimators).fit(z, y, groups)
        self.linear_ = Logistic(C=min(1, 200 / z.shape[1])).fit(z, y, groups)
        self.channels_, self.shared_ = _channel_columns(x.columns), None
        if len(self.channels_):
            # Every sample gives the same number of channels, drawn at random if all would be too many.
            rng = np.random.default_rng(self.random_state)
            drawn = rng.random((len(y), len(self.channels_))).argsort(axis=1)[:, : max(1, _MOST_ROWS // len(y))]
            rows = np.asarray(x)[np.arange(len(y))[:, None, None], self.channels_[drawn]]
            sample = np.repeat(np.arange(len(y)), drawn.shape[1])
            shared = scaled(trees(n_estimators=60, min_samples_leaf=5))
            self.shared_ = shared.fit(rows.reshape(len(sample), -1), y[sample], groups[sample])
        return self

    def predict_proba(self, x: Any) -> np.ndarray:
        z = self.scale_.transform(x)
        trees = self.trees_.predict_proba(z)
        if self.shared_:
            rows = np.asarray(x)[:, self.channels_].reshape(-1, self.channels_.shape[1])
            trees = (trees + self.shared_.predict_proba(rows).reshape(len(z), len(self.channels_), -1).mean(axis=1)) / 2
        return (1 - _LINEAR_WEIGHT) * trees + _LINEAR_WEIGHT * self.linear_.predict_proba(z)


def _channel_columns(columns: Any) -> np.ndarray:
    """Column positions, shaped (channels, values); empty unless several channels have the same values."""
    found: dict[str, dict[tuple[str, str], int]] = defaultdict(dict)
    for position, column in enumerate(columns):
        if (parsed := parse_column(column)) and len(parsed[0]) == 1:
            found[parsed[0][0]][parsed[1:]] = position
    shared = sorted(set.intersection(*map(set, found.values()))) if len(found) > 1 else []
    return np.array([[values[name] for name in shared] for values in found.values() if shared], dtype=int)


ENSEMBLE = Model(
    "a weighted mean of extremely randomised trees (on all features, and where there are channels, on each channel "
    "alone) and ridge logistic regression, on robustly scaled features",
    lambda settings: Ensemble(random_state=settings.seed),
)
