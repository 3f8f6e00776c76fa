import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from ictal.evaluation.odds import logistic_fit
from ictal.models.risk import RiskModel


def cohort(seed, n, coefficients):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, len(coefficients)))
    return x, (rng.random(n) < expit(0.4 + x @ coefficients)).astype(int)


def test_each_fit_equals_scikit_learns_ridge():
    x, y = cohort(0, 80, np.ones(6))
    ours, _ = logistic_fit(np.column_stack([np.ones(80), x]), y * 1.0, np.array([0, *[4.0] * 6]))
    theirs = LogisticRegression(C=1 / 4, tol=1e-10).fit(x, y)
    assert ours == pytest.approx([*theirs.intercept_, *theirs.coef_[0]], abs=1e-5)


@pytest.mark.parametrize("width", [26, 494])
def test_on_noise_the_probabilities_stay_near_the_prevalence(width):
    spreads = []
    for seed in range(3):
        x, y = cohort(seed, 600, np.zeros(width))
        spreads.append(RiskModel().fit(x[:100], y[:100], None).predict_proba(x[100:])[:, 1].std())
    assert np.mean(spreads) < 0.06


def test_one_true_predictor_among_noise_is_found_and_calibrated():
    truth, excess = 1.5 * np.eye(26)[7], []
    for seed in range(5):
        x, y = cohort(seed, 3000, truth)
        model = RiskModel().fit(x[:100], y[:100], None)
        assert model.coef_.argmax() == 7
        excess.append(log_loss(y[100:], model.predict_proba(x[100:])) - log_loss(y[100:], expit(0.4 + x[100:] @ truth)))
    assert np.mean(excess) < 0.03


def test_with_many_patients_it_recovers_the_coefficients():
    truth = np.array([1, -0.5, 0.25, 0])
    model = RiskModel().fit(*cohort(0, 5000, truth), None)
    assert [*model.intercept_, *model.coef_[0]] == pytest.approx([0.4, *truth], abs=0.08)


def test_separation_and_constant_columns_give_finite_doubt():
    y = np.arange(20) % 2
    x = np.column_stack([y, np.ones(20)])
    assert 0.7 < RiskModel().fit(x, y, None).predict_proba(x)[1, 1] < 0.999
    assert RiskModel().fit(x[:, 1:], y, None).predict_proba(x[:, 1:]) == pytest.approx(0.5)
