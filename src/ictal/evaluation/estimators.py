"""What the fold loop and the searches know of a model, the defaults for it, and steps chained into one."""

from typing import Any, ClassVar, Protocol, Self, runtime_checkable

import numpy as np

from ictal.nodes import Node, Trainable

Point = dict[str, Any]  # parameters by name


@runtime_checkable
class Estimator(Node, Protocol):
    """A classifier that can be fitted, tuned and saved. One suite of tests holds every model to this."""

    @property
    def free_parameters(self) -> tuple[str, ...]:
        """Those for all of whose values one fit answers, such as the number of trees."""

    @property
    def shared_parameters(self) -> tuple[str, ...]:
        """Those whose values share a part of the work."""

    def fit(self, x: Any, y: np.ndarray, groups: np.ndarray) -> Self:
        """Learn in place. ``y`` numbers two or more classes from 0, and lacks none. ``groups`` are the patients."""

    def predict_proba(self, x: Any) -> np.ndarray:
        """Probabilities of shape (samples, classes)."""

    def get_params(self) -> Point:
        """The parameters, with those of its parts as ``part__name``."""

    def set_params(self, **parameters: Any) -> Self:
        """Change parameters in place."""

    def clone(self) -> Self:
        """An unfitted copy with the same parameters."""

    @property
    def balances_classes(self) -> bool:
        """After ``fit``: whether the probabilities refer to equal class shares, and not to those that it saw."""

    def choices(self) -> Point:
        """After ``fit``: what it chose by itself, for the results."""

    def take_held_out(self) -> np.ndarray | None:
        """After ``fit``: the training rows' probabilities from its own inner folds, if it has any. Given once."""

    def try_variants(
        self, x: Any, y: np.ndarray, groups: np.ndarray, x_test: Any, points: list[Point]
    ) -> list[np.ndarray]:
        """The probabilities of ``x_test`` at ``points`` that differ only in free and shared parameters."""


class Classifier(Trainable):
    """An ``Estimator`` once it has a ``kind``, ``saved``, ``fit`` and ``predict_proba``."""

    free_parameters: ClassVar[tuple[str, ...]] = ()
    shared_parameters: ClassVar[tuple[str, ...]] = ()

    def fit(self, x: Any, y: np.ndarray, groups: np.ndarray) -> Self:
        raise NotImplementedError

    def predict_proba(self, x: Any) -> np.ndarray:
        raise NotImplementedError

    @property
    def balances_classes(self) -> bool:
        return False

    def choices(self) -> Point:
        return {}

    def take_held_out(self) -> np.ndarray | None:
        return None

    def try_variants(
        self, x: Any, y: np.ndarray, groups: np.ndarray, x_test: Any, points: list[Point]
    ) -> list[np.ndarray]:
        return [self.clone().set_params(**point).fit(x, y, groups).predict_proba(x_test) for point in points]


class Chain(Classifier):
    """Named ``steps``: transformers, each feeding the next, and last the model."""

    kind = "chain"
    saved = ("steps",)
    steps: list[tuple[str, Any]]

    @property
    def model(self) -> Any:
        return self.steps[-1][1]

    def fit_transform(self, x: Any, y: np.ndarray, groups: np.ndarray) -> Any:
        """Fit the steps before the model, and return what the model would be fitted on."""
        for _, step in self.steps[:-1]:
            x = step.fit_transform(x, y, groups)
        return x

    def transform(self, x: Any) -> Any:
        for _, step in self.steps[:-1]:
            x = step.transform(x)
        return x

    def fit(self, x: Any, y: np.ndarray, groups: np.ndarray) -> Self:
        self.model.fit(self.fit_transform(x, y, groups), y, groups)
        return self

    def predict_proba(self, x: Any) -> np.ndarray:
        return self.model.predict_proba(self.transform(x))

    def decision_function(self, x: Any) -> np.ndarray:
        return self.model.decision_function(self.transform(x))

    @property
    def balances_classes(self) -> bool:
        return self.model.balances_classes

    def choices(self) -> Point:
        return self.model.choices()

    def parts(self) -> dict[str, Trainable]:
        return dict(self.steps)

    def clone(self) -> Self:
        return type(self)([(name, step.clone()) for name, step in self.steps])
