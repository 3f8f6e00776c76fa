"""Draw a chart that a task described, as an SVG image."""

import base64
import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from matplotlib.ticker import LogLocator, MaxNLocator

from ictal.runs.sections import Color, Mark, number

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
def chart_style() -> Iterator[None]:
    with matplotlib.rc_context({**matplotlib.rcParamsDefault, **_STYLE}), warnings.catch_warnings():
        # Text stays text, and the reader's browser finds a font for it.
        warnings.filterwarnings("ignore", "Glyph .* missing|constrained_layout not applied")
        yield


def image(chart: dict[str, Any]) -> str:
    """The chart as a data URI."""
    marks = chart["marks"]
    width, height = _INCHES[chart["size"]]
    if rows := max(
        (len(m["names"]) for m in marks if m["kind"] == "intervals" or m.get("upright") is False), default=0
    ):
        height = min(max(1.1 + 0.5 * rows, 1.9), max(height, 0.9 + 0.22 * rows))
    figure = Figure(figsize=(width, height), layout="constrained")
    axes = figure.add_subplot(xlabel=chart["x_label"], ylabel=chart["y_label"])
    if chart["x_log"]:
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter("")
    grouped = [mark for mark in marks if mark["kind"] == "bars" and (_numbers(mark["values"]) > 0).any()]
    crowd = sum(len(mark["x"]) for mark in marks if mark["kind"] == "points")
    for mark in marks:
        place = [index for index, other in enumerate(grouped) if other is mark]
        _DRAW[mark["kind"]](axes, mark | {"slot": (place[0], len(grouped)) if place else (0, 1), "crowd": crowd})
    axes.set(**{limit: chart[key] for limit, key in (("xlim", "x_range"), ("ylim", "y_range")) if chart[key]})
    if chart["x_log"] and np.divide(*axes.get_xlim()) > 1e-3:
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    if entries := {label: handle for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)}:
        columns = 3 if chart["size"] == "half" else 7
        figure.legend(entries.values(), map(_short, entries), loc="outside upper right", ncols=columns, fontsize=8)
    svg = io.BytesIO()
    FigureCanvasSVG(figure).print_svg(svg, metadata={"Date": None, "Creator": None, "Format": None, "Type": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()


def _line(axes: Any, mark: Mark) -> None:
    style = {"linestyle": "--", "linewidth": 1} if mark["dashed"] else {"linewidth": 1.6}
    axes.plot(_numbers(mark["x"]), _numbers(mark["y"]), **_named(mark), **style)


def _points(axes: Any, mark: Mark) -> None:
    x = _numbers(mark["x"])
    size = 6 if mark["crowd"] < 100 else 3
    axes.plot(x, _numbers(mark["y"]), linestyle="", marker=mark["marker"], markersize=size, **_named(mark))
    if len(x) > 1 and (x % 1 == 0).all() and x.max() > 1 and axes.get_xscale() == "linear":
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))


def _rule(axes: Any, mark: Mark) -> None:
    style = {"color": _ROLES["muted"], "linestyle": ":", "linewidth": 1.2}
    text = {"textcoords": "offset points", "color": "#5b6875", "fontsize": 8}
    if mark["x"] is not None:
        axes.axvline(mark["x"], **style)
        axes.annotate(mark["label"], (mark["x"], 0), (3, 3), ("data", "axes fraction"), **text)
    elif mark["y"] is not None:
        axes.axhline(mark["y"], **style)
        axes.annotate(mark["label"], (0, mark["y"]), (3, 3), ("axes fraction", "data"), **text)


def _spans(axes: Any, mark: Mark) -> None:
    if ranges := [(start, end - start) for start, end in zip(mark["starts"], mark["ends"], strict=True)]:
        axes.broken_barh(ranges, (0, 1), transform=axes.get_xaxis_transform(), alpha=0.3, linewidth=0.8, **_named(mark))


def _bars(axes: Any, mark: Mark) -> None:
    slot, slots = mark["slot"]
    places, thickness = np.arange(len(mark["names"])), 0.75 / slots
    centres = places + (slot - (slots - 1) / 2) * thickness
    (axes.bar if mark["upright"] else axes.barh)(centres, _numbers(mark["values"]), thickness, **_named(mark))
    if mark["upright"]:
        _name_columns(axes, mark["names"])
    else:
        _name_rows(axes, mark["names"])
        if mark["label"] and (_numbers(mark["values"]) < 0).any():  # the mirrored half of a pyramid
            axes.xaxis.set_major_formatter(lambda value, _: f"{abs(value):g}")


def _intervals(axes: Any, mark: Mark) -> None:
    values, lows, highs = (_numbers(mark[key]) for key in ("values", "low", "high"))
    for row, (value, low, high, color) in enumerate(zip(values, lows, highs, mark["colors"], strict=True)):
        axes.plot([low, high], [row, row], color=_color(color), linewidth=3, alpha=0.55)
        axes.plot(value, row, "o", color=_color(color), markersize=9 if len(values) < 6 else 6)
        if len(values) < 6 and np.isfinite(value):
            style = {"textcoords": "offset points", "ha": "center", "weight": "bold", "color": _color(color)}
            axes.annotate(number(value), (value, row), (0, 8), fontsize=11, **style)
    _name_rows(axes, mark["names"], margin=0.7)


def _boxes(axes: Any, mark: Mark) -> None:
    values = [part[np.isfinite(part)] for part in map(_numbers, mark["values"])]
    drawn = axes.boxplot(
        values, positions=range(len(values)), patch_artist=True, medianprops={"color": _INK}, flierprops={"ms": 3}
    )
    for box, color in zip(drawn["boxes"], mark["colors"], strict=True):
        box.set(facecolor=_color(color), alpha=0.55)
    _name_columns(axes, mark["names"])


def _matrix(axes: Any, mark: Mark) -> None:
    values = _numbers(mark["values"])
    shares = values / np.maximum(values.sum(axis=1, keepdims=True), 1e-12)
    rows, columns = (np.arange(size + 1) - 0.5 for size in values.shape)
    axes.pcolormesh(columns, rows, shares, cmap=_SHADES, vmin=0, vmax=1, edgecolor="white")
    for (row, column), value in np.ndenumerate(values if len(values) <= 10 else np.empty((0, 0))):
        count = f"{value:,.0f}" if value >= 100 or value % 1 == 0 else f"{value:.1f}"
        text = f"{count}\n{shares[row, column]:.0%}" if len(values) <= 4 else count
        axes.text(column, row, text, ha="center", va="center", color="white" if shares[row, column] > 0.55 else _INK)
    _name_columns(axes, mark["columns"])
    _name_rows(axes, mark["rows"], margin=0.5)
    axes.spines[:].set_visible(False)


def _scalp(axes: Any, mark: Mark) -> None:
    values = np.nan_to_num(_numbers(mark["values"]))
    shades = values / (values.max() or 1)
    radius = max(1.0, float(np.hypot(mark["x"], mark["y"]).max())) + 0.16
    axes.add_patch(Circle((0, 0), radius, fill=False, color=_ROLES["muted"]))
    axes.plot(np.array([-0.12, 0, 0.12]), radius + np.array([-0.005, 0.13, -0.005]), color=_ROLES["muted"], linewidth=1)
    crowded = len(values) > 32
    axes.scatter(
        mark["x"], mark["y"], 130 if crowded else 400, _SHADES(shades), edgecolors=_ROLES["muted"], linewidths=0.5
    )
    for name, x, y, shade in zip(mark["names"], mark["x"], mark["y"], shades, strict=True):
        size = 4 if crowded else 5.5 if "-" in name else 7
        color = "white" if shade > 0.55 else _INK
        axes.text(x, y, name.replace("-", "\n"), ha="center", va="center", fontsize=size, color=color)
    axes.set_aspect("equal")
    axes.set_axis_off()


_DRAW = {
    draw.__name__.lstrip("_"): draw
    for draw in (_line, _points, _rule, _spans, _bars, _intervals, _boxes, _matrix, _scalp)
}


def _name_rows(axes: Any, names: list[str], margin: float = 0.6) -> None:
    axes.set_yticks(range(len(names)), map(_short, names))
    axes.set_ylim(len(names) - 1 + margin, -margin)
    axes.tick_params(axis="y", length=0)


def _name_columns(axes: Any, names: list[str]) -> None:
    room = axes.figure.get_figwidth() * 10 / max(len(names), 1)
    crowded = any(len(line) > room for name in names for line in _short(name).splitlines())
    axes.set_xticks(range(len(names)), map(_short, names), **({"rotation": 35, "ha": "right"} if crowded else {}))


def _named(mark: Mark) -> dict[str, Any]:
    return {"color": _color(mark["color"]), "label": mark["label"] or None}


def _color(color: Color) -> str:
    return _SERIES[color % len(_SERIES)] if isinstance(color, int) else _ROLES[color]


def _short(name: object) -> str:
    lines = ("".join(filter(str.isprintable, line)) for line in str(name).splitlines()[:2])
    return "\n".join(line if len(line) <= 36 else line[:35] + "…" for line in lines)


def _numbers(values: Any) -> np.ndarray:
    return np.array(values, dtype=float)
