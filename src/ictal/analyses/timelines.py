"""Each patient's held-out risk over time, reduced to what a strip of a chart can show."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ictal.cohorts.timeline import Timeline
from ictal.evaluation.predictions import Predictions
from ictal.evaluation.spans import united
from ictal.inputs.timelines import spans_of

MOST_STRIPS = 40
_POINTS = 400


@dataclass(frozen=True)
class Strip:
    """Times are in ``hours`` or else minutes, long gaps shortened. ``risk`` is log10 odds over the threshold."""

    patient: str
    hours: bool
    end: float
    x: np.ndarray
    risk: np.ndarray
    low: float
    high: float
    gaps: np.ndarray
    withheld: np.ndarray
    seizures: np.ndarray
    moments: dict[str, np.ndarray]


def strips(
    held_out: Predictions,
    lines: list[Timeline],
    window_s: float,
    moments: dict[int, dict[str, np.ndarray]],
    errors: dict[int, int],
) -> list[Strip]:
    """For the timelines with the most ``errors``. ``moments`` are each one's times to mark, by kind."""
    rows = held_out.info.groupby("timeline").indices
    shown = sorted(sorted(errors, key=errors.__getitem__, reverse=True)[:MOST_STRIPS])
    return [_strip(lines[number], held_out.take(rows[number]), window_s, moments[number]) for number in shown]


def _strip(line: Timeline, own: Predictions, window_s: float, moments: dict[str, np.ndarray]) -> Strip:
    own = own.take(np.argsort(own.info["time"].to_numpy(), kind="stable"))
    stretches = united(line.recorded, gap_s=max(2.0, np.diff(line.recorded).sum() / 2000))
    place, hours = _axis(stretches)
    times, odds = own.info["time"].to_numpy(), np.log10(np.maximum(own.p, 1e-12) / np.maximum(own.cutoffs, 1e-12))
    x, risk = _outline(place(times), odds[:, 1] - odds[:, 0], stretches[:, 0].searchsorted(times))
    drawn, end = np.append(risk[np.isfinite(risk)], 0), float(place(stretches[-1, 1]))
    seizures = line.seizures[(line.seizures[:, 1] >= 0) & (line.seizures[:, 0] <= stretches[-1, 1])]
    return Strip(
        patient=line.name,
        hours=hours,
        end=end,
        x=x.round(4),
        risk=risk.round(2),
        low=min(np.quantile(drawn, 0.01), -0.5),
        high=max(drawn.max(), 0.5),
        gaps=place(np.column_stack([stretches[:-1, 1], stretches[1:, 0]])),
        withheld=united(place(spans_of(own.info, window_s)[own.predicted < 0]), end / _POINTS),
        seizures=place(seizures),
        moments={kind: place(own_times) for kind, own_times in moments.items()},
    )


def _axis(stretches: np.ndarray) -> tuple[Callable[[np.ndarray], np.ndarray], bool]:
    """From a patient's clock to the chart's, on which no gap outgrows a twentieth of the recorded time."""
    steps = np.diff(stretches.ravel())
    recorded = steps[::2].sum()
    steps[1::2] = np.minimum(steps[1::2], recorded / max(20, 2 * len(stretches)))
    hours = bool(recorded > 2.5 * 3600)
    drawn = np.concatenate([[0], np.cumsum(steps)]) / (3600 if hours else 60)
    return lambda times: np.interp(times, stretches.ravel(), drawn).round(4), hours


def _outline(x: np.ndarray, y: np.ndarray, stretch: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The highest value in each of a few hundred bins, so that no alarm loses its peak; NaN at each gap."""
    bins = (x * _POINTS / max(x[-1], 1e-9)).astype(int)
    firsts = np.flatnonzero(np.concatenate([[True], (np.diff(bins) > 0) | (np.diff(stretch) > 0)]))
    breaks = np.flatnonzero(np.diff(stretch[firsts])) + 1
    return np.insert(x[firsts], breaks, np.nan), np.insert(np.fmax.reduceat(y, firsts), breaks, np.nan)
