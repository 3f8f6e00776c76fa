"""The annotation signals of EDF+: when each data record began, and what was noted."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ictal.eeg.headers import decode
from ictal.eeg.recording import Annotation, Repair, Segments
from ictal.errors import IctalError, counted

_NUMBER = rb"\d{1,12}(?:\.\d*)?"
_STAMP = re.compile(rb"[+-]" + _NUMBER + rb"(?=[\x14\x15])")
_LIST = re.compile(rb"([+-]" + _NUMBER + rb")(?:\x15(" + _NUMBER + rb")?)?\x14([^\x00]*)")


@dataclass(frozen=True)
class Notes:
    segments: Segments
    annotations: tuple[Annotation, ...] = ()
    offset_s: float = 0.0  # of the first sample, after the header's start time
    repairs: tuple[Repair, ...] = ()


def read_notes(
    path: Path,
    header_bytes: int,
    shape: tuple[int, int],
    spans: Sequence[tuple[int, int]],
    record_s: float,
    tolerance_s: float,
) -> Notes:
    """Read the bytes ``spans`` of a file whose data are ``shape`` = (records, bytes in each).

    A record that is no more than ``tolerance_s`` late makes no gap.
    """
    if not spans:
        return Notes(((0.0, shape[0] * record_s),))
    stamps, found = [], []
    for signals in _chunks(path, header_bytes, shape, spans):
        stamps.append(_stamps(signals[0], record_s))
        for number, cells in enumerate(signals):
            # The first signal's time stamp takes two separators; most records hold nothing else.
            for cell in cells[(cells == 0x14).sum(axis=1) > (1 if number else 2)]:
                found += _annotations(cell.tobytes())
    times, repairs = np.concatenate(stamps), []
    if missing := int(np.isnan(times).sum()):
        sentence = f"Taken to follow the record before: {counted(missing, 'record')} with no time stamp."
        repairs.append(Repair("no_stamp", sentence))
        known = np.maximum.accumulate(np.where(np.isnan(times), 0, np.arange(len(times))))
        times = np.nan_to_num(times[known]) + (np.arange(len(times)) - known) * record_s
    if len(times) > 1 and np.ptp(times) == 0:
        repairs.append(Repair("one_stamp", "Every record has the same time stamp; they were read end to end."))
        times = times[0] + np.arange(len(times)) * record_s
    offset_s = float(times[0])
    annotations = sorted(Annotation(round(onset - offset_s, 7), length, text) for onset, length, text in found)
    segments = _segments(path, times - offset_s, record_s, tolerance_s)
    return Notes(segments, tuple(annotations), offset_s, tuple(repairs))


def _chunks(
    path: Path, header_bytes: int, shape: tuple[int, int], spans: Sequence[tuple[int, int]]
) -> Iterator[list[np.ndarray]]:
    """Each annotation signal as (records, bytes). Mapping a part at a time keeps memory small."""
    records, size = shape
    step = max(1, 2**25 // size)
    for first in range(0, records, step):
        part = np.memmap(path, np.uint8, "r", header_bytes + first * size, (min(step, records - first), size))
        yield [np.array(part[:, low:high]) for low, high in spans]


def _stamps(cells: np.ndarray, record_s: float) -> np.ndarray:
    def stamp(cell: np.ndarray) -> float:
        match = _STAMP.match(cell.tobytes())
        return float(match[0]) if match else np.nan

    unbroken = stamp(cells[0]) + np.arange(len(cells)) * record_s
    if abs(unbroken[-1] - stamp(cells[-1])) < 1e-6:  # records are in order, so none between is late
        return unbroken
    return np.array([stamp(cell) for cell in cells])


def _annotations(cell: bytes) -> list[tuple[float, float, str]]:
    # Nihon Kohden leaves out the zero byte that should end the time stamp.
    cell = re.sub(rb"\x14(?=[+-]\d[\d.]*[\x14\x15][^\x00])", b"\x14\x00", cell)
    return [
        (float(onset), float(length or 0), decode(text).strip())
        for onset, length, texts in _LIST.findall(cell)
        for text in texts.split(b"\x14")
        if text.strip()
    ]


def _segments(path: Path, times: np.ndarray, record_s: float, tolerance_s: float) -> Segments:
    """Start a segment wherever the stamps jump ahead of the samples. A clock's slow drift is no jump."""
    lateness = times - np.arange(len(times)) * record_s
    steps = np.diff(lateness)
    if (steps < -max(tolerance_s, record_s / 2)).any():
        record = int(steps.argmin()) + 1
        raise IctalError(
            f"{path} is damaged: data record {record + 1:,} starts at {times[record]:g} s, before the one "
            "ahead of it has ended. Export the recording again."
        )
    firsts = [0]
    for record in (np.flatnonzero(steps > tolerance_s) + 1).tolist():
        if lateness[record] - lateness[firsts[-1]] > tolerance_s:
            firsts.append(record)
    return tuple(
        (round(float(times[first]), 9), round(float(times[first]) + (last - first) * record_s, 9))
        for first, last in zip(firsts, [*firsts[1:], len(times)], strict=True)
    )
