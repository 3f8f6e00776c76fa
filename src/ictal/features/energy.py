"""Energy after band-pass filtering, with the values of MNE's default FIR filter but without filtering.

MNE extends a window by odd reflection at both ends. Once the line through its end points is taken out, which
a band-pass removes anyway, that extension is odd and has the period 2 (n - 1). The energy of the filtered
window s is then the sum of s[i] s[j] (g[i - j] - g[i + j]), where g is the filter's circular
autocorrelation: a weighted sum over one FFT of s, shared by all bands.
"""

from functools import lru_cache

import numpy as np
from scipy.fft import next_fast_len

from ictal.features.batch import Array, Batch, Named, kernel
from ictal.features.fourier import WIDE_BANDS, Bands, named_bands, padded_rfft

# An edge nearer than this to 0 Hz or to the Nyquist frequency is left open: its filter would be minutes long.
_NARROWEST_HZ = 0.05


def energy_freq_bands(batch: Batch, *, freq_bands: Bands = WIDE_BANDS, deriv_filt: bool = True) -> Named:
    """The sum of squares in each band, by default of x[t+1] - x[t-1], which flattens the 1/f spectrum."""
    n, bands = batch.n_times, named_bands(freq_bands)
    energies = dict.fromkeys(bands, batch.undefined())
    if n < 3:
        return energies
    x, quick = _central_difference(batch.x) if deriv_filt else batch.x.copy(), {}
    for name, (low, high) in bands.items():
        if low >= batch.sfreq / 2:
            continue
        taps = _band_pass(batch.sfreq, low, high)
        if low < _NARROWEST_HZ or len(taps) // 2 >= n:  # it passes the line, or sees past one reflection
            energies[name] = np.square(_filter(x, taps)).sum(axis=1)
        else:
            quick[name] = _energy_weights(batch.sfreq, low, high, n)
    if quick:
        padded = np.empty((batch.n_rows, next_fast_len(2 * n - 1, real=True)))
        sums = np.empty((len(quick), batch.n_rows))
        _subtract_chord(x, padded)
        _quadratic_forms(np.fft.rfft(padded).view(np.float64), np.array(list(quick.values())), sums)
        energies.update(zip(quick, sums, strict=True))
    return energies


def _central_difference(x: Array) -> Array:
    out = np.empty(x.shape)
    np.subtract(x.ravel()[2:], x.ravel()[:-2], out=out.ravel()[1:-1])
    out[:, 0], out[:, -1] = x[:, 1] - x[:, 0], x[:, -1] - x[:, -2]
    return out


@lru_cache(maxsize=64)
def _band_pass(sfreq: float, low: float, high: float) -> Array:
    """The taps of ``mne.filter.create_filter``, whose import would take longer than most extractions."""

    def low_pass(cutoff: float, transition: float) -> Array:
        size = round(3.3 * sfreq / transition) | 1
        taps = np.sinc(2 * cutoff / sfreq * (np.arange(size) - size // 2)) * np.hamming(size)
        return taps / taps.sum()

    upper, lower = np.ones(1), np.zeros(1)
    if sfreq / 2 - high >= _NARROWEST_HZ:
        transition = min(max(high / 4, 2), sfreq / 2 - high)
        upper = low_pass(high + transition / 2, transition)
    if low >= _NARROWEST_HZ:
        transition = min(max(low / 4, 2), low)
        lower = low_pass(low - transition / 2, transition)
    size = max(len(upper), len(lower))
    return np.pad(upper, (size - len(upper)) // 2) - np.pad(lower, (size - len(lower)) // 2)


def _filter(x: Array, taps: Array) -> Array:
    """Plain zero-phase filtering, with one odd reflection at each end and zeros beyond."""
    n, middle = x.shape[1], len(taps) // 2
    reach, edge = min(middle, 2 * n), min(middle, n - 1)
    extended = np.pad(x, ((0, 0), (edge, edge)), "reflect", reflect_type="odd")
    length = next_fast_len(n + edge + reach, real=True)
    response = np.fft.rfft(taps[middle - reach : middle + reach + 1], length)
    return np.fft.irfft(padded_rfft(extended, length) * response, length)[:, edge + reach : edge + reach + n]


@lru_cache(maxsize=32)
def _energy_weights(sfreq: float, low: float, high: float, n: int) -> Array:
    """What re², im² and re im of each bin add to the energy."""
    taps, period, length = _band_pass(sfreq, low, high), 2 * (n - 1), next_fast_len(2 * n - 1, real=True)
    wrapped = np.bincount(np.arange(len(taps)) % period, taps, period)
    g = np.fft.irfft(np.abs(np.fft.rfft(wrapped)) ** 2, period)
    by_difference = 2 * np.fft.rfft(g[:n], length).real - g[0]
    by_sum = np.fft.rfft(np.append(g, g[0]), length)
    twins = np.where(2 * np.arange(len(by_sum)) % length, 2, 1)
    weights = [by_difference - by_sum.real, by_difference + by_sum.real, -2 * by_sum.imag]
    return np.array(weights) * twins / length


@kernel
def _subtract_chord(x: Array, out: Array) -> None:
    n = x.shape[1]
    for row in range(len(x)):
        first, rise = x[row, 0], (x[row, n - 1] - x[row, 0]) / (n - 1)
        for t in range(n):
            out[row, t] = x[row, t] - first - rise * np.int32(t)
        padding = out[row, n:]
        for t in range(len(padding)):
            padding[t] = 0


@kernel
def _quadratic_forms(parts: Array, weights: Array, out: Array) -> None:
    n_bins = weights.shape[2]
    terms = np.empty((3, n_bins))
    for row in range(len(parts)):
        for k in range(n_bins):
            re, im = parts[row, 2 * k], parts[row, 2 * k + 1]
            terms[0, k], terms[1, k], terms[2, k] = re * re, im * im, re * im
        for band in range(len(weights)):
            total = 0.0
            for kind in range(3):
                for k in range(n_bins):
                    total += weights[band, kind, k] * terms[kind, k]
            out[band, row] = max(total, 0.0)
