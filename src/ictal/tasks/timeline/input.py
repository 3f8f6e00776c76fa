"""Windows described without reference to particular channels, so that a model runs on any montage."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from ictal import eeg
from ictal.cohorts import Cohort
from ictal.cohorts.timeline import Timeline, places, with_seizures_of
from ictal.eeg.names import pair
from ictal.errors import counted, listed
from ictal.evaluation.samples import Samples
from ictal.findings import Finding
from ictal.runs.cache import Cache
from ictal.settings import Settings, make_settings
from ictal.tasks.windows import WindowFeatures

FEATURES = (
    *("rms", "ptp_amp", "skewness", "kurtosis", "line_length", "zero_crossings", "hjorth_mobility"),
    *("hjorth_complexity", "higuchi_fd", "katz_fd", "petrosian_fd", "decorr_time", "perm_entropy"),
    *("spect_entropy", "spect_edge_freq", "pow_freq_bands", "log_pow_freq_bands", "narrow_pow_bands"),
)
QUIET_SHARE = 0.3
_SUMMARIES = ("mean__", "min__", "max__")
_AMPLITUDES = ("rms", "std", "variance", "ptp_amp", "line_length", "hjorth_activity", "total_power")
_LOUDNESS = ("rms", "line_length")
_BASELINE_STEP_S = 60
_ENOUGH_PAIRS = 12
_MANY_MORE = 1.5  # a file with this many times the model's channels would be mostly unread


class PooledWindows(WindowFeatures):
    """Each feature's mean, minimum and maximum over channels, with amplitudes as logarithms.

    With ``baseline_s``, the summaries are taken against the quietest windows within that time on either side,
    and the plain means are kept beside them. ``chosen_channels`` marks channels that the user named.
    """

    name = "timeline"

    step_s: float = 0
    baseline_s: float = 0
    chosen_channels: bool = False

    @classmethod
    def at_rate(
        cls, cohort: Cohort, settings: Settings, sfreq: float, *, causal: bool = False, **fields: Any
    ) -> tuple[Self, list[Finding]]:
        """The input for a cohort, at ``sfreq`` or the cohort's own rate if that is lower."""
        recordings = cohort.recordings or ()
        defaults: dict[str, Any] = {"causal": causal}
        own = eeg.harmonise(recordings, settings)[0]
        defaults["sfreq"] = min(sfreq, own.sfreq) if settings.filter else own.sfreq
        if not settings.channels and _paired(recordings, own):
            defaults["montage"] = "bipolar"
        if fields.get("baseline_s") and settings.features:
            settings = settings.model_copy(update={"features": (*settings.features, *_LOUDNESS)})
        fields |= {"pooling": "only", "chosen_channels": bool(settings.channels)}
        return cls.of(
            replace(cohort, presegmented=False), settings, default_features=FEATURES, signal_defaults=defaults, **fields
        )

    def adapted(self, recording: eeg.Recording) -> Self:
        """This input, on the recording's own channels if it lacks the model's or has many more."""
        trained = self.preparation
        supplied = eeg.can_supply(recording, trained)
        if supplied and (self.chosen_channels or len(recording.ch_names) < _MANY_MORE * len(trained.channels)):
            return self
        own = eeg.harmonise([recording], make_settings())[0]
        if all(map(pair, trained.channels)):
            own = _paired([recording], own) or own
        elif trained.montage == "average":
            own = eeg.harmonise([recording], make_settings(), montage="average")[0]
        if supplied and len(own.channels) < _MANY_MORE * len(trained.channels):
            return self
        preparation = trained.model_copy(update={"channels": own.channels, "montage": own.montage})
        return self.model_copy(update={"preparation": preparation})

    def check(self, recording: eeg.Recording) -> None:
        WindowFeatures.check(self.adapted(recording), recording)

    def usable(self, cohort: Cohort) -> Cohort:
        kept = with_seizures_of(cohort, super().usable(cohort))
        others: dict[tuple[str, ...], list[str]] = {}
        for path, recording in zip(kept.table["path"], kept.recordings or (), strict=True):
            if (own := self.adapted(recording)) is not self:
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

    @property
    def stride_s(self) -> float:
        return max(self.step_s, self.window_s)

    def table(self, job: tuple[eeg.Recording, np.ndarray], cache: Cache | None = None) -> pd.DataFrame:
        recording, starts = job
        pooled = WindowFeatures.table(self.adapted(recording), job, cache)
        columns = pooled.columns[pooled.columns.str.startswith(_SUMMARIES)]
        values = pooled[columns].to_numpy(copy=True)
        amplitude = columns.str.partition("__").get_level_values(2).isin(_AMPLITUDES)
        values[:, amplitude] = np.log(np.where(values[:, amplitude] > 0, values[:, amplitude], np.nan))
        if not self.baseline_s:
            return pd.DataFrame(values, columns=columns)
        loudness = values[:, columns.get_indexer([f"mean__{name}" for name in _LOUDNESS])].sum(axis=1)
        rises = values - quiet_baseline(values, loudness, starts, self.baseline_s)
        means = columns.str.startswith("mean__")
        return pd.DataFrame(np.hstack([values[:, means], rises]), columns=[*columns[means], *columns + "_rise"])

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


def placed(input: WindowFeatures, cohort: Cohort, lines: list[Timeline]) -> pd.DataFrame:
    """Every window's ``row``, ``start``, ``timeline`` and ``time``, before any signal is read."""
    timeline, offset = places(lines)
    starts = [input.starts(recording) for recording in cohort.recordings or ()]
    row, start = np.repeat(np.arange(len(starts)), list(map(len, starts))), np.concatenate(starts)
    time = offset[row] + start + input.window_s
    return pd.DataFrame({"row": row, "start": start, "timeline": timeline[row], "time": time})


def spans_of(info: pd.DataFrame, window_s: float) -> np.ndarray:
    """Each window's start and end on its timeline."""
    return info["time"].to_numpy()[:, None] - np.array([window_s, 0])


def computed(input: WindowFeatures, cohort: Cohort, info: pd.DataFrame, cache: Cache | None = None) -> Samples:
    """The samples of some of the ``placed`` windows. No other window is computed."""
    starts = np.split(info["start"].to_numpy(), info["row"].searchsorted(np.arange(1, len(cohort.table))))
    samples = input.encode(cohort, cache, starts)
    return input.identified(replace(samples, info=info.reset_index(drop=True)), cohort)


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


def _paired(recordings: Sequence[eeg.Recording], own: eeg.Preparation) -> eeg.Preparation | None:
    """The bipolar montage, which no reference changes, if the files hold electrodes and it covers enough of them."""
    if all(map(pair, own.channels)):
        return None
    paired = eeg.harmonise(recordings, make_settings(), montage="bipolar")[0]
    enough = len(paired.channels) >= min(_ENOUGH_PAIRS, 0.75 * len(own.channels))
    return paired if paired.montage == "bipolar" and enough else None
