"""Held-out detections by the SzCORE rules: seizures found, false alarms a day, and the delay."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ictal.cohorts.timeline import Timeline, places, timelines
from ictal.errors import counted
from ictal.evaluation.events import RULES, Counts, averaged, by_event, total, within
from ictal.evaluation.predictions import Predictions
from ictal.evaluation.spans import touches, united
from ictal.evaluation.uncertainty import Score
from ictal.findings import Finding
from ictal.runs.sections import Chart, Section, Table, line, number, percent, points
from ictal.tasks.base import Extras
from ictal.tasks.detect.events import detections, sweep
from ictal.tasks.results import cell
from ictal.tasks.study import Study
from ictal.tasks.timeline.input import PooledWindows
from ictal.tasks.timeline.protocols import first_repeat, in_order
from ictal.tasks.timeline.results import Moments, ratio_score, timeline_section, training_sentence, untuned_findings

ENOUGH_BACKGROUND_H = 10  # one false alarm in less would already be over two a day


@dataclass
class Patient:
    counts: Counts = field(default_factory=Counts)
    events: list[dict[str, Any]] = field(default_factory=list)
    times: list[float] = field(default_factory=list)  # of the events, on the patient's clock


def event_results(study: Study, smoothing_s: float) -> Extras:
    assert isinstance(study.input, PooledWindows)
    lines, window_s = timelines(study.cohort), study.input.window_s
    held = {key: first_repeat(predictions) for key, predictions in study.predictions.items() if key[1] != "random"}
    patients = {key: _patients(held_out, study, lines, window_s) for key, held_out in held.items()}
    scores = {key: _scores(held[key], [own.counts for own in patients[key].values()]) for key in held}
    main = study.name, study.splits[0].name
    held_out, found = held[main], scores[main]
    summed = total(own.counts for own in patients[main].values())
    background_h = np.count_nonzero(held_out.y == 0) * window_s / 3600
    enough = background_h >= ENOUGH_BACKGROUND_H
    rate = f" ({number(found['false_alarms_per_24h'].value, 1)} a day for the average patient)" if enough else ""
    said = (
        f"By the SzCORE rules it found {summed.found} of {counted(summed.seizures, 'seizure')}, with "
        f"{counted(summed.false, 'false alarm')} in {summed.recorded_s / 3600:,.1f} h{rate}."
    )
    if (delay := found["delay_s"].value) is not None:
        said += f" The median delay from the onset to the start of the detection was {delay:.0f} s."
    rule = (
        f"The log-odds were averaged over {smoothing_s:g} s, and windows above the threshold made the events. The "
        "threshold was chosen inside the training data, for the best F1 by event and by window together. By the SzCORE "
        f"rules (timescoring), a detection counts from {RULES.toleranceStart:g} s before a seizure to "
        f"{RULES.toleranceEnd:g} s after it, events under {RULES.minDurationBetweenEvents:g} s apart are merged and "
        f"those over {RULES.maxEventDuration:g} s are split. Counts are summed per patient, "
        "and metrics averaged over patients."
    )
    findings = untuned_findings(held_out)
    if not enough:
        message = (
            f"Only {background_h:,.1f} h of EEG without seizures were tested. That is too little to tell how many "
            "false alarms a day to expect, and a threshold chosen on so little will raise many on long recordings."
        )
        if 3600 * background_h / held_out.info["row"].nunique() < RULES.maxEventDuration:
            message += " In files this short, nearly any detection lies close enough to a seizure to count."
        findings.append(Finding("little_background", message, serious=True))
    table = _table(patients[main], lines, found)
    sections = [
        Section("Seizures found and false alarms", [rule], [_curve(held_out, window_s, found)], [table]),
        _timelines(held_out, lines, patients[main]),
    ]
    return Extras(
        scores=[score for own in scores.values() for score in own.values()],
        findings=findings,
        summary=[said],
        sections=sections,
        methods=["A window was ictal if a seizure filled half of it.", training_sentence(study.samples), rule, said],
        details={"events": [event for key in held for own in patients[key].values() for event in own.events]},
    )


def _patients(held_out: Predictions, study: Study, lines: list[Timeline], window_s: float) -> dict[int, Patient]:
    """Score each tested recording, or the part of it that was tested, and sum by timeline."""
    cohort, info, (timeline, offset) = study.cohort, held_out.info, places(lines)
    starts, files, high = info["start"].to_numpy(), info["row"].to_numpy(), held_out.predicted == 1
    patients: dict[int, Patient] = {}
    for rows in in_order(info, "row"):
        row = files[rows[0]]
        recording, own = (cohort.recordings or ())[row], patients.setdefault(int(timeline[row]), Patient())
        skipped_s, end_s = starts[rows[0]], recording.segments[-1][1]
        seizures = within(np.array((cohort.seizures or ())[row]) - skipped_s, end_s - skipped_s)
        events = detections(starts[rows[high[rows]]], window_s)
        recorded_s = float(np.diff(np.maximum(recording.segments, skipped_s)).sum())
        own.counts += by_event(seizures, events - skipped_s, end_s - skipped_s, recorded_s)
        events = united(events, RULES.minDurationBetweenEvents)
        true = touches(events - skipped_s, united(seizures + np.array([-RULES.toleranceStart, RULES.toleranceEnd])))
        names = {"model": held_out.model, "split": held_out.split, **info[["patient", "recording"]].iloc[rows[0]]}
        own.times += (events[:, 0] + offset[row]).tolist()
        own.events += [
            {**names, "onset": start, "duration": end - start, "kind": "true" if hit else "false"}
            for (start, end), hit in zip(events.tolist(), true, strict=True)
        ]
    return dict(sorted(patients.items()))


def _scores(held_out: Predictions, patients: list[Counts]) -> dict[str, Score]:
    found = {}
    for metric in averaged(patients):
        values = np.array([own.metrics()[metric] for own in patients])
        found[metric] = ratio_score(held_out, "label", "event", metric, np.column_stack([values, np.isfinite(values)]))
    delays = total(patients).delays_s
    delay = float(np.median(delays)) if delays else None
    return found | {"delay_s": Score("label", held_out.model, held_out.split, "event", "delay_s", delay)}


def _table(patients: dict[int, Patient], lines: list[Timeline], found: dict[str, Score]) -> Table:
    columns = [
        "Patient",
        "Recorded, h",
        "Seizures found",
        "False alarms",
        "Per day",
        "Precision",
        "F1",
        "Median delay, s",
    ]
    rows = []
    for timeline, own in patients.items():
        counts, metrics = own.counts, own.counts.metrics()
        rows.append(
            [
                lines[timeline].name,
                number(counts.recorded_s / 3600),
                f"{counts.found} of {counts.seizures}",
                counts.false,
                number(metrics["false_alarms_per_24h"], 1),
                percent(metrics["precision"]),
                number(metrics["f1"]),
                number(float(np.median(counts.delays_s)) if counts.delays_s else None, 0),
            ]
        )
    caption = (
        f"Averaged over patients, with 95% intervals: sensitivity {cell(found['sensitivity'])}, precision "
        f"{cell(found['precision'])}, F1 {cell(found['f1'])}, false alarms a day "
        f"{cell(found['false_alarms_per_24h'])}. "
        "A negative delay is a detection that starts before the marked onset. The detector reviews finished "
        "recordings, so the delay is not that of a live alarm."
    )
    return Table(columns, rows, caption)


def _curve(held_out: Predictions, window_s: float, found: dict[str, Score]) -> Chart:
    labelled = held_out.labelled()
    curve = sweep(labelled.info, labelled.p[:, 1], window_s)
    rate, chosen = curve["false_alarms_per_24h"], found["false_alarms_per_24h"].value
    # Below the threshold with the most false alarms they merge into fewer, longer ones, which is no gain.
    shown = curve.loc[rate.idxmax() :].round(3)
    marks = [
        line(shown["false_alarms_per_24h"].to_numpy(), shown["sensitivity"].to_numpy(), "model"),
        points([chosen], [found["sensitivity"].value], "threshold from training", "alert"),
    ]
    caption = "The curve tries every threshold in hindsight. Only the dot is a fair estimate."
    widest = min(max(4 * (chosen or 0), 48), max(rate.max(), chosen or 0, 1))
    ranges = (-0.02 * widest, 1.02 * widest), (-0.02, 1.02)
    return Chart(
        "Sensitivity against false alarms", marks, "False alarms a day", "Seizures found", *ranges, "full", caption
    )


def _timelines(held_out: Predictions, lines: list[Timeline], patients: dict[int, Patient]) -> Section:
    def errors(timeline: int) -> int:
        counts = patients[timeline].counts
        return counts.false + counts.seizures - counts.found

    moments = {}
    for timeline in sorted(patients, key=errors, reverse=True):
        times = np.array(patients[timeline].times)
        true = np.array([event["kind"] == "true" for event in patients[timeline].events], dtype=bool)
        moments[timeline] = [Moments("detection", "good", times[true]), Moments("false alarm", "leaky", times[~true])]
    text = "No model had learned from the EEG that it judged here."
    if any(line.problem for line in lines):
        text += " Files without a usable start time follow in the order listed."
    return timeline_section("Each patient's timeline", text, held_out, lines, moments)
