"""Scores that count alarms or events, and the picture of each patient's timeline."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from ictal.cohorts.timeline import Timeline
from ictal.errors import counted
from ictal.evaluation.predictions import Predictions
from ictal.evaluation.samples import Samples
from ictal.evaluation.spans import united
from ictal.evaluation.uncertainty import Score, interval
from ictal.findings import Finding
from ictal.runs.sections import Chart, Mark, Section, line, points, spans
from ictal.tasks.timeline.protocols import in_order

MOST_TIMELINES = 40
_POINTS = 400


@dataclass(frozen=True)
class Moments:
    """Times to mark above a timeline."""

    label: str
    color: str
    times: np.ndarray


def ratio_score(held_out: Predictions, target: str, level: str, metric: str, parts: np.ndarray) -> Score:
    """A ratio of sums, from each patient's (numerator, denominator), with the jackknife interval over patients."""
    parts = parts[parts[:, 1] > 0]
    numbers = [np.nan] * 3
    if len(parts):
        sums = parts.sum(axis=0)
        numbers[0] = value = sums[0] / sums[1]
        if (n := len(parts)) > 1:
            without = (sums[0] - parts[:, 0]) / (sums[1] - parts[:, 1])
            variance = (1 if held_out.split == "holdout" else 2) * (n - 1) * without.var()
            if "_per_" not in metric:
                numbers[1:] = interval(value, variance, n, n)
            elif value > 0:  # a rate has no upper limit, so its interval is symmetric in the logarithm
                numbers[1:] = value * np.exp(np.array([-1, 1]) * stdtrit(n - 1, 0.975) * np.sqrt(variance) / value)
    defined = (float(number) if np.isfinite(number) else None for number in numbers)
    return Score(target, held_out.model, held_out.split, level, metric, *defined)


def training_sentence(samples: Samples) -> str:
    count = counted(int(samples.learnable.sum()), "window")
    return f"Models learned from up to {count}, spread evenly over patients and time."


def untuned_findings(held_out: Predictions) -> list[Finding]:
    if "tuned" not in held_out.info or held_out.info["tuned"].all():
        return []
    message = (
        "A threshold is chosen on training data that the model has not seen. In some folds there were too few "
        "patients or seizures for that, and a fixed threshold stood in. Add patients with seizures."
    )
    return [Finding("threshold_not_tuned", message)]


def timeline_section(
    title: str, text: str, held_out: Predictions, lines: list[Timeline], moments: dict[int, list[Moments]]
) -> Section:
    """A strip for each patient, in the order of ``moments``, which holds each timeline's marks by its number."""
    numbers = held_out.info["timeline"].to_numpy()
    rows = {int(numbers[own[0]]): own for own in in_order(held_out.info)}
    shown = sorted(list(moments)[:MOST_TIMELINES])
    charts = [_strip(lines[number], held_out.take(rows[number]), moments[number]) for number in shown]
    text += " A risk of 0 is the threshold, and each step up is ten times the odds. Long gaps are shortened."
    if len(moments) > len(shown):
        text += f" Of {counted(len(moments), 'patient')}, the {len(shown)} with the most errors are drawn."
    return Section(title, [text], charts)


def _strip(timeline: Timeline, own: Predictions, moments: list[Moments]) -> Chart:
    stretches = united(timeline.recorded, gap_s=max(2.0, np.diff(timeline.recorded).sum() / 2000))
    place, unit = _axis(stretches)
    times = own.info["time"].to_numpy()
    odds = np.log10(np.maximum(own.p, 1e-12) / np.maximum(own.cutoffs, 1e-12))
    x, y = _outline(place(times), odds[:, 1] - odds[:, 0], stretches[:, 0].searchsorted(times))
    low, high = min(np.nanquantile(y, 0.01), -0.5), max(np.nanmax(y), 0.5)
    top, end = high + 0.15 * (high - low), float(place(stretches[-1, 1]))
    seizures = timeline.seizures[(timeline.seizures[:, 1] >= 0) & (timeline.seizures[:, 0] <= stretches[-1, 1])]
    starts, ends = place(seizures).T
    marks: list[Mark] = [
        spans(place(stretches[:-1, 1]), place(stretches[1:, 0]), "gap"),
        spans(starts, np.maximum(ends, starts + end / 300), "seizure", "alert"),
        line(x.round(4), y.round(2), "risk"),
        line([0, end], [0, 0], "threshold", "muted", dashed=True),
        *(points(place(m.times), np.full(len(m.times), top), m.label, m.color, "v") for m in moments if len(m.times)),
    ]
    ranges = (0.0, end), (float(low - 0.05 * (high - low)), float(top + 0.12 * (high - low)))
    return Chart(timeline.name, marks, unit, "Risk", *ranges, size="strip")


def _axis(stretches: np.ndarray) -> tuple[Callable[[np.ndarray], np.ndarray], str]:
    """From a patient's clock to the chart's, on which no gap outgrows a twentieth of the recorded time."""
    steps = np.diff(stretches.ravel())
    recorded = steps[::2].sum()
    steps[1::2] = np.minimum(steps[1::2], recorded / max(20, 2 * len(stretches)))
    seconds, unit = (3600, "Hours") if recorded > 2.5 * 3600 else (60, "Minutes")
    drawn = np.concatenate([[0], np.cumsum(steps)]) / seconds
    return lambda times: np.interp(times, stretches.ravel(), drawn).round(4), unit


def _outline(x: np.ndarray, y: np.ndarray, stretch: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The highest value in each of a few hundred bins, so that no alarm loses its peak; NaN at each gap."""
    bins = (x * _POINTS / max(x[-1], 1e-9)).astype(int)
    firsts = np.flatnonzero(np.concatenate([[True], (np.diff(bins) > 0) | (np.diff(stretch) > 0)]))
    breaks = np.flatnonzero(np.diff(stretch[firsts])) + 1
    return np.insert(x[firsts], breaks, np.nan), np.insert(np.maximum.reduceat(y, firsts), breaks, np.nan)
