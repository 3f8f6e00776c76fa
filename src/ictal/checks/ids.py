"""Patient ids that may be one person's, spelled in two ways."""

import re
import unicodedata
from itertools import accumulate

import numpy as np
import pandas as pd

from ictal.checks.pairs import equal_pairs
from ictal.cohorts import Cohort
from ictal.findings import Finding

_MARKS = re.compile(r"[\W_]+")
_BREAK = re.compile(r"(?<=\d)[\W_]+(?=\d)")
_PADDING = re.compile(r"^0+(?=.)|(?<!\d)0+(?=\d)")
_DECIMAL = re.compile(r"(\d+)[.,](\d*?)0*")


def alike_ids(cohort: Cohort) -> np.ndarray:
    """Pairs of different ids, shaped (pairs, 2), that differ only in leading zeros, spaces or punctuation.

    Numbers that are divided in different places, as in ``1-11`` and ``11-1``, are different people's.
    """
    patients = cohort.table.get("patient", pd.Series(dtype=object))
    ids = np.asarray(patients.dropna().unique(), dtype=object)
    texts = [unicodedata.normalize("NFKD", name).casefold() for name in ids]
    parts = [[_MARKS.sub("", part) for part in _BREAK.split(text)] for text in texts]
    padded = _pairs(["-".join(_PADDING.sub("", part) for part in own) for own in parts])
    run_together = [
        (one, other)
        for one, other in _pairs([_PADDING.sub("", "".join(own)) for own in parts])
        if _breaks(parts[one]) <= _breaks(parts[other]) or _breaks(parts[other]) <= _breaks(parts[one])
    ]
    # A spreadsheet turns 1.10 into 1.1. Where one table has both, it has been through none.
    tested = pd.Series(ids, dtype=object).isin(patients[cohort.tested] if len(ids) else ()).to_numpy()
    values = [_without_last_zeros(text) for text in texts]
    as_numbers = [(a, b) for a, b in _pairs(values) if tested[a] != tested[b] or "." not in values[a]]
    return ids[np.array(sorted({*padded, *run_together, *as_numbers}), dtype=int).reshape(-1, 2)]


def similar_ids(cohort: Cohort) -> list[Finding]:
    if not len(pairs := alike_ids(cohort)):
        return []
    shown = "; ".join(f"{one!r} and {other!r}" for one, other in pairs[:5])
    more = f"; and {len(pairs) - 5:,} more" if len(pairs) > 5 else ""
    message = (
        f"Some patient ids differ only in zeros, spaces or punctuation: {shown}{more}. Each pair may be one person, so "
        "it stays on one side of every split and counts as one. If they are two people, give them ids that differ more."
    )
    return [Finding("similar_ids", message, serious=True)]


def _pairs(keys: list[str]) -> list[tuple[int, int]]:
    codes = pd.factorize(np.array([key or None for key in keys], dtype=object))[0]
    return [(one, other) for one, other in equal_pairs(codes, reach=4).tolist() if codes[one] >= 0]


def _breaks(parts: list[str]) -> set[int]:
    """Where an id's digits are divided, counted from its end."""
    return set(accumulate(map(len, reversed(parts[1:]))))


def _without_last_zeros(text: str) -> str:
    number = _DECIMAL.fullmatch(text)
    return (f"{number[1]}.{number[2]}".rstrip(".") if number else text).lstrip("0")
