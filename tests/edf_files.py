"""Write EDF files byte by byte, including those that no well-behaved library would write."""

import numpy as np

TEN_TWENTY = "Fp1 Fp2 F3 F4 C3 C4 P3 P4 O1 O2 F7 F8 T3 T4 T5 T6 Fz Cz Pz".split()  # noqa: SIM905


def noise(channels=2, seconds=4, sfreq=128, seed=0):
    return np.random.default_rng(seed).normal(0, 30, (channels, round(seconds * sfreq)))


def write_edf(path, labels=("C3", "C4"), signals=None, sfreq=128, *, units="uV", notes=None, times=None, **header):
    """One-second records. ``sfreq`` and ``units`` may be lists; ``notes`` are (onset, duration, text or bytes).

    ``times`` are the records' starts, for EDF+D. ``header`` replaces fields; ``ranges`` maps labels to theirs.
    """
    count, width = len(labels), 3 if path.suffix == ".bdf" else 2
    rates, units = (np.broadcast_to(value, count).tolist() for value in (sfreq, units))
    signals = [noise(1, 4, rate, seed)[0] for seed, rate in enumerate(rates)] if signals is None else signals
    records, top = len(signals[0]) // rates[0], 2 ** (8 * width - 1) - 1
    columns, blocks = [], []
    for label, signal, rate, unit in zip(labels, signals, rates, units, strict=True):
        peak = f"{1.2 * abs(signal).max() or 1:.1e}"
        low, high = header.get("ranges", {}).get(label, (f"-{peak}", peak))
        columns.append([label, "", unit, low, high, -top, top, "", rate, ""])
        digital = np.round(signal[: records * rate] / float(peak) * top).astype("<i4")
        blocks.append(digital.view(np.uint8).reshape(-1, 4)[:, :width].reshape(records, -1))
    if plus := notes is not None or times is not None:
        cells = [b"+%s\x14\x14\0" % str(time).encode() for time in times or range(records)]
        for number, (onset, duration, text) in enumerate(notes or ()):
            timing = f"+{onset}" + (f"\x15{duration}" if duration else "")
            cells[number % records] += timing.encode() + b"\x14" + _bytes(text) + b"\x14\0"
        size = -(-max(map(len, cells)) // width)
        columns.append([f"{path.suffix[1:].upper()} Annotations", "", "", -1, 1, -top - 1, top, "", size, ""])
        blocks.append(np.array([list(cell.ljust(size * width, b"\0")) for cell in cells], np.uint8))
    fields = {
        "version": (b"\xffBIOSEMI" if width == 3 else "0", 8),
        "patient": ("X X X X", 80),
        "recording": ("Startdate X X X X", 80),
        "date": ("01.01.85", 8),
        "time": ("00.00.00", 8),
        "size": (256 * (len(columns) + 1), 8),
        "kind": (("EDF+D" if times else "EDF+C") if plus else "", 44),
        "records": (records, 8),
        "record_s": (1, 8),
        "count": (len(columns), 4),
    }
    head = [_bytes(header.get(name, value)).ljust(size) for name, (value, size) in fields.items()]
    for field, size in enumerate((16, 80, 8, 8, 8, 8, 8, 80, 8, 32)):
        head += [_bytes(column[field]).ljust(size) for column in columns]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"".join(head) + np.hstack(blocks).tobytes())
    return path


def _bytes(value):
    return value if isinstance(value, bytes) else str(value).encode()
