"""A finished run: its results, and its model applied to new data."""

from functools import cached_property
from html import escape
from pathlib import Path
from typing import Any

import pandas as pd

from ictal.api.display import shown
from ictal.api.outputs import check_output, write_answers
from ictal.decisions.events import Events
from ictal.parallel import resources
from ictal.report.answers import card_findings, caution, mark_findings
from ictal.runs.folder import predictions_file, read_results, run_files
from ictal.studies.model import SavedModel, open_model
from ictal.terminal import printable


class Record(dict[str, Any]):
    """A dict as in ``results.json``, whose keys are attributes too."""

    def __getattr__(self, name: str) -> Any:
        if name in self:
            return self[name]
        raise AttributeError(name)

    def _repr_html_(self) -> str:
        return Records([self])._repr_html_()


class Records(list[Record]):
    """A list that a notebook shows as a table."""

    def _repr_html_(self) -> str:
        return str(pd.DataFrame(self).to_html(index=False))


class Run:
    """What ``ictal.study`` and ``ictal.load`` return."""

    def __init__(self, folder: Path, model: SavedModel) -> None:
        self.folder = folder.absolute()
        self.model = model
        self.results = read_results(folder)

    @property
    def report(self) -> Path:
        return self.folder / "report.html"

    @property
    def headline(self) -> Record:
        """The primary model's honest AUC: ``value``, ``low``, ``high``, ``p_chance``; and the ``verdict``."""
        return Record(self.results["headline"])

    @property
    def scores(self) -> pd.DataFrame:
        return pd.DataFrame(self.results["scores"])

    @property
    def findings(self) -> Records:
        """Each has a ``code`` and a ``message``."""
        return Records(map(Record, self.results["findings"]))

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """The out-of-fold predictions."""
        texts = dict.fromkeys(("patient", "recording", "target", "model", "label", "predicted"), "str")
        table = pd.read_csv(
            predictions_file(self.folder, self.results), dtype=texts, keep_default_na=False, na_values=[""]
        )
        for name in texts:  # the file marks text that a spreadsheet would run as a formula
            table[name] = table[name].str.replace(r"^'(?=\s*[=+@-]|[\t\r])", "", regex=True)
        return table

    def predict(
        self, source: Any, out: str | Path | None = None, *, jobs: int | None = None, overwrite: bool = False
    ) -> pd.DataFrame:
        """Apply the model to a file, folder, table or DataFrame, and write the answers to ``out`` if given.

        What speaks against the answers, and what was left out or repaired, is in the result's ``attrs["findings"]``.
        """
        model, decision = self.model, self.model.targets[0].fitted.decision
        events = decision if isinstance(decision, Events) else None
        out = None if out is None else check_output(out, overwrite, folders=bool(events))
        with shown(), resources(jobs):
            cohort = model.input.read(source, model.reading_settings())
            if out:
                check_output(out, overwrite, cohort, run_files(self.folder), folders=bool(events))
            cohort = model.input.usable(cohort)
            table, findings = model.answer(cohort)
        table = table.assign(**{f"{model.prefix(target)}caution": caution(target.card) for target in model.targets})
        if out:
            write_answers(table, out, cohort, events)
        findings = [*card_findings(model), *mark_findings(table), *cohort.findings, *findings]
        table.attrs["findings"] = Records(Record(vars(finding)) for finding in findings)
        return table

    def __repr__(self) -> str:
        verdict = self.results["report"]["verdict"]
        return printable([f"{verdict['title']}.", *verdict["sentences"], f"Report: {self.report}"])

    def _repr_html_(self) -> str:
        page = escape(self.report.read_text("utf-8"))
        return f'<iframe sandbox srcdoc="{page}" style="width:100%;height:720px;border:0"></iframe>'


def load(folder: str | Path, *, trusted: tuple[str, ...] | list[str] = ()) -> Run:
    """Open a run folder. ``trusted`` names the classes of your own classifier, if the model is one."""
    folder = Path(folder).expanduser()
    return Run(folder, open_model(folder, tuple(trusted)))
