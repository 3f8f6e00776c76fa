"""Choose an estimator's parameters on inner folds, with as few fits as give the same answer as trying them all.

An estimator may name ``free_parameters``, such as its number of trees, for which one fit answers for all values,
and ``shared_parameters``, whose values share part of the work. Its ``try_variants(x, y, x_test, points)`` then gives
the probabilities at points that differ only in those.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid
from sklearn.pipeline import Pipeline

from ictal.evaluation.fitting import fit_estimator
from ictal.evaluation.metrics import auc
from ictal.evaluation.splits import Fold
from ictal.parallel import parallel_map

Point = dict[str, Any]
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Grid:
    """Try every point of ``space``, or a seeded draw of ``trials`` of them; keep the best mean ``metric``.

    ``space`` holds parameters of the estimator or, as ``step__name``, of a pipeline's last step. Free parameters
    do not count as trials. ``metric(y, probabilities)`` is at most 1. Of equal points the first wins, in the order
    of scikit-learn's ``ParameterGrid``.
    """

    space: dict[str, list[Any]]
    trials: int = 10
    metric: Callable[[np.ndarray, np.ndarray], float] = auc

    def __call__(
        self, estimator: Any, x: pd.DataFrame, y: np.ndarray, groups: np.ndarray, folds: list[Fold], seed: int
    ) -> Point:
        piped = isinstance(estimator, Pipeline) and len(estimator) > 1
        model, prefix = (estimator[-1], f"{estimator.steps[-1][0]}__") if piped else (estimator, "")
        points = self._drawn(model, prefix, seed)
        totals, alive = np.zeros(len(points)), np.ones(len(points), dtype=bool)
        parts = [_Part.of(estimator[:-1] if piped else None, x, y, groups, fold) for fold in folds]

        def add_scores(part: _Part, wanted: np.ndarray) -> None:
            families = _families(model, points, np.flatnonzero(wanted))
            work = partial(part.probabilities, model)
            results = parallel_map(work, [[points[index] for index in family] for family in families])
            for family, probabilities in zip(families, results, strict=True):
                totals[family] += np.nan_to_num([self.metric(part.y_test, p) for p in probabilities])

        # The first fold's leader is scored in full. Others stop once perfect folds could no longer catch it up.
        add_scores(parts[0], alive)
        leading = np.zeros_like(alive)
        leading[next(f for f in _families(model, points, np.flatnonzero(alive)) if totals.argmax() in f)] = True
        for part in parts[1:]:
            add_scores(part, leading)
        for done, part in enumerate(parts[1:], 1):
            alive &= leading | (totals + len(parts) - done >= totals[leading].max() - _ROUNDING)
            add_scores(part, alive & ~leading)
        best = points[int(np.argmax(alive & (totals >= totals[alive].max() - _ROUNDING)))]
        return {prefix + name: value for name, value in best.items()}

    def _drawn(self, model: Any, prefix: str, seed: int) -> list[Point]:
        space = {name.removeprefix(prefix): values for name, values in self.space.items()}
        costly = ParameterGrid({name: values for name, values in space.items() if name not in _free(model)})
        drawn = [costly[int(index)] for index in np.random.default_rng(seed).permutation(len(costly))[: self.trials]]
        points = [point for fixed in drawn for point in ParameterGrid(space | {k: [v] for k, v in fixed.items()})]
        return sorted(points, key=lambda point: [space[name].index(point[name]) for name in sorted(space)])


@dataclass(frozen=True)
class _Part:
    """One inner fold, passed once through the steps that come before the model."""

    x: Any
    y: np.ndarray
    groups: np.ndarray
    x_test: Any
    y_test: np.ndarray

    @classmethod
    def of(cls, steps: Pipeline | None, x: pd.DataFrame, y: np.ndarray, groups: np.ndarray, fold: Fold) -> "_Part":
        train, test = x.iloc[fold.train], x.iloc[fold.test]
        if steps is not None:
            fitted = fit_estimator(steps, train, y[fold.train], groups[fold.train])
            train, test = fitted.transform(train), fitted.transform(test)
        return cls(train, y[fold.train], groups[fold.train], test, y[fold.test])

    def probabilities(self, model: Any, family: list[Point]) -> list[np.ndarray]:
        model = clone(model).set_params(**family[0])
        if _free(model):
            return model.try_variants(self.x, self.y, self.x_test, family)
        return [fit_estimator(model, self.x, self.y, self.groups).predict_proba(self.x_test)]


def _free(model: Any) -> tuple[str, ...]:
    return getattr(model, "free_parameters", ())


def _families(model: Any, points: list[Point], indices: np.ndarray) -> list[list[int]]:
    """The ``indices`` of points, grouped by the fit that they share."""
    shared = (*_free(model), *getattr(model, "shared_parameters", ()))
    families = defaultdict(list)
    for index in indices.tolist():
        families[repr([value for name, value in points[index].items() if name not in shared])].append(index)
    return list(families.values())
