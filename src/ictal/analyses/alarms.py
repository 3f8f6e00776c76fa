"""What a clinic asks of a forecast: how many seizures are caught, at how many false alarms, and is that luck?"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ictal.analyses import Analysis
from ictal.analyses.timelines import Strip, strips
from ictal.cohorts.timeline import timelines
from ictal.decisions.alarms import Alarms, Monitoring
from ictal.evaluation import alarms as scoring
from ictal.evaluation.intervals import Estimate
from ictal.evaluation.predictions import Predictions, cross_validate
from ictal.evaluation.timelines import evenly_chosen, in_order, time_split
from ictal.evaluation.uncertainty import as_score, rate_score, share_score
from ictal.inputs.timelines import TimelineInput
from ictal.settings.tasks import ForecastSettings
from ictal.studies.study import Study
from ictal.studies.verdict import Evidence

OWN_WINDOWS = 2000  # of each class, for one patient's model


@dataclass(frozen=True)
class AlarmResults(Analysis):
    """One model's held-out alarms under one ``split``. ``curve`` has the cohort's metrics at each threshold."""

    name = "alarms"
    published = ("alarms",)
    split: str
    alarms: pd.DataFrame
    patients: pd.DataFrame
    curve: pd.DataFrame
    strips: list[Strip]
    untuned: bool
    learned_from: int
    rule: dict[str, float]


@dataclass(frozen=True)
class OwnPast(Analysis):
    """One model per patient, trained anew after each seizure. There is no ``result`` where seizures are too few."""

    name = "own_past"
    published = ("alarms",)
    alarms: pd.DataFrame
    result: AlarmResults | None = None
    auc: Estimate | None = None
    verdict: str | None = None


def alarms(study: Study) -> AlarmResults:
    """The headline's, with the alarms and scores of every other model and honest split."""
    found = [_alarm_results(study, study.honest, study.evidence)]
    splits = {split.name: split for split in study.splits if split.name != "random"}
    for other in (held_out for held_out in study.predictions[1:] if held_out.split in splits):
        found.append(_alarm_results(study, other, study.weighed(other, splits[other.split])))
    return replace(
        found[0], alarms=pd.concat([one.alarms for one in found]), scores=[s for one in found for s in one.scores]
    )


def own_past(study: Study) -> OwnPast | None:
    forecast, info = study.settings.of(ForecastSettings), study.samples.info
    if not forecast.own_past or study.honest.split != "patient":
        return None
    train = np.zeros(len(info), dtype=bool)
    for rows in in_order(info):  # alone, a patient need not share the training windows with the others
        train[rows] = evenly_chosen(info.iloc[rows], min(forecast.training_windows or OWN_WINDOWS, OWN_WINDOWS))
    samples = study.samples.with_info(train=train)
    if (split := time_split(samples)) is None:
        return OwnPast(pd.DataFrame())
    held_out = cross_validate(study.learner, samples, split, groups=info["cycle"])
    evidence = study.weighed(held_out, split)
    result = _alarm_results(study, held_out, evidence)
    found = result.alarms, result, evidence.deciding, evidence.verdict
    return OwnPast(*found, predictions=[held_out], scores=result.scores)


def _alarm_results(study: Study, held_out: Predictions, evidence: Evidence) -> AlarmResults:
    held_out, rule, lines = held_out.of_repeat(), study.learner.decision, timelines(study.cohort)
    assert isinstance(rule, Alarms) and isinstance(study.input, TimelineInput)
    monitoring, high = Monitoring(rule, held_out.info, held_out.y), held_out.predicted == 1
    tallies, times = monitoring.tallies(high), held_out.info["time"].to_numpy()
    kinds = [np.select([own.true, own.false], ["true", "false"], "other") for own in tallies]
    sounded = monitoring.alarms(high)
    moments = {
        number: {kind: times[rows[own == kind]] for kind in ("true", "false", "other")}
        for number, rows, own in zip(monitoring.timelines, sounded, kinds, strict=True)
    }
    patients = pd.DataFrame(
        {
            "patient": lines[number].name,
            "recorded_h": own.recorded_s / 3600,
            "warned_h": own.warned_s / 3600,
            "seizures": len(own.caught),
            "caught": own.caught.sum(),
            "false": own.false.sum(),
            "other": (~own.true & ~own.false).sum(),
            "by_luck": own.by_luck,
        }
        for number, own in zip(monitoring.timelines, tallies, strict=True)
    )
    errors = dict(zip(monitoring.timelines, patients["false"] + patients["seizures"] - patients["caught"], strict=True))
    totals, sums = scoring.totals(tallies), patients.sum(numeric_only=True)
    rates, warnings = totals.pop("false_alarms_per_hour"), 3600 * sums["recorded_h"] / rule.occurrence_s
    scores = [rate_score(held_out, "alarm", "false_alarms_per_hour", rates, sums["false"], sums["recorded_h"])]
    for name, parts in totals.items():
        trials = sums["seizures"] if name == "sensitivity" else warnings
        scores.append(share_score(held_out, "alarm", name, parts, trials))
    scores.append(as_score(held_out, "alarm", "p_chance", evidence.p_of_alarms(scoring.p_chance(tallies)) or np.nan))
    listing = held_out.info[["patient", "recording", "start"]].iloc[np.concatenate(sounded)]
    return AlarmResults(
        split=held_out.split,
        alarms=listing.assign(model=held_out.model, split=held_out.split, kind=np.concatenate(kinds)),
        patients=patients,
        curve=monitoring.sweep(held_out.p[:, 1]).round(4).sort_values(["false_alarms_per_hour", "sensitivity"]),
        strips=strips(held_out, lines, study.input.window_s, moments, errors),
        untuned=any(isinstance(one, Alarms) and not one.is_tuned for one in held_out.decisions),
        learned_from=study.samples.learnable.sum(),
        rule=study.settings.of(ForecastSettings).model_dump() | rule.chosen(),
        scores=scores,
    )
