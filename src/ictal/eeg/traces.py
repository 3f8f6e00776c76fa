"""A page of EEG for the eye: the montages that a recording allows, its other inputs, and their outline in pixels."""

import re
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from ictal.eeg import montages, names, units
from ictal.eeg.preparation import Preparation
from ictal.eeg.recording import Recording
from ictal.eeg.sources import Rows
from ictal.eeg.streaming import prepared

AVERAGE = "Average"
_TRANSVERSE = ("F7 Fp1 Fp2 F8", "F7 F3 Fz F4 F8", "T7 C3 Cz C4 T8", "P7 P3 Pz P4 P8", "P7 O1 O2 P8")
_PAIRS = {
    "Longitudinal": montages.PAIRS["bipolar"],
    "Transverse": tuple("-".join(ends) for chain in _TRANSVERSE for ends in pairwise(chain.split())),
    "TCP": montages.PAIRS["tcp"],
}
_CHAINS = "Fp1 F7 T7 P7 O1 Fp2 F8 T8 P8 O2 F3 C3 P3 F4 C4 P4 Fz Cz Pz".split()  # noqa: SIM905
_EARS = ("A1", "A2", "M1", "M2")
_CONTACT = re.compile(r"(\D*)(\d*)")
_FIRST_INPUTS = ("e[ck]g", "eog|loc|roc", "emg|chin", "")
_FILTER_ORDER = 2
_BLOCK_VALUES = 2**22


class Filters(BaseModel):
    """0 is off, and so is a filter that a signal's rate cannot hold."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)
    highpass_hz: float = Field(0, ge=0, le=100)
    lowpass_hz: float = Field(0, ge=0)
    notch_hz: float = Field(0, ge=0)

    def preparation(self, channels: tuple[str, ...], sfreq: float) -> Preparation:
        asked = self.highpass_hz, self.lowpass_hz, self.notch_hz
        high, low, notch = (hz if 0 < hz <= 0.49 * sfreq else None for hz in asked)
        return Preparation(
            channels=channels,
            sfreq=sfreq,
            highpass_hz=high,
            lowpass_hz=low,
            notch_hz=(notch,) if notch else None,
            butterworth_order=_FILTER_ORDER,
        )


@dataclass(frozen=True)
class Trace:
    """One line of a page. ``side`` is "left", "right" or empty; a ``chain`` begins where the number changes."""

    name: str
    side: str
    chain: int
    terms: montages.Terms


@dataclass(frozen=True)
class OtherInput:
    """A signal that is not EEG, as a recording of one channel. ``size`` is its usual standard deviation."""

    name: str
    unit: str
    size: float
    recording: Recording

    @classmethod
    def all_of(cls, recording: Recording) -> list[Self]:
        """The ECG first. What was left out of the EEG for a fault of its own is here too, unless it has no scale."""
        contents, found = recording.contents, []
        left_out = {label for repair in recording.repairs if repair.kind == "left_out" for label in repair.items}
        for row, signal in enumerate(contents.signals if contents else ()):
            scaled = signal.sfreq > 0 and not signal.fault.startswith("for ")
            named = re.search(r"\w", signal.label) and names.locate(signal.label, recording.ch_names) is None
            if contents and scaled and named and signal.label in left_out:
                factor = units.to_microvolts(signal.unit)
                source = Rows(contents.source, (row,), (factor or 1.0,))
                own = Recording(recording.path, signal.sfreq, ("input",), contents.segments, source)
                size = float(units.amplitudes(source, [0], signal.sfreq, own.duration_s)[0])
                found.append(cls(names.strip(signal.label)[0], "µV" if factor else signal.unit, size, own))
        return sorted(found, key=lambda one: [not re.search(kind, one.name, re.IGNORECASE) for kind in _FIRST_INPUTS])

    def outline(self, filters: Filters, edges_s: np.ndarray) -> np.ndarray:
        """Only voltages are filtered: a saturation or a temperature is read by its level."""
        filters = filters if self.unit == "µV" else Filters()
        return outline(self.recording, [{0: 1.0}], False, filters, edges_s)


def side_of(channel: str, recording: Recording) -> str:
    """Empty for the midline, and for contacts, whose names say nothing certain of their place."""
    x = 0 if recording.intracranial else names.positions([channel]).get(channel, (0, 0))[0]
    return "left" if x < -0.01 else "right" if x > 0.01 else ""


def page_montages(recording: Recording) -> dict[str, list[Trace]]:
    """Those that the recording can supply, by name. The first is the one to open with."""
    held = recording.ch_names
    rows: dict[str, dict[str, montages.Terms]] = {}
    recorded = {name: {row: 1.0} for row, name in enumerate(held)}
    electrodes = [name for name in held if "-" not in name]
    if recording.intracranial:
        pairs = [(a, b) for a, b in pairwise(names.in_order(electrodes)) if _follows(a, b)]
        rows["Bipolar"] = {f"{a}-{b}": {held.index(a): 1.0, held.index(b): -1.0} for a, b in pairs}
    else:
        for montage, wanted in _PAIRS.items():
            rows[montage] = {name: terms for name in wanted if (terms := montages.terms(held, name))}
        electrodes = [name for name in electrodes if name not in _EARS]
        electrodes.sort(key=lambda name: _CHAINS.index(name) if name in _CHAINS else len(_CHAINS))
    rows |= {AVERAGE: {name: recorded[name] for name in electrodes}}
    rows = {montage: own for montage, own in rows.items() if len(own) >= 4}
    # A montage that hides many of the channels is not the one to open with.
    shown = {montage: len(set().union(*own.values())) for montage, own in rows.items() if montage != AVERAGE}
    first = [montage for montage, count in shown.items() if count >= 0.8 * min(len(held), 20)]
    rows["As recorded"] = recorded
    return {montage: _traces(rows[montage], recording) for montage in [*(first or ["As recorded"])[:1], *rows]}


def outline(
    recording: Recording, sums: list[montages.Terms], average: bool, filters: Filters, edges_s: np.ndarray
) -> np.ndarray:
    """The lowest and highest value of the line through the samples, between each two of the evenly spaced ``edges_s``.

    Shaped (traces, columns, 2), and NaN in a gap. No sample is skipped, so a spike shows at any zoom.
    """
    rows = sorted({row for terms in sums for row in terms})
    sums = [{rows.index(row): sign for row, sign in terms.items()} for terms in sums]
    preparation = filters.preparation(tuple(recording.ch_names[row] for row in rows), recording.sfreq)
    out = np.full((len(sums), len(edges_s) - 1, 2), np.nan, np.float32)
    step = max(1, int(_BLOCK_VALUES / (len(rows) * (edges_s[1] - edges_s[0]) * recording.sfreq)))
    for (start_s, end_s), count in zip(recording.segments, np.diff(recording.offsets), strict=True):
        if end_s <= edges_s[0] or start_s >= edges_s[-1] or not count:
            continue
        columns = np.flatnonzero((edges_s[1:] > start_s) & (edges_s[:-1] < end_s))
        for column in columns[::step]:
            stop = min(column + step, columns[-1] + 1)
            places = ((edges_s[column : stop + 1] - start_s) * recording.sfreq).clip(0, count - 1)
            first, last = int(places[0]), int(np.ceil(places[-1])) + 1
            signal = prepared(recording, preparation, *(start_s + np.array([first, last]) / recording.sfreq))
            signal = montages.derive(signal, sums, average)
            for end, extreme in enumerate((np.fmin, np.fmax)):
                part = out[:, column:stop, end]
                extreme(part, _extremes(signal, places - first, extreme), out=part)
    return out


def _extremes(signal: np.ndarray, places: np.ndarray, extreme: np.ufunc) -> np.ndarray:
    """Over the samples between each two ``places``, and the line's values at those."""
    below, above = places.astype(int), np.ceil(places).astype(int)
    crossing = signal[:, below] + (signal[:, above] - signal[:, below]) * (places - below).astype(np.float32)
    inner = np.where(np.diff(above) > 0, extreme.reduceat(signal, above, axis=1)[:, :-1], np.nan)
    return extreme(inner, extreme(crossing[:, :-1], crossing[:, 1:]))


def _follows(first: str, second: str) -> bool:
    """Whether two contacts are neighbours on one shaft."""
    (shaft, number), (other, next_number) = _CONTACT.findall(first)[0], _CONTACT.findall(second)[0]
    return bool(shaft == other and number and next_number and int(next_number) == int(number) + 1)


def _traces(rows: dict[str, montages.Terms], recording: Recording) -> list[Trace]:
    """A chain is a shaft, pairs that link up, or electrodes of one side."""
    traces: list[Trace] = []
    for name, terms in rows.items():
        side, before = side_of(name, recording), traces[-1] if traces else Trace("", "", 0, {})
        if recording.intracranial:
            same = _CONTACT.findall(name)[0][0] == _CONTACT.findall(before.name)[0][0]
        elif names.pair(name):
            same = before.name.endswith(f"-{name.partition('-')[0]}")
        else:
            same = side == before.side
        traces.append(Trace(name, side, before.chain + (not same), terms))
    return traces
