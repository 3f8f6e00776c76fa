"""The report as one self-contained page. Each analysis has a template, which hands its words to a ``Writer``."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from ictal.errors import counted, listed
from ictal.evaluation.events import RULES
from ictal.evaluation.intervals import CROSS_VALIDATED, SIGNIFICANCE
from ictal.evaluation.timelines import PAST_SEIZURES
from ictal.findings import Finding
from ictal.inputs.columns import in_words
from ictal.report import charts, numbers

Block = Callable[[], Markup]  # the body of a template's `call`


@dataclass
class Writer:
    """What the templates say of one target. Of several ``figures`` and ``methods``, a low rank comes first."""

    results: dict[str, Any]
    overview: dict[str, Any]
    title: str = ""
    sentence: str = ""
    chart: Markup = field(default_factory=Markup)
    figures: list[dict[str, Any]] = field(default_factory=list)
    cautions: list[Finding] = field(default_factory=list)
    sections: list[tuple[str, Markup]] = field(default_factory=list)
    methods: list[tuple[int, str]] = field(default_factory=list)

    def score(self, metric: str, **names: str) -> dict[str, Any] | None:
        """One of the scores: the headline's model, split and level, unless ``names`` give others."""
        wanted = {key: self.overview["headline"][key] for key in ("target", "model", "split", "level")}
        wanted |= names | {"metric": metric}
        return next((score for score in self.results["scores"] if wanted.items() <= score.items()), None)

    def verdict(self, title: str, chart: Markup, caller: Block) -> str:
        self.title, self.chart, self.sentence = title, chart, _plain(caller())
        return ""

    def figure(self, rank: float, value: str, label: str, note: str = "") -> str:
        self.figures.append({"rank": rank, "value": value, "label": label, "note": note})
        return ""

    def caution(self, code: str, serious: bool = True, *, caller: Block) -> str:
        self.cautions.append(Finding(code, _plain(caller()), bool(serious)))
        return ""

    def section(self, title: str, caller: Block) -> str:
        self.sections.append((title, caller()))
        return ""

    def method(self, rank: int = 1, *, caller: Block) -> Markup:
        """Sentences for the methods paragraph. Inside a section, they stand there too."""
        self.methods.append((rank, _plain(text := caller())))
        return text


@dataclass(frozen=True)
class Report:
    """``content`` and ``findings`` join ``results.json``. ``cautions`` are each target's own."""

    html: str
    content: dict[str, Any]
    findings: list[Finding]
    cautions: dict[str, list[Finding]]


def compose(results: dict[str, Any]) -> Report:
    pages = _environment()
    writers: dict[str, Writer] = {}
    with charts.style():
        for analysis in results["analyses"]:
            writer = writers.setdefault(analysis["target"], Writer(results, analysis))
            names = {
                name: getattr(writer, name) for name in ("score", "verdict", "figure", "caution", "section", "method")
            }
            # An analysis without a template is in results.json alone.
            template = pages.select_template([f"sections/{analysis['name']}.html", pages.from_string("")])
            template.render(a=analysis, o=writer.overview, results=results, first=len(writers) == 1, **names)
    (_, first), *others = writers.items()
    findings, sections = list(first.cautions), list(first.sections)
    for target, writer in others:
        findings += [Finding(one.code, f"{target}: {one.message}") for one in writer.cautions]
        sections += [(f"{target}: {title}", body) for title, body in writer.sections]
    findings = list(dict.fromkeys([*findings, *(Finding(**one) for one in results["findings"])]))
    figures = sorted(first.figures, key=lambda figure: figure["rank"])[:4]
    methods = " ".join(text for _, text in sorted(first.methods, key=lambda method: method[0]))
    lines = [f"{one['label']}: {one['value']}" + (f" ({one['note']})" if one["note"] else "") for one in figures]
    lines += [f"For “{target}”: {writer.title.lower()}. {writer.sentence}" for target, writer in others]
    html = pages.get_template("report.html").render(
        results=results,
        first=first,
        others=others,
        figures=figures,
        findings=findings,
        sections=sections,
        methods=methods,
    )
    content = {"verdict": {"title": first.title, "sentences": [first.sentence, *lines]}, "methods": methods}
    return Report(html, content, findings, {target: writer.cautions for target, writer in writers.items()})


def _environment() -> Environment:
    pages = Environment(
        loader=PackageLoader("ictal.report"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    pages.filters |= {"prose": _prose, "counted": counted, "listed": listed, "in_words": in_words, "g": "{:g}".format}
    pages.filters |= {name: getattr(numbers, name) for name in ("number", "percent", "with_interval", "p_value")}
    pages.globals |= charts.MARKS | {"image": charts.image, "zip": zip}
    pages.globals |= {"SIGNIFICANCE": SIGNIFICANCE, "SZCORE": RULES, "PAST_SEIZURES": PAST_SEIZURES}
    pages.globals |= {"CROSS_VALIDATED": CROSS_VALIDATED}
    return pages


def _prose(text: str) -> Markup:
    """Escaped text, with what stands in backticks set as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def _plain(html: Markup) -> str:
    return Markup(re.sub("</?code>", "`", html)).striptags()
