"""Finished pieces of a long computation, kept so that an interrupted one can resume.

A study makes the same resumable maps in the same order every time, so a map is known by its number.
Results are pickled; the folder lies in the user's private cache, never in a run folder.
"""

import pickle
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from ictal.files import replacing

_current: ContextVar[tuple[Path, Iterator[int]] | None] = ContextVar("checkpoints", default=None)


@dataclass(frozen=True)
class Checkpoint:
    """The finished items of one map."""

    folder: Path

    def finished(self) -> dict[int, Any]:
        results = {}
        for path in self.folder.glob("[0-9]*.pickle"):
            with suppress(EOFError, pickle.UnpicklingError):  # cut short by a power failure: do it again
                results[int(path.stem)] = pickle.loads(path.read_bytes())
        return results

    def keep(self, index: int, result: Any) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        with replacing(self.folder / f"{index}.pickle") as scratch:
            scratch.write_bytes(pickle.dumps(result))


@contextmanager
def checkpoints(folder: Path | None) -> Iterator[None]:
    """Keep the results of resumable maps inside the block under ``folder``; with None, keep nothing."""
    token = _current.set((folder, count()) if folder else None)
    try:
        yield
    finally:
        _current.reset(token)


def next_checkpoint(label: str | None) -> Checkpoint | None:
    if held := _current.get():
        return Checkpoint(held[0] / f"{next(held[1])}-{zlib.crc32(str(label).encode()):x}")
    return None
