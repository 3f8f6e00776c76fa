import json

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_transformer
from sklearn.ensemble import BaggingClassifier, RandomForestClassifier
from sklearn.gaussian_process import GaussianProcessClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.semi_supervised import LabelSpreading
from sklearn.svm import SVC, LinearSVC, NuSVC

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


@pytest.mark.parametrize(
    ("classifier", "balances"),
    [
        (LogisticRegression(), False),
        (LogisticRegression(class_weight={0: 1, 1: 2}), False),
        (make_pipeline(StandardScaler(), LogisticRegression(class_weight="balanced")), True),
        (RandomForestClassifier(2, class_weight="balanced_subsample"), True),
    ],
)
def test_equal_class_weights_are_recognised(classifier, balances):
    assert fitted(classifier).balances_classes is balances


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
