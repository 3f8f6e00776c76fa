"""Recordings, read lazily; channel names, montages, filters and windows. Signals are in microvolts."""

from ictal.eeg.formats import is_recording, read
from ictal.eeg.harmonising import as_set, harmonise, on_own_channels, reference_findings
from ictal.eeg.names import positions
from ictal.eeg.preparation import Preparation, can_supply, check, fitted
from ictal.eeg.recording import Annotation, Recording, Repair
from ictal.eeg.streaming import prepared, window_starts, windows

__all__ = [
    "Annotation",
    "Preparation",
    "Recording",
    "Repair",
    "as_set",
    "can_supply",
    "check",
    "fitted",
    "harmonise",
    "is_recording",
    "on_own_channels",
    "positions",
    "prepared",
    "read",
    "reference_findings",
    "window_starts",
    "windows",
]
