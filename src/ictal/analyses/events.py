"""Held-out detections by the SzCORE rules: seizures found, false alarms a day, and the delay."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ictal.analyses import Analysis
from ictal.analyses.curves import Curve
from ictal.analyses.timelines import Strip, strips
from ictal.cohorts import Cohort
from ictal.cohorts.timeline import Timeline, places, timelines
from ictal.decisions.events import Events
from ictal.evaluation.events import RULES, Counts, averaged, by_event, tolerated, total, unscored_time, within
from ictal.evaluation.predictions import Predictions
from ictal.evaluation.spans import DAY_S, as_spans, touches, united, without
from ictal.evaluation.timelines import in_order
from ictal.evaluation.uncertainty import Score, as_score, rate_score, share_score
from ictal.inputs.base import recordings_of
from ictal.studies.study import Study


@dataclass(frozen=True)
class Detections(Analysis):
    """``events`` are those of every model and honest split; the rest is the headline's.

    ``always_on`` is what a detector scores that calls everything a seizure.
    """

    name = "events"
    published = ("events", "always_on")
    events: pd.DataFrame
    summed: Counts
    always_on: Counts
    patients: pd.DataFrame
    background_h: float
    learned_from: int
    smoothing_s: float
    untuned: bool
    unordered: bool
    curve: Curve
    strips: list[Strip]


def szcore_events(study: Study) -> Detections:
    rule, lines = study.learner.decision, timelines(study.cohort)
    assert isinstance(rule, Events)
    tested = [held_out.of_repeat() for held_out in study.predictions if held_out.split != "random"]
    found = [_detections(held_out, rule, study.cohort, lines) for held_out in tested]
    held_out, (counts, events) = tested[0], found[0]
    labelled, always_on = held_out.labelled(), replace(held_out, p=0 * held_out.p + np.array([0, 1]))
    sweep = rule.sweep(labelled.info, labelled.p[:, 1], labelled.y == 1)
    # Below the threshold with the most false alarms they merge into fewer, longer ones, which is no gain.
    sweep = sweep.loc[sweep["false_alarms_per_24h"].idxmax() :]
    moments = {
        number: {
            kind: events["time"][events["timeline"].eq(number) & events["kind"].eq(kind)].to_numpy(float)
            for kind in ("true", "false")
        }
        for number in counts
    }
    errors = {number: own.false + own.seizures - own.found for number, own in counts.items()}
    return Detections(
        events=pd.concat([table for _, table in found]).drop(columns=["timeline", "time"]),
        summed=total(counts.values()),
        always_on=total(_detections(always_on, rule, study.cohort, lines)[0].values()),
        patients=pd.DataFrame(
            {"patient": lines[number].name, **vars(own), **own.metrics(), "delays_s": _median(own.delays_s)}
            for number, own in counts.items()
        ),
        background_h=np.count_nonzero(held_out.y == 0) * rule.window_s / 3600,
        learned_from=study.samples.learnable.sum(),
        smoothing_s=rule.smoothing_s,
        untuned=any(isinstance(one, Events) and not one.is_tuned for one in held_out.decisions),
        unordered=any(line.problem for line in lines),
        curve=Curve.through(sweep["false_alarms_per_24h"], sweep["sensitivity"]),
        strips=strips(held_out, lines, rule.window_s, moments, errors),
        scores=[
            score for own, (each, _) in zip(tested, found, strict=True) for score in _scores(own, list(each.values()))
        ],
    )


def _detections(
    held_out: Predictions, rule: Events, cohort: Cohort, lines: list[Timeline]
) -> tuple[dict[int, Counts], pd.DataFrame]:
    """Score each tested recording, or the part of it that was tested, and sum by timeline.

    Time with nothing to judge is not recorded time, but a seizure in it is missed.
    """
    info, (timeline, offset) = held_out.info, places(lines)
    starts, files, counts, events = (
        info["start"].to_numpy(),
        info["row"].to_numpy(),
        defaultdict[int, Counts](Counts),
        [],
    )
    for rows in in_order(info, "row"):
        row, predicted = files[rows[0]], held_out.predicted[rows]
        recording, number = recordings_of(cohort)[row], int(timeline[row])
        skipped_s, end_s = starts[rows[0]], recording.segments[-1][1]
        seizures = within(as_spans((cohort.seizures or ())[row] or ()) - skipped_s, end_s - skipped_s)
        doubtful, spans = (
            lines[number].doubtful - offset[row] - skipped_s,
            rule.events(starts[rows[predicted == 1]]) - skipped_s,
        )
        judged_s = np.diff(np.maximum(recording.segments, skipped_s)).sum() - (predicted < 0).sum() * rule.window_s
        counts[number] += by_event(seizures, spans, end_s - skipped_s, float(judged_s), doubtful)
        spans = without(spans, unscored_time(seizures, doubtful, end_s - skipped_s))
        spans, reach = (
            united(spans, RULES.minDurationBetweenEvents) + skipped_s,
            united(tolerated(seizures)) + skipped_s,
        )
        names = held_out.model, held_out.split, *info[["patient", "recording"]].iloc[rows[0]], number
        for (start, end), true in zip(spans.tolist(), touches(spans, reach), strict=True):
            events.append((*names, start + offset[row], start, end - start, "true" if true else "false"))
    columns = ["model", "split", "patient", "recording", "timeline", "time", "onset", "duration", "kind"]
    return dict(sorted(counts.items())), pd.DataFrame(events, columns=columns)


def _scores(held_out: Predictions, patients: list[Counts]) -> list[Score]:
    found, summed = [], total(patients)
    trials = {"sensitivity": summed.seizures, "precision": summed.found + summed.false}
    for metric in averaged(patients):
        values = np.array([own.metrics()[metric] for own in patients])
        parts = np.column_stack([values, np.isfinite(values)])
        if metric == "false_alarms_per_24h":
            found.append(rate_score(held_out, "event", metric, parts, summed.false, summed.recorded_s / DAY_S))
        else:
            found.append(
                share_score(held_out, "event", metric, parts, trials.get(metric, summed.seizures + summed.false))
            )
    return [*found, as_score(held_out, "event", "delay_s", _median(summed.delays_s))]


def _median(delays_s: tuple[float, ...]) -> float:
    return float(np.median(delays_s)) if delays_s else np.nan
