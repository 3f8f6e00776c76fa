"""One sample per recording: what all such inputs share, and the summary of its windows' features."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy import fft

from ictal import eeg, features
from ictal.cohorts import Cohort
from ictal.eeg import montages
from ictal.eeg.quality import FLAT_UV
from ictal.evaluation.samples import Samples
from ictal.inputs.base import EegInput, recordings_of
from ictal.inputs.faults import recording_verdict, window_verdicts
from ictal.inputs.windows import WindowFeatures
from ictal.parallel import parallel_map
from ictal.runs.cache import Cache

QUIET_SHARE = 0.8
_AT_ONCE = 200  # new recordings whose signals or features are held on disk together
_BANDS_HZ: tuple[tuple[float, float], ...] = ((1, 4), (4, 8), (8, 13), (13, 30), (30, 40))
_TRAIT_WINDOWS, _TRAIT_WINDOW_S = 24, 4.0


class RecordingInput(EegInput):
    @abstractmethod
    def minutes(self, recording: eeg.Recording, cache: Cache | None) -> tuple[pd.DataFrame, np.ndarray]:
        """The input for each minute as if it were a recording, and the minutes' starts and ends in seconds."""

    def in_parts(self, cohort: Cohort) -> Iterator[tuple[Cohort, Cache | None]]:
        for first in range(0, len(cohort.table), _AT_ONCE):
            with TemporaryDirectory(prefix="ictal-") as folder:  # a new patient's signal must not stay behind
                yield cohort.take(range(len(cohort.table))[first : first + _AT_ONCE]), Cache(Path(folder))

    def per_recording(self, x: pd.DataFrame, faults: Sequence[pd.DataFrame], cohort: Cohort) -> Samples:
        recordings = recordings_of(cohort)
        info = pd.DataFrame(map(recording_verdict, faults))
        info = info.assign(row=np.arange(len(x)), seconds=[recording.duration_s for recording in recordings])
        return Samples(x, info, traits=pd.DataFrame(parallel_map(partial(_traits, self.preparation), recordings)))


class RecordingSummary(WindowFeatures, RecordingInput):
    """The median of each feature and the mean covariance, without the loudest windows, which hold the artefacts."""

    kind = "recordings"

    def encode(self, cohort: Cohort, cache: Cache | None) -> Samples:
        made = parallel_map(partial(self._summary, cache), recordings_of(cohort), label="Computing features")
        summaries, faults = zip(*made, strict=True)
        return self.per_recording(pd.DataFrame(np.stack(summaries), columns=summaries[0].index), faults, cohort)

    def minutes(self, recording: eeg.Recording, cache: Cache | None) -> tuple[pd.DataFrame, np.ndarray]:
        starts = self.starts(recording)
        windows, faults = self.measured((recording, starts), cache)
        sound = window_verdicts(faults)["fault"].eq("").to_numpy(bool)
        minutes = [
            rows for rows in pd.Series(starts).groupby(starts // 60).indices.values() if sound[rows].mean() > 0.5
        ]
        x = np.array([_summarised(windows.iloc[rows], sound[rows]) for rows in minutes]).reshape(-1, windows.shape[1])
        spans = np.array([starts[rows[[0, -1]]] for rows in minutes]).reshape(-1, 2) + np.array([0, self.window_s])
        return pd.DataFrame(x, columns=windows.columns), spans

    def describe(self) -> str:
        return (
            f"{super().describe()} Each recording was summarised by the median over its windows (the mean, for "
            f"covariances), leaving out those without EEG and the loudest {1 - QUIET_SHARE:.0%}."
        )

    def _summary(self, cache: Cache | None, recording: eeg.Recording) -> tuple[pd.Series, pd.DataFrame]:
        windows, faults = self.measured((recording, self.starts(recording)), cache)
        return _summarised(windows, window_verdicts(faults)["fault"].eq("").to_numpy(bool)), faults


def _summarised(windows: pd.DataFrame, sound: np.ndarray) -> pd.Series:
    """Loudness is the total power on the diagonals of ``band_cov``."""
    covariance, diagonal = _covariances(tuple(windows.columns.tolist()))
    values = windows.to_numpy(dtype=np.float64)
    loudness = np.nansum(values[:, diagonal], axis=1)
    if (alive := loudness > 0).any():
        sound = sound & alive & (loudness <= np.quantile(loudness[alive], QUIET_SHARE))
    values = values[sound] if sound.any() else values
    summary = np.where(covariance, values.mean(axis=0), np.median(values, axis=0))
    if (gaps := np.isnan(summary)).any():  # skipping them is slow, and seldom needed
        rest = pd.DataFrame(values[:, gaps])
        summary[gaps] = np.where(covariance[gaps], rest.mean(), rest.median())
    return pd.Series(summary, index=windows.columns)


@lru_cache(maxsize=4)
def _covariances(columns: tuple[str, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Which columns hold a covariance, and which of those a channel's with itself."""
    parsed = [features.parse_column(column) for column in columns]
    covariance = np.array([bool(p and p[1] == "band_cov") for p in parsed])
    return covariance, covariance & np.array([bool(p and len(set(p[0])) == 1) for p in parsed])


def _traits(preparation: eeg.Preparation, recording: eeg.Recording) -> dict[str, float]:
    """A recording in a few numbers, from windows spread over it. Their names follow "more" and "less"."""
    recording = eeg.fitted(recording, preparation)
    hz, spectra = _spectra(recording)
    top = min(preparation.lowpass_hz or np.inf, 0.4 * preparation.sfreq)
    bands = [(low, high) for low, high in _BANDS_HZ if high <= top] or [(0, top)]
    within = (hz >= bands[0][0]) & (hz < bands[-1][1])
    hz, spectra = hz[within], spectra[:, :, within]
    average = preparation.montage == "average"
    sums = [montages.terms(recording.ch_names, name, average) or {} for name in preparation.channels]
    spectra = montages.derive(spectra.reshape(len(spectra), -1), sums, average).reshape(len(sums), -1, len(hz))
    power = np.stack([(np.abs(spectra[:, :, (hz >= low) & (hz < high)]) ** 2).sum(axis=2) for low, high in bands])
    logs = np.log(np.median(power, axis=2) + FLAT_UV**2)
    units = (spectra / (np.linalg.norm(spectra, axis=2, keepdims=True) + 1e-6)).transpose(1, 0, 2)
    likeness = np.median((units @ units.conj().transpose(0, 2, 1)).real, axis=0)
    names = [f"power at {low:g} to {high:g} Hz" for low, high in bands]
    names += [*(f"power on {name}" for name in preparation.channels), "likeness between channels"]
    values = [*logs.mean(axis=1), *(logs.mean(axis=0) - logs.mean()), 3 * np.abs(likeness).mean()]
    return dict(zip(names, map(float, values), strict=True))


def _spectra(recording: eeg.Recording) -> tuple[np.ndarray, np.ndarray]:
    """Frequencies, and spectra (channels, windows, frequencies) whose norm is the RMS. A hole counts as flat."""
    window_s = min(_TRAIT_WINDOW_S, max(end - start for start, end in recording.segments))
    starts, n = eeg.window_starts(recording, window_s), max(1, round(window_s * recording.sfreq) - 1)
    chosen = starts[np.unique(((np.arange(_TRAIT_WINDOWS) + 0.5) * len(starts) / _TRAIT_WINDOWS).astype(int))]
    windows = np.stack([recording.data(start, start + window_s)[:, :n] for start in chosen], axis=1)
    windows[~(np.abs(windows) < 1e9).all(axis=2)] = 0
    taper = np.hanning(n + 2)[1:-1]
    windows = (windows - windows.mean(axis=2, keepdims=True)) * (taper * np.sqrt(2 / n) / np.linalg.norm(taper))
    return fft.rfftfreq(n, 1 / recording.sfreq), fft.rfft(windows.astype(np.float32))
