"""The networks' input: each recording is prepared once into the cache, and crops are read from there."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from ictal import eeg
from ictal.cohorts import Cohort
from ictal.errors import counted, listed
from ictal.evaluation.samples import Samples
from ictal.evaluation.spans import united
from ictal.findings import Finding
from ictal.inputs.base import recordings_of
from ictal.inputs.faults import measure_faults, window_verdicts
from ictal.inputs.recordings import RecordingInput
from ictal.models.networks.signals import CLIP_UV, STEP_UV, Signal, pieces, samples_in
from ictal.parallel import parallel_map
from ictal.runs.cache import Cache, code_version, digest
from ictal.settings.signals import SignalSettings

SFREQ = 100.0
SHORT_S = 60.0
_MISSING = np.iinfo(np.int16).min
_BLOCK_S = 600
_WINDOW_S = 5.0


class PreparedSignals(RecordingInput):
    """One sample per recording, whose ``x`` names a file. ``trim_s`` is left off each end, and at most ``most_s``
    is kept, as far as a minute remains."""

    kind = "signals"

    trim_s: float = 0
    most_s: float | None = None

    @classmethod
    def planned(cls, cohort: Cohort, settings: SignalSettings, **defaults: Any) -> tuple[Self, list[Finding]]:
        """``defaults`` are those of ``eeg.harmonise``."""
        preparation, findings = eeg.harmonise(recordings_of(cohort), settings, sfreq=SFREQ, **defaults)
        return cls(preparation=preparation), findings

    def encode(self, cohort: Cohort, cache: Cache | None) -> Samples:
        assert cache is not None, "signals live in files"
        made = parallel_map(partial(self._signal, cache), recordings_of(cohort), label="Preparing signals")
        signals, clipped, faults = zip(*made, strict=True)
        seconds = np.array(list(map(samples_in, signals))) / self.preparation.sfreq
        planned = np.array([sum(count for _, count in self._spans(r)) for r in recordings_of(cohort)])
        notes = {
            "poor_quality": (
                seconds < planned / self.preparation.sfreq,
                "Stretches with nothing to judge were passed over in {}.",
            ),
            "short_recordings": (
                seconds < min(SHORT_S, np.median(seconds)),
                "Shorter than a minute, and used all the same: {}. Where a network needs more, the signal is mirrored.",
            ),
            "clipped_signal": (
                np.array(clipped) > 0.05,
                f"Over 5% of the samples lay beyond ±{CLIP_UV:g} µV and were clipped in {{}}. Check the unit, and "
                "that a high-pass filter removes any offset.",
            ),
        }
        paths = cohort.table["path"].to_numpy()
        findings = tuple(
            Finding(code, text.format(f"{counted(int(rows.sum()), 'recording')} ({listed(paths[rows])})"))
            for code, (rows, text) in notes.items()
            if rows.any()
        )
        samples = self.per_recording(pd.DataFrame({"signal": signals}), faults, cohort).noting(*findings)
        return samples.with_info(
            fault=samples.info["fault"].mask(samples.judged & (seconds == 0), "samples are missing")
        )

    def minutes(self, recording: eeg.Recording, cache: Cache | None) -> tuple[pd.DataFrame, np.ndarray]:
        assert cache is not None
        signal, sfreq = self._signal(cache, recording)[0], self.preparation.sfreq
        cut = pieces(signal, round(60 * sfreq))
        origins, counts = np.array(self._spans(recording)).T
        firsts, sizes = np.array(cut, dtype=int).reshape(-1, 2).T
        span = np.searchsorted(np.cumsum(counts), firsts, "right")
        starts = origins[span] + (firsts - (np.cumsum(counts) - counts)[span]) / sfreq
        x = pd.DataFrame({"signal": [replace(signal, stretches=(piece,)) for piece in cut]})
        return x, np.column_stack([starts, starts + sizes / sfreq])

    def describe(self) -> str:
        trimmed = f" The first and last {self.trim_s:g} s were left off where a minute remained." if self.trim_s else ""
        kept = f" At most {self.most_s / 60:g} minutes were kept." if self.most_s else ""
        return f"{self.preparation.describe()} It was clipped at ±{CLIP_UV:g} µV.{trimmed}{kept}"

    def _spans(self, recording: eeg.Recording) -> list[tuple[float, int]]:
        """What is kept of each segment: its start in seconds and its number of prepared samples."""
        low = float(np.clip((recording.duration_s - SHORT_S) / 2, 0, self.trim_s))
        high = min(recording.duration_s - low, low + (self.most_s or np.inf))
        spans, before = [], 0.0
        for start, end in recording.segments:
            first, last = max(low - before, 0), min(high - before, end - start)
            spans.append((start + first, max(0, int((last - first) * self.preparation.sfreq + 1e-6))))
            before += end - start
        return spans

    def _signal(self, cache: Cache, recording: eeg.Recording) -> tuple[Signal, float, pd.DataFrame]:
        """The prepared recording, the share of its samples that were clipped, and its windows' faults."""
        code = code_version("eeg", "inputs/signals.py", "inputs/faults.py", "models/networks/signals.py")
        key = digest(recording.fingerprint(), self.preparation, self.trim_s, self.most_s, code)
        window_s = min(_WINDOW_S, max(end - start for start, end in recording.segments))
        starts = eeg.window_starts(recording, window_s)
        faults = cache.table(key, partial(measure_faults, recording, self.preparation, starts, window_s))
        void = united(starts[window_verdicts(faults)["fault"] != "", None] + np.array([0, window_s]))
        path, channels = (
            cache.file("signals", f"{key}.int16", partial(self._write, recording, void)),
            self.preparation.channels,
        )
        stretches, clipped = _survey(path, len(channels), [count for _, count in self._spans(recording)])
        return Signal(path, channels, self.preparation.sfreq, stretches), clipped, faults

    def _write(self, recording: eeg.Recording, void: np.ndarray, path: Path) -> None:
        sfreq = self.preparation.sfreq
        block = round(_BLOCK_S * sfreq)
        with path.open("wb") as file:
            for start, count in self._spans(recording):
                for first in range(0, count, block):
                    last = min(first + block, count)
                    signal = eeg.prepared(recording, self.preparation, start + first / sfreq, start + last / sfreq)
                    steps = np.rint(signal.clip(-CLIP_UV, CLIP_UV) / np.float32(STEP_UV))
                    in_void = void.ravel().searchsorted(start + np.arange(first, last) / sfreq, "right") % 2 == 1
                    steps[:, np.isnan(steps).any(axis=0) | in_void] = _MISSING
                    file.write(steps.T.astype(np.int16, order="C").data)


def _survey(path: Path, width: int, counts: list[int]) -> tuple[tuple[tuple[int, int], ...], float]:
    """The runs of finite samples within each of the spans, and the share of values at the limits."""
    stretches, clipped, origin = [], 0, 0
    with path.open("rb") as file:
        for count in counts:
            finite = np.zeros(count + 2, dtype=bool)
            for first in range(0, count, 2**16):
                steps = np.fromfile(file, np.int16, min(2**16, count - first) * width).reshape(-1, width)
                finite[first + 1 : first + 1 + len(steps)] = steps[:, 0] != _MISSING
                clipped += int(np.count_nonzero(np.abs(steps) == np.iinfo(np.int16).max))
            edges = np.flatnonzero(np.diff(finite)).reshape(-1, 2).tolist()
            stretches += [(origin + first, last - first) for first, last in edges]
            origin += count
    return tuple(stretches), clipped / max(origin * width, 1)
