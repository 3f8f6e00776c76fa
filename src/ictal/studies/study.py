"""One target's evaluation: held-out predictions, scores, and the final model."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd

from ictal.checks import Roles
from ictal.checks.facts import facts_of
from ictal.cohorts import Cohort
from ictal.decisions.patients import pooled_by_patient
from ictal.decisions.triage import Triage
from ictal.errors import IctalError
from ictal.evaluation.fitting import Fitted, Learner, fit
from ictal.evaluation.predictions import Predictions, cross_validate, resume_key
from ictal.evaluation.samples import Samples
from ictal.evaluation.shortcut import Fact
from ictal.evaluation.splits import Fold, Split, grouped_folds
from ictal.evaluation.uncertainty import Score, scores
from ictal.findings import Finding
from ictal.inputs.base import EegInput, Input, reading_settings
from ictal.inputs.usual import Usual
from ictal.models import Model
from ictal.parallel import parallel_map
from ictal.settings import Settings
from ictal.settings.study import StudySettings
from ictal.studies.earlier import recognisers, without_seen
from ictal.studies.labels import labelled, only_within
from ictal.studies.material import Material, Plan
from ictal.studies.model import Card, SavedModel, Target
from ictal.studies.verdict import Evidence, weigh
from ictal.studies.why import ClassPowers

_ENOUGH_POSITIVES = 100  # patients, past which further inner folds add little to a triage threshold but time


@dataclass(frozen=True)
class Study:
    """Each result is computed when it is first asked for. Unless it says otherwise, it is the primary model's."""

    plan: Plan
    material: Material
    target: str

    @property
    def cohort(self) -> Cohort:
        return self.plan.cohort

    @property
    def settings(self) -> Settings:
        return self.plan.settings

    @property
    def first(self) -> bool:
        """Whether this target gives the run's headline."""
        return self.target == self.cohort.targets[0]

    @property
    def name(self) -> str:
        return next(iter(self.plan.entries))

    @property
    def model(self) -> Model:
        return self.plan.entries[self.name].model

    @property
    def learner(self) -> Learner:
        return self.plan.entries[self.name].learner

    @property
    def input(self) -> Input:
        return self.plan.inputs[self.model.input]

    @property
    def level(self) -> str:
        """The headline's."""
        return self.plan.design.levels[0]

    @cached_property
    def samples(self) -> Samples:
        return self.label(self.material.samples[self.model.input])

    @cached_property
    def splits(self) -> list[Split]:
        """The honest one first."""
        return self._splits(self.samples, self.model.input)

    @cached_property
    def predictions(self) -> list[Predictions]:
        """The primary model meets every split; the others meet the honest one."""
        found = [cross_validate(self.learner, self.samples, split) for split in self.splits]
        for entry in list(self.plan.entries.values())[1:]:
            samples, split = self.samples, self.splits[0]
            if entry.model.input != self.model.input:
                samples = self.label(self.material.samples[entry.model.input])
                split = self._splits(samples, entry.model.input)[0]
            found.append(cross_validate(entry.learner, samples, split))
        return found

    @property
    def honest(self) -> Predictions:
        """Under the honest split, unlabelled samples included."""
        return self.predictions[0]

    @cached_property
    def pooled(self) -> Predictions:
        """The predictions that the headline scores."""
        return self.at_headline_level(self.honest)

    @cached_property
    def headline(self) -> Score:
        return self.metrics(self.honest)["auc"]

    @cached_property
    def facts(self) -> list[Fact]:
        """What is known of each sample without its signal."""
        roles = Roles.of(self.cohort, self.settings, self.plan.design.inputs)
        roles = replace(roles, covariates=frozenset(self.input.covariates))
        return facts_of(self.cohort, roles, self.samples.info, whole="seconds" in self.samples.info)

    @cached_property
    def evidence(self) -> Evidence:
        """What the verdict rests on."""
        return self.weighed(self.honest, self.splits[0])

    def weighed(self, predictions: Predictions, split: Split) -> Evidence:
        return weigh(predictions, self.samples, split, self.facts, self.at_headline_level, self.learner.seed)

    @property
    def audit_findings(self) -> list[Finding]:
        """One patient's later recordings do not show whether the patients were too few."""
        return self.material.audit.findings(None if self.honest.split == "time" else self.evidence.deciding)

    @cached_property
    def training(self) -> Samples:
        """What the final model learns from: everything but a held-out test set."""
        return self.samples.take(self.splits[0].folds[0].train) if self.honest.split == "holdout" else self.samples

    @cached_property
    def fitted(self) -> Fitted:
        """The model that is saved. With a held-out test set, it is the very one that was tested."""
        fitted, everything = self.honest.fitted, np.arange(len(self.samples))
        if not (fitted and self.honest.split == "holdout"):
            key = resume_key(f"final {self.name}", self.samples, ())
            work = partial(fit, self.learner, self.samples)
            (fitted,) = parallel_map(work, [everything], label="Fitting the final model", resume_key=key)
        if isinstance(triage := fitted.decision, Triage) and triage.applies_to(fitted.classes):
            # The saved model's own inner folds are the outer ones, unless those are a test set.
            held_out = self.inner if self.honest.split == "holdout" else self.honest.of_repeat()
            fitted = fitted.but(decision=triage.calibrated(held_out))
        return fitted

    @cached_property
    def inner(self) -> Predictions | None:
        """For triage: inner folds of the first repeat's training folds, whose number is in ``repeat``."""
        samples, triage, split, learner = self.samples, self.learner.decision, self.splits[0], self.learner
        if not (isinstance(triage, Triage) and triage.applies_to(samples.classes)):
            return None

        def positives(rows: np.ndarray) -> int:
            return len(set(samples.units[rows[samples.y[rows] == 1]]))

        folds = []
        for outer in split.folds:
            rows, found = outer.train, 0
            if outer.repeat or (positives(rows) < triage.patients_needed and split.name != "holdout"):
                continue
            for inner in grouped_folds(samples.y[rows], samples.units[rows], learner.inner_folds, learner.seed):
                if (
                    found < max(_ENOUGH_POSITIVES, triage.patients_needed)
                    and samples.prevalence(rows[inner.train]).all()
                ):
                    folds.append(Fold(rows[inner.train], rows[inner.test], outer.number, inner.number))
                    found += positives(folds[-1].test)
        inner_split = without_seen(Split("inner", tuple(folds)), samples)
        return cross_validate(learner, samples, inner_split) if inner_split.folds else None

    @cached_property
    def marks(self) -> pd.Series:
        """The mark of each sample tested in the first repeat, by its number, as its training fold would give it."""
        parts = []
        for fold in self.splits[0].folds:
            if not fold.repeat:
                tested = self.samples.take(fold.test)
                parts.append(Usual.of(self.samples.take(fold.train)).marks(tested).set_axis(tested.info["sample"]))
        return pd.concat(parts)["mark"]

    @property
    def findings(self) -> list[Finding]:
        return [*self.samples.findings, *(finding for split in self.splits for finding in split.findings)]

    def label(self, samples: Samples, part: Cohort | None = None) -> Samples:
        """Give any samples of this cohort, or of a ``part`` of it, their classes and units."""
        if part is not None:
            own_row = {path: row for row, path in enumerate(self.cohort.table["path"])}
            samples = samples.with_info(row=part.table["path"].map(own_row).to_numpy()[samples.info["row"]])
        positive = self.settings.of(StudySettings).positive if self.first else None
        twins = self.material.audit.twins
        return labelled(samples, self.cohort, self.target, twins, positive, self.plan.design.positives)

    def pool(self, predictions: Predictions, level: str) -> Predictions | None:
        """Labelled predictions at a level, or None if the level does not apply."""
        if level == self.plan.design.noun:
            return predictions.labelled()
        return pooled_by_patient(predictions) if level == "patient" else predictions.pooled(level)

    def at_headline_level(self, predictions: Predictions) -> Predictions:
        if (pooled := self.pool(predictions, self.level)) is None:
            raise IctalError(f"{self.cohort.source}: each {self.level} must have exactly one `{self.target}`.")
        return pooled

    def metrics(self, predictions: Predictions) -> dict[str, Score]:
        """Every metric at the headline's level."""
        return {score.metric: score for score in scores(self.at_headline_level(predictions), self.level)}

    def scores(self, predictions: Predictions) -> list[Score]:
        """Every metric, at each level that applies."""
        pooled = {level: self.pool(predictions, level) for level in self.plan.design.levels}
        return [score for level, part in pooled.items() if part for score in scores(part, level)]

    def saved_target(self, cautions: list[Finding]) -> Target:
        """``cautions`` are the serious findings that bear on this target."""
        card = Card(
            verdict=self.evidence.verdict,
            auc=self.evidence.deciding.value,
            low=self.evidence.deciding.low,
            high=self.evidence.deciding.high,
            cautions=tuple(dict.fromkeys(finding.code for finding in cautions)),
            confounds=tuple(finding.message for finding in cautions if finding.code == "confound"),
        )
        reasons = self.plan.design.reasons.of(self.training, self.input) if self.plan.design.reasons else None
        within = only_within(self.cohort, self.target)
        powers = None
        if isinstance(self.input, EegInput):
            powers = ClassPowers.of(self.training, self.input, self.cohort, self.plan.design.noun)
        return Target(name=self.target, fitted=self.fitted, card=card, within=within, reasons=reasons, powers=powers)

    def saved_model(self, targets: list[Target]) -> SavedModel:
        trained_on = self.plan.earlier.model.trained_on if self.plan.earlier else ()
        if self.model.input == "signals":  # which a later run can fine-tune
            trained_on = (*trained_on, recognisers(self.cohort.take(self.training.info["row"])))
        record = self.settings.portable()
        return SavedModel(
            name=self.name,
            reading=reading_settings(self.cohort, record),
            input=self.input.but(names=tuple(self.samples.x.columns.drop("notes", errors="ignore"))),
            usual=Usual.of(self.training),
            targets=tuple(targets),
            trained_on=trained_on,
            settings=record,
        )

    def _splits(self, samples: Samples, kind: str) -> list[Split]:
        settings = self.settings.of(StudySettings)
        if kind == "signals":  # a network costs too much to draw its folds several times unasked
            settings = settings.model_copy(update={"repeats": settings.repeats or 1})
        splits = self.plan.design.splits(samples, settings)
        return self.plan.earlier.fair_splits(splits, samples) if self.plan.earlier else splits
