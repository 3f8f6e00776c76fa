"""The default for whole recordings: models of their features, beside one of their covariances."""

from collections.abc import Callable
from typing import Self

import numpy as np
import pandas as pd

from ictal.evaluation.estimators import Classifier
from ictal.features import parse_column
from ictal.models.forest import Forest
from ictal.models.linear import Logistic
from ictal.models.registry import Model
from ictal.models.scaling import RobustScale, scaled


class TangentEnsemble(Classifier):
    """The mean of extra trees and logistic regression on the features, and logistic regression on covariances.

    Each band's covariance C, from the ``band_cov`` columns, becomes log(M^-1/2 C M^-1/2), where M is the training
    set's log-Euclidean mean (Barachant et al. 2012). Without such columns, the first two answer alone.
    """

    kind = "tangent"
    saved = ("bands_", "others_", "scale_", "trees_", "linear_", "whitener_", "spatial_")
    n_estimators: int = 150
    random_state: int = 0

    def fit(self, x: pd.DataFrame, y: np.ndarray, groups: np.ndarray) -> Self:
        self.bands_, self.others_ = _layout(tuple(x.columns))
        values = x.to_numpy(dtype=np.float64)
        self.scale_ = RobustScale().fit(values[:, self.others_])
        z = self.scale_.transform(values[:, self.others_])
        self.trees_ = Forest(extra=True, **self.get_params()).fit(z, y, groups)
        self.linear_ = Logistic(C=min(1, 30 / z.shape[1])).fit(z, y, groups)
        self.whitener_ = self.spatial_ = None
        if len(self.bands_):
            mean_log = _map_eigenvalues(_log, _covariances(values, self.bands_)).mean(axis=0)
            self.whitener_ = _map_eigenvalues(lambda w: np.exp(-w / 2), mean_log)
            self.spatial_ = scaled(Logistic(C=0.1)).fit(self._tangent(values), y, groups)
        return self

    def predict_proba(self, x: pd.DataFrame) -> np.ndarray:
        values = x.to_numpy(dtype=np.float64)
        z = self.scale_.transform(values[:, self.others_])
        spatial = [self.spatial_.predict_proba(self._tangent(values))] if self.spatial_ else []
        return np.mean([self.trees_.predict_proba(z), self.linear_.predict_proba(z), *spatial], axis=0)

    def _tangent(self, values: np.ndarray) -> np.ndarray:
        logs = _map_eigenvalues(_log, self.whitener_ @ _covariances(values, self.bands_) @ self.whitener_)
        rows, columns = np.triu_indices(logs.shape[-1])
        return (logs[..., rows, columns] * np.where(rows == columns, 1, np.sqrt(2))).reshape(len(values), -1)


def _layout(columns: tuple[str, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Column positions of the covariances, shaped (bands, channels, channels), and of everything else."""
    cells, others = {}, []
    for position, column in enumerate(columns):
        parsed = parse_column(column)
        if parsed and parsed[1] == "band_cov" and len(parsed[0]) == 2:
            (a, b), _, band = parsed
            cells[band, a, b] = cells[band, b, a] = position
        else:
            others.append(position)
    bands, channels = (sorted({key[axis] for key in cells}) for axis in (0, 1))
    positions = [[[cells[band, a, b] for b in channels] for a in channels] for band in bands]
    return np.array(positions, dtype=int), np.array(others or range(len(columns)), dtype=int)


def _covariances(values: np.ndarray, bands: np.ndarray) -> np.ndarray:
    """Shrunk a little, since an average reference or a flat channel leaves a covariance singular."""
    matrices = np.nan_to_num(values[:, bands], posinf=0, neginf=0)
    power = np.einsum("...ii", matrices)[..., None, None] / bands.shape[-1]
    return matrices + (1e-3 * power + 1e-9) * np.eye(bands.shape[-1])


def _log(eigenvalues: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(eigenvalues, 1e-12))


def _map_eigenvalues(function: Callable[[np.ndarray], np.ndarray], matrices: np.ndarray) -> np.ndarray:
    """Apply a function to the eigenvalues of symmetric matrices."""
    eigenvalues, vectors = np.linalg.eigh(matrices)
    return (vectors * function(eigenvalues)[..., None, :]) @ np.swapaxes(vectors, -1, -2)


TANGENT = Model(
    "the mean of extremely randomised trees and ridge logistic regression on the features, and ridge logistic "
    "regression on channel covariances in five bands, mapped to tangent space",
    lambda settings: TangentEnsemble(random_state=settings.seed),
)
