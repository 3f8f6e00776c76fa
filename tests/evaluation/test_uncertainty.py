import importlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import expit, logit, softmax
from sklearn import metrics
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

from ictal.evaluation.intervals import CROSS_VALIDATED, FIXED, rate_interval, share_interval
from ictal.evaluation.predictions import Predictions
from ictal.evaluation.uncertainty import compare, deciding_auc, holm, own_auc, own_aucs, pooled_auc, scores
from ictal.parallel import resources


def held_out(y, p, units=None, split="holdout", recordings=None):
    p = np.column_stack([1 - p, p]) if p.ndim == 1 else p
    rows = np.arange(len(y))
    info = {"label": np.asarray(y).astype(str), "unit": (rows if units is None else units).astype(str), "repeat": 0}
    info |= {"sample": rows, "recording": recordings}
    return Predictions("m", split, tuple(map(str, range(p.shape[1]))), pd.DataFrame(info), p, np.ones_like(p))


def binary(seed=0, positives=40, negatives=40, shift=1.0):
    y = np.repeat([1, 0], [positives, negatives])
    return y, expit(np.random.default_rng(seed).normal(size=len(y)) + shift * (y - 0.5))


def p_chance(predictions):
    return deciding_auc(predictions).p


def by_metric(predictions):
    return {score.metric: score for score in scores(predictions, "sample")}


def delong_variance(y, *ps):
    """DeLong et al. (1988), of one AUC or of the difference between two."""
    wins = [(np.sign(p[y == 1, None] - p[y == 0]) + 1) / 2 for p in ps]
    wins = wins[0] - (wins[1] if len(wins) > 1 else 0)
    return wins.mean(axis=1).var(ddof=1) / wins.shape[0] + wins.mean(axis=0).var(ddof=1) / wins.shape[1]


@pytest.mark.parametrize("k", [2, 4])
def test_intervals_are_those_of_a_jackknife_over_scikit_learns_metrics(k):
    rng = np.random.default_rng(k)
    y, units = rng.integers(k, size=150), rng.integers(12, size=150)
    p = softmax(np.round(np.eye(k)[y] + rng.normal(size=(150, k)), 1) + 1e-3 * np.arange(k), axis=1)
    average = "binary" if k == 2 else "macro"
    references = {
        "auc": lambda y, p: metrics.roc_auc_score(y, p[:, 1] if k == 2 else p, multi_class="ovr"),
        "accuracy": lambda y, p: metrics.accuracy_score(y, p.argmax(1)),
        "balanced_accuracy": lambda y, p: metrics.balanced_accuracy_score(y, p.argmax(1)),
        "sensitivity": lambda y, p: metrics.recall_score(y, p.argmax(1), average=average),
        "precision": lambda y, p: metrics.precision_score(y, p.argmax(1), average=average),
        "f1_weighted": lambda y, p: metrics.f1_score(y, p.argmax(1), average="weighted"),
        "brier": lambda y, p: metrics.brier_score_loss(y, p, scale_by_half=True),
    }
    found = by_metric(held_out(y, p, units, "patient"))
    for name, metric in references.items():
        value, without = metric(y, p), np.array([metric(y[units != u], p[units != u]) for u in range(12)])
        reach = stats.t.ppf(0.975, 11) ** 2 * 11 * without.var() / (value * (1 - value))
        floor = (
            0
            if name in ("auc", "brier")
            else 1.959964**2 / ((y == 1).sum() if (name, k) == ("sensitivity", 2) else 150)
        )
        sides = (2, 1.2) if name == "brier" else (1.2, 2)
        trials = [1.959964**2 / max(factor * reach, floor) for factor in sides]
        bounds = [proportion_confint(value * n, n, method="wilson")[side] for side, n in enumerate(trials)]
        assert [found[name].value, found[name].low, found[name].high] == pytest.approx([value, *bounds]), name


def test_the_interval_on_a_test_set_is_close_to_delongs():
    y, p = binary(positives=100, negatives=150)
    score = by_metric(held_out(y, p))["auc"]
    assert score.high - score.low == pytest.approx(2 * 1.96 * np.sqrt(delong_variance(y, p)), rel=0.05)


def test_repeating_each_patients_rows_adds_no_certainty():
    y, p = binary()
    once, often = held_out(y, p), held_out(np.tile(y, 20), np.tile(p, 20), np.tile(np.arange(80), 20))
    assert by_metric(often)["auc"].low == pytest.approx(by_metric(once)["auc"].low)
    assert p_chance(often) == pytest.approx(p_chance(once))


def test_a_perfect_score_gets_the_exact_binomial_interval():
    assert share_interval(1.0, 0.0, 12, 300, FIXED) == pytest.approx(stats.binomtest(12, 12).proportion_ci())


def test_patients_who_agree_exactly_leave_the_uncertainty_of_their_seizures():
    assert share_interval(2 / 3, 0.0, 6, 18, CROSS_VALIDATED) == pytest.approx(
        proportion_confint(12, 18, method="wilson")
    )


@pytest.mark.parametrize("alarms", [0, 1, 7])
def test_a_rate_is_never_surer_than_poissons_exact_interval(alarms):
    exact = np.nan_to_num([stats.chi2.ppf(0.025, 2 * alarms), stats.chi2.ppf(0.975, 2 * alarms + 2)]) / 2 / 50
    assert rate_interval(alarms / 50, 0.0, 5, alarms, 50, FIXED) == pytest.approx(exact)
    low, high = rate_interval(alarms / 50, 0.01, 5, alarms, 50, FIXED)
    assert low <= exact[0] and high >= exact[1] - 1e-9


@given(
    st.integers(0, 10**6), st.integers(2, 12), st.booleans(), st.floats(-1, 6), st.sampled_from(["holdout", "patient"])
)
def test_an_estimate_its_interval_and_its_p_agree(seed, each, mixed, shift, split):
    rng, units = np.random.default_rng(seed), np.arange(20 * each) // 10
    y = np.arange(len(units)) % 2 if mixed else units % 2
    predictions = held_out(
        y, expit(rng.normal(size=len(y)) + rng.normal(size=2 * each)[units] + shift * y), units, split
    )
    for found in filter(None, [pooled_auc(predictions), own_auc(predictions)]):
        assert 0 <= found.low <= found.value <= found.high <= 1 and found.low < found.high
        assert (found.p < 0.05) == (found.low > 0.5)


def test_a_class_in_one_patient_has_neither_interval_nor_test():
    predictions = held_out(*binary(positives=1))
    assert (by_metric(predictions)["auc"].low, p_chance(predictions)) == (None, None)


@pytest.mark.parametrize("positives", [10, 40])
def test_the_test_against_chance_on_a_test_set_is_close_to_mann_and_whitneys_and_never_bolder(positives):
    y, p = binary(positives=positives, shift=0.7)
    reference = stats.mannwhitneyu(p[y == 1], p[y == 0], use_continuity=False).pvalue
    fixed, folds = (stats.norm.isf(p_chance(held_out(y, p, split=split)) / 2) for split in ("holdout", "patient"))
    assert 0.9 < fixed / stats.norm.isf(reference / 2) <= 1 + 1e-9
    assert folds == pytest.approx(fixed / 1.2**0.5)


def test_a_better_order_never_gives_a_larger_p():
    y, p, found = np.repeat([0, 1], 8), np.arange(16) / 16, []
    for place in range(8):
        p[7] = (7.5 + place) / 16
        found.append(p_chance(held_out(y, p, split="patient")))
    assert found == sorted(found)


def test_a_model_that_says_nothing_is_not_better_than_chance():
    assert p_chance(held_out(binary()[0], np.full(80, 0.5))) == 1


def test_two_perfect_patients_of_each_class_prove_nothing():
    y = np.repeat([0, 1], 200)
    assert p_chance(held_out(y, np.linspace(0, 1, 400), np.arange(400) // 100)) >= 1 / 6


def test_several_classes_give_few_false_verdicts():
    rng, y = np.random.default_rng(0), np.repeat(np.arange(4), [20, 10, 5, 5])
    assert sum(p_chance(held_out(y, rng.dirichlet(np.ones(4), 40))) < 0.05 for _ in range(200)) <= 13


def test_patients_with_both_classes_are_tested_by_their_own_aucs():
    rng = np.random.default_rng(0)
    y, units = rng.integers(2, size=800), np.arange(800) // 100
    p = expit(rng.normal(size=800) + y * rng.normal(0.5, 0.5, 8)[units])
    own = [metrics.roc_auc_score(y[units == u], p[units == u]) for u in range(8)]
    predictions = held_out(y, p, units)
    assert own_aucs(predictions).tolist() == pytest.approx(own)
    # Student's test, with the scatter that such patients would have at an AUC of one half.
    statistic = stats.ttest_1samp(own, 0.5).statistic * np.sqrt(4 * np.mean(own) * (1 - np.mean(own)))
    assert p_chance(predictions) == pytest.approx(2 * stats.t.sf(statistic, 7))


def test_knowing_which_patients_have_many_seizures_is_not_detecting_them():
    rng, units = np.random.default_rng(0), np.arange(1000) // 100
    share = np.linspace(0.1, 0.9, 10)[units]
    predictions = held_out((rng.random(1000) < share) * 1, share, units)
    assert by_metric(predictions)["auc"].low > 0.6
    assert p_chance(predictions) > 0.4


def test_the_paired_comparison_is_close_to_delongs():
    y, p = binary(positives=100, negatives=100, shift=1.5)
    other = expit(logit(p) + np.random.default_rng(1).normal(size=200))
    (found,) = compare(held_out(y, p), [held_out(y, other)])
    difference = metrics.roc_auc_score(y, other) - metrics.roc_auc_score(y, p)
    assert found.difference == pytest.approx(difference)
    assert stats.t.isf(found.p / 2, 199) == pytest.approx(
        abs(difference) / delong_variance(y, p, other) ** 0.5, rel=0.01
    )


def test_a_model_does_not_differ_from_itself():
    predictions = held_out(*binary())
    (found,) = compare(predictions, [replace(predictions, model="same")])
    assert (found.difference, found.p) == (0, 1)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=6))
def test_holms_correction_is_that_of_statsmodels(p):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("gc.collect", lambda: None)  # statsmodels collects garbage on every call, slowly
        assert holm(np.array(p)) == pytest.approx(multipletests(p, method="holm")[1])


@pytest.fixture
def verdicts(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    with resources(1):
        yield importlib.import_module("verdicts")


def test_simulated_cohorts_without_an_effect_are_seldom_called_better_than_chance(verdicts):
    designs = [verdicts.DESIGNS[name] for name in ("one", "one-rare", "many", "many-rare")]
    assert np.mean([verdicts.rates(design, False, 25).better for design in designs]) <= 0.065


def test_simulated_effects_are_found_and_their_intervals_hold_the_truth(verdicts):
    found = verdicts.rates(verdicts.DESIGNS["one"], True, 50)
    assert found.truth == pytest.approx(0.75, abs=0.015)
    assert found.covered >= 0.92
    assert found.better >= 0.65
