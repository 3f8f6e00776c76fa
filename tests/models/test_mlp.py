import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import log_softmax
from sklearn.linear_model import LogisticRegression
from sklearn.utils.estimator_checks import check_estimator

import ictal
from ictal.errors import IctalError
from ictal.models import conjugate
from ictal.models.mlp import ConjugateNetwork


def plain_loss(weights, sizes, x, y):
    for layer, (inputs, outputs) in enumerate(zip(sizes[:-1], sizes[1:], strict=True)):  # noqa: RUF007
        matrix, biases, weights = np.split(weights, [inputs * outputs, (inputs + 1) * outputs])
        x = (np.tanh(x) if layer else x) @ matrix.reshape(inputs, outputs) + biases
    return -log_softmax(x, axis=1)[np.arange(len(y)), y].mean()


@given(st.lists(st.integers(1, 6), min_size=1, max_size=4), st.integers(2, 4), st.sampled_from([1, 30]))
def test_the_gradient_equals_finite_differences_of_a_plain_network(layers, classes, scale):
    rng, sizes = np.random.default_rng(0), [*layers, classes]
    x, y = scale * rng.normal(size=(11, sizes[0])), rng.integers(0, classes, 11)
    weights = conjugate.initial_weights(sizes, rng)
    loss, gradient = conjugate.loss_and_gradient(weights, sizes, x, np.eye(classes)[y])
    assert loss == pytest.approx(plain_loss(weights, sizes, x, y))
    steps = 1e-6 * np.eye(len(weights))
    slopes = [(plain_loss(weights + h, sizes, x, y) - plain_loss(weights - h, sizes, x, y)) / 2e-6 for h in steps]
    assert gradient == pytest.approx(slopes, abs=1e-7)


def test_without_hidden_layers_it_converges_to_logistic_regression():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(200, 5)) * [1, 1, 5, 0.2, 1]
    y = (x[:, :3] + 2 * rng.gumbel(size=(200, 3))).argmax(axis=1)
    network = ConjugateNetwork((), validation_share=0).fit(x, y)
    exact = LogisticRegression(C=1e12, tol=1e-10, max_iter=10_000).fit(x, y)
    assert network.predict_proba(x) == pytest.approx(exact.predict_proba(x), abs=1e-4)
    assert network.n_iter_ < 200


def test_it_learns_what_no_line_can():
    x = np.random.default_rng(0).normal(size=(900, 2))
    y = np.where(x[:, 0] * x[:, 1] > 0, "same", "opposite")
    assert ConjugateNetwork((9, 9), patience=20).fit(x[:600], y[:600]).score(x[600:], y[600:]) > 0.93


def test_early_stopping_holds_out_whole_patients():
    rng = np.random.default_rng(0)
    patients = np.repeat(np.arange(60), 5)
    x, y = rng.normal(size=(60, 20))[patients], patients % 2
    # Copies of training rows would reward memorising for ever.
    assert ConjugateNetwork().fit(x, y, patients).n_iter_ < 15 < ConjugateNetwork().fit(x, y).n_iter_


def test_a_layer_without_units_is_refused():
    with pytest.raises(IctalError, match="Each layer needs a unit"):
        ConjugateNetwork((3, 0)).fit(np.eye(4), [0, 1, 0, 1])


def test_it_is_a_scikit_learn_estimator():
    check_estimator(ConjugateNetwork((8,)), on_skip=None)


def test_it_serves_another_task_with_three_classes_and_is_saved(tmp_path):
    y = np.arange(90) % 3
    x = 4 * np.eye(3)[y] + np.random.default_rng(0).normal(size=(90, 3))
    table = pd.DataFrame(x, columns=list("abc")).assign(patient=range(90), label=np.array(list("ABC"))[y])
    run = ictal.study("classify", table, out=tmp_path / "run", models="mlp", mlp_layers=[6, 4], repeats=1, jobs=1)
    assert run.headline.value > 0.95
    assert (ictal.load(run.folder).predict(table)["predicted"] == table["label"]).mean() > 0.9
