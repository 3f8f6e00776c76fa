"""What a reader decided in the viewer, and the labels that follow from it.

The file is a log with one step to a line, and is only ever added to. So a crash costs no saved step, and two tabs or
two servers cannot overwrite each other.
"""

import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
import platformdirs
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ictal.cohorts.cohort import Cohort
from ictal.cohorts.marks import as_seizures
from ictal.eeg import Recording
from ictal.errors import IctalError, counted
from ictal.evaluation.spans import as_spans, length, touches, united, without
from ictal.findings import Finding

SEIZURE = "seizure"
_ENDING = ".review.jsonl"


class Step(BaseModel):
    """``target`` is the event, or for ``undo`` the step. The span makes the event if it is new, or ``move``s it.

    A verdict leaves a known event's span alone, so one given in a stale tab takes back nothing done in another.
    """

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, str_max_length=200)
    format: Literal[1] = 1
    id: str = Field(min_length=1)
    action: Literal["accept", "reject", "doubt", "move", "remove", "read", "unread", "undo"]
    target: str = ""
    start_s: float = 0
    end_s: float = 0
    kind: str = Field(SEIZURE, pattern=r"^[^\x00-\x1f]+$")
    suggested: bool = False  # by a model
    recording: str = ""


@dataclass(frozen=True)
class Event:
    """``verdict`` is ``accept``, ``reject``, ``doubt``, or empty for a suggestion that was only moved."""

    id: str
    kind: str
    start_s: float
    end_s: float
    suggested: bool
    verdict: str = ""


@dataclass(frozen=True)
class Review:
    """``read`` was declared fully read. ``last`` is the step to undo next; ``damaged`` counts lines that are none."""

    events: tuple[Event, ...]
    read: np.ndarray
    last: Step | None
    damaged: int

    @classmethod
    def of(cls, steps: list[Step], damaged: int = 0) -> Self:
        undone = {step.target for step in steps if step.action == "undo"}
        standing = list({step.id: step for step in steps if step.action != "undo" and step.id not in undone}.values())
        events: dict[str, Event] = {}
        read = as_spans(())
        for step in standing:
            span = as_spans((step.start_s, step.end_s))
            event = events.get(step.target) or Event(step.target, step.kind, step.start_s, step.end_s, step.suggested)
            if step.action == "read":
                read = united([*read, *span])
            elif step.action == "unread":
                read = without(read, span)
            elif step.action == "remove":
                events.pop(step.target, None)
            elif step.action == "move":
                events[step.target] = replace(event, start_s=step.start_s, end_s=step.end_s)
            else:
                events[step.target] = replace(event, verdict=step.action)
        ordered = tuple(sorted(events.values(), key=lambda event: event.start_s))
        return cls(ordered, read, standing[-1] if standing else None, damaged)

    def spans(self, *verdicts: str) -> np.ndarray:
        """The time of the seizures with one of these verdicts. An accepted alarm or minute is no seizure."""
        return united([(e.start_s, e.end_s) for e in self.events if e.kind == SEIZURE and e.verdict in verdicts])

    @property
    def seizures(self) -> np.ndarray:
        return self.spans("accept")

    @property
    def doubted(self) -> np.ndarray:
        return without(self.spans("doubt", ""), self.seizures)

    def unread(self, recording: Recording) -> np.ndarray:
        """Recorded time that is nothing else: not read, not a seizure and not doubted."""
        rest = without(united(recording.segments), united([*self.read, *self.seizures, *self.doubted]))
        return rest[rest[:, 1] - rest[:, 0] >= 0.01]


class ReviewFile:
    """Beside the recording or, where that folder is read-only, in the user's data folder."""

    def __init__(self, recording: Recording) -> None:
        self.recording = recording
        beside = recording.path.with_name(recording.path.name + _ENDING)
        key = hashlib.sha256(os.fsencode(recording.path.resolve())).hexdigest()[:16]
        apart = platformdirs.user_data_path("ictal") / "reviews" / key / beside.name
        writable = beside if os.access(beside.parent, os.W_OK) else apart
        self.path = next((path for path in (beside, apart) if path.exists()), writable)

    def read(self) -> Review:
        lines = [line for line in self.path.read_bytes().splitlines() if line.strip()] if self.path.exists() else []
        steps = []
        for line in lines:
            with suppress(ValidationError):  # cut short by a crash, and so never reported as saved
                steps.append(Step.model_validate_json(line))
        if steps and {step.recording for step in steps} != {self._signature()}:
            raise IctalError(
                f"{self.path.name} is the review of another recording that was called {self.recording.path.name}. "
                "Move it to that recording, or rename it."
            )
        return Review.of(steps, len(lines) - len(steps))

    def add(self, step: Step) -> Review:
        """On disk by the time that this returns."""
        end_s = self.recording.segments[-1][1]
        if step.action != "undo" and not 0 <= step.start_s < step.end_s <= end_s + 0.01:
            raise IctalError(f"{step.start_s:g} to {step.end_s:g} s is no span within the recording's {end_s:g} s.")
        self.read()
        line = step.model_copy(update={"recording": self._signature()}).model_dump_json()
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("ab") as file:
            file.write(f"\n{line}".encode())  # a line that a crash cut short ends here
            file.flush()
            os.fsync(file.fileno())
        return self.read()

    def _signature(self) -> str:
        """The ups and downs of some samples: the same after the header is anonymised, and unlike any other EEG's."""
        contents = self.recording.contents
        assert contents is not None
        sfreq = max(signal.sfreq for signal in contents.signals)
        rows = [row for row, signal in enumerate(contents.signals) if signal.sfreq == sfreq][:8]
        count = int(sum(end - start for start, end in contents.segments) * sfreq)
        samples = contents.source.read(count // 2, min(count // 2 + 256, count), rows)
        return hashlib.sha256((samples[:, 1:] > samples[:, :-1]).tobytes()).hexdigest()[:16]


def with_reviews(cohort: Cohort) -> Cohort:
    """Take seizures from the recordings' reviews. In those recordings, only time that was read is background.

    A seizure that was known before stays one where nobody has read. One that the reader passed over becomes doubtful.
    """
    seizures, doubtful = list(cohort.seizures or ()), list(cohort.doubtful or ())
    reviews, unread_s = [], 0.0
    for row, recording in enumerate(cohort.recordings or ()):
        if (review := ReviewFile(recording).read()).last is None:
            continue
        reviews.append(review)
        known = as_spans(seizures[row] or ())
        seen = touches(known, united([*review.read, *review.spans("accept", "reject", "doubt")]))
        disputed = known[seen & ~touches(known, review.seizures)]
        unread = review.unread(recording)
        seizures[row] = as_seizures([*review.seizures, *known[~seen]])
        doubtful[row] = as_seizures([*review.doubted, *disputed, *unread])
        unread_s += length(unread)
    if not reviews:
        return cohort.noting(Finding("reviews", "Reviews were asked for, and no recording of this cohort has one."))
    accepted = [e for review in reviews for e in review.events if e.kind == SEIZURE and e.verdict == "accept"]
    message = (
        f"The labels of {counted(len(reviews), 'recording')} come from reviews in Ictal's viewer. Of "
        f"{counted(len(accepted), 'seizure')} accepted there, {sum(e.suggested for e in accepted):,} began as a "
        "model's suggestions. A reader finds what a model points at more easily than what it misses, so scores on such "
        f"labels may be too high. {unread_s / 3600:.3g} h were not declared fully read, and belong to neither class."
    )
    finding = Finding("reviews", message, serious=any(e.suggested for review in reviews for e in review.events))
    return replace(cohort, seizures=tuple(seizures), doubtful=tuple(doubtful)).noting(finding)
