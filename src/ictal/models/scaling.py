"""Put features of any unit and spread on one scale, and fill their gaps, from training rows alone."""

from typing import Any, Self

import numpy as np
import pandas as pd

from ictal.evaluation.estimators import Chain
from ictal.nodes import Transformer


class RobustScale(Transformer):
    """asinh((x - median) / spread): linear for usual values, logarithmic for artefacts. A gap becomes 0."""

    kind = "robust_scale"
    saved = ("centre_", "scale_")

    def fit(self, x: Any, y: Any = None, groups: Any = None) -> Self:
        low, self.centre_, high = _quantiles(x, (0.1, 0.5, 0.9))
        spread = (high - low) / 2.563  # a normal distribution's 10th to 90th centile, in standard deviations
        # A rare flag has no central spread, so its full range stands in. A constant is ignored.
        spread = np.where(spread > 0, spread, np.ptp(_quantiles(x, (0, 1)), axis=0))
        usable = spread > 1e-9 * np.abs(self.centre_)
        self.scale_ = np.divide(1, spread, out=np.zeros_like(spread), where=usable)
        return self

    def transform(self, x: Any) -> np.ndarray:
        with np.errstate(invalid="ignore", over="ignore"):
            z = np.asarray(x, dtype=np.float64) - self.centre_
            z *= self.scale_
            z = np.arcsinh(z.astype(np.float32, order="C"))
        z[~np.isfinite(z)] = 0
        return z


class FillGaps(Transformer):
    """Replace what is missing with the training median, and change nothing else."""

    kind = "fill_gaps"
    saved = ("median_",)

    def fit(self, x: pd.DataFrame, y: Any = None, groups: Any = None) -> Self:
        (self.median_,) = _quantiles(x, (0.5,))
        return self

    def transform(self, x: pd.DataFrame) -> pd.DataFrame:
        values = x.to_numpy(dtype=np.float64)
        return pd.DataFrame(np.where(np.isfinite(values), values, self.median_), x.index, x.columns)


def scaled(classifier: Any) -> Chain:
    """``classifier`` as the step ``model``, behind a ``RobustScale`` as the step ``scale``."""
    return Chain([("scale", RobustScale()), ("model", classifier)])


def _quantiles(x: Any, shares: tuple[float, ...], most_rows: int = 4000) -> np.ndarray:
    """Per column, over its finite values; 0 if it has none. One sort, where ``nanquantile`` loops over columns."""
    values = np.asarray(x)[:: -(-len(x) // most_rows)].astype(np.float64, order="F")
    finite = np.isfinite(values)
    values[~finite] = np.nan
    values.sort(axis=0)
    place = np.outer(shares, np.maximum(finite.sum(axis=0) - 1, 0))
    below, above = (np.take_along_axis(values, rounded(place).astype(int), 0) for rounded in (np.floor, np.ceil))
    return np.nan_to_num((below + above) / 2)
