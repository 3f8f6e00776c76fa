from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.ensemble import AdaBoostClassifier, ExtraTreesClassifier, RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import ParameterGrid

from ictal.evaluation.estimators import Classifier
from ictal.evaluation.search import Grid
from ictal.evaluation.splits import grouped_folds
from ictal.models.boosting import AdaBoost, GradientBoosting, XGBoost
from ictal.models.forest import Forest
from ictal.models.linear import Logistic
from ictal.models.scaling import RobustScale, scaled
from ictal.parallel import resources


def problem(seed=0):
    rng = np.random.default_rng(seed)
    x = pd.DataFrame(rng.normal(size=(90, 5)))
    y, groups = (x.to_numpy()[:, :3] + 0.7 * rng.normal(size=(90, 3))).argmax(axis=1), np.arange(90) // 2
    return x, y, groups, grouped_folds(y, groups, 3, seed)


class Scripted(Classifier):
    """Answers with its own parameters and the number of the fold, and counts its fits."""

    free_parameters = ("size",)
    fits = 0
    depth: int = 0
    size: int = 0

    def try_variants(self, x, y, groups, x_test, points):
        Scripted.fits += 1
        return [(point["depth"], point["size"], x_test.index[0]) for point in points]


def scripted(scores, trials=100):
    x, y, groups, folds = problem()
    number = {fold.test[0]: fold.number for fold in folds}
    space = {"depth": list(range(scores.shape[0])), "size": list(range(scores.shape[1]))}
    Scripted.fits = 0
    with resources(1):
        grid = Grid(space, trials, lambda y, p: scores[p[0], p[1], number[p[2]]])
        return grid(Scripted(), x, y, groups, folds, 0)


@pytest.mark.parametrize(
    ("ours", "theirs", "space"),
    [
        (Logistic(), None, {"C": [0.001, 0.1, 10]}),
        (
            Forest(bootstrap=True),
            RandomForestClassifier(random_state=0),
            {"n_estimators": [3, 8], "max_depth": [None, 2, 25]},
        ),
        (Forest(extra=True, n_estimators=5), ExtraTreesClassifier(5, random_state=0), {"min_samples_split": [2, 20]}),
        (XGBoost(subsample=0.8), None, {"n_estimators": [2, 10], "max_depth": [1, 3]}),
        (GradientBoosting(subsample=0.8), None, {"n_estimators": [2, 10], "learning_rate": [0.1, 1]}),
        (AdaBoost(), AdaBoostClassifier(), {"n_estimators": [3, 10], "learning_rate": [0.1, 1]}),
    ],
)
def test_the_search_scores_and_chooses_as_trying_every_point_does(ours, theirs, space):
    x, y, groups, folds = problem()
    grid, seen = Grid({f"model__{name}": values for name, values in space.items()}), []

    def plain_score(point, fold):
        scale, own = RobustScale().fit(x.iloc[fold.train]), {k.removeprefix("model__"): v for k, v in point.items()}
        train = scale.transform(x.iloc[fold.train]), y[fold.train]
        fitted = (
            clone(theirs).set_params(**own).fit(*train)
            if theirs is not None
            else ours.clone().set_params(**own).fit(*train, None)
        )
        return roc_auc_score(y[fold.test], fitted.predict_proba(scale.transform(x.iloc[fold.test])), multi_class="ovr")

    points = list(ParameterGrid(grid.space))
    scores = np.array([[plain_score(point, fold) for fold in folds] for point in points])
    spied = replace(grid, metric=lambda y, p: seen.append(grid.metric(y, p)) or seen[-1])
    assert spied(scaled(ours), x, y, groups, folds, 0) == points[scores.mean(axis=1).argmax()]
    assert sorted(seen[: len(points)]) == pytest.approx(sorted(scores[:, 0]))


@settings(max_examples=40)
@given(st.lists(st.sampled_from([0, 0.25, 0.75, 1]), min_size=24, max_size=24))
def test_giving_up_early_never_changes_the_choice(values):
    scores = np.reshape(values, (4, 2, 3))
    grid = ParameterGrid({"depth": range(4), "size": range(2)})
    assert scripted(scores) == max(grid, key=lambda point: scores[point["depth"], point["size"]].sum())


def test_free_parameters_cost_neither_fits_nor_trials():
    scripted(np.full((10, 5, 3), 0.5), trials=4)
    assert Scripted.fits == 4 * 3


def test_a_point_that_cannot_win_is_not_fitted_again():
    scores = np.full((5, 1, 3), 0.5)
    scores[2] = 0.99
    assert scripted(scores)["depth"] == 2
    assert Scripted.fits == 3 + 4
