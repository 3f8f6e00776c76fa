"""A window's samples as they were recorded, one column each."""

from functools import partial

import numpy as np
import pandas as pd

from ictal import eeg
from ictal.cohorts import Cohort
from ictal.errors import IctalError, counted
from ictal.evaluation.samples import Samples
from ictal.parallel import parallel_map
from ictal.runs.cache import Cache
from ictal.settings import Settings
from ictal.tasks.inputs import EegInput

WINDOW_S = 1.0
MOST_VALUES = 500_000_000


class RawVectors(EegInput):
    """One sample per window, unfiltered, its channels laid end to end."""

    name = "raw"

    window_s: float

    @classmethod
    def of(cls, cohort: Cohort, settings: Settings) -> "RawVectors":
        """A corpus of ready-cut segments gets one window per file."""
        recordings = cohort.recordings or ()
        preparation, _ = eeg.harmonise(recordings, settings)
        preparation = preparation.model_copy(update=dict.fromkeys(("highpass_hz", "lowpass_hz", "notch_hz")))
        durations = [recording.duration_s for recording in recordings]
        if (values := sum(durations) * preparation.sfreq * len(preparation.channels)) > MOST_VALUES:
            raise IctalError(
                f"{cohort.source} holds {values:,.0f} raw values, and the preset takes {MOST_VALUES:,} at most. "
                "Leave out --preset, or use fewer recordings or `channels`."
            )
        window_s = settings.window or (min(durations) if cohort.presegmented else WINDOW_S)
        return cls(preparation=preparation, window_s=window_s)

    def encode(self, cohort: Cohort, cache: Cache | None) -> Samples:
        jobs = [(recording, eeg.window_starts(recording, self.window_s)) for recording in cohort.recordings or ()]
        x = np.concatenate([part for parts in parallel_map(partial(_vectors, self), jobs) for part in parts])
        length = x.shape[1] // len(self.preparation.channels)
        columns = [f"{channel}[{time}]" for channel in self.preparation.channels for time in range(length)]
        starts = [part for _, part in jobs]
        info = {"row": np.repeat(np.arange(len(jobs)), list(map(len, starts))), "start": np.concatenate(starts)}
        return Samples(pd.DataFrame(x, columns=columns, copy=False), pd.DataFrame(info))

    def describe(self) -> str:
        channels = counted(len(self.preparation.channels), "channel")
        return f"the unfiltered samples of {self.window_s:.4g} s of {channels}, at {self.preparation.sfreq:g} Hz"


def _vectors(raw: RawVectors, job: tuple[eeg.Recording, np.ndarray]) -> list[np.ndarray]:
    return [part.reshape(len(part), -1) for _, part in eeg.windows(job[0], raw.preparation, raw.window_s, job[1])]
