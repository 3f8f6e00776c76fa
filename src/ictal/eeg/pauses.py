"""From a file's own count of samples to true time, where recording was paused, joined or padded."""

import re
from collections.abc import Iterable, Mapping
from itertools import accumulate, pairwise

import numpy as np

from ictal.eeg.recording import Annotation, Repair, Segments
from ictal.eeg.sources import Joined, Source

# What MNE, EEGLAB and BrainVision note. In BrainVision a marker's type and a slash come first.
_JOIN = re.compile(r"(?:comment/)?(?:(?:edge|bad)[ _])?boundary$|new segment", re.IGNORECASE)
_PADDING = re.compile(r"(?:comment/)?bad_acq_skip", re.IGNORECASE)
_LONGEST_S = 1e9


def from_stamps(
    stamps: Mapping[int, float], total: int, sfreq: float, tolerance_s: float = 0
) -> tuple[Segments, list[Repair]]:
    """Segments of ``total`` samples, given a clock's seconds at some of them, or NaN where it was not read.

    A segment begins at each stamp, unless the clock has kept within ``tolerance_s`` of the samples since the last.
    """
    starts, shift, before, unknown = {0: 0.0}, 0.0, None, 0
    for sample in sorted(sample for sample in stamps if 0 <= sample < total):
        lateness = stamps[sample] - sample / sfreq
        if before is not None and not abs(pause := lateness - before) < tolerance_s:
            shift += pause if 0 < pause < _LONGEST_S else 0
            unknown += not -1 < pause < _LONGEST_S
            starts[sample] = sample / sfreq + shift
        before = lateness
    lengths = (last - first for first, last in pairwise([*starts, total]))
    segments = [(round(at, 9), round(at + n / sfreq, 9)) for at, n in zip(starts.values(), lengths, strict=True)]
    sentence = f"The length of {unknown:,} of the recording's pauses is not known, so later times are too early."
    return tuple(segments), [Repair("pause", sentence)] if unknown else []


def in_true_time(notes: Iterable[tuple[float, float, str]], segments: Segments) -> tuple[Annotation, ...]:
    """Place notes whose onsets and durations count recorded seconds only."""
    notes = [note for note in notes if abs(note[0]) < _LONGEST_S]
    onsets = np.array([note[0] for note in notes])
    lengths = np.array([note[1] if 0 < note[1] < _LONGEST_S else 0 for note in notes])
    starts, ends = np.array(segments).T
    recorded = np.r_[0, np.cumsum(ends - starts)[:-1]]
    shifts = starts - recorded
    first = np.searchsorted(recorded[1:], onsets + 1e-6)
    last = np.maximum(first, np.searchsorted(recorded[1:], onsets + lengths - 1e-6))
    times = np.c_[onsets + shifts[first], lengths + shifts[last] - shifts[first]].round(7).tolist()
    return tuple(sorted(Annotation(at, length, note[2]) for (at, length), note in zip(times, notes, strict=True)))


def as_noted(source: Source, segments: Segments, notes: Iterable[Annotation], sfreq: float) -> tuple[Source, Segments]:
    """Split the segments where notes say that recordings were joined, and leave out what they call padding."""
    joins = [note.onset_s for note in notes if _JOIN.match(note.text)]
    padding = [(at, at + length) for at, length, text in notes if _PADDING.match(text)]
    if not (joins or padding):
        return source, segments
    starts, ends = np.array(segments).T
    offsets = np.r_[0, np.cumsum(np.round((ends - starts) * sfreq))].astype(int)

    def samples(times: Iterable[float]) -> np.ndarray:
        seconds = np.sort(np.fromiter(times, float))
        own = np.searchsorted(starts[1:], seconds, "right")
        within = (np.clip(seconds, starts[own], ends[own]) - starts[own]) * sfreq
        return offsets[own] + np.floor(within + 0.501).astype(int)  # EEGLAB puts a join half a sample early

    opened, closed = samples(span[0] for span in padding), samples(span[1] for span in padding)
    edges = np.unique(np.r_[offsets, samples(joins), opened, closed])
    real = np.searchsorted(opened, edges[:-1], "right") == np.searchsorted(closed, edges[:-1], "right")
    firsts, lengths = edges[:-1][real], np.diff(edges)[real]
    own = np.searchsorted(offsets, firsts, "right") - 1
    times = starts[own, None] + (np.c_[firsts, firsts + lengths] - offsets[own, None]) / sfreq
    if not real.all():
        source = Joined((source,) * len(firsts), tuple(firsts.tolist()), (0, *accumulate(lengths.tolist())))
    return source, tuple(map(tuple, times.round(9).tolist()))
