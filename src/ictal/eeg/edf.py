"""EDF and BDF, with their EDF+ forms.

edfio decodes the header. The data records are read here, a few at a time, because edfio loads a BDF file
whole and keeps an EDF file mapped.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import edfio
import numpy as np

from ictal.eeg import edf_notes
from ictal.eeg.channels import Signal, amplitudes, doubt_of_unit, select
from ictal.eeg.recording import Recording, Repair, hash_files
from ictal.errors import IctalError, counted

MOST_RECORD_BYTES = 2**31
MOST_MISSING_BYTES = 10**11
_NOTES = "(notes)"
_MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")


@dataclass(frozen=True)
class _Records:
    """Where chosen signals lie in a file's data records, and how their integers scale."""

    path: Path
    header_bytes: int
    record_bytes: int
    width: int  # bytes per sample
    per_record: int = 0
    offsets: tuple[int, ...] = ()  # bytes into a record
    gains: tuple[float, ...] = ()
    zeros: tuple[float, ...] = ()

    def read(self, first: int, last: int, rows: Sequence[int]) -> np.ndarray:
        out = np.empty((len(rows), last - first))
        n, step = self.per_record, max(1, 2**22 // self.record_bytes)
        for record in range(first // n, -(-last // n), step):
            stop = min(record + step, -(-last // n))
            low, high = max(first, record * n), min(last, stop * n)
            stored = self._bytes(record, stop)
            for target, row in zip(out[:, low - first : high - first], rows, strict=True):
                digital = self._integers(stored, stop - record, row)[low - record * n : high - record * n]
                np.multiply(digital, self.gains[row], out=target)
                target += self.zeros[row]
        return out

    def fingerprint(self) -> str:
        return hash_files([self.path])

    def _bytes(self, record: int, stop: int) -> np.ndarray:
        """Whole records, after the two bytes before them (see ``_integers``)."""
        start, size = self.header_bytes + record * self.record_bytes - 2, (stop - record) * self.record_bytes + 2
        try:
            if self.record_bytes > 2**25:  # some exporters write a whole recording as one record
                return np.memmap(self.path, np.uint8, "r", start, size)
            with self.path.open("rb", buffering=0) as file:
                file.seek(start)
                return np.frombuffer(file.read(size), np.uint8, size)
        except (OSError, ValueError) as error:
            raise IctalError(
                f"{self.path} was moved or changed while it was being read ({error}). Run the command again."
            ) from None

    def _integers(self, stored: np.ndarray, records: int, row: int) -> np.ndarray:
        shape, strides = (records, self.per_record), (self.record_bytes, self.width)
        if self.width == 2:
            return np.ndarray(shape, "<i2", stored, 2 + self.offsets[row], strides).ravel()
        # A 24-bit sample is the top of the 32-bit integer that starts one byte earlier.
        return (np.ndarray(shape, "<i4", stored, 1 + self.offsets[row], strides) >> 8).ravel()


def read_edf(path: Path) -> Recording:
    header, width = _read_header(path)
    try:
        signals, claimed, record_s = _decode(header, width)
        sizes = [signal.samples_per_data_record * width for signal in signals]
    except (ValueError, ZeroDivisionError):
        raise _damaged(path, "a count or a duration in its header is not a number") from None
    if min(sizes) < 0 or not 0 < sum(sizes) <= MOST_RECORD_BYTES:
        raise _damaged(path, f"its header claims data records of {sum(sizes):,} bytes")
    offsets = np.cumsum([0, *sizes]).tolist()
    ordinary = [row for row, signal in enumerate(signals) if signal.label != _NOTES]
    if ordinary and not 0 < record_s < np.inf:
        raise _damaged(path, f"its header gives each data record {record_s:g} seconds")
    layout = _Records(path, len(header), sum(sizes), width)
    records, repairs = _count_records(layout, claimed, record_s)
    scales = [_scale(signals[row]) for row in ordinary]
    described = [
        Signal(
            _text(signals[row].label),
            round(sizes[row] / width / record_s, 9),
            signals[row].physical_dimension,
            "" if scale[0] and sizes[row] else "for an empty range in the header",
        )
        for row, scale in zip(ordinary, scales, strict=True)
    ]

    def source(rows: Sequence[int], factors: Sequence[float]) -> _Records:
        gains, zeros = (np.array([scales[row] for row in rows]).T * factors).tolist()
        per_record, starts = sizes[ordinary[rows[0]]] // width, tuple(offsets[ordinary[row]] for row in rows)
        return replace(layout, per_record=per_record, offsets=starts, gains=tuple(gains), zeros=tuple(zeros))

    def peek(rows: Sequence[int]) -> np.ndarray:
        plain = source(rows, [1.0] * len(rows))
        total = records * plain.per_record
        length = min(total, max(16, round(described[rows[0]].sfreq)))
        firsts = np.linspace(0, total - length, 16).astype(int).tolist()
        return np.stack([plain.read(first, first + length, range(len(rows))) for first in firsts], axis=1)

    eeg = select(str(path), described, peek)
    samples = source(eeg.rows, eeg.to_microvolts)
    # Only a header whose step in microvolts is far from any amplifier's gives a reason to look at the samples.
    if not 1e-4 < np.median(np.abs(samples.gains)) < 20:
        repairs += doubt_of_unit(amplitudes(peek(eeg.rows)) * eeg.to_microvolts)
    spans = [(offsets[row], offsets[row + 1]) for row, signal in enumerate(signals) if signal.label == _NOTES]
    has_gaps = header[192:197] in (b"EDF+D", b"BDF+D")
    tolerance_s = max(1 / eeg.sfreq, 0.002) if has_gaps else 0.9 * record_s
    notes = edf_notes.read_notes(path, len(header), (records, sum(sizes)), spans, record_s, tolerance_s)
    if has_gaps and not spans:
        raise _damaged(path, "it is marked as having gaps, but does not say where they are")
    return Recording(
        path,
        eeg.sfreq,
        eeg.ch_names,
        notes.segments,
        samples,
        start=_start(header, notes.offset_s),
        annotations=notes.annotations,
        repairs=(*repairs, *eeg.repairs, *notes.repairs),
        reference=eeg.reference,
        holds_annotations=bool(spans),
    )


def _read_header(path: Path) -> tuple[bytes, int]:
    with path.open("rb") as file:
        fixed = file.read(256)
        width = 3 if fixed.startswith(b"\xffBIOSEMI") else 2
        count = fixed[252:].strip(b" \0")
        if len(fixed) < 256 or (width == 2 and fixed[:8].strip(b" \0") != b"0") or not count.isdigit():
            raise IctalError(
                f"{path} is not an EDF or BDF file: it does not begin with their header. "
                "Export the recording again as EDF."
            )
        header = fixed + file.read(256 * int(count))
    if int(count) == 0 or len(header) < 256 * (int(count) + 1):
        raise _damaged(path, f"its header claims {int(count):,} signals, which the file does not describe")
    return header, width


def _decode(header: bytes, width: int) -> tuple[tuple[Any, ...], int, float]:
    """The signals' headers, the claimed number of records, and the seconds in each."""
    header = header.replace(b"\0", b" ")
    count, record_s = len(header) // 256 - 1, float(header[244:252].replace(b",", b"."))
    labels, ranges = 256 + 16 * count, slice(256 + 104 * count, 256 + 136 * count)
    clean = bytearray(header)
    clean[8:168] = b" " * 160  # who the patient is goes no further than this line
    clean[236:252] = b"0       1       "  # no data records follow
    # edfio hides annotation signals, but their place in a record is needed here.
    clean[256:labels] = re.sub(rb"(?i)[EB]DF Annotations", _NOTES.encode().ljust(15), header[256:labels])
    clean[ranges] = header[ranges].replace(b",", b".")
    reader = edfio.read_edf if width == 2 else edfio.read_bdf
    signals = reader(bytes(clean), header_encoding="latin-1").signals
    return signals, int(header[236:244].strip() or -1), record_s


def _scale(signal: Any) -> tuple[float, float]:
    """Gain and offset from stored integers to the signal's unit; a gain of 0 if the header defines none."""
    try:
        gain = (signal.physical_max - signal.physical_min) / (signal.digital_max - signal.digital_min)
        zero = signal.physical_min - gain * signal.digital_min
    except (ValueError, ZeroDivisionError):
        return 0.0, 0.0
    return (gain, zero) if abs(gain) + abs(zero) < 1e15 else (0.0, 0.0)


def _count_records(layout: _Records, claimed: int, record_s: float) -> tuple[int, list[Repair]]:
    size = layout.path.stat().st_size - layout.header_bytes
    whole = size // layout.record_bytes
    if claimed * layout.record_bytes - size > MOST_MISSING_BYTES:
        gigabytes = claimed * layout.record_bytes / 1e9
        raise _damaged(layout.path, f"its header claims {gigabytes:,.0f} GB of data, and it holds {size:,} bytes")
    if whole == 0:
        raise _damaged(layout.path, "it holds no whole data record")
    records, repairs = whole if claimed <= 0 else min(whole, claimed), []
    if claimed <= 0:
        sentence = f"The header's record count is {claimed}; the file's {counted(whole, 'whole record')} were read."
        repairs.append(Repair("uncounted", sentence))
    elif claimed > whole:
        sentence = (
            f"The file is cut short: its header lists {claimed:,} records and it holds {whole:,} whole ones, "
            f"so the last {(claimed - whole) * record_s:g} s are lost."
        )
        repairs.append(Repair("cut_short", sentence))
    if (spare := size - records * layout.record_bytes) and claimed <= whole:
        sentence = f"Ignored {counted(spare, 'trailing byte')} after the last of {records:,} whole records."
        repairs.append(Repair("trailing", sentence))
    return records, repairs


def _start(header: bytes, offset_s: float) -> datetime | None:
    """None where the date is anonymised: 'Startdate X', or 1 January 1985 at midnight, EDF's placeholder."""
    recording, clock = header[88:168].decode("latin-1").upper(), header[168:184].decode("latin-1")
    try:
        day, month, year, hour, minute, second = map(int, re.findall(r"\d\d?", clock.replace("yy", "00")))
        year += 1900 if year >= 85 else 2000
        if long := re.match(r"STARTDATE (\d\d)-([A-Z]{3})-(\d{4})", recording):
            day, month, year = int(long[1]), _MONTHS.index(long[2]) + 1, int(long[3])
        start = datetime(year, month, day, hour, minute, second) + timedelta(seconds=offset_s)
    except (ValueError, OverflowError):
        return None
    placeholder = (year, month, day) == (1985, 1, 1)
    return None if placeholder and (recording.startswith("STARTDATE X") or not hour + minute + second) else start


def _text(label: str) -> str:
    return " ".join(edf_notes.decode(label.encode("latin-1")).split())


def _damaged(path: Path, cause: str) -> IctalError:
    return IctalError(f"{path} is damaged: {cause}. Copy or export the recording again.")
