"""Simulated scalp EEG: a 1/f background and rhythms, with a fingerprint per person."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Self

import edfio
import numpy as np
from scipy import fft

from ictal.eeg import positions

CHANNELS = (
    *("Fp1", "Fp2", "F7", "F3", "Fz", "F4", "F8", "T7", "C3", "Cz"),
    *("C4", "T8", "P7", "P3", "Pz", "P4", "P8", "O1", "O2"),
)
_RANGE_UV = 3000.0


@dataclass(frozen=True)
class Person:
    """What stays the same in all of one person's EEG, and lets a model recognise them."""

    channels: tuple[str, ...]
    mixing: np.ndarray  # (channels, channels): gains, and the spread of sources to neighbouring electrodes
    slope: float  # power falls as 1 / f^slope
    alpha_hz: float
    alpha_uv: float
    theta_uv: float
    beta_uv: float

    @classmethod
    def draw(cls, rng: np.random.Generator, channels: tuple[str, ...] = CHANNELS) -> Self:
        near = np.array([field(channels, name, rng.uniform(0.3, 0.45)) for name in channels])
        gains = rng.lognormal(0, 0.2) * rng.lognormal(0, 0.12, len(channels))
        mixing = near * (gains / np.linalg.norm(near, axis=1))[:, None]
        amplitudes = rng.lognormal(np.log([12, 4, 3]), 0.35)
        return cls(channels, mixing, rng.uniform(1.1, 1.7), rng.normal(10, 0.8), *amplitudes.tolist())

    def eeg(self, rng: np.random.Generator, seconds: float, sfreq: float) -> np.ndarray:
        """Background activity in microvolts, shaped (channels, times)."""
        n = round(seconds * sfreq)
        shape = np.maximum(fft.rfftfreq(n, 1 / sfreq), 0.7) ** (-self.slope / 2)
        signal = 18 * self.mixing.astype(np.float32) @ _shaped_noise(rng, shape, n, len(self.channels))
        for centre, width, hz, spread_hz, uv in (
            ("O1", 0.8, self.alpha_hz, 0.6, self.alpha_uv),
            ("O2", 0.8, self.alpha_hz, 0.6, self.alpha_uv),
            ("Fz", 0.9, 6.0, 1.0, self.theta_uv),
            ("Cz", 0.9, 20.0, 3.0, self.beta_uv),
        ):
            signal += np.outer(uv * field(self.channels, centre, width), rhythm(rng, n, sfreq, hz, spread_hz))
        return signal


def field(channels: tuple[str, ...], centre: str, width: float) -> np.ndarray:
    """How strongly each channel sees a source under the electrode ``centre``; the head's radius is 1."""
    places = positions([*channels, centre])
    distances = np.linalg.norm(np.array([places[name] for name in channels]) - places[centre], axis=1)
    return np.exp(-((distances / width) ** 2)).astype(np.float32)


def rhythm(rng: np.random.Generator, n: int, sfreq: float, hz: float, spread_hz: float) -> np.ndarray:
    """``n`` samples of a waxing and waning oscillation, with an expected RMS of 1."""
    return _shaped_noise(rng, np.exp(-(((fft.rfftfreq(n, 1 / sfreq) - hz) / spread_hz) ** 2) / 2), n, 1)[0]


def write_edf(
    path: Path, signal: np.ndarray, sfreq: float, channels: tuple[str, ...], start: datetime | None = None
) -> None:
    """Write microvolts, shaped (channels, whole seconds), as an EDF file."""
    limits = (-_RANGE_UV, _RANGE_UV)
    signals = [
        edfio.EdfSignal(row, sfreq, label=f"EEG {name}", physical_dimension="uV", physical_range=limits)
        for name, row in zip(channels, np.clip(signal, *limits), strict=True)
    ]
    recording = edfio.Recording(startdate=start.date()) if start else None
    path.parent.mkdir(parents=True, exist_ok=True)
    edfio.Edf(signals, recording=recording, starttime=start.time() if start else None).write(path)


def _shaped_noise(rng: np.random.Generator, shape: np.ndarray, n: int, count: int) -> np.ndarray:
    spectrum = rng.standard_normal((count, len(shape), 2), dtype=np.float32).view(np.complex64)[..., 0]
    return fft.irfft(spectrum * (shape * n / (2 * np.linalg.norm(shape))).astype(np.float32), n)
