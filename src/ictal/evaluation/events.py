"""Detected seizures against annotated ones, by the SzCORE rules as timescoring implements them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import isnan

import numpy as np
from numpy.typing import ArrayLike
from timescoring.annotations import Annotation
from timescoring.scoring import EventScoring, SampleScoring

from ictal.evaluation.spans import DAY_S, as_spans, length, touches, united, without

RULES = EventScoring.Parameters()
_FS = 10  # timescoring's own resolution, in Hz


@dataclass(frozen=True)
class Counts:
    """Events, or seconds when scored by sample."""

    seizures: int = 0
    found: int = 0
    false: int = 0
    recorded_s: float = 0.0
    delays_s: tuple[float, ...] = ()

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(**{name: value + getattr(other, name) for name, value in vars(self).items()})

    def metrics(self) -> dict[str, float]:
        """NaN where undefined."""
        parts = {
            "sensitivity": (self.found, self.seizures),
            "precision": (self.found, self.found + self.false),
            "f1": (2 * self.found, self.found + self.false + self.seizures),
            "false_alarms_per_24h": (self.false, self.recorded_s / DAY_S),
        }
        return {metric: above / below if below else np.nan for metric, (above, below) in parts.items()}


def by_event(
    reference: ArrayLike, hypothesis: ArrayLike, end_s: float, recorded_s: float | None = None, doubtful: ArrayLike = ()
) -> Counts:
    """Score one recording, which ends at ``end_s`` and holds ``recorded_s`` of signal if it has gaps.

    A delay runs from a seizure's onset to the first moment detected within the tolerance, and is negative if
    that came early. ``doubtful`` time is not scored.
    """
    unscored = unscored_time(reference, doubtful, end_s)
    detections = without(within(hypothesis, end_s), unscored)
    scoring = EventScoring(_annotation(reference, end_s), _annotation(detections, end_s), RULES)
    seizures = as_spans(scoring.ref.events)
    reach = tolerated(seizures)
    hit = touches(reach, detections)
    first = detections[detections[:, 1].searchsorted(reach[hit, 0], "right"), 0]
    delays = np.maximum(first - seizures[hit, 0], -RULES.toleranceStart)
    scored_s = max((end_s if recorded_s is None else recorded_s) - length(unscored), 0)
    return Counts(scoring.refTrue, scoring.tp, scoring.fp, scored_s, tuple(delays.tolist()))


def unscored_time(reference: ArrayLike, doubtful: ArrayLike, end_s: float) -> np.ndarray:
    """Where a detection is neither true nor false: within the tolerance of doubtful time, and of no seizure."""
    return without(within(tolerated(within(doubtful, end_s)), end_s), united(tolerated(within(reference, end_s))))


def by_sample(reference: ArrayLike, hypothesis: ArrayLike, end_s: float) -> Counts:
    """Score one recording second by second."""
    scoring = SampleScoring(_annotation(reference, end_s), _annotation(hypothesis, end_s))
    return Counts(int(scoring.refTrue), int(scoring.tp), int(scoring.fp), end_s)


def quickly_by_event(reference: np.ndarray, hypothesis: np.ndarray, begins: np.ndarray) -> np.ndarray:
    """The counts of ``by_event`` without a mask of every tenth of a second, for trying many thresholds.

    Patients lie far apart on one axis, each from one of ``begins``. A row holds one's seizures, found and false.
    """
    seizures, detections = _as_scored(reference), _as_scored(hypothesis)
    reach = tolerated(seizures)
    hit = touches(reach, united(detections))
    false = ~touches(detections, united(reach[hit]))
    owners = (begins.searchsorted(events[:, 0], "right") - 1 for events in (seizures, seizures[hit], detections[false]))
    return np.column_stack([np.bincount(own, minlength=len(begins)) for own in owners])


def total(counts: Iterable[Counts]) -> Counts:
    return sum(counts, Counts())


def averaged(patients: Sequence[Counts]) -> dict[str, float]:
    """SzCORE's summary: each metric's mean over the patients for whom it is defined."""
    each = [own.metrics() for own in patients]
    defined = {metric: [own[metric] for own in each if not isnan(own[metric])] for metric in Counts().metrics()}
    return {metric: sum(values) / len(values) if values else np.nan for metric, values in defined.items()}


def within(events: ArrayLike, end_s: float) -> np.ndarray:
    """Sorted, united and cut to the recording. timescoring miscounts any other list, in silence."""
    spans = united(events)
    return np.clip(spans[(spans[:, 0] < end_s) & ((spans[:, 1] > 0) | (spans[:, 0] >= 0))], 0, end_s)


def _annotation(events: ArrayLike, end_s: float) -> Annotation:
    return Annotation([tuple(span) for span in within(events, end_s).tolist()], _FS, max(round(end_s * _FS), _FS))


def tolerated(seizures: np.ndarray) -> np.ndarray:
    return seizures + np.array([-RULES.toleranceStart, RULES.toleranceEnd])


def _as_scored(events: np.ndarray) -> np.ndarray:
    """Near events merged, then long ones split."""
    merged, longest = united(events, RULES.minDurationBetweenEvents), RULES.maxEventDuration
    pieces = np.maximum(np.ceil((merged[:, 1] - merged[:, 0]) / longest), 1).astype(int)
    starts, ends = merged.repeat(pieces, axis=0).T
    starts = starts + longest * (np.arange(len(starts)) - (np.cumsum(pieces) - pieces).repeat(pieces))
    return np.column_stack([starts, np.minimum(starts + longest, ends)])
