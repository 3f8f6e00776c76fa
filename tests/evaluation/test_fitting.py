from dataclasses import replace

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression

from ictal.evaluation.deciding import Decision
from ictal.evaluation.estimators import Classifier
from ictal.evaluation.fitting import Learner, fit
from ictal.evaluation.metrics import auc
from ictal.evaluation.predictions import cross_validate
from ictal.evaluation.search import Grid
from ictal.evaluation.splits import Split, grouped_folds, standard_splits
from ictal.models.calibration import Calibrated
from ictal.models.custom import OwnClassifier
from ictal.parallel import resources
from ictal.settings.study import StudySettings

SEEN = []


class Spy(Classifier):
    """Notes whose rows it learns from, and refuses to judge them. Column x_id is the patient."""

    knob: int = 0

    def fit(self, x, y, groups):
        self.patients_ = set(x["x_id"])
        SEEN.append(self.patients_)
        return self

    def predict_proba(self, x):
        assert not self.patients_ & set(x["x_id"])
        return np.full((len(x), 2), 0.5)

    def decision_function(self, x):
        return self.predict_proba(x)


class Learning(Decision):
    learns = True


def test_no_fit_at_any_depth_sees_a_test_patient(make_table, make_samples):
    table = make_table(patients=40, rows=2)
    samples = make_samples(table.assign(x_id=table["patient"].str[1:].astype(int)))
    tuned = Learner("tuned", Spy(), search=Grid({"knob": [0, 1]}))
    candidates = (tuned, Learner("calibrated", Calibrated(Spy())))
    learner = Learner("best", None, candidates=candidates, decision=Learning())
    for fold in standard_splits(samples, StudySettings(repeats=1))[0].folds:
        SEEN.clear()
        cross_validate(learner, samples, Split("patient", (fold,), ""))
        assert len(SEEN) > 30
        assert not set().union(*SEEN) & set(samples.x["x_id"][fold.test])


def test_a_model_that_knows_only_the_class_shares_scores_exactly_chance(make_samples):
    """Uncorrected, each left-out patient lowers its own class's share, and the pooled AUC is 0."""
    samples = make_samples(patients=9)
    split = Split("patient", tuple(grouped_folds(samples.y, samples.units, 9)), "")
    held_out = cross_validate(Learner("prior", OwnClassifier(DummyClassifier())), samples, split)
    assert auc(held_out.y, held_out.p) == 0.5


@pytest.mark.parametrize("how", ["plain", "weighted", "subsampled"])
def test_probabilities_refer_to_the_real_prevalence_and_a_rare_class_is_still_found(make_table, make_samples, how):
    table = make_table(patients=6000, rows=1, fingerprint=0, classes=("a", "b"))
    samples = make_samples(table[(table["label"] == "a") | (table.index < 600)].reset_index(drop=True))
    if how == "subsampled":
        samples = replace(samples, info=samples.info.assign(train=samples.info["row"] < 600))
    estimator = LogisticRegression(class_weight="balanced" if how == "weighted" else None)
    held_out = cross_validate(
        Learner("m", OwnClassifier(estimator)), samples, standard_splits(samples, StudySettings())[0]
    )
    assert held_out.p[:, 1].mean() == pytest.approx(1 / 11, abs=0.012)
    assert held_out.predicted[held_out.y == 1].mean() == pytest.approx(0.84, abs=0.05)  # Phi(1), for d' = 2


def test_a_class_missing_from_training_gets_probability_zero(make_samples):
    samples = make_samples(classes=("a", "b", "c"), patients=12)
    fitted = fit(Learner("m", OwnClassifier(LogisticRegression())), samples, np.flatnonzero(samples.y != 1))
    p = fitted.probabilities(samples.x)
    assert (p[:, 1] == 0).all()
    assert p.sum(axis=1) == pytest.approx(1)


def test_best_picks_the_model_that_learns(make_samples):
    samples = make_samples()
    candidates = (
        Learner("prior", OwnClassifier(DummyClassifier())),
        Learner("logistic", OwnClassifier(LogisticRegression())),
    )
    assert fit(Learner("best", None, candidates=candidates), samples, np.arange(100)).chosen == {"model": "logistic"}


def test_pooling_averages_each_patients_probabilities(make_samples):
    samples = make_samples()
    with resources(jobs=1):
        held_out = cross_validate(
            Learner("m", OwnClassifier(LogisticRegression())), samples, standard_splits(samples, StudySettings())[0]
        )
    patients = held_out.pooled("patient")
    assert len(patients.y) == 3 * 20
    assert patients.p[0] == pytest.approx(held_out.p[:5].mean(axis=0))
    assert held_out.pooled("recording") is None
