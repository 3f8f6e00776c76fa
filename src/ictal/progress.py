"""Report long work to whoever is watching, without knowing how it is shown."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

T = TypeVar("T")
Tracker = Callable[[Iterable[Any], str, int], Iterable[Any]]

_tracker: ContextVar[Tracker | None] = ContextVar("tracker", default=None)


@contextmanager
def watching(tracker: Tracker | None) -> Iterator[None]:
    """Pass all work tracked inside the block through ``tracker(items, label, total)``."""
    token = _tracker.set(tracker)
    try:
        yield
    finally:
        _tracker.reset(token)


def track(items: Iterable[T], label: str | None, total: int) -> Iterable[T]:
    """Yield ``items``, advancing a progress bar if there is a label and someone is watching."""
    tracker = _tracker.get()
    return tracker(items, label, total) if tracker and label else items
