"""The shape of Welch's spectrum, as mne-features defines it. ``n_fft`` is the length of its segments."""

from typing import Annotated

import numpy as np
from annotated_types import MinLen

from ictal.features.batch import Array, Batch, Hertz, Named, Share, entropy_bits, slope
from ictal.features.fourier import WIDE_BANDS, Bands, SegmentLength, band_sum, bins, named_bands, welch


def pow_freq_bands(
    batch: Batch,
    *,
    freq_bands: Bands = WIDE_BANDS,
    normalize: bool = True,
    log: bool = False,
    n_fft: SegmentLength = None,
) -> Named:
    """Each band's share of the spectrum, both edges included; with ``log``, in decibels."""
    freqs, density = welch(batch, n_fft)
    total = density.sum(axis=1) if normalize else 1
    shares = {
        name: band_sum(batch, density, bins(freqs, *edges, closed=True)) / total
        for name, edges in named_bands(freq_bands).items()
    }
    return {name: 10 * np.log10(share) for name, share in shares.items()} if log else shares


def hjorth_mobility_spect(batch: Batch, *, normalize: bool = False, n_fft: SegmentLength = None) -> Array:
    """The spectrum's second moment."""
    return _moment(batch, 2, normalize, n_fft)


def hjorth_complexity_spect(batch: Batch, *, normalize: bool = False, n_fft: SegmentLength = None) -> Array:
    """The spectrum's fourth moment."""
    return _moment(batch, 4, normalize, n_fft)


def _moment(batch: Batch, order: int, normalize: bool, n_fft: int | None) -> Array:
    if batch.n_times < 2:
        return batch.undefined()
    freqs, density = welch(batch, n_fft)
    return (density * freqs**order).sum(axis=1) / (density.sum(axis=1) if normalize else 1)


def spect_entropy(batch: Batch, *, n_fft: SegmentLength = None) -> Array:
    """Shannon's entropy of the bins above 0 Hz, as shares of the whole spectrum."""
    _, density = welch(batch, n_fft)
    return batch.unless_flat(entropy_bits(density[:, 1:] / density.sum(axis=1, keepdims=True)))


def spect_edge_freq(
    batch: Batch,
    *,
    edge: Share | Annotated[list[Share], MinLen(1)] = 0.5,
    ref_freq: Hertz | None = None,
    n_fft: SegmentLength = None,
) -> Array | Named:
    """The lowest frequency by which the share ``edge`` of the power up to ``ref_freq`` is reached."""
    freqs, density = welch(batch, n_fft)
    stop = None if ref_freq is None else freqs.searchsorted(ref_freq) + 1
    running = density[:, :stop].cumsum(axis=1)

    def reach(share: float) -> Array:
        return np.where(running[:, -1] > 0, freqs[(running >= share * running[:, -1:]).argmax(axis=1)], np.nan)

    return {f"{100 * share:g}": reach(share) for share in edge} if isinstance(edge, list) else reach(edge)


def spect_slope(batch: Batch, *, fmin: Hertz = 0.1, fmax: Hertz = 50.0, n_fft: SegmentLength = None) -> Named:
    """The straight line through log10 density over log10 frequency, and how well it fits."""
    names = ("intercept", "slope", "mse", "r2")
    freqs, density = welch(batch, n_fft)
    band = bins(freqs, max(fmin, 1e-6), fmax, closed=True)
    if band.stop - band.start < 2:
        return dict.fromkeys(names, batch.undefined())
    x, y = np.log10(freqs[band]), np.log10(density[:, band])
    rise, level, spread = slope(x, y), y.mean(axis=1), y.var(axis=1)
    error = np.maximum(spread - rise**2 * x.var(), 0)
    return dict(zip(names, (level - rise * x.mean(), rise, error, 1 - error / spread), strict=True))
