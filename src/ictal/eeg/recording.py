"""A recording: what its header says, and a way to fetch any part of its samples."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple, Protocol, Self

import numpy as np

from ictal.eeg import names
from ictal.errors import IctalError, listed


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


class Source(Protocol):
    """A format's samples, numbered as they are stored: gaps take no numbers."""

    def read(self, first: int, last: int, rows: Sequence[int]) -> np.ndarray:
        """Samples ``first`` up to ``last`` of the EEG channels ``rows``, as float64 microvolts."""

    def fingerprint(self) -> str: ...


@dataclass(frozen=True)
class _Rows:
    source: Source
    rows: tuple[int, ...]

    def read(self, first: int, last: int, rows: Sequence[int]) -> np.ndarray:
        return self.source.read(first, last, [self.rows[row] for row in rows])

    def fingerprint(self) -> str:
        return hashlib.sha256(f"{self.source.fingerprint()}{self.rows}".encode()).hexdigest()


@dataclass(frozen=True)
class Recording:
    """The EEG of one file. It holds no open file, so it can be pickled and shared among threads.

    Times are seconds from the first sample. ``segments`` are the stretches recorded without a gap.
    ``annotations`` is empty, and ``holds_annotations`` false, for formats with no place for them.
    ``reference`` is "linked ears" or "average" where the channel labels say so, else empty.
    """

    path: Path
    sfreq: float
    ch_names: tuple[str, ...]
    segments: tuple[tuple[float, float], ...]
    source: Source = field(repr=False, compare=False)
    start: datetime | None = None
    annotations: tuple[Annotation, ...] = field(default=(), repr=False)
    repairs: tuple[Repair, ...] = ()
    reference: str = ""
    holds_annotations: bool = False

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

    def without(self, channels: Iterable[str], reason: str) -> Self:
        """The recording less these channels, with a repair that gives the ``reason``. It keeps them if all would go."""
        gone = {names.locate(name, self.ch_names) for name in channels}
        rows = tuple(row for row in range(len(self.ch_names)) if row not in gone)
        if len(rows) in (0, len(self.ch_names)):
            return self
        repair = Repair("left_out", f"Left out {reason}", tuple(n for r, n in enumerate(self.ch_names) if r in gone))
        kept = tuple(self.ch_names[row] for row in rows)
        return replace(self, ch_names=kept, source=_Rows(self.source, rows), repairs=(*self.repairs, repair))

    def fingerprint(self) -> str:
        """A hash of the content of the recording's files."""
        return self.source.fingerprint()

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


def hash_files(paths: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()
