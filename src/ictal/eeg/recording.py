"""A recording: what its header says, and a way to fetch any part of its samples."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import ClassVar, Literal, NamedTuple

import numpy as np

from ictal.eeg import names
from ictal.eeg.sources import Source, hash_values
from ictal.errors import IctalError, listed

Segments = tuple[tuple[float, float], ...]
Kind = Literal["", "scalp", "intracranial", "other", "bad"]


class Annotation(NamedTuple):
    onset_s: float
    duration_s: float
    text: str


@dataclass(frozen=True)
class Repair:
    """Something that was put right or left out while reading. ``str`` words it.

    ``kind`` is the same for repairs that differ only in their numbers. ``items`` end the sentence, as a list.
    """

    kind: str
    sentence: str
    items: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.sentence}: {listed(self.items, 40)}." if self.items else self.sentence


@dataclass(frozen=True)
class Signal:
    """One signal as its file describes it."""

    label: str
    sfreq: float
    unit: str = "uV"
    step: float = 0  # between stored integers, in that unit; 0 if it is not known
    kind: Kind = ""  # as declared, beyond the label
    reference: str = ""  # likewise
    fault: str = ""  # why it cannot be used


@dataclass(frozen=True)
class Contents:
    """What a format's reader finds in a file. ``source`` gives each of the ``signals`` in its own unit."""

    signals: tuple[Signal, ...]
    source: Source
    segments: Segments
    start: datetime | None = None
    annotations: tuple[Annotation, ...] = ()
    repairs: tuple[Repair, ...] = ()
    holds_annotations: bool = False


@dataclass(frozen=True)
class Recording:
    """The EEG of one file. It holds no open file, so it can be pickled and shared among threads.

    Times are seconds from the first sample. ``segments`` are the stretches recorded without a gap.
    ``annotations`` is empty, and ``holds_annotations`` false, for formats with no place for them.
    ``reference`` is such as "linked ears" or "average" where the file says so, else empty. ``source`` gives
    microvolts. An ``intracranial`` recording has contacts under their own names, where T3 is not the scalp's T7.
    ``contents`` is all that the file holds, with the signals that are not EEG.
    """

    waveforms: ClassVar[bool] = True  # false for a series of features that stands in a recording's place
    path: Path
    sfreq: float
    ch_names: tuple[str, ...]
    segments: Segments
    source: Source = field(repr=False, compare=False)
    start: datetime | None = None
    annotations: tuple[Annotation, ...] = field(default=(), repr=False)
    repairs: tuple[Repair, ...] = ()
    reference: str = ""
    holds_annotations: bool = False
    intracranial: bool = False
    contents: Contents | None = field(default=None, repr=False, compare=False)

    @property
    def duration_s(self) -> float:
        """Recorded seconds, without the gaps."""
        return self.offsets[-1] / self.sfreq

    @cached_property
    def offsets(self) -> tuple[int, ...]:
        """The number of each segment's first stored sample, then the count of all samples."""
        return (0, *accumulate(round((end - start) * self.sfreq) for start, end in self.segments))

    def data(
        self, start_s: float = 0, stop_s: float | None = None, channels: Iterable[str] | None = None
    ) -> np.ndarray:
        """The samples recorded between two times, unfiltered, as (channels, times) microvolts.

        Nothing stands in for a gap: the samples on either side of one are returned end to end.
        """
        rows = list(range(len(self.ch_names))) if channels is None else self._rows(channels)
        first = self._sample(start_s)
        last = self.offsets[-1] if stop_s is None else self._sample(stop_s)
        return self.source.read(first, last, rows) if last > first else np.empty((len(rows), 0))

    def fingerprint(self) -> str:
        """A hash of the content of the recording's files, and of what its companions make of them."""
        return hash_values(self.source.fingerprint(), self.ch_names, self.segments)

    def _sample(self, time_s: float) -> int:
        starts, ends = np.array(self.segments).T
        return int(np.round((np.clip(time_s, starts, ends) - starts) * self.sfreq).sum())

    def _rows(self, channels: Iterable[str]) -> list[int]:
        rows = []
        for name in [channels] if isinstance(channels, str) else channels:
            if (row := names.locate(name, self.ch_names)) is None:
                raise IctalError(f"{self.path} has no channel {name}. It has {listed(self.ch_names, 30)}.")
            rows.append(row)
        return rows
