"""The one error that users see, and helpers that word it."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from importlib.util import find_spec
from typing import TypeVar

T = TypeVar("T")


class IctalError(ValueError):
    """Bad input. The message names the file, the value and the remedy."""


def listed(items: Iterable[object], most: int = 8) -> str:
    """Join items for a message, counting those past the first ``most``."""
    names = [str(item) for item in items]
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def counted(number: int, noun: str) -> str:
    """'1 patient', '1,200 patients'."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def choose(kind: str, name: str, known: Mapping[str, T]) -> T:
    """Look a name up, or say which names exist."""
    if name in known:
        return known[name]
    hint = "".join(f" Did you mean {match!r}?" for match in get_close_matches(name, list(known), n=1))
    raise IctalError(f"There is no {kind} called {name!r}.{hint} Choose from: {listed(known, 60)}.")


def require(module: str, extra: str, purpose: str) -> None:
    """Stop with the install command unless an optional dependency is present. Imports nothing."""
    if find_spec(module) is None:
        raise IctalError(f"{purpose} needs the '{extra}' extra. In Ictal's folder, run: pip install \".[{extra}]\"")
