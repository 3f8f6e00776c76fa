"""Which of a file's signals are EEG, whether it is scalp or intracranial, and what each is called."""

import re
from collections import Counter, defaultdict
from functools import lru_cache
from typing import NamedTuple

from ictal.eeg import montages, names
from ictal.eeg.recording import Kind, Signal
from ictal.eeg.units import to_microvolts

_NOT_EEG = re.compile(
    r"(?<![a-z])(?:e[ck]g|[lrhvi]?eog|emg|erg|resp|sao2|spo2|etco2|co2|pleth?|pulse|hr|heart|temp|photic|pho|"
    r"event|marker|mark|mkr?|status|stim?|d?trig|annotation|chin|loc|roc|lue|rae|vns|ibi|bursts|suppr|osat|"
    r"snore|airflow|flow|thor|thorax|chest|abd|abdo|abdomen|gsr|eda|acc|gyro|exg|aux|dc|dig|ref_eeg)"
    r"(?:ger|s|[lr])?(?![a-z])|\$|^pol (?:e|x\d+|pg\d)\b",
    re.IGNORECASE,
)
# Inputs that amplifiers have in numbered rows. Any other such row is a shaft, a strip or a grid, whatever its name.
_INPUTS = re.compile(
    r"(?<![a-z])(?:e[ck]g|eog|emg|exg|aux|dc|dig|d?trig|trigger|mark|marker|mkr|event|stim?|resp|bip|misc)(?![a-z])"
    r"|\$|^pol x\d",
    re.IGNORECASE,
)
_CONTACT = re.compile(r"(?!(?:eeg|pol|ch|chan|channel)?[\W_]*\d)(\D+)(\d+)(?:-\D*\d+)?", re.IGNORECASE)
_SUFFIX = re.compile(r"(.*?[\dz]) ?(?:[-–_:/.]|(?=[(\[])) ?(.*[a-z].*)", re.IGNORECASE)
_SHORTEST_SHAFT = 4


class Naming(NamedTuple):
    """The name and the reference of each EEG channel, by its row in the file."""

    names: dict[int, str]
    references: dict[int, str]
    intracranial: bool


def declared(kind: str) -> Kind:
    """What a channel's stated type says. 'EEG' says nothing: programs give it to whatever they do not know."""
    if kind.lower() in ("seeg", "ecog", "dbs", "ieeg"):
        return "intracranial"
    return "other" if _NOT_EEG.search(kind) or _INPUTS.search(kind) else ""


@lru_cache(maxsize=64)  # a cohort's files mostly have the same signals
def name_eeg(signals: tuple[Signal, ...], electrodes: str | None, wanted: tuple[str, ...]) -> Naming:
    """Scalp files keep their standard electrodes. Others keep whatever is not known to be something else.

    ``electrodes`` is as in a ``Preparation``. Channels that are ``wanted`` are kept whatever their labels suggest.
    """
    counted = electrodes == "counted"
    described = [Signal(one.label, one.sfreq, one.unit) if counted else one for one in signals]
    split = [names.strip(one.label) for one in signals] if counted else _without_reference(signals)
    usable = [row for row, one in enumerate(described) if re.search(r"\w", one.label) and one.kind != "other"]
    likely = [row for row in usable if not _NOT_EEG.search(signals[row].label)]
    scalp = {row: name for row in likely if (name := names.standard(split[row][0]))}
    volts = {row for row in usable if to_microvolts(signals[row].unit)}
    measured = set(scalp) | (volts if volts & set(likely) else set(usable))
    if counted:
        shafts = _shafts({row: split[row][0] for row in likely if row in measured and row not in scalp})
        intracranial = sum(len(shaft) for name, shaft in shafts.items() if name != "x") > len(scalp)
    else:
        shafts = _shafts({row: split[row][0] for row in measured if not _INPUTS.search(signals[row].label)})
        stated = {one.kind or declared(one.label.partition(" ")[0]) for one in signals}
        guessed = "intracranial" in stated or ("scalp" not in stated and _are_implanted(shafts, scalp))
        intracranial = electrodes == "intracranial" if electrodes else guessed
    rows = {row for row in likely if described[row].kind == "scalp"}
    if intracranial or not scalp or _are_bundles(shafts):
        rows |= {row for row in usable if described[row].kind == "intracranial"}
        rows = rows.union(measured & set(likely), *shafts.values())
        scalp = {}
    else:
        for row in likely:
            meant = names.standard(re.sub(r"\b0(?=[12]\b)", "O", split[row][0]))  # a zero typed for the letter O
            if meant and meant not in scalp.values():
                scalp[row] = meant
    named = {row: split[row][0] for row in sorted(rows)} | scalp
    found = _by_label(named, {row: signals[row].label for row in usable}, wanted, counted)
    references = {row: split[row][1] for row, name in named.items() if not names.pair(name) and row not in found}
    return Naming(named | found, references, intracranial)


def _by_label(named: dict[int, str], labels: dict[int, str], wanted: tuple[str, ...], loose: bool) -> dict[int, str]:
    """Names for rows that supply the ``wanted`` channels that the ``named`` do not. If ``loose``, T3 serves for T7."""
    held = tuple(named.values())
    missing = [name for name in wanted if montages.terms(held, name) is None]
    missing += [end for name in missing for end in names.pair(name) or () if names.locate(end, held) is None]
    rows = {names.strip(label)[0].casefold(): row for row, label in reversed(labels.items())}
    found = {rows[key]: name for name in missing if (key := names.strip(name)[0].casefold()) in rows}
    if loose and missing:
        spelled = {row: names.canonical(name) for row, name in named.items() if name not in wanted and "-" not in name}
        return {row: name for row, name in spelled.items() if name not in held} | found
    return found


def _without_reference(signals: tuple[Signal, ...]) -> list[tuple[str, str]]:
    """Each name and its reference. What most channels state, or most labels end in, is the file's reference."""
    labels = [f"{one.label}-{one.reference[: names.LONGEST]}" if one.reference else one.label for one in signals]
    split = [names.strip(label) for label in labels]
    ends = {row: match for row, (name, _) in enumerate(split) if (match := _SUFFIX.fullmatch(name))}
    votes = Counter(
        match[2].upper()
        for row, match in ends.items()
        # A label of two scalp electrodes is a pair, however many others end as it does.
        if signals[row].reference
        or (not names.standard(match[0]) and (names.standard(match[1]) or _CONTACT.fullmatch(match[1])))
    )
    for usual, count in votes.most_common(1):
        if 2 * count > max(2, sum(not _INPUTS.search(label) for label in labels)):
            for row in (row for row, match in ends.items() if match[2].upper() == usual):
                split[row] = (ends[row][1], names.reference(usual))
    return split


def _shafts(labels: dict[int, str]) -> dict[str, dict[int, int]]:
    """The names that several labels share, and for each the contacts' numbers, by row."""
    series: dict[str, dict[int, int]] = defaultdict(dict)
    for row, label in labels.items():
        if match := _CONTACT.fullmatch(label):
            series[match[1].strip(" _-").casefold()][row] = int(match[2])
    return {name: contacts for name, contacts in series.items() if len(contacts) >= _SHORTEST_SHAFT}


def _are_bundles(shafts: dict[str, dict[int, int]]) -> bool:
    """Whether they are the leads of a dense cap: A1 to A32, B1 to B32 and so on, or E1 to E128."""
    return ("a" in shafts or "e" in shafts) and all(len(shaft) % 32 == 0 for shaft in shafts.values())


def _are_implanted(shafts: dict[str, dict[int, int]], scalp: dict[int, str]) -> bool:
    """Whether contacts outnumber the electrodes that can only be the scalp's. F1 to F8 alone could be either."""
    if not shafts or _are_bundles(shafts):
        return False
    certain, on_head = 0, set(scalp)
    for name, shaft in shafts.items():
        numbers, spelled = set(shaft.values()), {scalp.get(row) for row in shaft}
        # Spare inputs are called X, or are numbered on from the last one in use.
        beyond_scalp = None in spelled and name != "x" and min(numbers) <= 2
        is_shaft = beyond_scalp or (None not in spelled and len(spelled) < len(numbers))  # as with T3 and T7
        certain += len(shaft) if is_shaft else 0
        if is_shaft or numbers >= {1, 2, 3}:
            on_head -= set(shaft)
    return certain > len(on_head) or not on_head
