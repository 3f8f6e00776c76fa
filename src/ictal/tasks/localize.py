"""Where do the seizures start? A sample is one seizure's description, and a patient's are combined."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ictal.analyses.patients import combined_answers
from ictal.cohorts import Cohort
from ictal.decisions.patients import PerPatient
from ictal.errors import IctalError, counted, listed
from ictal.evaluation.samples import Samples
from ictal.findings import Finding
from ictal.inputs.descriptions import Descriptions, cleaned_notes, with_notes
from ictal.inputs.texts import text_column, typed_texts
from ictal.runs.cache import Cache
from ictal.settings import Settings
from ictal.settings.reading import ReadingSettings
from ictal.settings.study import StudySettings
from ictal.settings.tasks import TextSettings
from ictal.studies.design import Planned
from ictal.studies.labels import with_clean_labels
from ictal.studies.reasons import TellingPhrases
from ictal.tasks import Task
from ictal.text.cleaning import Style


def described_seizures(cohort: Cohort, settings: Settings) -> Cohort:
    """The rows with a text and a label."""
    column = text_column(cohort, settings.of(TextSettings).text or "text")
    named = (*(settings.of(ReadingSettings).label or ()), *settings.of(StudySettings).covariates)
    if column in map(cohort.column, named):
        raise IctalError(f"`{column}` holds the descriptions, so it cannot be a label or a covariate too.")
    empty = np.array([not text.strip() for text in typed_texts(cohort, column)])
    if empty.all():
        raise IctalError(f"{cohort.source}: `{column}` is empty. Name the descriptions' column with --text COL.")
    if empty.any():
        rows = listed(np.asarray(cohort.lines)[empty])
        message = f"Left out for having no `{column}`: {counted(int(empty.sum()), 'row')} ({rows})."
        cohort = cohort.take(~empty).noting(Finding("excluded", message))
    return with_clean_labels(cohort, settings)


def cleaned(style: Style, cohort: Cohort, settings: Settings) -> Planned:
    return Descriptions.planned(cohort, settings.of(TextSettings), style)


def texts_and_notes(cohort: Cohort, input: Descriptions, settings: Settings, cache: Cache) -> Samples:
    samples = input.samples(cohort)
    if samples.x["text"].nunique() == 1:
        raise IctalError(
            f"{cohort.source}: once numbers and stop words are removed, `{input.column}` is the same in every "
            "row. Name the descriptions' column with --text COL."
        )
    if "notes" not in settings.given or input.cleaner.style != "lemmas":
        return samples
    notes, findings = cleaned_notes(
        settings.given["notes"], settings.of(ReadingSettings).patient, input.column, input.cleaner
    )
    return with_notes(samples, notes).noting(*findings)


def demo(folder: Path, seed: int, effect: float) -> dict[str, Any]:
    from ictal.cohorts.simulate.descriptions import simulate_descriptions

    simulate_descriptions(folder, effect=effect, seed=seed)
    return {"label": "region,lobe,side", "language": "it"}


LOCALIZE = Task(
    question="Where do the seizures start?",
    noun="description",
    cohort=described_seizures,
    inputs={"text": partial(cleaned, "words"), "lemmas": partial(cleaned, "lemmas")},
    samples=texts_and_notes,
    positives=(
        *("extratemporal", "extra-temporal", "extra temporal", "extratemporale", "extra-temporale"),
        *("posterior", "posteriore", "left", "l", "sinistra", "sinistro", "sx", "sn"),
    ),
    model="phrases",
    decision=lambda input, settings: PerPatient(),
    reasons=TellingPhrases,
    analyses=(combined_answers,),
    demo=demo,
)
