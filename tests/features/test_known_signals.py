"""Signals whose features follow from theory."""

import numpy as np
import pytest
from pytest import approx

T = np.arange(2560) / 256
SINE = 20 * np.sin(2 * np.pi * 10 * T + 0.1)
WHITE = np.random.default_rng(0).normal(size=(8, 4096))


def fractional_noise(hurst, n=4096):
    """Increments of fractional Brownian motion, by circulant embedding of their autocovariance."""
    lag = np.minimum(np.arange(2 * n), 2 * n - np.arange(2 * n))
    covariance = ((lag + 1) ** (2 * hurst) + np.abs(lag - 1) ** (2 * hurst)) / 2 - lag ** (2 * hurst)
    noise = np.fft.rfft(np.random.default_rng(1).normal(size=(8, 2 * n)))
    return np.fft.irfft(noise * np.sqrt(np.fft.rfft(covariance).real))[:, :n]


@pytest.mark.parametrize(
    ("name", "expected", "tolerance"),
    [
        ("skewness", 0, 0.05),
        ("kurtosis", 3, 0.1),
        ("line_length", 2 / np.sqrt(np.pi), 0.02),
        ("hjorth_mobility", np.sqrt(2), 0.01),
        ("hjorth_complexity", np.sqrt(1.5), 0.01),
        ("higuchi_fd", 2, 0.01),
        ("hurst_exp", 0.5, 0.03),
        ("dfa", 0.5, 0.03),
        ("perm_entropy", np.log2(6), 0.005),
        ("svd_entropy", np.log2(10), 0.005),
        ("samp_entropy", -np.log(0.11246), 0.02),  # the chance that two samples lie within 0.2 SD: erf(0.1)
        ("spect_edge_freq", 64, 2),
        ("total_power", 44.5 / 128, 0.015),
        ("ar_coefs", 0, 0.01),
    ],
)
def test_white_noise(values, name, expected, tolerance):
    assert values(name, WHITE).mean() == approx(expected, abs=tolerance)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("rms", 20 / np.sqrt(2)),
        ("ptp_amp", 40),
        ("kurtosis", 1.5),
        ("zero_crossings", 199),
        ("hjorth_mobility", 2 * np.sin(np.pi * 10 / 256)),
        ("hjorth_complexity", 1),
        ("decorr_time", 7 / 256),  # the first sample after a quarter period
        ("spect_edge_freq", 10),
        ("total_power", 200),
    ],
)
def test_a_sine(values, name, expected):
    assert values(name, SINE).item() == approx(expected, rel=2e-3)


@pytest.mark.parametrize("sfreq", [64, 100, 173.61, 256, 500, 2048, 5000])
def test_an_alpha_rhythm_is_in_the_alpha_band_at_any_rate(values, sfreq):
    x = 20 * np.sin(2 * np.pi * 10.5 * np.arange(int(5 * sfreq)) / sfreq)
    assert values("abs_pow_freq_bands", x, sfreq)[0] == approx([0, 0, 200, 0, 0], abs=0.2)
    for name in ("pow_freq_bands", "energy_freq_bands"):
        shares = values(name, x, sfreq)[0]
        assert shares[2] > 0.7 * shares.sum()


def test_bands_above_nyquist_are_undefined(values):
    for name in ("pow_freq_bands", "abs_pow_freq_bands", "energy_freq_bands", "coherence", "band_cov"):
        assert np.isnan(values(name, WHITE[:2], 50.0)[0]).tolist() == [False] * 4 + [True]


@pytest.mark.parametrize("hurst", [0.3, 0.5, 0.8])
def test_fractional_brownian_motion(values, hurst):
    steps = fractional_noise(hurst)
    assert values("dfa", steps).mean() == approx(hurst, abs=0.05)
    assert values("hurst_exp", steps).mean() == approx(hurst, abs=0.09)  # R/S leans towards 0.5
    assert values("higuchi_fd", steps.cumsum(axis=1)).mean() == approx(2 - hurst, abs=0.03)


def test_the_logistic_map_doubles_distances_and_never_falls_twice(values):
    x = [0.1234]
    for _ in range(3000):
        x.append(4 * x[-1] * (1 - x[-1]))
    exponent = values("lyapunov_exp", np.array(x), emb=2, tau=1, trajectory_len=6)
    assert exponent.item() == approx(np.log(2), abs=0.02)
    assert np.log2(4) < values("perm_entropy", np.array(x)).item() < np.log2(5)


def test_neighbours_on_a_sine_do_not_drift_apart(values):
    assert values("lyapunov_exp", np.sin(2 * np.pi * np.e * T)).item() == approx(0, abs=1e-3)


def test_autoregression_recovers_its_coefficients(values):
    x = WHITE.copy()
    for t in range(2, x.shape[1]):
        x[:, t] += 1.2 * x[:, t - 1] - 0.6 * x[:, t - 2]
    assert values("ar_coefs", x, order=3).mean(axis=0) == approx([1.2, -0.6, 0], abs=0.03)


@pytest.mark.parametrize("n_times", [5, 300, 1280, 6000])
def test_decorr_time_is_the_first_zero_of_the_linear_autocorrelation(values, n_times):
    x = np.random.default_rng(0).normal(size=(6, n_times)).cumsum(axis=1)
    x -= x.mean(axis=1, keepdims=True)
    lags = [np.argmax(np.correlate(row, row, "full")[n_times - 1 :] <= 0) for row in x]
    assert (values("decorr_time", x).ravel() * 256).tolist() == lags


@pytest.mark.parametrize("delay", [-128, -30, 0, 30, 128])
def test_a_delayed_copy_correlates_whichever_channel_leads(values, delay):
    x = np.array([WHITE[0, 200:2760], WHITE[0, 200 + delay : 2760 + delay]])
    assert values("max_cross_corr", x).item() == approx(1, abs=0.02)
    assert (values("max_cross_corr", x, max_lag_s=0.1).item() > 0.2) == (delay == 0)


@pytest.mark.parametrize(("n_times", "sfreq"), [(3, 256), (40, 256), (333, 1), (700, 100), (1500, 2048)])
def test_max_cross_corr_is_its_definition_at_any_length_and_rate(values, simulate, n_times, sfreq):
    x = simulate(2, n_times)
    a, b = (x - x.mean(axis=1, keepdims=True)) / x.std(axis=1, ddof=1, keepdims=True)
    lags = np.abs(np.arange(1 - n_times, n_times))
    correlations = (np.correlate(a, b, "full") / (n_times - lags))[lags <= min(sfreq / 2, n_times // 2)]
    assert values("max_cross_corr", x, sfreq).item() == approx(np.abs(correlations).max(), abs=2e-6)


@pytest.mark.parametrize(
    ("name", "coupled"), [("phase_lock_val", 1), ("coherence", 1), ("time_corr", -1), ("nonlin_interdep", 2)]
)
def test_a_scaled_copy_is_fully_coupled_and_other_noise_is_not(values, name, coupled):
    copy, other, _ = values(name, np.array([WHITE[0], 5 - 3 * WHITE[0], WHITE[1]])).mean(axis=1)
    assert copy == approx(coupled, abs=1e-5)
    assert abs(other) < 0.2 * abs(coupled)


def test_a_constant_phase_lag_is_locked_but_not_correlated(values):
    x = np.array([np.sin(2 * np.pi * 10 * T), np.cos(2 * np.pi * 10 * T)])
    assert values("phase_lock_val", x).item() == approx(1, abs=1e-5)
    assert values("time_corr", x).item() == approx(0, abs=1e-9)
