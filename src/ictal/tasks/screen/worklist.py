"""What ``predict`` gives: recordings by falling risk, with where to look first and which answers not to trust."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from ictal import eeg
from ictal.cohorts import Cohort
from ictal.errors import counted, listed
from ictal.evaluation.fitting import Fitted
from ictal.evaluation.predictions import answers
from ictal.evaluation.samples import Samples
from ictal.findings import Finding
from ictal.parallel import parallel_map
from ictal.runs.cache import Cache
from ictal.runs.model import SavedModel
from ictal.tasks.base import identifiers
from ictal.tasks.screen.marks import POOR, UNLIKE, Usual, profiles
from ictal.tasks.screen.signals import PreparedSignals
from ictal.tasks.summaries import RecordingSummary, summarise

MINUTES_SHOWN = 3
_AT_ONCE = 200  # recordings whose signals or features are held on disk together

ScreenInput = RecordingSummary | PreparedSignals


def needs_review(risk: np.ndarray, threshold: float | None, marks: np.ndarray) -> np.ndarray:
    """Only an unmarked recording under the threshold may be skipped."""
    return (risk >= (threshold or 0)) | (marks != "")


def worklist(model: SavedModel, input: ScreenInput, cohort: Cohort) -> tuple[pd.DataFrame, list[Finding]]:
    fitted, tables = model.primary, []
    findings: list[Finding] = []
    binary = len(fitted.classes) == 2
    for first in range(0, len(cohort.table), _AT_ONCE):
        part = cohort.take(range(first, min(first + _AT_ONCE, len(cohort.table))))
        with TemporaryDirectory(prefix="ictal-") as folder:  # a new patient's signal must not stay behind
            cache = Cache(Path(folder))
            samples = input.samples(part, cache)
            said = answers(fitted.probabilities(samples.x), fitted.cutoffs, fitted.classes)
            tables.append(pd.concat([identifiers(samples, part), said], axis=1))
            if binary:
                tables[-1]["suspicious_minutes"] = _suspicious_minutes(fitted, input, part, cache)
        findings += samples.findings
    table = pd.concat(tables, ignore_index=True)
    usual = Usual(**model.extra["usual"])
    table[["mark", "reason"]] = [usual.mark(one) for one in profiles(cohort.recordings or (), input.preparation)]
    for code, mark in (("poor_quality", POOR), ("out_of_distribution", UNLIKE)):
        if (paths := table["path"][table["mark"] == mark]).size:
            message = f"{mark.capitalize()}, so not to be decided by the model: {counted(len(paths), 'recording')}"
            findings.append(Finding(code, f"{message} ({listed(paths)})."))
    if not binary:
        return table, findings
    risk = f"p_{fitted.classes[1]}"
    if model.settings.wanted_sensitivity:
        review = needs_review(table[risk].to_numpy(), model.extra["triage_threshold"], table["mark"].to_numpy())
        table.insert(table.columns.get_loc(risk) + 1, "triage", np.where(review, "review", "skip"))
    return table.sort_values(risk, ascending=False, kind="stable", ignore_index=True), findings


def _suspicious_minutes(fitted: Fitted, input: ScreenInput, cohort: Cohort, cache: Cache) -> list[str]:
    """Each minute is judged as if it were a recording."""

    def minutes(recording: eeg.Recording) -> tuple[pd.DataFrame, np.ndarray]:
        if isinstance(input, PreparedSignals):
            return input.minutes(recording, cache)
        return _summarised_minutes(input, recording, cache)

    inputs, times = zip(*parallel_map(minutes, cohort.recordings or ()), strict=True)
    counts = [len(part) for part in times]
    if not sum(counts):
        return [""] * len(counts)
    info = pd.DataFrame({"row": np.repeat(np.arange(len(counts)), counts)})
    x = input.identified(Samples(pd.concat(inputs, ignore_index=True), info), cohort).x
    risks = np.split(fitted.probabilities(x)[:, 1], np.cumsum(counts)[:-1])
    return [_highest(risk, spans) for risk, spans in zip(risks, times, strict=True)]


def _summarised_minutes(
    input: RecordingSummary, recording: eeg.Recording, cache: Cache
) -> tuple[pd.DataFrame, np.ndarray]:
    starts = input.starts(recording)
    windows = input.table((recording, starts), cache)
    minutes = pd.Series(starts).groupby(starts // 60)
    x = pd.DataFrame(
        np.stack([summarise(windows.iloc[rows]) for rows in minutes.indices.values()]), columns=windows.columns
    )
    return x, np.column_stack([minutes.min(), minutes.max() + input.window_s])


def _highest(risk: np.ndarray, spans: np.ndarray) -> str:
    """'0:03:00 to 0:04:00 (0.91); ...'. A scrap of a minute is too noisy to outrank whole ones."""
    lengths = spans[:, 1] - spans[:, 0]
    order = [index for index in np.argsort(-risk, kind="stable") if lengths[index] >= lengths.max() / 3]
    return "; ".join(f"{_clock(spans[i, 0])} to {_clock(spans[i, 1])} ({risk[i]:.2f})" for i in order[:MINUTES_SHOWN])


def _clock(seconds: float) -> str:
    minutes, second = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{second:02}"
