"""From all that a file holds to a ``Recording``: one copy of each EEG channel, at one rate, in microvolts."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from ictal.eeg import channels, pauses, units
from ictal.eeg.recording import Contents, Recording, Repair
from ictal.eeg.sources import Rows
from ictal.errors import IctalError, listed

MOST_CHANNELS = 1024
RATES_HZ = (1, 50_000)
_PLAUSIBLE_UV = (1.5, 1000)
_OWN_REPAIRS = ("left_out", "no_unit", "odd_unit")


def select(path: Path, contents: Contents, electrodes: str | None = None, wanted: tuple[str, ...] = ()) -> Recording:
    """``electrodes`` and ``wanted`` overrule what the labels suggest. Samples are read only if a unit is in doubt."""
    signals = contents.signals
    left_out: dict[str, list[str]] = defaultdict(list)

    def keep(rows: list[int], fit: Callable[[int], object], reason: str) -> list[int]:
        left_out[reason] += [signals[row].label or "(no name)" for row in rows if not fit(row)]
        return [row for row in rows if fit(row)]

    named, references, intracranial = channels.name_eeg(signals, electrodes, wanted)
    rows = keep(list(range(len(signals))), lambda row: row in named, "as not EEG")
    rows = keep(rows, lambda row: signals[row].kind != "bad" or electrodes == "counted", "as marked bad")
    for fault in dict.fromkeys(signals[row].fault for row in rows if signals[row].fault):
        rows = keep(rows, lambda row: signals[row].fault != fault, fault)  # noqa: B023
    if not rows:
        held = "; ".join(f"{listed(labels)} left out {why}" for why, labels in left_out.items() if labels)
        raise IctalError(
            f"{path} has no EEG channel ({held or 'it holds only annotations'}). "
            "Give the file that holds the EEG signals."
        )
    rates = Counter(signals[row].sfreq for row in rows)
    sfreq = max(rates, key=lambda rate: (rates[rate], rate))
    rows = keep(rows, lambda row: signals[row].sfreq == sfreq, f"for a rate other than the EEG's {sfreq:g} Hz")
    stated = Counter(references[row] for row in rows if row in references)
    reference = stated.most_common(1)[0][0] if stated else ""
    rows = keep(rows, lambda row: references.get(row, reference) == reference, "for another reference")
    first = {named[row].casefold(): row for row in reversed(rows)}
    rows = keep(rows, lambda row: first[named[row].casefold()] == row, "as a second channel of the same name")
    _check_limits(path, len(rows), sfreq)

    repairs = []
    if unknown := [row for row in rows if units.to_microvolts(signals[row].unit) is None]:
        odd = _unlike_microvolts(path, contents, unknown)
        rows = keep(rows, lambda row: row not in odd, "for an unknown unit and an amplitude unlike the others'")
        sentence = "Without a known unit, and read as microvolts, which the amplitude bears out"
        repairs.append(Repair("no_unit", sentence, tuple(named[row] for row in unknown if row not in odd)))
    factors = tuple(units.to_microvolts(signals[row].unit) or 1.0 for row in rows)
    repairs += _doubt_of_unit(path, contents, rows, factors)
    repairs += [Repair("left_out", f"Left out {why}", tuple(labels)) for why, labels in left_out.items() if labels]
    eeg = Rows(contents.source, tuple(rows), factors)
    source, segments = pauses.as_noted(eeg, contents.segments, contents.annotations, sfreq)
    if not segments:
        raise IctalError(f"{path} holds no recorded sample, only padding. Export the recording again.")
    return Recording(
        path,
        sfreq,
        tuple(named[row] for row in rows),
        segments,
        source,
        start=contents.start,
        annotations=contents.annotations,
        repairs=(*contents.repairs, *repairs),
        reference=reference,
        holds_annotations=contents.holds_annotations or bool(contents.annotations),
        intracranial=intracranial,
        contents=contents,
    )


def reselect(recording: Recording, electrodes: str | None, wanted: tuple[str, ...] = ()) -> Recording:
    """The recording with its channels chosen again. What was learned about it since it was read is kept."""
    if recording.contents is None or not (electrodes or wanted):
        return recording
    new = select(recording.path, recording.contents, electrodes, wanted)
    repairs = [repair for repair in recording.repairs if repair.kind not in _OWN_REPAIRS]
    repairs += [repair for repair in new.repairs if repair.kind in _OWN_REPAIRS]
    return replace(new, start=recording.start, annotations=recording.annotations, repairs=tuple(repairs))


def _amplitudes(contents: Contents, rows: list[int]) -> np.ndarray:
    duration_s = sum(end - start for start, end in contents.segments)
    return units.amplitudes(contents.source, rows, contents.signals[rows[0]].sfreq, duration_s)


def _unlike_microvolts(path: Path, contents: Contents, rows: list[int]) -> set[int]:
    """Refuse amplitudes that EEG in microvolts does not have; return single channels far from the rest."""
    low, high = _PLAUSIBLE_UV
    sizes = _amplitudes(contents, rows)
    if not low <= (usual := units.typical(sizes)) <= high:
        unit = contents.signals[rows[0]].unit
        raise IctalError(
            f"{path} gives {f'the unknown unit {unit!r}' if unit else 'no unit'} for "
            f"{listed(contents.signals[row].label for row in rows)}, and an amplitude of {usual:.3g} is not that of "
            f"EEG in microvolts ({low:g} to {high:g}). Export it again with the unit set to uV, mV or V; for a bare "
            "array, state it with the setting `unit`."
        )
    odd = (sizes > 0) & ((sizes <= min(low, usual / 50)) | (sizes >= max(high, usual * 200)))
    return set(np.array(rows)[odd].tolist())


def _doubt_of_unit(path: Path, contents: Contents, rows: list[int], factors: tuple[float, ...]) -> list[Repair]:
    """Only a step between stored values that is unknown, or far from any amplifier's, is a reason to look."""
    step = np.median(np.abs([contents.signals[row].step for row in rows]) * factors)
    if 1e-4 < step < 20 or not (usual := units.typical(_amplitudes(contents, rows) * factors)) or 0.2 < usual < 5000:
        return []
    if usual > 2e5 and not step:
        raise IctalError(
            f"{path} has an amplitude of {usual / 1e6:.3g} volts, which is not EEG: its values are probably "
            "microvolts that a program took for volts. Multiply them by 1e-6, or give Ictal the original file."
        )
    sentence = f"The stated unit was used, but may be wrong: it gives an amplitude of {usual:.2g} µV, unlike EEG's."
    return [Repair("odd_unit", sentence)]


def _check_limits(path: Path, count: int, sfreq: float) -> None:
    if count > MOST_CHANNELS:
        raise IctalError(f"{path} has {count:,} EEG channels. Export at most {MOST_CHANNELS:,}.")
    if not RATES_HZ[0] <= sfreq <= RATES_HZ[1]:
        raise IctalError(
            f"{path} gives a sampling rate of {sfreq:g} Hz, outside the {RATES_HZ[0]} to {RATES_HZ[1]:,} Hz "
            "that Ictal reads. Export it again at its true rate."
        )
