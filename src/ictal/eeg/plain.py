"""One channel as text, a number to a line: the form of the Bonn segments."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ictal.eeg.recording import Recording
from ictal.errors import IctalError

BONN_SFREQ = 173.61
BONN_LENGTHS = (4096, 4097)


@dataclass(frozen=True, eq=False)
class _Samples:
    values: np.ndarray

    def read(self, first: int, last: int, rows: Sequence[int]) -> np.ndarray:
        return np.tile(self.values[first:last], (len(rows), 1))

    def fingerprint(self) -> str:
        return hashlib.sha256(self.values.tobytes()).hexdigest()


def read_bonn_segment(path: Path) -> Recording:
    """The file states no rate, so only one of a Bonn segment's length is taken to have Bonn's."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        lines = file.read(2**20).split()
    try:
        values = np.array(lines, dtype=float)
    except ValueError:
        values = np.empty(0)
    if len(values) not in BONN_LENGTHS:
        raise IctalError(
            f"{path} is not a Bonn segment (4,097 numbers, one to a line), the only recording that Ictal reads "
            "from text, since text states no sampling rate. Export the recording as EDF."
        )
    return Recording(path, BONN_SFREQ, ("EEG",), ((0.0, len(values) / BONN_SFREQ),), _Samples(values))
