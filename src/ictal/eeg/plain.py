"""One channel as text, a number to a line: the form of the Bonn segments."""

from pathlib import Path

import numpy as np

from ictal.eeg.recording import Contents, Signal
from ictal.eeg.sources import InMemory
from ictal.errors import IctalError

BONN_SFREQ = 173.61
BONN_LENGTHS = (4096, 4097)


def read_bonn_segment(path: Path) -> Contents:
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
    return Contents((Signal("EEG", BONN_SFREQ, step=1),), InMemory(values[None]), ((0.0, len(values) / BONN_SFREQ),))
