"""What all targets of a run share: its models, its cohort, and the unlabelled samples of each kind of input."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ictal.checks import Audit, Roles, audit_cohort, without_leaks
from ictal.checks.series import without_label_columns
from ictal.cohorts import Cohort
from ictal.errors import IctalError, listed
from ictal.evaluation.fitting import Learner
from ictal.evaluation.samples import Samples
from ictal.inputs.base import Input
from ictal.inputs.columns import plan_columns
from ictal.models import Model, find_model
from ictal.models.custom import custom_model
from ictal.runs.cache import Cache
from ictal.settings import Settings
from ictal.settings.models import NetworkSettings
from ictal.settings.study import StudySettings
from ictal.studies.design import Design
from ictal.studies.earlier import EarlierRun
from ictal.studies.labels import require_patients
from ictal.studies.sources import read_cohorts


@dataclass(frozen=True)
class Entry:
    """A model as it takes part in a study."""

    model: Model
    learner: Learner


@dataclass(frozen=True)
class Plan:
    """All that is settled before any signal is read. ``entries`` are by name, the primary one first."""

    design: Design
    settings: Settings
    cohort: Cohort
    entries: dict[str, Entry]
    inputs: dict[str, Input]
    earlier: EarlierRun | None


@dataclass(frozen=True)
class Material:
    audit: Audit
    cache: Cache
    samples: dict[str, Samples]


def plan_study(design: Design, settings: Settings, sources: Mapping[str, Any], own: Mapping[str, Any]) -> Plan:
    """``own`` holds users' classifiers by name. Whatever can fail does so here."""
    general = settings.of(StudySettings)
    if general.init and "signals" not in design.inputs:
        raise IctalError(f"--init fine-tunes the networks of the task screen, and {general.task} has none.")
    earlier = EarlierRun(general.init) if general.init else None
    entries = _line_up(design, earlier.models(general.models) if earlier else general.models, settings, own)
    cohort = read_cohorts(settings, **sources)
    require_patients(cohort)
    cohort = design.cohort(cohort, settings)
    if asked := [name for name in general.covariates if cohort.column(name) in (*cohort.targets, "patient")]:
        raise IctalError(f"--covariates names {listed(asked)}, which would give the answer away. Leave it out.")
    cohort = without_leaks(cohort, Roles.of(cohort, settings, design.inputs))
    covariates, inputs = plan_columns(cohort, general.covariates), {}
    for kind in dict.fromkeys(entry.model.input for entry in entries.values()):
        if covariates and kind == "signals":
            raise IctalError("The networks read the EEG alone. Leave out --covariates, or use a model of features.")
        inherited = earlier and kind == "signals"
        planned, findings = (
            earlier.input_for(cohort) if earlier and inherited else design.inputs[kind](cohort, settings)
        )
        inputs[kind] = planned.but(covariates=covariates | planned.covariates)
        cohort = inputs[kind].usable(cohort.noting(*findings))
    for name, entry in entries.items():
        check_class_count(name, entry.model, cohort)
        learner = replace(entry.learner, decision=design.decision(inputs[entry.model.input], settings))
        if earlier and name == earlier.architecture:
            learner = earlier.started(learner, settings.of(NetworkSettings))
        entries[name] = Entry(entry.model, learner)
    return Plan(design, settings, cohort, entries, inputs, earlier)


def gather_material(plan: Plan) -> Material:
    cohort, cache, samples = plan.cohort, Cache.default(), {}
    audit = audit_cohort(cohort, Roles.of(cohort, plan.settings, plan.design.inputs))
    seen = plan.earlier.seen(cohort) if plan.earlier else np.zeros(len(cohort.table), dtype=bool)
    for kind, input in plan.inputs.items():
        made = plan.design.samples(cohort, input, plan.settings, cache)
        made = without_label_columns(made, cohort)
        made = plan.design.decision(input, plan.settings).prepared(made)
        samples[kind] = made.with_info(seen=seen[made.info["row"]])
    return Material(audit, cache, samples)


def check_class_count(name: str, model: Model, cohort: Cohort) -> None:
    count = max((cohort.table[target].nunique() for target in cohort.targets if target in cohort.table), default=2)
    if count > (model.most_classes or count):
        raise IctalError(
            f"The model {name} takes {model.most_classes} classes at most, not {count}. Merge some with --classes."
        )


def _line_up(
    design: Design, asked: tuple[str, ...] | None, settings: Settings, own: Mapping[str, Any]
) -> dict[str, Entry]:
    spelled = (
        n if n in own else n.strip().lower().replace("-", "_").replace(" ", "_") for n in asked or (design.model,)
    )
    names, entries = list(dict.fromkeys(spelled)), {}
    for name in names:
        if name != "best":
            model = custom_model(own[name], next(iter(design.inputs))) if name in own else find_model(name)
            if model.input not in design.inputs:
                raise IctalError(f"The model {name} takes {model.input}, which this task does not give.")
            entries[name] = Entry(model, model.learner(name, settings))
    if "best" in names:
        entries["best"] = _best(list(entries.values()))
    return {name: entries[name] for name in names}


def _best(entries: list[Entry]) -> Entry:
    models, candidates = [entry.model for entry in entries], tuple(entry.learner for entry in entries)
    if len(models) < 2 or len({model.input for model in models}) > 1:
        raise IctalError(
            "`best` chooses among two or more models that take the same input: --models best,logistic,svm."
        )
    model = replace(
        models[0],
        description=f"whichever of {listed((one.name for one in candidates), 20)} had the best AUC on inner folds",
        holds_rows=any(model.holds_rows for model in models),
        explained=all(model.explained for model in models),
    )
    processes = any(one.processes for one in candidates)
    return Entry(model, replace(candidates[0], name="best", search=None, candidates=candidates, processes=processes))
