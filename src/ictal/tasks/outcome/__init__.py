"""Will surgery stop the seizures? A sample is a patient: a minute of wake and of sleep EEG, or clinical facts."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from ictal.cohorts import Cohort, cells
from ictal.errors import IctalError
from ictal.evaluation.predictions import Predictions, answers
from ictal.findings import Finding
from ictal.runs.model import SavedModel
from ictal.runs.sections import Section
from ictal.settings import Settings
from ictal.tasks.base import Extras, Task, identifiers
from ictal.tasks.inputs import Input
from ictal.tasks.outcome import drivers, patients, sections
from ictal.tasks.outcome.predictors import PatientRows, before_surgery, table_input
from ictal.tasks.outcome.recordings import ANY_STATE, PatientFeatures
from ictal.tasks.study import Study
from ictal.tasks.verdict import SIGNIFICANCE
from ictal.tasks.windows import average_reference


class Outcome(Task):
    question = "Will surgery stop the seizures?"
    noun = "patient"
    level = "patient"
    default_model = "risk"
    inputs = (PatientRows, PatientFeatures)
    positives = ("sf",)

    def cohort(self, cohort: Cohort, settings: Settings) -> tuple[Cohort, tuple[str, ...]]:
        cohort, targets = patients.with_outcomes(cohort, settings)
        return before_surgery(patients.per_patient(patients.with_states(cohort)), settings, targets), targets

    def input(self, cohort: Cohort, settings: Settings, kind: str) -> tuple[Input, list[Finding]]:
        if cohort.recordings is None:
            return table_input(cohort, settings, patients.outcome_columns(cohort, settings))
        present = set(cohort.table.get("state", ()))
        made, findings = PatientFeatures.of(
            replace(cohort, presegmented=False),
            settings,
            default_features=("outcome",),
            signal_defaults={"lowpass_hz": 45.0} | average_reference(cohort, settings),
            states=tuple(state for state in ("wake", "sleep") if state in present) or (ANY_STATE,),
            excerpt_s=settings.excerpt_s,
        )
        if made.window_s > made.excerpt_s:
            raise IctalError(
                f"--window is {made.window_s:g} s, longer than excerpt_s ({made.excerpt_s:g} s). Shorten it."
            )
        if not present:
            findings.append(Finding("states", "There is no `state` column, so wake and sleep were not told apart."))
        return made, findings

    def pool(self, predictions: Predictions, level: str) -> Predictions | None:
        return None if level == "recording" else predictions.labelled()

    def extras(self, study: Study) -> Extras:
        readings = [
            f.message for f in study.cohort.findings if f.code == "outcome_reading" and f"`{study.target}`" in f.message
        ]
        said = [reading.removesuffix(patients.CHANGEABLE) for reading in readings]
        extras = Extras(findings=sections.missing_findings(study), summary=list(said), methods=list(said))
        for part in sections.added_value, sections.odds_extras, sections.decision_extras, sections.excerpt_extras:
            extras.extend(part(study))
        x = study.samples.x.iloc[study.training_rows]
        extras.saved["typical"] = drivers.typical_patient(x, study.input.covariates)
        extras.saved["better_than_chance"] = study.p_chance is not None and study.p_chance < SIGNIFICANCE
        return extras if study.first else replace(extras, details={}, saved={})

    def explain(self, study: Study) -> Section | None:
        return sections.drivers_section(study) if study.entries[study.name].model.explained else None

    def paper(self, study: Study) -> Extras:
        from ictal.tasks.outcome.paper import paper_extras

        extras = paper_extras(study)
        return extras if study.first else replace(extras, details={})

    def read(self, source: Any, model: SavedModel) -> Cohort:
        cohort = super().read(source, model)
        if model.settings.patient and (column := cohort.column(model.settings.patient)):
            cohort = replace(cohort, table=cohort.table.assign(patient=cells.unified(cohort.table[column])))
        if cohort.recordings is not None:
            cohort = patients.patients_from_paths(patients.with_states(cohort))
        return patients.per_patient(cohort)

    def predict(self, model: SavedModel, input: Input, cohort: Cohort) -> tuple[pd.DataFrame, list[Finding]]:
        samples, fitted, typical = input.samples(cohort), model.primary, model.extra["typical"]
        table = identifiers(samples, cohort)
        who = table["path"] if "path" in table else "row " + table["row"].astype(str)
        who = table["patient"].fillna(who) if "patient" in table else who
        findings = [*samples.findings, *drivers.unfamiliar(samples.x, input.covariates, typical, who)]
        if not model.extra["better_than_chance"]:
            message = "This model was not shown to be better than chance. Do not rely on its probabilities."
            findings.append(Finding("unproven_model", message, serious=True))
        parts = [
            table,
            answers(fitted.probabilities(samples.x), fitted.cutoffs, fitted.classes),
            drivers.drivers(fitted, samples.x, input.covariates, typical),
        ]
        if "used" in samples.info:
            parts.append(samples.info["used"].map(lambda own: "; ".join(map(str, own))).rename("eeg_used"))
        return pd.concat(parts, axis=1), findings

    def simulate(self, folder: Path, seed: int, effect: float) -> dict[str, Any]:
        from ictal.cohorts.simulate.outcomes import simulate_outcomes

        simulate_outcomes(folder, effect=effect, clinical_effect=min(effect, 1) / 2, seed=seed)
        return {"covariates": ("age", "aetiology", "mri")}
