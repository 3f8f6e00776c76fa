"""Vendor formats and ``Raw`` objects, through MNE."""

import hashlib
import io
import re
import threading
from collections.abc import Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass
from datetime import timedelta
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from ictal.eeg.channels import Signal, amplitudes, select
from ictal.eeg.recording import Annotation, Recording, hash_files
from ictal.errors import IctalError

# Suffix: the format's name, MNE's reader and its options.
VENDORS: dict[str, tuple[str, str, dict[str, str]]] = {
    ".eeg": ("Nihon Kohden", "read_raw_nihon", {"encoding": "latin-1"}),
    ".lay": ("Persyst", "read_raw_persyst", {}),
    ".data": ("Nicolet", "read_raw_nicolet", {"ch_type": "eeg"}),
    ".vhdr": ("BrainVision", "read_raw_brainvision", {}),
    ".set": ("EEGLAB", "read_raw_eeglab", {}),
    ".fif": ("FIF", "read_raw_fif", {}),
}
_BRAIN = ("eeg", "seeg", "ecog", "dbs")
_BREAK = re.compile(r"(?:edge |bad )?boundary$|new segment|bad_acq_skip", re.IGNORECASE)
_MNE = threading.Lock()  # MNE's log level is global, and its readers make no promise about threads


@dataclass(frozen=True)
class _RawSource:
    raw: Any
    rows: tuple[int, ...]
    files: tuple[Path, ...]  # none if the samples are in memory, where they may have been changed

    def read(self, first: int, last: int, rows: Sequence[int]) -> np.ndarray:
        picks = np.array([self.rows[row] for row in rows])
        try:
            with _MNE:
                return self.raw.get_data(picks, first, last, verbose="error") * 1e6
        except Exception as error:
            raise IctalError(
                f"The samples of {self.raw.filenames[0]} cannot be read ({type(error).__name__}): the file is "
                "cut short or was moved. Copy or export the recording again."
            ) from None

    def fingerprint(self) -> str:
        if self.files:
            return hash_files(self.files)
        digest = hashlib.sha256(repr((self.raw.ch_names, self.raw.info["sfreq"])).encode())
        for first in range(0, self.raw.n_times, 2**16):
            digest.update(self.read(first, min(first + 2**16, self.raw.n_times), range(len(self.rows))).tobytes())
        return digest.hexdigest()


def read_vendor(path: Path) -> Recording:
    import mne

    name, reader, options = VENDORS[path.suffix.lower()]
    try:
        with _MNE, redirect_stdout(io.StringIO()):  # some readers print, and one prints the birth date
            raw = getattr(mne.io, reader)(path, verbose="error", **options)
    except Exception as error:  # MNE raises every kind, in words that may quote the patient's details
        cause = str(error) if isinstance(error, FileNotFoundError) else type(error).__name__
        raise IctalError(
            f"{path} cannot be read as a {name} recording ({cause}). Keep it with the other files of the "
            "same name, or export it as EDF."
        ) from None
    companions = [file for file in path.parent.iterdir() if file.stem == path.stem and file.suffix == ".21E"]
    files = dict.fromkeys([path, *(Path(file) for file in raw.filenames if file), *companions])
    return from_raw(raw, path, tuple(files))


def from_raw(raw: Any, path: Path | None = None, files: tuple[Path, ...] = ()) -> Recording:
    """Wrap an MNE ``Raw``, without copying or loading its samples."""
    path = path or Path(raw.filenames[0] or "Raw")
    sfreq, total = float(raw.info["sfreq"]), int(raw.n_times)
    signals = [
        Signal(label, sfreq, fault=_fault(kind, label in raw.info["bads"]))
        for label, kind in zip(raw.ch_names, raw.get_channel_types(), strict=True)
    ]
    eeg = select(str(path), signals, lambda rows: np.empty(0))
    source = _RawSource(raw, eeg.rows, files)
    _check_volts(path, source, total, min(total, round(sfreq)))
    notes = raw.annotations
    annotations = tuple(
        Annotation(float(onset - raw.first_time), float(length), str(text))
        for onset, length, text in zip(notes.onset, notes.duration, notes.description, strict=True)
    )
    # These formats say where a recording was paused or joined, but not for how long.
    breaks = [note for note in annotations if _BREAK.match(note.text)]
    cuts = {round(note.onset_s * sfreq) for note in breaks}
    cuts |= {round((note.onset_s + note.duration_s) * sfreq) for note in breaks if note.text == "BAD_ACQ_SKIP"}
    edges = [edge / sfreq for edge in (0, *sorted(cut for cut in cuts if 0 < cut < total), total)]
    date = raw.info["meas_date"]
    return Recording(
        path,
        sfreq,
        eeg.ch_names,
        tuple(pairwise(edges)),
        source,
        start=date.replace(tzinfo=None) + timedelta(seconds=raw.first_time) if date else None,
        annotations=annotations,
        repairs=eeg.repairs,
        reference=eeg.reference,
        holds_annotations=bool(annotations),
    )


def _fault(kind: str, bad: bool) -> str:
    return "as not EEG" if kind not in _BRAIN else "as marked bad" if bad else ""


def _check_volts(path: Path, source: _RawSource, total: int, length: int) -> None:
    """MNE takes any unit that it does not know for volts. Reading the end also finds a file cut short."""
    rows = range(len(source.rows))
    excerpts = [source.read(first, first + length, rows) for first in (0, (total - length) // 2, total - length)]
    if (size := np.median(amplitudes(np.stack(excerpts, axis=1)))) > 2e5:
        raise IctalError(
            f"{path} has an amplitude of {size / 1e6:.3g} volts, which is not EEG: its values are probably "
            "microvolts that MNE took for volts. Multiply them by 1e-6, or give Ictal the EDF file itself."
        )
