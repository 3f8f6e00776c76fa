"""Choose the cleanest stretch of a recording, by rules that judge each second.

The rules read the samples as recorded: a filter would smear an artefact, and an average hide a dead channel.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import fft

from ictal.eeg.preparation import Preparation, fitted
from ictal.eeg.quality import FLAT_UV, LOUD_UV, Fault, recorded_rows, window_faults
from ictal.eeg.recording import Recording

LOUD_TIMES = 4.0
MUSCLE_TIMES = 3.0
MUSCLE_HZ = (20, 45)
BEFORE_SEIZURE_S = 60.0
AFTER_SEIZURE_S = 600.0
_BLOCK_VALUES = 2**21

RULES = (
    f"A second counts as artefact if any channel holds no EEG, is over {LOUD_UV:g} µV RMS, swings by over "
    f"{LOUD_TIMES:g} times its median, or has over {MUSCLE_TIMES:g} times its median amplitude "
    f"at {MUSCLE_HZ[0]}–{MUSCLE_HZ[1]} Hz (muscle). The stretch chosen keeps clear of annotated seizures (from "
    f"{BEFORE_SEIZURE_S:g} s before to {AFTER_SEIZURE_S / 60:g} minutes after) where it can, then has the fewest "
    "such seconds, then the amplitudes nearest to the recording's usual ones."
)


@dataclass(frozen=True)
class Excerpt:
    """A stretch of a recording, with how many of its seconds hold an artefact or lie in or near a seizure."""

    start_s: float
    end_s: float
    artefact_s: float
    near_seizure_s: float


def cleanest(
    recording: Recording,
    preparation: Preparation,
    length_s: float,
    seizures: Sequence[tuple[float, float]] = (),
    within: tuple[float, float] | None = None,
) -> Excerpt:
    """The best unbroken ``length_s`` seconds, or the longest stretch if none is so long.

    Only the channels that ``preparation`` needs are judged, and only ``within`` two times of one segment if given.
    """
    recording = fitted(recording, preparation)
    rows = recorded_rows(recording, preparation)
    channels = [recording.ch_names[row] for row in rows]
    segments = [within] if within else recording.segments
    length_s = min(length_s, max(end - start for start, end in segments))
    segments = [(start, end) for start, end in segments if end - start >= length_s]
    measured = [_amplitudes(recording, channels, *segment) for segment in segments]
    usual = _usual(np.concatenate(measured, axis=1))
    candidates = []
    for (start, end), amplitudes in zip(segments, measured, strict=True):
        times = start + np.arange(amplitudes.shape[1])
        near = np.zeros(len(times), dtype=bool)
        for onset, offset in seizures:
            near |= (times + 1 > onset - BEFORE_SEIZURE_S) & (times < offset + AFTER_SEIZURE_S)
        faulty = window_faults(recording, rows, times, 1) != Fault.NONE
        sums = np.pad(np.cumsum([near, *_judged(amplitudes, usual, faulty)], axis=1), ((0, 0), (1, 0)))
        count, places = int(length_s), int(end - start - length_s) + 1
        totals = (sums[:, count:] - sums[:, : sums.shape[1] - count])[:, :places]
        best = int(np.lexsort(totals[::-1])[0])
        candidates.append((*totals[:, best].tolist(), start + best))
    near_seizure_s, artefact_s, _, start = min(candidates)
    return Excerpt(start, start + length_s, artefact_s, near_seizure_s)


def _amplitudes(recording: Recording, channels: list[str], start: float, end: float) -> np.ndarray:
    """Peak-to-peak and muscle-band amplitude, shaped (2, whole seconds, channels). Unreadable signal gives 0."""
    seconds, width = int(end - start + 1e-6), max(int(recording.sfreq), 1)
    step = max(1, _BLOCK_VALUES // (width * len(channels)))
    out = np.zeros((2, seconds, len(channels)), dtype=np.float32)
    for first in range(0, seconds, step):
        count = min(step, seconds - first)
        with np.errstate(over="ignore", invalid="ignore"):
            signal = recording.data(start + first, start + first + count, channels).astype(np.float32)
            if signal.shape[1] != count * width:  # a rate that is no whole number
                samples = (np.arange(count) * recording.sfreq).astype(int)[:, None] + np.arange(width)
                signal = signal.take(samples, axis=1, mode="clip")
            signal = signal.reshape(len(channels), count, width)
            # In one second the bins are whole hertz, so mains hum stays in its own, outside the band.
            muscle = fft.rfft(signal)[..., MUSCLE_HZ[0] : MUSCLE_HZ[1] + 1]
            out[:, first : first + count] = np.ptp(signal, axis=2).T, np.linalg.norm(muscle, axis=2).T
    return np.nan_to_num(out, posinf=0)


def _usual(amplitudes: np.ndarray) -> np.ndarray:
    """Each channel's medians over the seconds in which it is alive; 0 if it never is."""
    medians = [
        np.median(channel[:, alive], axis=1) if (alive := channel[0] >= FLAT_UV).any() else np.zeros(2)
        for channel in amplitudes.transpose(2, 0, 1)
    ]
    return np.transpose(medians)


def _judged(amplitudes: np.ndarray, usual: np.ndarray, faulty: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each second, whether it is an artefact, and how far its oddest channel is from the usual."""
    # A channel that is flat throughout, such as the reference, cannot tell one second from another.
    if not (alive := usual[0] > 0).any():
        return np.ones(amplitudes.shape[1]), np.zeros(amplitudes.shape[1])
    amplitudes = amplitudes[..., alive]
    ratios = (amplitudes + 1e-3) / (usual[:, None, alive] + 1e-3)
    bad = faulty[:, alive] | (ratios[0] > LOUD_TIMES) | (ratios[1] > MUSCLE_TIMES)
    return bad.any(axis=1), np.abs(np.log(ratios)).max(axis=(0, 2))
