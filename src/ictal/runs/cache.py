"""Work shared between studies, in a folder that only its owner can read."""

import hashlib
import json
import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from platformdirs import user_cache_path

from ictal.files import is_sealed, replacing, seal

if TYPE_CHECKING:
    import pandas as pd

# Clearing removes these folders and nothing else, wherever ICTAL_CACHE points.
_KINDS = ("features", "signals", "checkpoints")


def digest(*parts: Any) -> str:
    """A key that changes whenever one of its JSON-like ``parts`` does."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:32]


@cache
def code_version(*parts: str) -> str:
    """A hash of the source of some of Ictal's packages and modules, or of all of it."""
    paths = [Path(__file__).parents[1] / part for part in parts or ("",)]
    sources = [source for path in paths for source in sorted(path.rglob("*.py") if path.is_dir() else [path])]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()


@dataclass(frozen=True)
class Cache:
    """Entries appear whole or not at all, so any number of studies can share a cache."""

    root: Path

    @classmethod
    def default(cls) -> "Cache":
        return cls(Path(os.environ.get("ICTAL_CACHE") or user_cache_path("ictal")).expanduser().absolute())

    def folder(self, kind: str) -> Path:
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder = self.root / f"ictal-{kind}"
        folder.mkdir(mode=0o700, exist_ok=True)
        return folder

    def file(self, kind: str, name: str, write: Callable[[Path], None]) -> Path:
        """The entry ``name``, made by ``write(path)`` unless it is there and undamaged."""
        path = self.folder(kind) / name
        if not is_sealed(path):
            with replacing(path) as scratch:
                scratch.touch(mode=0o600)
                write(scratch)
                seal(scratch)
        return path

    def table(self, key: str, compute: Callable[[], "pd.DataFrame"]) -> "pd.DataFrame":
        """The table of numbers under ``key``, computed unless it is there and undamaged."""
        import numpy as np  # here, so that `ictal cache` starts quickly
        import pandas as pd

        def write(path: Path) -> None:
            table = compute()
            np.savez(path, values=table.to_numpy(), columns=np.array(table.columns.tolist(), dtype=str))

        with np.load(self.file("features", f"{key}.npz", write)) as stored:
            return pd.DataFrame(stored["values"], columns=stored["columns"].tolist(), copy=False)

    def size(self) -> int:
        """In bytes."""
        files = (path for kind in _KINDS for path in (self.root / f"ictal-{kind}").rglob("*"))
        return sum(path.stat().st_size for path in files if path.is_file())

    def clear(self) -> None:
        for kind in _KINDS:
            if (folder := self.root / f"ictal-{kind}").exists():
                shutil.rmtree(folder)
