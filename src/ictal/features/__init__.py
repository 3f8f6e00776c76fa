"""Arrays in, named numbers out: EEG features of single channels and of pairs."""

from ictal.features.registry import SETS, describe, parse_column, resolve
from ictal.lazy import lazy_names

_HOMES = {
    "FeatureExtractor": "ictal.features.transformer",
    "extract": "ictal.features.engine",
    "pool_channels": "ictal.features.pooling",
}
__all__ = ["SETS", "describe", "parse_column", "resolve", *_HOMES]
__getattr__, __dir__ = lazy_names(__name__, _HOMES)
