import numpy as np
import pandas as pd
import pytest
from pyriemann.geometry.mean import mean_logeuclid
from pyriemann.geometry.tangentspace import tangent_space
from sklearn.metrics import roc_auc_score

from ictal import features
from ictal.models.ensemble import Ensemble
from ictal.models.scaling import RobustScale
from ictal.models.tangent import TangentEnsemble, _covariances

NAMES = ["C3", "C4", "O1", "O2"]


def test_scaling_is_standardising_for_normal_values_and_tames_the_rest():
    x = np.random.default_rng(0).normal(50, 10, (4000, 3))
    x[:, 1], x[:, 2] = 7, np.nan
    z = RobustScale().fit(x).transform([[50, 8, 1], [60, 7, np.nan], [np.inf, 7, 1], [1e7, 7, 1]])
    assert z[:, 0] == pytest.approx([0, np.arcsinh(1), 0, np.arcsinh(1e6)], abs=0.05)
    assert not z[:, 1:].any()


def test_the_ensemble_finds_a_pattern_on_a_channel_where_it_never_saw_it():
    def cohort(seed, channels):
        rng = np.random.default_rng(seed)
        y, x = np.arange(200) % 2, rng.normal(size=(200, 4))
        x[np.arange(200), rng.choice(channels, 200)] += 6 * y
        return pd.DataFrame(x, columns=[f"{name}__rms" for name in NAMES]), y

    x, y = cohort(1, [3])
    assert roc_auc_score(y, Ensemble().fit(*cohort(0, [0, 1, 2]), np.arange(200)).predict_proba(x)[:, 1]) > 0.65


@pytest.fixture(scope="module")
def coupled():
    """In class 1, two channels share a source; each channel alone looks the same in both classes."""
    rng = np.random.default_rng(0)
    y, windows = np.arange(60) % 2, rng.normal(size=(60, 4, 640))
    windows[y == 1, 1] = 0.8 * windows[y == 1, 1] + 0.6 * windows[y == 1, 0]
    return features.extract(windows, 128, features=["rms", "band_cov"], ch_names=NAMES), y


def test_the_tangent_map_equals_pyriemanns(coupled):
    x, y = coupled
    model = TangentEnsemble().fit(x, y, np.arange(60))
    bands = _covariances(x.to_numpy(float), model.bands_).swapaxes(0, 1)
    expected = np.hstack([tangent_space(band, mean_logeuclid(band)) for band in bands])
    assert model._tangent(x.to_numpy(float)) == pytest.approx(expected, abs=1e-8)


def test_the_tangent_model_sees_coupling_and_copes_with_gaps(coupled):
    x, y = coupled
    model = TangentEnsemble().fit(x[:40], y[:40], np.arange(40))
    assert roc_auc_score(y[40:], model.predict_proba(x[40:])[:, 1]) > 0.9
    assert np.isfinite(model.predict_proba(x[:2] * np.nan)).all()
