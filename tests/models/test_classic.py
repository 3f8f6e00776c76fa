import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.ensemble import (
    AdaBoostClassifier,
    ExtraTreesClassifier,
    GradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import ParameterGrid
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from xgboost import XGBClassifier

from ictal.evaluation.metrics import auc
from ictal.models import MODELS, find_model
from ictal.models.boosting import AdaBoost, GradientBoosting, XGBoost
from ictal.models.forest import Forest
from ictal.models.linear import Logistic
from ictal.models.simple import NaiveBayes, Neighbours, Svm
from ictal.settings import make_settings
from ictal.settings.models import TuningSettings

CLASSIC = [name for name, home in MODELS.items() if home.startswith("ictal.models.classic:")]


def problem(seed=0, k=2, rows=300, columns=6, digits=6):
    rng = np.random.default_rng(seed)
    x = np.round(rng.normal(size=(rows, columns)), digits).astype(np.float32)
    return x, (x[:, np.arange(k) % columns] * (-1) ** np.arange(k) + rng.normal(size=(rows, k))).argmax(axis=1)


@pytest.mark.parametrize(("k", "columns", "digits"), [(2, 6, 6), (2, 1, 1), (4, 9, 6), (3, 3, 0)])
@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (GradientBoosting(n_estimators=8), GradientBoostingClassifier(n_estimators=8, random_state=0)),
        (AdaBoost(n_estimators=20, learning_rate=0.5), AdaBoostClassifier(n_estimators=20, learning_rate=0.5)),
        (XGBoost(n_estimators=8), XGBClassifier(n_estimators=8, max_bin=125, n_jobs=1)),
    ],
)
def test_boosting_gives_the_librarys_probabilities(ours, theirs, k, columns, digits):
    # On the training rows: where two splits divide them alike, the libraries pick one at random.
    x, y = problem(1, k, 1000, columns, digits)
    expected = clone(theirs).fit(x, y).predict_proba(x)
    assert ours.clone().fit(x, y, None).predict_proba(x) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("k", [2, 4])
@pytest.mark.parametrize(
    ("ours", "theirs", "answer"),
    [
        (Forest(n_estimators=9, bootstrap=True), RandomForestClassifier(9, random_state=0), "predict_proba"),
        (Forest(n_estimators=9, extra=True), ExtraTreesClassifier(9, random_state=0), "predict_proba"),
        (Neighbours(weights="distance"), KNeighborsClassifier(weights="distance"), "predict_proba"),
        (NaiveBayes(), GaussianNB(), "predict_proba"),
        (Logistic(), LogisticRegression(), "predict_proba"),
        (Svm(C=3), SVC(C=3), "decision_function"),
    ],
)
def test_a_model_kept_as_arrays_answers_as_the_librarys_own_does(ours, theirs, answer, k):
    x, y = problem(2, k, 900, digits=1)
    train = x[:300].astype(float), y[:300]
    found, expected = (getattr(m, answer)(x[300:]) for m in (ours.clone().fit(*train, None), clone(theirs).fit(*train)))
    assert found.squeeze() == pytest.approx(expected, abs=1e-6)


def test_the_logistic_weights_balance_the_penalty_that_c_sets():
    x, y = problem()
    model = Logistic(C=0.02, solver="newton-cholesky").fit(x.astype(float), y, None)
    assert model.coef_[0] == pytest.approx(0.02 * (y - model.predict_proba(x)[:, 1]) @ x, abs=1e-3)


@pytest.mark.parametrize("model", [GradientBoosting(subsample=0.7), AdaBoost(), XGBoost(subsample=0.7)])
def test_the_first_trees_of_a_fit_are_a_smaller_fit(model):
    x, y = problem(k=3)
    first, _ = model.try_variants(x, y, None, x, [{"n_estimators": 4}, {"n_estimators": 9}])
    assert first == pytest.approx(model.clone().set_params(n_estimators=4).fit(x, y, None).predict_proba(x), abs=1e-6)


@given(st.lists(st.lists(st.sampled_from([0, 1, 1e30]), min_size=2, max_size=2), min_size=2, max_size=8))
def test_boosting_gives_probabilities_for_any_tiny_table(rows):
    x, y = np.array(rows), np.arange(len(rows)) % 3
    for model in (GradientBoosting(n_estimators=5, subsample=0.7), AdaBoost(n_estimators=5)):
        assert model.fit(x, y, None).predict_proba(x).sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize("name", CLASSIC)
def test_a_classic_model_learns_despite_gaps(name):
    x, y = problem(rows=240)
    x[::7, 2], x[:, 3] = np.nan, 5
    x, estimator = pd.DataFrame(x).add_prefix("x"), find_model(name).build(TuningSettings())
    if "model__n_estimators" in estimator.get_params():
        estimator.set_params(model__n_estimators=15)
    p = estimator.fit(x[:120], y[:120], np.arange(120)).predict_proba(x[120:])
    assert auc(y[120:], p) > 0.6


@pytest.mark.parametrize("name", CLASSIC)
def test_a_classic_model_copes_with_four_rows_that_are_all_alike(name):
    x, y = pd.DataFrame(np.ones((4, 2))), np.array([0, 1, 0, 1])
    estimator = find_model(name).build(TuningSettings())
    if "model__n_estimators" in estimator.get_params():
        estimator.set_params(model__n_estimators=3)
    assert estimator.fit(x, y, np.arange(4)).predict_proba(x).sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize(
    ("name", "points"), [("random_forest", 18), ("xgboost", 648), ("gradient_boosting", 81), ("adaboost", 20)]
)
def test_ensembles_are_tuned_only_on_request_and_over_the_papers_space(name, points):
    assert find_model(name).learner(name, make_settings()).search is None
    learner = find_model(name).learner(name, make_settings(trials=7))
    assert (len(ParameterGrid(learner.search.space)), learner.search.trials) == (points, 7)
    assert set(learner.search.space) <= set(learner.estimator.get_params())
