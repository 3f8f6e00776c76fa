"""Features of a recording's windows: the model input of most tasks on EEG."""

from functools import partial
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field

from ictal import eeg, features
from ictal.cohorts import Cohort
from ictal.errors import IctalError, counted, listed
from ictal.evaluation.samples import Samples
from ictal.findings import Finding
from ictal.parallel import parallel_map
from ictal.runs.cache import Cache, code_version, digest
from ictal.settings import Settings
from ictal.tasks.inputs import EegInput

WINDOW_S = 5.0
_WINDOWS_PER_JOB = 360
_ELECTRODES_FOR_AVERAGE = 8


class WindowFeatures(EegInput):
    """One sample per window. ``pooling`` adds summaries over channels, or keeps ``only`` those."""

    name = "windows"

    window_s: float
    features: tuple[str, ...]
    params: dict[str, dict[str, Any]] = Field(default_factory=dict)
    pooling: Literal["none", "added", "only"] = "none"

    @classmethod
    def of(
        cls,
        cohort: Cohort,
        settings: Settings,
        *,
        default_features: tuple[str, ...] = ("standard",),
        signal_defaults: dict[str, Any] | None = None,
        **fields: Any,
    ) -> tuple[Self, list[Finding]]:
        """The input that the settings describe. A corpus of ready-cut segments gets one window per file."""
        if cohort.recordings is None:
            raise IctalError(f"{cohort.source} has no `path` column, and this needs EEG recordings.")
        preparation, findings = eeg.harmonise(cohort.recordings, settings, **signal_defaults or {})
        whole = min(recording.duration_s for recording in cohort.recordings)
        made = cls(
            preparation=preparation,
            window_s=settings.window or (whole if cohort.presegmented else WINDOW_S),
            features=features.resolve(list(settings.features or default_features)),
            params=settings.feature_params,
            **fields,
        )
        return made, list(findings)

    def check(self, recording: eeg.Recording) -> None:
        super().check(recording)
        if not len(self.starts(recording)):
            longest = max(end - start for start, end in recording.segments)
            raise IctalError(
                f"{recording.path} has {longest:g} s of unbroken EEG, less than one window of {self.window_s:g} s. "
                "Use a longer recording, or a study with a shorter --window."
            )

    def starts(self, recording: eeg.Recording) -> np.ndarray:
        return eeg.window_starts(recording, self.window_s)

    def encode(self, cohort: Cohort, cache: Cache | None, starts: list[np.ndarray] | None = None) -> Samples:
        """``starts`` picks each recording's windows; by default all are taken."""
        recordings = cohort.recordings or ()
        starts = [self.starts(recording) for recording in recordings] if starts is None else starts
        jobs = [(recording, part) for recording, part in zip(recordings, starts, strict=True) if len(part)]
        tables = parallel_map(partial(self.table, cache=cache), jobs, label="Computing features")
        rows = np.repeat(np.arange(len(starts)), [len(part) for part in starts])
        x = _stacked(tables)
        info = pd.DataFrame({"row": rows, "start": np.concatenate(starts)})
        return Samples(x, info, findings=undefined_findings(x, cohort.table["path"].to_numpy()[rows], "window"))

    def table(self, job: tuple[eeg.Recording, np.ndarray], cache: Cache | None = None) -> pd.DataFrame:
        """The features of a recording's windows at the given starts, in single precision."""
        recording, starts = job

        def compute() -> pd.DataFrame:
            return _stacked(parallel_map(partial(self._extract, recording), in_pieces(starts)))

        if cache is None:
            return compute()
        recipe = self.model_dump(mode="json", include=set(WindowFeatures.model_fields) - {"covariates"})
        code = code_version("eeg", "features", "tasks/windows.py")
        return cache.table(digest(recording.fingerprint(), starts.tolist(), recipe, code), compute)

    def describe(self) -> str:
        pooling = {
            "none": "",
            "added": ", to which their summaries over channels were added",
            "only": ", which were then summarised over channels",
        }[self.pooling]
        return (
            f"{self.preparation.describe()} Non-overlapping windows of {self.window_s:.4g} s were described by "
            f"{counted(len(self.features), 'feature')} ({', '.join(map(features.describe, self.features))}){pooling}."
        )

    def _extract(self, recording: eeg.Recording, starts: np.ndarray) -> pd.DataFrame:
        channels, tables = self.preparation.channels, []
        for _, windows in eeg.windows(recording, self.preparation, self.window_s, starts):
            table = features.extract(
                windows, self.preparation.sfreq, features=self.features, ch_names=channels, params=self.params
            )
            if self.pooling == "only":
                table = features.pool_channels(table)
            elif self.pooling == "added" and len(channels) > 1:
                table = pd.concat([table, features.pool_channels(table)], axis=1)
            tables.append(table)
        return _stacked(tables)


def in_pieces(starts: np.ndarray) -> list[np.ndarray]:
    """A recording's windows, divided into jobs."""
    return np.array_split(starts, -(-len(starts) // _WINDOWS_PER_JOB))


def average_reference(cohort: Cohort, settings: Settings) -> dict[str, Any]:
    """Signal defaults that take out the recording reference and its artefacts, given enough electrodes."""
    enough = [
        sum("-" not in name for name in settings.channels or recording.ch_names) >= _ELECTRODES_FOR_AVERAGE
        for recording in cohort.recordings or ()
    ]
    return {"montage": "average"} if settings.filter and 2 * sum(enough) > len(enough) else {}


def undefined_findings(x: pd.DataFrame, paths: np.ndarray, noun: str) -> tuple[Finding, ...]:
    """Count the samples whose signal left features undefined, though other samples have them."""
    missing = np.isnan(x.to_numpy())
    affected = missing.sum(axis=1) > missing.all(axis=0).sum() * (not missing.mean() > 0.5)
    if not affected.any():
        return ()
    message = (
        f"Flat or non-finite signal left some features undefined in {counted(int(affected.sum()), noun)}, of "
        f"{listed(pd.unique(paths[affected]))}. The model took the training median in their place."
    )
    return (Finding("undefined_features", message),)


def _stacked(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """Concatenate, emptying ``tables`` on the way, so that a large cohort is in memory only once."""
    columns = tables[0].columns
    values = np.empty((sum(map(len, tables)), len(columns)), dtype=np.float32)
    end = len(values)
    while tables:
        part = tables.pop().to_numpy()
        values[end - len(part) : end] = part
        end -= len(part)
    return pd.DataFrame(values, columns=columns, copy=False)
