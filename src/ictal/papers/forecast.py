"""Random five-fold cross-validation against leaving one patient out.

"Methodological Issues in Evaluating Machine Learning Models for EEG Seizure Prediction: Good Cross-Validation
Accuracy Does Not Guarantee Generalization to New Patients".
"""

import warnings
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import ttest_ind

from ictal import eeg, features
from ictal.analyses import Analysis
from ictal.analyses.results import Analyser
from ictal.cohorts import Cohort
from ictal.cohorts.timeline import Timeline, timelines, with_seizures_of
from ictal.errors import IctalError, listed
from ictal.evaluation.fitting import Learner
from ictal.evaluation.predictions import Predictions, cross_validate
from ictal.evaluation.samples import Samples
from ictal.evaluation.spans import covered
from ictal.evaluation.splits import Split, grouped_folds, random_split
from ictal.evaluation.timelines import evenly_chosen
from ictal.features.pooling import channel_of
from ictal.findings import Finding
from ictal.inputs.base import recordings_of
from ictal.inputs.series import SeriesRows
from ictal.inputs.timelines import on_timelines
from ictal.inputs.windows import WindowFeatures, WindowInput
from ictal.models import find_model
from ictal.settings import Settings
from ictal.settings.papers import ForecastPresetSettings
from ictal.settings.signals import SignalSettings
from ictal.settings.study import StudySettings
from ictal.settings.tasks import ForecastSettings
from ictal.studies.material import Plan
from ictal.studies.study import Study
from ictal.tasks.preictal import INTERICTAL, PREICTAL, coming_onset, is_interictal, is_near, leading_onsets
from ictal.tasks.timelines import labelled_windows

WINDOW_S, FOLDS = 5.0, 5
CLASSIFIERS = ("svm", "decision_tree", "knn", "logistic", "naive_bayes", "random_forest", "xgboost")
OPTUNA, TRIALS = "xgboost_optuna", 30
RANDOM, BY_PATIENT = "paper", "paper_loo"
_SVM_WINDOWS = 2000  # of each class: its cost grows with their square
_MOST_COLUMNS = 2000
_METRICS = ("Accuracy", "Sensitivity", "Specificity")


@dataclass(frozen=True)
class TwoProtocols(Analysis):
    """In percent. ``paper`` has the ``tuned`` model by split and patient; the rest is over patients.

    That is the ``best`` classifier itself where there was nothing to tune.
    """

    name = "paper_forecast"
    published = ("paper",)
    paper: dict[str, Any]
    best: str
    tuned: str
    means: dict[str, dict[str, pd.Series]]
    deviations: dict[str, pd.Series]
    seizures: dict[str, int]
    rule: dict[str, float]
    input: str
    of_series: bool


class EveryChannel(SeriesRows):
    """The paper's features are per channel, so pooled ones get ``every`` patient's own beside them, empty in others."""

    every: tuple[str, ...]

    def features(self, rows: pd.DataFrame) -> pd.DataFrame:
        return super().features(rows).join(rows.reindex(columns=self.every if self.pooled else []))

    def describe(self) -> str:
        return super().describe() + " Each channel's own values stood beside them." * bool(self.pooled and self.every)


def protocol(plan: Plan) -> Analyser:
    return partial(_two_protocols, *paper_windows(plan.cohort, plan.settings))


def paper_windows(whole: Cohort, settings: Settings) -> tuple[WindowInput, Cohort, pd.DataFrame]:
    """The paper's input, the recordings that can supply it, and the windows of its two classes."""
    input, preset = _input(whole, settings), settings.of(ForecastPresetSettings)
    cohort = with_seizures_of(whole, input.usable(replace(whole.take(~whole.tested), findings=())))
    rng = np.random.default_rng(settings.of(StudySettings).seed)
    rule = partial(_classes, settings=settings.of(ForecastSettings), preset=preset, rng=rng)
    windows = on_timelines(input.windows(cohort), cohort, input.window_s, input.window_s)
    windows = labelled_windows(windows, input.window_s, cohort, rule).dropna(subset="label")
    if (count := windows["timeline"].nunique()) < 2:
        raise IctalError(
            f"The paper's protocol needs two patients, and {cohort.source} has {count}. It takes seizures with "
            f"{preset.paper_monitoring_min:g} min of recording before them and {preset.paper_separation_min:g} min "
            "since the previous one, from patients who also have interictal time. Lower `paper_monitoring_min`, "
            "`paper_separation_min` or `interictal_gap_min` in the settings, or leave out --preset."
        )
    lines = timelines(cohort)
    if absent := sorted({line.name for line in timelines(whole)} - {lines[n].name for n in set(windows["timeline"])}):
        cohort = cohort.noting(Finding("excluded", f"No seizure to use, or no interictal time, for {listed(absent)}."))
    return input, cohort, windows


def _two_protocols(input: WindowInput, cohort: Cohort, windows: pd.DataFrame, study: Study) -> TwoProtocols:
    samples, settings = study.label(input.samples_at(cohort, windows, study.material.cache), cohort), study.settings
    splits = (
        replace(random_split(samples, FOLDS, study.learner.seed), name=RANDOM),
        Split(BY_PATIENT, tuple(grouped_folds(samples.y, samples.units, len(samples)))),
    )
    held = [_test(_learner(name, settings, 0), samples, split) for name in CLASSIFIERS for split in splits]
    accuracy = {one.model: _per_patient(one.labelled())["Accuracy"].mean() for one in held if one.split == RANDOM}
    best = max(accuracy, key=accuracy.__getitem__)
    learner = _learner(OPTUNA if best == "xgboost" else best, settings, settings.given.get("trials", TRIALS))
    if learner.search:
        learner = learner if best == "xgboost" else replace(learner, name=f"{best}_tuned")
        held += [_test(learner, samples, split) for split in splits]
    tables = {(held_out.model, held_out.split): _per_patient(held_out.labelled()) for held_out in held}
    final = learner.name if learner.search else best
    tuned = {split.name: tables[final, split.name] for split in splits}
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # when every patient scores the same
        p = ttest_ind(*tuned.values()).pvalue  # Student's unpaired, two-tailed test, as in the paper
    return TwoProtocols(
        paper={
            "t_test": dict(zip(_METRICS, p, strict=True)),
            **{s: table.to_dict("index") for s, table in tuned.items()},
        },
        best=best,
        tuned=final,
        means={name: {split: tables[name, split].mean() for split in tuned} for name in (*CLASSIFIERS, final)},
        deviations={split: table.std() for split, table in tuned.items()},
        seizures=samples.info.groupby("unit")["onset"].nunique().to_dict(),
        rule=settings.of(ForecastPresetSettings).model_dump()
        | {"occurrence_min": settings.of(ForecastSettings).occurrence_min, "svm_windows": 2 * _SVM_WINDOWS},
        input=input.describe(),
        of_series=cohort.of_series,
        predictions=held,
        findings=[replace(one, message=f"The paper's protocol: {one.message}") for one in cohort.findings],
    )


def _input(cohort: Cohort, settings: Settings) -> WindowInput:
    """Notches at 50 and 100 Hz and a band of 1 to 125 Hz, as far as the sampling rate holds them."""
    if cohort.of_series:
        every = sorted({name for series in recordings_of(cohort) for name in series.ch_names if channel_of(name)})
        return EveryChannel.planned(cohort, settings, every=every if len(every) <= _MOST_COLUMNS else ())[0]
    shared = eeg.harmonise(recordings_of(cohort), settings.of(SignalSettings), pooled=True)[0]
    filters = {"highpass_hz": 1.0, "lowpass_hz": 125.0 if shared.sfreq >= 256 else None, "notch_hz": (50.0, 100.0)}
    preparation = shared.model_copy(update=filters)
    return WindowFeatures(
        preparation=preparation,
        window_s=WINDOW_S,
        features=features.resolve("forecast"),
        pooling="only" if shared.own_channels else "none",
    )


def _classes(
    windows: np.ndarray,
    line: Timeline,
    settings: ForecastSettings,
    preset: ForecastPresetSettings,
    rng: np.random.Generator,
) -> pd.DataFrame:
    """One patient's ``label`` and ``onset`` by window. A patient who lacks either class gets neither."""
    class_s = 60 * settings.occurrence_min
    onsets = leading_onsets(line.seizures, 60 * preset.paper_separation_min)
    monitored_s = covered(np.column_stack([np.full(len(onsets), -np.inf), onsets]), line.recorded)
    onset = coming_onset(windows, onsets[monitored_s >= 60 * preset.paper_monitoring_min], 0, class_s)
    onset[is_near(windows, line, 0, 0)] = np.nan
    preictal = np.isfinite(onset)
    calm = np.flatnonzero(is_interictal(windows, line, settings) & ~preictal)
    label = np.full(len(windows), None)
    if preictal.any() and len(calm):
        # One stretch of the interictal windows for each seizure, at random places that do not overlap.
        size, count = int(np.ceil(class_s / np.ptp(windows[0]) - 1e-6)), len(np.unique(onset[preictal]))
        firsts = np.sort(rng.integers(max(len(calm) - count * size, 0) + 1, size=count)) + size * np.arange(count)
        label[np.concatenate([calm[first : first + size] for first in firsts])] = INTERICTAL
        label[preictal] = PREICTAL
    return pd.DataFrame({"label": pd.array(label, dtype="str"), "onset": onset})


def _learner(name: str, settings: Settings, trials: int) -> Learner:
    return find_model(name).learner(name, settings.but(trials=trials))


def _test(learner: Learner, samples: Samples, split: Split) -> Predictions:
    """Any tuning is on inner folds that are drawn like the outer ones."""
    if learner.name.startswith("svm"):
        samples = samples.with_info(train=evenly_chosen(samples.info, _SVM_WINDOWS))
    return cross_validate(learner, samples, split, groups=samples.info["twin"] if split.name == RANDOM else None)


def _per_patient(held_out: Predictions) -> pd.DataFrame:
    """The paper's three metrics in percent, for each patient in each fold, then averaged over the folds."""
    right = pd.Series(100.0 * (held_out.predicted == held_out.y))
    columns = (right, right.where(held_out.y == 1), right.where(held_out.y == 0))
    table = pd.DataFrame(dict(zip(_METRICS, columns, strict=True)))
    return table.groupby([held_out.info["unit"], held_out.info["fold"]]).mean().groupby("unit").mean()
