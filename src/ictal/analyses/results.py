"""The analyses of every study, and all of a run's numbers as the content of ``results.json``."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

import pandas as pd

from ictal.analyses import Analysis
from ictal.analyses.curves import curves
from ictal.analyses.hospitals import at_home, fine_tuning
from ictal.analyses.overview import comparisons, input_check, overview
from ictal.analyses.patients import each_patient
from ictal.analyses.shortcut import shortcut
from ictal.analyses.uses import uses
from ictal.evaluation.predictions import Predictions
from ictal.studies.study import Study

Analyser = Callable[[Study], Analysis | None]


def analyse(study: Study, own: Sequence[Analyser], preset: Analyser | None = None) -> list[Analysis]:
    """A task's ``own`` analyses among those of every study, in the report's order."""
    analysers = (
        overview,
        shortcut,
        input_check,
        at_home,
        fine_tuning,
        *own,
        each_patient,
        curves,
        comparisons,
        uses,
        preset,
    )
    return [result for analyser in analysers if analyser and (result := analyser(study))]


def held_out(study: Study, analyses: Sequence[Analysis]) -> list[Predictions]:
    return [*study.predictions, *(predictions for analysis in analyses for predictions in analysis.predictions)]


def numbers(analysed: Sequence[tuple[Study, Sequence[Analysis]]]) -> dict[str, Any]:
    """The first study gives the headline. A published list holds every target's entries, each with its ``target``."""
    first = analysed[0][0]
    results: dict[str, Any] = {
        "n_patients": None if first.cohort.anonymous else first.samples.info["patient"].nunique(),
        "n_samples": (first.samples.y >= 0).sum(),
        "classes": first.samples.classes,
        "headline": _headline(first),
        "scores": [],
        "chosen": [],
        "analyses": [],
    }
    for study, analyses in analysed:
        for predictions in held_out(study, analyses):
            results["scores"] += study.scores(predictions)
            if any(predictions.chosen):
                names = {"target": study.target, "model": predictions.model, "split": predictions.split}
                results["chosen"].append(names | {"folds": predictions.chosen})
        for analysis in analyses:
            results["scores"] += analysis.scores
            own = {name: value for name, value in vars(analysis).items() if name not in Analysis.__dataclass_fields__}
            results["analyses"].append({"name": analysis.name, "target": study.target, **own})
            for key in analysis.published:
                value = own[key].to_dict("records") if isinstance(own[key], pd.DataFrame) else own[key]
                if isinstance(value, list):
                    entries = (entry if isinstance(entry, dict) else asdict(entry) for entry in value)
                    results.setdefault(key, []).extend({"target": study.target, **entry} for entry in entries)
                else:
                    results.setdefault(key, value)
    return results


def _headline(study: Study) -> dict[str, Any]:
    evidence = study.evidence
    headline = asdict(study.headline) | {"p_chance": evidence.pooled.p, "verdict": evidence.verdict}
    if own := evidence.own:
        headline |= {"own_auc": own.value, "own_low": own.low, "own_high": own.high, "own_p_chance": own.p}
    return headline
