"""What every registered model, and a user's own classifier, promises to the fold loop and to the saved model."""

import json
import pickle
import subprocess
import sys
from pkgutil import resolve_name

import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import load, save
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import LinearSVC

from ictal import features
from ictal.evaluation.estimators import Estimator
from ictal.models import ESTIMATORS, MODELS, find_model
from ictal.models.custom import custom_model
from ictal.models.mlp import ConjugateNetwork
from ictal.runs.tree import from_tree, to_tree
from ictal.settings import make_settings
from ictal.text import BagOfNgrams, PhraseFeatures, WordVectors

DOCUMENTED = make_union(BagOfNgrams(20), PhraseFeatures(), WordVectors(epochs=1))
OWN = {
    "own": custom_model(LogisticRegression(max_iter=1000)),
    "own_network": custom_model(ConjugateNetwork((3,))),
    "own_without_probabilities": custom_model(LinearSVC()),
    "own_on_dense_text": custom_model(GaussianNB(), "text"),
    "own_vectoriser": custom_model(make_pipeline(TfidfVectorizer(), LinearSVC()), "text"),
    "own_with_ictals_steps": custom_model(make_pipeline(DOCUMENTED, LogisticRegression()), "text"),
}
DEFAULTS = ("ensemble", "tangent", "blend", "risk", "phrases")
ROWS = 36


@pytest.fixture(scope="module")
def inputs(cohort):
    """For each kind of input, 36 rows in which the row's number, modulo 6, shows."""
    rng, level = np.random.default_rng(0), np.arange(ROWS) % 6
    windows = rng.normal(size=(ROWS, 2, 128)) * (1 + level[:, None, None])
    table = features.extract(windows, 128, features=["rms", "kurtosis", "band_cov"], ch_names=["C3", "C4"])
    table.iloc[::7, 2] = np.nan
    signs = np.array(["mastica", "urla", "vede luci", "gira capo", "pedala", "trema"])
    texts = pd.DataFrame({"text": [f"{signs[n]} , {rng.choice(signs)}" for n in level], "age": rng.normal(size=ROWS)})
    return {"features": table, "text": texts[["text"]], "lemmas": texts, "signals": cohort(ROWS, seconds=1)[0]}


def built(name, request):
    """The model and its estimator, made small."""
    model = OWN.get(name) or find_model(name)
    given = {"tabpfn_weights": request.getfixturevalue("tabpfn_weights")} if name == "tabpfn" else {}
    if model.input == "signals":
        pytest.importorskip("torch")
    settings = make_settings(
        epochs=1, batch_size=2, device="cpu", word2vec_epochs=2, bag_features=(20,), seed=3, **given
    )
    estimator = model.learner(name, settings).estimator
    return model, estimator.set_params(**{key: 3 for key in estimator.get_params() if key.endswith("n_estimators")})


def saved(estimator):
    arrays = {}
    return json.dumps(to_tree(estimator, arrays), allow_nan=False), save(arrays)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("name", [*MODELS, *OWN])
def test_a_model_keeps_the_contract(name, classes, inputs, request, tmp_path_factory):
    model, estimator = built(name, request)
    x, y, groups = inputs[model.input], np.arange(ROWS) % classes, np.array([f"p{n // 2}" for n in range(ROWS)], object)
    assert isinstance(estimator, Estimator)
    unfitted = pickle.dumps(estimator.clone())

    assert estimator.fit(x, y, groups) is estimator
    p = estimator.predict_proba(x[:5])
    assert p.shape == (5, classes) and p.min() >= 0
    assert p.sum(axis=1) == pytest.approx(1)
    assert estimator.balances_classes is (model.input == "signals")
    assert json.loads(json.dumps(estimator.choices())) == estimator.choices()
    held_out = estimator.take_held_out()
    assert held_out is None or held_out.shape == (ROWS, classes)
    assert estimator.take_held_out() is None

    assert pickle.dumps(estimator.clone()) == unfitted  # a clone holds nothing of the fit
    assert np.array_equal(pickle.loads(unfitted).fit(x, y, groups).predict_proba(x[:5]), p)

    tree, arrays = saved(estimator)
    assert np.array_equal(from_tree(json.loads(tree), load(arrays), ESTIMATORS).predict_proba(x[:5]), p)
    assert tree.count('"skops"') == (name in OWN)
    assert not any(word in tree for word in ("ictal.", "held_out", tmp_path_factory.getbasetemp().name))


@pytest.mark.parametrize("name", ["ensemble", "svm", "xgboost", "deep", "phrases", "bag_logistic"])
def test_parameters_are_set_by_name_and_a_clone_is_apart(name, request):
    estimator = built(name, request)[1]
    before = {key: value for key, value in estimator.get_params().items() if isinstance(value, int | float)}
    changed = estimator.clone().set_params(**dict.fromkeys(before, 77))
    assert before and {changed.get_params()[key] for key in before} == {77}
    assert before.items() <= estimator.get_params().items()
    with pytest.raises(ValueError, match="no parameter model__absent"):
        estimator.set_params(model__absent=1)


def test_every_kind_names_its_class():
    assert {kind: resolve_name(home).kind for kind, home in ESTIMATORS.items()} == {kind: kind for kind in ESTIMATORS}


def test_the_default_models_predict_without_the_slow_imports(inputs, request):
    cases = []
    for name in DEFAULTS:
        model, estimator = built(name, request)
        x = inputs[model.input]
        cases.append((*saved(estimator.fit(x, np.arange(ROWS) % 2, np.arange(ROWS))), x))
    script = """
import json, pickle, sys
from safetensors.numpy import load
from ictal.models import ESTIMATORS
from ictal.runs.tree import from_tree
for tree, arrays, x in pickle.load(sys.stdin.buffer):
    from_tree(json.loads(tree), load(arrays), ESTIMATORS).predict_proba(x)
print(*sys.modules)
"""
    imported = set(subprocess.check_output([sys.executable, "-c", script], input=pickle.dumps(cases)).decode().split())
    assert "ictal.models.phrases" in imported
    assert not imported & {"sklearn", "xgboost", "scipy.stats", "scipy.optimize", "skops", "statsmodels"}
