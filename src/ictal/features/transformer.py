"""The feature engine as a step of a scikit-learn pipeline."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ictal.errors import IctalError
from ictal.features.engine import as_windows, extract
from ictal.features.registry import Selection


@dataclass(eq=False, repr=False)
class FeatureExtractor(TransformerMixin, BaseEstimator):
    """(windows, channels, times) arrays or MNE Epochs to (windows, values). See ``extract`` for the options.

    Fitting learns nothing from the signals. It notes the rate and the channels, so that later Epochs are
    matched by channel name and input of another kind is refused.
    """

    sfreq: float | None = None
    _: KW_ONLY
    features: Selection = None
    ch_names: Sequence[str] | None = None
    params: Mapping[str, Mapping[str, Any]] | None = None
    jobs: int | None = None

    def fit(self, X: Any, y: Any = None) -> Self:
        data, self.sfreq_, self.ch_names_ = as_windows(X, self.sfreq, self.ch_names)
        self.columns_ = list(self._extract(data[:1]).columns)
        return self

    def transform(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        frame = self._extract(X)
        if list(frame.columns) != self.columns_:
            raise IctalError("The features have changed since this extractor was fitted. Fit it again.")
        return frame.to_numpy(copy=True)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        return np.array(self.columns_, dtype=object)

    def _extract(self, X: Any) -> Any:
        return extract(X, **self.get_params(deep=False) | {"sfreq": self.sfreq_, "ch_names": self.ch_names_})

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = True
        tags.input_tags.allow_nan = True
        return tags
