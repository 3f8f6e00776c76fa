"""Prepared signal and windows, made from blocks of the file as they are needed.

Blocks lie on a grid fixed by the segment's start, so a sample has the same value, to the last bit, whatever
else is asked for.
"""

from bisect import bisect_right
from collections.abc import Iterable, Iterator

import numpy as np

from ictal.eeg import filters, montages
from ictal.eeg.preparation import Preparation, fitted
from ictal.eeg.recording import Recording
from ictal.errors import IctalError

_CHUNK_WINDOWS = 100
_CHUNK_VALUES = 2**23
_BLOCK_VALUES = 2**21
_SLACK_S = 1e-6


class _Segment:
    """One unbroken stretch of a recording, as the preparation makes it."""

    def __init__(self, recording: Recording, preparation: Preparation, number: int) -> None:
        self.recording, self.preparation = recording, preparation
        self.start_s, self.end_s = recording.segments[number]
        self.first, self.last = recording.offsets[number : number + 2]
        self.ratio = recording.sfreq / preparation.sfreq
        self.samples = max(1, round((self.last - self.first) / self.ratio))
        self.average = preparation.montage == "average"
        sums = [montages.terms(recording.ch_names, name, self.average) or {} for name in preparation.channels]
        self.rows = list(dict.fromkeys(row for weights in sums for row in weights))
        place = {row: index for index, row in enumerate(self.rows)}
        self.sums = [{place[row]: sign for row, sign in weights.items()} for weights in sums]
        needed = filters.is_needed(preparation, recording.sfreq)
        self.plan = filters.plan(preparation, recording.sfreq, self.samples) if needed else None
        self.hop = self.plan.hop if self.plan else 4096
        self.held: dict[int, np.ndarray] = {}

    def holds(self, start_s: float, stop_s: float) -> bool:
        slack = 0.5 / self.preparation.sfreq + _SLACK_S
        return self.start_s - slack <= start_s <= stop_s <= self.end_s + slack

    def fill(self, out: np.ndarray, start_s: float, keep: bool = False) -> None:
        """Write the signal from ``start_s`` into ``out``. ``keep`` holds its blocks for an overlapping call."""
        first = round((start_s - self.start_s) * self.preparation.sfreq)
        first = max(0, min(first, self.samples - out.shape[1]))
        last = first + out.shape[1]
        self.held = {index: block for index, block in self.held.items() if index >= first // self.hop}
        for index in range(first // self.hop, -(-last // self.hop)):
            block = self.held[index] if index in self.held else self._block(index)
            if keep:
                self.held[index] = block
            origin = index * self.hop
            low, high = max(first, origin), min(last, origin + self.hop)
            out[:, low - first : high - first] = block[:, low - origin : high - origin]

    def _block(self, index: int) -> np.ndarray:
        with np.errstate(over="ignore", invalid="ignore"):
            if self.plan:
                step = max(1, _BLOCK_VALUES // self.plan.n_in)
                groups = [self.rows[row : row + step] for row in range(0, len(self.rows), step)]
                parts = [self._filtered(self.plan, index, rows) for rows in groups]
                signals = parts[0] if len(parts) == 1 else np.concatenate(parts)
            else:
                signals = self._padded(index * self.hop, self.hop, self.rows)
                signals[~filters.usable(signals)] = np.nan
            return montages.derive(signals, self.sums, self.average)

    def _filtered(self, plan: filters.Plan, index: int, rows: list[int]) -> np.ndarray:
        position = (index * plan.hop - plan.lead) * self.ratio
        return plan.apply(self._padded(round(position), plan.n_in, rows), position - round(position))

    def _padded(self, first: int, count: int, rows: list[int]) -> np.ndarray:
        """Stored samples, mirrored past the segment's ends. A causal filter gets the first value held."""
        length = self.last - self.first
        low, high = min(max(first, 0), length - 1), min(first + count, length)
        # The mirror image of the end may reach further back than the block does.
        low = max(0, min(low, 2 * length - first - count - 2)) if first + count > length else low
        block = self.recording.source.read(self.first + low, self.first + high, rows)
        if (low, high) != (first, first + count):
            widths = ((0, 0), (max(0, -first), first + count - high))
            block = np.pad(block, widths, "edge" if self.preparation.causal else "reflect")
        return block[:, -count:]


def _segment(recording: Recording, preparation: Preparation, start_s: float, stop_s: float) -> _Segment:
    number = bisect_right(recording.segments, start_s + _SLACK_S, key=lambda segment: segment[0]) - 1
    segment = _Segment(recording, preparation, max(0, number))
    if not segment.holds(start_s, stop_s):
        raise IctalError(
            f"{recording.path} has no unbroken signal from {start_s:g} to {stop_s:g} s. The nearest stretch "
            f"runs from {segment.start_s:g} to {segment.end_s:g} s: ask for times within it."
        )
    return segment


def prepared(recording: Recording, preparation: Preparation, start_s: float, stop_s: float) -> np.ndarray:
    """The signal between two times of one segment, as float32 (channels, times) microvolts."""
    recording = fitted(recording, preparation)
    segment = _segment(recording, preparation, start_s, stop_s)
    out = np.empty((len(preparation.channels), round((stop_s - start_s) * preparation.sfreq)), np.float32)
    segment.fill(out, start_s)
    return out


def window_starts(recording: Recording, window_s: float, step_s: float | None = None) -> np.ndarray:
    """The start in seconds of every whole window, end to end unless ``step_s`` is given. None crosses a gap."""
    step_s = window_s if step_s is None else step_s
    if min(window_s, step_s) * recording.sfreq < 1 - _SLACK_S:
        raise IctalError(
            f"A window or step of {min(window_s, step_s):g} s holds no sample of {recording.path}, at "
            f"{recording.sfreq:g} Hz. Give its length in seconds."
        )
    return np.concatenate(
        [
            start + step_s * np.arange(max(0, (end - start - window_s + _SLACK_S) // step_s + 1), dtype=float)
            for start, end in recording.segments
        ]
    )


def windows(
    recording: Recording, preparation: Preparation, window_s: float, starts: Iterable[float]
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield ``(starts, float32 (windows, channels, times))`` in bounded chunks. Sorted starts are fastest."""
    recording = fitted(recording, preparation)
    times = np.fromiter(starts, float)
    shape = (len(preparation.channels), max(1, round(window_s * preparation.sfreq)))
    size = max(1, min(_CHUNK_WINDOWS, _CHUNK_VALUES // (shape[0] * shape[1])))
    segment = None
    for first in range(0, len(times), size):
        chunk = times[first : first + size]
        out = np.empty((len(chunk), *shape), np.float32)
        for window, start_s in zip(out, chunk.tolist(), strict=True):
            if not (segment and segment.holds(start_s, start_s + window_s)):
                segment = _segment(recording, preparation, start_s, start_s + window_s)
            segment.fill(window, start_s, keep=True)
        yield chunk, out
