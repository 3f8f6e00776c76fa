"""Features of a recording's windows: the model input of most tasks on EEG."""

from abc import abstractmethod
from functools import partial
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd

from ictal import eeg, features
from ictal.cohorts import Cohort
from ictal.errors import IctalError, counted
from ictal.evaluation.samples import Samples
from ictal.findings import Finding
from ictal.inputs.base import EegInput, FileInput, recordings_of
from ictal.inputs.faults import measure_faults, window_verdicts
from ictal.inputs.traits import quiet_traits
from ictal.parallel import parallel_map
from ictal.runs.cache import Cache, code_version, digest
from ictal.settings.features import FeatureSettings
from ictal.settings.signals import SignalSettings

WINDOW_S = 5.0
_WINDOWS_PER_JOB = 360
_ELECTRODES_FOR_AVERAGE = 8

Windows = tuple[eeg.Recording, np.ndarray]  # a recording, and its windows' starts in seconds


class WindowInput(FileInput):
    """One sample per window of a recording, or per row of a series."""

    window_s: float

    @abstractmethod
    def starts(self, recording: eeg.Recording) -> np.ndarray: ...

    @abstractmethod
    def encoded(self, cohort: Cohort, windows: pd.DataFrame, cache: Cache | None) -> Samples:
        """As ``encode``, for some of the ``windows``."""

    def windows(self, cohort: Cohort) -> pd.DataFrame:
        """Every window's ``row`` and ``start``, before any signal is read."""
        starts = list(map(self.starts, recordings_of(cohort)))
        return pd.DataFrame(
            {"row": np.repeat(range(len(starts)), list(map(len, starts))), "start": np.concatenate(starts)}
        )

    def encode(self, cohort: Cohort, cache: Cache | None) -> Samples:
        return self.encoded(cohort, self.windows(cohort), cache)

    def samples_at(self, cohort: Cohort, windows: pd.DataFrame, cache: Cache | None = None) -> Samples:
        """The samples of some of the ``windows``, with whatever is known of them. No other window is computed."""
        return self.completed(self.encoded(cohort, windows.reset_index(drop=True), cache), cohort)


class WindowFeatures(WindowInput, EegInput):
    """``pooling`` adds summaries over channels, or keeps ``only`` those, as it must where channels differ."""

    kind = "windows"
    averages_channels: ClassVar[bool] = False  # by itself, so that it needs no pooling
    features: tuple[str, ...]
    params: dict[str, dict[str, Any]] = {}
    pooling: Literal["none", "added", "only"] = "none"

    @classmethod
    def planned(
        cls,
        cohort: Cohort,
        signal: SignalSettings,
        wanted: FeatureSettings,
        *,
        default_features: tuple[str, ...] = ("standard",),
        signal_defaults: dict[str, Any] | None = None,
        **fields: Any,
    ) -> tuple[Self, list[Finding]]:
        """The input that the settings describe. A corpus of ready-cut segments gets one window per file."""
        preparation, findings = eeg.harmonise(recordings_of(cohort), signal, True, **signal_defaults or {})
        if preparation.own_channels and not cls.averages_channels:
            fields["pooling"] = "only"
            default_features = tuple(name for name in default_features if name != "band_cov")
        whole_s = min(recording.duration_s for recording in recordings_of(cohort))
        window_s = wanted.window or (whole_s if cohort.presegmented else WINDOW_S)
        names = features.resolve(list(wanted.features or default_features))
        made = cls(preparation=preparation, window_s=window_s, features=names, params=wanted.feature_params, **fields)
        return made, findings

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

    def measured(self, windows: Windows, cache: Cache | None = None) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The windows' features, in single precision, and their faults."""
        recording, starts = windows
        preparation = self.adapted(recording).preparation
        faults = partial(measure_faults, recording, preparation, starts, self.window_s)
        if cache is None:
            return self.table(windows), faults()
        recipe = preparation, self.window_s, self.features, self.params, self.pooling
        key = digest(
            recording.fingerprint(), starts.tolist(), recipe, code_version("eeg", "features", "inputs/windows.py")
        )
        return cache.table(key, partial(self.table, windows)), cache.table(f"{key}-faults", faults)

    def table(self, windows: Windows) -> pd.DataFrame:
        """The features alone."""
        return stacked(parallel_map(partial(self.adapted(windows[0])._extract, windows[0]), in_pieces(windows[1])))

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

    def chosen(self) -> dict[str, Any]:
        return super().chosen() | {"window": self.window_s, "features": self.features}

    def encoded(self, cohort: Cohort, windows: pd.DataFrame, cache: Cache | None) -> Samples:
        jobs = [(recordings_of(cohort)[row], starts.to_numpy()) for row, starts in windows.groupby("row")["start"]]
        made = parallel_map(partial(self.measured, cache=cache), jobs, label="Computing features")
        verdicts = pd.concat([window_verdicts(faults) for _, faults in made], ignore_index=True)
        made = [table for table, _ in made]
        x = stacked(made)
        # Leads that are bridged, and so alike, cancel in a montage.
        cancelled = (np.isnan(x.to_numpy()).mean(axis=1) > 0.5) & verdicts["fault"].eq("")
        verdicts["fault"] = verdicts["fault"].mask(cancelled, "flat in the model's montage")
        traits = pd.DataFrame(parallel_map(self._traits, [recording for recording, _ in jobs]))
        traits = traits.iloc[pd.factorize(windows["row"], sort=True)[0]]
        return Samples(x, pd.concat([windows, verdicts], axis=1), traits=traits)

    def _traits(self, recording: eeg.Recording) -> dict[str, float]:
        return quiet_traits(self.adapted(recording).preparation, recording)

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
        return stacked(tables)


def in_pieces(starts: np.ndarray) -> list[np.ndarray]:
    """A recording's windows, divided into jobs."""
    return np.array_split(starts, -(-len(starts) // _WINDOWS_PER_JOB))


def average_reference(cohort: Cohort, settings: SignalSettings) -> dict[str, Any]:
    """Signal defaults that take out the recording reference and its artefacts, given enough electrodes."""
    enough = [
        sum("-" not in name for name in settings.channels or recording.ch_names) >= _ELECTRODES_FOR_AVERAGE
        for recording in recordings_of(cohort)
    ]
    return {"montage": "average"} if settings.filter and 2 * sum(enough) > len(enough) else {}


def stacked(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """Concatenate, emptying ``tables`` on the way, so that a large cohort is in memory only once."""
    columns = tables[0].columns
    values = np.empty((sum(map(len, tables)), len(columns)), dtype=np.float32)
    end = len(values)
    while tables:
        part = tables.pop().to_numpy()
        values[end - len(part) : end] = part
        end -= len(part)
    return pd.DataFrame(values, columns=columns, copy=False)
