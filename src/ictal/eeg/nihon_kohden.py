"""Nihon Kohden: blocks of samples in an ``.EEG``, the electrodes' names in a ``.21E``, and notes in a ``.LOG``.

The maker does not publish the layout. The addresses are those on which open readers agree.
"""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from itertools import accumulate, pairwise
from pathlib import Path
from typing import BinaryIO, NamedTuple

from ictal.eeg import headers, pauses
from ictal.eeg.recording import Contents, Signal
from ictal.eeg.sources import Joined, Records
from ictal.errors import IctalError

_DEVICE = re.compile(rb"EEG-1100[ABC]|EEG-1200A|EEG-2100|QI-403A|DAE-2100D")
_NOT_ELECTRODES = {*range(42, 74), 76, 77}  # the codes of the DC inputs and the marks, which have another scale
_LOWEST_UV, _STEP_UV = -3200, (3199.902 + 3200) / 65535
_NOTE_BYTES = 45


class _Block(NamedTuple):
    """Samples recorded without a pause: each time, one of every channel and one of marks."""

    address: int
    samples: int
    sfreq: int
    codes: tuple[int, ...]
    start: datetime | None


def read_nihon_kohden(path: Path) -> Contents:
    with path.open("rb") as file:
        if not _DEVICE.match(device := file.read(16)):
            raise IctalError(
                f"{path} is not a Nihon Kohden recording. If it is BrainVision's, put its .vhdr beside it; "
                "else export it as EDF."
            )
        lists = [_integer(file, 0x92 + 20 * number, 4) for number in range(_integer(file, 0x91))]
        addresses = [_integer(file, at + 18 + 20 * n, 4) for at in lists for n in range(_integer(file, at + 17))]
        if not addresses or len(set(addresses)) < len(addresses):
            raise headers.damaged(path, "its list of blocks is empty or repeats itself")
        blocks = [_block(file, address) for address in addresses]
        if device.startswith(b"EEG-1200A") and _integer(file, 0x3EE, 4):
            blocks = [_extended(path, file, blocks)]
    sfreq, codes, start = blocks[0][2:]
    if any((block.sfreq, block.codes) != (sfreq, codes) for block in blocks):
        raise headers.unread(path, "changes its channels or its rate along the way")
    if not (electrodes := headers.beside(path, ".21e")):
        raise IctalError(
            f"{path} lacks its list of electrodes, without which left cannot be told from right. "
            f"Put {path.stem}.21E beside it, or export the recording as EDF."
        )
    size = 2 * (len(codes) + 1)
    if any(one.address + one.samples * size > after.address for one, after in pairwise(blocks)):
        raise headers.damaged(path, "its blocks of samples overlap")
    last, repairs = headers.count_samples(path, path.stat().st_size - blocks[-1].address, size, blocks[-1].samples)
    if device.startswith(b"EEG-1200A") and blocks[-1].samples and repairs and last == blocks[-1].samples:
        raise headers.unread(path, "is from an EEG-1200 and has samples outside its listed blocks")
    blocks = [block for block in (*blocks[:-1], blocks[-1]._replace(samples=last)) if block.samples]
    offsets = (0, *accumulate(block.samples for block in blocks))
    clocks = [(block.start - start).total_seconds() if block.start and start else math.nan for block in blocks]
    segments, unknown = pauses.from_stamps(dict(zip(offsets, clocks, strict=False)), offsets[-1], sfreq)
    layout = Records.of((path, electrodes), 0, "<u2", [_STEP_UV] * (size // 2))
    layout = replace(layout, zeros=(_LOWEST_UV,) * (size // 2))
    source = Joined(tuple(replace(layout, header_bytes=block.address) for block in blocks), (0,) * len(blocks), offsets)
    notes = pauses.in_true_time(_notes(log) if (log := headers.beside(path, ".log")) else (), segments)
    return Contents(_signals(electrodes, codes, sfreq), source, segments, start, notes, (*repairs, *unknown))


def _bytes(file: BinaryIO, address: int, count: int) -> bytes:
    file.seek(address)
    if len(found := file.read(count)) < count:
        raise headers.damaged(Path(file.name), "it points past its own end")
    return found


def _integer(file: BinaryIO, address: int, size: int = 1) -> int:
    return int.from_bytes(_bytes(file, address, size), "little")


def _block(file: BinaryIO, address: int) -> _Block:
    sfreq, count = _integer(file, address + 26, 2) & 0x3FFF, _integer(file, address + 38)
    if _integer(file, address) != 1 or not sfreq:
        raise headers.damaged(Path(file.name), "a block of samples is not where its header says")
    start = headers.parse_date(_bytes(file, address + 20, 6).hex(), "%y%m%d%H%M%S")
    codes = tuple(_bytes(file, address + 39, 10 * count)[::10])
    return _Block(address + 39 + 10 * count, _integer(file, address + 28, 4) * sfreq // 10, sfreq, codes, start)


def _extended(path: Path, file: BinaryIO, stubs: list[_Block]) -> _Block:
    """The EEG-1200 leaves a stub in the usual place. Its channels lie behind two more lists, its samples to the end."""
    first = _integer(file, 0x3EE, 4)
    second = _integer(file, first + 18, 4)
    if max(len(stubs), _integer(file, first + 17), _integer(file, second + 17)) > 1:
        raise headers.unread(path, "is from an EEG-1200 and has pauses")
    address = _integer(file, second + 20, 4)
    codes = tuple(_integer(file, address + 72 + 10 * row, 2) for row in range(_integer(file, address + 68, 2)))
    return stubs[0]._replace(address=address + 72 + 10 * len(codes), samples=0, codes=codes)


def _signals(path: Path, codes: tuple[int, ...], sfreq: int) -> tuple[Signal, ...]:
    sections = headers.read_sections(path)
    listed = headers.Fields(path, [*sections["reference"], *sections["electrode"]])
    labels = {int(code): label for code, label in listed.items() if code.isdecimal()}
    signals = []
    for code in codes:
        # Spare inputs get the prefix that they have in the maker's EDF files, and are known by it.
        label = re.sub(r"^(?=(?:E|X\d+|PG\d)$)", "POL ", labels.get(code, ""))
        fault = "as not EEG" if code in _NOT_ELECTRODES else ""
        signals.append(Signal(label, sfreq, step=_STEP_UV, fault=fault))
    return tuple(signals)


def _notes(path: Path) -> Iterator[tuple[float, float, str]]:
    """A note has 20 letters and its recorded time, hhmmss. A second list may hold 20 more, and the microseconds."""

    def entries(number: int) -> list[bytes]:
        address = _integer(file, 0x92 + 20 * number, 4)
        count = _integer(file, address + 18) if address else 0
        return [_bytes(file, address + 20 + _NOTE_BYTES * entry, _NOTE_BYTES) for entry in range(count)]

    with path.open("rb") as file:
        if not _DEVICE.match(file.read(16)):
            raise headers.damaged(path, "it does not begin as a Nihon Kohden log does")
        lists = _integer(file, 0x91)
        for number in range(lists):
            notes, rests = entries(number), entries(number + 22) if lists <= 21 else []
            for note, rest in zip(notes, rests if len(rests) == len(notes) else [b""] * len(notes), strict=True):
                onset_s = 3600 * int(note[20:22]) + 60 * int(note[22:24]) + int(note[24:26])
                part_s = int(rest[24:30]) / 1e6 if rest[24:30].isdigit() else 0
                yield onset_s + part_s, 0, headers.decode((note[:20] + rest[:20]).partition(b"\0")[0]).strip()
