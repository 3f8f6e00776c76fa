import json

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier, RandomForestClassifier
from sklearn.gaussian_process import GaussianProcessClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.semi_supervised import LabelSpreading
from sklearn.svm import SVC, LinearSVC, NuSVC
from xgboost import XGBClassifier

import ictal
from ictal.errors import IctalError
from ictal.models import ESTIMATORS
from ictal.models.custom import custom_model
from ictal.models.mlp import ConjugateNetwork
from ictal.runs.tree import from_tree, to_tree
from ictal.settings.models import FitSettings
from ictal.text import PhraseFeatures, WordVectors

X, Y, GROUPS = pd.DataFrame({"a": [1, np.nan, 3, 8], "b": [0.0, 1, 0, 1]}), np.array([0, 1, 0, 1]), np.arange(4) + 10


class Spy(ClassifierMixin, BaseEstimator):
    def __init__(self, random_state=None, n_jobs=-1):
        self.random_state, self.n_jobs = random_state, n_jobs

    def fit(self, x, y, groups):
        self.x_, self.groups_ = x, groups

    def predict_proba(self, x):
        return np.full((len(x), 2), 0.5)


class Contrary(ConjugateNetwork):
    def predict_proba(self, x):
        return super().predict_proba(x)[:, ::-1]


def fitted(classifier, x=X, y=Y, groups=GROUPS, kind="features"):
    return custom_model(classifier, kind).build(FitSettings(seed=7)).fit(x, y, groups)


def test_a_classifier_is_cloned_seeded_held_to_one_thread_and_given_filled_gaps_and_the_patients():
    spy = fitted(mine := Spy()).model.classifier_
    assert (spy.random_state, spy.n_jobs, spy.groups_.tolist()) == (7, 1, GROUPS.tolist())
    pd.testing.assert_frame_equal(spy.x_, X.fillna(3))
    assert vars(mine) == vars(Spy())
    assert fitted(Spy(random_state=1)).model.classifier_.random_state == 1


class Undersampled(ClassifierMixin, BaseEstimator):
    def fit(self, x, y):
        rows = np.concatenate([np.flatnonzero(y == one)[: np.bincount(y).min()] for one in np.unique(y)])
        self.model_ = LogisticRegression().fit(x.iloc[rows], y[rows])
        return self

    def predict_proba(self, x):
        return self.model_.predict_proba(x)


def rare(seed, n=1000, classes=2):
    y = np.where(np.arange(n) % 10 < classes, np.arange(n) % 10, 0)
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(n, 3)) + 0.9 * y[:, None]), y, np.arange(n) // 5


@pytest.mark.parametrize(
    ("classifier", "classes"),
    [
        (LogisticRegression(class_weight={0: 1, 1: 9}), 2),
        (LogisticRegression(class_weight={0: 3, 1: 1}), 2),
        (LogisticRegression(class_weight={0: 1, 1: 20, 2: 3}), 3),
        (make_pipeline(StandardScaler(), LogisticRegression(class_weight="balanced")), 2),
        (RandomForestClassifier(20, class_weight="balanced_subsample"), 2),
        (RandomForestClassifier(20, max_depth=3, class_weight="balanced"), 2),
        (XGBClassifier(n_estimators=20, max_depth=2, scale_pos_weight=9, n_jobs=1), 2),
        (CalibratedClassifierCV(LinearSVC(class_weight="balanced")), 2),
        (GaussianNB(priors=[0.5, 0.5]), 2),
        (Undersampled(), 2),
    ],
)
def test_probabilities_keep_the_class_shares_however_the_classes_were_weighted(classifier, classes):
    estimator, (x, y, _) = fitted(classifier, *rare(0, classes=classes)), rare(1, 4000, classes)
    assert estimator.predict_proba(x).mean(axis=0) == pytest.approx(np.bincount(y) / len(y), abs=0.02)
    assert not estimator.balances_classes


@pytest.mark.parametrize(
    "classifier",
    [LogisticRegression(), GaussianNB(), RandomForestClassifier(20, random_state=0), KNeighborsClassifier()],
)
def test_a_plain_classifier_keeps_its_numbers(classifier):
    (x, y, groups), new = rare(0), rare(1)[0]
    assert np.array_equal(fitted(classifier, x, y, groups).predict_proba(new), classifier.fit(x, y).predict_proba(new))


def search(classifier, grid):
    return GridSearchCV(classifier, grid, cv=GroupKFold(3), error_score="raise")


@pytest.mark.parametrize(
    "classifier",
    [
        tuned := search(LogisticRegression(class_weight="balanced"), {"C": [0.1, 1]}),
        make_pipeline(StandardScaler(), tuned),
        CalibratedClassifierCV(LinearSVC(), cv=GroupKFold(3)),
        CalibratedClassifierCV(tuned, cv=GroupKFold(3)),
        search(LinearSVC(), {"C": [0.1, 1]}),
        make_pipeline(StandardScaler(), search(AdaBoostClassifier(), {"n_estimators": [3]})),
    ],
)
def test_a_grouped_splitter_gets_the_patients_wherever_it_stands(classifier):
    x, y, groups = rare(0, 300)
    assert fitted(classifier, x, y, groups).predict_proba(x)[:, 1].mean() == pytest.approx(0.1, abs=0.03)
    with pytest.raises(ValueError, match=r"number of groups: [12]"):
        fitted(classifier, x, y, groups % 4 // 2)


@pytest.mark.usefixtures("no_charts")
@pytest.mark.parametrize(
    "classifier", [LinearSVC(class_weight="balanced"), LogisticRegression(class_weight={0: 1, 1: 9}), tuned]
)
def test_a_study_and_its_saved_model_are_corrected_once(classifier, tmp_path):
    x, y, _ = rare(0, 400)
    table = x.add_prefix("x").assign(patient=range(400), label=np.where(y, "ill", "healthy"))
    run = ictal.study("classify", table, out=tmp_path, models=[classifier], repeats=1, jobs=1)
    scores = run.scores.query("level == 'sample' and split == 'patient'").set_index("metric")["value"]
    assert scores[["sensitivity", "specificity"]].tolist() == pytest.approx([0.8, 0.8], abs=0.08)
    assert run.predictions["p_ill"].mean() == pytest.approx(0.1, abs=0.01)
    trusted = ["sklearn.metrics._scorer._PassthroughScorer", "sklearn.model_selection._split.GroupKFold"]
    assert ictal.load(tmp_path, trusted=trusted).predict(table)["p_ill"].mean() == pytest.approx(0.1, abs=0.01)


@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_calibration_recovers_the_true_probabilities_whatever_the_class_weights(class_weight):
    rng = np.random.default_rng(0)
    y = (rng.random(4000) < 0.2).astype(int)
    x, grid = pd.DataFrame(rng.normal(size=(4000, 1)) + 2 * y[:, None]), pd.DataFrame([0.0, 1.0, 2.5])
    estimator = fitted(LinearSVC(class_weight=class_weight), x, y, np.arange(4000))
    assert estimator.predict_proba(grid)[:, 1] == pytest.approx(1 / (1 + 4 * np.exp(2 - 2 * grid[0])), abs=0.03)
    assert not estimator.balances_classes


def test_classifiers_that_keep_training_rows_are_known_by_their_class():
    keeping = [SVC(), NuSVC(), LabelSpreading(), GaussianProcessClassifier(), BaggingClassifier(KNeighborsClassifier())]
    assert all(custom_model(classifier).holds_rows for classifier in [*keeping, type("Mine", (SVC,), {})()])
    assert not any(custom_model(classifier).holds_rows for classifier in (LinearSVC(), type("NoSVC", (Spy,), {})()))


@pytest.mark.parametrize("thing", [LogisticRegression, 3])
def test_what_is_no_classifier_is_refused(thing):
    with pytest.raises(IctalError, match="nor a scikit-learn classifier"):
        custom_model(thing)


def test_a_subclass_of_ictals_network_is_saved_as_itself_and_opens_only_when_trusted():
    estimator = fitted(Contrary((2,)))
    tree = json.loads(json.dumps(to_tree(estimator, arrays := {})))
    with pytest.raises(IctalError, match=r"does not know: .*Contrary"):
        from_tree(tree, arrays, ESTIMATORS)
    opened = from_tree(tree, arrays, ESTIMATORS, [f"{Contrary.__module__}.Contrary"])
    assert np.array_equal(opened.predict_proba(X), estimator.predict_proba(X))


def test_the_text_transformers_are_steps_of_scikit_learn():
    x = pd.DataFrame({"text": ["gira capo", "urla forte"] * 4, "age": np.arange(8) / 8})
    y = np.arange(8) % 2
    table = make_pipeline(make_column_transformer((PhraseFeatures(), "text"), remainder="passthrough"), LinearSVC())
    assert table.fit(x, y).score(x, y) == 1
    texts = make_pipeline(WordVectors(), LinearSVC()).set_params(wordvectors__epochs=1)
    assert "febbre" in texts.fit(x["text"], y, wordvectors__notes=["febbre"] * 2)[0].words_.split()
