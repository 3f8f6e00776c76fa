"""Numbers as a reader wants them. What is undefined is a dash."""

from collections.abc import Mapping
from typing import Any


def number(value: float | None, digits: int = 2) -> str:
    if value is None or value != value:
        return "–"
    nearly_perfect = digits == 2 and 0.995 <= value < 1  # must not read as 1.00
    return f"{min(value, 0.999):.3f}" if nearly_perfect else f"{value:,.{digits}f}"


def percent(value: float | None, digits: int = 0) -> str:
    if value is None or value != value:
        return "–"
    nearly_all = not digits and 0.995 <= value < 1  # must not read as 100%
    return f"{min(value, 0.999):.1%}" if nearly_all else f"{value:.{digits}%}"


def with_interval(score: Mapping[str, Any] | None, key: str = "value", shares: bool = False) -> str:
    """'0.92 (0.82 to 0.97)', from a score or anything else that has ``low`` and ``high``."""
    shown = percent if shares else number
    if not score:
        return "–"
    return shown(score[key]) + ("" if score["low"] is None else f" ({shown(score['low'])} to {shown(score['high'])})")


def p_value(p: float | None) -> str:
    """'p < 0.001', 'p = 0.032'."""
    return "p < 0.001" if p is not None and p < 0.001 else f"p = {number(p, 3)}"
