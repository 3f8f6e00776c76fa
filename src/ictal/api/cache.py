"""``ictal.cache``: where the cache is, and clearing it."""

from pathlib import Path
from typing import NamedTuple

from ictal.runs.cache import Cache


class CacheInfo(NamedTuple):
    path: Path
    size_bytes: int


def cache(clear: bool = False) -> CacheInfo:
    """The cache's folder and size, after emptying it if ``clear``. The variable ICTAL_CACHE moves it."""
    store = Cache.default()
    if clear:
        store.clear()
    return CacheInfo(store.root, store.size())
