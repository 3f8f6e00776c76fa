"""Write each vendor's files from integer counts shaped (channels, times), at 200 Hz from 10:00 on 1 March 2024."""

import struct
from datetime import datetime, timedelta

import h5py
import numpy as np
import scipy.io

START = datetime(2024, 3, 1, 10)
SIDES = ("Fp2", "Fp1", "F4", "F3")


def counts(channels=4, seconds=4, seed=0):
    return np.random.default_rng(seed).integers(-300, 300, (channels, round(200 * seconds)))


def _lines(fields):
    return [f"{key}={value}" for key, value in fields.items() if value is not None]


def write_nihon_kohden(path, blocks, labels=SIDES, notes=(), codes=None, device="EEG-1100C V01.00", extended=None):
    """``blocks`` are (seconds after the start, counts). An EEG-1200 keeps its real samples, ``extended``, apart."""

    def samples(values):
        return np.vstack([values + 32768, np.zeros(values.shape[1])]).T.astype("<u2").tobytes()

    codes, file = codes or range(len(labels)), bytearray(0x17FE)
    file[:16] = file[0x81:0x91] = device.encode()
    struct.pack_into("<BI", file, 0x91, 1, 0x400)
    file[0x411] = len(blocks)
    for number, (at, values) in enumerate(blocks):
        struct.pack_into("<I", file, 0x412 + 20 * number, len(file))
        file += b"\1".ljust(20, b"\0") + bytes.fromhex(f"{START + timedelta(seconds=at):%y%m%d%H%M%S}")
        file += struct.pack("<HI6xB", 0xC000 | 200, values.shape[1] // 20, len(values))
        file += b"".join(struct.pack("B9x", code % 256) for code in codes[: len(values)]) + samples(values)
    if extended is not None:
        struct.pack_into("<I", file, 0x3EE, first := len(file))
        file += struct.pack("<17xBI42x17xB2xI40x68xH2x", 1, first + 64, 1, first + 128, len(extended))
        file += b"".join(struct.pack("<H8x", code) for code in codes) + samples(extended)
    log = bytearray(device.encode().ljust(0x400, b"\0"))
    log[0x91] = 1
    for slot, half in ((0, slice(20)), (22, slice(20, 40))):
        struct.pack_into("<I", log, 0x92 + 20 * slot, len(log))
        log += struct.pack("x16sxBx", device.encode(), len(notes))
        for at, text in notes:
            time = b"0000%06d" % round(at % 1 * 1e6) if slot else b"%02d%02d%02d" % (at // 3600, at // 60 % 60, at % 60)
            log += struct.pack("20s25s", text.encode()[half], time)
    names = "\r\n".join(["[ELECTRODE]", *(f"{code:04}={label}" for code, label in zip(codes, labels, strict=True))])
    for suffix, content in {".eeg": file, ".log": log, ".21e": names.encode()}.items():
        path.with_suffix(suffix.upper() if path.suffix.isupper() else suffix).write_bytes(content)
    return path


def write_persyst(path, values, channels=None, comments=(), times=("0=36000",), patient=None, **info):
    """0.5 µV a count."""
    fields = {"File": f"{path.stem}.dat", "FileType": "Interleaved", "SamplingRate": 200, "HeaderLength": 0}
    fields |= {"Calibration": 0.5, "WaveformCount": len(values), "DataType": 0} | info
    stored = values.T.astype("<i4" if fields["DataType"] == 7 else "<i2").tobytes()
    path.with_suffix(".dat").write_bytes(bytes(fields["HeaderLength"]) + stored)
    channels = channels or [f"{label}-Ref={number}" for number, label in enumerate(SIDES, 1)]
    patient = ["BirthDate=", "TestDate=03/01/2024", "TestTime=10:00:00"] if patient is None else patient
    lines = ["[FileInfo]", *_lines(fields), "[Patient]", *patient, "[ChannelMap]", *channels]
    path.write_bytes("\r\n".join([*lines, "[SampleTimes]", *times, "[Comments]", *comments]).encode("cp1252"))
    return path


def write_brainvision(path, stored, channels=None, markers=(), inside=None, **info):
    """``stored`` is the data file's bytes, or counts of 0.5 µV. ``inside`` is the name that the header knows."""
    channels, stem = channels or [f"{label},,0.5,µV" for label in SIDES], inside or path.stem
    path.with_suffix(".eeg").write_bytes(stored if isinstance(stored, bytes) else stored.T.astype("<i2").tobytes())
    common = {"DataFile": f"{stem}.eeg", "MarkerFile": f"{stem}.vmrk", "DataFormat": "BINARY", "SamplingInterval": 5000}
    common |= {"DataOrientation": "MULTIPLEXED", "NumberOfChannels": len(channels)}
    common |= {key: info.pop(key) for key in list(info) if key in common}
    lines = ["Brain Vision Data Exchange Header File Version 1.0", "[Common Infos]", *_lines(common), "[Binary Infos]"]
    lines += [*_lines({"BinaryFormat": "INT_16"} | info), "[Channel Infos]", "; a remark"]
    path.write_bytes("\n".join([*lines, *(f"Ch{n}={line}" for n, line in enumerate(channels, 1)), ""]).encode())
    markers = [f"Mk{n}={line}" for n, line in enumerate([f"New Segment,,1,1,0,{START:%Y%m%d%H%M%S%f}", *markers], 1)]
    lines = ["Brain Vision Data Exchange Marker File, Version 1.0", "[Marker Infos]", *markers, ""]
    path.with_suffix(".vmrk").write_bytes("\n".join(lines).encode())
    return path


def write_nicolet(path, values, **info):
    """0.5 µV a count."""
    fields = {"start_ts": f"{START}.000", "num_samples": values.shape[1], "sample_freq": 200, "conversion_factor": 0.5}
    fields |= {"num_channels": 4, "elec_names": f"[{','.join(SIDES)}]", "sample_bytes": 2} | info
    path.write_bytes(values.T.astype("<i4" if fields["sample_bytes"] == 4 else "<i2").tobytes())
    path.with_suffix(".head").write_text("\n".join([*_lines(fields), ""]))
    return path


def write_eeglab(path, values, form="flat", events=(), places=None, **fields):
    """Microvolts. ``form`` may hold the words fdt, struct, compressed and hdf5. ``events`` are (type, latency, n)."""
    eeg = {"nbchan": float(len(values)), "pnts": float(values.shape[1]), "srate": 200.0, "trials": 1.0}
    eeg |= {"ref": "common", "data": values.astype("<f4")}
    if "fdt" in form:
        path.with_suffix(".fdt").write_bytes(values.T.astype("<f4").tobytes())
        eeg["data"] = f"{path.stem}.fdt"
    lists = {"chanlocs": (("labels", "type"), places or [(label, "") for label in SIDES])}
    lists["event"] = (("type", "latency", "duration"), events)
    for name, (keys, rows) in lists.items():
        eeg[name] = np.array(list(rows), [(key, object) for key in keys]) if rows else np.empty((0, 0))
    variables = {"EEG": eeg | fields} if "struct" in form else eeg | fields
    if "hdf5" not in form:
        scipy.io.savemat(path, variables, appendmat=False, do_compression="compressed" in form)
        return path
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in variables.items():
            _to_hdf5(file, name, value)
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    return path


def _to_hdf5(parent, name, value):
    """As MATLAB does: transposed, text as 16-bit numbers, and an array of structs as references in each field."""
    kind = "char" if isinstance(value, str) else "double"
    if getattr(getattr(value, "dtype", None), "names", None) and len(value) == 1:
        value = dict(zip(value.dtype.names, value[0], strict=True))
    if isinstance(value, dict):
        node, kind = parent.create_group(name), "struct"
        for key, item in value.items():
            _to_hdf5(node, key, item)
    elif isinstance(value, np.ndarray) and value.dtype.names:
        node, kind, heap = parent.create_group(name), "struct", parent.file.require_group("#refs#")
        for key in value.dtype.names:
            items = [[_to_hdf5(heap, str(len(heap)), item).ref] for item in value[key]]
            node.create_dataset(key, data=items, dtype=h5py.ref_dtype)
    elif (array := np.frombuffer(value.encode("utf-16-le"), "<u2") if kind == "char" else np.array(value)).size:
        node = parent.create_dataset(name, data=np.atleast_2d(array).T, compression="gzip" if array.size > 99 else None)
    else:
        node = parent.create_dataset(name, data=np.zeros(2, "u8"))
        node.attrs["MATLAB_empty"] = 1
    node.attrs["MATLAB_class"] = np.bytes_(kind)
    return node
