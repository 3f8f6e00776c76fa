"""Where do the seizures start? A sample is one seizure's description."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ictal.cohorts import Cohort
from ictal.errors import IctalError, counted, listed, require
from ictal.evaluation.fitting import Learner
from ictal.evaluation.predictions import Predictions
from ictal.evaluation.samples import Samples
from ictal.findings import Finding
from ictal.runs.cache import Cache
from ictal.runs.model import SavedModel
from ictal.runs.sections import Section, number, percent
from ictal.settings import Settings
from ictal.tasks.base import Extras, Task
from ictal.tasks.inputs import Input
from ictal.tasks.localize.answers import predict_descriptions
from ictal.tasks.localize.descriptions import Descriptions, with_notes
from ictal.tasks.localize.files import read_descriptions, text_column, typed_texts
from ictal.tasks.localize.patients import OVERLAP, learn_combination, pooled_by_patient
from ictal.tasks.localize.reasons import phrase_section
from ictal.text.cleaning import NEGATED
from ictal.text.vocabulary import shared_words

if TYPE_CHECKING:
    from ictal.tasks.study import Study


class Localize(Task):
    question = "Where do the seizures start?"
    noun = "description"
    default_model = "phrases"
    inputs = (Descriptions,)
    kinds = ("text", "lemmas")
    positives = (
        *("extratemporal", "extra-temporal", "extra temporal", "extratemporale", "extra-temporale"),
        *("posterior", "posteriore", "left", "l", "sinistra", "sinistro", "sx", "sn"),
    )

    def models(self, settings: Settings) -> tuple[str, ...]:
        for module in ("simplemma", "gensim") if settings.preset else ():
            require(module, "text", "The paper's protocol")
        return super().models(settings)

    def cohort(self, cohort: Cohort, settings: Settings) -> tuple[Cohort, tuple[str, ...]]:
        column = text_column(cohort, settings.text or "text")
        if any(cohort.column(name) == column for name in (*(settings.label or ()), *settings.covariates)):
            raise IctalError(f"`{column}` holds the descriptions, so it cannot be a label or a covariate too.")
        empty = np.array([not text.strip() for text in typed_texts(cohort, column)])
        if empty.all():
            raise IctalError(f"{cohort.source}: `{column}` is empty. Name the descriptions' column with --text COL.")
        if empty.any():
            rows = listed(np.asarray(cohort.lines)[empty])
            message = f"Left out for having no `{column}`: {counted(int(empty.sum()), 'row')} ({rows})."
            cohort = cohort.take(~empty).noting(Finding("excluded", message))
        return super().cohort(cohort, settings)

    def input(self, cohort: Cohort, settings: Settings, kind: str) -> tuple[Input, list[Finding]]:
        return Descriptions.of(cohort, settings, kind)

    def samples(self, cohort: Cohort, input: Input, settings: Settings, cache: Cache) -> Samples:
        assert isinstance(input, Descriptions)
        samples = input.samples(cohort)
        if samples.x["text"].nunique() == 1:
            raise IctalError(
                f"{cohort.source}: once numbers and stop words are removed, `{input.column}` is the same in every "
                "row. Name the descriptions' column with --text COL."
            )
        wanted = settings.notes and input.cleaner.style == "lemmas"
        return with_notes(samples, settings, input.cleaner) if wanted else samples

    def learner(self, learner: Learner, settings: Settings) -> Learner:
        return replace(learner, decide=learn_combination)

    def pool(self, predictions: Predictions, level: str) -> Predictions | None:
        return pooled_by_patient(predictions) if level == "patient" else predictions.pooled(level)

    def extras(self, study: "Study") -> Extras:
        extras = _per_patient(study)
        if study.first:
            training = study.samples.take(study.training_rows)
            bare = [text.replace(NEGATED, "") for text in training.x["text"]]
            extras.saved["known_words"] = shared_words(bare, training.units)
            extras.findings += _note_findings(study)
        return extras

    def explain(self, study: "Study") -> Section | None:
        assert isinstance(study.input, Descriptions)
        return phrase_section(study.fitted, study.samples.take(study.training_rows), study.input.cleaner)

    def paper(self, study: "Study") -> Extras:
        from ictal.tasks.localize.paper import paper_protocol

        return paper_protocol(study)

    def read(self, source: Any, model: SavedModel) -> Cohort:
        return read_descriptions(source, model.settings, model.input["column"])

    def predict(self, model: SavedModel, input: Input, cohort: Cohort) -> tuple[pd.DataFrame, list[Finding]]:
        assert isinstance(input, Descriptions)
        return predict_descriptions(model, input, cohort)

    def simulate(self, folder: Path, seed: int, effect: float) -> dict[str, Any]:
        from ictal.cohorts.simulate.descriptions import simulate_descriptions

        simulate_descriptions(folder, effect=effect, seed=seed)
        return {"label": "region,lobe,side", "language": "it"}


def _per_patient(study: "Study") -> Extras:
    from ictal.tasks.results import cell, confusion_chart, roc_chart

    pooled, score, right = (
        pooled_by_patient(study.honest),
        *(study.find(m, level="patient") for m in ("auc", "accuracy")),
    )
    if pooled is None or score is None or right is None or not study.samples.info["patient"].duplicated().any():
        return Extras()
    worth = 5 / (1 + 4 * study.fitted.decision[OVERLAP])
    text = (
        f"With all of a patient's descriptions combined, the AUC is {cell(score)}, and the answer is right for "
        f"{percent(right.value)} of patients. One patient's seizures repeat each other: the saved model counts five "
        f"of them as {number(worth, 1)} independent ones."
    )
    charts = [roc_chart(pooled, "ROC curve, per patient"), confusion_chart(pooled, "Confusion matrix, per patient")]
    return Extras(
        summary=[f"Combining each patient's seizures into one answer gives AUC {cell(score)}."],
        sections=[Section("One answer per patient", [text], charts)],
        methods=["A patient's descriptions were combined on the log-odds scale, and calibrated on the inner folds."],
    )


def _note_findings(study: "Study") -> list[Finding]:
    if any(name.startswith(("mean_", "tfidf_")) for name in study.entries):
        return list(study.material.samples["lemmas"].findings) if "lemmas" in study.material.samples else []
    if study.settings.notes and not study.settings.preset:
        message = (
            "The notes were not used. Only word2vec learns from them: the preset, and the models mean_* and tfidf_*."
        )
        return [Finding("unused_notes", message)]
    return []
