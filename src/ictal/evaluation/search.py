"""Choose an estimator's parameters on inner folds."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid

from ictal.evaluation.fitting import fit_estimator
from ictal.evaluation.metrics import auc
from ictal.evaluation.splits import Fold


@dataclass(frozen=True)
class Grid:
    """Try every point of ``space``, or a seeded draw of ``trials`` of them; keep the best mean AUC."""

    space: dict[str, list[Any]]
    trials: int = 10

    def __call__(
        self, estimator: Any, x: pd.DataFrame, y: np.ndarray, groups: np.ndarray, folds: list[Fold], seed: int
    ) -> dict[str, Any]:
        grid = ParameterGrid(self.space)
        drawn = np.sort(np.random.default_rng(seed).permutation(len(grid))[: self.trials])

        def score(point: dict[str, Any]) -> float:
            candidate = clone(estimator).set_params(**point)
            fits = (fit_estimator(candidate, x.iloc[f.train], y[f.train], groups[f.train]) for f in folds)
            aucs = [auc(y[f.test], fit.predict_proba(x.iloc[f.test])) for f, fit in zip(folds, fits, strict=True)]
            return float(np.nansum(aucs))

        return max((grid[int(index)] for index in drawn), key=score)
