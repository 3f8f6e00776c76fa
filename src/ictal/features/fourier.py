"""The spectra and frequency bands that several features share."""

from functools import lru_cache
from itertools import pairwise
from typing import Annotated

import numpy as np
from annotated_types import Ge, MinLen
from scipy.fft import next_fast_len

from ictal.errors import IctalError
from ictal.features.batch import Array, Batch, Hertz, centred, kernel, once_per_batch

# Bands by name, as (low, high) pairs, or as the edges between them.
Bands = (
    Annotated[dict[str, tuple[Hertz, Hertz]], MinLen(1)]
    | Annotated[list[Hertz], MinLen(2)]
    | Annotated[list[tuple[Hertz, Hertz]], MinLen(1)]
)
SegmentLength = Annotated[int, Ge(2)] | None

CLINICAL_BANDS = {
    "delta": (0.5, 4.0),
    "theta": (4.0, 8.0),
    "alpha": (8.0, 13.0),
    "beta": (13.0, 30.0),
    "gamma": (30.0, 45.0),
}
WIDE_BANDS = CLINICAL_BANDS | {"gamma": (30.0, 100.0)}  # the defaults of mne-features


def named_bands(bands: Bands) -> dict[str, tuple[float, float]]:
    """Bands in any of their three forms, as (low, high) in Hz by name."""
    if not isinstance(bands, dict):
        pairs: list = bands if isinstance(bands[0], tuple) else list(pairwise(bands))
        bands = {f"{low:g}_{high:g}hz": (low, high) for low, high in pairs}
    for name, (low, high) in bands.items():
        if low >= high or "__" in f"_{name}":
            raise IctalError(
                f"The band {name!r} runs from {low:g} to {high:g} Hz. Give the lower edge first, and a name "
                "without leading or double underscores."
            )
    return bands


def bins(freqs: Array, low: float, high: float, *, closed: bool = False) -> slice:
    """Where low <= freqs < high, or <= high if ``closed``. Rounding never moves a bin across an edge."""
    return slice(*freqs.searchsorted((low - 1e-9, high + 1e-9 if closed else high - 1e-9)).tolist())


def band_sum(batch: Batch, power: Array, band: slice) -> Array:
    return power[:, band].sum(axis=1) if band.stop > band.start else batch.undefined()


def padded_rfft(x: Array, length: int) -> Array:
    """Spectra of rows padded with zeros. NumPy transforms several rows at once only if it need not pad them itself."""
    if x.shape[-1] < length:
        x = np.concatenate([x, np.zeros((*x.shape[:-1], length - x.shape[-1]))], axis=-1)
    return np.fft.rfft(x)


def segment_length(batch: Batch, n_fft: int | None) -> int:
    """256 samples, doubled until the bins are at most 2 Hz apart, and no longer than the window."""
    if n_fft is None:
        n_fft = 256
        while batch.sfreq / n_fft > 2:
            n_fft *= 2
    return min(n_fft, batch.n_times)


def segment_spectra(batch: Batch, length: int, hop: int) -> tuple[Array, Array]:
    """Frequencies, and (rows, segments, bins) spectra whose squares sum over segments to Welch's density."""
    count = (batch.n_times - length) // hop + 1
    segments = np.empty((batch.n_rows, count, length))
    _cut_segments(batch.x, hop, _hamming(length) / np.sqrt(batch.sfreq * count), segments)
    return _one_sided(segments, length, batch.sfreq)


@once_per_batch
def welch(batch: Batch, n_fft: int | None) -> tuple[Array, Array]:
    """Frequencies, and the density in µV²/Hz from Hamming-windowed segments that do not overlap."""
    length = segment_length(batch, n_fft)
    freqs, spectra = segment_spectra(batch, length, length)
    return freqs, _power(spectra)


@once_per_batch
def whole_spectrum(batch: Batch) -> tuple[Array, Array]:
    """Frequencies, and the (rows, 1, bins) spectrum of the tapered window, whose squares are in µV²."""
    length = next_fast_len(batch.n_times, real=True)
    tapered = centred(batch) * _tukey(batch.n_times, length)
    return _one_sided(tapered[:, None], length, batch.sfreq)


@once_per_batch
def periodogram(batch: Batch) -> tuple[Array, Array]:
    """Frequencies, and the power in each bin in µV²."""
    freqs, spectra = whole_spectrum(batch)
    return freqs, _power(spectra)


@lru_cache(maxsize=8)
def _hamming(n: int) -> Array:
    taper = np.hamming(n + 1)[:-1]
    return taper * np.sqrt(2 / (taper**2).sum())


@lru_cache(maxsize=8)
def _tukey(n: int, padded: int) -> Array:
    """Flat but for an eighth at each end: nearly every sample counts in full, and little power leaks."""
    from_edge = np.minimum(np.arange(n), n - np.arange(n)) / n
    taper = np.sin(np.pi / 2 * np.minimum(8 * from_edge, 1)) ** 2
    return taper * np.sqrt(2 / (padded * max((taper**2).sum(), 1)))


def _one_sided(tapered: Array, length: int, sfreq: float) -> tuple[Array, Array]:
    """The tapers double every bin's power to count its negative twin, which 0 Hz and Nyquist lack."""
    spectra = padded_rfft(tapered, length)
    spectra[..., 0] *= np.sqrt(0.5)
    if length % 2 == 0:
        spectra[..., -1] *= np.sqrt(0.5)
    return np.arange(length // 2 + 1) * (sfreq / length), spectra


def _power(spectra: Array) -> Array:
    power = np.zeros((len(spectra), spectra.shape[2]))
    _add_squares(spectra.view(np.float64), power)
    return power


@kernel
def _cut_segments(x: Array, hop: int, taper: Array, out: Array) -> None:
    length = len(taper)
    for row in range(len(x)):
        for index in range(out.shape[1]):
            segment = x[row, index * hop :]
            total = 0.0
            for t in range(length):
                total += segment[t] - segment[0]
            mean = segment[0] + total / length
            for t in range(length):
                out[row, index, t] = (segment[t] - mean) * taper[t]


@kernel
def _add_squares(parts: Array, out: Array) -> None:
    for row in range(len(out)):
        for segment in range(parts.shape[1]):
            for k in range(out.shape[1]):
                real, imaginary = parts[row, segment, 2 * k], parts[row, segment, 2 * k + 1]
                out[row, k] += real * real + imaginary * imaginary
