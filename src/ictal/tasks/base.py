"""What a task may tell the pipeline, and the answers that hold unless it says otherwise."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import pandas as pd

from ictal.cohorts import Cohort
from ictal.evaluation.fitting import Learner
from ictal.evaluation.predictions import Predictions, answers
from ictal.evaluation.samples import Samples
from ictal.evaluation.splits import Split, standard_splits
from ictal.evaluation.uncertainty import Score
from ictal.findings import Finding
from ictal.runs.cache import Cache
from ictal.runs.model import SavedModel
from ictal.runs.sections import Section
from ictal.settings import Settings
from ictal.tasks.importance import importance_section
from ictal.tasks.inputs import Input
from ictal.tasks.labels import with_clean_labels

if TYPE_CHECKING:
    from ictal.tasks.study import Study


@dataclass
class Extras:
    """What a task or a preset adds to a run."""

    predictions: list[Predictions] = field(default_factory=list)  # scored and saved like the pipeline's own
    scores: list[Score] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    summary: list[str] = field(default_factory=list)  # sentences for the first screen
    sections: list[Section] = field(default_factory=list)
    methods: list[str] = field(default_factory=list)  # sentences for the methods paragraph
    details: dict[str, Any] = field(default_factory=dict)  # further keys of results.json
    saved: dict[str, Any] = field(default_factory=dict)  # kept as SavedModel.extra

    def extend(self, other: "Extras") -> None:
        for name, value in vars(other).items():
            own = getattr(self, name)
            own.update(value) if isinstance(own, dict) else own.extend(value)


class Task(ABC):
    """The methods are listed in the order in which a study calls them."""

    question: ClassVar[str]  # the report's title
    noun: ClassVar[str]  # what one sample is called
    default_model: ClassVar[str]
    inputs: ClassVar[tuple[type[Input], ...]]  # those that a saved model may name
    kinds: ClassVar[tuple[str, ...]] = ("features",)  # of model input; a user's classifier gets the first
    level: ClassVar[str] = "sample"  # of the headline
    positives: ClassVar[tuple[str, ...]] = ()  # class names that are the positive one by convention

    def models(self, settings: Settings) -> tuple[str, ...]:
        """The names of the models to score, the primary one first."""
        return settings.models or (self.default_model,)

    def cohort(self, cohort: Cohort, settings: Settings) -> tuple[Cohort, tuple[str, ...]]:
        """The rows that take part, with their labels cleaned, and the targets' names."""
        return with_clean_labels(cohort, settings)

    @abstractmethod
    def input(self, cohort: Cohort, settings: Settings, kind: str) -> tuple[Input, list[Finding]]:
        """Settle how this cohort, and later any new file, becomes model input of a ``kind``."""

    def samples(self, cohort: Cohort, input: Input, settings: Settings, cache: Cache) -> Samples:
        """The study's samples. Where ``info`` has ``label``, ``unit`` or ``train``, those are kept."""
        return input.samples(cohort, cache)

    def splits(self, samples: Samples, settings: Settings) -> list[Split]:
        """The honest split first."""
        return standard_splits(samples, settings)

    def learner(self, learner: Learner, settings: Settings) -> Learner:
        """Add what belongs to the task, such as smoothing or the choice of a threshold."""
        return learner

    def pool(self, predictions: Predictions, level: str) -> Predictions | None:
        """Labelled predictions at a level, or None if the level does not apply."""
        return predictions.pooled(level)

    def extras(self, study: "Study") -> Extras:
        """The task's own results, for one target."""
        return Extras()

    def explain(self, study: "Study") -> Section | None:
        """What the final model uses."""
        possible = study.kind == "features" and study.entries[study.name].model.explained
        return importance_section(study.fitted, study.samples) if possible else None

    @abstractmethod
    def paper(self, study: "Study") -> Extras:
        """The paper's own protocol, as split ``paper``, for one target."""

    def read(self, source: Any, model: SavedModel) -> Cohort:
        """The files or rows that ``predict`` was given."""
        from ictal.cohorts import read_cohort

        return read_cohort(source, model.settings.model_copy(update={"patient": None, "label": None}))

    def predict(self, model: SavedModel, input: Input, cohort: Cohort) -> tuple[pd.DataFrame, list[Finding]]:
        """One row per sample of new data."""
        samples = input.samples(cohort)
        fitted = model.primary
        table = answers(fitted.probabilities(samples.x), fitted.cutoffs, fitted.classes)
        return pd.concat([identifiers(samples, cohort), table], axis=1), list(samples.findings)

    def export(self, table: pd.DataFrame, model: SavedModel, cohort: Cohort, out: Path) -> None:
        """Write what ``predict`` gave."""
        from ictal.cohorts.tables import write_table

        write_table(table, out)

    @abstractmethod
    def simulate(self, folder: Path, seed: int, effect: float) -> dict[str, Any]:
        """Write the demo's ``cohort.csv`` and data into ``folder``; return the settings that its study needs."""


def identifiers(samples: Samples, cohort: Cohort) -> pd.DataFrame:
    """``path`` or ``row`` (from 1, as people count), ``patient`` if known, and ``start`` for windows."""
    info = samples.info
    first = {"row": info["row"] + 1} if cohort.recordings is None else {"path": info["recording"]}
    return pd.DataFrame(first | {name: info[name] for name in ("patient", "start") if info[name].notna().any()})
