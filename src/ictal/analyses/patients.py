"""Results for each patient, and from all of a patient's samples together."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ictal.analyses import Analysis
from ictal.analyses.curves import Curves
from ictal.decisions.patients import PerPatient
from ictal.evaluation.uncertainty import own_aucs
from ictal.studies.study import Study


@dataclass(frozen=True)
class EachPatient(Analysis):
    """Worst first: ``patient``, ``label``, ``n`` samples, the share ``right``, ``p`` of the true class, ``own_auc``."""

    name = "patients"
    patients: pd.DataFrame


@dataclass(frozen=True)
class CombinedAnswers(Analysis):
    """Five of a patient's samples are ``worth`` so many independent ones."""

    name = "combined"
    worth: float
    curves: Curves


def each_patient(study: Study) -> EachPatient | None:
    held_out = study.honest.labelled()
    if held_out.info["patient"].isna().any():
        return None
    true = held_out.p[np.arange(len(held_out.y)), held_out.y]
    frame = held_out.info[["unit", "label", "sample"]].assign(right=held_out.y == held_out.predicted, p=true)
    table = frame.groupby("unit").agg(n=("sample", "nunique"), right=("right", "mean"), p=("p", "mean"))
    table["label"] = (
        frame.drop_duplicates(["unit", "label"]).sort_values("label").groupby("unit")["label"].agg(", ".join)
    )
    table["own_auc"] = own_aucs(held_out)
    return EachPatient(table.sort_values(["right", "p"], kind="stable").reset_index(names="patient"))


def combined_answers(study: Study) -> CombinedAnswers | None:
    pooled, decision = study.pool(study.honest, "patient"), study.fitted.decision
    if pooled is None or not isinstance(decision, PerPatient) or not study.samples.info["patient"].duplicated().any():
        return None
    return CombinedAnswers(5 / (1 + 4 * decision.overlap), Curves.of(pooled))
