"""Electrode names: one spelling for each, and where each lies on the head."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

Point = tuple[float, float]

OLD_NAMES = {"T7": "T3", "T8": "T4", "P7": "T5", "P8": "T6"}
_ROWS = (("AF", "AF"), ("F", "F"), ("FC", "FT"), ("C", "T"), ("CP", "TP"), ("P", "P"), ("PO", "PO"))
_TYPE = re.compile(r"^(?:s?eeg|ecog|pol)(?:[\s_:-]+|(?=[a-z]))", re.IGNORECASE)
_REFERENCE = re.compile(r"[\s_:-]+(ref\d?|org|le|lm|a1a2|a1\+a2|a12|m1m2|aav|avg?|avr|ar|car|cs2|g2)$", re.IGNORECASE)
_SAME_REFERENCE = {
    "": r"v?ref(?:erence)?[ _]?\d?|org|rf|com|gnd|cs2|g2",
    "linked ears": r"l[em]r?|aa|[am]12|[am]1[+/]?[am]2(?:/2)?|linked[ _-]?(?:ears|mastoids?)",
    "average": r"a?av|av[egr]|c?ar|average|av[eg]?[ _]?ref",
}
LONGEST = 48  # letters of a label


def _polar(radius: float, degrees: float) -> Point:
    return radius * math.sin(math.radians(degrees)), radius * math.cos(math.radians(degrees))


def _sides(left: str, right: str, point: Point) -> Iterator[tuple[str, Point]]:
    yield left, (-point[0], point[1])
    yield right, point


def _ten_ten() -> Iterator[tuple[str, Point]]:
    """The 10-10 system from above, front to back. The circle through nasion, ears and inion has radius 1."""
    yield from (("Nz", (0.0, 1.0)), ("Fpz", (0.0, 0.8)), *_sides("Fp1", "Fp2", _polar(0.8, 18)))
    for row, (inner, outer) in enumerate(_ROWS):
        middle, degrees = (3 - row) / 5, 36 + 18 * row
        x, y = _polar(0.8, degrees)
        yield f"{inner}z", (0.0, middle)
        for step in (1, 2, 3):
            point = (x * step / 4, middle + (y - middle) * (step / 4) ** 2)
            yield from _sides(f"{inner}{2 * step - 1}", f"{inner}{2 * step}", point)
        yield from _sides(f"{outer}7", f"{outer}8", (x, y))
        yield from _sides(f"{outer}9", f"{outer}10", _polar(1, degrees))
    yield from (("Oz", (0.0, -0.8)), *_sides("O1", "O2", _polar(0.8, 162)), ("Iz", (0.0, -1.0)))
    for left, right, degrees in (
        ("Sp1", "Sp2", 62),
        ("T1", "T2", 68),
        ("A1", "A2", 95),
        ("M1", "M2", 112),
        ("O9", "O10", 162),
        ("I1", "I2", 162),
    ):
        yield from _sides(left, right, _polar(1, degrees))


ELECTRODES = dict(_ten_ten())
_SPELLING = {name.upper(): name for name in ELECTRODES} | {old: new for new, old in OLD_NAMES.items()}
_RANK = {name: rank for rank, name in enumerate(ELECTRODES)}


@lru_cache(maxsize=4096)
def strip(label: str) -> tuple[str, str]:
    """Split ``EEG Fp1-LE`` into ``Fp1`` and its reference, which is empty where the label does not say."""
    name = label.strip().rstrip(".")
    bare = _TYPE.sub("", name)
    name = bare if re.search("[a-z]", bare, re.IGNORECASE) else name
    match = _REFERENCE.search(name)
    if not match:
        return name, ""
    # G2 is Micromed's reference input, but also a contact on an intracranial grid.
    if match[1].upper() == "G2" and name[: match.start()].upper() not in _SPELLING:
        return name, ""
    return name[: match.start()], reference(match[1])


def reference(suffix: str) -> str:
    """One name for each reference. The amplifier's own, which a label only calls 'Ref', has none."""
    suffix = re.sub(r"[][()]", "", suffix)
    known = (name for name, spellings in _SAME_REFERENCE.items() if re.fullmatch(spellings, suffix, re.IGNORECASE))
    return next(known, _SPELLING.get(suffix.upper(), suffix.upper()))


@lru_cache(maxsize=4096)
def standard(label: str) -> str | None:
    """The one spelling of a scalp electrode or a pair (``EEG T3-Ref`` is ``T7``); None for anything else."""
    name = strip(re.sub(r"(?<=\w\w)-\d$", "", label))[0]  # MNE numbers the copies of a name: T8-P8-0
    parts = re.split(r"\s*[-–_:/]\s*|\s+", name.upper())
    found = [_SPELLING.get(strip(part)[0], "") for part in parts if part != "EEG"]
    return "-".join(found) if 0 < len(found) == len(set(found)) <= 2 and all(found) else None


def canonical(label: str) -> str:
    return standard(label) or strip(label)[0]


def pair(name: str) -> tuple[str, str] | None:
    """The two electrodes of a bipolar scalp channel."""
    first, _, second = (standard(name) or "").partition("-")
    return (first, second) if second else None


@lru_cache(maxsize=256)
def are_own(ch_names: tuple[str, ...]) -> bool:
    """Whether a recording's channels go by their own names, as contacts do, and not by the scalp's."""
    spelled = [standard(name) for name in ch_names]
    otherwise = any(one and one != name for one, name in zip(spelled, ch_names, strict=True))
    return otherwise or 2 * spelled.count(None) >= len(spelled)


def key(name: str, among: tuple[str, ...]) -> str:
    """What all spellings of a channel share. Among contacts, T3 is not T7."""
    return (strip(name)[0] if are_own(among) else canonical(name)).casefold()


@lru_cache(maxsize=256)
def _rows(among: tuple[str, ...]) -> dict[str, int]:
    return {key(name, among): row for row, name in reversed(list(enumerate(among)))}


def locate(name: str, among: Sequence[str]) -> int | None:
    """The index of the channel that ``name`` means, whatever its spelling."""
    return among.index(name) if name in among else _rows(tuple(among)).get(key(name, tuple(among)))


def with_old_name(name: str) -> str:
    """'P7 (also known as T5)'."""
    old = "-".join(OLD_NAMES.get(part, part) for part in name.split("-"))
    return name if old == name else f"{name} (also known as {old})"


def in_order(names: Iterable[str]) -> list[str]:
    """Front to back, then other names with their numbers counted up: an order that no file influences."""

    def rank(name: str) -> tuple[list[int], str]:
        places = [_RANK.get(part, len(_RANK)) for part in name.split("-")]
        return places, re.sub(r"\d+", lambda number: number[0].zfill(6), name.casefold())

    return sorted(names, key=rank)


def positions(ch_names: Iterable[str]) -> dict[str, Point]:
    """(x, y) on a unit-circle head, nose up. A pair lies midway between its ends; unknown names are left out."""
    placed = {}
    for name in ch_names:
        if spelled := standard(name):
            xs, ys = zip(*(ELECTRODES[part] for part in spelled.split("-")), strict=True)
            placed[name] = (sum(xs) / len(xs), sum(ys) / len(ys))
    return placed
