"""Linear coupling between channels. Results run over the pairs (0, 1), (0, 2), ..., window by window."""

from collections.abc import Iterator

import numpy as np
from scipy.fft import next_fast_len

from ictal.features.batch import Array, Batch, Named, Positive, centred, kernel, pairs, standardised
from ictal.features.fourier import (
    CLINICAL_BANDS,
    Bands,
    SegmentLength,
    bins,
    named_bands,
    segment_length,
    segment_spectra,
    whole_spectrum,
)

# Cross-spectra are made this many values at a time, so that they stay in cache for any number of channels.
_VALUES_AT_ONCE = 1 << 16


def time_corr(batch: Batch) -> Array:
    """Pearson's correlation of each pair of channels."""
    first, second = pairs(batch)
    products, spread = np.empty(len(first)), np.sqrt(batch.variance)
    _dot_pairs(centred(batch), 0, batch.n_times, first, second, products)
    return np.clip(products / (batch.n_times * spread[first] * spread[second]), -1, 1)


def band_cov(batch: Batch, *, freq_bands: Bands = CLINICAL_BANDS) -> Named:
    """Covariance within each band, in µV². That of a channel with itself is its ``abs_pow_freq_bands``."""
    first, second = pairs(batch, with_self=True)
    freqs, spectra = whole_spectrum(batch)
    named = {}
    for name, edges in named_bands(freq_bands).items():
        band, named[name] = bins(freqs, *edges), np.full(len(first), np.nan)
        if band.stop > band.start:
            _dot_pairs(spectra[:, 0].view(np.float64), 2 * band.start, 2 * band.stop, first, second, named[name])
    return named


def phase_lock_val(batch: Batch) -> Array:
    """|mean of exp(i (phase difference))|, with Hilbert's phase of the centred signal (Lachaux et al. 1999)."""
    first, second = pairs(batch)
    if batch.n_times < 3:
        return np.full(len(first), np.nan)
    spectra = _rfft32(standardised(batch))
    spectra *= -1j  # irfft ignores what this leaves at 0 Hz and Nyquist, as the Hilbert transform must
    cos, sin = standardised(batch).copy(), np.fft.irfft(spectra, batch.n_times, norm="ortho")
    locking = np.empty(len(first))
    _lock_phases(cos, sin, first, second, locking)
    return batch.unless_flat(np.minimum(locking, 1), first, second)


def max_cross_corr(batch: Batch, *, max_lag_s: Positive = 0.5) -> Array:
    """The largest absolute correlation at any lag, early or late, up to ``max_lag_s`` or half the window.

    Each block of one channel meets the block of the other that is longer by that lag on both sides. Their
    cross-spectra add up, so a pair costs one short inverse FFT however long the window is.
    """
    first, second = pairs(batch)
    n = batch.n_times
    if n < 3:
        return np.full(len(first), np.nan)
    reach = int(min(max_lag_s * batch.sfreq, n // 2))
    length = next_fast_len(min(max(4 * reach, 64), n + 2 * reach), real=True)
    hop = length - 2 * reach
    blocks = np.zeros((2, batch.n_rows, -(-n // hop), length), dtype=np.float32)
    _cut_blocks(standardised(batch), reach, blocks[0], blocks[1])
    narrow, wide = _rfft32(blocks)
    weights = length * (n - 1) / n / (n - np.abs(np.arange(-reach, reach + 1)))
    peaks = np.empty(len(first))
    for chunk, cross in _cross_spectra(narrow, wide, first, second):
        _weighted_peaks(np.fft.irfft(cross, length), weights.astype(np.float32), peaks[chunk])
    return batch.unless_flat(peaks, first, second)


def coherence(batch: Batch, *, freq_bands: Bands = CLINICAL_BANDS, n_fft: SegmentLength = None) -> Named:
    """Magnitude-squared coherence from half-overlapping Hamming segments, averaged over each band's bins."""
    first, second = pairs(batch)
    bands = named_bands(freq_bands)
    named = {name: np.full(len(first), np.nan) for name in bands}
    length = min(segment_length(batch, n_fft), batch.n_times // 2)  # one segment is always coherent
    if length < 2:
        return named
    freqs, spectra = segment_spectra(batch, length, length - length // 2)
    slices = {name: bins(freqs, *edges) for name, edges in bands.items()}
    spectra = spectra[..., : max(1, *(band.stop for band in slices.values()))]
    power = (spectra.real**2 + spectra.imag**2).sum(axis=1, keepdims=True)
    unit = (spectra / np.sqrt(np.where(power > 0, power, 1))).astype(np.complex64, order="C")
    for chunk, cross in _cross_spectra(unit, unit, first, second):
        squared = np.minimum(cross.real**2 + cross.imag**2, 1)
        for name, band in slices.items():
            named[name][chunk] = squared[:, band].sum(axis=1, dtype=float) / (band.stop - band.start)
    return {name: batch.unless_flat(values, first, second) for name, values in named.items()}


def _rfft32(x: Array) -> Array:
    return np.fft.rfft(x, norm="ortho")  # with the default norm, NumPy transforms float32 in double precision


def _cross_spectra(a: Array, b: Array, first: Array, second: Array) -> Iterator[tuple[slice, Array]]:
    """conj(a[first]) b[second], summed over segments, for some of the pairs at a time."""
    size = max(1, _VALUES_AT_ONCE // a.shape[2])
    for start in range(0, len(first), size):
        chunk = slice(start, start + size)
        cross = np.zeros((len(first[chunk]), a.shape[2]), dtype=np.complex64)
        _multiply_pairs(a.view(np.float32), b.view(np.float32), first[chunk], second[chunk], cross.view(np.float32))
        yield chunk, cross


@kernel
def _dot_pairs(x: Array, start: int, stop: int, first: Array, second: Array, out: Array) -> None:
    for pair in range(len(out)):
        a, b, total = x[first[pair], start:stop], x[second[pair], start:stop], 0.0
        for t in range(len(a)):
            total += a[t] * b[t]
        out[pair] = total


@kernel
def _lock_phases(cos: Array, sin: Array, first: Array, second: Array, out: Array) -> None:
    """Scale the analytic signals to length one, in place, and average each pair's ratio."""
    n = cos.shape[1]
    for row in range(len(cos)):
        for t in range(n):
            re, im = cos[row, t] + np.float32(1e-15), sin[row, t]  # the phase of zero is zero
            scale = np.float32(1) / np.sqrt(re * re + im * im + np.float32(1e-37))
            cos[row, t], sin[row, t] = re * scale, im * scale
    for pair in range(len(out)):
        i, j, total = first[pair], second[pair], 0j
        for start in range(0, n, 2048):  # float32 sums stay short
            a, b, c, d = cos[i, start:], sin[i, start:], cos[j, start:], sin[j, start:]
            re = im = np.float32(0)
            for t in range(min(2048, len(a))):
                re += a[t] * c[t] + b[t] * d[t]
                im += b[t] * c[t] - a[t] * d[t]
            total += complex(re, im)
        out[pair] = abs(total) / n


@kernel
def _cut_blocks(x: Array, reach: int, narrow: Array, wide: Array) -> None:
    hop = wide.shape[2] - 2 * reach
    for row in range(len(x)):
        for block in range(wide.shape[1]):
            start = block * hop
            source = x[row, start : start + hop]
            for t in range(len(source)):
                narrow[row, block, t] = source[t]
            source = x[row, max(start - reach, 0) : start + hop + reach]
            target = wide[row, block, max(reach - start, 0) :]
            for t in range(len(source)):
                target[t] = source[t]


@kernel
def _multiply_pairs(a: Array, b: Array, first: Array, second: Array, out: Array) -> None:
    for pair in range(len(out)):
        for segment in range(a.shape[1]):
            x, y, total = a[first[pair], segment], b[second[pair], segment], out[pair]
            for k in range(len(total) // 2):
                re = x[2 * k] * y[2 * k] + x[2 * k + 1] * y[2 * k + 1]
                im = x[2 * k] * y[2 * k + 1] - x[2 * k + 1] * y[2 * k]
                total[2 * k] += re
                total[2 * k + 1] += im


@kernel
def _weighted_peaks(x: Array, weights: Array, out: Array) -> None:
    for row in range(len(x)):
        peak = np.float32(0)
        for t in range(len(weights)):
            value = abs(x[row, t]) * weights[t]
            peak = value if value > peak else peak
        out[row] = peak
