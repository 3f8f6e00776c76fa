import optuna
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from xgboost import XGBClassifier

from ictal.evaluation.splits import grouped_folds
from ictal.models.scaling import RobustScale
from ictal.models.xgboost_search import ROUNDS, XGBOOST_OPTUNA, OptunaSearch, suggest
from ictal.settings.models import TuningSettings

TREES = {"max_depth", "max_bin", "learning_rate", "gamma", "grow_policy"}
OWN = {"gblinear": set(), "gbtree": TREES, "dart": TREES | {"sample_type", "normalize_type", "rate_drop", "skip_drop"}}


def test_each_booster_gets_its_own_part_of_the_space():
    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(0))
    points = [suggest(study.ask()) for _ in range(20)]
    assert {point["booster"] for point in points} == set(OWN)
    assert all(set(point) == {"booster", "reg_lambda", "reg_alpha"} | OWN[point["booster"]] for point in points)


@pytest.mark.parametrize("seed", range(6))
def test_a_trial_scores_as_cross_val_score_does(make_samples, seed, monkeypatch):
    samples, estimator = make_samples(patients=30), XGBOOST_OPTUNA.build(TuningSettings(seed=seed))
    x, y, groups, scores = samples.x, samples.y, samples.units, []
    monkeypatch.setattr(optuna.Trial, "report", lambda _, score, step: scores.append(score))
    folds = grouped_folds(y, groups, 3)
    chosen = OptunaSearch(trials=1)(estimator, x, y, groups, folds, seed)
    booster = XGBClassifier(n_estimators=ROUNDS, n_jobs=1, verbosity=0, random_state=seed, **chosen["model__point"])
    plain = make_pipeline(RobustScale(), booster)
    expected = cross_val_score(plain, x, y, cv=[(f.train, f.test) for f in folds], scoring="roc_auc")
    assert scores[-1] == pytest.approx(expected.mean())
    ours = estimator.set_params(**chosen).fit(x, y, groups).predict_proba(x)
    assert ours == pytest.approx(plain.fit(x, y).predict_proba(x), abs=1e-6)


@pytest.mark.parametrize("classes", [("a", "b"), ("a", "b", "c")])
def test_a_search_on_thinned_rows_is_repeatable_and_finds_the_signal(make_samples, classes):
    samples, estimator = make_samples(patients=60, effect=5, classes=classes), XGBOOST_OPTUNA.build(TuningSettings())
    x, y, groups = samples.x[:200], samples.y[:200], samples.units[:200]
    search = OptunaSearch(trials=6, most_rows=100)
    first, second = (search(estimator, x, y, groups, grouped_folds(y, groups, 3), 0) for _ in range(2))
    assert first == second != {}
    p = estimator.set_params(**first).fit(x, y, groups).predict_proba(samples.x[200:])
    assert (p.argmax(axis=1) == samples.y[200:]).mean() > 0.8
