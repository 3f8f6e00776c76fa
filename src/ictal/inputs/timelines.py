"""Windows described without reference to particular channels, so that a model runs on any montage."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from ictal import eeg, features
from ictal.cohorts import Cohort
from ictal.cohorts.timeline import places, timelines, with_seizures_of
from ictal.eeg.names import pair
from ictal.errors import counted, listed
from ictal.evaluation.samples import Samples
from ictal.evaluation.timelines import in_order
from ictal.findings import Finding
from ictal.inputs.base import recordings_of
from ictal.inputs.faults import window_verdicts
from ictal.inputs.windows import WindowFeatures, WindowInput, Windows
from ictal.runs.cache import Cache
from ictal.settings.features import FeatureSettings
from ictal.settings.signals import SignalSettings

FEATURES = (
    *("rms", "ptp_amp", "skewness", "kurtosis", "line_length", "zero_crossings", "hjorth_mobility"),
    *("hjorth_complexity", "higuchi_fd", "katz_fd", "petrosian_fd", "decorr_time", "perm_entropy"),
    *("spect_entropy", "spect_edge_freq", "pow_freq_bands", "log_pow_freq_bands", "narrow_pow_bands"),
)
QUIET_SHARE = 0.3
RISE = "_rise"  # ends the name of a value that is taken against its baseline
_SUMMARIES = ("mean__", "min__", "max__")
_AMPLITUDES = ("rms", "std", "variance", "ptp_amp", "line_length", "hjorth_activity", "total_power")
_LOUDNESS = ("rms", "line_length")
_BASELINE_STEP_S = 60
_ENOUGH_PAIRS = 12
_MANY_MORE = 1.5  # a file with this many times the model's channels would be mostly unread


class TimelineInput(WindowInput):
    """Windows on each patient's clock, one every ``step_s`` or else end to end.

    With ``baseline_s``, values are also taken against the background within that time on either side.
    """

    step_s: float = 0
    baseline_s: float = 0

    @property
    def stride_s(self) -> float:
        return max(self.step_s, self.window_s)

    @property
    @abstractmethod
    def causal(self) -> bool:
        """Whether no window sees past its own end."""

    @abstractmethod
    def by_channel(self, recording: eeg.Recording, starts: np.ndarray) -> pd.DataFrame:
        """These windows' values before any pooling, in columns ``<channel>__<name>``."""

    @abstractmethod
    def against(self, windows: pd.DataFrame, background: pd.DataFrame) -> pd.DataFrame:
        """The model's columns for ``windows`` as ``by_channel`` gives them, with one such row as their baseline."""

    def usable(self, cohort: Cohort) -> Cohort:
        return with_seizures_of(cohort, super().usable(cohort))

    def windows(self, cohort: Cohort) -> pd.DataFrame:
        """With each window's ``timeline``, its ``time``, and the recorded time since the last that it ``covers``."""
        return on_timelines(super().windows(cohort), cohort, self.window_s, self.stride_s)

    def encode(self, cohort: Cohort, cache: Cache | None) -> Samples:
        """Causal windows carry their risk from one file into the next, so they need the files' order."""
        unordered = [line for line in timelines(cohort) if line.problem and self.causal]
        messages = (f"Each file of {line.name} was judged alone, because {line.problem}." for line in unordered)
        return super().encode(cohort, cache).noting(*(Finding("no_clock", message) for message in messages))


class PooledWindows(TimelineInput, WindowFeatures):
    """Each feature's mean, minimum and maximum over channels, with amplitudes as logarithms.

    With ``baseline_s``, the summaries are taken against the quietest windows within that time on either side,
    and the plain means are kept beside them. ``chosen_channels`` marks channels that the user named.
    """

    kind = "timeline"
    chosen_channels: bool = False

    @classmethod
    def at_rate(
        cls,
        cohort: Cohort,
        signal: SignalSettings,
        wanted: FeatureSettings,
        sfreq: float,
        causal: bool = False,
        **fields: Any,
    ) -> tuple[Self, list[Finding]]:
        """The input for a cohort, at ``sfreq`` or the cohort's own rate if that is lower."""
        own = eeg.harmonise(recordings_of(cohort), signal, pooled=True)[0]
        defaults: dict[str, Any] = {"causal": causal, "sfreq": min(sfreq, own.sfreq) if signal.filter else own.sfreq}
        for montage in () if signal.channels or own.own_channels else ("neonatal", "bipolar"):
            if _paired(recordings_of(cohort), own, montage):
                defaults["montage"] = montage
        if fields.get("baseline_s") and wanted.features:
            wanted = wanted.model_copy(update={"features": (*wanted.features, *_LOUDNESS)})
        fields |= {"pooling": "only", "chosen_channels": bool(signal.channels)}
        unsegmented = replace(cohort, presegmented=False)
        return cls.planned(unsegmented, signal, wanted, default_features=FEATURES, signal_defaults=defaults, **fields)

    def adapted(self, recording: eeg.Recording) -> Self:
        """This input, on the recording's own channels if it lacks the model's or has many more."""
        trained = self.preparation
        if trained.own_channels:
            return super().adapted(recording)
        supplied = eeg.can_supply(recording, trained)
        if supplied and (self.chosen_channels or len(recording.ch_names) < _MANY_MORE * len(trained.channels)):
            return self
        own = eeg.harmonise([recording], SignalSettings())[0]
        if trained.montage == "neonatal" or (trained.intracranial and trained.montage == "bipolar"):
            own = eeg.on_own_channels(trained, recording)
        elif all(map(pair, trained.channels)):
            own = _paired([recording], own) or own
        elif trained.montage == "average":
            own = eeg.harmonise([recording], SignalSettings(), montage="average")[0]
        if supplied and len(own.channels) < _MANY_MORE * len(trained.channels):
            return self
        preparation = trained.model_copy(update={"channels": own.channels, "montage": own.montage})
        return self.but(preparation=preparation)

    @property
    def causal(self) -> bool:
        return self.preparation.causal

    def usable(self, cohort: Cohort) -> Cohort:
        kept = super().usable(cohort)
        others: dict[tuple[str, ...], list[str]] = {}
        for path, recording in zip(kept.table["path"], recordings_of(kept), strict=True):
            if not self.preparation.own_channels and (own := self.adapted(recording)) is not self:
                others.setdefault(own.preparation.channels, []).append(path)
        usual = self.preparation.channels
        messages = (
            f"The model's usual channels are {listed(usual, 24)}. In {listed(paths, 3)} it read "
            f"{counted(len(channels), 'channel')} instead ({listed(channels, 24)}). It pools over channels, so "
            "this works, but its threshold may suit another montage less well."
            for channels, paths in others.items()
        )
        return kept.noting(*(Finding("other_montage", message) for message in messages))

    def starts(self, recording: eeg.Recording) -> np.ndarray:
        return eeg.window_starts(recording, self.window_s, self.stride_s)

    def measured(self, windows: Windows, cache: Cache | None = None) -> tuple[pd.DataFrame, pd.DataFrame]:
        pooled, faults = super().measured(windows, cache)
        summaries = _on_log_scale(pooled)
        summaries[window_verdicts(faults)["fault"] != ""] = np.nan  # and so no part of any baseline
        if not self.baseline_s:
            return summaries, faults
        loudness = summaries[[f"mean__{name}" for name in _LOUDNESS]].to_numpy().sum(axis=1)
        return _with_rises(
            summaries, quiet_baseline(summaries.to_numpy(), loudness, windows[1], self.baseline_s)
        ), faults

    def by_channel(self, recording: eeg.Recording, starts: np.ndarray) -> pd.DataFrame:
        return self.but(pooling="none").table((recording, starts))

    def against(self, windows: pd.DataFrame, background: pd.DataFrame) -> pd.DataFrame:
        summaries, baseline = (_on_log_scale(features.pool_channels(part)) for part in (windows, background))
        return _with_rises(summaries, baseline.to_numpy()) if self.baseline_s else summaries

    def describe(self) -> str:
        sentences = [super().describe()]
        if self.stride_s > self.window_s:
            sentences.append(f"One window was taken every {self.stride_s:g} s.")
        if self.baseline_s:
            sentences.append(
                f"The summaries were also taken against their median in the quietest {QUIET_SHARE:.0%} of the windows "
                f"within {self.baseline_s / 60:g} min on either side."
            )
        return " ".join(sentences)


def _on_log_scale(pooled: pd.DataFrame) -> pd.DataFrame:
    """The summaries that the model reads, with amplitudes as logarithms."""
    columns = pooled.columns[pooled.columns.str.startswith(_SUMMARIES)]
    values = pooled[columns].to_numpy(copy=True)
    amplitude = np.array([column.partition("__")[2] in _AMPLITUDES for column in columns.tolist()])
    values[:, amplitude] = np.log(np.where(values[:, amplitude] > 0, values[:, amplitude], np.nan))
    return pd.DataFrame(values, columns=columns)


def _with_rises(summaries: pd.DataFrame, baseline: np.ndarray) -> pd.DataFrame:
    return pd.concat([summaries.filter(regex="^mean__"), (summaries - baseline).add_suffix(RISE)], axis=1)


def on_timelines(windows: pd.DataFrame, cohort: Cohort, window_s: float, stride_s: float) -> pd.DataFrame:
    lines, rows = timelines(cohort), windows["row"].to_numpy()
    timeline, offset = places(lines)
    windows = windows.assign(timeline=timeline[rows], time=offset[rows] + windows["start"] + window_s)
    times, covers = windows["time"].to_numpy(), np.empty(len(windows))
    for line, own in zip(lines, in_order(windows), strict=True):
        began = line.recorded[line.recorded[:, 0].searchsorted(times[own] - window_s / 2) - 1, 0]
        covers[own] = np.minimum(times[own] - began, np.minimum(np.diff(times[own], prepend=-np.inf), 2 * stride_s))
    return windows.assign(covers=covers)


def spans_of(info: pd.DataFrame, window_s: float) -> np.ndarray:
    """Each window's start and end on its timeline."""
    return info["time"].to_numpy()[:, None] - np.array([window_s, 0])


def quiet_baseline(values: np.ndarray, loudness: np.ndarray, starts: np.ndarray, reach_s: float) -> np.ndarray:
    """For each row, the median of the quietest rows nearby. Past and future count alike, flat rows not at all."""
    baseline = np.full_like(values, np.nan)
    minutes, firsts = np.unique(starts // _BASELINE_STEP_S * _BASELINE_STEP_S, return_index=True)
    lows, highs = starts.searchsorted(minutes - reach_s), starts.searchsorted(minutes + _BASELINE_STEP_S + reach_s)
    for first, last, low, high in zip(firsts, [*firsts[1:], len(starts)], lows, highs, strict=True):
        near = loudness[low:high]
        count = int(np.ceil(QUIET_SHARE * np.isfinite(near).sum()))
        if count:
            quiet = np.sort(values[low + near.argsort(kind="stable")[:count]], axis=0)  # NaN sorts last
            baseline[first:last] = (quiet[(count - 1) // 2] + quiet[count // 2]) / 2
    return baseline


def _paired(
    recordings: Sequence[eeg.Recording], own: eeg.Preparation, montage: str = "bipolar"
) -> eeg.Preparation | None:
    """A montage of pairs, which no reference changes, if the files hold electrodes and it covers enough of them."""
    if all(map(pair, own.channels)):
        return None
    paired = eeg.harmonise(recordings, SignalSettings(), montage=montage)[0]
    enough = len(paired.channels) >= min(_ENOUGH_PAIRS, 0.75 * len(own.channels))
    covering = montage == "bipolar" or len(own.channels) <= len(paired.channels)
    return paired if paired.montage == montage and enough and covering else None
