"""Recordings that share a stretch of signal, whatever their names, channel order, unit, offset or cut.

Each channel's peaks are landmarks, and the ups and downs around a peak are its key. Neither changes with gain or
offset, nor with where the file begins. Two recordings with several equal keys at one lag are then compared directly.
"""

from functools import partial

import numpy as np
import pandas as pd

from ictal.checks.pairs import equal_pairs, scrambled
from ictal.compiling import compiled
from ictal.eeg import Recording
from ictal.parallel import parallel_map

_PEAK = 24  # a landmark is the highest sample this far either side
_BITS, _STEP = 44, 3
_REACH = _BITS * _STEP // 2
_CHUNK, _KEPT = 16_384, 96  # of so many samples, so many keys: the lowest, so that a copy keeps the same ones
_COMPARED = 512
_DIFFERENT = 0.003  # 1 - correlation: more than rounding to a new resolution gives, less than the next electrode


def shared_signal(recordings: tuple[Recording, ...]) -> np.ndarray:
    """Pairs of positions in ``recordings``, enough to link all that share signal. Of the shape (pairs, 2)."""
    found = parallel_map(_landmarks, recordings, label="Looking for copied signal")
    owner = np.repeat(np.arange(len(found)), [len(keys) for keys, _, _ in found])
    keys, times, channels = (np.concatenate(parts) for parts in zip(*found, strict=True))
    a, b = equal_pairs(keys, reach=3).T
    votes = pd.DataFrame({"a": owner[a], "b": owner[b], "lag": times[a] - times[b], "at": a, "other": b})
    votes = votes[votes.duplicated(["a", "b", "lag"], keep=False)]
    # A few places of each pair are compared, since one may be an artefact.
    votes["count"] = votes.groupby(["a", "b", "lag"])["at"].transform("size")
    tried = votes.sort_values("count", ascending=False, kind="stable").groupby(["a", "b"]).head(4)
    marks = np.column_stack([owner, times, channels])
    candidates = [marks[pair[["at", "other"]].to_numpy()] for _, pair in tried.groupby(["a", "b"])]
    same = parallel_map(partial(_any_same, recordings), candidates)
    return np.array([places[0, :, 0] for places, yes in zip(candidates, same, strict=True) if yes], int).reshape(-1, 2)


def _landmarks(recording: Recording) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Keys, with their sample numbers and channels."""
    total, rows, parts = recording.offsets[-1], range(len(recording.ch_names)), [np.empty((0, 3), np.int64)]
    for first in range(0, total - 2 * _REACH, _CHUNK):
        marks = _peaks(recording.source.read(first, min(first + _CHUNK + 2 * _REACH, total), rows))
        marks[:, 1] += first
        parts.append(marks[np.argsort(scrambled(marks[:, 0]), kind="stable")[:_KEPT]])
    keys, times, channels = np.concatenate(parts).T
    # A key that comes again later belongs to mains hum or a calibration wave.
    _, firsts, group = np.unique(keys, return_index=True, return_inverse=True)
    once = firsts[np.bincount(group, times != times[firsts][group]) == 0]
    return keys[once], times[once], channels[once].astype(np.int16)


@compiled()
def _peaks(signals: np.ndarray) -> np.ndarray:
    """Rows of (key, time, channel). A flat signal has no peak."""
    marks, n = np.empty((signals.size // _PEAK + len(signals), 3), np.int64), 0
    for channel in range(len(signals)):
        x, t = signals[channel], _REACH
        while t < len(x) - _REACH:
            ahead = 1
            while ahead <= _PEAK and x[t + ahead] <= x[t]:
                ahead += 1
            behind = 1
            while ahead > _PEAK and behind <= _PEAK and x[t - behind] < x[t]:
                behind += 1
            if behind > _PEAK:
                key = 0
                for start in range(t - _REACH, t + _REACH, _STEP):
                    key = 2 * key + (x[start + _STEP] > x[start])
                marks[n, 0], marks[n, 1], marks[n, 2] = key, t, channel
                n += 1
            t += ahead
    return marks[:n]


def _any_same(recordings: tuple[Recording, ...], candidates: np.ndarray) -> bool:
    """``candidates`` has the shape (places, 2, 3): recording, time and channel on each side."""
    for places in candidates:
        before = min(_COMPARED // 2, *places[:, 1])
        after = min(_COMPARED // 2, *(recordings[owner].offsets[-1] - time for owner, time, _ in places))
        a, b = (recordings[owner].source.read(time - before, time + after, [row])[0] for owner, time, row in places)
        if _same(a, b):
            return True
    return False


def _same(a: np.ndarray, b: np.ndarray) -> bool:
    """Whether ``b`` is far more like ``a`` than ``a`` is like its own past, as two regular waves would not be."""
    # Slopes, ranked, so that neither a drift nor one large step makes two signals alike.
    slopes = pd.DataFrame({"a": a[_STEP:] - a[:-_STEP], "b": b[_STEP:] - b[:-_STEP]}).dropna().rank()
    if len(slopes) < 2 * _REACH - _STEP or (slopes.nunique() < 16).any():
        return False
    a, b = ((slopes - slopes.mean()) / slopes.std(ddof=0)).to_numpy().T
    half = len(a) // 2
    earlier = np.lib.stride_tricks.sliding_window_view(a, half)
    echoes = ((earlier[2 * _STEP :] - earlier[0]) ** 2).mean(axis=1) / 2
    return bool(echoes.min() > 1e-3 and ((a - b) ** 2).mean() / 2 < min(_DIFFERENT, echoes.min() / 10))
