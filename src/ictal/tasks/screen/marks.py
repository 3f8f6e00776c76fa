"""Whether a recording can be judged at all: is it too poor, or unlike what the model learned from?

Both rest on a few windows spread over the recording, and neither depends on the model or the labels.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import pandas as pd
from pydantic import BaseModel
from scipy import fft
from sklearn.covariance import ledoit_wolf

from ictal import eeg
from ictal.eeg import montages
from ictal.errors import listed
from ictal.parallel import parallel_map

POOR, UNLIKE = "too poor to judge", "unlike the training data"
FLAT_UV, LOUD_UV = 0.2, 300.0  # RMS within the bands
FEWEST = 10  # recordings that it takes to say what is usual
_BANDS_HZ: tuple[tuple[float, float], ...] = ((1, 4), (4, 8), (8, 13), (13, 30), (30, 40))
_WINDOWS, _WINDOW_S = 24, 4.0
_MARGIN = 1.4  # beyond the distance that 19 of 20 training recordings keep


@dataclass(frozen=True)
class Profile:
    """``bad`` is (windows, recorded channels). ``traits`` are named to follow "much more" and "much less"."""

    seconds: float
    bad: pd.DataFrame
    traits: pd.Series


def profiles(recordings: Sequence[eeg.Recording], preparation: eeg.Preparation) -> list[Profile]:
    return parallel_map(partial(_profile, preparation), recordings)


class Usual(BaseModel):
    """What the training recordings were like, as averages that describe no single one. Saved with the model."""

    least_s: float
    unused: list[str]  # channels that were bad in most recordings, such as a reference stored as zeros
    centre: list[float] = []
    scale: list[float] = []
    precision: list[list[float]] = []
    limit: float | None = None

    @classmethod
    def of(cls, training: Sequence[Profile]) -> Self:
        shares = pd.DataFrame([profile.bad.mean() > 0.5 for profile in training], dtype=float).mean()
        seconds = float(np.median([profile.seconds for profile in training]))
        usual = cls(least_s=min(30, seconds / 2), unused=sorted(shares.index[shares > 0.5]))
        traits = np.array([profile.traits for profile in training if not usual._fault(profile)])
        if len(traits) < FEWEST:
            return usual
        # Recordings lie closer to a centre that they helped to find, so the limit comes from held-out ones.
        folds = np.arange(len(traits)) % 5
        distances = np.concatenate([_distances(traits[folds == k], *_spread(traits[folds != k])) for k in range(5)])
        fields = dict(zip(("centre", "scale", "precision"), (part.tolist() for part in _spread(traits)), strict=True))
        return usual.model_copy(update=fields | {"limit": _MARGIN * float(np.quantile(distances, 0.95))})

    def mark(self, profile: Profile) -> tuple[str, str]:
        """``POOR`` or ``UNLIKE`` with the reason, or two empty strings."""
        if fault := self._fault(profile):
            return POOR, fault
        spread = [np.array(part) for part in (self.centre, self.scale, self.precision)]
        if self.limit is None or _distances(profile.traits.to_numpy()[None], *spread)[0] <= self.limit:
            return "", ""
        scores = (profile.traits - spread[0]) / spread[1]
        trait = scores.abs().idxmax()
        return UNLIKE, f"above all, {'more' if scores[trait] > 0 else 'less'} {trait}"

    def _fault(self, profile: Profile) -> str:
        bad = profile.bad.drop(columns=self.unused, errors="ignore")
        if profile.seconds < self.least_s:
            return f"only {profile.seconds:.3g} s long"
        if (spoilt := (bad.mean(axis=1) > 0.25).mean()) >= 0.5:
            return f"flat, missing or far too large in {spoilt:.0%} of the time sampled"
        if (dead := bad.columns[bad.mean() >= 0.5]).size:
            return f"flat, missing or far too large on {listed(dead)}"
        return ""


def _profile(preparation: eeg.Preparation, recording: eeg.Recording) -> Profile:
    recording = eeg.fitted(recording, preparation)
    hz, spectra = _spectra(recording)
    top = min(preparation.lowpass_hz or np.inf, 0.4 * preparation.sfreq)
    bands = [(low, high) for low, high in _BANDS_HZ if high <= top] or [(0, top)]
    within = (hz >= bands[0][0]) & (hz < bands[-1][1])
    hz, spectra = hz[within], spectra[:, :, within]
    average = preparation.montage == "average"
    sums = [montages.terms(recording.ch_names, name, average) or {} for name in preparation.channels]
    # Quality is judged on the channels as recorded: a new reference would hide a flat one.
    used = sorted({row for terms in sums for row in terms})
    rms = np.linalg.norm(spectra[used], axis=2).T
    bad = pd.DataFrame((rms < FLAT_UV) | (rms > LOUD_UV), columns=[recording.ch_names[row] for row in used])
    spectra = montages.derive(spectra.reshape(len(spectra), -1), sums, average).reshape(len(sums), len(bad), -1)
    power = np.stack([(np.abs(spectra[:, :, (hz >= low) & (hz < high)]) ** 2).sum(axis=2) for low, high in bands])
    logs = np.log(np.median(power, axis=2) + FLAT_UV**2)
    units = (spectra / (np.linalg.norm(spectra, axis=2, keepdims=True) + 1e-6)).transpose(1, 0, 2)
    likeness = np.median((units @ units.conj().transpose(0, 2, 1)).real, axis=0)
    names = [f"power at {low:g} to {high:g} Hz" for low, high in bands]
    names += [*(f"power on {name}" for name in preparation.channels), "likeness between channels"]
    values = [*logs.mean(axis=1), *(logs.mean(axis=0) - logs.mean()), 3 * np.abs(likeness).mean()]
    return Profile(recording.duration_s, bad, pd.Series(values, names, dtype=float))


def _spectra(recording: eeg.Recording) -> tuple[np.ndarray, np.ndarray]:
    """Frequencies, and spectra (channels, windows, frequencies) whose norm is the RMS. A hole counts as flat."""
    window_s = min(_WINDOW_S, max(end - start for start, end in recording.segments))
    starts, n = eeg.window_starts(recording, window_s), max(1, round(window_s * recording.sfreq) - 1)
    chosen = starts[np.unique(((np.arange(_WINDOWS) + 0.5) * len(starts) / _WINDOWS).astype(int))]
    windows = np.stack([recording.data(start, start + window_s)[:, :n] for start in chosen], axis=1)
    windows[~(np.abs(windows) < 1e9).all(axis=2)] = 0
    taper = np.hanning(n + 2)[1:-1]
    windows = (windows - windows.mean(axis=2, keepdims=True)) * (taper * np.sqrt(2 / n) / np.linalg.norm(taper))
    return fft.rfftfreq(n, 1 / recording.sfreq), fft.rfft(windows.astype(np.float32))


def _spread(traits: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Centre, scale and precision. Shrinkage keeps the last sound with more channels than recordings."""
    centre, scale = traits.mean(axis=0), np.maximum(traits.std(axis=0), 0.05)
    covariance = ledoit_wolf((traits - centre) / scale)[0]
    return centre, scale, np.linalg.inv(covariance + 0.01 * np.eye(len(centre)))


def _distances(traits: np.ndarray, centre: np.ndarray, scale: np.ndarray, precision: np.ndarray) -> np.ndarray:
    """Mahalanobis's."""
    scores = (traits - centre) / scale
    return np.sqrt((scores @ precision * scores).sum(axis=1))
