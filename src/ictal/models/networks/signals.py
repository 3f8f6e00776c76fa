"""Prepared recordings on disk, and the crops that are cut from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

CLIP_UV = 800.0
STEP_UV = CLIP_UV / 32767
_INPUT_UV = 10.0  # what a network sees as 1

Crop = tuple[int, int, int]  # a source's number, the first sample, and the number of samples


@dataclass(frozen=True)
class Signal:
    """A file of 16-bit steps of ``STEP_UV``, shaped (times, channels), so that a crop is one run of bytes.

    ``stretches`` are its unbroken runs, each as first sample and length.
    """

    path: Path
    channels: tuple[str, ...]
    sfreq: float
    stretches: tuple[tuple[int, int], ...]

    def read(self, first: int, count: int) -> np.ndarray:
        """A crop as float32, shaped (times, channels)."""
        # Only the crop is mapped, and only for now: pages of a lasting map would add up to the whole cohort.
        width = len(self.channels)
        steps = np.memmap(self.path, np.int16, "r", first * width * 2, (count, width))
        return np.multiply(np.asarray(steps), np.float32(STEP_UV / _INPUT_UV))


@dataclass(frozen=True)
class Series:
    """Values in memory, shaped (times, features), that are cropped like a signal."""

    values: np.ndarray

    @property
    def stretches(self) -> tuple[tuple[int, int], ...]:
        return ((0, len(self.values)),)

    def read(self, first: int, count: int) -> np.ndarray:
        return self.values[first : first + count]


Croppable = Signal | Series


def samples_in(source: Croppable) -> int:
    """Its length without the gaps."""
    return sum(count for _, count in source.stretches)


def crops_at(source: Croppable, number: int, places: np.ndarray, length: int) -> list[Crop]:
    """Crops at ``places`` from 0 up to 1 along a source. None crosses a gap; a short stretch gives a short crop."""
    firsts, counts = np.array(source.stretches).T
    ends, position = np.cumsum(counts), places * counts.sum()
    which = np.searchsorted(ends[:-1], position, "right")
    sizes = np.minimum(counts[which], length)
    along = 1 - (ends[which] - position) / counts[which]
    starts = firsts[which] + np.round(along * (counts[which] - sizes)).astype(int)
    return [(number, start, size) for start, size in zip(starts.tolist(), sizes.tolist(), strict=True)]


def pieces(source: Croppable, length: int) -> list[tuple[int, int]]:
    """Cut each stretch into the fewest equal pieces of at most ``length``."""
    cut = []
    for first, count in source.stretches:
        parts = -(-count // length)
        cut += [(first + count * part // parts, count // parts) for part in range(parts)]
    return cut


def load(sources: Sequence[Croppable], crops: Sequence[Crop], length: int) -> np.ndarray:
    """Shaped (crops, length, channels). A short crop is continued by its mirror image."""
    parts = [sources[number].read(first, count) for number, first, count in crops]
    return np.stack([p if len(p) == length else np.pad(p, ((0, length - len(p)), (0, 0)), "symmetric") for p in parts])
