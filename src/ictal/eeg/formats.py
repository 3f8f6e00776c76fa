"""Open a recording with the reader that its name calls for."""

import os
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from ictal.eeg import arrays, bids, headers, names
from ictal.eeg.brainvision import read_brainvision
from ictal.eeg.edf import read_edf
from ictal.eeg.eeglab import read_eeglab
from ictal.eeg.nicolet import read_nicolet
from ictal.eeg.nihon_kohden import read_nihon_kohden
from ictal.eeg.persyst import read_persyst
from ictal.eeg.plain import read_bonn_segment
from ictal.eeg.raw import from_raw, read_fif
from ictal.eeg.recording import Contents, Recording
from ictal.eeg.selection import select
from ictal.errors import IctalError, listed
from ictal.settings.reading import ReadingSettings

READERS: dict[str, Callable[[Path], Contents]] = {
    ".edf": read_edf,
    ".bdf": read_edf,
    ".rec": read_edf,
    ".eeg": read_nihon_kohden,
    ".lay": read_persyst,
    ".data": read_nicolet,
    ".vhdr": read_brainvision,
    ".set": read_eeglab,
    ".fif": read_fif,
    ".txt": read_bonn_segment,
}
# Formats kept in several files: the suffix of the file that is read, and those of its companions.
_COMPANIONS = {
    ".vhdr": (".eeg", ".vmrk", ".dat"),
    ".set": (".fdt",),
    ".lay": (".dat",),
    ".data": (".head",),
    ".eeg": (".pnt", ".log", ".21e"),
}
BONN_NAME = re.compile(r"([ZONFS])\d{3}\.txt", re.IGNORECASE)


def read(source: Any, settings: ReadingSettings | None = None, *, sfreq: float | None = None) -> Recording:
    """Read the header of a recording, given as a path or an MNE ``Raw``. Samples are read when asked for.

    ``sfreq`` is the rate of a ``.npy`` or ``.mat`` file, and the ``settings`` say what else such a file does not.
    """
    array = partial(arrays.read_array, stated=settings or ReadingSettings(), sfreq=sfreq)
    readers = READERS | dict.fromkeys(arrays.SUFFIXES, array)
    if isinstance(source, Recording):
        return source
    if hasattr(source, "n_times") and hasattr(source, "info"):
        return select(Path(source.filenames[0] or "Raw"), from_raw(source))
    if not isinstance(source, str | os.PathLike):
        raise IctalError(f"A {type(source).__name__} is not a recording. Give a file's path or an MNE Raw.")
    path = main_file(Path(source).expanduser().absolute())
    try:
        if not path.is_file():
            cause = "is a folder or a device" if path.exists() else "does not exist"
            raise IctalError(f"{source} {cause}. Give the path of one recording.")
        if path.suffix.lower() not in readers:
            raise IctalError(f"{source} is not in a format that Ictal reads ({listed(readers, 20)}). Export it as EDF.")
        if path.stat().st_size == 0:
            raise IctalError(f"{source} is empty. Copy or export the recording again.")
        return select(path, _contents(path, readers[path.suffix.lower()]))
    except OSError as error:
        raise IctalError(f"{source} cannot be opened ({error.strerror}). Check its permissions.") from None


def _contents(path: Path, reader: Callable[[Path], Contents]) -> Contents:
    try:
        contents = reader(path)
        if len(contents.signals) > headers.MOST_SIGNALS:
            raise headers.damaged(path, f"it claims {len(contents.signals):,} signals")
        signals = (replace(one, label=" ".join(one.label[: names.LONGEST].split())) for one in contents.signals)
        return replace(contents, signals=bids.as_declared(path, tuple(signals)))
    except (IctalError, PermissionError, Warning):
        raise
    except Exception as error:  # a reader takes the layout as given; the error's words may quote the patient's details
        cause = f"it or a file beside it is not laid out as a {path.suffix} recording is ({type(error).__name__})"
        raise headers.damaged(path, cause) from None


def main_file(path: Path) -> Path:
    """The file to open for a format kept in several, such as the .vhdr beside a BrainVision .eeg."""
    mains = (headers.beside(path, main) for main, others in _COMPANIONS.items() if path.suffix.lower() in others)
    return next(filter(None, mains), path)


def is_recording(path: Path) -> bool:
    """Whether a file's name is that of a recording, and not of a companion or of other text."""
    if path.suffix.lower() == ".txt":
        return bool(BONN_NAME.fullmatch(path.name))
    return path.suffix.lower() in READERS and not path.name.startswith(".") and main_file(path) == path
