"""The default model for descriptions: ridge regression on their phrases, tuned and calibrated on inner folds."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, hstack

from ictal.evaluation.splits import grouped_folds
from ictal.models.calibration import Scorer
from ictal.models.registry import Model
from ictal.models.scaling import RobustScale
from ictal.nodes import Transformer
from ictal.settings.models import TuningSettings
from ictal.text.phrases import PhraseFeatures

PENALTIES = (0.5, 2.0, 8.0, 32.0)


def covariates_of(x: Any) -> pd.DataFrame:
    """The columns of numbers that stand beside the texts."""
    return x.select_dtypes("number") if isinstance(x, pd.DataFrame) else pd.DataFrame(index=range(len(x)))


class PhrasesAndCovariates(Transformer):
    """``PhraseFeatures``, followed by the covariates on a scale at which each weighs like a few words."""

    kind = "phrases_and_covariates"
    saved = ("phrases_", "scale_")

    def fit(self, x: Any, y: Any = None, groups: Any = None) -> Self:
        self.fit_transform(x, y, groups)
        return self

    def fit_transform(self, x: Any, y: Any = None, groups: Any = None, **_: Any) -> csr_array:
        self.phrases_ = PhraseFeatures()
        self.scale_ = RobustScale().fit(covariates_of(x))
        return self._append_covariates(self.phrases_.fit_transform(x, y, groups), x)

    def transform(self, x: Any) -> csr_array:
        return self._append_covariates(self.phrases_.transform(x), x)

    def _append_covariates(self, phrases: csr_array, x: Any) -> csr_array:
        covariates = self.scale_.transform(covariates_of(x))
        return hstack([phrases, csr_array(covariates / 3)], format="csr") if covariates.size else phrases


class PhraseClassifier(Scorer):
    """One weight per term and class, by least squares with a ridge penalty.

    A description weighs 1 / sqrt(its patient's descriptions), as one patient's seizures repeat each other. The
    scores of inner folds, grouped by patient, choose among ``penalties`` and turn scores into probabilities.
    """

    kind = "phrases"
    saved = ("features_", "coef_", "slope_", "offset_")
    penalties: tuple[float, ...] = PENALTIES
    folds: int = 3
    random_state: int = 0

    def fit(self, x: Any, y: np.ndarray, groups: np.ndarray) -> Self:
        patients = pd.factorize(groups, sort=True)[0]
        self.features_ = PhrasesAndCovariates()
        features = self.features_.fit_transform(x, groups=patients)
        weights = np.bincount(patients)[patients] ** -0.5
        weights /= weights.mean()
        targets = np.eye(y.max() + 1)[y]

        scores = np.zeros((len(self.penalties), *targets.shape))
        for fold in grouped_folds(y, patients, self.folds, self.random_state):
            if len(fold.train):
                solved = ridge(features[fold.train], targets[fold.train], weights[fold.train], self.penalties, 0.01)
                scores[:, fold.test] = list(map(features[fold.test].dot, solved))
        best = int(np.argmax([_agreement(score, targets, weights) for score in scores]))

        (self.coef_,) = ridge(features, targets, weights, self.penalties[best : best + 1])
        return self.calibrate(scores[best], y, penalty=self.penalties[best])

    def scores(self, x: Any) -> np.ndarray:
        return self.features_.transform(x) @ self.coef_


def ridge(
    x: csr_array, targets: np.ndarray, weights: np.ndarray, penalties: tuple[float, ...], tolerance: float = 1e-4
) -> np.ndarray:
    """Coefficients of shape (penalties, features, classes) for one-hot ``targets``, centred on their means.

    Solves (X X' + penalty / weights) a = y by conjugate gradients, each penalty starting from the next larger.
    """
    from scipy.sparse.linalg import LinearOperator, cg

    centred = targets - np.average(targets, axis=0, weights=weights)
    across, coefficients = x.T, np.zeros((len(penalties), x.shape[1], targets.shape[1]))
    for column in range(1, targets.shape[1]):
        dual = None
        for place in np.argsort(penalties)[::-1]:
            noise = penalties[place] / weights
            system = LinearOperator((len(noise),) * 2, lambda v, d=noise: x @ (across @ v) + d * v, dtype=float)
            dual = cg(system, centred[:, column], dual, rtol=tolerance)[0]
            coefficients[place, :, column] = across @ dual
    coefficients[..., 0] = -coefficients.sum(axis=2)  # as the classes' centred targets sum to 0
    return coefficients


def _agreement(scores: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> float:
    """Proportional to the correlation of scores and targets: steadier than the AUC, and free of ties."""
    centred = scores - np.average(scores, axis=0, weights=weights)
    return float(weights @ (centred * targets).sum(axis=1) / (np.sqrt(weights @ (centred**2).sum(axis=1)) or 1))


PHRASES = Model(
    "ridge regression on the words, nearby pairs of words and parts of words that at least two training patients "
    "share, calibrated on grouped folds",
    lambda s: PhraseClassifier(PENALTIES if s.trials != 0 else (2.0,), folds=s.inner_folds, random_state=s.seed),
    settings=TuningSettings,
    input="text",
)
