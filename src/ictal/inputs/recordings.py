"""One sample per recording: what all such inputs share, and the summary of its windows' features."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from ictal import eeg, features
from ictal.cohorts import Cohort
from ictal.evaluation.samples import Samples
from ictal.inputs.base import EegInput, recordings_of
from ictal.inputs.faults import recording_verdict, window_verdicts
from ictal.inputs.traits import typical_traits
from ictal.inputs.windows import WindowFeatures
from ictal.parallel import parallel_map
from ictal.runs.cache import Cache

QUIET_SHARE = 0.8
_AT_ONCE = 200  # new recordings whose signals or features are held on disk together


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
        return Samples(
            x, info, traits=pd.DataFrame(parallel_map(partial(typical_traits, self.preparation), recordings))
        )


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
    """Loudness is the total power on the diagonals of ``band_cov``, or the mean amplitude of pooled channels."""
    covariance, diagonal = _covariances(tuple(windows.columns.tolist()))
    values = windows.to_numpy(dtype=np.float64)
    loudness = np.nansum(values[:, diagonal | (windows.columns == "mean__rms")], axis=1)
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
    covariance = np.array([bool(p and p[0] and p[1] == "band_cov") for p in parsed])
    return covariance, covariance & np.array([bool(p and len(set(p[0])) == 1) for p in parsed])
