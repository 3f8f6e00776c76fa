"""Files that readers see whole or not at all."""

import hashlib
import os
import tempfile
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ictal.errors import IctalError

_BLOCK_BYTES = 2**22


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes ``path`` if the block succeeds, and is removed if it does not."""
    scratch = path.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def seal(path: Path) -> None:
    """Append a checksum, by which ``is_sealed`` knows later that the file is whole."""
    checksum = _checksum(path, path.stat().st_size)
    with path.open("ab") as file:
        file.write(checksum)


def is_sealed(path: Path) -> bool:
    if not path.is_file() or (size := path.stat().st_size - 4) < 0:
        return False
    with path.open("rb") as file:
        file.seek(size)
        return file.read() == _checksum(path, size)


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def check_writable(path: Path) -> None:
    """Stop unless something can be created at ``path``, with any folders that lead to it."""
    parent = next(folder for folder in path.absolute().parents if os.path.lexists(folder))
    try:
        tempfile.TemporaryFile(dir=parent).close()
    except OSError as error:
        cause = f"{parent} is a file" if parent.is_file() else error.strerror
        raise IctalError(f"{path} cannot be written ({cause}). Choose another place.") from None


def _checksum(path: Path, size: int) -> bytes:
    checksum = 0
    with path.open("rb") as file:
        for first in range(0, size, _BLOCK_BYTES):
            checksum = zlib.crc32(file.read(min(_BLOCK_BYTES, size - first)), checksum)
    return (checksum ^ 0xFFFFFFFF).to_bytes(4)
