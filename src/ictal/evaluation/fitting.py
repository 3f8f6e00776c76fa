"""Fit one model on one training set. Whatever is learned or chosen here has seen that set only."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from ictal.evaluation.metrics import auc
from ictal.evaluation.samples import Samples
from ictal.evaluation.splits import Fold, grouped_folds
from ictal.parallel import parallel_map


class Search(Protocol):
    """Chooses an estimator's parameters from training rows and their inner folds."""

    def __call__(
        self, estimator: Any, x: pd.DataFrame, y: np.ndarray, groups: np.ndarray, folds: list[Fold], seed: int
    ) -> dict[str, Any]: ...


@dataclass(frozen=True)
class Learner:
    """An unfitted scikit-learn classifier, with everything else that is settled inside a training fold.

    ``smooth(probabilities, info)`` runs on every prediction, as along a timeline. ``decide(probabilities,
    samples)`` turns inner out-of-fold probabilities into named numbers, of which ``threshold`` replaces the
    default cut. With ``candidates``, the one with the best inner AUC is fitted in place of ``estimator``.
    """

    name: str
    estimator: Any
    search: Search | None = None
    smooth: Callable[[np.ndarray, pd.DataFrame], np.ndarray] | None = None
    decide: Callable[[np.ndarray, Samples], dict[str, float]] | None = None
    candidates: tuple["Learner", ...] = ()
    inner_folds: int = 3
    seed: int = 0
    processes: bool = False


@dataclass(frozen=True)
class Fitted:
    """A fitted estimator whose probabilities are moved from the class shares it saw to the real ones.

    That is Bayes' rule, p(c | x) * prevalence(c) / prior(c), renormalised. It undoes class weights and
    subsampling, and puts folds with different class shares on one scale. ``prior`` is 0 for an unseen class.
    """

    estimator: Any
    classes: tuple[str, ...]
    prior: tuple[float, ...]
    prevalence: tuple[float, ...]
    decision: dict[str, float] = field(default_factory=dict)
    chosen: dict[str, Any] = field(default_factory=dict)

    def probabilities(self, x: pd.DataFrame, batch: int = 20_000) -> np.ndarray:
        """An array of shape (samples, classes)."""
        parts = [self.estimator.predict_proba(x.iloc[first : first + batch]) for first in range(0, len(x), batch)]
        return self.corrected(np.concatenate(parts))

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
        """The predicted class is the one whose probability is the largest multiple of its cutoff.

        By default the cutoffs are the prevalences, so that a rare class counts as much as a common one.
        """
        if (threshold := self.decision.get("threshold")) is not None:
            return np.array([1 - threshold, threshold])
        return np.asarray(self.prevalence)


def fit(learner: Learner, samples: Samples, rows: np.ndarray, prevalence: np.ndarray | None = None) -> Fitted:
    """Choose, tune and fit on ``rows``. Probabilities refer to ``prevalence``, by default that of ``rows``.

    An estimator that tunes itself may leave its choices in ``chosen_``, and its own inner out-of-fold
    probabilities in ``held_out_``, which spares ``decide`` a second round of fits and is not kept.
    """
    prevalence = samples.prevalence(rows) if prevalence is None else prevalence
    chosen: dict[str, Any] = {}
    if learner.candidates:
        best = _best_candidate(learner, samples, rows, prevalence)
        learner, chosen = replace(best, smooth=learner.smooth, decide=learner.decide), {"model": best.name}
    if learner.search:
        x, y, groups = _training_set(samples, rows)
        folds = grouped_folds(y, groups, learner.inner_folds, learner.seed)
        complete = [fold for fold in folds if len(np.unique(y[fold.train])) == y.max() + 1 > 1]
        if complete:
            parameters = learner.search(learner.estimator, x, y, groups, complete, learner.seed)
            learner = replace(learner, estimator=clone(learner.estimator).set_params(**parameters))
            chosen |= parameters

    x, y, groups = _training_set(samples, rows)
    estimator = fit_estimator(learner.estimator if y.max() > 0 else DummyClassifier(), x, y, groups)
    prior = samples.prevalence(rows[samples.learnable[rows]])
    if _balances_classes(estimator):
        prior = (prior > 0) / np.count_nonzero(prior)
    chosen |= getattr(estimator, "chosen_", {})
    fitted = Fitted(estimator, samples.classes, tuple(prior.tolist()), tuple(prevalence.tolist()), chosen=chosen)
    held_out = vars(estimator).pop("held_out_", None)
    if not learner.decide:
        return fitted
    if held_out is not None and len(held_out) == len(rows) and not learner.smooth:
        inner = fitted.corrected(held_out)
    else:
        inner = _inner_probabilities(replace(learner, search=None, decide=None), samples, rows, prevalence)
    described = Samples(samples.x.iloc[rows, :0], _info(samples, rows), samples.classes)
    return replace(fitted, decision=learner.decide(inner, described))


def predict(learner: Learner, fitted: Fitted, samples: Samples, rows: np.ndarray) -> np.ndarray:
    """Probabilities for ``rows``, smoothed if the learner smooths."""
    p = fitted.probabilities(samples.x.iloc[rows])
    return learner.smooth(p, _info(samples, rows)) if learner.smooth else p


def fit_estimator(estimator: Any, x: Any, y: np.ndarray, groups: np.ndarray) -> Any:
    """Fit a fresh copy, handing ``groups`` to the estimator, or the steps of a pipeline, that ask for them."""
    steps = estimator.steps if isinstance(estimator, Pipeline) else []
    keywords = {f"{name}__groups": groups for name, step in steps if has_fit_parameter(step, "groups")}
    if has_fit_parameter(estimator, "groups"):
        keywords["groups"] = groups
    fresh = clone(estimator)
    fresh.fit(x, y, **keywords)
    return fresh


def _training_set(samples: Samples, rows: np.ndarray) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    rows = rows[samples.learnable[rows]]
    return samples.x.iloc[rows], np.unique(samples.y[rows], return_inverse=True)[1], samples.units[rows]


def _info(samples: Samples, rows: np.ndarray) -> pd.DataFrame:
    return samples.info.iloc[rows].reset_index(drop=True)


def _inner_probabilities(learner: Learner, samples: Samples, rows: np.ndarray, prevalence: np.ndarray) -> np.ndarray:
    def held_out(fold: Fold) -> np.ndarray:
        return predict(learner, fit(learner, samples, rows[fold.train], prevalence), samples, rows[fold.test])

    folds = grouped_folds(samples.y[rows], samples.units[rows], learner.inner_folds, learner.seed)
    folds = [fold for fold in folds if samples.learnable[rows[fold.train]].any()]
    p = np.tile(prevalence, (len(rows), 1))
    for fold, part in zip(folds, parallel_map(held_out, folds, processes=learner.processes), strict=True):
        p[fold.test] = part
    return p


def _best_candidate(learner: Learner, samples: Samples, rows: np.ndarray, prevalence: np.ndarray) -> Learner:
    def inner_auc(candidate: Learner) -> float:
        p = _inner_probabilities(replace(candidate, smooth=learner.smooth), samples, rows, prevalence)
        return float(np.nan_to_num(auc(samples.y[rows], p)))

    return max(learner.candidates, key=inner_auc)


def _balances_classes(estimator: Any) -> bool:
    return any(
        (name.endswith("class_weight") and str(value).startswith("balanced"))
        or (name.endswith("balance_probabilities") and value is True)
        for name, value in estimator.get_params().items()
    )
