"""A small feedforward network, trained by conjugate gradient with early stopping."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from ictal.errors import IctalError
from ictal.evaluation.estimators import Classifier
from ictal.evaluation.splits import grouped_folds
from ictal.models import conjugate
from ictal.models.registry import Model
from ictal.models.scaling import scaled
from ictal.settings.models import MlpSettings


class Mlp(Classifier):
    """Hidden layers of tanh units and a softmax output, for features on a common scale.

    A ``validation_share`` of the groups is set aside, and training ends after ``patience`` steps that do not
    lower the loss on them. With a share of 0, or a class that only one group holds, all rows are trained on.
    """

    kind = "mlp"
    saved = ("sizes_", "parameters_")
    hidden: tuple[int, ...] = (32,)
    validation_share: float = 1 / 6
    patience: int = 6
    max_iter: int = 1000
    random_state: int = 0

    def fit(self, x: Any, y: np.ndarray, groups: np.ndarray) -> Self:
        x, aside = np.asarray(x, np.float64), np.zeros(len(y), dtype=bool)
        self.sizes_ = sizes = [x.shape[1], *self.hidden, int(y.max()) + 1]
        if min(sizes) < 1 or not 0 <= self.validation_share <= 0.5:
            raise IctalError(
                f"Each layer needs a unit or more, and validation_share must be from 0 to 0.5; they are "
                f"{self.hidden} and {self.validation_share}."
            )
        if self.validation_share:
            fold = grouped_folds(y, groups, round(1 / self.validation_share), self.random_state)[0]
            aside[fold.test] = len(np.unique(y[fold.train])) == sizes[-1]
        rows, validation = ((x[part], np.eye(sizes[-1])[y[part]]) for part in (~aside, aside))
        start = conjugate.initial_weights(sizes, np.random.default_rng(self.random_state))
        self.parameters_, self.n_iter_ = conjugate.train(start, sizes, rows, validation, self.max_iter, self.patience)
        return self

    def predict_proba(self, x: Any) -> np.ndarray:
        return np.exp(conjugate.forward(self.parameters_, self.sizes_, np.asarray(x, np.float64))[2])


class ConjugateNetwork(ClassifierMixin, BaseEstimator, Mlp):
    """``Mlp`` as a scikit-learn classifier: it checks its input, takes any labels, and does without ``groups``."""

    def fit(self, x: Any, y: Any, groups: Any = None) -> Self:
        x, y = validate_data(self, x, y)
        check_classification_targets(y)
        self.classes_, y = np.unique(y, return_inverse=True)
        return super().fit(x, y, np.arange(len(y)) if groups is None else np.asarray(groups))

    def predict_proba(self, x: Any) -> np.ndarray:
        check_is_fitted(self)
        return super().predict_proba(validate_data(self, x, reset=False))

    def predict(self, x: Any) -> np.ndarray:
        best = self.predict_proba(x).argmax(axis=1)
        return self.classes_[best]


MLP = Model(
    "a feedforward network of tanh units, trained by scaled conjugate gradient and stopped early on a sixth of "
    "the training patients",
    lambda settings: scaled(Mlp(settings.mlp_layers, patience=20, random_state=settings.seed)),
    settings=MlpSettings,
)
