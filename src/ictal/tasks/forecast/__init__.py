"""Is a seizure coming? A sample is a window on a patient's timeline, and the risk along it raises alarms."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ictal.cohorts import Cohort
from ictal.cohorts.timeline import Timeline, timelines
from ictal.errors import IctalError, counted, listed
from ictal.evaluation.fitting import Learner
from ictal.evaluation.predictions import answers
from ictal.evaluation.samples import Samples
from ictal.findings import Finding
from ictal.runs.cache import Cache
from ictal.runs.model import SavedModel
from ictal.settings import Settings
from ictal.tasks.base import Extras, identifiers
from ictal.tasks.forecast.alarms import alarm_rules, choose_threshold, sounded
from ictal.tasks.forecast.labels import INTERICTAL, PREICTAL, label_windows, leading
from ictal.tasks.inputs import Input
from ictal.tasks.timeline import TimelineTask
from ictal.tasks.timeline.input import PooledWindows, computed, placed, spans_of
from ictal.tasks.timeline.protocols import Smoothing, in_order

if TYPE_CHECKING:
    from ictal.tasks.study import Study

SFREQ = 128.0
SMOOTHING_S = 300.0


class Forecast(TimelineTask):
    """Nothing here looks ahead: the filters are causal, and the risk is averaged over the past alone."""

    question = "Is a seizure coming?"
    positives = (PREICTAL,)
    training_windows = 4000
    more_seizures = " Lower `seizure_cluster_min` or `interictal_gap_min` in the settings if the seizures lie close."

    def cohort(self, cohort: Cohort, settings: Settings) -> tuple[Cohort, tuple[str, ...]]:
        cohort, targets = super().cohort(cohort, settings)
        lines = timelines(cohort)
        if cohort.anonymous and len(lines) > 1:
            message = (
                "Without patient ids, each file is a timeline of its own, so time near another file's seizure may "
                "pass for interictal. Add a `patient` column."
            )
            cohort = cohort.noting(Finding("no_clock", message, serious=True))
        remedy = "Give each file's date and time in a `start` column of cohort.csv, as 2024-03-01 14:30:00."
        clocked = [line for line in lines if not line.problem]
        if 2 * len(clocked) <= len(lines) or not any(len(line.seizures) for line in clocked):
            problem = next(line.problem for line in lines if line.problem)
            raise IctalError(f"{cohort.source}: {problem}, so its distance from a seizure is unknown. {remedy}")
        lost = (
            f"Left out {line.name}, whose files cannot be put in order: {line.problem}."
            for line in lines
            if line.problem
        )
        kept = cohort.take(np.sort(np.concatenate([line.rows for line in clocked])))
        return kept.noting(*(Finding("excluded", f"{message} {remedy}", serious=True) for message in lost)), targets

    def input(self, cohort: Cohort, settings: Settings, kind: str) -> tuple[Input, list[Finding]]:
        return PooledWindows.at_rate(cohort, settings, SFREQ, causal=True, step_s=settings.step_s)

    def samples(self, cohort: Cohort, input: Input, settings: Settings, cache: Cache) -> Samples:
        assert isinstance(input, PooledWindows)
        lines = timelines(cohort)
        info = _watched(input, cohort, lines, settings)
        windows = spans_of(info, input.window_s)
        labels = (
            label_windows(windows[rows], line.seizures, settings).set_axis(rows)
            for line, rows in zip(lines, in_order(info), strict=True)
        )
        info = info.join(pd.concat(labels))
        _check_classes(info, cohort.source, settings)
        findings = _left_out(info, lines, settings, input.stride_s)
        if (tested := cohort.tested).any():  # the other patients are never scored, so spare their other windows
            info = info[tested[info["row"]] | info["label"].notna()]
        if settings.preset:  # fail now, not after the study
            from ictal.tasks.forecast.paper import paper_windows

            paper_windows(cohort, settings)
        samples = computed(input, cohort, info, cache)
        return self.completed(replace(samples, findings=(*samples.findings, *findings)), cohort, settings)

    def learner(self, learner: Learner, settings: Settings) -> Learner:
        decide = partial(choose_threshold, alarm_rules(settings), settings.false_alarms_per_hour)
        return replace(learner, smooth=_smoothing(settings), decide=decide)

    def extras(self, study: "Study") -> Extras:
        from ictal.tasks.forecast.results import alarm_results

        return alarm_results(study, _smoothing(study.settings).before_s)

    def paper(self, study: "Study") -> Extras:
        from ictal.tasks.forecast.paper import paper_results

        return paper_results(study)

    def predict(self, model: SavedModel, input: Input, cohort: Cohort) -> tuple[pd.DataFrame, list[Finding]]:
        """One row per window. ``alarm`` is 1 where an alarm sounds, at the window's end."""
        assert isinstance(input, PooledWindows)
        fitted, settings, lines = model.primary, model.settings, timelines(cohort)
        samples = computed(input, cohort, _watched(input, cohort, lines, settings))
        p = _smoothing(settings)(fitted.probabilities(samples.x), samples.info)
        table = answers(p, fitted.cutoffs, fitted.classes)
        high = (table["predicted"] == PREICTAL).to_numpy()
        alarms = np.concatenate(sounded(samples.info, in_order(samples.info), high, alarm_rules(settings)))
        findings = [
            Finding("no_clock", f"Each file of {line.name} was judged alone, because {line.problem}.")
            for line in lines
            if line.problem
        ]
        if not samples.info["ready"].any():
            message = (
                f"No alarm can sound in the first {_smoothing(settings).before_s / 2:g} s, and this EEG is shorter."
            )
            findings.append(Finding("too_short", message))
        table = pd.concat([identifiers(samples, cohort), table], axis=1).assign(
            alarm=table.index.isin(alarms).astype(int)
        )
        return table, [*samples.findings, *findings]

    def simulate(self, folder: Path, seed: int, effect: float) -> dict[str, Any]:
        from ictal.cohorts.simulate.timelines import simulate_timelines

        simulate_timelines(folder, preictal=effect, seed=seed, sfreq=64, channels=("T7", "C3", "C4", "T8"))
        return {"step_s": 30, "training_windows": 1500}  # to be done sooner


def _smoothing(settings: Settings) -> Smoothing:
    return Smoothing("timeline", SMOOTHING_S if settings.smoothing_s is None else settings.smoothing_s)


def _watched(input: PooledWindows, cohort: Cohort, lines: list[Timeline], settings: Settings) -> pd.DataFrame:
    """Every window, with the time since the last that it ``covers``, and whether its average is ``ready``.

    Just after a gap, the risk rests on a few windows only and would raise alarms by noise.
    """
    info = placed(input, cohort, lines)
    times, smoothing = info["time"].to_numpy(), _smoothing(settings)
    covers, ready = np.empty(len(info)), np.empty(len(info), dtype=bool)
    for line, rows in zip(lines, in_order(info), strict=True):
        began = line.recorded[line.recorded[:, 0].searchsorted(times[rows] - input.window_s / 2) - 1, 0]
        covers[rows] = np.minimum(
            times[rows] - began, np.minimum(np.diff(times[rows], prepend=-np.inf), 2 * input.stride_s)
        )
        low, high = smoothing.reach(times[rows])
        ready[rows] = (high - low) * input.stride_s >= smoothing.before_s / 2
    return info.assign(covers=covers, ready=ready)


def _check_classes(info: pd.DataFrame, source: str, settings: Settings) -> None:
    if not (info["label"] == PREICTAL).any():
        raise IctalError(
            f"{source} has no preictal time: nothing was recorded from {settings.horizon_min:g} to "
            f"{settings.horizon_min + settings.occurrence_min:g} min before any seizure. Add the recordings that lead "
            "up to the seizures, or lower `horizon_min` in the settings. To find the seizures themselves, use "
            "`ictal study detect`."
        )
    holders = info["timeline"].groupby(info["label"]).nunique()
    if (count := holders.get(INTERICTAL, 0)) < min(holders[PREICTAL], 2):
        raise IctalError(
            f"{source} has {'interictal time for one patient only' if count else 'no interictal time'}, which must lie "
            f"{settings.interictal_gap_min:g} min from every seizure. Add recordings without seizures, or lower "
            "`interictal_gap_min` in the settings (and, to go below them, `postictal_min` and `occurrence_min`)."
        )


def _left_out(info: pd.DataFrame, lines: list[Timeline], settings: Settings, stride_s: float) -> list[Finding]:
    total = sum(len(line.seizures) for line in lines)
    leads = sum(len(leading(line.seizures, 60 * settings.seizure_cluster_min)) for line in lines)
    scored = int(info.groupby("timeline")["onset"].nunique().sum())
    neither = int(info["label"].isna().sum())
    messages = [
        f"{counted(neither, 'window')} ({neither * stride_s / 3600:,.1f} h) lie in or near a seizure and belong to "
        "neither class. They can raise alarms, but are not learned from and do not count in the AUC."
    ]
    if scored < total:
        messages.append(
            f"Of {counted(total, 'seizure')}, {scored} are to be forecast: {total - leads} followed another within "
            f"{settings.seizure_cluster_min:g} min, and {leads - scored} had no recorded preictal time."
        )
    calm = set(info["timeline"][info["label"] == INTERICTAL])
    if lacking := [line.name for number, line in enumerate(lines) if number not in calm]:
        messages.append(
            f"No interictal time, and so no false alarms and no test against chance, for {listed(lacking)}. "
            "A lower `interictal_gap_min` would give them some."
        )
    return [Finding("excluded", message) for message in messages]
