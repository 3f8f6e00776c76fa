"""Fetch a corpus from PhysioNet, and verify each file against the corpus's own list of checksums."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from ictal.errors import IctalError, choose, listed
from ictal.progress import track

_SUMS = "SHA256SUMS.txt"
_RETRIES = 2
_LINE = re.compile(r"([0-9a-fA-F]{64}) [ *]?((?:\w[\w.+ -]*/)*\w[\w.+ -]*)")  # no path that leaves the folder


@dataclass(frozen=True)
class Corpus:
    url: str
    prefix: str  # of the patients' folders
    credit: str


CORPORA = {
    "chbmit": Corpus(
        "https://physionet.org/files/chbmit/1.0.0/", "chb", "CHB-MIT Scalp EEG Database (Guttag 2010, Shoeb 2009)"
    ),
    "siena": Corpus(
        "https://physionet.org/files/siena-scalp-eeg/1.0.0/", "PN", "Siena Scalp EEG Database (Detti 2020)"
    ),
}


@dataclass(frozen=True)
class Download:
    """Where the corpus lies, the files that were fetched, and those that were there already and verified."""

    folder: Path
    fetched: tuple[str, ...]
    kept: tuple[str, ...]
    credit: str


def fetch(name: str, folder: Path, patients: Sequence[str] | None, url: str | None) -> Download:
    import pooch

    corpus = choose("corpus", re.sub(r"\W", "", name.lower()), CORPORA)
    base = (url or corpus.url).rstrip("/") + "/"
    if not base.startswith(("https://", "http://")):
        raise IctalError(f"{url} is not a web address. Give the mirror's folder, starting with https://.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise IctalError(f"{folder} cannot be made a folder ({error.strerror}). Choose another place.") from None
    pooch.get_logger().setLevel(logging.WARNING)

    def get(file: str, digest: str | None) -> bool:
        """Whether the file had to be fetched. It gets its name only once it is whole and verified."""
        actions = []
        store = pooch.create(folder, base, registry={file: digest}, urls={file: base + quote(file)})
        store.retry_if_failed = _RETRIES if digest else 0
        try:
            store.fetch(file, processor=lambda path, action, store: actions.append(action))
        except ValueError:
            raise IctalError(
                f"{base}{file} does not match its checksum in {_SUMS}, and was not kept. Repeat the command; "
                f"if it fails again, delete {folder / _SUMS} first."
            ) from None
        except OSError as error:
            status = getattr(getattr(error, "response", None), "status_code", None)
            cause = f"the server answered {status}" if status else error.strerror or "no connection"
            raise IctalError(
                f"{base}{file} could not be downloaded ({cause}). Check the network and the free space, and "
                "repeat the command: finished files are kept."
            ) from None
        return actions != ["fetch"]

    get(_SUMS, None)
    digests = _chosen(_checksums(folder / _SUMS, base), corpus, patients)
    # The small files go first, so that a download cut short can already be read as the corpus.
    order = sorted(digests, key=lambda file: (file.endswith(".edf"), file))
    new = {file: get(file, digests[file]) for file in track(order, "Downloading", len(order))}
    return Download(folder, tuple(filter(new.get, order)), tuple(f for f in order if not new[f]), corpus.credit)


def _checksums(path: Path, base: str) -> dict[str, str]:
    lines = [line.strip() for line in path.read_text("utf-8", "replace").splitlines() if line.strip()]
    matches = [match for line in lines if (match := _LINE.fullmatch(line))]
    if not lines or len(matches) < len(lines):
        path.unlink()
        raise IctalError(
            f"{base}{_SUMS} is not a list of checksums and plain file names. A proxy or a login page may be in "
            "the way: open the address in a browser."
        )
    return {match[2]: match[1].lower() for match in matches if match[2] != _SUMS}


def _chosen(digests: dict[str, str], corpus: Corpus, patients: Sequence[str] | None) -> dict[str, str]:
    """The files at the top, and those in the patients' folders. ``1`` and ``CHB01`` both mean ``chb01``."""
    if patients is None:
        return digests
    known = {file.split("/")[0] for file in digests if "/" in file}
    wanted = set()
    for patient in patients or [""]:
        number = patient.lower().removeprefix(corpus.prefix.lower())
        if (name := corpus.prefix + number.zfill(2)) not in known or not number:
            raise IctalError(f"The corpus has no patient {patient!r}. Choose from: {listed(sorted(known), 30)}.")
        wanted.add(name)
    return {file: digest for file, digest in digests.items() if "/" not in file or file.split("/")[0] in wanted}
