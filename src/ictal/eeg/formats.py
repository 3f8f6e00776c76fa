"""Open a recording with the reader that its name calls for."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ictal.eeg.edf import read_edf
from ictal.eeg.plain import read_bonn_segment
from ictal.eeg.recording import Recording
from ictal.eeg.vendors import VENDORS, from_raw, read_vendor
from ictal.errors import IctalError, listed

READERS: dict[str, Callable[[Path], Recording]] = {
    ".edf": read_edf,
    ".bdf": read_edf,
    ".rec": read_edf,
    **dict.fromkeys(VENDORS, read_vendor),
    ".txt": read_bonn_segment,
}
# Formats kept in several files: a companion's suffix, and the suffix of the file that is read.
_MAIN_FILES = {".eeg": ".vhdr", ".vmrk": ".vhdr", ".fdt": ".set", ".dat": ".lay", ".head": ".data"}
_MAIN_FILES |= dict.fromkeys((".pnt", ".log", ".21e"), ".EEG")
BONN_NAME = re.compile(r"([ZONFS])\d{3}\.txt", re.IGNORECASE)


def read(source: Any) -> Recording:
    """Read the header of a recording, given as a path or an MNE ``Raw``. Samples are read when asked for."""
    if isinstance(source, Recording):
        return source
    if hasattr(source, "n_times") and hasattr(source, "info"):
        return from_raw(source)
    if not isinstance(source, str | os.PathLike):
        raise IctalError(f"A {type(source).__name__} is not a recording. Give a file's path or an MNE Raw.")
    path = main_file(Path(source).expanduser().absolute())
    try:
        if not path.is_file():
            cause = "is a folder or a device" if path.exists() else "does not exist"
            raise IctalError(f"{source} {cause}. Give the path of one recording.")
        if path.suffix.lower() not in READERS:
            raise IctalError(f"{source} is not in a format that Ictal reads ({listed(READERS, 20)}). Export it as EDF.")
        if path.stat().st_size == 0:
            raise IctalError(f"{source} is empty. Copy or export the recording again.")
        return READERS[path.suffix.lower()](path)
    except OSError as error:
        raise IctalError(f"{source} cannot be opened ({error.strerror}). Check its permissions.") from None


def main_file(path: Path) -> Path:
    """The file to open for a format kept in several, such as the .vhdr beside a BrainVision .eeg."""
    suffix = _MAIN_FILES.get(path.suffix.lower())
    return path.with_suffix(suffix) if suffix and path.with_suffix(suffix).is_file() else path


def is_recording(path: Path) -> bool:
    """Whether a file's name is that of a recording, and not of a companion or of other text."""
    if path.suffix.lower() == ".txt":
        return bool(BONN_NAME.fullmatch(path.name))
    return path.suffix.lower() in READERS and not path.name.startswith(".") and main_file(path) == path
