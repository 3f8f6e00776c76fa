"""Will surgery stop the seizures? A sample is a patient: a minute of wake and of sleep EEG, or clinical facts."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from ictal.analyses.clinical import added_value, decision_curve, excerpts, odds
from ictal.cohorts import Cohort
from ictal.errors import IctalError
from ictal.findings import Finding
from ictal.inputs.columns import ANY_STATE
from ictal.inputs.excerpts import PatientFeatures
from ictal.inputs.patients import per_patient, states_of, with_states
from ictal.inputs.series import PatientSeries
from ictal.inputs.windows import average_reference
from ictal.settings import Settings
from ictal.settings.features import FeatureSettings
from ictal.settings.signals import SignalSettings
from ictal.settings.study import StudySettings
from ictal.settings.tasks import ExcerptSettings
from ictal.studies.design import Planned
from ictal.studies.reasons import Drivers
from ictal.tasks import Task
from ictal.tasks.kinds import ByKind
from ictal.tasks.outcomes import with_outcomes
from ictal.tasks.predictors import before_surgery, table_input


def operated_patients(cohort: Cohort, settings: Settings) -> Cohort:
    """Those with a known outcome, and only what was known of them before surgery."""
    patients = per_patient(with_states(with_outcomes(cohort, settings)))
    return before_surgery(patients, settings.of(StudySettings).covariates)


def wake_and_sleep(cohort: Cohort, settings: Settings) -> Planned:
    """The features of each state's cleanest minute, below 45 Hz."""
    signal = settings.of(SignalSettings)
    made, findings = PatientFeatures.planned(
        replace(cohort, presegmented=False),
        signal,
        settings.of(FeatureSettings),
        default_features=("outcome",),
        signal_defaults={"lowpass_hz": 45.0} | average_reference(cohort, signal),
        states=states_of(cohort),
        excerpt_s=settings.of(ExcerptSettings).excerpt_s,
    )
    if made.window_s > made.excerpt_s:
        raise IctalError(f"--window is {made.window_s:g} s, longer than excerpt_s ({made.excerpt_s:g} s). Shorten it.")
    if made.states == (ANY_STATE,):
        findings.append(Finding("states", "There is no `state` column, so wake and sleep were not told apart."))
    return made, findings


def demo(folder: Path, seed: int, effect: float) -> dict[str, Any]:
    from ictal.cohorts.simulate.outcomes import simulate_outcomes

    simulate_outcomes(folder, effect=effect, clinical_effect=min(effect, 1) / 2, seed=seed)
    return {"covariates": ("age", "aetiology", "mri")}


OUTCOME = Task(
    question="Will surgery stop the seizures?",
    noun="patient",
    cohort=operated_patients,
    inputs={"features": ByKind(eeg=wake_and_sleep, series=PatientSeries.planned, table=table_input)},
    positives=("sf",),
    model="risk",
    levels=("patient", "sample"),
    reasons=Drivers,
    analyses=(added_value, odds, decision_curve, excerpts),
    demo=demo,
)
