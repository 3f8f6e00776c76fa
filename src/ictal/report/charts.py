"""Charts as SVG images. A template lists marks, whose ``color`` is a role or the number of a series."""

import base64
import io
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import matplotlib
import numpy as np
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from matplotlib.ticker import LogLocator, MaxNLocator

from ictal.report.numbers import number

Color = str | int

_INK = "#1d2733"
_ROLES = {"honest": "#14618f", "leaky": "#d9822b", "alert": "#b3261e", "muted": "#8794a1", "good": "#2b7a4b"}
# Told apart with any colour vision (Okabe and Ito).
_SERIES = ("#14618f", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6b5b95", "#555555")
_SHADES = LinearSegmentedColormap.from_list("shades", ["#f4f8fb", _ROLES["honest"]])
_INCHES = {"half": (4.6, 3.3), "full": (9.4, 3.4), "strip": (9.4, 2.0)}
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "ictal",
    "text.parse_math": False,  # a dollar sign in a label is the user's text
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"],
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": _ROLES["muted"],
    "axes.axisbelow": True,
    "legend.frameon": False,
    **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.color", "ytick.color"), _INK),
}


@contextmanager
def style() -> Iterator[None]:
    with matplotlib.rc_context({**matplotlib.rcParamsDefault, **_STYLE}), warnings.catch_warnings():
        # Text stays text, and the reader's browser finds a font for it.
        warnings.filterwarnings("ignore", "Glyph .* missing|constrained_layout not applied")
        yield


def image(marks: Sequence[Callable[..., None]], size: str, rows: int = 0, **labels: Any) -> str:
    """A data URI. ``rows`` of names set the height, and ``labels`` are properties of the axes."""
    width, height = _INCHES[size]
    if rows:
        height = min(max(1.1 + 0.5 * rows, 1.9), max(height, 0.9 + 0.22 * rows))
    figure = Figure(figsize=(width, height), layout="constrained")
    axes = figure.add_subplot()
    for draw in marks:
        draw(axes=axes)
    axes.set(**labels)
    if axes.get_xscale() == "log":
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter("")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if np.divide(*axes.get_xlim()) > 1e-3 else (1,)))
    if entries := {label: handle for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)}:
        columns = 3 if size == "half" else 8
        figure.legend(entries.values(), map(_short, entries), loc="outside upper right", ncols=columns, fontsize=8)
    svg = io.BytesIO()
    FigureCanvasSVG(figure).print_svg(svg, metadata={"Date": None, "Creator": None, "Format": None, "Type": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()


def line(x: Any, y: Any, label: str = "", color: Color = "honest", dashed: bool = False, *, axes: Any) -> None:
    style = {"linestyle": "--", "linewidth": 1} if dashed else {"linewidth": 1.6}
    axes.plot(_numbers(x), _numbers(y), **_named(label, color), **style)


def curves(series: list[dict[str, Any]], dots: bool = False, *, axes: Any) -> None:
    for index, curve in enumerate(series):
        axes.plot(*map(_numbers, (curve["x"], curve["y"])), "o-" if dots else "-", **_named(curve["label"], index))


def points(x: Any, y: Any, label: str = "", color: Color = "honest", marker: str = "o", *, axes: Any) -> None:
    """``y`` may be one height for all."""
    if len(x := _numbers(x)):
        axes.plot(x, _numbers(y) + 0 * x, marker, markersize=6 if len(x) < 60 else 3, **_named(label, color))


def ranked(values: Any, groups: Any, *, axes: Any) -> None:
    """The highest first, in one colour for each of the commonest groups."""
    order = np.argsort(-_numbers(values), kind="stable")
    groups = np.array(groups)[order]
    for index, (name, _) in enumerate(Counter(groups.tolist()).most_common(8)):
        points(np.flatnonzero(groups == name) + 1, _numbers(values)[order][groups == name], name, index, axes=axes)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))


def rule(label: str = "", *, x: float | None = None, y: float | None = None, axes: Any) -> None:
    """A dotted reference line across the chart."""
    style = {"color": _ROLES["muted"], "linestyle": ":", "linewidth": 1.2}
    text = {"textcoords": "offset points", "color": "#5b6875", "fontsize": 8}
    if x is not None:
        axes.axvline(x, **style)
        axes.annotate(label, (x, 0), (3, 3), ("data", "axes fraction"), **text)
    else:
        axes.axhline(y, **style)
        axes.annotate(label, (0, y), (3, 3), ("axes fraction", "data"), **text)


def spans(stretches: Any, label: str, color: Color = "muted", least: float = 0, *, axes: Any) -> None:
    """Shaded stretches of the x axis, each at ``least`` so wide."""
    if ranges := [(start, max(end - start, least)) for start, end in stretches]:
        axes.broken_barh(
            ranges, (0, 1), transform=axes.get_xaxis_transform(), alpha=0.3, linewidth=0.8, **_named(label, color)
        )


def bars(names: Any, series: dict[str, Any], colors: Sequence[Color] = (), layout: str = "rows", *, axes: Any) -> None:
    """Series by their label, side by side in ``rows`` or ``columns``, or two of them mirrored in a ``pyramid``."""
    slots = 1 if layout == "pyramid" else len(series)
    for index, (label, values) in enumerate(series.items()):
        centres = np.arange(len(names)) + (index % slots - (slots - 1) / 2) * 0.75 / slots
        lengths = _numbers(values) * (-1 if layout == "pyramid" and index else 1)
        draw = axes.bar if layout == "columns" else axes.barh
        draw(centres, lengths, 0.75 / slots, **_named(label, colors[index] if colors else index))
    (_name_columns if layout == "columns" else _name_rows)(axes, names)
    if layout == "pyramid":
        axes.invert_yaxis()
        axes.xaxis.set_major_formatter(lambda value, _: f"{abs(value):g}")


def intervals(names: Any, scores: Any, colors: Sequence[Color], key: str = "value", *, axes: Any) -> None:
    """One row per name: a dot, its value and its interval."""
    for row, (score, color) in enumerate(zip(scores, map(_color, colors), strict=False)):
        value, low, high = _numbers([score[key], score["low"], score["high"]]).clip(0.01, 100)
        axes.plot([low, high], [row, row], color=color, linewidth=3, alpha=0.55)
        axes.plot(value, row, "o", color=color, markersize=9 if len(scores) < 6 else 6)
        if len(scores) < 6 and np.isfinite(value):
            style = {"textcoords": "offset points", "ha": "center", "weight": "bold", "color": color}
            axes.annotate(number(score[key]), (value, row), (0, 8), fontsize=11, **style)
    _name_rows(axes, names, margin=0.7)


def boxes(groups: dict[str, Any], *, axes: Any) -> None:
    """For each named group, a box plot of each of its lists of values."""
    for index, lists in enumerate(groups.values()):
        places, colors = (
            index + np.linspace(-0.5, 0.5, len(lists) + 2)[1:-1],
            {"facecolor": _color(index), "alpha": 0.55},
        )
        values = [part[np.isfinite(part)] for part in map(_numbers, lists)]
        axes.boxplot(
            values,
            positions=places,
            widths=0.7 / (len(lists) + 1),
            patch_artist=True,
            boxprops=colors,
            medianprops={"color": _INK},
        )
    _name_columns(axes, list(groups))


def matrix(classes: Any, counts: Any, *, axes: Any) -> None:
    """A confusion matrix, shaded by each cell's share of its row."""
    values, edges = _numbers(counts), np.arange(len(classes) + 1) - 0.5
    shares = values / np.maximum(values.sum(axis=1, keepdims=True), 1e-12)
    axes.pcolormesh(edges, edges, shares, cmap=_SHADES, vmin=0, vmax=1, edgecolor="white")
    for (row, column), value in np.ndenumerate(values if len(values) <= 10 else np.empty((0, 0))):
        count = f"{value:,.0f}" if value >= 100 or value % 1 == 0 else f"{value:.1f}"
        text = f"{count}\n{shares[row, column]:.0%}" if len(values) <= 4 else count
        axes.text(column, row, text, ha="center", va="center", color="white" if shares[row, column] > 0.55 else _INK)
    _name_columns(axes, classes)
    _name_rows(axes, classes, margin=0.5)
    axes.spines[:].set_visible(False)


def scalp(positions: dict[str, Any], values: dict[str, float], *, axes: Any) -> None:
    """Values at positions on a head of radius 1, nose up."""
    (across, up), shades = _numbers(list(positions.values())).T, np.nan_to_num(_numbers([values[n] for n in positions]))
    shades /= shades.max() or 1
    radius, crowded = max(1.0, float(np.hypot(across, up).max())) + 0.16, len(shades) > 32
    axes.add_patch(Circle((0, 0), radius, fill=False, color=_ROLES["muted"]))
    axes.plot(np.array([-0.12, 0, 0.12]), radius + np.array([-0.005, 0.13, -0.005]), color=_ROLES["muted"], linewidth=1)
    axes.scatter(across, up, 130 if crowded else 400, _SHADES(shades), edgecolors=_ROLES["muted"], linewidths=0.5)
    for name, x, y, shade in zip(positions, across, up, shades, strict=True):
        size = 4 if crowded else 5.5 if "-" in name else 7
        color = "white" if shade > 0.55 else _INK
        axes.text(x, y, name.replace("-", "\n"), ha="center", va="center", fontsize=size, color=color)
    axes.set_aspect("equal")
    axes.set_axis_off()


# In a template, each takes all but its axes.
MARKS = {
    mark.__name__: partial(partial, mark)
    for mark in (line, curves, points, ranked, rule, spans, bars, intervals, boxes, matrix, scalp)
}


def _name_rows(axes: Any, names: list[str], margin: float = 0.6) -> None:
    axes.set_yticks(range(len(names)), map(_short, names))
    axes.set_ylim(len(names) - 1 + margin, -margin)
    axes.tick_params(axis="y", length=0)


def _name_columns(axes: Any, names: list[str]) -> None:
    room = axes.figure.get_figwidth() * 10 / max(len(names), 1)
    crowded = any(len(line) > room for name in names for line in _short(name).splitlines())
    axes.set_xticks(range(len(names)), map(_short, names), **({"rotation": 35, "ha": "right"} if crowded else {}))


def _named(label: str, color: Color) -> dict[str, Any]:
    return {"color": _color(color), "label": label or None}


def _color(color: Color) -> str:
    return _SERIES[color % len(_SERIES)] if isinstance(color, int) else _ROLES[color]


def _short(name: object) -> str:
    lines = ("".join(filter(str.isprintable, line)) for line in str(name).splitlines()[:2])
    return "\n".join(line if len(line) <= 36 else line[:35] + "…" for line in lines)


def _numbers(values: Any) -> np.ndarray:
    return np.array(values, dtype=float)
