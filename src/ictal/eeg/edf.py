"""EDF and BDF, with their EDF+ forms.

edfio decodes the header. The data records are read here, a few at a time, because edfio loads a BDF file
whole and keeps an EDF file mapped.
"""

import re
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from statistics import mode
from typing import Any

import edfio
import numpy as np

from ictal.eeg import edf_notes
from ictal.eeg.headers import damaged, decode
from ictal.eeg.recording import Contents, Repair, Signal
from ictal.eeg.sources import InMemory, Records
from ictal.errors import IctalError, counted

MOST_RECORD_BYTES = 2**31
MOST_MISSING_BYTES = 10**11
_NOTES = "(notes)"
_MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")


def read_edf(path: Path) -> Contents:
    header, width = _read_header(path)
    try:
        signals, claimed, record_s = _decode(header, width)
        sizes = [signal.samples_per_data_record * width for signal in signals]
    except (ValueError, ZeroDivisionError):
        raise damaged(path, "a count or a duration in its header is not a number") from None
    if min(sizes) < 0 or not 0 < sum(sizes) <= MOST_RECORD_BYTES:
        raise damaged(path, f"its header claims data records of {sum(sizes):,} bytes")
    offsets = np.cumsum([0, *sizes]).tolist()
    ordinary = [row for row, signal in enumerate(signals) if signal.label != _NOTES]
    if ordinary and not 0 < record_s < 1e9:
        raise damaged(path, f"its header gives each data record {record_s:g} seconds")
    start = _first_record(path, header, sum(sizes))
    records, repairs = _count_records(path, start, sum(sizes), claimed, record_s)
    if not ordinary:
        return Contents((), InMemory(np.empty((0, 0))), ())
    gains, zeros = zip(*(_scale(signals[row]) for row in ordinary), strict=True)
    per_record, starts = tuple(sizes[row] // width for row in ordinary), tuple(offsets[row] for row in ordinary)
    source = Records((path,), start, sum(sizes), f"<i{width}", per_record, starts, gains, zeros)
    described = tuple(_signal(signals[row], gain, record_s) for row, gain in zip(ordinary, gains, strict=True))
    spans = [(offsets[row], offsets[row + 1]) for row, signal in enumerate(signals) if signal.label == _NOTES]
    has_gaps = header[192:197] in (b"EDF+D", b"BDF+D")
    if has_gaps and not spans:
        raise damaged(path, "it is marked as having gaps, but does not say where they are")
    rate = mode([signal.sfreq for signal in described if signal.sfreq > 1] or [1])
    tolerance_s = max(1 / rate, 0.002) if has_gaps else 0.9 * record_s
    notes = edf_notes.read_notes(path, start, (records, sum(sizes)), spans, record_s, tolerance_s)
    began = _start(header, notes.offset_s)
    return Contents(
        described, source, notes.segments, began, notes.annotations, (*repairs, *notes.repairs), bool(spans)
    )


def _signal(signal: Any, gain: float, record_s: float) -> Signal:
    count = signal.samples_per_data_record
    fault = "" if gain and count else "for an empty range in the header"
    if signal.prefiltering.lower().startswith("sign*ln["):  # how EDF+ stores floating-point numbers
        fault = "for a logarithmic scale"
    label = decode(signal.label.encode("latin-1"))
    return Signal(label, round(count / record_s, 9), signal.physical_dimension, gain, fault=fault)


def _first_record(path: Path, header: bytes, record_bytes: int) -> int:
    """After the signals' headers, unless the header states a greater length and only that leaves whole records."""
    stated, size = int(text) if (text := header[184:192].strip(b" \0")).isdigit() else 0, path.stat().st_size
    longer = len(header) < stated < size and (size - len(header)) % record_bytes
    return stated if longer and not (size - stated) % record_bytes else len(header)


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
        raise damaged(path, f"its header claims {int(count):,} signals, which the file does not describe")
    return header, width


def _decode(header: bytes, width: int) -> tuple[tuple[Any, ...], int, float]:
    """The signals' headers, the claimed number of records, and the seconds in each."""
    header = header.replace(b"\0", b" ")
    count, record_s = len(header) // 256 - 1, float(header[244:252].replace(b",", b"."))
    labels, ranges = 256 + 16 * count, slice(256 + 104 * count, 256 + 136 * count)
    clean = bytearray(header)
    clean[8:168] = b" " * 160  # who the patient is goes no further than this line
    clean[184:192] = b"%-8d" % len(header)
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


def _count_records(
    path: Path, header_bytes: int, record_bytes: int, claimed: int, record_s: float
) -> tuple[int, list[Repair]]:
    size = path.stat().st_size - header_bytes
    whole = size // record_bytes
    if claimed * record_bytes - size > MOST_MISSING_BYTES:
        gigabytes = claimed * record_bytes / 1e9
        raise damaged(path, f"its header claims {gigabytes:,.0f} GB of data, and it holds {size:,} bytes")
    if whole == 0:
        raise damaged(path, "it holds no whole data record")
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
    if (spare := size - records * record_bytes) and claimed <= whole:
        sentence = f"Ignored {counted(spare, 'trailing byte')} after the last of {records:,} whole records."
        repairs.append(Repair("trailing", sentence))
    return records, repairs


def _start(header: bytes, offset_s: float) -> datetime | None:
    """None where the date is anonymised: 'Startdate X', or 1 January 1985 at midnight, EDF's placeholder."""
    recording, clock = header[88:168].decode("latin-1").upper(), header[168:184].decode("latin-1")
    try:
        day, month, year, hour, minute, second = map(int, re.findall(r"\d\d?", clock.replace("yy", "00")))
        dates = [(year + (1900 if year >= 85 else 2000), month, day)]
    except ValueError:
        return None
    if (long := re.match(r"STARTDATE (\d\d)-([A-Z]{3})-(\d{4})", recording)) and long[2] in _MONTHS:
        dates.insert(0, (int(long[3]), _MONTHS.index(long[2]) + 1, int(long[1])))
    for date in dates:  # the date of EDF+ has the century; the plain one serves where it is no date
        with suppress(ValueError, OverflowError):
            start = datetime(*date, hour, minute, second) + timedelta(seconds=offset_s)
            anonymous = recording.startswith("STARTDATE X") or not hour + minute + second
            return None if date == (1985, 1, 1) and anonymous else start
    return None
