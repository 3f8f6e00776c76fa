"""A small feedforward network, trained by conjugate gradient with early stopping."""

from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from ictal.errors import IctalError
from ictal.evaluation.splits import grouped_folds
from ictal.models import conjugate
from ictal.models.base import Classifier
from ictal.models.registry import Model
from ictal.models.scaling import scaled

_ARRAY = {"dtype": np.float64, "order": "C", "force_writeable": True}


class ConjugateNetwork(Classifier):
    """Hidden layers of tanh units and a softmax output, for features on a common scale.

    A ``validation_share`` of the groups is set aside, and training ends after ``patience`` steps that do not
    lower the loss on them. With a share of 0, or a class that only one group holds, all rows are trained on.
    """

    def __init__(
        self,
        hidden: tuple[int, ...] = (32,),
        *,
        validation_share: float = 1 / 6,
        patience: int = 6,
        max_iter: int = 1000,
        random_state: int = 0,
    ) -> None:
        self.hidden = hidden
        self.validation_share = validation_share
        self.patience = patience
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, x: Any, y: Any, groups: np.ndarray | None = None) -> Self:
        x, y = validate_data(self, x, y, **_ARRAY)
        check_classification_targets(y)
        self.classes_, y = np.unique(y, return_inverse=True)
        self.sizes_ = np.array([x.shape[1], *self.hidden, len(self.classes_)], dtype=np.int64)
        if self.sizes_.min() < 1 or not 0 <= self.validation_share <= 0.5:
            raise IctalError(
                f"Each layer needs a unit or more, and validation_share must be from 0 to 0.5; they are "
                f"{self.hidden} and {self.validation_share}."
            )
        aside = self._set_aside(y, np.arange(len(y)) if groups is None else np.asarray(groups))
        start = conjugate.initial_weights(self.sizes_, np.random.default_rng(self.random_state))
        self.parameters_, self.n_iter_ = conjugate.train(
            start, self.sizes_, x[~aside], y[~aside], x[aside], y[aside], self.max_iter, self.patience
        )
        return self

    def predict_proba(self, x: Any) -> np.ndarray:
        check_is_fitted(self)
        x = validate_data(self, x, reset=False, **_ARRAY)
        parameters, sizes = np.array(self.parameters_), np.array(self.sizes_)  # a kernel wants writeable arrays
        return softmax(conjugate.forward(parameters, sizes, x)[-1], axis=1)

    def _set_aside(self, y: np.ndarray, groups: np.ndarray) -> np.ndarray:
        aside = np.zeros(len(y), dtype=bool)
        if self.validation_share:
            fold = grouped_folds(y, groups, round(1 / self.validation_share), self.random_state)[0]
            aside[fold.test] = len(np.unique(y[fold.train])) == len(self.classes_)
        return aside


MLP = Model(
    "a feedforward network of tanh units, trained by scaled conjugate gradient and stopped early on a sixth of "
    "the training patients",
    lambda s: scaled(ConjugateNetwork(s.mlp_layers, patience=20, random_state=s.seed)),
)
