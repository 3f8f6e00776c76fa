"""The saved model, and the one way from new data to its answers."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ictal.cohorts import Cohort
from ictal.decisions import DECISIONS
from ictal.evaluation.fitting import Fitted
from ictal.findings import Finding
from ictal.inputs import INPUTS
from ictal.inputs.base import EegInput, Input
from ictal.inputs.usual import POOR, Usual
from ictal.models import ESTIMATORS
from ictal.nodes import Part
from ictal.runs.cache import Cache
from ictal.runs.model import read_tree
from ictal.runs.tree import from_tree
from ictal.settings.reading import ReadingSettings
from ictal.studies.reasons import Reasons
from ictal.studies.why import ClassPowers, why_column

KINDS = {
    "model": "ictal.studies.model:SavedModel",
    "target": "ictal.studies.model:Target",
    "card": "ictal.studies.model:Card",
    "fitted": "ictal.evaluation.fitting:Fitted",
    "minutes": "ictal.studies.reasons:SuspiciousMinutes",
    "drivers": "ictal.studies.reasons:Drivers",
    "driving_channels": "ictal.studies.channels:DrivingChannels",
    "telling_phrases": "ictal.studies.reasons:TellingPhrases",
    "class_powers": "ictal.studies.why:ClassPowers",
    **INPUTS,
    **DECISIONS,
    **ESTIMATORS,
}


class Card(Part):
    """What the study showed of one target. ``cautions`` are its serious findings by code, ``simulated`` among them."""

    kind = "card"
    verdict: str
    auc: float | None
    low: float | None
    high: float | None
    cautions: tuple[str, ...]
    confounds: tuple[str, ...]


class Target(Part):
    """One question. If it was labelled only ``within`` a class of another target, it is answered only there."""

    kind = "target"
    name: str
    fitted: Fitted
    card: Card
    within: tuple[str, str] | None = None
    reasons: Reasons | None = None
    powers: ClassPowers | None = None


class SavedModel(Part):
    """``trained_on`` lets a run that fine-tunes this one know its patients. ``settings`` are a record only."""

    kind = "model"
    name: str
    reading: dict[str, Any]
    input: Input
    usual: Usual
    targets: tuple[Target, ...]
    trained_on: tuple[dict[str, Any], ...] = ()
    settings: dict[str, Any]

    def reading_settings(self) -> ReadingSettings:
        return ReadingSettings(**self.reading)

    def prefix(self, target: Target) -> str:
        """The first target's columns are plain. The others' begin with their name."""
        return "" if target is self.targets[0] else f"{target.name}_"

    def answer(self, cohort: Cohort) -> tuple[pd.DataFrame, list[Finding]]:
        """A row for each sample: where it is from, each target's answer, and its mark."""
        tables, findings = zip(*(self._answer(part, cache) for part, cache in self.input.in_parts(cohort)), strict=True)
        table, first = pd.concat(tables, ignore_index=True), self.targets[0].fitted
        for target in self.targets:
            if target.within:
                self._keep_within(table, target, *target.within)
        return first.decision.ordered(table, first.classes), [finding for own in findings for finding in own]

    def _answer(self, cohort: Cohort, cache: Cache | None) -> tuple[pd.DataFrame, tuple[Finding, ...]]:
        samples = self.input.samples(cohort, cache)
        marks = self.usual.marks(samples)
        samples = samples.with_info(mark=marks["mark"], fault=marks["reason"].where(marks["mark"] == POOR, ""))
        origin = samples.info[["recording", "patient", "start"]].rename(columns={"recording": "path"})
        parts = [origin.dropna(axis=1, how="all")]
        if cohort.recordings is None:
            parts[0].insert(0, "row", samples.info["row"] + 1)  # as people count
        for target in self.targets:
            fitted = target.fitted
            p = fitted.risks(samples, np.arange(len(samples)))
            answers = fitted.decision.answers(p, fitted.cutoffs, fitted.classes, fitted.decision.prepared(samples).info)
            if target.reasons:
                answers = answers.join(target.reasons.given(fitted, self.input, samples, cohort, cache)[samples.judged])
            if isinstance(self.input, EegInput):
                answers["why"] = why_column(fitted, target.powers, self.input, samples, cohort, p)
            parts.append(answers.add_prefix(self.prefix(target)))
        return pd.concat([*parts, marks], axis=1), samples.findings

    def _keep_within(self, table: pd.DataFrame, target: Target, parent: str, name: str) -> None:
        outer = self.prefix(next(other for other in self.targets if other.name == parent))
        for level in ("", "patient_"):
            classes, lead = target.fitted.classes, self.prefix(target) + level
            own = ["predicted", "phrases", "why", *(f"{what}_{label}" for what in ("p", "cut") for label in classes)]
            if f"{outer}{level}predicted" in table:
                columns = table.columns.intersection([lead + column for column in own])
                table.loc[table[f"{outer}{level}predicted"] != name, columns] = np.nan


def open_model(run: Path, trusted: tuple[str, ...] = ()) -> SavedModel:
    """The model of a run folder. ``trusted`` names further classes that may be built, such as a user's classifier."""
    model: SavedModel = from_tree(*read_tree(run), KINDS, trusted)
    return model
