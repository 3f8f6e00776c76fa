import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from ictal.evaluation.splits import Fold, grouped_folds
from ictal.models.margins import COSTS, Problem
from ictal.parallel import parallel_map, resources

KERNELS = {"linear_svm": "linear", "rbf_svm": "rbf", "cubic_svm": "poly"}


def reference(kind, cost):
    if kind == "logistic":
        return OneVsRestClassifier(LogisticRegression(C=cost, l1_ratio=1, solver="liblinear", tol=1e-7, max_iter=9999))
    return OneVsRestClassifier(SVC(C=cost, kernel=KERNELS[kind], gamma=1 / 6, tol=1e-6))


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("kind", COSTS)
def test_every_cost_and_fold_gives_what_scikit_learn_does(kind, classes):
    rng = np.random.default_rng(classes)
    x = np.column_stack([rng.normal(size=(110, 6))[rng.integers(110, size=150)], np.ones(150)])  # repeats, a constant
    y = (x[:, :classes] + rng.normal(size=(150, classes))).argmax(axis=1)
    z, folds = StandardScaler().fit_transform(x), grouped_folds(y, np.arange(150), 3)

    def scores(estimator, rows):
        found = estimator.decision_function(z[rows])
        return found if classes > 2 else np.column_stack([-found, found]) / 2

    for wanted, cost in enumerate(COSTS[kind]):
        merits = iter(np.eye(3)[wanted])
        tuned = Problem(x, y, folds).tune(kind, lambda _, merits=merits: next(merits))
        assert tuned.margin.cost == cost
        expected = scores(reference(kind, cost).fit(z, y), slice(None))
        assert tuned.margin.decision_function(x) == pytest.approx(expected, abs=0.02)
        for fold in folds:
            expected = scores(reference(kind, cost).fit(z[fold.train], y[fold.train]), fold.test)
            assert tuned.held_out[fold.test] == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("kind", COSTS)
def test_a_fold_that_lacks_a_class_answers_with_the_other(kind):
    x, y = np.random.default_rng(0).normal(size=(20, 3)), np.arange(20) // 16
    tuned = Problem(x, y, [Fold(np.arange(16), np.arange(16, 20))]).tune(kind, lambda scores: 0.0)
    assert np.isfinite(tuned.held_out).all()
    assert (tuned.held_out[16:].argmax(axis=1) == 0).all()


def test_threads_do_not_change_liblinears_answer():
    x = np.random.default_rng(0).normal(size=(200, 60))
    y = (x[:, 0] > x[:, 1]) * 1
    problem = Problem(x, y, grouped_folds(y, np.arange(200), 3))
    with resources(4):
        answers = parallel_map(lambda _: problem.tune("logistic", lambda scores: scores.std()).held_out, range(8))
    assert all(np.array_equal(answer, answers[0]) for answer in answers)
