import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference

from ictal.evaluation.metrics import auc, jackknifed


def case(seed, k):
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(90) % k)
    p = rng.integers(1, 5, (90, k)) + 2 * np.eye(k)[y]  # few values, so that there are ties
    p /= p.sum(axis=1, keepdims=True)
    return y, p, p.argmax(axis=1), rng.integers(0, 6, 90)


@given(st.integers(0, 1000), st.sampled_from([2, 4]))
def test_metrics_equal_scikit_learn(seed, k):
    y, p, predicted, units = case(seed, k)
    average = "binary" if k == 2 else "macro"
    expected = {
        "auc": reference.roc_auc_score(y, p[:, 1] if k == 2 else p, multi_class="ovr"),
        "accuracy": reference.accuracy_score(y, predicted),
        "balanced_accuracy": reference.balanced_accuracy_score(y, predicted),
        "sensitivity": reference.recall_score(y, predicted, average=average),
        "precision": reference.precision_score(y, predicted, average=average),
        "f1": reference.f1_score(y, predicted, average=average),
        "f1_macro": reference.f1_score(y, predicted, average="macro"),
        "f1_weighted": reference.f1_score(y, predicted, average="weighted"),
        "brier": reference.brier_score_loss(y, p, scale_by_half=True),
    }
    if k == 2:
        expected["specificity"] = reference.recall_score(y, predicted, pos_label=0)
        expected["npv"] = reference.precision_score(y, predicted, pos_label=0)
    found = jackknifed(y, p, predicted, units, 6)
    assert {name: found[name][0] for name in expected} == pytest.approx(expected)
    assert auc(y, p) == pytest.approx(expected["auc"])


@given(st.integers(0, 1000), st.sampled_from([2, 3]), st.integers(0, 5))
def test_leaving_a_unit_out_equals_scoring_without_it(seed, k, unit):
    y, p, predicted, units = case(seed, k)
    rest = units != unit
    without = jackknifed(y[rest], p[rest], predicted[rest], units[rest], 6)
    for name, values in jackknifed(y, p, predicted, units, 6).items():
        assert values[1 + unit] == pytest.approx(without[name][0]), name


def test_auc_of_one_class_is_undefined():
    assert np.isnan(auc(np.zeros(3, dtype=int), np.full((3, 2), 0.5)))
