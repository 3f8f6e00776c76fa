"""Features of the discrete wavelet transform's sub-bands.

``d1`` is the octave below the Nyquist frequency, ``d2`` the next, and ``approx`` what lies below the last.
Levels that the window is too short for are NaN, so the columns are the same for any length.
"""

from collections.abc import Callable
from functools import cache
from typing import Annotated

import numpy as np
import pywt
from annotated_types import Interval

from ictal.errors import choose
from ictal.features.batch import Array, Batch, Named, centred, kernel, once_per_batch

Levels = Annotated[int, Interval(ge=1, le=20)]


def wavelet_coef_energy(batch: Batch, *, wavelet_name: str = "db4", levels: Levels = 6) -> Named:
    """The sum of squares of each level's detail coefficients."""
    bands = _sub_bands(batch, wavelet_name, levels)
    return {
        name: batch.undefined() if band is None else _power_sums(band)[1]
        for name, band in bands.items()
        if name != "approx"
    }


def wavelet_stats(batch: Batch, *, wavelet_name: str = "db4", levels: Levels = 6) -> Named:
    """Each sub-band's size, and two measures of how much of it sits in a few large coefficients."""

    def statistics(_: str, band: Array) -> tuple[Array, ...]:
        size, squares, fourths = _power_sums(band) / band.shape[1]
        rms = np.sqrt(squares)
        return np.log10(rms), rms / size, np.log10(fourths / squares**2)

    return _each_band(batch, wavelet_name, levels, ("log_rms", "form_factor", "log_kurtosis"), statistics)


def teager_kaiser_energy(batch: Batch, *, wavelet_name: str = "db4", levels: Levels = 6) -> Named:
    """The mean and standard deviation of c[t]² - c[t-1] c[t+1] over each sub-band's coefficients."""

    def statistics(name: str, band: Array) -> tuple[Array, ...]:
        n = band.shape[1] - 2
        if n < 2:
            return batch.undefined(), batch.undefined()
        # The transform saw the centred signal; each level multiplies the missing mean by sqrt(2).
        gain = 2 ** (_depth(batch, wavelet_name, levels) / 2) if name == "approx" else 0
        out = np.empty((2, batch.n_rows))
        _teager_kaiser(band, gain * batch.mean, out)
        return out[0], np.sqrt(np.maximum(out[1], 0) / (n - 1))

    return _each_band(batch, wavelet_name, levels, ("mean", "std"), statistics)


def _each_band(
    batch: Batch, wavelet: str, levels: int, labels: tuple[str, ...], statistics: Callable[[str, Array], tuple]
) -> Named:
    named: Named = {}
    for name, band in _sub_bands(batch, wavelet, levels).items():
        values = [batch.undefined()] * len(labels) if band is None else statistics(name, band)
        named |= {f"{name}_{label}": value for label, value in zip(labels, values, strict=True)}
    return named


@cache
def _filters(name: str) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """The low-pass and high-pass taps, reversed. Tuples have a known length, so loops over them unroll."""
    choose("wavelet", name, dict.fromkeys(pywt.wavelist(kind="discrete")))
    wavelet = pywt.Wavelet(name)
    return tuple(wavelet.dec_lo[::-1]), tuple(wavelet.dec_hi[::-1])


def _depth(batch: Batch, wavelet: str, levels: int) -> int:
    return min(levels, pywt.dwt_max_level(batch.n_times, len(_filters(wavelet)[0])))


@once_per_batch
def _sub_bands(batch: Batch, wavelet: str, levels: int) -> dict[str, Array | None]:
    """The coefficients that ``pywt.wavedec`` gives for the centred signal."""
    low, high = _filters(wavelet)
    bands: dict[str, Array | None] = dict.fromkeys(f"d{level + 1}" for level in range(levels))
    rest = centred(batch)
    for level in range(_depth(batch, wavelet, levels)):
        n = (rest.shape[1] + len(low) - 1) // 2
        smooth, detail = np.empty((2, batch.n_rows, n))
        _split_octave(rest, low, high, np.empty(2 * n + len(low)), smooth, detail)
        rest, bands[f"d{level + 1}"] = smooth, detail
    return bands | {"approx": rest}


def _power_sums(band: Array) -> Array:
    """The sums of |c|, c² and c⁴."""
    sums = np.empty((3, len(band)))
    _sum_powers(band, sums)
    return sums


@kernel
def _split_octave(x: Array, low: tuple, high: tuple, padded: Array, smooth: Array, detail: Array) -> None:
    n, taps = x.shape[1], len(low)
    for row in range(len(x)):
        for t in range(n):
            padded[t + taps - 2] = x[row, t]
        for t in range(taps - 2):
            padded[taps - 3 - t] = x[row, t]
        for t in range(taps - 1):
            padded[n + taps - 2 + t] = x[row, n - 1 - t]
        for t in range(smooth.shape[1]):
            below = above = 0.0
            for tap in range(taps):
                below += low[tap] * padded[2 * t + tap]
                above += high[tap] * padded[2 * t + tap]
            smooth[row, t] = below
            detail[row, t] = above


@kernel
def _sum_powers(band: Array, out: Array) -> None:
    for row in range(len(band)):
        size = squares = fourths = 0.0
        for t in range(band.shape[1]):
            square = band[row, t] * band[row, t]
            size += abs(band[row, t])
            squares += square
            fourths += square * square
        out[0, row] = size
        out[1, row] = squares
        out[2, row] = fourths


@kernel
def _teager_kaiser(band: Array, offsets: Array, out: Array) -> None:
    n = band.shape[1] - 2
    for row in range(len(band)):
        total = squares = 0.0
        for t in range(n):
            before, now, after = band[row, t], band[row, t + 1], band[row, t + 2]
            energy = now * now - before * after + offsets[row] * (2 * now - before - after)
            total += energy
            squares += energy * energy
        out[0, row] = total / n
        out[1, row] = squares - total * total / n
