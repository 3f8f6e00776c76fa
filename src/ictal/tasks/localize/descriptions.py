"""How a table of descriptions becomes model input."""

import numpy as np
import pandas as pd

from ictal.cohorts import Cohort
from ictal.cohorts.cells import key
from ictal.errors import IctalError, counted, listed
from ictal.evaluation.samples import Samples
from ictal.findings import Finding
from ictal.runs.cache import Cache
from ictal.settings import Settings
from ictal.tasks.inputs import Input
from ictal.tasks.localize.files import cleaner_for, read_notes, text_column, typed_texts
from ictal.text.cleaning import Cleaner, sentences
from ictal.text.languages import evident_language, load_language, plain


class Descriptions(Input):
    """Each row's text, cleaned. The ``cleaner`` holds every word list that was in force."""

    name = "descriptions"
    needs_recordings = False

    column: str
    cleaner: Cleaner

    @classmethod
    def of(cls, cohort: Cohort, settings: Settings, kind: str) -> tuple["Descriptions", list[Finding]]:
        column = text_column(cohort, settings.text or "text")
        language, findings = _language(cohort, typed_texts(cohort, column), settings.language)
        cleaner = cleaner_for(language, "lemmas" if kind == "lemmas" else "words", settings)
        return cls(column=column, cleaner=cleaner), findings

    def typed(self, cohort: Cohort) -> list[str]:
        """New data may use the usual name for the column in place of the study's."""
        usual = cohort.column(self.column) is None and "text" in cohort.table
        return typed_texts(cohort, "text" if usual else self.column)

    def encode(self, cohort: Cohort, cache: Cache | None) -> Samples:
        cleaned = pd.Series([self.cleaner.clean(text) for text in self.typed(cohort)], dtype=object)
        return Samples(pd.DataFrame({"text": cleaned}), pd.DataFrame({"row": np.arange(len(cleaned))}))

    def describe(self) -> str:
        lemmas = "words were lemmatised, " if self.cleaner.style != "words" else ""
        return (
            f"In the {load_language(self.cleaner.language).name} descriptions, numbers, electrode names and stop words "
            f"were removed, abbreviations were expanded, {lemmas}and negations and words of order and side were kept."
        )


def cleaned_notes(settings: Settings, cleaner: Cleaner) -> tuple[dict[str, str], list[Finding]]:
    """Each patient's notes, a cleaned sentence to a line, without the sentences that localise."""
    conclusion = load_language(cleaner.language).give_aways
    notes, removed = {}, 0
    for owner, text in read_notes(settings).items():
        parts = sentences(text)
        kept = [part for part in parts if not conclusion.search(plain(part))]
        notes[owner] = "\n".join(map(cleaner.clean, kept))
        removed += len(parts) - len(kept)
    message = f"Left out of the notes for naming a part of the brain or an operation: {counted(removed, 'sentence')}."
    return notes, [Finding("excluded", message)] if removed else []


def with_notes(samples: Samples, settings: Settings, cleaner: Cleaner) -> Samples:
    """Put each patient's notes beside their descriptions, so that the notes go wherever a split sends those."""
    notes, findings = cleaned_notes(settings, cleaner)
    owners = [key(patient) if pd.notna(patient) else None for patient in samples.info["patient"]]
    if not (used := notes.keys() & set(owners)):
        raise IctalError(
            f"{settings.notes} has notes on {listed(notes)}, and none of them is a patient of the study. "
            "Use the same patient ids in both."
        )
    if others := sorted(notes.keys() - used):
        message = f"Notes on {counted(len(others), 'patient')} without descriptions were not used: {listed(others)}."
        findings.append(Finding("excluded", message))
    x = samples.x.assign(notes=pd.Series([notes.get(owner or "\0", "") for owner in owners], dtype=object))
    return Samples(x, samples.info, findings=(*samples.findings, *findings))


def _language(cohort: Cohort, texts: list[str], given: str | None) -> tuple[str, list[Finding]]:
    evident = evident_language(texts)
    if given and evident in (given, None):
        return given, []
    if evident is None:
        raise IctalError(
            f"{cohort.source}: it is not plain whether the descriptions are in Italian or in English. "
            "Say which, with --language it or --language en."
        )
    name = load_language(evident).name
    if given:
        message = (
            f"The descriptions look {name}, but were read as {load_language(given).name}, so their abbreviations "
            f"and negations were missed. Run the study again with --language {evident}."
        )
        return given, [Finding("language", message, serious=True)]
    return evident, [Finding("language", f"The descriptions were read as {name}. --language says otherwise.")]
