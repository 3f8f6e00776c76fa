"""A model's answers on one recording, arranged for a reader: a risk over time, and where to look first."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ictal.api.run import load
from ictal.cohorts.reviews import SEIZURE
from ictal.decisions.alarms import Alarms
from ictal.decisions.events import Events
from ictal.errors import IctalError, choose
from ictal.evaluation.spans import as_spans, touches, united
from ictal.inputs.base import EegInput, recordings_of
from ictal.inputs.recordings import RecordingInput
from ictal.inputs.windows import WindowFeatures
from ictal.studies.reasons import minute_risks
from ictal.studies.why import NO_REASON, Question, explain, starts_of
from ictal.tasks import find_task

WHOLE = "recording"
_WEAKER_ODDS = 2.0 ** -np.arange(1, 9)  # times the threshold's
_MOST_WEAKER = 200


@dataclass(frozen=True)
class Candidate:
    """A span that the model points at, with its highest probability. It is ``flagged`` at the model's threshold."""

    id: str
    kind: str
    start_s: float
    end_s: float
    p: float
    flagged: bool


class Candidates:
    """From ``Run.predict``, so that the viewer and the table agree. Only the first target is shown."""

    def __init__(self, folder: Path, path: Path) -> None:
        run = load(folder)
        self.question = run.results.get("question") or find_task(run.results["task"]).question
        self.target = run.model.targets[0]
        if not isinstance(run.model.input, EegInput):
            raise IctalError(f"The model in {folder} reads tables or descriptions. Give a run that learned from EEG.")
        self.input, self.fitted = run.model.input, self.target.fitted
        self.table = run.predict(path, jobs=1)
        self.cohort = self.input.usable(self.input.read(path, run.model.reading_settings()))
        self.p = self.table[[f"p_{name}" for name in self.fitted.classes]].to_numpy(float)
        self.threshold = float(self.fitted.cutoffs[1] / self.fitted.cutoffs.sum()) if self.p.shape[1] == 2 else None
        self.spans, self.risk = as_spans(()), np.empty(0)
        self.found: list[Candidate] = []
        self.questions: dict[str, Question] = {}
        if isinstance(self.input, WindowFeatures) and "start" in self.table:
            self._from_windows(self.input.window_s)
        elif not np.isnan(self.p[0, 0]):
            self._from_whole()

    def described(self) -> dict[str, Any]:
        first, whole, known = self.table.iloc[0], "start" not in self.table, ~np.isnan(self.risk)
        answer = None
        if whole:
            judged = WHOLE in self.questions
            answer = f"{first['predicted']} ({first[f'p_{first.predicted}']:.2f})" if judged else first["mark"]
        return {
            "question": self.question,
            "answer": answer,
            "explained": WHOLE if WHOLE in self.questions else None,
            "auc": self.target.card.auc,
            "cautions": [dict(finding) for finding in self.table.attrs["findings"] if finding.code != "repaired"],
            "threshold": self.threshold,
            "risk": np.column_stack([self.spans, self.risk])[known].round(4).tolist(),
            "candidates": [asdict(one) for one in sorted(self.found, key=lambda one: (not one.flagged, -one.p))],
        }

    def why(self, name: str) -> list[dict[str, Any]]:
        question = choose("candidate", name, self.questions)
        (reasons,) = explain(self.fitted, self.target.powers, self.input, self.cohort, [question])
        found = [{"words": reason.words, "channels": reason.channels} for reason in reasons]
        return found or [{"words": NO_REASON, "channels": ()}]

    def _from_windows(self, window_s: float) -> None:
        decision, classes = self.fitted.decision, self.fitted.classes
        self.spans = self.table["start"].to_numpy()[:, None] + np.array([0, window_s])
        self.risk = self.p[:, 1] if self.threshold else self.p.max(axis=1)
        merge_s = decision.merge_s if isinstance(decision, Events) else window_s / 2
        kind = SEIZURE if classes[-1].casefold() == SEIZURE else classes[-1]
        if isinstance(decision, Alarms):
            kind, merge_s = "raised risk", decision.smoothing_s + decision.stride_s
            for row in np.flatnonzero(self.table["alarm"] == 1):
                self._add("alarm", np.arange(len(self.p)) == row, self.spans[row], 1, flagged=True)
        else:
            for answer in [1] if self.threshold else range(len(classes)):
                chosen = self.table["predicted"].eq(classes[answer]).to_numpy(bool, na_value=False)
                for span in united(self.spans[chosen], merge_s):
                    self._add(kind if self.threshold else classes[answer], chosen, span, answer, flagged=True)
        most = len(self.found) + _MOST_WEAKER
        for odds in _WEAKER_ODDS * self.threshold / max(1 - self.threshold, 1e-9) if self.threshold else ():
            chosen = self.risk >= odds / (1 + odds)
            spans = united(self.spans[chosen], merge_s)
            for span in spans[~touches(spans, united([(one.start_s, one.end_s) for one in self.found]))]:
                self._add(kind, chosen, span, 1, flagged=False)
            if len(self.found) >= most:
                break

    def _from_whole(self) -> None:
        (recording,), answer = recordings_of(self.cohort), self.fitted.classes.index(self.table["predicted"][0])
        sample = {"start": np.nan}
        if not isinstance(self.input, RecordingInput):  # a patient's excerpt
            sample = self.input.samples(self.cohort).info.iloc[0].to_dict()
        starts = starts_of(sample, self.input, recording)
        self.questions[WHOLE] = Question.of(0, starts, answer, self.p)
        if isinstance(self.input, RecordingInput) and self.threshold:
            for cohort, cache in self.input.in_parts(self.cohort):
                ((self.spans, self.risk),) = minute_risks(self.fitted, self.input, cohort, cache)
            for rank, row in enumerate(np.argsort(-self.risk, kind="stable")):
                (start_s, end_s), p = self.spans[row].round(2).tolist(), float(self.risk[row])
                name = f"minute {start_s}"
                self.found.append(
                    Candidate(name, "suspicious minute", start_s, end_s, p, rank < 3 or p >= self.threshold)
                )
                first = min(starts.searchsorted(start_s - 0.01), len(starts) - 1)
                self.questions[name] = Question(0, starts[first : max(starts.searchsorted(end_s - 1), first + 1)], 1, 0)

    def _add(self, kind: str, chosen: np.ndarray, span: np.ndarray, answer: int, flagged: bool) -> None:
        rows = np.flatnonzero(chosen & (self.spans[:, 0] >= span[0]) & (self.spans[:, 0] < span[1] - 1e-3))
        start_s, end_s = span.round(2).tolist()
        name = f"{kind} {start_s} {end_s}"
        self.found.append(Candidate(name, kind, start_s, end_s, float(self.p[rows, answer].max()), flagged))
        self.questions[name] = Question.of(0, self.spans[rows, 0], answer, self.p[rows])
