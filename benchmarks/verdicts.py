"""How often Ictal's verdicts are wrong, on simulated tables whose truth is known.

Each cohort goes through the splits, fitting, intervals and test against chance of a study, at their defaults.
The options are listed by --help.
"""

import argparse
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.special import expit, ndtri
from timing import print_table

from ictal.evaluation.estimators import Classifier
from ictal.evaluation.fitting import Learner, fit
from ictal.evaluation.metrics import auc
from ictal.evaluation.predictions import Predictions, cross_validate
from ictal.evaluation.samples import Samples
from ictal.evaluation.splits import standard_splits
from ictal.evaluation.uncertainty import deciding_auc, own_aucs, scores
from ictal.models import find_model
from ictal.parallel import parallel_map, resources
from ictal.settings import make_settings
from ictal.settings.study import StudySettings

NEW_SAMPLES = 6000


@dataclass(frozen=True)
class Design:
    """``rows`` bounds a patient's number of samples. With ``mixed``, every patient holds both classes.

    ``best_auc`` is what the true direction of the effect would score. It is set so that a model learned
    from one cohort reaches about 0.75 on new patients.
    """

    title: str
    positives: int
    negatives: int
    best_auc: float
    rows: tuple[int, int] = (1, 1)
    features: int = 5
    mixed: bool = False
    holdout: bool = False


DESIGNS = {
    "one": Design("30 + 30 patients, one sample each", 30, 30, 0.78),
    "one-strong": Design("30 + 30 patients, one sample each, larger effect", 30, 30, 0.81),
    "one-rare": Design("10 + 50 patients, one sample each", 10, 50, 0.80),
    "many": Design("30 + 30 patients, 5 to 35 samples each", 30, 30, 0.775, (5, 35)),
    "many-rare": Design("10 + 50 patients, 5 to 35 samples each", 10, 50, 0.785, (5, 35)),
    "single": Design("30 + 30 patients, one sample of one feature", 30, 30, 0.75, features=1),
    "small": Design("10 + 10 patients, one sample each", 10, 10, 0.83),
    "mixed": Design("10 patients with both classes, 40 to 160 samples each", 5, 5, 0.78, (40, 160), mixed=True),
    "holdout": Design("10 + 50 patients held out, 5 to 35 samples each", 10, 50, 0.785, (5, 35), holdout=True),
}


class Discriminant(Classifier):
    """Linear discriminant analysis, without the input checks that would take most of this benchmark's time."""

    def fit(self, x, y, groups):
        x = np.asarray(x)
        means = np.array([x[y == c].mean(axis=0) for c in (0, 1)])
        self.slope_ = np.linalg.solve(np.atleast_2d(np.cov((x - means[y]).T)), means[1] - means[0])
        self.offset_ = np.log(y.mean() / (1 - y.mean())) - self.slope_ @ means.mean(axis=0)
        return self

    def predict_proba(self, x):
        p = expit(np.asarray(x) @ self.slope_ + self.offset_)
        return np.column_stack([1 - p, p])


def simulate(design, effect, rng, times=1):
    """Normal features. Half of their variance belongs to the patient, and the rest drifts from row to row."""
    labels = np.tile(np.repeat([1, 0], [design.positives, design.negatives]), times)
    sizes = rng.integers(design.rows[0], design.rows[1] + 1, len(labels))
    patient = np.repeat(np.arange(len(labels)), sizes)
    y, strength = labels[patient], 1.0
    drift = rng.normal(size=(len(y), design.features))
    if design.rows[1] > 1:
        drift = lfilter([0.6], [1, -0.8], drift, axis=0)
    if design.mixed:  # the last fifth of a patient's rows is positive, more clearly in some patients than in others
        y = (np.arange(len(y)) >= (np.cumsum(sizes) - sizes // 5)[patient]).astype(int)
        strength = rng.normal(1, 0.3, len(labels))[patient]
    x = (rng.normal(size=(len(labels), design.features))[patient] + drift) / np.sqrt(2)
    if effect:
        x += (y * strength)[:, None] * np.sqrt(2 / design.features) * ndtri(design.best_auc)
    return x, y, patient


def as_samples(design, x, y, patient):
    rows, names = np.arange(len(y)), np.char.mod("p%03d", patient).astype(object)
    info = {"row": rows, "sample": rows, "twin": rows, "patient": names, "unit": names, "recording": None}
    info |= {"start": np.nan, "train": True, "fault": "", "label": np.array(["no", "yes"], dtype=object)[y]}
    if design.holdout:
        info["split"] = np.where(patient < design.positives + design.negatives, "train", "test")
    return Samples(pd.DataFrame(x).add_prefix("x"), pd.DataFrame(info), ("no", "yes"))


def trial(design, effect, model, repeats, seed):
    """One cohort's verdict and interval, and the AUC that its final model has on new patients."""
    rng, settings = np.random.default_rng([seed, effect]), make_settings(seed=seed, repeats=repeats)
    samples = as_samples(design, *simulate(design, effect, rng, 2 if design.holdout else 1))
    learner = find_model(model).learner(model, settings) if model else Learner("discriminant", Discriminant())
    predictions = cross_validate(learner, samples, standard_splits(samples, settings.of(StudySettings))[0])
    found = {score.metric: score for score in scores(predictions, "sample")}
    truth = {"auc": 0.5}
    if effect:
        fitted = predictions.fitted or fit(learner, samples, np.arange(len(samples)))
        new_patients = min(NEW_SAMPLES, 30 * NEW_SAMPLES // design.rows[1]) // (4 if design.mixed else 1)
        x, y, patient = simulate(design, effect, rng, new_patients // (design.positives + design.negatives))
        kept = np.arange(len(y)) if design.mixed else rng.permutation(len(y))[:NEW_SAMPLES]
        y, p = y[kept], fitted.probabilities(pd.DataFrame(x[kept]).add_prefix("x"))
        truth = {"auc": auc(y, p), "sensitivity": (p[y == 1, 1] >= fitted.cutoffs[1]).mean()}
        if design.mixed:
            info = pd.DataFrame({"unit": patient, "label": np.array(samples.classes)[y], "repeat": 0})
            truth["own_auc"] = own_aucs(Predictions("", "", samples.classes, info, p, p)).mean()
    held = {metric: found[metric].low <= value <= found[metric].high for metric, value in truth.items()}
    return {
        "better": deciding_auc(predictions).beats_chance,
        "covered": held["auc"],
        "own_covered": held.get("own_auc", np.nan),
        "sensitivity_covered": held.get("sensitivity", np.nan),
        "width": found["auc"].high - found["auc"].low,
        "estimate": found["auc"].value,
        "truth": truth["auc"],
    }


def rates(design, effect, cohorts, model=None, repeats=None):
    """The means of ``trial`` over cohorts with the seeds 0, 1, 2, ..."""
    work = partial(trial, design, effect, model, repeats)
    return pd.DataFrame(parallel_map(work, range(cohorts), processes=True)).mean()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", nargs="?", help="unused: the cohorts are simulated")
    parser.add_argument("--model", help="a model's name; by default linear discriminant analysis")
    parser.add_argument("--cohorts", type=int, default=1000, help="per row of each table")
    parser.add_argument("--designs", default=",".join(DESIGNS))
    parser.add_argument("--effects", default="null,effect")
    parser.add_argument("--repeats", type=int, help="of the folds; by default as in a study")
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    for kind in options.effects.split(","):
        rows = []
        for design in (DESIGNS[name] for name in options.designs.split(",")):
            with resources(options.jobs):
                r = rates(design, kind == "effect", options.cohorts, options.model, options.repeats)
            shares = r[["better", "covered", "own_covered", "sensitivity_covered"]].map("{:.1%}".format)
            rows.append([design.title, *r[["truth", "estimate", "width"]].map("{:.3f}".format), *shares])
        print(f"{options.cohorts:,} cohorts per row, {'with an' if kind == 'effect' else 'with no'} effect\n")
        header = ["Cohort", "True AUC", "Mean estimate", "Width", "Better", "Covered", "Own AUC", "Sensitivity"]
        print_table(header, rows)


if __name__ == "__main__":
    main()
