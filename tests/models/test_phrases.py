import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import random_array
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

from ictal import IctalError
from ictal.models.custom import custom_model
from ictal.models.phrases import PhraseClassifier, ridge
from ictal.models.representations import RepresentationClassifier
from ictal.settings.models import FitSettings

Y, PATIENTS = np.arange(60) // 2 % 3, np.arange(60) // 2
X = pd.DataFrame({"text": np.array(["mastica piano", "urla forte", "vede luci"], dtype=object)[Y]})
X.loc[:1, "text"] += " zanzibar"


def reading_text(classifier):
    return custom_model(classifier, "text").build(FitSettings())


def test_ridge_gives_what_scikit_learn_does_for_every_penalty():
    rng = np.random.default_rng(0)
    x, weights = random_array((80, 200), density=0.1, format="csr", rng=rng), rng.uniform(0.2, 2, 80)
    targets = np.eye(3)[rng.integers(3, size=80)]
    centred = targets - np.average(targets, axis=0, weights=weights)
    for penalty, ours in zip((0.5, 8), ridge(x, targets, weights, (0.5, 8)), strict=True):
        expected = Ridge(penalty, fit_intercept=False).fit(x.toarray(), centred, weights).coef_.T
        assert ours == pytest.approx(expected, abs=2e-4)


@pytest.mark.parametrize(
    "estimator",
    [
        PhraseClassifier(),
        RepresentationClassifier("bag", "logistic"),
        RepresentationClassifier("tfidf", "rbf_svm", epochs=5),
        reading_text(GaussianNB()),
        reading_text(make_pipeline(TfidfVectorizer(), LogisticRegression())),
        reading_text(make_pipeline(make_column_transformer((TfidfVectorizer(), "text")), LogisticRegression())),
    ],
)
def test_a_model_learns_three_classes_and_no_stray_name(estimator):
    fitted = estimator.fit(X, Y, PATIENTS)
    assert fitted.predict_proba(X).argmax(axis=1).tolist() == Y.tolist()
    assert b"mastica" in pickle.dumps(fitted) and b"zanz" not in pickle.dumps(fitted)


@pytest.mark.parametrize("estimator", [PhraseClassifier(), RepresentationClassifier(), reading_text(GaussianNB())])
def test_covariates_are_used(estimator):
    x = pd.DataFrame({"text": "urla forte", "age": np.where(Y == 0, 10.0, 50.0) + PATIENTS / 10})
    assert estimator.fit(x, (Y == 0) * 1, PATIENTS).predict_proba(x).argmax(axis=1).tolist() == (Y == 0).tolist()


def test_a_pipeline_that_would_ignore_covariates_is_refused():
    own = reading_text(make_pipeline(TfidfVectorizer(), LogisticRegression()))
    with pytest.raises(IctalError, match="would not see age"):
        own.fit(X.assign(age=1.0), Y, PATIENTS)


def test_texts_that_share_nothing_give_the_prevalence():
    texts = ["aaaa", "bbbb", "cccc", "dddd", "", "ffff", "gggg", "hhhh"] + [""] * 72
    p = PhraseClassifier().fit(texts, (np.arange(80) % 4 == 0) * 1, np.arange(80)).predict_proba(["aaaa", "zzzz"])
    assert p[:, 1] == pytest.approx(0.25, abs=0.01)
