"""Which features exist, their named sets, and how their columns are called."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Literal

from ictal.errors import IctalError, choose

Selection = str | Callable[..., Any] | Iterable[str | Callable[..., Any]] | None


@dataclass(frozen=True)
class Feature:
    """The module that defines a function of the feature's name, and what it measures in plain words."""

    module: str
    words: str
    scope: Literal["channels", "pairs", "pairs_and_self"] = "channels"


FEATURES = {
    "mean": Feature("amplitude", "mean voltage"),
    "variance": Feature("amplitude", "variance"),
    "std": Feature("amplitude", "standard deviation"),
    "ptp_amp": Feature("amplitude", "peak-to-peak amplitude"),
    "skewness": Feature("amplitude", "asymmetry (skewness)"),
    "kurtosis": Feature("amplitude", "spikiness (kurtosis)"),
    "rms": Feature("amplitude", "amplitude (RMS)"),
    "quantile": Feature("amplitude", "voltage quantile"),
    "line_length": Feature("waveform", "line length"),
    "zero_crossings": Feature("waveform", "zero crossings"),
    "hjorth_activity": Feature("waveform", "Hjorth activity"),
    "hjorth_mobility": Feature("waveform", "Hjorth mobility"),
    "hjorth_complexity": Feature("waveform", "Hjorth complexity"),
    "time_asymmetry": Feature("waveform", "asymmetry of rises and falls"),
    "decorr_time": Feature("autocorrelation", "decorrelation time"),
    "ar_coefs": Feature("autocorrelation", "autoregressive coefficient"),
    "svd_entropy": Feature("autocorrelation", "SVD entropy"),
    "svd_fisher_info": Feature("autocorrelation", "SVD Fisher information"),
    "pow_freq_bands": Feature("spectral", "relative power"),
    "hjorth_mobility_spect": Feature("spectral", "spectral Hjorth mobility"),
    "hjorth_complexity_spect": Feature("spectral", "spectral Hjorth complexity"),
    "spect_slope": Feature("spectral", "1/f fit of the spectrum"),
    "spect_entropy": Feature("spectral", "spectral entropy"),
    "spect_edge_freq": Feature("spectral", "spectral edge frequency"),
    "abs_pow_freq_bands": Feature("power", "power"),
    "log_pow_freq_bands": Feature("power", "log power"),
    "narrow_pow_bands": Feature("power", "narrow-band log power"),
    "narrow_pow_contrast": Feature("power", "power against the band below"),
    "total_power": Feature("power", "total power"),
    "energy_freq_bands": Feature("energy", "band energy"),
    "wavelet_coef_energy": Feature("wavelets", "wavelet energy"),
    "teager_kaiser_energy": Feature("wavelets", "Teager-Kaiser energy"),
    "wavelet_stats": Feature("wavelets", "wavelet statistics"),
    "higuchi_fd": Feature("fractal", "Higuchi fractal dimension"),
    "katz_fd": Feature("fractal", "Katz fractal dimension"),
    "petrosian_fd": Feature("fractal", "Petrosian fractal dimension"),
    "hurst_exp": Feature("fractal", "Hurst exponent"),
    "dfa": Feature("fractal", "detrended fluctuation exponent"),
    "app_entropy": Feature("entropy", "approximate entropy"),
    "samp_entropy": Feature("entropy", "sample entropy"),
    "perm_entropy": Feature("entropy", "permutation entropy"),
    "lyapunov_exp": Feature("dynamics", "largest Lyapunov exponent"),
    "nonlin_interdep": Feature("dynamics", "non-linear interdependence", "pairs"),
    "max_cross_corr": Feature("connectivity", "peak cross-correlation", "pairs"),
    "phase_lock_val": Feature("connectivity", "phase locking", "pairs"),
    "time_corr": Feature("connectivity", "correlation", "pairs"),
    "coherence": Feature("connectivity", "coherence", "pairs"),
    "band_cov": Feature("connectivity", "covariance", "pairs_and_self"),
}

SETS = {
    "standard": (
        *("rms", "ptp_amp", "skewness", "kurtosis", "line_length", "zero_crossings", "hjorth_mobility"),
        *("hjorth_complexity", "higuchi_fd", "katz_fd", "petrosian_fd", "decorr_time", "perm_entropy"),
        *("svd_entropy", "spect_entropy", "spect_edge_freq", "spect_slope", "pow_freq_bands"),
        *(
            "log_pow_freq_bands",
            "narrow_pow_bands",
            "narrow_pow_contrast",
            "wavelet_stats",
            "ar_coefs",
            "time_asymmetry",
        ),
    ),
    "forecast": (
        *("mean", "variance", "std", "ptp_amp", "skewness", "kurtosis", "rms", "quantile", "decorr_time"),
        *("pow_freq_bands", "hjorth_mobility_spect", "hjorth_complexity_spect", "hjorth_mobility"),
        *("hjorth_complexity", "higuchi_fd", "katz_fd", "zero_crossings", "line_length", "spect_slope"),
        *("spect_entropy", "energy_freq_bands", "spect_edge_freq", "wavelet_coef_energy"),
        *("teager_kaiser_energy", "max_cross_corr", "phase_lock_val", "nonlin_interdep"),
    ),
    "outcome": (
        *("abs_pow_freq_bands", "total_power", "hjorth_activity", "hjorth_mobility", "hjorth_complexity"),
        *("app_entropy", "perm_entropy", "lyapunov_exp", "hurst_exp"),
    ),
    "all": tuple(FEATURES),
}

# What stands in a channel's place in a column of `pool_channels`.
SUMMARIES = ("mean", "std", "min", "max", "median")

_EXPANSIONS = SETS | {name: (name,) for name in FEATURES}


def resolve(features: Selection = None) -> tuple[Any, ...]:
    """Spell out sets and drop repeats, keeping the order. Names stay names, and functions functions."""
    if features is None:
        features = "standard"
    if isinstance(features, str):
        features = [name for name in features.split(",") if name.strip()]
    chosen: list[Any] = []
    for item in features if isinstance(features, Iterable) else [features]:
        if callable(item):
            chosen.append(item)
        else:
            chosen += choose("feature or set", str(item).strip().lower(), _EXPANSIONS)
    if not chosen:
        raise IctalError(f"No feature was chosen. Name at least one, or a set: {', '.join(SETS)}.")
    return tuple(dict.fromkeys(chosen))


def describe(feature: str) -> str:
    """A few plain words for a report: ``line_length`` gives "line length"."""
    return FEATURES[feature].words if feature in FEATURES else feature.replace("_", " ")


def parse_column(column: str) -> tuple[tuple[str, ...], str, str] | None:
    """``C3~C4__coherence_alpha`` gives ``(("C3", "C4"), "coherence", "alpha")``.

    A column pooled over channels has no channels. One that no built-in feature makes gives None.
    """
    place, _, value = str(column).rpartition("__")
    name = value
    while name and name not in FEATURES:
        name = name.rpartition("_")[0]
    if not (place and name):
        return None
    channels = () if place in SUMMARIES else tuple(place.split("~"))
    return channels, name, value[len(name) + 1 :]
