"""A run folder in, one self-contained HTML file out. Computes no score."""

import re
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from ictal.errors import counted
from ictal.report.charts import chart_style, image
from ictal.runs.folder import read_results


def write_report(folder: Path) -> None:
    results = read_results(folder)
    pages = Environment(
        loader=PackageLoader("ictal.report", "."), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    pages.filters["prose"] = _prose
    with chart_style():
        page = pages.get_template("report.html").render(results=results, image=image, counted=counted)
    (folder / "report.html").write_text(page, "utf-8")


def _prose(text: str) -> Markup:
    """Escaped text, with what stands in backticks set as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))
