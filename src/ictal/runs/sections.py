"""The parts of a report, as data. Tasks describe them; the report draws them.

A chart is a list of marks, each made by one of the functions below. A mark's ``color`` is a role (``honest``,
``leaky``, ``alert``, ``muted``, ``good``) or the number of a series.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

Mark = dict[str, Any]
Color = str | int


@dataclass(frozen=True)
class Table:
    """Cells are shown as given, so format numbers first. A long table is folded on screen."""

    columns: Sequence[str]
    rows: Sequence[Sequence[Any]]
    caption: str = ""


@dataclass(frozen=True)
class Chart:
    """``size`` is ``half`` a page wide, ``full`` width, or a full-width low ``strip``."""

    title: str
    marks: Sequence[Mark]
    x_label: str = ""
    y_label: str = ""
    x_range: tuple[float, float] | None = None
    y_range: tuple[float, float] | None = None
    size: Literal["half", "full", "strip"] = "half"
    caption: str = ""
    x_log: bool = False


@dataclass(frozen=True)
class Section:
    title: str
    paragraphs: Sequence[str] = ()
    charts: Sequence[Chart] = ()
    tables: Sequence[Table] = ()


def line(x: Any, y: Any, label: str = "", color: Color = "honest", dashed: bool = False) -> Mark:
    """A curve; NaN breaks it."""
    return {"kind": "line", "x": x, "y": y, "label": label, "color": color, "dashed": dashed}


def points(x: Any, y: Any, label: str = "", color: Color = "honest", marker: str = "o") -> Mark:
    return {"kind": "points", "x": x, "y": y, "label": label, "color": color, "marker": marker}


def rule(*, x: float | None = None, y: float | None = None, label: str = "") -> Mark:
    """A dotted reference line across the chart."""
    return {"kind": "rule", "x": x, "y": y, "label": label}


def spans(starts: Any, ends: Any, label: str = "", color: Color = "muted") -> Mark:
    """Shaded stretches of the x axis."""
    return {"kind": "spans", "starts": starts, "ends": ends, "label": label, "color": color}


def bars(names: Any, values: Any, label: str = "", color: Color = "honest", upright: bool = False) -> Mark:
    """Several bar marks stand side by side; one whose values are negative mirrors the others, as in a pyramid."""
    return {"kind": "bars", "names": names, "values": values, "label": label, "color": color, "upright": upright}


def intervals(names: Any, values: Any, low: Any, high: Any, colors: Sequence[Color] | None = None) -> Mark:
    """One row per name: a dot, its value and its interval."""
    colors = colors or ["honest"] * len(names)
    return {"kind": "intervals", "names": names, "values": values, "low": low, "high": high, "colors": colors}


def boxes(names: Any, values: Any, colors: Sequence[Color] | None = None) -> Mark:
    """One box plot per name, from its list of values."""
    return {"kind": "boxes", "names": names, "values": values, "colors": colors or ["honest"] * len(names)}


def matrix(rows: Any, columns: Any, values: Any) -> Mark:
    """A confusion matrix, shaded by each cell's share of its row."""
    return {"kind": "matrix", "rows": rows, "columns": columns, "values": values}


def scalp(names: Any, x: Any, y: Any, values: Any) -> Mark:
    """Values at positions on a head of radius 1, nose up."""
    return {"kind": "scalp", "names": names, "x": x, "y": y, "values": values}


def number(value: float | None, digits: int = 2) -> str:
    """A number for a table or a sentence, or a dash if it is undefined."""
    if value is None or value != value:
        return "–"
    nearly_perfect = digits == 2 and 0.995 <= value < 1  # must not read as 1.00
    return f"{min(value, 0.999):.3f}" if nearly_perfect else f"{value:,.{digits}f}"


def percent(value: float | None, digits: int = 0) -> str:
    if value is None or value != value:
        return "–"
    nearly_all = not digits and 0.995 <= value < 1  # must not read as 100%
    return f"{min(value, 0.999):.1%}" if nearly_all else f"{value:.{digits}%}"


def with_interval(value: float | None, low: float | None, high: float | None) -> str:
    return number(value) + ("" if number(low) == "–" else f" ({number(low)} to {number(high)})")


def p_value(p: float | None) -> str:
    """'p < 0.001', 'p = 0.032'."""
    return "p < 0.001" if p is not None and p < 0.001 else f"p = {number(p, 3)}"
