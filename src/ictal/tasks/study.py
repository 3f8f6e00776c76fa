"""The pipeline that every task shares: cohort, samples, held-out predictions, scores, final model."""

from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from ictal.checks import Audit
from ictal.cohorts import Cohort
from ictal.errors import IctalError, listed
from ictal.evaluation.fitting import Fitted, Learner, fit
from ictal.evaluation.predictions import Predictions, cross_validate
from ictal.evaluation.samples import Samples
from ictal.evaluation.splits import Split
from ictal.evaluation.uncertainty import Comparison, Score, compare, p_chance, scores
from ictal.findings import Finding
from ictal.models import Model, find_model
from ictal.models.custom import custom_model
from ictal.parallel import parallel_map
from ictal.runs.cache import Cache
from ictal.settings import Settings
from ictal.tasks.base import Task
from ictal.tasks.columns import plan_columns
from ictal.tasks.inputs import Input
from ictal.tasks.labels import labelled

LEVELS = ("sample", "recording", "patient")


@dataclass(frozen=True)
class Entry:
    """A model as it takes part in a study."""

    model: Model
    learner: Learner


def line_up(task: Task, settings: Settings, own: dict[str, Any]) -> dict[str, Entry]:
    """The models by name, the primary one first; ``own`` holds users' classifiers. Fails before any work."""
    names = list(dict.fromkeys(n if n in own else _spelled(n) for n in task.models(settings)))
    entries = {}
    for name in names:
        if name == "best":
            continue
        model = custom_model(own[name], task.kinds[0]) if name in own else find_model(name)
        if model.input not in task.kinds:
            raise IctalError(f"The model {name} takes {model.input}, which the task {settings.task} does not give.")
        entries[name] = Entry(model, model.learner(name, settings))
    if "best" in names:
        entries["best"] = _best(entries, settings)
    return {name: replace(entries[name], learner=task.learner(entries[name].learner, settings)) for name in names}


def _spelled(name: str) -> str:
    return name.strip().lower().replace("-", "_").replace(" ", "_")


def _best(entries: dict[str, Entry], settings: Settings) -> Entry:
    models = [entry.model for entry in entries.values()]
    if len(models) < 2 or len({model.input for model in models}) > 1:
        raise IctalError(
            "`best` chooses among two or more models that take the same input: --models best,logistic,svm."
        )
    model = Model(
        f"whichever of {listed(entries, 20)} had the best AUC on inner folds",
        lambda _: None,
        input=models[0].input,
        holds_rows=any(model.holds_rows for model in models),
        processes=any(model.processes for model in models),
        explained=all(model.explained for model in models),
    )
    candidates = tuple(entry.learner for entry in entries.values())
    return Entry(model, replace(model.learner("best", settings), candidates=candidates))


@dataclass(frozen=True)
class Material:
    """What all targets of a run share: the cohort, and its input and unlabelled samples of each kind."""

    cohort: Cohort
    audit: Audit
    cache: Cache
    inputs: dict[str, Input]
    samples: dict[str, Samples]


def settle_inputs(task: Task, cohort: Cohort, settings: Settings, kinds: list[str]) -> tuple[Cohort, dict[str, Input]]:
    """Each kind's input, and the cohort without the recordings that cannot supply one of them."""
    covariates = plan_columns(cohort, settings.covariates)
    inputs = {}
    for kind in dict.fromkeys(kinds):
        if covariates and kind == "signals":
            raise IctalError("The networks read the EEG alone. Leave out --covariates, or use a model of features.")
        planned, findings = task.input(cohort, settings, kind)
        inputs[kind] = planned.model_copy(update={"covariates": covariates | planned.covariates})
        cohort = inputs[kind].usable(cohort.noting(*findings))
    return cohort, inputs


@dataclass
class Study:
    """One target's evaluation. Tasks read from it, and call ``label`` and ``score`` for protocols of their own."""

    task: Task
    settings: Settings
    entries: dict[str, Entry]
    material: Material
    target: str
    first: bool  # whether this target gives the run's headline
    predictions: dict[tuple[str, str], Predictions] = field(default_factory=dict)  # by model and split

    def run(self) -> None:
        """The primary model meets every split; the others meet the honest one."""
        for name, entry in self.entries.items():
            samples = self.samples if entry.model.input == self.kind else self._samples_of(entry.model.input)
            splits = self.splits if samples is self.samples else self.task.splits(samples, self.settings)
            for split in splits if name == self.name else splits[:1]:
                self.predictions[name, split.name] = cross_validate(entry.learner, samples, split)

    @property
    def cohort(self) -> Cohort:
        return self.material.cohort

    @property
    def name(self) -> str:
        """The primary model's."""
        return next(iter(self.entries))

    @property
    def kind(self) -> str:
        return self.entries[self.name].model.input

    @property
    def input(self) -> Input:
        return self.material.inputs[self.kind]

    @cached_property
    def samples(self) -> Samples:
        return self._samples_of(self.kind)

    @cached_property
    def splits(self) -> list[Split]:
        return self.task.splits(self.samples, self.settings)

    @property
    def honest(self) -> Predictions:
        """The primary model's predictions under the honest split, unlabelled samples included."""
        return self.predictions[self.name, self.splits[0].name]

    @cached_property
    def pooled(self) -> Predictions:
        """The predictions that the headline scores."""
        return self.at_headline_level(self.honest)

    @cached_property
    def scores(self) -> list[Score]:
        return [score for predictions in self.predictions.values() for score in self.score(predictions)]

    @property
    def headline(self) -> Score:
        headline = self.find("auc")
        assert headline is not None
        return headline

    @cached_property
    def p_chance(self) -> float | None:
        return p_chance(self.pooled)

    @cached_property
    def comparisons(self) -> list[Comparison]:
        others = [self.predictions[name, self.splits[0].name] for name in list(self.entries)[1:]]
        return compare(self.pooled, [self.at_headline_level(other) for other in others]) if others else []

    @cached_property
    def training_rows(self) -> np.ndarray:
        """What the final model learns from: everything but a held-out test set."""
        return self.splits[0].folds[0].train if self.splits[0].name == "holdout" else np.arange(len(self.samples))

    @cached_property
    def fitted(self) -> Fitted:
        """The model that is saved. With a held-out test set, it is the very one that was tested."""
        if self.splits[0].name == "holdout" and self.honest.fitted:
            return self.honest.fitted
        work = partial(fit, self.entries[self.name].learner, self.samples)
        return parallel_map(work, [self.training_rows], label="Fitting the final model", resumable=True)[0]

    @property
    def findings(self) -> list[Finding]:
        return [*self.samples.findings, *(finding for split in self.splits for finding in split.findings)]

    def label(self, samples: Samples) -> Samples:
        """Give any samples of this cohort their classes and units."""
        positive = self.settings.positive if self.first else None
        return labelled(samples, self.cohort, self.target, self.material.audit.twins, positive, self.task.positives)

    def score(self, predictions: Predictions) -> list[Score]:
        """Every metric, at each level that applies."""
        pooled = {level: self.task.pool(predictions, level) for level in LEVELS}
        return [score for level, part in pooled.items() if part for score in scores(part, self.target, level)]

    def find(self, metric: str, split: str = "", level: str = "", model: str = "") -> Score | None:
        """One of the scores; by default the primary model's, under the honest split, at the headline's level."""
        wanted = (model or self.name, split or self.splits[0].name, level or self.task.level, metric)
        return next((s for s in self.scores if (s.model, s.split, s.level, s.metric) == wanted), None)

    def at_headline_level(self, predictions: Predictions) -> Predictions:
        if (pooled := self.task.pool(predictions, self.task.level)) is None:
            raise IctalError(f"{self.cohort.source}: each {self.task.level} must have exactly one `{self.target}`.")
        return pooled

    def _samples_of(self, kind: str) -> Samples:
        return self.label(self.material.samples[kind])
