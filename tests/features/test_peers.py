"""The values equal those of independent libraries, on simulated and on real EEG."""

import warnings
from inspect import signature
from itertools import combinations

import numpy as np
import pytest
import pywt
from numpy.testing import assert_allclose
from scipy import signal, stats

from ictal.features import SETS

with warnings.catch_warnings(action="ignore"):
    import antropy
    import nolds
    from mne_features import bivariate, univariate, utils
    from statsmodels.regression import yule_walker

FAULTY = ("decorr_time", "higuchi_fd", "hjorth_mobility", "hjorth_complexity", "spect_slope")
CLINICAL = [(0.5, 4), (4, 8), (8, 13), (13, 30), (30, 45)]


def centre(x):
    return x - x.mean(axis=-1, keepdims=True)


def mne_features(name, x, sfreq, **params):
    function = getattr(univariate, f"compute_{name}", None) or getattr(bivariate, f"compute_{name}")
    if "sfreq" in signature(function).parameters:
        params["sfreq"] = sfreq
    with warnings.catch_warnings(action="ignore"):
        return function(data=x, **params)


@pytest.mark.parametrize("name", [name for name in SETS["forecast"][:24] if name not in FAULTY])
def test_univariate_features_equal_mne_features(values, eeg, name):
    x, sfreq = eeg
    params = {"freq_bands": np.array([0.5, 4, 8, 13, 30, 80])} if "bands" in name and sfreq < 200 else {}
    ours = values(name, x, sfreq, **params)
    theirs = mne_features(name, x, sfreq, **params).reshape(len(x), -1)
    if name == "teager_kaiser_energy":  # it starts at the lowest sub-band
        theirs = theirs.reshape(len(x), -1, 2)[:, ::-1].reshape(len(x), -1)
    assert_allclose(ours, theirs, rtol=1e-8)


@pytest.mark.parametrize("n_times", [3, 50, 256, 845, 846, 2001])
@pytest.mark.parametrize("deriv_filt", [True, False])
def test_band_energy_equals_mne_filtering_at_any_length(values, simulate, n_times, deriv_filt):
    x = simulate(2, n_times) + 30
    params = {"freq_bands": np.array([0, 0.5, 4, 8, 13, 30, 100]), "deriv_filt": deriv_filt}
    theirs = mne_features("energy_freq_bands", x, 256.0, **params)
    assert_allclose(values("energy_freq_bands", x, **params).ravel(), theirs, rtol=1e-7)


def test_a_band_past_nyquist_is_a_high_pass(values, simulate):
    x = simulate(sfreq=128.0)
    theirs = np.square(utils._filt(128.0, x, (30, None))).sum(axis=1)
    assert_allclose(values("energy_freq_bands", x, 128.0, deriv_filt=False)[:, -1], theirs, rtol=1e-8)


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("quantile", {"q": [0, 0.1, 0.5, 1]}),
        ("pow_freq_bands", {"normalize": False, "log": True, "freq_bands": {"a": (1, 7), "b": (5, 20)}}),
        ("hjorth_mobility_spect", {"normalize": True}),
        ("spect_edge_freq", {"edge": [0.5, 0.95], "ref_freq": 40.5}),
        ("zero_crossings", {"threshold": 3.0}),
        ("wavelet_coef_energy", {"wavelet_name": "sym4"}),
        ("svd_entropy", {}),
        ("svd_fisher_info", {"tau": 3, "emb": 5}),
    ],
)
def test_parameters_mean_what_they_do_in_mne_features(values, eeg, name, params):
    x, sfreq = centre(eeg[0]), eeg[1]
    theirs = mne_features(name, x, sfreq, **params)
    assert_allclose(values(name, x, sfreq, **params).ravel(), theirs, rtol=1e-7)


def test_spect_slope_is_the_regression_on_mne_features_spectrum(values, eeg):
    x, sfreq = eeg
    density, freqs = utils.power_spectrum(sfreq, x)
    kept = (freqs >= 0.1) & (freqs <= 50)
    for ours, y in zip(values("spect_slope", x, sfreq), np.log10(density[:, kept]), strict=True):
        fit = stats.linregress(np.log10(freqs[kept]), y)
        error = np.mean((y - fit.intercept - fit.slope * np.log10(freqs[kept])) ** 2)
        assert_allclose(ours, [fit.intercept, fit.slope, error, fit.rvalue**2], rtol=1e-8)


@pytest.mark.parametrize(
    ("name", "params", "peer"),
    [
        ("higuchi_fd", {}, antropy.higuchi_fd),
        ("higuchi_fd", {"kmax": 23}, lambda x: antropy.higuchi_fd(x, 23)),
        ("katz_fd", {}, antropy.katz_fd),
        ("petrosian_fd", {}, antropy.petrosian_fd),
        ("dfa", {}, antropy.detrended_fluctuation),
        ("hjorth_activity", {}, np.var),
        ("hjorth_mobility", {}, lambda x: antropy.hjorth_params(x)[0]),
        ("hjorth_complexity", {}, lambda x: antropy.hjorth_params(x)[1]),
        ("app_entropy", {}, antropy.app_entropy),
        ("app_entropy", {"emb": 4, "r": 0.5}, lambda x: antropy.app_entropy(x, 4, 0.5 * x.std())),
        ("samp_entropy", {}, antropy.sample_entropy),
        ("samp_entropy", {"emb": 3}, lambda x: antropy.sample_entropy(x, 3)),
        ("perm_entropy", {}, antropy.perm_entropy),
        ("perm_entropy", {"order": 5, "delay": 2, "normalize": True}, lambda x: antropy.perm_entropy(x, 5, 2, True)),
        ("svd_entropy", {"emb": 3, "tau": 1}, lambda x: antropy.svd_entropy(centre(x))),
        ("hurst_exp", {}, lambda x: nolds.hurst_rs(x, fit="poly")),
        ("time_asymmetry", {}, lambda x: [stats.skew(x[lag:] - x[:-lag]) for lag in (1, 2, 4, 8, 16, 32)]),
        ("ar_coefs", {}, lambda x: yule_walker(x, 12, method="mle")[0]),
    ],
)
def test_features_equal_antropy_nolds_and_statsmodels(values, eeg, name, params, peer):
    x, sfreq = eeg
    with warnings.catch_warnings(action="ignore"):
        theirs = np.ravel([peer(row) for row in x])
    assert_allclose(values(name, x, sfreq, **params).ravel(), theirs, rtol=1e-7, atol=1e-8)


def test_lyapunov_exp_equals_nolds(values, eeg):
    x, sfreq = eeg
    with warnings.catch_warnings(action="ignore"):
        theirs = [nolds.lyap_r(row, fit="poly") for row in centre(x)]
    assert_allclose(values("lyapunov_exp", x, sfreq).ravel(), theirs, atol=1e-4)


def test_nonlin_interdep_equals_mne_features_once_ties_are_broken(values, eeg):
    x = eeg[0] + np.random.default_rng(0).normal(0, 0.01, eeg[0].shape)
    assert_allclose(values("nonlin_interdep", x).ravel(), mne_features("nonlin_interdep", x, None), rtol=1e-5)


def test_phase_lock_val_equals_mne_features_on_centred_signals(values, eeg):
    theirs = bivariate.compute_phase_lock_val(centre(eeg[0]))
    assert_allclose(values("phase_lock_val", *eeg).ravel(), theirs, atol=2e-6)


def test_max_cross_corr_is_the_larger_of_mne_features_two_channel_orders(values, eeg):
    x, sfreq = eeg
    theirs = [
        max(bivariate.compute_max_cross_corr(sfreq, x[order])[0] for order in ([i, j], [j, i]))
        for i, j in combinations(range(len(x)), 2)
    ]
    assert_allclose(values("max_cross_corr", x, sfreq).ravel(), theirs, atol=2e-6)


def test_coherence_equals_scipy(values, eeg):
    x, sfreq = eeg
    first, second = np.triu_indices(len(x), 1)
    freqs, theirs = signal.coherence(x[first], x[second], sfreq, "hamming", 256)
    means = [theirs[:, (freqs >= low) & (freqs < high)].mean(axis=1) for low, high in CLINICAL]
    assert_allclose(values("coherence", x, sfreq), np.transpose(means), atol=1e-6)


def test_time_corr_is_pearsons(values, eeg):
    assert_allclose(values("time_corr", *eeg).ravel(), np.corrcoef(eeg[0])[np.triu_indices(3, 1)], atol=1e-12)


def test_band_powers_and_covariances_equal_scipys_cross_spectrum(values, eeg):
    x, sfreq = eeg
    first, second = np.triu_indices(len(x))
    n, padded = x.shape[1], {1280: 1280, 1301: 1350}[x.shape[1]]
    freqs, density = signal.csd(x[first], x[second], sfreq, ("tukey", 0.25), n, nfft=padded)
    sums = [density.real[:, (freqs >= low) & (freqs < high)].sum(axis=1) for low, high in CLINICAL]
    covariances = np.transpose(sums) * sfreq / padded
    powers = covariances[first == second]
    assert_allclose(values("band_cov", x, sfreq), covariances, rtol=1e-8)
    assert_allclose(values("abs_pow_freq_bands", x, sfreq), powers, rtol=1e-8)
    assert_allclose(values("log_pow_freq_bands", x, sfreq), np.log10(powers), rtol=1e-8)
    assert_allclose(values("narrow_pow_contrast", x, sfreq), np.diff(values("narrow_pow_bands", x, sfreq)))
    assert_allclose(values("total_power", x, sfreq).ravel(), powers.sum(axis=1), rtol=1e-8)
    assert_allclose((10 ** values("narrow_pow_bands", x, sfreq)).sum(axis=1), powers.sum(axis=1), rtol=1e-8)


def test_wavelet_stats_describe_pywavelets_coefficients(values, eeg):
    expected = []
    for band in pywt.wavedec(centre(eeg[0]), "db4", level=6)[::-1]:
        rms = np.sqrt(np.mean(band**2, axis=1))
        expected += [np.log10(rms), rms / np.abs(band).mean(axis=1), np.log10(np.mean(band**4, axis=1) / rms**4)]
    assert_allclose(values("wavelet_stats", *eeg), np.transpose(expected), rtol=1e-8)
