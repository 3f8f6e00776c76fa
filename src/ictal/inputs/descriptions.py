"""How a table of descriptions becomes model input."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from ictal.cohorts import Cohort
from ictal.cohorts.cells import key
from ictal.errors import IctalError, counted, listed
from ictal.evaluation.samples import Samples
from ictal.findings import Finding
from ictal.inputs.base import Input
from ictal.inputs.texts import cleaner_for, read_notes, read_text_files, text_column, typed_texts
from ictal.runs.cache import Cache
from ictal.settings.reading import ReadingSettings
from ictal.settings.tasks import TextSettings
from ictal.text.cleaning import Cleaner, Style, sentences
from ictal.text.languages import evident_language, load_language, plain

_WORD = re.compile(r"\b[^\W\d_]{2,}\b")


class Descriptions(Input):
    """Each row's text, cleaned. The ``cleaner`` holds every word list that was in force."""

    kind = "descriptions"
    column: str
    cleaner: Cleaner

    @classmethod
    def planned(cls, cohort: Cohort, settings: TextSettings, style: Style) -> tuple[Self, list[Finding]]:
        column = text_column(cohort, settings.text or "text")
        language, findings = _language(cohort, typed_texts(cohort, column), settings.language)
        return cls(column=column, cleaner=cleaner_for(language, style, settings)), findings

    def read(self, source: Any, settings: ReadingSettings) -> Cohort:
        """A table, text files, or a list of descriptions."""
        if cohort := read_text_files(source, self.column):
            return cohort
        if isinstance(source, list | tuple | pd.Series):
            source = pd.DataFrame({"text": list(source), "number": range(len(source))})  # an empty text keeps its row
        return super().read(source, settings)

    def usable(self, cohort: Cohort) -> Cohort:
        """Without patient ids, no count can show that a word is not one person's name, so only ordinary words stay."""
        cohort = super().usable(cohort)
        if not cohort.anonymous:
            return cohort
        texts = self.typed(cohort)
        if not (suspect := _possible_names(texts, self.cleaner)):
            return cohort
        without = [_WORD.sub(lambda word: "" if word[0].lower() in suspect else word[0], text) for text in texts]
        message = (
            f"Left out of the descriptions, as they may be names and there are no patient ids to tell by: "
            f"{counted(len(suspect), 'word')} that no dictionary has, or that are never written in lower case."
        )
        return replace(cohort, table=cohort.table.assign(**{self.column: without})).noting(Finding("excluded", message))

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


def cleaned_notes(
    path: str, patient: str | None, column: str, cleaner: Cleaner
) -> tuple[dict[str, str], list[Finding]]:
    """Each patient's notes, a cleaned sentence to a line, without the sentences that localise."""
    conclusion = load_language(cleaner.language).give_aways
    notes, removed = {}, 0
    for owner, text in read_notes(Path(path), patient or "patient", column).items():
        parts = sentences(text)
        kept = [part for part in parts if not conclusion.search(plain(part))]
        notes[owner] = "\n".join(map(cleaner.clean, kept))
        removed += len(parts) - len(kept)
    message = f"Left out of the notes for naming a part of the brain or an operation: {counted(removed, 'sentence')}."
    return notes, [Finding("excluded", message)] if removed else []


def with_notes(samples: Samples, notes: dict[str, str]) -> Samples:
    """Put each patient's notes beside their descriptions, so that the notes go wherever a split sends those."""
    owners = [key(patient) if pd.notna(patient) else "" for patient in samples.info["patient"]]
    if not (used := notes.keys() & set(owners) - {""}):
        raise IctalError(
            f"The `notes` are on {listed(notes)}, and none of them is a patient of the study. Use the same patient ids."
        )
    if others := notes.keys() - used:
        message = f"Notes on {counted(len(others), 'patient')} without descriptions were not used."
        samples = samples.noting(Finding("excluded", message))
    return replace(samples, x=samples.x.assign(notes=pd.Series([notes.get(own, "") for own in owners], dtype=object)))


def _possible_names(texts: list[str], cleaner: Cleaner) -> set[str]:
    import simplemma

    listed_words = {*cleaner.abbreviations, *cleaner.lemmas, *cleaner.stop_words, *cleaner.negations}
    # A text that is all in capitals says nothing of any word's case.
    typed = {word for text in texts for word in _WORD.findall(text.lower() if text.isupper() else text)}
    return {
        word
        for word in map(str.lower, typed)
        if plain(word) not in listed_words and not (word in typed and simplemma.is_known(word, cleaner.language))
    }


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
