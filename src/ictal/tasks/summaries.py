"""One sample per recording, summarised from its windows."""

from functools import lru_cache, partial

import numpy as np
import pandas as pd

from ictal import eeg, features
from ictal.cohorts import Cohort
from ictal.evaluation.samples import Samples
from ictal.parallel import parallel_map
from ictal.runs.cache import Cache
from ictal.tasks.windows import WindowFeatures, undefined_findings

QUIET_SHARE = 0.8


class RecordingSummary(WindowFeatures):
    """The median of each feature and the mean covariance, without the loudest windows, which hold the artefacts."""

    name = "recordings"

    def encode(self, cohort: Cohort, cache: Cache | None, starts: list[np.ndarray] | None = None) -> Samples:
        summaries = parallel_map(partial(self._summary, cache), cohort.recordings or (), label="Computing features")
        x = pd.DataFrame(np.stack(summaries), columns=summaries[0].index)
        findings = undefined_findings(x, cohort.table["path"].to_numpy(), "recording")
        return Samples(x, pd.DataFrame({"row": np.arange(len(x))}), findings=findings)

    def describe(self) -> str:
        return (
            f"{super().describe()} Each recording was summarised by the median over its windows (the mean, for "
            f"covariances), leaving out flat windows and the loudest {1 - QUIET_SHARE:.0%}."
        )

    def _summary(self, cache: Cache | None, recording: eeg.Recording) -> pd.Series:
        return summarise(self.table((recording, self.starts(recording)), cache))


def summarise(windows: pd.DataFrame) -> pd.Series:
    """Summarise window features. Loudness is the total power on the diagonals of ``band_cov``."""
    covariance, diagonal = _covariances(tuple(windows.columns.tolist()))
    values = windows.to_numpy(dtype=np.float64)
    loudness = np.nansum(values[:, diagonal], axis=1)
    if (alive := loudness > 0).any():
        values = values[alive & (loudness <= np.quantile(loudness[alive], QUIET_SHARE))]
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
