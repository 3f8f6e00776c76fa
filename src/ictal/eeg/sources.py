"""Where samples lie, and how any part of them is fetched. A source holds no open file."""

import hashlib
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, Self

import numpy as np

from ictal.errors import IctalError

_BLOCK_BYTES = 2**22


class Source(Protocol):
    """Signals whose samples are numbered as they are stored: gaps take no numbers."""

    def read(self, first: int, last: int, rows: Sequence[int]) -> np.ndarray:
        """Samples ``first`` up to ``last`` of the signals ``rows``, which share a rate, as a new float64 array."""

    def fingerprint(self) -> str: ...


@dataclass(frozen=True)
class Records:
    """Equal records in ``files[0]``, each with some samples of every signal. The other files describe them."""

    files: tuple[Path, ...]
    header_bytes: int
    record_bytes: int
    dtype: str  # NumPy's, or "<i3"
    per_record: tuple[int, ...]
    offsets: tuple[int, ...]  # bytes into a record
    gains: tuple[float, ...]
    zeros: tuple[float, ...]

    @classmethod
    def of(cls, files: Iterable[Path], start: int, dtype: str, gains: Sequence[float], per_record: int = 1) -> Self:
        """Signals at one rate, side by side: a sample of each in turn, or ``per_record`` of each."""
        count, size = len(gains), per_record * np.dtype(dtype).itemsize
        offsets = tuple(size * row for row in range(count))
        return cls(tuple(files), start, size * count, dtype, (per_record,) * count, offsets, (*gains,), (0,) * count)

    def read(self, first: int, last: int, rows: Sequence[int]) -> np.ndarray:
        out = np.empty((len(rows), last - first))
        n, step = self.per_record[rows[0]] if rows else 1, max(1, _BLOCK_BYTES // self.record_bytes)
        lead = 1 if self.dtype == "<i3" else 0
        for record in range(first // n, -(-last // n) if rows else 0, step):
            stop = min(record + step, -(-last // n))
            low, high = max(first, record * n), min(last, stop * n)
            start = self.header_bytes + record * self.record_bytes
            try:
                stored = self._bytes(start - lead, (stop - record) * self.record_bytes + lead)
            except (OSError, ValueError):
                raise moved(self.files[0]) from None
            part = slice(low - record * n, high - record * n)
            with np.errstate(invalid="ignore"):  # a stored NaN stays one
                for target, row in zip(out[:, low - first : high - first], rows, strict=True):
                    target[:] = self._values(stored, stop - record, row, part)
                    target *= self.gains[row]
                    target += self.zeros[row]
        return out

    def fingerprint(self) -> str:
        return hash_files(self.files)

    def _bytes(self, start: int, size: int) -> np.ndarray:
        if self.record_bytes > _BLOCK_BYTES:  # a whole recording may be one record
            return np.memmap(self.files[0], np.uint8, "r", start, size)
        with self.files[0].open("rb", buffering=0) as file:
            file.seek(start)
            return np.frombuffer(file.read(size), np.uint8, size)

    def _values(self, stored: np.ndarray, records: int, row: int, part: slice) -> np.ndarray:
        shape, strides = (records, self.per_record[row]), (self.record_bytes, int(self.dtype[2:]))
        if self.dtype != "<i3":
            return np.ndarray(shape, self.dtype, stored, self.offsets[row], strides).reshape(-1)[part]
        # A 24-bit sample is the top of the 32-bit integer that starts one byte earlier.
        return np.ndarray(shape, "<i4", stored, self.offsets[row], strides).reshape(-1)[part] >> 8


@dataclass(frozen=True, eq=False)
class InMemory:
    values: np.ndarray  # (signals, times)

    def read(self, first: int, last: int, rows: Sequence[int]) -> np.ndarray:
        return np.asarray(self.values[list(rows), first:last], dtype=float)

    def fingerprint(self) -> str:
        return hashlib.sha256(self.values.tobytes()).hexdigest()


@dataclass(frozen=True)
class Rows:
    """Some signals of a source, each multiplied by a factor."""

    source: Source
    rows: tuple[int, ...]
    factors: tuple[float, ...]

    def read(self, first: int, last: int, rows: Sequence[int]) -> np.ndarray:
        out = self.source.read(first, last, [self.rows[row] for row in rows])
        if set(self.factors) != {1}:
            out *= np.array(self.factors)[list(rows), None]
        return out

    def fingerprint(self) -> str:
        return hash_values(self.source.fingerprint(), self.rows, self.factors)


@dataclass(frozen=True)
class Joined:
    """Stretches end to end. Each comes from its source, from the sample in ``firsts`` on; all are of one file."""

    sources: tuple[Source, ...]
    firsts: tuple[int, ...]
    offsets: tuple[int, ...]  # where each stretch begins here, then the count of all samples

    def read(self, first: int, last: int, rows: Sequence[int]) -> np.ndarray:
        parts = []
        for part in range(bisect_right(self.offsets, first) - 1, bisect_right(self.offsets, last - 1)):
            low, high = max(first, self.offsets[part]), min(last, self.offsets[part + 1])
            shift = self.firsts[part] - self.offsets[part]
            parts.append(self.sources[part].read(low + shift, high + shift, rows))
        return np.hstack(parts)

    def fingerprint(self) -> str:
        return hash_values(self.sources[0].fingerprint(), self.firsts, self.offsets)


def moved(path: Path) -> IctalError:
    return IctalError(f"{path} was moved or changed while it was being read, or is cut short. Copy it again.")


def hash_files(paths: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def hash_values(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()
