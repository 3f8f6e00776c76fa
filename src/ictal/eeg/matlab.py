"""The few fields of a MATLAB file that a reader asks for. A matrix stays on disk, which SciPy's reader cannot do."""

import math
import os
import struct
import tempfile
import weakref
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ictal.eeg import headers
from ictal.eeg.sources import Records, Source, hash_files, moved

_TYPES = {1: "<i1", 2: "<u1", 3: "<i2", 4: "<u2", 5: "<i4", 6: "<u4", 7: "<f4", 9: "<f8", 12: "<i8", 13: "<u8"}
_TEXTS = {1: "latin-1", 2: "latin-1", 4: "utf-16-le", 16: "utf-8", 17: "utf-16-le", 18: "utf-32-le"}
_COMPRESSED, _STRUCT, _TEXT, _NUMBERS = 15, 2, 4, range(6, 16)
_HEADER_BYTES = 128
_MOST_ITEMS = 1_000_000  # fields in an array of structs
_LEAST_ITEM_BYTES = 200  # of each in version 7.3
_MOST_SHRUNK = 50  # EEG compresses by half or less


class Matrix(NamedTuple):
    source: Source
    shape: tuple[int, ...]


def load(path: Path, wanted: Mapping[str, Any]) -> dict[str, Any]:
    """Each variable as a number, a text, a ``Matrix``, a list of dicts for a struct, or None for anything else.

    ``wanted`` maps a name to None, to ``Matrix``, or for a struct to the same for its fields.
    """
    with path.open("rb") as file:
        version = file.read(_HEADER_BYTES)[124:]
    if version == b"\0\2IM":
        import h5py

        with h5py.File(path) as file:
            return {name: _from_hdf5(path, file[name], wanted[name]) for name in wanted if name in file}
    if version != b"\0\1IM":
        raise headers.unread(path, "is not a MATLAB file of version 5 to 7.3")
    content = np.memmap(path, np.uint8, "r").data
    packed = any(kind == _COMPRESSED for kind, _, _ in islice(_elements(content, _HEADER_BYTES, len(content)), 1000))
    content = np.memmap(_unpacked(path).file, np.uint8, "r").data if packed else content
    found = {}
    for _, start, end in islice(_elements(content, _HEADER_BYTES, len(content)), 1000):
        name = next((bytes(content[a:b]) for _, a, b in islice(_elements(content, start, end), 2, 3)), b"")
        if (key := name.decode("latin-1")) in wanted:
            found[key] = _value((_Packed if packed else Records, path), content, start, end, wanted[key])
    return found


def _elements(content: memoryview, at: int, end: int) -> Iterator[tuple[int, int, int]]:
    """The type, start and end of each element. One of up to four bytes shares its eight with its tag."""
    while at + 8 <= end:
        kind, size = struct.unpack_from("<II", content, at)
        if kind >> 16:
            yield kind & 0xFFFF, at + 4, at + 4 + min(4, kind >> 16)
            at += 8
        else:
            yield kind, at + 8, min(end, at + 8 + size)
            at += 8 + size + (0 if kind == _COMPRESSED else -size % 8)


def _value(origin: tuple[type[Records], Path], content: memoryview, start: int, end: int, wanted: Any) -> Any:
    parts = _elements(content, start, end)
    head = list(islice(parts, 4))  # the class, the shape, the name, and the first of the contents
    if len(head) < 4:
        return None
    kind, first, last = head[3]
    category, shape = (
        content[head[0][1]],
        struct.unpack_from(f"<{min(8, (head[1][2] - head[1][1]) // 4)}I", content, head[1][1]),
    )
    count = math.prod(shape)
    if category == _TEXT:
        return bytes(content[first : min(last, first + 1000)]).decode(_TEXTS[kind], "replace")
    if category in _NUMBERS and count == 1:
        return float(np.frombuffer(content, _TYPES[kind], 1, first)[0])
    if category in _NUMBERS and count and shape[0] <= headers.MOST_SIGNALS and wanted is Matrix:
        held = (last - first) // np.dtype(_TYPES[kind]).itemsize // shape[0]
        return Matrix(origin[0].of([origin[1]], first, _TYPES[kind], [1] * shape[0]), (shape[0], held))
    if category != _STRUCT or not isinstance(wanted, Mapping):
        return None
    (width,), (_, first, last) = struct.unpack_from("<I", content, first), next(parts)
    if max(1, count) * (last - first) > _MOST_ITEMS * width:
        raise headers.unread(origin[1], f"has a list with over {_MOST_ITEMS:,} entries")
    names = [bytes(content[at : at + width]).partition(b"\0")[0].decode("latin-1") for at in range(first, last, width)]
    return [
        {
            name: _value(origin, content, a, b, wanted[name] if count == 1 else None)
            for name, (_, a, b) in zip(names, islice(parts, len(names)), strict=True)
            if name in wanted
        }
        for _ in range(count if names else 0)
    ]


class _Copy:
    """A file's variables uncompressed, in a temporary file that has no name and goes when this does."""

    def __init__(self, path: Path, _changed_ns: int) -> None:
        self.file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self.file.close)
        content = np.memmap(path, np.uint8, "r").data
        self.file.write(content[:_HEADER_BYTES])
        for kind, start, end in islice(_elements(content, _HEADER_BYTES, len(content)), 1000):
            inflate = zlib.decompressobj().decompress if kind == _COMPRESSED else bytes
            for at in range(start if kind == _COMPRESSED else start - 8, end, 2**15):
                self.file.write(inflate(content[at : min(end, at + 2**15)]))
                if self.file.tell() > 2**25 + _MOST_SHRUNK * len(content):
                    raise headers.damaged(path, f"it unpacks to over {_MOST_SHRUNK} times its size, as no EEG does")
            self.file.write(bytes(-self.file.tell() % 8))
        self.file.flush()


_copies = lru_cache(maxsize=1 + (os.cpu_count() or 1))(_Copy)


def _unpacked(path: Path) -> _Copy:
    return _copies(path, path.stat().st_mtime_ns)


class _Packed(Records):
    def _bytes(self, start: int, size: int) -> np.ndarray:
        copy = _unpacked(self.files[0])
        return np.memmap(copy.file, np.uint8, "r", start, size)


@dataclass(frozen=True)
class _Dataset:
    path: Path
    name: str

    def read(self, first: int, last: int, rows: Sequence[int]) -> np.ndarray:
        import h5py

        try:
            with h5py.File(self.path) as file, np.errstate(invalid="ignore"):
                return file[self.name][first:last].T[list(rows)].astype(float)
        except (OSError, KeyError):
            raise moved(self.path) from None

    def fingerprint(self) -> str:
        return hash_files([self.path])


def _from_hdf5(path: Path, node: Any, wanted: Any) -> Any:
    """Version 7.3 stores arrays transposed. In an array of structs, each field is an array of references."""
    if "MATLAB_empty" in node.attrs:
        return None
    if hasattr(node, "keys"):
        fields = {name: node[name] for name in wanted if name in node} if isinstance(wanted, Mapping) else {}
        listed = sum(field.size for field in fields.values() if "MATLAB_class" not in field.attrs)
        if listed * _LEAST_ITEM_BYTES > path.stat().st_size:
            raise headers.damaged(path, "it lists more entries than it has room for")
        items = [
            [field] if "MATLAB_class" in field.attrs else [node.file[item] for item in field[()].ravel()]
            for field in fields.values()
        ]
        return [
            {
                name: _from_hdf5(path, item, None if listed else wanted[name])
                for name, item in zip(fields, row, strict=True)
            }
            for row in zip(*items, strict=True)
        ]
    if node.dtype.kind not in "iuf" or node.nbytes > 2**25 + _MOST_SHRUNK * path.stat().st_size:
        return None
    if node.attrs["MATLAB_class"] in (b"char", "char"):
        return node[:500, :500].astype("<u2").tobytes().decode("utf-16-le", "replace")
    if node.size == 1:
        return float(node[()].item())
    return Matrix(_Dataset(path, node.name), node.shape[::-1]) if wanted is Matrix else None
