"""Arrays in, named numbers out: EEG features of single channels and of pairs."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ictal.features.registry import SETS, describe, parse_column, resolve

if TYPE_CHECKING:
    from ictal.features.engine import extract
    from ictal.features.pooling import pool_channels
    from ictal.features.transformer import FeatureExtractor

__all__ = [
    "SETS",
    "FeatureExtractor",
    "describe",
    "extract",
    "parse_column",
    "pool_channels",
    "resolve",
]

# Imported on first use, so that looking up a name costs neither Numba nor scikit-learn.
_HOMES = {"extract": "engine", "pool_channels": "pooling", "FeatureExtractor": "transformer"}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
