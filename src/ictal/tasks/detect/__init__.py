"""When did seizures happen? A sample is a window of continuous EEG, and runs of high risk are the events."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ictal.cohorts import Cohort
from ictal.cohorts.timeline import timelines
from ictal.errors import IctalError, counted
from ictal.evaluation.fitting import Learner
from ictal.evaluation.predictions import answers
from ictal.evaluation.samples import Samples
from ictal.findings import Finding
from ictal.runs.cache import Cache
from ictal.runs.model import SavedModel
from ictal.settings import Settings
from ictal.tasks.base import Extras, identifiers
from ictal.tasks.detect.events import BACKGROUND, SEIZURE, choose_threshold, events_table, label_windows
from ictal.tasks.inputs import Input
from ictal.tasks.timeline import TimelineTask
from ictal.tasks.timeline.input import PooledWindows, computed, placed, spans_of
from ictal.tasks.timeline.protocols import Smoothing, in_order
from ictal.tasks.windows import WINDOW_S

if TYPE_CHECKING:
    from ictal.tasks.study import Study

SFREQ = 80.0  # seizure rhythms lie below 32 Hz, and any amplifier can supply that band
SMOOTHING_S = 15.0
_NO_PRESET = (
    "detect follows no paper, so it has no preset; it is always scored by the SzCORE rules. Leave out --preset."
)


class Detect(TimelineTask):
    """A review of finished recordings: the baseline and the smoothing look both ways."""

    question = "When did seizures happen?"
    positives = (SEIZURE,)
    training_windows = 10_000

    def cohort(self, cohort: Cohort, settings: Settings) -> tuple[Cohort, tuple[str, ...]]:
        if settings.preset:
            raise IctalError(_NO_PRESET)
        return super().cohort(cohort, settings)

    def input(self, cohort: Cohort, settings: Settings, kind: str) -> tuple[Input, list[Finding]]:
        return PooledWindows.at_rate(cohort, settings, SFREQ, baseline_s=60 * settings.baseline_min)

    def samples(self, cohort: Cohort, input: Input, settings: Settings, cache: Cache) -> Samples:
        assert isinstance(input, PooledWindows)
        lines = timelines(cohort)
        info = placed(input, cohort, lines)
        windows = spans_of(info, input.window_s)
        labels = (
            label_windows(windows[rows], line.seizures).set_axis(rows)
            for line, rows in zip(lines, in_order(info), strict=True)
        )
        info = info.join(pd.concat(labels))
        _check_classes(info["label"], cohort.source)
        samples = computed(input, cohort, info, cache)
        if unknown := int(info["label"].isna().sum()):
            message = (
                f"{counted(unknown, 'window')} follow an onset whose end is not marked, and belong to neither class."
            )
            samples = replace(samples, findings=(*samples.findings, Finding("excluded", message)))
        return self.completed(samples, cohort, settings)

    def learner(self, learner: Learner, settings: Settings) -> Learner:
        return replace(
            learner, smooth=_smoothing(settings), decide=partial(choose_threshold, settings.window or WINDOW_S)
        )

    def extras(self, study: "Study") -> Extras:
        from ictal.tasks.detect.results import event_results

        return event_results(study, 2 * _smoothing(study.settings).before_s)

    def paper(self, study: "Study") -> Extras:
        raise IctalError(_NO_PRESET)

    def predict(self, model: SavedModel, input: Input, cohort: Cohort) -> tuple[pd.DataFrame, list[Finding]]:
        assert isinstance(input, PooledWindows)
        fitted, samples = model.primary, computed(input, cohort, placed(input, cohort, timelines(cohort)))
        p = _smoothing(model.settings)(fitted.probabilities(samples.x), samples.info)
        table = pd.concat([identifiers(samples, cohort), answers(p, fitted.cutoffs, fitted.classes)], axis=1)
        return table, list(samples.findings)

    def export(self, table: pd.DataFrame, model: SavedModel, cohort: Cohort, out: Path) -> None:
        """A ``.tsv`` gets SzCORE's events in place of the windows."""
        if out.suffix.lower() == ".tsv":
            table = events_table(table, cohort, model.input["window_s"])
        super().export(table, model, cohort, out)

    def simulate(self, folder: Path, seed: int, effect: float) -> dict[str, Any]:
        from ictal.cohorts.simulate.timelines import simulate_timelines

        channels = ("F7", "F8", "T7", "C3", "C4", "T8", "P7", "P8")
        simulate_timelines(folder, hours=2, seizures=4, ictal=effect, seed=seed, channels=channels, file_s=1800)
        return {}


def _smoothing(settings: Settings) -> Smoothing:
    usual_s = max(SMOOTHING_S, 3 * (settings.window or WINDOW_S))
    half_s = (usual_s if settings.smoothing_s is None else settings.smoothing_s) / 2
    return Smoothing("row", half_s, half_s)


def _check_classes(labels: pd.Series, source: str) -> None:
    if not np.any(labels == SEIZURE):
        raise IctalError(
            f"No seizure of {source} has a duration and lies within a recording. Give each one's onset and duration "
            "in seizures.csv, in seconds from the start of its file."
        )
    if not np.any(labels == BACKGROUND):
        raise IctalError(
            f"{source} has no interictal time: every window lies in a seizure. Add EEG from between the seizures, "
            "or use a shorter --window."
        )
