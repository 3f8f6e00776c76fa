"""``ictal.score``: anyone's detections against anyone's annotations, by the SzCORE rules."""

import os
from collections import defaultdict
from dataclasses import asdict, replace
from pathlib import Path
from statistics import median
from typing import Any

from ictal.cohorts.marked import Marked, paired, read_marked
from ictal.errors import IctalError, listed
from ictal.evaluation.events import Counts, averaged, by_event, by_sample, total, within
from ictal.evaluation.spans import length, without
from ictal.findings import Finding
from ictal.settings import make_settings
from ictal.settings.reading import ReadingSettings

LONGEST_S = 100 * 86_400


def score(
    reference: str | os.PathLike[str],
    hypothesis: str | os.PathLike[str],
    *,
    note_readings: str | Path | None = None,
) -> dict[str, Any]:
    """Score the seizures that ``hypothesis`` marks against those of ``reference``.

    Each is an ``events.tsv``, a folder of them, a table of several recordings' events, or an annotated cohort.
    The result has ``event`` and ``sample`` (second by second) for the whole, the same under ``patients`` for
    each, and ``findings``. Counts are summed per patient and metrics averaged over patients. What is undefined
    is None. Time that the reference leaves doubtful is not scored. ``note_readings`` is the setting of that name.
    """
    settings = make_settings(note_readings=note_readings).of(ReadingSettings)
    pairs, findings = paired(read_marked(reference, settings), read_marked(hypothesis, settings, detections=True))
    events, samples = defaultdict[str, Counts](Counts), defaultdict[str, Counts](Counts)
    unequal, beyond = [], []
    for true, found in pairs:
        end_s = _duration(true, found)
        if found.end_s and abs(found.end_s - end_s) > 1:
            unequal.append(f"{true.where} ({end_s:g} against {found.end_s:g} s)")
        beyond += [one.where for one in (true, found) if not all(len(within(span, end_s)) for span in one.seizures)]
        patient = true.patient or found.patient or "all"
        by_events, by_samples = _counts(true, found, end_s)
        events[patient] += by_events
        samples[patient] += by_samples
    if len(pairs) > 1 and "all" in events:
        message = "Recordings that name no patient were scored as one, `all`. A column `patient` keeps them apart."
        findings.append(Finding("no_patients", message))
    if doubted := [true.where for true, _ in pairs if true.doubtful]:
        findings.append(
            Finding("doubtful", f"Time that may or may not be a seizure was not scored: {listed(doubted)}.")
        )
    if others := [f"{one.where}, row {listed(one.others, 3)}" for pair in pairs for one in pair if one.others]:
        message = f"Left out, because their type is neither a seizure (sz) nor background (bckg): {listed(others, 4)}."
        findings.append(Finding("excluded", message, serious=True))
    if unequal:
        findings.append(Finding("repaired", f"The durations differ, and the reference's were used: {listed(unequal)}."))
    if beyond:
        findings.append(Finding("excluded", f"Events outside the recording were left out of {listed(beyond)}."))
    return {
        **_levels(list(events.values()), list(samples.values())),
        "recordings": len(pairs),
        "patients": {name: _levels([events[name]], [samples[name]]) for name in sorted(events)},
        "findings": [asdict(finding) for finding in findings],
    }


def _counts(true: Marked, found: Marked, end_s: float) -> tuple[Counts, Counts]:
    """By event and by second. A detection in doubtful time, or within its tolerance, is neither true nor false."""
    seizures, doubtful, detections = (within(spans, end_s) for spans in (true.seizures, true.doubtful, found.seizures))
    events = by_event(seizures, detections, end_s, true.recorded_s, doubtful)
    samples = by_sample(seizures, without(detections, doubtful), end_s)
    return (
        events,
        replace(samples, recorded_s=end_s - length(doubtful)),
    )


def _duration(true: Marked, found: Marked) -> float:
    end_s = true.end_s or found.end_s
    if end_s is None or not 0 < end_s <= LONGEST_S:
        problem = "gives no length for the recording" if end_s is None else f"gives the recording {end_s:g} s"
        raise IctalError(
            f"{true.where if true.end_s or not found.end_s else found.where} {problem}. False alarms are counted per "
            f"day, so give its seconds, up to {LONGEST_S // 86_400} days, in a column recordingDuration."
        )
    return end_s


def _levels(events: list[Counts], samples: list[Counts]) -> dict[str, dict[str, Any]]:
    def summary(patients: list[Counts]) -> dict[str, Any]:
        metrics = {metric: value if value == value else None for metric, value in averaged(patients).items()}
        summed = total(patients)
        return metrics | {"reference": summed.seizures, "true_positives": summed.found, "false_positives": summed.false}

    summed = total(events)
    timing = {"delay_s": median(summed.delays_s) if summed.delays_s else None, "hours": summed.recorded_s / 3600}
    return {"event": summary(events) | timing, "sample": summary(samples)}
