import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.special import expit
from statsmodels.stats.multitest import multipletests

from ictal.evaluation.odds import net_benefit, odds_ratios


def test_odds_ratios_intervals_and_corrected_p_equal_statsmodels():
    rng = np.random.default_rng(0)
    x = pd.DataFrame(rng.lognormal(size=(123, 5)) * [1e-6, 1, 1, 1e6, 1], columns=list("abcde"))
    x["flag"] = rng.integers(0, 2, 123) * 1.0
    y = (rng.random(123) < expit(np.log(x["b"]) - x["flag"])).to_numpy() * 1
    x.loc[::4, "c"] = np.nan
    table = odds_ratios(x, y)
    for name, column in x.items():
        step = 1 if name == "flag" else column.std()
        fit = sm.Logit(y, sm.add_constant(column / step), missing="drop").fit(disp=0)
        expected = [fit.nobs, step, *np.exp([fit.params[name], *fit.conf_int().loc[name]]), fit.pvalues[name]]
        assert table.loc[name, "n":"p_lr"].tolist() == pytest.approx([*expected, fit.llr_pvalue], rel=1e-6)
    assert table["p_holm"].tolist() == pytest.approx(multipletests(table["p_lr"], method="holm")[1])
    assert table["p_lr"].is_monotonic_increasing and not table["separated"].any()


@given(st.integers(1, 30), st.integers(1, 30), st.integers(0, 30))
def test_an_empty_cell_gives_the_odds_ratio_with_a_half_added_to_each(a, d, c):
    row = odds_ratios(pd.DataFrame({"x": np.repeat([1, 0, 0], [a, c, d])}), np.repeat([1, 1, 0], [a, c, d])).iloc[0]
    assert row["separated"]
    assert row["odds_ratio"] == pytest.approx((a + 0.5) * (d + 0.5) / (0.5 * (c + 0.5)), rel=1e-4)
    assert 0 < row["low"] < row["odds_ratio"] < row["high"] < np.inf
    assert (row["p"] < 0.05) == (row["low"] > 1 or row["high"] < 1)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_separating_measurement_gets_firths_estimate_and_leads(sign):
    rng = np.random.default_rng(1)
    y = np.arange(40) % 2
    x = pd.DataFrame({"noise": rng.normal(size=40), "apart": sign * (y + rng.uniform(0, 0.9, 40))})
    design = sm.add_constant(((x["apart"] - x["apart"].mean()) / x["apart"].std()).to_numpy())
    model = sm.Logit(y, design)
    best = minimize(lambda b: -model.loglike(b) - np.linalg.slogdet(-model.hessian(b))[1] / 2, [0, 0], method="Powell")
    row = odds_ratios(x, y).iloc[0]
    assert row.name == "apart" and row["separated"] and row["p_holm"] < 1e-6
    assert np.log(row["odds_ratio"]) == pytest.approx(best.x[1], rel=1e-2)


def test_a_predictor_that_all_but_separates_leads_though_walds_test_misses_it():
    y = np.arange(40) >= 20
    x = pd.DataFrame({"moderate": 1.5 * y + np.random.default_rng(0).normal(size=40), "strong": np.arange(40.0)})
    x.loc[[19, 20], "strong"] = 20, 19
    table = odds_ratios(x, y)
    assert table.index[0] == "strong" and table.loc["strong", "p"] > 0.05 and table.loc["strong", "p_holm"] < 1e-9


def test_columns_that_cannot_be_tested_do_not_count_as_tests():
    y = np.array([0, 1, 0, 1, 1, 0])
    x = pd.DataFrame({"same": 3.0, "empty": np.nan, "one_class": np.where(y, np.arange(6), np.nan), "x": np.arange(6)})
    table = odds_ratios(x, y)
    assert table["odds_ratio"].notna().tolist() == [True, False, False, False]
    assert table.loc["x", "p_holm"] == table.loc["x", "p_lr"]


def test_net_benefit_weighs_false_positives_by_the_thresholds_odds():
    y, p = np.array([1, 1, 0, 0, 1]), np.array([0.9, 0.6, 0.7, 0.1, 0.3])
    assert net_benefit(y, p, np.array([0.2, 0.5, 0.8])) == pytest.approx([(3 - 0.25) / 5, (2 - 1) / 5, 1 / 5])
