"""Cleaning and representing clinical text."""

from importlib import import_module
from typing import Any

# Imported on first use: cleaning needs neither scikit-learn nor SciPy.
_HOMES = {
    "BagOfNgrams": "bag",
    "Cleaner": "cleaning",
    "Embedding": "meanings",
    "PhraseFeatures": "phrases",
    "WordVectors": "embedding",
    "embed": "meanings",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"ictal.text.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'ictal.text' has no attribute {name!r}")
