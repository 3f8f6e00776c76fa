"""``ictal.download``: fetch a public corpus."""

from collections.abc import Iterable
from pathlib import Path

from ictal.api.display import shown
from ictal.cohorts.physionet import Download, fetch


def download(
    corpus: str, folder: str | Path, patients: str | Iterable[str | int] | None = None, *, url: str | None = None
) -> Download:
    """Fetch ``chbmit`` or ``siena`` into ``folder``, verified, and skipping what is already there.

    ``patients`` is a list or ``"chb01,chb02"``; by default all. ``url`` is a mirror of the corpus's folder.
    """
    if patients is not None:
        names = patients.split(",") if isinstance(patients, str) else map(str, patients)
        patients = [name.strip() for name in names if name.strip()]
    with shown():
        return fetch(corpus, Path(folder).expanduser(), patients, url)
