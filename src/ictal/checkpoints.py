"""Finished pieces of a long computation, kept so that an interrupted one can resume.

Results are pickled; the folder lies in the user's private cache, never in a run folder.
"""

import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ictal.files import is_sealed, replacing, seal

_folder: ContextVar[Path | None] = ContextVar("checkpoints", default=None)


@dataclass(frozen=True)
class Checkpoint:
    """The finished items of one map."""

    folder: Path

    def finished(self) -> dict[int, Any]:
        whole = filter(is_sealed, self.folder.glob("[0-9]*.pickle"))
        return {int(path.stem): pickle.loads(path.read_bytes()) for path in whole}

    def keep(self, index: int, result: Any) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        with replacing(self.folder / f"{index}.pickle") as scratch:
            scratch.write_bytes(pickle.dumps(result))
            seal(scratch)


@contextmanager
def checkpoints(folder: Path | None) -> Iterator[None]:
    """Keep the results of resumable maps inside the block under ``folder``; with None, keep nothing."""
    token = _folder.set(folder)
    try:
        yield
    finally:
        _folder.reset(token)


def checkpoint(key: str) -> Checkpoint | None:
    folder = _folder.get()
    return Checkpoint(folder / key) if folder else None
