"""Persyst: a ``.lay`` header, and a ``.dat`` with a sample of each channel in turn."""

import re
from datetime import datetime
from pathlib import Path

from ictal.eeg import headers, pauses
from ictal.eeg.recording import Contents, Repair, Signal
from ictal.eeg.sources import Records
from ictal.errors import counted

_TYPES = {"0": "<i2", "7": "<i4"}
_DATES = ("%m/%d/%Y", "%m/%d/%y", "%d/%m/%Y", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%Y-%m-%d", "%d-%m-%Y", "%d-%b-%Y")
_COMMENT = re.compile(r"(-?\d+(?:\.\d*)?) *, *(-?\d+(?:\.\d*)?) *,[^,]*,[^,]*,(.*)")
_DAY_S = 86_400


def read_persyst(path: Path) -> Contents:
    sections = headers.read_sections(path)
    info = headers.Fields(path, sections["fileinfo"])
    info.choice("FileType", "INTERLEAVED")
    sfreq, count = info.number("SamplingRate"), int(info.number("WaveformCount", least=1))
    gain, skipped = info.number("Calibration", least=-1e15), int(info.number("HeaderLength", 0, least=0))
    dtype = _TYPES[info.choice("DataType", *_TYPES)]
    labels = _labels(path, sections["channelmap"], count)
    data = headers.samples_file(path, info.get("file", ""), ".dat")
    source = Records.of((data, path), skipped, dtype, [gain] * count)
    total, repairs = headers.count_samples(data, data.stat().st_size - skipped, source.record_bytes)
    stamps = _stamps(headers.Fields(path, sections["sampletimes"]))
    rounded = all(time_s % 1 == 0 for time_s in stamps.values())
    segments, unknown = pauses.from_stamps(stamps, total, sfreq, tolerance_s=0.999 if rounded else 0.1)
    comments = [_COMMENT.match(line) for line in sections["comments"]]
    if odd := comments.count(None):
        repairs.append(Repair("comments", f"Passed over {counted(odd, 'line')} of comments without a time."))
    notes = [(float(match[1]), float(match[2]), match[3].strip()) for match in comments if match]
    fault = "" if gain else "for an empty range in the header"
    return Contents(
        tuple(Signal(label, sfreq, step=gain, fault=fault) for label in labels),
        source,
        segments,
        _start(headers.Fields(path, sections["patient"])),
        pauses.in_true_time(notes, segments),
        (*repairs, *unknown),
    )


def _labels(path: Path, lines: list[str], count: int) -> list[str]:
    """Each line gives a name and the place of its samples, counted from 1. A place without a name stays blank."""
    named = {int(place): name.strip() for name, _, place in (line.rpartition("=") for line in reversed(lines))}
    if not (named and 1 <= min(named) <= max(named) <= count <= headers.MOST_SIGNALS):
        raise headers.damaged(path, f"its [ChannelMap] does not name the {count:,} channels of its WaveformCount")
    return [named.get(place + 1, "") for place in range(count)]


def _stamps(fields: headers.Fields) -> dict[int, float]:
    """A sample's number, and its seconds since midnight; some systems start them again each day."""
    stamps, days, before = {}, 0, 0.0
    for sample in sorted(fields, key=int):
        time_s = fields.number(sample, least=0)
        days += time_s < before - 7200  # more than the end of summer time explains
        stamps[int(sample)], before = time_s + days * _DAY_S, time_s
    return stamps


def _start(patient: headers.Fields) -> datetime | None:
    day = headers.parse_date(patient.get("testdate", ""), *_DATES)
    clock = headers.parse_date(patient.get("testtime", ""), "%H:%M:%S", "%H:%M:%S.%f", "%H.%M.%S", "%I:%M:%S %p")
    return datetime.combine(day, clock.time()) if day and clock else None
