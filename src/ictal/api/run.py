"""A finished run: its results, and its model applied to new data."""

from functools import cached_property
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from ictal.api.display import shown
from ictal.errors import IctalError, choose
from ictal.parallel import resources
from ictal.runs.folder import read_results
from ictal.terminal import printable

if TYPE_CHECKING:
    from ictal.runs.model import SavedModel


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

    def __init__(self, folder: Path, model: "SavedModel") -> None:
        self.folder = folder.absolute()
        self.model = model
        self.results = read_results(folder)

    @property
    def report(self) -> Path:
        return self.folder / "report.html"

    @property
    def headline(self) -> Record:
        """The primary model's honest AUC: ``value``, ``low``, ``high``, ``p_chance``, ``split``, ``level``."""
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
        table = pd.read_csv(self.folder / "predictions.csv", dtype=texts, keep_default_na=False, na_values=[""])
        for name in texts:  # the file marks text that a spreadsheet would run as a formula
            table[name] = table[name].str.replace(r"^'(?=\s*[=+@-]|[\t\r])", "", regex=True)
        return table

    def predict(self, source: Any, out: str | Path | None = None, *, jobs: int | None = None) -> pd.DataFrame:
        """Apply the model to a file, folder, table or DataFrame, and write the answers to ``out`` if given.

        What was left out or repaired is in the result's ``attrs["findings"]``.
        """
        from ictal.tasks import find_task

        task = find_task(str(self.model.settings.task))
        fields = dict(self.model.input)
        input = choose("input", fields.pop("name"), {kind.name: kind for kind in task.inputs})(**fields)
        with shown(), resources(jobs):
            cohort = input.usable(task.read(source, self.model))
            if out is not None:
                check_output(Path(out), source, cohort.source, *self.folder.iterdir())
            table, findings = task.predict(self.model, input, cohort)
        if out is not None:
            task.export(table, self.model, cohort, Path(out))
        table.attrs["findings"] = Records(Record(vars(finding)) for finding in (*cohort.findings, *findings))
        return table

    def __repr__(self) -> str:
        verdict = self.results["report"]["verdict"]
        return printable([f"{verdict['title']}.", *verdict["sentences"], f"Report: {self.report}"])

    def _repr_html_(self) -> str:
        page = escape(self.report.read_text("utf-8"))
        return f'<iframe sandbox srcdoc="{page}" style="width:100%;height:720px;border:0"></iframe>'


def load(folder: str | Path, *, trusted: tuple[str, ...] | list[str] = ()) -> Run:
    """Open a run folder. ``trusted`` names the classes of your own classifier, if the model is one."""
    from ictal.runs.model import load_model

    folder = Path(folder)
    read_results(folder)
    return Run(folder, load_model(folder / "model", tuple(trusted)))


def check_output(out: Path, *inputs: Any) -> None:
    """Refuse to write a result over what it is made from."""
    if any(isinstance(path, str | Path) and Path(path).resolve() == out.resolve() for path in inputs):
        raise IctalError(f"{out} is one of this command's inputs, and would be lost. Give another output file.")
