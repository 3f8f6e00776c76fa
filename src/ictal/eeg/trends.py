"""A whole recording at a glance: spectrograms, amplitude-integrated EEG, asymmetry and faults, in columns of time."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import fft

from ictal.eeg import montages, names, quality
from ictal.eeg.quality import Fault
from ictal.eeg.recording import Recording
from ictal.eeg.streaming import window_starts, windows
from ictal.eeg.traces import Filters, side_of

HZ = np.arange(1, 51) / 2
_COLUMNS = 1440
_WINDOW_S = 2.0
_ASYMMETRY = (HZ >= 1) & (HZ <= 20)
_AEEG = Filters(highpass_hz=2, lowpass_hz=15)
_AEEG_CHANNELS = ("C3-P3", "C4-P4")
_BLOCK_VALUES = 2**20
_FAULTS = {
    Fault.LOUD: "very large",
    Fault.MISSING: "missing",
    Fault.FLAT: "flat",
    Fault.RAILED: "at the amplifier's limits",
    Fault.HUM: "mains hum",
    Fault.IMPOSSIBLE: "too large for EEG",
}


@dataclass(frozen=True)
class Column:
    """``spectra`` (dB of µV²/Hz at ``HZ``) and ``aeeg`` (lower and upper margin, µV) have an entry for each side.

    ``asymmetry`` is (left - right) / (left + right), of the power from 1 to 20 Hz. ``bad`` is the share of the signal
    that holds no EEG, ``loud`` the share that is very large, and ``faults`` says where.
    """

    number: int
    spectra: list[list[int]]
    aeeg: list[list[float]]
    asymmetry: float | None
    bad: float
    loud: float
    faults: str


class Trends:
    """Every window counts, but for gaps. A column's spectrum is the mean over its windows and a side's channels."""

    def __init__(self, recording: Recording) -> None:
        self.recording, self.sides = recording, _sides(recording)
        self.window_s = min(_WINDOW_S, max(end - start for start, end in recording.segments))
        end_s = recording.segments[-1][1]
        self.step_s = max(min(self.window_s, end_s / 400), 0.25, 1 / recording.sfreq)
        self.column_s = self.step_s * np.ceil(end_s / _COLUMNS / self.step_s)
        self.aeeg_channels = tuple(
            next((name for name in own if name in _AEEG_CHANNELS), own[len(own) // 2]) for own in self.sides.values()
        )

    def columns(self) -> Iterator[Column]:
        starts = window_starts(self.recording, self.window_s, self.step_s)
        numbers = ((starts + self.window_s / 2 + 1e-6) // self.column_s).astype(int)
        per_column = len(self.recording.ch_names) * self.recording.sfreq * self.window_s * self.column_s / self.step_s
        blocks = numbers // max(1, int(_BLOCK_VALUES / per_column))
        for block in np.split(np.arange(len(starts)), np.flatnonzero(np.diff(blocks)) + 1):
            power, sizes = self._power(starts[block]), self._sizes(starts[block])
            faults = quality.window_faults(
                self.recording, range(len(self.recording.ch_names)), starts[block], self.window_s
            )
            for number in np.unique(numbers[block]).tolist():
                own = numbers[block] == number
                yield self._column(number, power[own].mean(axis=0), sizes[own], faults[own])

    def _column(self, number: int, power: np.ndarray, sizes: np.ndarray, faults: np.ndarray) -> Column:
        totals = power[:, _ASYMMETRY].sum(axis=1)
        lopsided = len(totals) == 2 and totals.sum() > 0
        worst = faults.max(axis=0)
        rows = np.flatnonzero(worst)
        named = [f"{self.recording.ch_names[row]} {_FAULTS[Fault(worst[row])]}" for row in rows[:4]]
        return Column(
            number,
            np.rint(10 * np.log10(power + 1e-6)).astype(int).tolist(),
            np.percentile(sizes, [10, 90], axis=(0, 2)).T.round(1).tolist(),
            round(float((totals[0] - totals[1]) / totals.sum()), 3) if lopsided else None,
            float(np.mean(faults > Fault.LOUD)),
            float(np.mean(faults == Fault.LOUD)),
            ", ".join(named) + (f" and {len(rows) - 4} more" if len(rows) > 4 else ""),
        )

    def _power(self, starts: np.ndarray) -> np.ndarray:
        """Shaped (windows, sides, HZ). A hole counts as flat."""
        sfreq, parts = self.recording.sfreq, []
        channels = tuple(name for own in self.sides.values() for name in own)
        for _, signal in windows(self.recording, Filters().preparation(channels, sfreq), self.window_s, starts):
            n = signal.shape[2]
            taper = np.hanning(n + 2)[1:-1].astype(np.float32)
            signal[~(np.abs(signal).max(axis=2) < 1e9)] = 0
            signal -= signal.mean(axis=2, keepdims=True)
            spectra = fft.rfft(signal * taper)[:, :, np.rint(HZ * n / sfreq).astype(int).clip(0, n // 2)]
            power = np.abs(spectra) ** 2 * (sfreq / 2 > HZ) * (2 / sfreq / (taper**2).sum())
            parts.append(power.reshape(len(power), len(self.sides), -1, len(HZ)).mean(axis=2))
        return np.concatenate(parts)

    def _sizes(self, starts: np.ndarray) -> np.ndarray:
        """From peak to peak at 2 to 15 Hz, in each half of a window: (windows, sides, 2)."""
        preparation, parts = _AEEG.preparation(self.aeeg_channels, self.recording.sfreq), []
        for _, signal in windows(self.recording, preparation, self.window_s, starts):
            half = -(-signal.shape[2] // 2)
            parts.append(np.stack([np.ptp(signal[..., :half], axis=2), np.ptp(signal[..., -half:], axis=2)], axis=2))
        return np.nan_to_num(np.concatenate(parts).astype(float), posinf=0)


def _sides(recording: Recording) -> dict[str, tuple[str, ...]]:
    """Channels that mirror each other, in bipolar pairs where there are any. Without sides, all channels as one."""
    pairs = [name for name in montages.PAIRS["bipolar"] if montages.terms(recording.ch_names, name)]
    for channels in (pairs, recording.ch_names):
        places = {(round(x, 3), round(y, 3)): name for name, (x, y) in names.positions(channels).items()}
        left = [(x, y) for (x, y), name in places.items() if side_of(name, recording) == "left" and (-x, y) in places]
        if left:
            return {"left": tuple(places[x, y] for x, y in left), "right": tuple(places[-x, y] for x, y in left)}
    return {"all": recording.ch_names}
