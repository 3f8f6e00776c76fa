"""Filtering and resampling as one product in the frequency domain, a block at a time (overlap-save).

Every response is defined in hertz and seconds, so files at different rates come out alike.
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

import numpy as np

from ictal.eeg.preparation import CAUSAL_ORDER, Preparation

_NOTCH_HZ = 2.0  # wide, at half amplitude
_BLACKMAN = 5.0  # a kernel's length in seconds times its transition band in Hz
_DECAY = 14.0  # a recursive filter's memory ends where it has fallen to exp(-14), a millionth


@dataclass(frozen=True, eq=False)
class Plan:
    """A block of ``n_in`` samples becomes ``n_out``, of which ``hop`` are kept after the first ``lead``."""

    n_in: int
    n_out: int
    lead: int
    hop: int
    response: np.ndarray

    def apply(self, block: np.ndarray, shift: float) -> np.ndarray:
        """Filter (channels, n_in) float64, as if it began ``shift`` input samples later."""
        ratio, good = self.n_in / self.n_out, None
        if not usable(np.array([block.min(), block.max()])).all():
            # The filter sees the last good value held; the bad samples stay NaN, and no others become so.
            good = usable(block)
            held = np.maximum.accumulate(np.where(good, np.arange(self.n_in), good.argmax(axis=1)[:, None]), axis=1)
            block = np.take_along_axis(np.where(good, block, 0), held, axis=1)
        out = self._convolve(block, shift)
        # Rounding would turn a disconnected electrode's flat line into noise, whose features look real.
        before, after = self.lead * ratio, (self.n_out - self.hop - self.lead) * ratio
        probes = np.diff(block[:, :: max(1, int((before + after) / 5))]) == 0
        for row in np.flatnonzero((probes[:, :-2] & probes[:, 1:-1] & probes[:, 2:]).any(axis=1)):
            flat = np.flatnonzero(~self._near(np.diff(block[row], prepend=block[row, 0]) != 0, before, after))
            out[row, flat] = self._level * block[row, ((self.lead + flat) * ratio).astype(int)]
        if good is not None:
            half = max(0.5, ratio / 2)
            out[self._near(~good, half - shift, half + shift)] = np.nan
        return out

    @property
    def _level(self) -> float:
        """The gain at 0 Hz."""
        return round(float(self.response[0].real) / self.n_out)

    def _near(self, marked: np.ndarray, before: float, after: float) -> np.ndarray:
        """For each output sample, whether a marked input sample lies within this many of it."""
        counts = np.insert(np.cumsum(marked, axis=-1), 0, 0, axis=-1)
        centres = (self.lead + np.arange(self.hop)) * self.n_in / self.n_out
        low, high = (np.clip(np.ceil(centres + side), 0, self.n_in).astype(int) for side in (-before, after))
        return counts[..., high] > counts[..., low]

    def _convolve(self, block: np.ndarray, shift: float) -> np.ndarray:
        # Single precision is twice as fast, and exact enough once the offset is out of the way.
        offset = block[:, :1]
        centred = np.subtract(block, offset, out=np.empty(block.shape, np.float32), casting="same_kind")
        spectrum = np.fft.rfft(centred, norm="forward")[:, : len(self.response)]
        spectrum *= self.response
        if shift:
            spectrum *= np.exp(2j * np.pi * shift / self.n_in * np.arange(len(self.response))).astype("c8")
        kept = np.fft.irfft(spectrum, self.n_out)[:, self.lead : self.lead + self.hop]
        if self._level:
            kept += offset
        return kept


def usable(values: np.ndarray) -> np.ndarray:
    """Finite, and small enough to stay so in single precision."""
    return abs(values) < 1e25


def is_needed(preparation: Preparation, sfreq: float) -> bool:
    filters = preparation.highpass_hz or preparation.lowpass_hz or preparation.notches
    return bool(filters) or sfreq != preparation.sfreq


def plan(preparation: Preparation, sfreq: float, samples: int) -> Plan:
    """The blocks for a segment of ``samples`` at the preparation's rate; a short one gets a short block."""
    return _plan(preparation, sfreq, min(2**16, -(-samples // 512) * 512))


@lru_cache(maxsize=64)
def _plan(preparation: Preparation, sfreq: float, samples: int) -> Plan:
    before_s, after_s = _reach_s(preparation, sfreq)
    lead, trail = (math.ceil(reach * preparation.sfreq) + 2 for reach in (before_s, after_s))
    wanted = lead + trail + min(samples, max(4096, 5 * (lead + trail)))
    ratio = Fraction(sfreq / preparation.sfreq).limit_denominator(4 * wanted)
    if abs(ratio - sfreq / preparation.sfreq) * wanted > 0.05:
        ratio = Fraction(round(sfreq / preparation.sfreq * wanted), wanted)
    multiple = _smooth(-(-wanted // ratio.denominator))
    n_in, n_out = ratio.numerator * multiple, ratio.denominator * multiple
    response = _response(preparation, sfreq, n_in, min(n_in, n_out) // 2 + 1)
    return Plan(n_in, n_out, lead, n_out - lead - trail, (response * n_out).astype(np.complex64))


def _smooth(least: int) -> int:
    """The first length from ``least`` on that the FFT is fast for.

    SciPy's lengths would move the blocks' edges, and with them saved models' probabilities by up to 0.01.
    """
    return min(odd << max(0, math.ceil(math.log2(least / odd))) for odd in (1, 3, 5))


def _lowpass(preparation: Preparation, sfreq: float) -> tuple[float, float] | None:
    """Pass and stop edges of the FIR low-pass, which also keeps resampling from aliasing."""
    nyquist = min(sfreq, preparation.sfreq) / 2
    if (edge := preparation.lowpass_hz) and not preparation.butterworth_order:
        return edge, min(edge + max(edge / 4, 2), nyquist)
    return (0.9 * nyquist, nyquist) if sfreq != preparation.sfreq else None


def _highpass_width(edge: float) -> float:
    return min(edge, max(edge / 4, 2))


def _reach_s(preparation: Preparation, sfreq: float) -> tuple[float, float]:
    """How far an output sample depends on the past and on the future."""
    order, reaches = preparation.butterworth_order, [0.0]
    if preparation.notches:
        reaches.append(_DECAY / _NOTCH_HZ / 1.5 if preparation.causal else _BLACKMAN / _NOTCH_HZ)
    if preparation.highpass_hz and not (order or preparation.causal):
        reaches.append(_BLACKMAN / _highpass_width(preparation.highpass_hz) / 2)
    elif preparation.highpass_hz:
        reaches.append(_memory_s(preparation.highpass_hz, order or CAUSAL_ORDER, preparation.sfreq))
    if order and preparation.lowpass_hz:
        reaches.append(_memory_s(preparation.lowpass_hz, order, preparation.sfreq))
    edges = _lowpass(preparation, sfreq)
    half_s = _BLACKMAN / (edges[1] - edges[0]) / 2 if edges else 0.0
    return (max(reaches) + 2 * half_s, 0.0) if preparation.causal else (max(reaches) + half_s,) * 2


def _memory_s(edge: float, order: int, sfreq: float) -> float:
    slowest = 2 * np.pi * min(edge, sfreq / 2 - edge) * math.sin(np.pi / (2 * order))
    return _DECAY / slowest + 16 / sfreq


def _response(preparation: Preparation, sfreq: float, n: int, bins: int) -> np.ndarray:
    """The complex gain at the first ``bins`` frequencies of a block of ``n`` samples."""
    hz, order, causal = np.arange(bins) * sfreq / n, preparation.butterworth_order, preparation.causal
    seconds = np.fft.fftfreq(n, sfreq / n)

    def sinc(cutoff: float, width: float, centre: float = 0) -> np.ndarray:
        """A Blackman-windowed band of ``centre`` ± ``cutoff``, with a gain of exactly 1 at its centre."""
        phase = 2 * np.pi * np.clip(seconds * width / _BLACKMAN, -0.5, 0.5)
        kernel = np.sinc(2 * cutoff * seconds) * (0.42 + 0.5 * np.cos(phase) + 0.08 * np.cos(2 * phase))
        wave = np.cos(2 * np.pi * centre * seconds)
        return np.fft.rfft(kernel * wave / (kernel * wave**2).sum())[:bins].real

    def warped(frequency: float) -> np.ndarray:
        """The Laplace variable of the bilinear transform, in units of ``frequency``."""
        return 1j * np.tan(np.pi * hz / preparation.sfreq) / math.tan(np.pi * frequency / preparation.sfreq)

    def butterworth(edge: float, poles: int, high: bool) -> np.ndarray:
        s = warped(edge)
        roots = np.exp(1j * np.pi * (2 * np.arange(poles) + poles + 1) / (2 * poles))
        gain = np.prod([(s if high else 1) / (s - root) for root in roots], axis=0)
        return gain if causal else abs(gain) ** 2

    response = np.ones(bins, complex)
    for notch in preparation.notches:
        if causal:  # two biquads, each at half power where the zero-phase notch is at half amplitude
            s = warped(notch)
            width = 2 * np.pi * _NOTCH_HZ / preparation.sfreq / math.sin(2 * np.pi * notch / preparation.sfreq)
            response *= ((s**2 + 1) / (s**2 + width * s + 1)) ** 2
        elif notch < sfreq / 2:
            response *= 1 - sinc(_NOTCH_HZ / 2, _NOTCH_HZ / 2, notch)
    if order and preparation.lowpass_hz:
        response *= butterworth(preparation.lowpass_hz, order, high=False)
    if edges := _lowpass(preparation, sfreq):
        width = edges[1] - edges[0]
        response *= sinc(sum(edges) / 2, width)
        if causal:  # delayed by half its length, the kernel lies wholly in the past
            response *= np.exp(
                -1j * np.pi * hz * round(_BLACKMAN / width * preparation.sfreq / 2) * 2 / preparation.sfreq
            )
    if edge := preparation.highpass_hz:
        if order or causal:
            response *= butterworth(edge, order or CAUSAL_ORDER, high=True)
        else:
            response *= 1 - sinc(edge - _highpass_width(edge) / 2, _highpass_width(edge))
    response[0] = 0 if preparation.highpass_hz else 1
    return response
