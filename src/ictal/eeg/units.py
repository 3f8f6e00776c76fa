"""What unit a signal is in, and whether its amplitude bears that out."""

import re
from functools import lru_cache

import numpy as np

from ictal.eeg.sources import Source

# The micro sign, as Latin-1 shows its bytes in each encoding that headers use.
_MICRO = ("u", "micro", "µ", "μ", "âµ", "î¼", "\x83ê", "æ")
_PREFIXES = dict.fromkeys(_MICRO, 1.0) | {"": 1e6, "m": 1e3, "milli": 1e3, "n": 1e-3, "nano": 1e-3}


@lru_cache(maxsize=256)
def to_microvolts(unit: str) -> float | None:
    """The factor for a unit of voltage; None for any other."""
    match = re.fullmatch(r"(.*?)\s*v(?:olts?)?", unit.strip().lower()[:20])
    return _PREFIXES.get(match[1]) if match else None


def amplitudes(source: Source, rows: list[int], sfreq: float, duration_s: float) -> np.ndarray:
    """Each row's median standard deviation over up to 16 seconds, first to last, in which it varies; else 0."""
    total = max(1, round(duration_s * sfreq))
    length = min(total, max(16, round(sfreq)))
    firsts = np.linspace(0, total - length, min(16, -(-total // length))).astype(int).tolist()
    excerpts = np.stack([source.read(first, first + length, rows) for first in firsts], axis=1)
    finite = np.where((abs(excerpts) < 1e100).all(axis=-1, keepdims=True), excerpts, 0)
    spread = (finite - finite[..., :1]).std(axis=-1)
    return np.array([typical(row) for row in spread])


def typical(sizes: np.ndarray) -> float:
    """The median of those above 0."""
    return float(np.median(sizes[sizes > 0])) if sizes.any() else 0.0
