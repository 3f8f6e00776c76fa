import builtins
import sys

import numpy as np
import pytest
import xgboost

from ictal.errors import IctalError
from ictal.models import find_model
from ictal.models.linear import from_log_odds
from ictal.models.trees import Trees
from ictal.models.xgboost_library import class_probabilities, train_booster, tree_arrays
from ictal.settings import make_settings

DART = {"booster": "dart", "rate_drop": 0.5}
BY_LEAF = {"grow_policy": "lossguide", "max_depth": 9, "gamma": 0.5}


def boosted(parameters, classes, rounds=20):
    """Rounded features, so that many rows lie exactly on a threshold."""
    rng = np.random.default_rng(classes)
    x = rng.normal(size=(700, 5)).round(1).astype(np.float32)
    y = (x[:, :classes] + rng.normal(size=(700, classes)) + np.arange(classes) / 2).argmax(axis=1)
    return x, train_booster(parameters, xgboost.DMatrix(x[:400], y[:400], nthread=1), rounds)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize(
    "parameters", [{}, DART, BY_LEAF, {"gamma": 1e9}], ids=["plain", "dart", "by leaf", "no split"]
)
def test_the_arrays_give_xgboosts_probabilities(parameters, classes):
    x, booster = boosted(parameters, classes)
    expected = class_probabilities(booster.predict(xgboost.DMatrix(x, nthread=1)))
    assert from_log_odds(Trees(**tree_arrays(booster)).scores(x)) == pytest.approx(expected, abs=1e-6)


def test_too_few_features_are_refused():
    x, booster = boosted({}, 2)
    with pytest.raises(ValueError, match="more than 2 features"):
        Trees(**tree_arrays(booster)).scores(x[:, :2])


@pytest.mark.parametrize("name", ["blend", "xgboost", "xgboost_optuna"])
def test_a_mac_without_openmp_gets_the_remedy_before_any_work(name, monkeypatch):
    def failing(module, *rest, real=builtins.__import__):
        if module == "xgboost":
            raise xgboost.core.XGBoostError("XGBoost Library could not be loaded.\nLibrary not loaded: libomp.dylib")
        return real(module, *rest)

    model = find_model(name)
    with monkeypatch.context() as patch, pytest.raises(IctalError, match=r"^[^\n]*brew install libomp$"):
        patch.setattr(builtins, "__import__", failing)
        patch.setattr(sys, "platform", "darwin")
        model.learner(name, make_settings())
