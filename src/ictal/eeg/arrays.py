"""Bare arrays as EEG: ``.npy`` and ``.mat`` files, and segments in memory. What they do not say must be stated."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import permutations
from pathlib import Path
from typing import Any

import numpy as np

from ictal.eeg import headers, raw
from ictal.eeg.recording import Contents, Recording, Repair, Signal
from ictal.eeg.selection import MOST_CHANNELS, select
from ictal.eeg.sources import InMemory, hash_files, hash_values
from ictal.errors import IctalError, listed
from ictal.settings.reading import ReadingSettings

SUFFIXES = (".npy", ".mat")
STATED_RATE = "stated_rate"
_AXES = ("segments", "channels", "times")
_RATES = ("sfreq", "fs", "srate", "freq", "samplingrate", "samplingfrequency", "samplerate")
_NAMES = ("chnames", "channels", "channelnames", "labels")
_FEWEST_SAMPLES = 16


def read_array(path: Path, stated: ReadingSettings, sfreq: float | None = None) -> Contents:
    """The rate is ``sfreq``, else the file's own, else the one ``stated`` for all files."""
    variables = _variables(path, path.stat().st_mtime_ns)
    name = _variable(path, variables, stated.variable)
    beside = {key.rpartition(".")[2].replace("_", "").lower(): value for key, value in variables.items()}
    rates = {float(v.item()) for key in _RATES if (v := beside.get(key)) is not None and v.size == 1 and _is_real(v)}
    rate, repairs = sfreq or (min(rates) if len(rates) == 1 else stated.sfreq), []
    if not rate:
        raise IctalError(
            f"{path} does not state one sampling rate. Give it in Hz as `sfreq`, in the settings or as a column of the "
            "cohort's table."
        )
    if not sfreq and len(rates) != 1:
        repairs.append(Repair(STATED_RATE, f"The file states no rate, and was read at the settings' {rate:g} Hz."))
    texts = (v for key in _NAMES if (v := beside.get(key)) is not None and v.size and v.dtype.kind in "OU")
    names = stated.ch_names or next((tuple(str(one).strip() for one in v.ravel()) for v in texts), None)
    axes = _axes(str(path), variables[name].shape, stated.axes, rate, names)
    count, channels, times = _arranged(variables[name], axes).shape
    segments = tuple((k * times / rate, (k + 1) * times / rate) for k in range(count))
    signals = _signals(str(path), channels, rate, names, stated.unit)
    return Contents(signals, _Stored(path, name, axes), segments, repairs=tuple(repairs))


def read_segments(source: Any, stated: ReadingSettings) -> tuple[Recording, ...]:
    """A recording for each of MNE's ``Epochs``, or of an array (segments, channels, times)."""
    if hasattr(source, "info"):
        values, signals = source.get_data(verbose="error"), raw.signals_of(source)
    elif not (stated.sfreq and isinstance(source, np.ndarray) and _is_real(source)):
        raise IctalError("Segments are MNE Epochs, or a NumPy array of real numbers with its rate in Hz as `sfreq`.")
    else:
        usual = _AXES if source.ndim == 3 and source.shape[1] < source.shape[2] else None
        values = _arranged(source, _axes("The array", source.shape, stated.axes or usual, stated.sfreq, None, True))
        signals = _signals("The array", values.shape[1], stated.sfreq, stated.ch_names, stated.unit)
    if not values.size:
        raise IctalError(f"There is no signal in segments of the shape {values.shape}.")
    seconds, repairs = values.shape[2] / signals[0].sfreq, tuple[Repair, ...]()
    if not signals[0].unit:  # judged on many segments together, since one may be flat or loud
        some = np.hstack(list(values[:: -(-len(values) // 16)])).astype(float)
        whole = Contents(signals, InMemory(some), ((0.0, some.shape[1] / signals[0].sfreq),))
        repairs = tuple(one for one in select(Path("The array"), whole).repairs if one.kind == "no_unit")
        signals = tuple(replace(one, unit="uV") for one in signals)
    if not hasattr(source, "info"):
        repairs += (Repair(STATED_RATE, f"Read at the settings' {stated.sfreq:g} Hz."),)
    contents = (Contents(signals, InMemory(one), ((0.0, seconds),), repairs=repairs) for one in values)
    return tuple(select(Path(f"segment {number + 1}"), one) for number, one in enumerate(contents))


def _signals(where: str, count: int, sfreq: float, names: Sequence[str] | None, unit: str | None) -> tuple[Signal, ...]:
    if names and len(names) != count:
        raise IctalError(f"{where} has {count:,} channels, and {len(names):,} names. Correct `ch_names` or `axes`.")
    if count > MOST_CHANNELS:
        raise IctalError(f"{where} would have {count:,} channels, and the limit is {MOST_CHANNELS:,}. Correct `axes`.")
    return tuple(Signal(name, sfreq, unit or "") for name in names or (f"EEG {row:03}" for row in range(count)))


def _axes(
    where: str,
    shape: tuple[int, ...],
    stated: tuple[str, ...] | None,
    sfreq: float,
    names: Sequence[str] | None,
    segmented: bool = False,
) -> tuple[str, ...]:
    """As stated, or the only order in which there are a second of samples and a possible number of channels."""
    kinds = [_AXES[-len(shape) :]] + ([("segments", "times")] if len(shape) == 2 and (segmented or stated) else [])
    orders = [order for kind in kinds for order in permutations(kind) if len(order) == len(shape)]
    if stated:
        asked = tuple({"epochs": "segments", "samples": "times"}.get(name.lower(), name.lower()) for name in stated)
        fitting = [order for order in orders if order == asked]
    else:
        sizes = {order: {"channels": 1} | dict(zip(order, shape, strict=True)) for order in orders}
        fitting = [order for order, size in sizes.items() if size["times"] >= min(sfreq, max(shape))]
        fitting = [order for order in fitting if sizes[order]["channels"] <= MOST_CHANNELS]
        fitting = [order for order in fitting if sizes[order]["channels"] == len(names or ())] or fitting
    if not orders:
        raise IctalError(f"{where} has the shape {shape}. Give it three axes at most: segments, channels and times.")
    if len(fitting) != 1:
        choices = " or ".join(f'"{",".join(order)}"' for order in fitting or orders)
        raise IctalError(f"{where} has the shape {shape}. Say which axis is which with the setting `axes`: {choices}.")
    return fitting[0]


def _arranged(values: np.ndarray, axes: tuple[str, ...]) -> np.ndarray:
    """A view of the shape (segments, channels, times)."""
    every = [*axes, *(name for name in _AXES if name not in axes)]
    return values[(..., *[None] * (3 - len(axes)))].transpose([every.index(name) for name in _AXES])


def _variable(path: Path, variables: Mapping[str, np.ndarray], asked: str | None) -> str:
    arrays = {name: v for name, v in variables.items() if _is_real(v) and max(v.shape, default=0) >= _FEWEST_SAMPLES}
    found = [name for name in arrays if not (asked and name) or f".{name}".endswith(f".{asked}")]
    if not arrays:
        raise headers.unread(path, "holds no array of samples")
    if len(found) != 1:
        choices = listed((f"{name} {values.shape}" for name, values in arrays.items()), 20)
        raise IctalError(f"{path} holds the arrays {choices}. Name the one with the EEG in the setting `variable`.")
    return found[0]


def _is_real(values: np.ndarray) -> bool:
    return values.dtype.kind in "iuf"


@lru_cache(maxsize=1 + (os.cpu_count() or 1))
def _variables(path: Path, _changed_ns: int) -> dict[str, np.ndarray]:
    """By name, with a struct's fields as ``struct.field``. NumPy's file stays on disk; MATLAB's is read whole."""
    if path.suffix.lower() == ".npy":
        return {"": np.load(path, mmap_mode="r")}
    import h5py
    from scipy.io import loadmat

    if not h5py.is_hdf5(path):
        return dict(_flattened(loadmat(path, simplify_cells=True)))
    with h5py.File(path) as file:

        def stored(node: Any) -> Any:
            """Version 7.3 stores arrays transposed, texts as numbers, and cells as references."""
            if node.dtype.kind == "O":
                return [stored(file[item]) for item in node[()].ravel()]
            is_text = node.attrs.get("MATLAB_class") in (b"char", "char")
            return node[()].astype("<u2").tobytes().decode("utf-16-le") if is_text else node[()].T.squeeze()

        return dict(_flattened(file, stored))


def _flattened(fields: Any, value_of: Any = lambda value: value, prefix: str = "") -> Iterator[tuple[str, np.ndarray]]:
    for name, field in fields.items():
        if name.startswith(("__", "#")):
            continue
        if isinstance(field, Mapping):
            yield from _flattened(field, value_of, f"{prefix}{name}.")
        elif not isinstance(value := value_of(field), list) or all(isinstance(item, str) for item in value):
            yield prefix + name, np.asarray(value)


@dataclass(frozen=True)
class _Stored:
    path: Path
    name: str
    axes: tuple[str, ...]

    def read(self, first: int, last: int, rows: Sequence[int]) -> np.ndarray:
        values = _arranged(_variables(self.path, self.path.stat().st_mtime_ns)[self.name], self.axes)
        times = values.shape[2]
        parts = range(first // times, -(-last // times))
        return np.hstack(
            [values[k][list(rows), max(first - k * times, 0) : last - k * times] for k in parts], dtype=float
        )

    def fingerprint(self) -> str:
        return hash_values(hash_files([self.path]), self.name, self.axes)
