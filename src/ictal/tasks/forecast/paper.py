"""The paper's protocol: random five-fold cross-validation against leaving one patient out.

"Methodological Issues in Evaluating Machine Learning Models for EEG Seizure Prediction: Good Cross-Validation
Accuracy Does Not Guarantee Generalization to New Patients".
"""

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.stats import ttest_ind

from ictal import eeg, features
from ictal.cohorts import Cohort
from ictal.cohorts.timeline import Timeline, timelines, with_seizures_of
from ictal.errors import IctalError, counted, listed
from ictal.evaluation.predictions import Predictions, cross_validate
from ictal.evaluation.samples import Samples
from ictal.evaluation.spans import covered
from ictal.evaluation.splits import Split, grouped_folds, random_split
from ictal.findings import Finding
from ictal.models import find_model
from ictal.runs.sections import Chart, Section, Table, bars, number, p_value
from ictal.settings import Settings
from ictal.tasks.base import Extras
from ictal.tasks.forecast.labels import INTERICTAL, PREICTAL, approached, far_from, leading, near
from ictal.tasks.study import Study
from ictal.tasks.timeline.input import computed, placed, spans_of
from ictal.tasks.timeline.protocols import cross_validate_by, evenly_chosen, in_order
from ictal.tasks.windows import WindowFeatures

WINDOW_S, FOLDS = 5.0, 5
CLASSIFIERS = ("svm", "decision_tree", "knn", "logistic", "naive_bayes", "random_forest", "xgboost")
TUNED = "xgboost_optuna"
RANDOM, BY_PATIENT = "paper", "paper_loo"
_SVM_WINDOWS = 2000  # of each class: its cost grows with their square
_METRICS = ("Accuracy", "Sensitivity", "Specificity")
_PROTOCOLS = {RANDOM: "Random five-fold", BY_PATIENT: "Leave one patient out"}


def paper_windows(cohort: Cohort, settings: Settings) -> tuple[WindowFeatures, Cohort, pd.DataFrame]:
    """The paper's input, the recordings that can supply it, and the windows of its two classes."""
    input = _input(cohort, settings)
    cohort = with_seizures_of(cohort, input.usable(cohort.take(~cohort.tested)))
    lines = timelines(cohort)
    info = placed(input, cohort, lines)
    windows, rng = spans_of(info, WINDOW_S), np.random.default_rng(settings.seed)
    chosen = (
        _classes(windows[rows], line, settings, rng).set_axis(rows)
        for line, rows in zip(lines, in_order(info), strict=True)
    )
    info = info.join(pd.concat(chosen)).dropna(subset="label")
    if (count := info["timeline"].nunique()) < 2:
        raise IctalError(
            f"The paper's protocol needs two patients, and {cohort.source} has {count}. It takes seizures with "
            f"{settings.paper_monitoring_min:g} min of recording before them and {settings.paper_separation_min:g} min "
            "since the previous one, from patients who also have interictal time. Lower `paper_monitoring_min`, "
            "`paper_separation_min` or `interictal_gap_min` in the settings, or leave out --preset."
        )
    return input, cohort, info


def paper_results(study: Study) -> Extras:
    settings = study.settings
    input, cohort, info = paper_windows(study.cohort, settings)
    samples = computed(input, cohort, info, study.material.cache)
    own_row = {id(recording): row for row, recording in enumerate(study.cohort.recordings or ())}
    rows = np.array([own_row[id(recording)] for recording in cohort.recordings or ()])[samples.info["row"]]
    samples = study.label(replace(samples, info=samples.info.assign(row=rows)))
    splits = (
        replace(random_split(samples, FOLDS, settings.seed), name=RANDOM),
        Split(BY_PATIENT, tuple(grouped_folds(samples.y, samples.units, len(samples))), "leaving out one patient"),
    )
    held = {
        (name, split.name): _test(name, samples, split, settings) for name in (TUNED, *CLASSIFIERS) for split in splits
    }
    tables = {key: _per_patient(held_out) for key, held_out in held.items()}
    random, by_patient = (tables[TUNED, split] for split in _PROTOCOLS)
    p = _t_test(random, by_patient)
    seizures = samples.info.groupby("unit")["onset"].nunique()
    said = (
        f"Under the paper's protocol, tuned XGBoost has an accuracy of {random['Accuracy'].mean():.0f}% with random "
        f"folds, which leak, and {by_patient['Accuracy'].mean():.0f}% on unseen patients ({p_value(p['Accuracy'])})."
    )
    how = (
        f"The protocol took {counted(int(seizures.sum()), 'seizure')} of {counted(len(seizures), 'patient')}: those "
        f"with {settings.paper_monitoring_min:g} min of recording before them and {settings.paper_separation_min:g} "
        f"min since the previous one. The {settings.occurrence_min:g} min before each onset were set against as many "
        f"from a random stretch of interictal time. {input.describe()}"
    )
    flaws = (
        "Its flaws are kept on purpose: random folds put neighbouring windows on both sides, the preictal class leaves "
        "no time to act, and zero-phase filters smear the onset back into it."
    )
    chart = Chart(
        "",
        [
            bars(_METRICS, tables[TUNED, split].mean().to_numpy(), title, color, upright=True)
            for (split, title), color in zip(_PROTOCOLS.items(), ("leaky", "honest"), strict=True)
        ],
        y_label="Mean over patients, %",
        y_range=(0, 100),
    )
    shown = [
        *(_patient_table(tables[TUNED, split], seizures, title) for split, title in _PROTOCOLS.items()),
        _test_table(random, by_patient, p),
        _classifier_table(tables),
    ]
    absent = sorted(
        {line.name for line in timelines(study.cohort)} - {timelines(cohort)[n].name for n in set(info["timeline"])}
    )
    message = f"The paper's protocol found no seizure to use, or no interictal time, for {listed(absent)}."
    lost = [replace(f, message=f"Paper's protocol: {f.message}") for f in cohort.findings[len(study.cohort.findings) :]]
    return Extras(
        predictions=list(held.values()),
        findings=[*lost, *([Finding("excluded", message)] if absent else [])],
        summary=[said],
        sections=[Section("The paper's protocol", [said, how, flaws], [chart], shown)],
        details={"paper": {"t_test": p, **{s: tables[TUNED, s].to_dict("index") for s in _PROTOCOLS}}},
    )


def _input(cohort: Cohort, settings: Settings) -> WindowFeatures:
    """Notches at 50 and 100 Hz and a band of 1 to 125 Hz, as far as the sampling rate holds them."""
    shared = eeg.harmonise(cohort.recordings or (), settings)[0]
    lowpass_hz = 125.0 if shared.sfreq >= 256 else None
    filters = {"highpass_hz": 1.0, "lowpass_hz": lowpass_hz, "notch_hz": (50.0, 100.0)}
    preparation = shared.model_copy(update=filters)
    return WindowFeatures(preparation=preparation, window_s=WINDOW_S, features=features.resolve("forecast"))


def _classes(windows: np.ndarray, line: Timeline, settings: Settings, rng: np.random.Generator) -> pd.DataFrame:
    """One patient's ``label`` and ``onset`` by window. A patient who lacks either class gets neither."""
    class_s = 60 * settings.occurrence_min
    onsets = leading(line.seizures, 60 * settings.paper_separation_min)
    monitored_s = covered(np.column_stack([np.full(len(onsets), -np.inf), onsets]), line.recorded)
    onset = approached(windows, onsets[monitored_s >= 60 * settings.paper_monitoring_min], 0, class_s)
    onset[near(windows, line.seizures, 0, 0)] = np.nan
    preictal = np.isfinite(onset)
    calm = np.flatnonzero(far_from(windows, line.seizures, settings) & ~preictal)
    label = np.full(len(windows), None)
    if preictal.any() and len(calm):
        # One stretch of the interictal windows for each seizure, at random places that do not overlap.
        size, count = int(np.ceil(class_s / WINDOW_S)), len(np.unique(onset[preictal]))
        firsts = np.sort(rng.integers(max(len(calm) - count * size, 0) + 1, size=count)) + size * np.arange(count)
        label[np.concatenate([calm[first : first + size] for first in firsts])] = INTERICTAL
        label[preictal] = PREICTAL
    return pd.DataFrame({"label": pd.array(label, dtype="str"), "onset": onset})


def _test(name: str, samples: Samples, split: Split, settings: Settings) -> Predictions:
    """Only XGBoost is tuned, on inner folds that are drawn like the outer ones."""
    learner = find_model(name).learner(name, settings)
    learner = learner if name == TUNED else replace(learner, search=None)
    if name == "svm":
        samples = replace(samples, info=samples.info.assign(train=evenly_chosen(samples.info, _SVM_WINDOWS)))
    if split.name == RANDOM:
        return cross_validate_by(learner, samples, split, samples.info["twin"])
    return cross_validate(learner, samples, split)


def _per_patient(held_out: Predictions) -> pd.DataFrame:
    """The paper's three metrics in percent, for each patient in each fold, then averaged over the folds."""
    right = pd.Series(100.0 * (held_out.predicted == held_out.y))
    columns = (right, right.where(held_out.y == 1), right.where(held_out.y == 0))
    table = pd.DataFrame(dict(zip(_METRICS, columns, strict=True)))
    return table.groupby([held_out.info["unit"], held_out.info["fold"]]).mean().groupby("unit").mean()


def _t_test(first: pd.DataFrame, second: pd.DataFrame) -> dict[str, float]:
    """Student's unpaired, two-tailed test, as in the paper."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # when every patient scores the same
        return dict(zip(_METRICS, ttest_ind(first, second).pvalue.tolist(), strict=True))


def _patient_table(table: pd.DataFrame, seizures: pd.Series, title: str) -> Table:
    rows = [[name, int(seizures[name]), *map(number, values)] for name, *values in table.itertuples()]
    columns = [title, "Seizures", *(f"{metric}, %" for metric in _METRICS)]
    return Table(columns, [*rows, ["Average", "", *map(number, table.mean())]], "Tuned XGBoost.")


def _test_table(random: pd.DataFrame, by_patient: pd.DataFrame, p: dict[str, float]) -> Table:
    rows = [
        [metric, *(f"{t[metric].mean():.2f} ± {t[metric].std():.2f}" for t in (random, by_patient)), p_value(p[metric])]
        for metric in _METRICS
    ]
    caption = "Tuned XGBoost: mean ± standard deviation over patients, in percent. The test is unpaired and two-tailed."
    return Table(["", *_PROTOCOLS.values(), "Student's t-test"], rows, caption)


def _classifier_table(tables: dict[tuple[str, str], pd.DataFrame]) -> Table:
    rows = [
        [name, *(" / ".join(number(value, 1) for value in tables[name, split].mean()) for split in _PROTOCOLS)]
        for name in (*CLASSIFIERS, TUNED)
    ]
    caption = (
        "Accuracy / sensitivity / specificity in percent, averaged over patients. Only the last is tuned. The SVM "
        f"learned from up to {2 * _SVM_WINDOWS:,} windows."
    )
    return Table(["Classifier", *_PROTOCOLS.values()], rows, caption)
