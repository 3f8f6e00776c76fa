"""Nicolet's export, as in the EPILEPSIAE database: a ``.head`` of text, and a ``.data`` of integers."""

from pathlib import Path

from ictal.eeg import headers
from ictal.eeg.recording import Contents, Signal
from ictal.eeg.sources import Records
from ictal.errors import IctalError


def read_nicolet(path: Path) -> Contents:
    if not (head := headers.beside(path, ".head")):
        raise IctalError(f"{path} lacks its header. Put {path.stem}.head beside it.")
    info = headers.Fields(head, headers.read_sections(head)[""])
    sfreq, gain = info.number("sample_freq"), info.number("conversion_factor", least=-1e15)
    labels = info.get("elec_names", "").strip("[]").split(",")
    if len(labels) != info.number("num_channels") or not gain:
        raise headers.damaged(head, "its elec_names do not match its num_channels, or its conversion_factor is 0")
    source = Records.of((path, head), 0, f"<i{info.choice('sample_bytes', '2', '4')}", [gain] * len(labels))
    claimed = int(info.number("num_samples", 0, least=0))
    total, repairs = headers.count_samples(path, path.stat().st_size, source.record_bytes, claimed)
    start = headers.parse_date(info.get("start_ts", ""), "%Y-%m-%d %H:%M:%S.%f", "%Y-%m-%d %H:%M:%S")
    signals = tuple(Signal(label, sfreq, step=gain) for label in labels)
    return Contents(signals, source, ((0.0, total / sfreq),), start, repairs=tuple(repairs))
