import numpy as np
import optuna
import pytest
from sklearn.model_selection import cross_val_score
from xgboost import XGBClassifier

from ictal.evaluation.fitting import fit
from ictal.evaluation.splits import grouped_folds
from ictal.models.scaling import scaled
from ictal.models.xgboost_search import ROUNDS, XGBOOST_OPTUNA, OptunaSearch, suggest
from ictal.settings import Settings

TREES = {"max_depth", "max_bin", "learning_rate", "gamma", "grow_policy"}
OWN = {"gblinear": set(), "gbtree": TREES, "dart": TREES | {"sample_type", "normalize_type", "rate_drop", "skip_drop"}}


def test_each_booster_gets_its_own_part_of_the_space():
    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(0))
    points = [suggest(study.ask()) for _ in range(20)]
    assert {point["booster"] for point in points} == set(OWN)
    assert all(set(point) == {"booster", "reg_lambda", "reg_alpha"} | OWN[point["booster"]] for point in points)


@pytest.mark.parametrize("seed", range(6))
def test_a_trial_scores_as_cross_val_score_does(make_samples, seed):
    samples, estimator = make_samples(patients=30), XGBOOST_OPTUNA.build(Settings(seed=seed))
    folds = grouped_folds(samples.y, samples.units, 3)
    trial = OptunaSearch(trials=1).run(estimator, samples.x, samples.y, folds, seed)
    point = trial.user_attrs["point"]
    plain = scaled(XGBClassifier(n_estimators=ROUNDS, n_jobs=1, verbosity=0, random_state=seed, **point))
    expected = cross_val_score(plain, samples.x, samples.y, cv=[(f.train, f.test) for f in folds], scoring="roc_auc")
    assert trial.value == pytest.approx(expected.mean())
    ours = estimator.set_params(model__point=point).fit(samples.x, samples.y).predict_proba(samples.x)
    assert ours == pytest.approx(plain.fit(samples.x, samples.y).predict_proba(samples.x), abs=1e-5)


@pytest.mark.parametrize("classes", [("a", "b"), ("a", "b", "c")])
def test_a_search_on_thinned_rows_is_repeatable_and_finds_the_signal(make_samples, classes):
    samples = make_samples(patients=60, effect=5, classes=classes)
    learner = XGBOOST_OPTUNA.learner("xgboost_optuna", Settings())
    learner = type(learner)(learner.name, learner.estimator, OptunaSearch(trials=6, most_rows=100))
    first, second = (fit(learner, samples, np.arange(200)) for _ in range(2))
    assert first.chosen == second.chosen != {}
    assert (first.probabilities(samples.x[200:]).argmax(axis=1) == samples.y[200:]).mean() > 0.8
