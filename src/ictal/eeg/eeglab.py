"""EEGLAB: a MATLAB file ``.set``, with the samples in it or in an ``.fdt``. Its unit is the microvolt."""

from pathlib import Path
from typing import Any

from ictal.eeg import channels, headers, matlab, pauses
from ictal.eeg.recording import Contents, Repair, Signal
from ictal.eeg.sources import Records, Source

_FIELDS = dict.fromkeys(("nbchan", "pnts", "trials", "srate", "ref")) | {
    "data": matlab.Matrix,
    "chanlocs": dict.fromkeys(("labels", "type")),
    "event": dict.fromkeys(("type", "latency", "duration")),
}


def read_eeglab(path: Path) -> Contents:
    found = matlab.load(path, _FIELDS | {"EEG": _FIELDS})
    if len(sets := found.get("EEG") or [found]) > 1 or "data" not in sets[0]:
        raise headers.unread(path, "holds several data sets or none")
    eeg = sets[0]
    sizes = headers.Fields(path, [f"{name}={eeg.get(name) or ''}" for name in ("nbchan", "pnts", "trials", "srate")])
    if sizes.number("trials", 1) > 1:
        raise headers.unread(path, "is cut into epochs")
    sfreq, count = sizes.number("srate"), int(sizes.number("nbchan", least=1))
    places = eeg.get("chanlocs") or [{}] * min(count, headers.MOST_SIGNALS)
    if len(places) != count:
        raise headers.damaged(path, f"it describes {len(places):,} of its {count:,} channels")
    source, total, repairs = _samples(path, eeg["data"], count, int(sizes.number("pnts", least=1)))
    reference = "average" if str(eeg.get("ref")).lower().startswith("aver") else ""
    signals = tuple(
        Signal(
            _text(place.get("labels")) or f"EEG {row:03}",
            sfreq,
            kind=channels.declared(_text(place.get("type"))),
            reference=reference,
        )
        for row, place in enumerate(places)
    )
    notes = [
        ((event["latency"] - 1) / sfreq, (event.get("duration") or 0) / sfreq, _text(event.get("type")))
        for event in eeg.get("event") or ()
        if isinstance(event.get("latency"), float)
    ]
    segments = ((0.0, total / sfreq),)
    # Where events have numbers for types, a join is -99.
    notes = [(at, length, "boundary" if text == "-99" else text) for at, length, text in notes]
    return Contents(signals, source, segments, None, pauses.in_true_time(notes, segments), tuple(repairs))


def _text(value: Any) -> str:
    return f"{value:.15g}" if isinstance(value, float) else (value or "").strip()


def _samples(path: Path, data: Any, count: int, claimed: int) -> tuple[Source, int, list[Repair]]:
    if isinstance(data, str):
        if data.lower().endswith(".dat"):
            raise headers.unread(path, "keeps its samples in EEGLAB's old .dat format")
        file = headers.samples_file(path, data, ".fdt")
        total, repairs = headers.count_samples(file, file.stat().st_size, 4 * count, claimed)
        if total == claimed and repairs:
            raise headers.damaged(file, f"it is larger than the {count:,} channels of {path.name} make it")
        return Records.of((file, path), 0, "<f4", [1] * count), total, repairs
    if not isinstance(data, matlab.Matrix) or data.shape != (count, claimed):
        raise headers.damaged(path, f"it does not hold {claimed:,} samples of {count:,} channels, as it says")
    return data.source, claimed, []
