"""From probabilities to a class: the decision that all others refine. Folds and saved models hold the same objects."""

from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from ictal.evaluation.samples import Samples
from ictal.nodes import Part


class Decision(Part):
    """The class whose probability is the largest multiple of its cutoff.

    Without a ``threshold`` for the positive class, the cutoffs are the prevalences, so that a rare class counts as
    much as a common one.
    """

    kind = "class"
    learns: ClassVar[bool] = False  # whether ``tuned`` is worth a round of inner folds
    threshold: float | None = None

    def prepared(self, samples: Samples) -> Samples:
        """The samples, with what the decision must know of all of them before a split parts them."""
        return samples

    def smoothed(self, p: np.ndarray, info: pd.DataFrame) -> np.ndarray:
        """The probabilities ``p`` (samples, classes) that are decided on, given each sample's neighbours."""
        return p

    def tuned(self, p: np.ndarray, samples: Samples) -> Self:
        """This decision, with what it learns from the held-out probabilities of training ``samples``."""
        return self

    def cutoffs(self, prevalence: tuple[float, ...]) -> np.ndarray:
        return np.array(prevalence if self.threshold is None else [1 - self.threshold, self.threshold])

    def answers(self, p: np.ndarray, cutoffs: np.ndarray, classes: tuple[str, ...], info: pd.DataFrame) -> pd.DataFrame:
        """A row for each sample."""
        return class_answers(p, cutoffs, classes)

    def ordered(self, answers: pd.DataFrame, classes: tuple[str, ...]) -> pd.DataFrame:
        """The answers in the order in which they should be read."""
        return answers

    def chosen(self) -> dict[str, Any]:
        """The settings that give this decision, by name."""
        return {}


def decide(p: np.ndarray, cutoffs: np.ndarray) -> np.ndarray:
    """Each row's class by number, or -1 where ``p`` is NaN. A tie goes to the later class."""
    ratios = np.round(p / np.maximum(cutoffs, 1e-12), 9)
    return np.where(np.isnan(p[:, 0]), -1, p.shape[1] - 1 - ratios[:, ::-1].argmax(axis=1))


def class_answers(p: np.ndarray, cutoffs: np.ndarray, classes: tuple[str, ...]) -> pd.DataFrame:
    """The columns ``predicted``, ``p_<class>`` and ``cut_<class>``. Of two classes, only the positive has a cut."""
    cuts = np.broadcast_to(cutoffs / cutoffs.sum(axis=-1, keepdims=True), p.shape).round(6)
    columns: dict[str, Any] = {"predicted": np.array([*classes, None], dtype=object)[decide(p, cutoffs)]}
    columns |= {f"p_{name}": p[:, index] for index, name in enumerate(classes)}
    columns |= {f"cut_{name}": cuts[:, index] for index, name in enumerate(classes) if index or len(classes) > 2}
    return pd.DataFrame(columns)
