"""A patient's EEG as model input: the features of a minute of each state."""

from dataclasses import asdict, dataclass
from functools import lru_cache, partial
from typing import Any

import numpy as np
import pandas as pd

from ictal import eeg, features
from ictal.cohorts import Cohort
from ictal.eeg.cleanest import RULES, Excerpt, cleanest
from ictal.errors import IctalError, counted, listed
from ictal.evaluation.samples import Samples
from ictal.findings import Finding
from ictal.inputs.base import recordings_of
from ictal.inputs.columns import ANY_STATE
from ictal.inputs.faults import recording_verdict, window_verdicts
from ictal.inputs.patients import as_patients, given_intervals, people, row_states
from ictal.inputs.windows import WindowFeatures
from ictal.parallel import parallel_map
from ictal.runs.cache import Cache, code_version, digest
from ictal.settings.reading import ReadingSettings

_POWERS = ("abs_pow_freq_bands", "total_power", "hjorth_activity")
_MUCH_ARTEFACT = 0.2

Interval = tuple[float, float]
Job = tuple[eeg.Recording, tuple[Interval, ...], Interval | None]


@dataclass(frozen=True)
class UsedExcerpt:
    """The part of a recording that was used; ``given`` if the cohort set it."""

    path: str
    state: str
    given: bool
    excerpt: Excerpt

    def __str__(self) -> str:
        return f"{self.path} ({self.state}, {self.excerpt.start_s:g} to {self.excerpt.end_s:g} s)"


class PatientFeatures(WindowFeatures):
    """One sample per patient, with columns such as ``sleep__hurst_exp``. ``info`` lists what was ``used``."""

    kind = "patient_eeg"
    averages_channels = True
    states: tuple[str, ...]
    excerpt_s: float

    def read(self, source: Any, settings: ReadingSettings) -> Cohort:
        return as_patients(super().read(source, settings))

    def encode(self, cohort: Cohort, cache: Cache | None) -> Samples:
        """A recording with nothing to judge counts as missing, and so does a patient who has no other."""
        states, intervals = row_states(cohort, self.states), self._intervals(cohort)
        rows = np.flatnonzero(np.isin(states, self.states))
        recordings, seizures = recordings_of(cohort), cohort.seizures or (None,) * len(states)
        jobs = [(recordings[row], seizures[row] or (), intervals[row]) for row in rows]
        made = parallel_map(partial(self._one, cache), jobs, label="Computing features")
        excerpts, summaries, verdicts = zip(*made, strict=True)
        paths, who = cohort.table["path"].to_numpy(), people(cohort)[rows]
        files = pd.DataFrame(verdicts).assign(row=rows)
        files["used"] = [
            UsedExcerpt(paths[row], states[row], intervals[row] is not None, excerpt)
            for row, excerpt in zip(rows, excerpts, strict=True)
        ]
        table = pd.DataFrame(np.stack(summaries), columns=summaries[0].index)
        table[files["fault"] != ""] = np.nan
        parts = [
            table[states[rows] == s].groupby(who[states[rows] == s]).mean().add_prefix(f"{s}__") for s in self.states
        ]
        x = pd.concat(parts, axis=1).reindex(np.unique(who)).reset_index(drop=True)
        # An empty text is the least: one sound recording clears a fault, and one dead channel is enough to name.
        info = files.groupby(who).agg({"row": "first", "used": tuple, "fault": "min", "dead": "max"})
        findings = self._findings(info["used"].tolist(), paths[rows][files["fault"] != ""], np.delete(paths, rows))
        return Samples(x, info.reset_index(drop=True), findings=findings)

    def summary(self, windows: pd.DataFrame) -> pd.Series:
        """The median over windows, then the mean over channels. Powers are in log10 µV²."""
        values = windows.to_numpy(dtype=float)
        values = np.median(values, axis=0) if np.isfinite(values).all() else windows.median().to_numpy(float, copy=True)
        power = np.array([is_power(column) for column in windows.columns.tolist()])
        values[power] = np.log10(np.where(values > 0, values, np.nan)[power])
        return channel_means(pd.Series(values, windows.columns))

    def describe(self) -> str:
        states = "" if self.states == (ANY_STATE,) else f" of {' and of '.join(self.states)}"
        return (
            f"Each patient gave {self.excerpt_s:g} s{states}: the interval that the cohort named, else the cleanest. "
            f"{RULES} {super().describe()} Each value was summarised by its median over windows and its mean over "
            "channels and recordings, powers on a log scale. A missing state took the training medians."
        )

    def _one(self, cache: Cache | None, job: Job) -> tuple[Excerpt, pd.Series, dict[str, str]]:
        recording, seizures, given = job
        preparation = self.adapted(recording).preparation

        def choose() -> pd.DataFrame:
            length_s = given[1] - given[0] if given else self.excerpt_s
            return pd.DataFrame([asdict(cleanest(recording, preparation, length_s, seizures, given))], dtype=float)

        if cache and not given and recording.duration_s > 10 * self.excerpt_s:
            recipe = preparation.channels, preparation.montage, self.excerpt_s, seizures
            chosen = cache.table(digest(recording.fingerprint(), recipe, code_version("eeg")), choose)
        else:
            chosen = choose()
        excerpt = Excerpt(*chosen.iloc[0].tolist())
        count = int((excerpt.end_s - excerpt.start_s) / self.window_s + 1e-6)
        windows, faults = self.measured((recording, excerpt.start_s + self.window_s * np.arange(count)), cache)
        sound = window_verdicts(faults)["fault"].eq("").to_numpy(bool)
        return excerpt, self.summary(windows[sound] if sound.any() else windows), recording_verdict(faults)

    def _intervals(self, cohort: Cohort) -> list[Interval | None]:
        """What ``start_s`` and ``end_s`` give. One of them alone stands for an excerpt of the usual length."""
        starts, ends = given_intervals(cohort)
        starts = np.where(np.isnan(starts), np.maximum(ends - self.excerpt_s, 0), starts)
        intervals: list[Interval | None] = []
        for line, recording, start, end in zip(cohort.lines, recordings_of(cohort), starts, ends, strict=True):
            stop = next((last for first, last in recording.segments if first <= start < last), np.nan)
            end = min(start + self.excerpt_s, stop) if np.isnan(end) else end
            if not (np.isnan(start) or start + self.window_s - 1e-6 <= end <= stop + 1e-6):
                recorded = listed(f"{first:g} to {last:g} s" for first, last in recording.segments)
                raise IctalError(
                    f"{cohort.source}, row {line}: the interval that starts at {start:g} s must last at least "
                    f"{self.window_s:g} s and lie within what {recording.path.name} holds ({recorded}). "
                    "Give start_s and end_s in seconds from the recording's start, or leave both empty."
                )
            intervals.append(None if np.isnan(start) else (float(start), float(end)))
        return intervals

    def _findings(
        self, patients: list[tuple[UsedExcerpt, ...]], void: np.ndarray, unused: np.ndarray
    ) -> tuple[Finding, ...]:
        findings = []

        def note(code: str, what: str, paths: list[str], then: str = "") -> None:
            if paths:
                findings.append(Finding(code, f"{what} {counted(len(paths), 'recording')} ({listed(paths, 5)}).{then}"))

        for state in self.states:
            if lacking := [own[0].path for own in patients if all(used.state != state for used in own)]:
                message = (
                    f"No {state} EEG for {counted(len(lacking), 'patient')} (with {listed(lacking, 5)}). "
                    "The model took the training medians in its place."
                )
                findings.append(Finding("missing_state", message))
        every = [(used, used.excerpt.end_s - used.excerpt.start_s) for own in patients for used in own]
        short = [used.path for used, seconds in every if seconds < self.excerpt_s - 1e-6 and not used.given]
        noisy = [used.path for used, seconds in every if used.excerpt.artefact_s > _MUCH_ARTEFACT * seconds]
        near = [used.path for used, _ in every if used.excerpt.near_seizure_s]
        both = [a.path for own in patients for a in own for b in own if a.state < b.state and _overlap(a, b)]
        note("excerpts", f"Less than {self.excerpt_s:g} s of unbroken EEG was found in", short)
        note("excerpts", f"Over {_MUCH_ARTEFACT:.0%} of the EEG used is artefact in", noisy)
        note("excerpts", "The EEG used lies in or near a seizure in", near)
        note("excerpts", "The same EEG stands for wake and for sleep in", both, " Give start_s for each.")
        note("poor_quality", "There was nothing to judge in", list(void))
        note("excluded", f"This model reads {self.states[0]} EEG alone, and left out", list(unused))
        return tuple(findings)


def _overlap(a: UsedExcerpt, b: UsedExcerpt) -> bool:
    return a.path == b.path and a.excerpt.start_s < b.excerpt.end_s and b.excerpt.start_s < a.excerpt.end_s


@lru_cache(maxsize=2**14)
def is_power(column: str) -> bool:
    parsed = features.parse_column(column)
    return bool(parsed and parsed[1] in _POWERS)


def channel_means(values: pd.Series) -> pd.Series:
    return values.groupby(np.array([column.rpartition("__")[2] for column in values.index.tolist()]), sort=False).mean()
