"""Choose an estimator's parameters on inner folds, with as few fits as give the same answer as trying them all."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any, Protocol

import numpy as np
import pandas as pd

from ictal.evaluation.estimators import Chain, Estimator, Point
from ictal.evaluation.metrics import auc
from ictal.evaluation.splits import Fold
from ictal.parallel import parallel_map

_ROUNDING = 1e-9


class Search(Protocol):
    """Chooses an estimator's parameters from training rows and their inner folds, each of which has every class."""

    def __call__(
        self, estimator: Any, x: pd.DataFrame, y: np.ndarray, groups: np.ndarray, folds: list[Fold], seed: int
    ) -> Point: ...


@dataclass(frozen=True)
class Grid:
    """Try every point of ``space``, or a seeded draw of ``trials`` of them; keep the best mean ``metric``.

    ``space`` holds parameters of the estimator or, as ``step__name``, of a chain's last step. Free parameters
    do not count as trials. ``metric(y, probabilities)`` is at most 1. Of equal points the first wins, in the order
    of scikit-learn's ``ParameterGrid``.
    """

    space: dict[str, list[Any]]
    trials: int = 10
    metric: Callable[[np.ndarray, np.ndarray], float] = auc

    def __call__(
        self, estimator: Estimator, x: pd.DataFrame, y: np.ndarray, groups: np.ndarray, folds: list[Fold], seed: int
    ) -> Point:
        chain = estimator if isinstance(estimator, Chain) else Chain([("", estimator)])
        step, model = chain.steps[-1]
        prefix = step and f"{step}__"
        points = self._draw_points(model, prefix, seed)
        totals, alive = np.zeros(len(points)), np.ones(len(points), dtype=bool)
        parts = [InnerFold.of(chain, x, y, groups, fold) for fold in folds]

        def add_scores(part: InnerFold, wanted: np.ndarray) -> None:
            families = _families(model, points, np.flatnonzero(wanted))
            work = partial(model.try_variants, part.x, part.y, part.groups, part.x_test)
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

    def _draw_points(self, model: Estimator, prefix: str, seed: int) -> list[Point]:
        space = {name.removeprefix(prefix): values for name, values in self.space.items()}
        costly = _all_points({name: values for name, values in space.items() if name not in model.free_parameters})
        drawn = [costly[index] for index in np.random.default_rng(seed).permutation(len(costly))[: self.trials]]
        return [point for point in _all_points(space) if any(fixed.items() <= point.items() for fixed in drawn)]


@dataclass(frozen=True)
class InnerFold:
    """One inner fold, passed once through the steps of a chain that come before its model."""

    x: Any
    y: np.ndarray
    groups: np.ndarray
    x_test: Any
    y_test: np.ndarray

    @classmethod
    def of(cls, chain: Chain, x: pd.DataFrame, y: np.ndarray, groups: np.ndarray, fold: Fold) -> "InnerFold":
        chain = chain.clone()
        train = chain.fit_transform(x.iloc[fold.train], y[fold.train], groups[fold.train])
        return cls(train, y[fold.train], groups[fold.train], chain.transform(x.iloc[fold.test]), y[fold.test])


def _all_points(space: dict[str, list[Any]]) -> list[Point]:
    names = sorted(space)
    return [dict(zip(names, values, strict=True)) for values in product(*(space[name] for name in names))]


def _families(model: Estimator, points: list[Point], indices: np.ndarray) -> list[list[int]]:
    """The ``indices`` of points, grouped by the fit that they share."""
    shared = (*model.free_parameters, *model.shared_parameters)
    families = defaultdict(list)
    for index in indices.tolist():
        families[repr([value for name, value in points[index].items() if name not in shared])].append(index)
    return list(families.values())
