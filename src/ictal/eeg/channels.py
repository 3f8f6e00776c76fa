"""Which of a file's signals are EEG, what they are called, and what unit they are in."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ictal.eeg import names
from ictal.eeg.recording import Repair
from ictal.errors import IctalError, listed

MOST_CHANNELS = 1024
RATES_HZ = (1, 50_000)

_NOT_EEG = re.compile(
    r"(?<![a-z])(?:e[ck]g|[lrhvi]?eog|emg|erg|resp|sao2|spo2|etco2|co2|pleth?|pulse|hr|heart|temp|photic|pho|"
    r"event|marker|mark|mkr?|status|stim?|d?trig|annotation|chin|loc|roc|lue|rae|vns|ibi|bursts|suppr|osat|"
    r"snore|airflow|flow|thor|thorax|chest|abd|abdo|abdomen|gsr|eda|acc|gyro|exg|aux|dc|dig|ref_eeg)"
    r"(?:ger|s|[lr])?(?![a-z])|\$|^pol (?:e|x\d+|pg\d)\b",
    re.IGNORECASE,
)
_CONTACT = re.compile(r"(?!(?:eeg|pol|x|ch|chan|channel)[\W_]*\d)(\D+)\d+(?:-\D*\d+)?", re.IGNORECASE)
# The micro sign, as Latin-1 shows its bytes in each encoding that headers use.
_MICRO = ("u", "micro", "µ", "μ", "âµ", "î¼", "\x83ê", "æ")
_PREFIXES = dict.fromkeys(_MICRO, 1.0) | {"": 1e6, "m": 1e3, "milli": 1e3, "n": 1e-3, "nano": 1e-3}
_PLAUSIBLE_UV = (1.5, 1000)


@dataclass(frozen=True)
class Signal:
    """One signal as a header describes it. ``fault`` says why the format's reader cannot use it."""

    label: str
    sfreq: float
    unit: str = "uV"
    fault: str = ""


@dataclass(frozen=True)
class Selection:
    """The EEG among a file's signals, and the factors that turn their values into microvolts."""

    rows: tuple[int, ...]
    ch_names: tuple[str, ...]
    to_microvolts: tuple[float, ...]
    sfreq: float
    reference: str
    repairs: tuple[Repair, ...]


def select(where: str, signals: Sequence[Signal], peek: Callable[[Sequence[int]], np.ndarray]) -> Selection:
    """Keep one copy of each EEG channel. ``peek(rows)`` gives excerpts, read only where a unit is unknown."""
    left_out: dict[str, list[str]] = defaultdict(list)

    def keep(rows: list[int], wanted: Callable[[int], object], reason: str) -> list[int]:
        left_out[reason] += [signals[row].label or "(no name)" for row in rows if not wanted(row)]
        return [row for row in rows if wanted(row)]

    named = _name_eeg(tuple(signals))
    rows = keep(list(range(len(signals))), lambda row: row in named, "as not EEG")
    for fault in dict.fromkeys(signals[row].fault for row in rows if signals[row].fault):
        rows = keep(rows, lambda row: signals[row].fault != fault, fault)  # noqa: B023
    if not rows:
        held = "; ".join(f"{listed(labels)} left out {why}" for why, labels in left_out.items() if labels)
        raise IctalError(
            f"{where} has no EEG channel ({held or 'it holds only annotations'}). "
            "Give the file that holds the EEG signals."
        )
    rates = Counter(signals[row].sfreq for row in rows)
    sfreq = max(rates, key=lambda rate: (rates[rate], rate))
    rows = keep(rows, lambda row: signals[row].sfreq == sfreq, f"for a rate other than the EEG's {sfreq:g} Hz")
    references = {row: names.strip(signals[row].label)[1] for row in rows if not names.pair(named[row])}
    reference = Counter(references.values()).most_common(1)[0][0] if references else ""
    rows = keep(rows, lambda row: references.get(row, reference) == reference, "for another reference")
    first = {named[row].casefold(): row for row in reversed(rows)}
    rows = keep(rows, lambda row: first[named[row].casefold()] == row, "as a second channel of the same name")
    _check_limits(where, len(rows), sfreq)

    repairs = []
    if unknown := [row for row in rows if _factor(signals[row].unit) is None]:
        odd = _check_microvolts(where, signals, unknown, amplitudes(peek(unknown)))
        rows = keep(rows, lambda row: row not in odd, "for an unknown unit and an amplitude unlike the others'")
        sentence = "Without a known unit, and read as microvolts, which the amplitude bears out"
        repairs.append(Repair("unit", sentence, tuple(named[row] for row in unknown if row not in odd)))
    repairs += [Repair("left_out", f"Left out {why}", tuple(labels)) for why, labels in left_out.items() if labels]
    factors = tuple(_factor(signals[row].unit) or 1.0 for row in rows)
    return Selection(tuple(rows), tuple(named[row] for row in rows), factors, sfreq, reference, tuple(repairs))


def amplitudes(excerpts: np.ndarray) -> np.ndarray:
    """Each channel's median standard deviation over the (channels, excerpts, times) that vary; else 0."""
    finite = np.where(np.isfinite(excerpts).all(axis=-1, keepdims=True), excerpts, 0)
    spread = (finite - finite[..., :1]).std(axis=-1)
    return np.array([np.median(row[row > 0]) if row.any() else 0.0 for row in spread])


def doubt_of_unit(sizes: np.ndarray) -> list[Repair]:
    """A warning if the amplitudes in microvolts are so far from EEG's that the stated unit may be wrong."""
    if not sizes.any() or 0.2 < (usual := np.median(sizes[sizes > 0])) < 5000:
        return []
    sentence = f"The stated unit was used, but may be wrong: it gives an amplitude of {usual:.2g} µV, unlike EEG's."
    return [Repair("unit", sentence)]


@lru_cache(maxsize=64)  # a cohort's files mostly have the same signals
def _name_eeg(signals: tuple[Signal, ...]) -> dict[int, str]:
    """Scalp files keep their standard electrodes. Others keep whatever is not known to be something else."""
    labels = {
        row: signal.label
        for row, signal in enumerate(signals)
        if re.search(r"\w", signal.label) and not _NOT_EEG.search(signal.label)
    }
    scalp = {row: name for row, label in labels.items() if (name := names.standard(label))}
    voltages = {row for row in labels if _factor(signals[row].unit)}
    others = (voltages or set(labels)) - set(scalp)
    shafts = Counter(match[1] for row in others if (match := _CONTACT.fullmatch(names.strip(labels[row])[0])))
    if not scalp or sum(contacts for contacts in shafts.values() if contacts > 3) > len(scalp):
        # On a depth electrode called T, contact T3 is not the scalp's T7: names stay as they are.
        return {row: names.strip(label)[0] for row, label in labels.items() if row in others or row in scalp}
    for row, label in labels.items():
        meant = names.standard(re.sub(r"\b0(?=[12]\b)", "O", label))  # a zero typed for the letter O
        if meant and meant not in scalp.values():
            scalp[row] = meant
    return scalp


@lru_cache(maxsize=256)
def _factor(unit: str) -> float | None:
    match = re.fullmatch(r"(.*?)\s*v(?:olts?)?", unit.strip().lower())
    return _PREFIXES.get(match[1]) if match else None


def _check_microvolts(where: str, signals: Sequence[Signal], rows: list[int], sizes: np.ndarray) -> set[int]:
    """Refuse amplitudes that EEG in microvolts does not have; return single channels far from the rest."""
    low, high = _PLAUSIBLE_UV
    usual = np.median(sizes[sizes > 0]) if sizes.any() else 0
    if not low <= usual <= high:
        unit = signals[rows[0]].unit
        raise IctalError(
            f"{where} gives {f'the unknown unit {unit!r}' if unit else 'no unit'} for "
            f"{listed(signals[row].label for row in rows)}, and an amplitude of {usual:.3g} is not that of EEG "
            f"in microvolts ({low:g} to {high:g}). Export it again with the unit set to uV, mV or V."
        )
    return {
        row
        for row, size in zip(rows, sizes, strict=True)
        if size > 0 and not min(low, usual / 50) < size < max(high, usual * 200)
    }


def _check_limits(where: str, channels: int, sfreq: float) -> None:
    if channels > MOST_CHANNELS:
        raise IctalError(f"{where} has {channels:,} EEG channels. Export at most {MOST_CHANNELS:,}.")
    if not RATES_HZ[0] <= sfreq <= RATES_HZ[1]:
        raise IctalError(
            f"{where} gives a sampling rate of {sfreq:g} Hz, outside the {RATES_HZ[0]} to {RATES_HZ[1]:,} Hz "
            "that Ictal reads. Export it again at its true rate."
        )
