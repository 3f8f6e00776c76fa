"""Fit one model on one training set. Whatever is learned or chosen here has seen that set only."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from ictal.evaluation.deciding import Decision
from ictal.evaluation.estimators import Estimator
from ictal.evaluation.metrics import auc
from ictal.evaluation.samples import Samples
from ictal.evaluation.search import Search
from ictal.evaluation.splits import Fold, grouped_folds
from ictal.nodes import Part
from ictal.parallel import parallel_map

_ROWS_AT_ONCE = 20_000


@dataclass(frozen=True)
class Learner:
    """An unfitted estimator, with everything else that is settled inside a training fold.

    With ``candidates``, the one with the best inner AUC is fitted in place of ``estimator``.
    """

    name: str
    estimator: Estimator
    search: Search | None = None
    decision: Decision = field(default_factory=Decision)
    candidates: tuple["Learner", ...] = ()
    inner_folds: int = 3
    seed: int = 0
    processes: bool = False


class Fitted(Part):
    """A fitted estimator whose probabilities are moved from the class shares it saw to the real ones.

    That is Bayes' rule, p(c | x) * prevalence(c) / prior(c), renormalised. It undoes class weights and
    subsampling, and puts folds with different class shares on one scale. ``prior`` is 0 for an unseen class.
    There is no ``estimator`` where only one class was seen.
    """

    kind = "fitted"
    estimator: Any
    classes: tuple[str, ...]
    prior: tuple[float, ...]
    prevalence: tuple[float, ...]
    decision: Decision
    chosen: dict[str, Any] = {}

    def probabilities(self, x: pd.DataFrame) -> np.ndarray:
        """An array of shape (samples, classes), with each sample taken alone."""
        if self.estimator is None:
            return self.corrected(np.ones((len(x), 1)))
        parts = (x.iloc[first : first + _ROWS_AT_ONCE] for first in range(0, len(x), _ROWS_AT_ONCE))
        return self.corrected(np.concatenate([self.estimator.predict_proba(part) for part in parts]))

    def risks(self, samples: Samples, rows: np.ndarray) -> np.ndarray:
        """The probabilities that the decision rests on; NaN where there is nothing to judge."""
        p, judged = np.full((len(rows), len(self.classes)), np.nan), samples.judged[rows]
        if judged.any():
            p[judged] = self.decision.smoothed(
                self.probabilities(samples.x.iloc[rows[judged]]), samples.info.iloc[rows[judged]]
            )
        return p

    def corrected(self, own: np.ndarray) -> np.ndarray:
        """From the estimator's own probabilities of the classes it saw."""
        prior = np.asarray(self.prior)
        seen = prior > 0
        p = np.zeros((len(own), len(prior)))
        p[:, seen] = np.maximum(own, 1e-12) * (np.asarray(self.prevalence)[seen] / prior[seen])
        # Rounded, so that a model with nothing to say gives ties and not an order made of rounding errors.
        return np.round(p / p.sum(axis=1, keepdims=True), 12)

    @property
    def cutoffs(self) -> np.ndarray:
        return self.decision.cutoffs(self.prevalence)


def fit(learner: Learner, samples: Samples, rows: np.ndarray, prevalence: np.ndarray | None = None) -> Fitted:
    """Choose, tune and fit on ``rows``. Probabilities refer to ``prevalence``, by default that of ``rows``."""
    prevalence = samples.prevalence(rows) if prevalence is None else prevalence
    learner, chosen = _settled(learner, samples, rows, prevalence)
    fitted = _fit_as_it_is(learner, samples, rows, prevalence)
    fitted = fitted.but(chosen=chosen | fitted.chosen)
    held_out = fitted.estimator.take_held_out() if fitted.estimator else None
    if not learner.decision.learns:
        return fitted
    known = replace(samples, x=samples.x.iloc[:, :0]).take(rows)
    if held_out is not None and len(held_out) == len(rows):  # which spares a second round of fits
        inner = learner.decision.smoothed(fitted.corrected(held_out), known.info)
    else:
        inner = _inner_risks(replace(learner, search=None), samples, rows, prevalence)
    return fitted.but(decision=learner.decision.tuned(inner, known))


def _settled(
    learner: Learner, samples: Samples, rows: np.ndarray, prevalence: np.ndarray
) -> tuple[Learner, dict[str, Any]]:
    """The learner once its candidate and parameters are chosen, and those choices."""

    def inner_auc(candidate: Learner) -> float:
        return float(np.nan_to_num(auc(samples.y[rows], _inner_risks(candidate, samples, rows, prevalence))))

    chosen: dict[str, Any] = {}
    if learner.candidates:
        learner = max((replace(one, decision=learner.decision) for one in learner.candidates), key=inner_auc)
        chosen["model"] = learner.name
    if learner.search:
        x, y, groups = _training_set(samples, rows)
        folds = grouped_folds(y, groups, learner.inner_folds, learner.seed)
        if complete := [fold for fold in folds if len(np.unique(y[fold.train])) == y.max() + 1 > 1]:
            parameters = learner.search(learner.estimator, x, y, groups, complete, learner.seed)
            learner = replace(learner, estimator=learner.estimator.clone().set_params(**parameters))
            chosen |= parameters
    return learner, chosen


def _fit_as_it_is(learner: Learner, samples: Samples, rows: np.ndarray, prevalence: np.ndarray) -> Fitted:
    x, y, groups = _training_set(samples, rows)
    estimator = learner.estimator.clone().fit(x, y, groups) if y.any() else None
    prior = samples.prevalence(rows[samples.learnable[rows]])
    if estimator and estimator.balances_classes:
        prior = (prior > 0) / np.count_nonzero(prior)
    return Fitted(
        estimator=estimator,
        classes=samples.classes,
        prior=tuple(prior.tolist()),
        prevalence=tuple(prevalence.tolist()),
        decision=learner.decision,
        chosen=estimator.choices() if estimator else {},
    )


def _training_set(samples: Samples, rows: np.ndarray) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    rows = rows[samples.learnable[rows]]
    return samples.x.iloc[rows], np.unique(samples.y[rows], return_inverse=True)[1], samples.units[rows]


def _inner_risks(learner: Learner, samples: Samples, rows: np.ndarray, prevalence: np.ndarray) -> np.ndarray:
    def held_out(fold: Fold) -> np.ndarray:
        settled = _settled(learner, samples, rows[fold.train], prevalence)[0]
        return _fit_as_it_is(settled, samples, rows[fold.train], prevalence).risks(samples, rows[fold.test])

    folds = grouped_folds(samples.y[rows], samples.units[rows], learner.inner_folds, learner.seed)
    folds = [fold for fold in folds if samples.learnable[rows[fold.train]].any()]
    p = np.where(samples.judged[rows, None], prevalence, np.nan)
    for fold, part in zip(folds, parallel_map(held_out, folds, processes=learner.processes), strict=True):
        p[fold.test] = part
    return p
