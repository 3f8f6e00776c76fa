"""What ``predict`` says about new descriptions."""

import numpy as np
import pandas as pd

from ictal.cohorts import Cohort
from ictal.errors import counted, listed
from ictal.evaluation.fitting import Fitted
from ictal.evaluation.predictions import answers, decide
from ictal.evaluation.samples import Samples
from ictal.findings import Finding
from ictal.runs.model import SavedModel
from ictal.tasks.base import identifiers
from ictal.tasks.localize.descriptions import Descriptions
from ictal.tasks.localize.patients import combine
from ictal.tasks.localize.reasons import reasons
from ictal.text.cleaning import NEGATED, Phrase, words_of

FEW_KNOWN = 0.25  # of a text's words


def predict_descriptions(model: SavedModel, input: Descriptions, cohort: Cohort) -> tuple[pd.DataFrame, list[Finding]]:
    """A row per description. The first target's columns are plain; the others' begin with their name."""
    samples = input.samples(cohort)
    phrases = [input.cleaner.phrases(text) for text in input.typed(cohort)]
    vocabulary = set(model.extra["known_words"])
    words = [words_of(text.replace(NEGATED, "")) for text in samples.x["text"]]
    known = np.array([sum(map(vocabulary.__contains__, own)) / max(len(own), 1) for own in words])
    empty = np.array([not own for own in words])
    unknown = ~empty & (known <= FEW_KNOWN)

    named = cohort.table[["path"]] if cohort.layout == "texts" else identifiers(samples, cohort)
    parts = [named]
    for index, (target, fitted) in enumerate(model.fitted.items()):
        table = _one_target(fitted, samples, phrases, empty, unknown)
        parts.append(table.add_prefix(f"{target}_") if index else table)
    note = np.select([empty, unknown], ["no words to go by", "the model knows almost none of these words"], "")
    parts.append(pd.DataFrame({"known_words": known.round(2), "note": note}))

    findings = []
    if empty.any():
        findings.append(Finding("excluded", f"No answer, for having no words: {_which(named, empty)}."))
    if unknown.any():
        message = (
            f"The model knows almost none of the words of {_which(named, unknown)}, so do not rely on those answers. "
            "Check that they describe seizures, in the language of the study."
        )
        findings.append(Finding("unknown_words", message, serious=True))
    return pd.concat(parts, axis=1), findings


def _one_target(
    fitted: Fitted, samples: Samples, phrases: list[list[Phrase]], empty: np.ndarray, unknown: np.ndarray
) -> pd.DataFrame:
    p = fitted.probabilities(samples.x)
    table = answers(p, fitted.cutoffs, fitted.classes)[~empty].reindex(range(len(p)))
    table["phrases"] = reasons(fitted, samples.x, phrases, decide(p, fitted.cutoffs))
    usable = np.flatnonzero(samples.info["patient"].notna() & ~empty & ~unknown)
    if not fitted.decision or not len(usable):
        return table
    codes, names = pd.factorize(samples.info["patient"].iloc[usable])
    combined = answers(*combine(p[usable], fitted.cutoffs, codes, fitted.decision), fitted.classes).set_axis(names)
    return table.join(combined.reindex(samples.info["patient"]).reset_index(drop=True).add_prefix("patient_"))


def _which(named: pd.DataFrame, chosen: np.ndarray) -> str:
    names = listed(named.iloc[chosen, 0])
    return f"{counted(int(chosen.sum()), 'description')} ({'row ' if 'row' in named else ''}{names})"
