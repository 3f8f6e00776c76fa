"""Power in bands, in µV², from one periodogram of the whole window. A band excludes its upper edge."""

from itertools import pairwise

import numpy as np

from ictal.errors import IctalError
from ictal.features.batch import Array, Batch, Hertz, Named, once_per_batch
from ictal.features.fourier import CLINICAL_BANDS, Bands, band_sum, bins, named_bands, periodogram

_NARROW_BANDS = named_bands([0.5, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 14, 17, 20, 25, 30, 37, 45])


def abs_pow_freq_bands(batch: Batch, *, freq_bands: Bands = CLINICAL_BANDS) -> Named:
    bands = named_bands(freq_bands)
    return {name: _band_power(batch, low, high) for name, (low, high) in bands.items()}


def log_pow_freq_bands(batch: Batch, *, freq_bands: Bands = CLINICAL_BANDS) -> Named:
    powers = abs_pow_freq_bands(batch, freq_bands=freq_bands)
    return {name: np.log10(power) for name, power in powers.items()}


def narrow_pow_bands(batch: Batch, *, freq_bands: Bands = _NARROW_BANDS) -> Named:
    return log_pow_freq_bands(batch, freq_bands=freq_bands)


def narrow_pow_contrast(batch: Batch, *, freq_bands: Bands = _NARROW_BANDS) -> Named:
    """Each band's log power less that of the band before it: the spectrum's shape, whatever its level."""
    powers = narrow_pow_bands(batch, freq_bands=freq_bands)
    if len(powers) < 2:
        raise IctalError("narrow_pow_contrast compares neighbouring bands. Give it at least two in freq_bands.")
    return {name: powers[name] - powers[before] for before, name in pairwise(powers)}


def total_power(batch: Batch, *, fmin: Hertz = 0.5, fmax: Hertz = 45.0) -> Array:
    return _band_power(batch, fmin, fmax)


@once_per_batch
def _band_power(batch: Batch, low: float, high: float) -> Array:
    freqs, power = periodogram(batch)
    return band_sum(batch, power, bins(freqs, low, high))
