"""MNE's ``Raw`` objects, and its own format, FIF."""

import hashlib
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np

from ictal.eeg import channels, headers, pauses
from ictal.eeg.recording import Contents, Signal
from ictal.eeg.sources import hash_files, moved

_MNE = threading.Lock()  # MNE's log level is global, and its readers make no promise about threads


@dataclass(frozen=True)
class _RawSource:
    raw: Any
    files: tuple[Path, ...]  # none if the samples are in memory, where they may have been changed

    def read(self, first: int, last: int, rows: Sequence[int]) -> np.ndarray:
        try:
            with _MNE:
                return np.array(self.raw.get_data(np.array(rows), first, last, verbose="error"), float)
        except Exception:  # MNE raises every kind
            raise moved(self.raw.filenames[0]) from None

    def fingerprint(self) -> str:
        if self.files:
            return hash_files(self.files)
        digest = hashlib.sha256(repr((self.raw.ch_names, self.raw.info["sfreq"])).encode())
        for first in range(0, self.raw.n_times, 2**16):
            digest.update(
                self.read(first, min(first + 2**16, self.raw.n_times), range(len(self.raw.ch_names))).tobytes()
            )
        return digest.hexdigest()


def read_fif(path: Path) -> Contents:
    import mne

    try:
        with _MNE:
            raw = mne.io.read_raw_fif(path, verbose="error")
    except Exception as error:  # its words may quote the patient's details
        raise headers.damaged(path, f"MNE cannot read it as continuous FIF ({type(error).__name__})") from None
    return from_raw(raw, tuple(map(Path, raw.filenames)))


def signals_of(mne_object: Any) -> tuple[Signal, ...]:
    """The channels of a ``Raw`` or of ``Epochs``."""
    signals, info = [], mne_object.info
    for label, kind in zip(mne_object.ch_names, mne_object.get_channel_types(), strict=True):
        brain = kind == "eeg" or channels.declared(kind) == "intracranial"
        fault = "as not EEG" if not brain else "as marked bad" if label in info["bads"] else ""
        signals.append(Signal(label, float(info["sfreq"]), "V", kind=channels.declared(kind), fault=fault))
    return tuple(signals)


def from_raw(raw: Any, files: tuple[Path, ...] = ()) -> Contents:
    """Wrap an MNE ``Raw``, without copying or loading its samples."""
    sfreq, notes, date = float(raw.info["sfreq"]), raw.annotations, raw.info["meas_date"]
    segments = ((0.0, int(raw.n_times) / sfreq),)
    timed = zip(notes.onset - raw.first_time, notes.duration, map(str, notes.description), strict=True)
    start = date.replace(tzinfo=None) + timedelta(seconds=raw.first_time) if date else None
    return Contents(signals_of(raw), _RawSource(raw, files), segments, start, pauses.in_true_time(timed, segments))
