"""TabPFN and four ensembles on raw vectors, each tuned inside ten folds.

"Evaluating EEG-Based Seizure Classification Using Foundation and Classical Ensemble Models".
"""

import logging
from collections import Counter
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import wilcoxon

from ictal import eeg
from ictal.analyses import Analysis
from ictal.analyses.curves import Curve, Curves
from ictal.analyses.results import Analyser
from ictal.cohorts import Cohort
from ictal.errors import IctalError, choose, counted
from ictal.evaluation.fitting import Learner
from ictal.evaluation.predictions import Predictions, cross_validate
from ictal.evaluation.samples import Samples
from ictal.evaluation.search import Grid
from ictal.evaluation.splits import Fold, Split, grouped_folds, random_split
from ictal.evaluation.thinning import rows_by_class, thinned_to_share
from ictal.findings import Finding
from ictal.inputs.base import recordings_of
from ictal.inputs.windows import WindowFeatures
from ictal.models import find_model
from ictal.settings import Settings
from ictal.settings.features import FeatureSettings
from ictal.settings.models import TuningSettings
from ictal.settings.papers import ClassifyPresetSettings
from ictal.settings.signals import SignalSettings
from ictal.studies.material import Plan, check_class_count
from ictal.studies.study import Study

COMPARED = ("tabpfn", "xgboost", "random_forest", "gradient_boosting", "adaboost")  # the first is tested against each
FOLDS, TRIALS, WINDOW_S = 10, 3, 1.0
MOST_VALUES = 500_000_000


@dataclass(frozen=True)
class ModelComparison(Analysis):
    """``models`` has each one's macro averages, and ``chosen`` how many folds took each value of a setting.

    Of a vector's ``columns``, TabPFN saw ``tabpfn_columns``, if it ran.
    """

    name = "paper_classify"
    published = ("wilcoxon",)
    wilcoxon: list[dict[str, Any]]
    models: pd.DataFrame
    roc: dict[str, list[Curve]]
    chosen: pd.DataFrame
    given: str | None
    columns: int
    tabpfn_columns: int | None
    protocol: str
    search: dict[str, int]


class RawVectors(WindowFeatures):
    """One sample per window, unfiltered, its channels laid end to end."""

    @classmethod
    def of(cls, cohort: Cohort, signal: SignalSettings, window_s: float | None) -> "RawVectors":
        """A corpus of ready-cut segments gets one window per file."""
        preparation = eeg.harmonise(recordings_of(cohort), signal)[0]
        preparation = preparation.model_copy(update=dict.fromkeys(("highpass_hz", "lowpass_hz", "notch_hz")))
        durations = [recording.duration_s for recording in recordings_of(cohort)]
        if (values := sum(durations) * preparation.sfreq * len(preparation.channels)) > MOST_VALUES:
            raise IctalError(
                f"{cohort.source} holds {values:,.0f} raw values, and the preset takes {MOST_VALUES:,} at most. "
                "Leave out --preset, or use fewer recordings or `channels`."
            )
        window_s = window_s or (min(durations) if cohort.presegmented else WINDOW_S)
        return cls(preparation=preparation, window_s=window_s, features=())

    def describe(self) -> str:
        channels = counted(len(self.preparation.channels), "channel")
        return f"the unfiltered samples of {self.window_s:.4g} s of {channels}, at {self.preparation.sfreq:g} Hz"

    def _extract(self, recording: eeg.Recording, starts: np.ndarray) -> pd.DataFrame:
        x = np.concatenate([part for _, part in eeg.windows(recording, self.preparation, self.window_s, starts)])
        columns = [f"{channel}[{time}]" for channel in self.preparation.channels for time in range(x.shape[2])]
        return pd.DataFrame(x.reshape(len(x), -1), columns=columns, copy=False)


@dataclass(frozen=True)
class SmallSearch:
    """A grid search on no more than so many rows and evenly spaced columns. 0 sets no limit."""

    grid: Grid
    rows: int
    columns: int

    def __call__(
        self, estimator: Any, x: pd.DataFrame, y: np.ndarray, groups: np.ndarray, folds: list[Fold], seed: int
    ) -> dict[str, Any]:
        def thinned(fold: Fold) -> Fold:
            classes, step = rows_by_class(y, fold.train), -(-len(fold.train) // (self.rows or len(fold.train)))
            kept = thinned_to_share([np.concatenate(classes)], 1 / step)
            return Fold(np.union1d(kept, [rows[0] for rows in classes]), fold.test)

        columns = np.unique(np.linspace(0, x.shape[1] - 1, self.columns or x.shape[1]).round().astype(int))
        return self.grid(estimator, x.iloc[:, columns], y, groups, list(map(thinned, folds)), seed)


def protocol(plan: Plan) -> Analyser:
    cohort, settings, learners, findings = plan.cohort, plan.settings, [], []
    settings = settings if "trials" in settings.given else settings.but(trials=TRIALS)
    asked = settings.of(ClassifyPresetSettings).paper_models
    for name in dict.fromkeys(map(str.lower, asked or COMPARED)):
        choose("model in the paper", name, dict.fromkeys(COMPARED))
        try:
            check_class_count(name, find_model(name), cohort)
            learners.append(_learner(name, settings))
        except IctalError as error:
            if asked:
                raise
            findings.append(Finding("model_left_out", f"The paper's protocol runs without TabPFN. {error}"))
            logging.getLogger("ictal").warning(findings[-1].message)  # now, not after hours of work
    raw = None
    if cohort.recordings and not cohort.of_series:
        raw = RawVectors.of(cohort, settings.of(SignalSettings), settings.of(FeatureSettings).window)
    return partial(_compare, learners, raw, settings, findings)


def macro_f1(y: np.ndarray, p: np.ndarray) -> float:
    """Of the most probable classes, over those that occur or are predicted."""
    predicted, k = p.argmax(axis=1), p.shape[1]
    either = np.bincount(y, minlength=k) + np.bincount(predicted, minlength=k)
    return float(np.mean(2 * np.bincount(y[y == predicted], minlength=k)[either > 0] / either[either > 0]))


def wilcoxon_tests(results: list[Predictions]) -> dict[str, float]:
    """One-sided p-values that the first model's macro F1 exceeds each other's, paired by fold."""

    def by_fold(held: Predictions) -> np.ndarray:
        folds = held.info.groupby("fold").indices.values()
        return np.array([macro_f1(held.y[rows], np.eye(len(held.classes))[held.predicted[rows]]) for rows in folds])

    leads = {other.model: np.round(by_fold(results[0]) - by_fold(other), 12) for other in results[1:]}
    return {
        name: float(wilcoxon(lead, alternative="greater").pvalue) if lead.any() else 1.0 for name, lead in leads.items()
    }


def _compare(
    learners: list[Learner], raw: RawVectors | None, settings: Settings, findings: list[Finding], study: Study
) -> ModelComparison:
    from sklearn.metrics import precision_recall_fscore_support

    samples = study.label(raw.samples(study.cohort)) if raw else study.samples
    split, limits, tuning = _split(samples, study), settings.of(ClassifyPresetSettings), settings.of(TuningSettings)
    results = [_most_probable(cross_validate(learner, samples, split).labelled()) for learner in learners]
    averages = [
        precision_recall_fscore_support(h.y, h.predicted, average="macro", zero_division=0)[:3] for h in results
    ]
    votes = Counter(
        (h.model, name.rpartition("__")[2], str(v)) for h in results for c in h.chosen for name, v in c.items()
    )
    columns = samples.x.shape[1]
    seen = (chosen.get("features", columns) for held in results if held.model == "tabpfn" for chosen in held.chosen)
    return ModelComparison(
        wilcoxon=[{"model": results[0].model, "over": name, "p": p} for name, p in wilcoxon_tests(results).items()],
        models=pd.DataFrame(averages, columns=["precision", "recall", "f1"]).assign(model=[h.model for h in results]),
        roc={held.model: Curves.of(held).roc for held in results},
        chosen=pd.DataFrame(
            [(*key, n) for key, n in votes.most_common()], columns=["model", "setting", "value", "folds"]
        ),
        given=raw.describe() if raw else None,
        columns=columns,
        tabpfn_columns=min(seen, default=None),
        protocol=split.description,
        search={"rows": limits.paper_search_rows, "columns": limits.paper_search_columns, **tuning.model_dump()},
        predictions=results,
        findings=findings,
    )


def _learner(name: str, settings: Settings) -> Learner:
    learner, limits = find_model(name).learner(name, settings), settings.of(ClassifyPresetSettings)
    if not isinstance(learner.search, Grid):
        return learner
    grid = replace(learner.search, metric=macro_f1)
    return replace(learner, search=SmallSearch(grid, limits.paper_search_rows, limits.paper_search_columns))


def _split(samples: Samples, study: Study) -> Split:
    """Grouped by patient where there are ids, else shuffled. A held-out test set takes no part."""
    rows, seed = np.flatnonzero(~study.cohort.tested[samples.info["row"]]), study.learner.seed
    if study.cohort.anonymous:
        return replace(random_split(samples, FOLDS, seed, rows), name="paper")
    folds = grouped_folds(samples.y[rows], samples.units[rows], FOLDS, seed)
    if len(folds) < 2:
        raise IctalError("The paper's protocol needs two or more patients outside the test set. Leave out --preset.")
    return Split(
        "paper", tuple(fold.among(rows) for fold in folds), f"{len(folds)}-fold cross-validation grouped by patient"
    )


def _most_probable(held: Predictions) -> Predictions:
    """The paper takes the most probable class. Ictal's own cutoffs are what TabPFN calls balancing."""
    balanced = np.array([bool(chosen.get("balance_probabilities")) for chosen in held.chosen])
    return replace(held, cutoffs=np.where(balanced[held.info["fit"].to_numpy(), None], held.cutoffs, 1.0))
