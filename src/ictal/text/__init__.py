"""Cleaning and representing clinical text."""

from ictal.lazy import lazy_names

_HOMES = {
    "BagOfNgrams": "ictal.text.bag",
    "Cleaner": "ictal.text.cleaning",
    "Embedding": "ictal.text.meanings",
    "PhraseFeatures": "ictal.text.phrases",
    "WordVectors": "ictal.text.embedding",
    "embed": "ictal.text.meanings",
}
__all__ = list(_HOMES)
__getattr__, __dir__ = lazy_names(__name__, _HOMES)
