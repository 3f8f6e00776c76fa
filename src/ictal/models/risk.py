"""Logistic regression for about a hundred patients: shrunk as far as the evidence asks, with nothing to tune."""

from itertools import combinations
from math import comb
from typing import Any, Self

import numpy as np
from scipy.special import log_expit, softmax

from ictal.evaluation.estimators import Classifier
from ictal.evaluation.odds import log_posterior, logistic_fit
from ictal.models.registry import Model
from ictal.models.scaling import scaled

_SPREADS = (0.1, 0.2, 0.4, 0.8, 1.6, 3.2, 6.4)  # of the log odds between patients, from all weak predictors together
_STRONG = 1.0  # prior standard deviation of a strong predictor's coefficient
_CANDIDATES = 5
_MOST_STRONG = 2
_MOST_COMPONENTS = 150


class RiskModel(Classifier):
    """Bayesian logistic regression, averaged over priors by their evidence, for features on a common scale.

    A prior says that every predictor has a small effect, of one of seven sizes, and that none, one or two have
    a large one. Its weight is its marginal likelihood, by Laplace's approximation. Where the data hold nothing,
    the smallest size wins and all probabilities stay near the prevalence. The average is one linear model.
    More than two classes are each fitted against the rest.
    """

    kind = "risk"
    saved = ("coef_", "intercept_")

    def fit(self, x: Any, y: np.ndarray, groups: np.ndarray) -> Self:
        x = np.asarray(x, np.float64)
        centre = x.mean(axis=0)
        modelled = [1] if y.max() == 1 else range(y.max() + 1)
        fits = np.array([_posterior_mean(x - centre, (y == c).astype(float)) for c in modelled])
        self.coef_ = fits[:, 1:]
        self.intercept_ = fits[:, 0] - self.coef_ @ centre
        return self

    def predict_proba(self, x: Any) -> np.ndarray:
        logits = np.asarray(x, np.float64) @ self.coef_.T + self.intercept_
        return softmax(log_expit(np.hstack([-logits, logits]) if len(self.coef_) == 1 else logits), axis=1)


def _posterior_mean(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The posterior mean of the intercept and of the coefficients of centred ``x``."""
    n, width = x.shape
    # A prior that is alike in all directions can be put on the principal components, of which there are at most n.
    axes = np.linalg.svd(x, full_matrices=False)[2][:_MOST_COMPONENTS]
    components = x @ axes.T
    variance = (components**2).sum() / n or 1.0
    association = np.abs((y - y.mean()) @ x) / np.maximum(np.linalg.norm(x, axis=0), 1e-12)
    # Sets of other predictors would get next to no weight, so they are counted in the prior but not fitted.
    candidates = np.argsort(-association, kind="stable")[:_CANDIDATES].tolist()
    fits, evidence = [], []
    for strong in (list(s) for size in range(_MOST_STRONG + 1) for s in combinations(candidates, size)):
        design = np.column_stack([np.ones(n), x[:, strong], components])
        found = None
        for spread in _SPREADS:
            precision = np.repeat([1e-4, _STRONG**-2, variance / spread**2], [1, len(strong), len(axes)])
            found, information = logistic_fit(design, y, precision, found)
            volume = (np.log(precision).sum() - np.linalg.slogdet(information)[1]) / 2
            evidence.append(log_posterior(found, design, y, precision) + volume - np.log(comb(width, len(strong))))
            coefficients = found[1 + len(strong) :] @ axes
            coefficients[strong] += found[1 : 1 + len(strong)]
            fits.append([found[0], *coefficients])
    return softmax(evidence) @ np.array(fits)


RISK = Model(
    "Bayesian logistic regression, averaged by marginal likelihood over priors that give every predictor a small "
    "effect and up to two a large one",
    lambda _: scaled(RiskModel()),
)
