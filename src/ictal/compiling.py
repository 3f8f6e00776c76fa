"""How Ictal compiles its loops."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba

F = TypeVar("F", bound=Callable[..., Any])


def compiled(**options: Any) -> Callable[[F], F]:
    """Numba's ``njit``, releasing the GIL. A function is compiled on its first call, and kept on disk."""

    def decorate(function: F) -> F:
        try:
            return numba.njit(cache=True, nogil=True, **options)(function)
        except RuntimeError:  # neither the install nor the user's cache folder can be written
            return numba.njit(nogil=True, **options)(function)

    return decorate
