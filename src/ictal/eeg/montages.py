"""Derive channels by name, from whatever montage a file was recorded in."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise

import numpy as np

from ictal.eeg import names

Terms = dict[int, float]  # a channel as a weighted sum of a file's rows


def _chains(*chains: str) -> tuple[str, ...]:
    return tuple(f"{first}-{second}" for chain in chains for first, second in pairwise(chain.split()))


_TEMPORAL = ("Fp1 F7 T7 P7 O1", "Fp2 F8 T8 P8 O2")
_PARASAGITTAL = ("Fp1 F3 C3 P3 O1", "Fp2 F4 C4 P4 O2")
PAIRS = {
    "bipolar": _chains(*_TEMPORAL, *_PARASAGITTAL, "Fz Cz Pz"),
    "tcp": _chains(*_TEMPORAL, "A1 T7 C3 Cz C4 T8 A2", *_PARASAGITTAL),
    "neonatal": _chains("Fp1 T7 O1", "Fp2 T8 O2", "Fp1 C3 O1", "Fp2 C4 O2", "T7 C3 Cz C4 T8"),
}
_REFERENCE = ""


def along_shafts(contacts: Iterable[str]) -> list[str]:
    """Each contact against the next of its shaft or strip. No pair spans a missing contact."""
    matches = filter(None, (re.fullmatch(r"(.*?)(\d+)", name) for name in contacts))
    places = {(match[1].casefold(), int(match[2])): match[0] for match in matches}
    return [f"{places[shaft, n]}-{places[shaft, n + 1]}" for shaft, n in sorted(places) if (shaft, n + 1) in places]


def _ends(channel: str, among: tuple[str, ...]) -> tuple[str, str]:
    first, _, second = names.key(channel, among).partition("-")
    return (first, second) if second and names.pair(channel) else (names.key(channel, among), _REFERENCE)


@lru_cache(maxsize=256)
def _links(ch_names: tuple[str, ...]) -> dict[str, list[tuple[str, int, float]]]:
    """Each channel is the difference of two electrodes, one of which may be the file's reference."""
    links = defaultdict(list)
    for name in names.in_order(ch_names):
        first, second = _ends(name, ch_names)
        links[first].append((second, ch_names.index(name), 1.0))
        links[second].append((first, ch_names.index(name), -1.0))
    return dict(links)


def _difference(ch_names: tuple[str, ...], first: str, second: str) -> Terms | None:
    """``first`` minus ``second``, along the shortest chain of recorded channels between them."""
    links = _links(ch_names)
    reached: dict[str, Terms] = {first: {}}
    queue = [first]
    for electrode in queue:
        for other, row, sign in links.get(electrode, ()):
            if other not in reached:
                reached[other] = reached[electrode] | {row: sign}
                queue.append(other)
        if second in reached:
            return reached[second]
    return None


@lru_cache(maxsize=256)
def _hub(ch_names: tuple[str, ...]) -> str:
    """What every electrode can be measured against: the file's reference, else one linked to them all."""
    links = _links(ch_names)
    hub = max(links, key=lambda electrode: len(links[electrode]))
    linked = all(_difference(ch_names, electrode, hub) is not None for electrode in links)
    return hub if linked and _REFERENCE not in links else _REFERENCE


@lru_cache(maxsize=2**16)
def terms(ch_names: tuple[str, ...], channel: str, average: bool = False) -> Terms | None:
    """How to get ``channel`` from a file's channels, or None. For an ``average``, any common reference does."""
    if average and _hub(ch_names) != _REFERENCE:
        return _difference(ch_names, names.key(channel, ch_names), _hub(ch_names))
    rows = {name.casefold(): row for row, name in enumerate(ch_names)} if "-" in channel else {}
    for dash in re.finditer("-", "" if channel.casefold() in rows else channel):  # two contacts, by their own names
        first, second = (rows.get(end.casefold()) for end in (channel[: dash.start()], channel[dash.end() :]))
        if first is not None and second is not None and first != second:
            return {first: 1.0, second: -1.0}
    if (row := names.locate(channel, ch_names)) is not None:
        return {row: 1.0}
    return _difference(ch_names, *_ends(channel, ch_names)) if names.pair(channel) else None


def derive(signals: np.ndarray, sums: list[Terms], average: bool) -> np.ndarray:
    """Apply ``sums`` to (rows, times). A non-finite sample reaches only the channels made from it."""
    if sums != [{row: 1.0} for row in range(len(signals))]:
        derived = np.zeros((len(sums), signals.shape[1]), signals.dtype)
        for target, weights in zip(derived, sums, strict=True):
            for row, sign in weights.items():
                (np.add if sign > 0 else np.subtract)(target, signals[row], out=target)
        signals = derived
    return signals - signals.mean(axis=0) if average else signals
