import mne
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from ictal.errors import IctalError
from ictal.features import FeatureExtractor, extract

LABELS = np.arange(20) % 2
WINDOWS = np.random.default_rng(0).normal(size=(20, 2, 256)) * (1 + LABELS)[:, None, None]


def test_features_can_be_tuned_in_a_pipeline():
    pipeline = make_pipeline(FeatureExtractor(128), LogisticRegression())
    search = GridSearchCV(pipeline, {"featureextractor__features": ["skewness", "rms"]}, cv=2)
    search.fit(WINDOWS, LABELS)
    assert (search.best_params_, search.best_score_) == ({"featureextractor__features": "rms"}, 1)


def test_pandas_output_is_that_of_extract():
    extractor = FeatureExtractor(128, ch_names=["C3", "C4"]).set_output(transform="pandas")
    pd.testing.assert_frame_equal(extractor.fit_transform(WINDOWS), extract(WINDOWS, 128, ch_names=["C3", "C4"]))


def test_later_epochs_are_matched_by_channel_name_and_rate():
    def epochs(data, names, sfreq=128):
        return mne.EpochsArray(data, mne.create_info(names, sfreq, "eeg"), verbose="error")

    first = epochs(WINDOWS, ["C3", "C4"])
    extractor = FeatureExtractor(features="rms").fit(first)
    assert_array_equal(extractor.transform(epochs(WINDOWS[:, ::-1], ["C4", "C3"])), extractor.transform(first))
    with pytest.raises(IctalError, match="sampled at 256"):
        extractor.transform(epochs(WINDOWS, ["C3", "C4"], 256))
    with pytest.raises(IctalError, match="Fit it again"):
        extractor.set_params(features="mean").transform(first)
