"""Whether a stretch of a channel holds EEG at all.

The rules read the samples as recorded: a filter would hide hum and a rail, and an average reference a dead channel.
They ask only what no EEG does, so that the largest seizure passes.
"""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np
from scipy import fft

from ictal.compiling import compiled
from ictal.eeg import montages
from ictal.eeg.preparation import MAINS_HZ, Preparation
from ictal.eeg.recording import Recording

FLAT_UV, LOUD_UV, IMPOSSIBLE_UV = 0.2, 300.0, 2500.0  # RMS about the linear trend
_HUM_SHARE = 0.8  # of the power
_HUM_RESIDUE_UV = 2.0
_BLOCK_VALUES = 2**21


class Fault(IntEnum):
    """Past ``LOUD``, which an artefact or a seizure can be, there is no EEG."""

    NONE = 0
    LOUD = 1
    MISSING = 2
    FLAT = 3
    RAILED = 4
    HUM = 5
    IMPOSSIBLE = 6


def recorded_rows(recording: Recording, preparation: Preparation) -> list[int]:
    """The recording's own channels, from which those of ``preparation`` are made."""
    average = preparation.montage == "average"
    return sorted(
        {row for name in preparation.channels for row in montages.terms(recording.ch_names, name, average) or ()}
    )


def window_faults(recording: Recording, rows: Sequence[int], starts: np.ndarray, window_s: float) -> np.ndarray:
    """The ``Fault`` of each window and channel, shaped (windows, rows). ``starts`` are sorted seconds."""
    length = max(1, int(window_s * recording.sfreq + 1e-6))
    origins = np.array(recording.segments)[:, 0]
    segment = origins.searchsorted(starts + 1e-6, "right") - 1
    firsts = np.array(recording.offsets)[segment] + np.round((starts - origins[segment]) * recording.sfreq).astype(int)
    firsts = np.clip(firsts, 0, max(recording.offsets[-1] - length, 0))
    # Windows that lie near each other are read together.
    blocks = firsts // max(_BLOCK_VALUES // len(rows), length) + np.cumsum(np.diff(firsts, prepend=0) > 4 * length)
    found = []
    for part in np.split(firsts, np.flatnonzero(np.diff(blocks)) + 1):
        signal = recording.source.read(int(part[0]), min(int(part[-1]) + length, recording.offsets[-1]), rows)
        found.append(faults(signal, part - part[0], min(length, signal.shape[1]), recording.sfreq))
    return np.concatenate(found)


def faults(signal: np.ndarray, firsts: np.ndarray, length: int, sfreq: float) -> np.ndarray:
    """The same for a ``signal`` (channels, times) in microvolts, and windows of ``length`` samples from ``firsts``."""
    # A tenth of a second holds whole cycles of either mains. Some multiple of it is nearly a whole number of samples.
    lags = sfreq / 10 * np.arange(1, 6)
    period = max(1, round(lags[np.abs(lags - lags.round()).argmin()]))
    rms, extreme, stuck, echo = _measure(np.ascontiguousarray(signal, float), firsts, length, period)
    suspects = np.argwhere(echo > 0.6)
    hum = np.zeros(rms.shape, dtype=bool)
    if len(suspects) and length >= sfreq:
        windows = np.lib.stride_tricks.sliding_window_view(signal, length, axis=1)
        hum[tuple(suspects.T)] = _is_hum(windows[suspects[:, 1], firsts[suspects[:, 0]]], sfreq)
    rules = {
        Fault.MISSING: ~np.isfinite(rms),
        Fault.FLAT: (rms < FLAT_UV) | (stuck > max(length / 2, 2)),
        Fault.RAILED: extreme > max(length / 2, 2),
        Fault.HUM: hum,
        Fault.IMPOSSIBLE: rms > IMPOSSIBLE_UV,
        Fault.LOUD: rms > LOUD_UV,
    }
    return np.select(list(rules.values()), list(rules), Fault.NONE).astype(np.uint8)


@compiled(fastmath={"reassoc", "contract"}, error_model="numpy")
def _measure(signal: np.ndarray, firsts: np.ndarray, length: int, period: int) -> np.ndarray:
    """Shaped (4, windows, channels): the RMS about the trend, the samples at the highest or lowest value, the longest
    run of one value, and the correlation of the slope with itself one ``period`` later."""
    out = np.zeros((4, len(firsts), len(signal)))
    for channel in range(len(signal)):
        for window, first in enumerate(firsts):
            x = signal[channel, first : first + length]
            total = tilt = squares = slopes = echo = 0.0
            for t in range(length):
                value = x[t] - x[0]
                total += value
                tilt += value * (t - (length - 1) / 2)
                squares += value * value
            squares -= total * total / length + 12 * tilt * tilt / max(length * (length * length - 1.0), 1.0)
            repeats = 0
            for t in range(length - 1):
                repeats += x[t + 1] == x[t]
            for t in range(length - 1 - period):
                slope = x[t + 1] - x[t]
                slopes += slope * slope
                echo += slope * (x[t + period + 1] - x[t + period])
            out[0, window, channel] = np.sqrt(abs(squares) / length)
            out[3, window, channel] = abs(echo) / (slopes + 1e-30)
            if 5 * repeats >= length:
                low, high, run, longest, extreme = x.min(), x.max(), 1, 1, 0
                for t in range(length):
                    run = run + 1 if t and x[t] == x[t - 1] else 1
                    longest = max(longest, run)
                    extreme += x[t] == low or x[t] == high
                out[1, window, channel], out[2, window, channel] = extreme, longest
    return out


def _is_hum(windows: np.ndarray, sfreq: float) -> np.ndarray:
    """Whether mains dominates each row, and what is left is too small for EEG or is white noise."""
    length = windows.shape[1]
    taper, hz = np.hanning(length + 2)[1:-1], fft.rfftfreq(length, 1 / sfreq)
    centred = (windows - windows.mean(axis=1, keepdims=True)) * taper
    with np.errstate(over="ignore", invalid="ignore"):
        power = 2 * np.abs(fft.rfft(centred.astype(np.float32))) ** 2 / (length * (taper**2).sum())
        # Too low a rate shows the mains at another frequency.
        lines = [abs(mains - sfreq * round(mains / sfreq)) for mains in MAINS_HZ]
        lines += [mains * multiple for mains in MAINS_HZ for multiple in range(2, 9)]
        mains = (np.abs(hz[:, None] - lines) <= max(1, 3 * sfreq / length)).any(axis=1)
        slow, fast = (power[:, ~mains & (hz >= low) & (hz < high)] for low, high in ((1, 13), (13, 45)))
        dominant = power[:, mains].sum(axis=1) > _HUM_SHARE * power[:, hz >= 1].sum(axis=1)
        white = slow.sum(axis=1) * fast.shape[1] < 2 * fast.sum(axis=1) * slow.shape[1]
        return dominant & (white | (slow.sum(axis=1) + fast.sum(axis=1) < _HUM_RESIDUE_UV**2))
