"""BrainVision: a ``.vhdr`` header, ``.vmrk`` markers, and the samples as numbers or as text."""

import math
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import numpy as np

from ictal.eeg import bids, headers, pauses
from ictal.eeg.recording import Contents, Repair, Signal
from ictal.eeg.sources import InMemory, Records, Source
from ictal.eeg.units import to_microvolts

_TYPES = {"INT_16": "i2", "UINT_16": "u2", "INT_32": "i4", "IEEE_FLOAT_32": "f4"}
# Any other value would mean that the file holds something else than one plain stream of samples.
_PLAIN = {"DataType": "TIMEDOMAIN", "Averaged": "NO", "Layers": "1", "ChannelOffset": "0", "SegmentHeaderSize": "0"}


def read_brainvision(path: Path) -> Contents:
    sections = headers.read_sections(path)
    info = headers.Fields(path, [*sections["common infos"], *sections["binary infos"], *sections["ascii infos"]])
    for key, value in _PLAIN.items():
        info.choice(key, value)
    sfreq, channels = 1e6 / info.number("SamplingInterval"), headers.Fields(path, sections["channel infos"])
    keys = [f"ch{number + 1}" for number in range(len(channels))]
    if len(keys) != info.number("NumberOfChannels") or set(keys) != set(channels):
        raise headers.damaged(path, "its [Channel Infos] do not describe each of its NumberOfChannels once")
    signals = tuple(_signal(channels[key], sfreq) for key in keys)
    data = headers.samples_file(path, info.get("datafile", ""), ".eeg")
    marked = headers.companion(path, info.get("markerfile", ""), ".vmrk")
    read = _read_text if info.choice("DataFormat", "BINARY", "ASCII") == "ASCII" else _read_binary
    source, total, repairs = read(data, info, [signal.step for signal in signals])
    if read is _read_text or "FLOAT" in info.get("binaryformat", "").upper():  # a resolution is then no step
        signals = tuple(replace(signal, step=0) for signal in signals)
    if info.get("markerfile") and not marked:
        repairs.append(Repair("no_notes", "The marker file is missing, so notes and pauses are not known."))
    notes, dates = _markers(marked, sfreq) if marked else ([], {})
    if info.get("segmentationtype", "").upper() in ("MARKERBASED", "FIXTIME"):
        dates = dict.fromkeys(range(0, total, int(info.number("SegmentDataPoints", total, least=0)) or total)) | dates
    start = dates.setdefault(0, None)
    # The onsets of a BIDS events file count the stored samples, so there a pause must take no time.
    timed = start and not bids.sidecar(path, "events")
    stamps = {
        at: (date - start).total_seconds() if timed and start and date else math.nan for at, date in dates.items()
    }
    segments, unknown = pauses.from_stamps(stamps, total, sfreq)
    return Contents(signals, source, segments, start, pauses.in_true_time(notes, segments), (*repairs, *unknown))


def _cells(line: str, count: int) -> list[str]:
    return [cell.replace(r"\1", ",").strip() for cell in (line + "," * count).split(",")[:count]]


def _signal(line: str, sfreq: float) -> Signal:
    label, reference, resolution, unit = _cells(line, 4)
    step, unit = float(resolution or 1), unit or "uV"
    if not 0 < abs(step) < 1e15:
        return Signal(label, sfreq, fault="for an empty range in the header")
    return Signal(label, sfreq, unit, step, reference=reference, fault="" if to_microvolts(unit) else "as not EEG")


def _is_vectorized(info: headers.Fields) -> bool:
    return info.choice("DataOrientation", "MULTIPLEXED", "VECTORIZED") == "VECTORIZED"


def _read_binary(data: Path, info: headers.Fields, gains: list[float]) -> tuple[Source, int, list[Repair]]:
    kind = _TYPES[info.choice("BinaryFormat", *_TYPES)]
    big = info.choice("UseBigEndianOrder", "NO", *(() if kind == "f4" else ("YES",))) == "YES"
    skipped, trailer = (int(info.number(key, 0, least=0)) for key in ("DataOffset", "TrailerSize"))
    claimed = max(0, int(info.number("DataPoints", 0, least=-1)))
    size = data.stat().st_size - skipped - trailer
    total, repairs = headers.count_samples(data, size, len(gains) * int(kind[1]), claimed)
    if _is_vectorized(info) and repairs:
        raise headers.damaged(data, "its size does not fit its header, so it is not known where each channel begins")
    per_record = total if _is_vectorized(info) else 1
    return Records.of((data, info.path), skipped, (">" if big else "<") + kind, gains, per_record), total, repairs


def _read_text(data: Path, info: headers.Fields, gains: list[float]) -> tuple[Source, int, list[Repair]]:
    comma = "." if info.choice("DecimalSymbol", ".", ",") == "," else " "
    lines, columns = (int(info.number(key, 0, least=0)) for key in ("SkipLines", "SkipColumns"))
    rows = (line.replace(",", comma).split() for line in headers.decode(data.read_bytes()).splitlines()[lines:])
    values = np.array([np.array(row[columns:], float) for row in rows if row], ndmin=2)
    values = values if _is_vectorized(info) else values.T
    if len(values) != len(gains) or not values.size:
        raise headers.damaged(data, f"it does not hold the {len(gains):,} channels of its header")
    return InMemory(np.clip(values, -1e100, 1e100) * np.c_[gains]), values.shape[1], []


def _markers(path: Path, sfreq: float) -> tuple[list[tuple[float, float, str]], dict[int, datetime | None]]:
    """The notes, and the date of each sample at which recording began."""
    notes, dates = [], {}
    for line in headers.read_sections(path)["marker infos"]:
        kind, text, position, size, _, date = _cells(line.partition("=")[2], 6)
        if not position.lstrip("-").isdecimal():
            raise headers.damaged(path, "one of its markers has no position")
        if kind.lower() == "new segment":
            dates[max(0, int(position) - 1)] = headers.parse_date(date, "%Y%m%d%H%M%S%f")
        else:
            notes.append(((int(position) - 1) / sfreq, int(size) / sfreq if size.isdecimal() else 0, f"{kind}/{text}"))
    return notes, dates
