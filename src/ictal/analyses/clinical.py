"""What a surgical team asks of a study: what goes with the outcome, whether the EEG adds, and whether it helps."""

from dataclasses import asdict, dataclass, replace

import numpy as np
import pandas as pd

from ictal.analyses import Analysis
from ictal.eeg.cleanest import RULES
from ictal.evaluation.odds import net_benefit, odds_ratios
from ictal.evaluation.predictions import cross_validate
from ictal.evaluation.uncertainty import Comparison, compare
from ictal.inputs.columns import predictors
from ictal.studies.study import Study

_THRESHOLDS = np.arange(5, 96) / 100


@dataclass(frozen=True)
class AddedValue(Analysis):
    """The primary model less itself on the covariates alone."""

    name = "added_value"
    published = ("eeg_adds",)
    eeg_adds: Comparison


@dataclass(frozen=True)
class Odds(Analysis):
    name = "odds"
    published = ("odds_ratios",)
    odds_ratios: pd.DataFrame


@dataclass(frozen=True)
class DecisionCurve(Analysis):
    """Net benefit at each ``threshold``, and the predicted and observed share in each third of the patients."""

    name = "decision_curve"
    published = ("decision_curve",)
    decision_curve: dict[str, np.ndarray]
    thirds: pd.DataFrame


@dataclass(frozen=True)
class Excerpts(Analysis):
    name = "excerpts"
    published = ("excerpts",)
    excerpts: pd.DataFrame
    rules: str


def added_value(study: Study) -> AddedValue | None:
    x, covariates = study.samples.x, study.input.covariates
    clinical = [c for name, columns in predictors(x.columns, covariates).items() if name in covariates for c in columns]
    if not 0 < len(clinical) < x.shape[1]:
        return None
    alone = [
        cross_validate(
            replace(study.learner, name=f"{study.name}_{name}"), replace(study.samples, x=part), study.splits[0]
        )
        for name, part in (("covariates_only", x[clinical]), ("eeg_only", x.drop(columns=clinical)))
    ]
    return AddedValue(compare(study.at_headline_level(alone[0]), [study.pooled])[0], predictions=alone)


def odds(study: Study) -> Odds:
    samples = study.training.take(np.flatnonzero(study.training.y >= 0))
    # Of two levels, one's odds ratio is the other's inverse, and would count as a second test.
    mirrored = [f"{name}={levels[1]}" for name, levels in study.input.covariates.items() if levels and len(levels) == 2]
    return Odds(odds_ratios(samples.x.drop(columns=mirrored), samples.y).reset_index(names="predictor"))


def decision_curve(study: Study) -> DecisionCurve:
    y, p = study.pooled.y, study.pooled.p[:, 1]
    model, everyone = net_benefit(y, p, _THRESHOLDS), net_benefit(y, np.ones(len(y)), _THRESHOLDS)
    patients = pd.DataFrame({"p": p, "y": y}).groupby(study.pooled.info["sample"].to_numpy()).mean()
    third = np.ceil(3 * patients["p"].rank(pct=True)).clip(1, 3).astype(int).rename("third")
    thirds = patients.groupby(third).agg(n=("p", "size"), predicted=("p", "mean"), observed=("y", "mean"))
    return DecisionCurve({"threshold": _THRESHOLDS, "model": model, "everyone": everyone}, thirds.reset_index())


def excerpts(study: Study) -> Excerpts | None:
    if "used" not in (info := study.samples.info):
        return None
    rows = [
        {"patient": patient, "state": used.state, "path": used.path, "given": used.given, **asdict(used.excerpt)}
        for patient, own in zip(info["patient"].fillna(""), info["used"], strict=True)
        for used in own
    ]
    return Excerpts(pd.DataFrame(rows), RULES)
