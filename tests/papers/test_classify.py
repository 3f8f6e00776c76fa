import shutil

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import wilcoxon
from sklearn.metrics import f1_score

import ictal
from ictal.cohorts import read_cohort
from ictal.evaluation.splits import grouped_folds
from ictal.papers import classify as paper
from ictal.settings import make_settings
from ictal.settings.reading import ReadingSettings
from ictal.settings.signals import SignalSettings
from ictal.studies.material import plan_study
from ictal.tasks.classify import CLASSIFY


def table(patients=12, rows=6):
    rng, patient = np.random.default_rng(0), np.repeat(np.arange(patients), rows)
    y = rng.choice(3, len(patient), p=[0.6, 0.2, 0.2])
    x = pd.DataFrame(rng.normal(size=(len(y), 3)) + 1.5 * np.eye(3)[y]).add_prefix("x")
    return x.assign(patient=[f"p{p}" for p in patient], label=np.array(list("abc"))[y])


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    options = {"models": "naive_bayes", "paper_models": "xgboost,adaboost", "trials": 0, "jobs": 1}
    two = table().assign(other=lambda t: np.where(t["x0"] * t["x1"] > 0, "same", "mixed"))
    out = tmp_path_factory.mktemp("run")
    return ictal.study("classify", two, out=out, label="label,other", preset="paper", repeats=1, **options)


def test_the_preset_leaves_the_headline_alone(run):
    assert (run.headline.model, run.headline.split) == ("naive_bayes", "patient")
    assert set(run.scores.query("split == 'paper'")["model"]) == {"xgboost", "adaboost"}


def test_the_preset_uses_ten_folds_of_whole_patients_and_the_most_probable_class(run):
    held = run.predictions.query("split == 'paper' and target == 'label'")
    assert held["fold"].nunique() == 10
    assert (held.groupby("patient")["fold"].nunique() == 1).all()
    assert (held["predicted"] == held[["p_a", "p_b", "p_c"]].idxmax(axis=1).str[2:]).all()


@pytest.mark.parametrize("target", ["label", "other"])
def test_each_targets_wilcoxon_test_is_one_sided_on_its_folds_macro_f1(run, target):
    held = run.predictions.query("split == 'paper' and target == @target").groupby(["model", "fold"])
    f1 = held.apply(lambda fold: f1_score(fold["label"], fold["predicted"], average="macro"))
    expected = wilcoxon((f1["xgboost"] - f1["adaboost"]).round(12), alternative="greater").pvalue
    assert [test for test in run.results["wilcoxon"] if test["target"] == target] == [
        {"target": target, "model": "xgboost", "over": "adaboost", "p": pytest.approx(expected)}
    ]


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1))
def test_macro_f1_is_scikit_learns(pairs):
    y, predicted = np.array(pairs).T
    assert paper.macro_f1(y, np.eye(4)[predicted]) == pytest.approx(f1_score(y, predicted, average="macro"))


def test_without_tabpfn_the_preset_says_so_at_once_and_goes_on(monkeypatch, caplog):
    monkeypatch.setattr("ictal.errors.find_spec", lambda _: None)

    def protocol(**options):
        return paper.protocol(plan_study(CLASSIFY, make_settings(**options), {"data": table()}, {}))

    learners, *_, findings = protocol().args
    assert [learner.name for learner in learners] == list(paper.COMPARED[1:])
    assert "without TabPFN" in caplog.text
    assert "pip install" in findings[0].message
    with pytest.raises(ictal.IctalError, match="pip install"):
        protocol(paper_models="tabpfn,xgboost")


def test_a_small_search_keeps_every_class_and_tests_on_all_rows():
    y, groups = np.repeat([0, 1, 2], [294, 3, 3]), np.arange(300)
    x, folds = pd.DataFrame(np.zeros((300, 101))), grouped_folds(y, groups, 3)
    _, seen, _, _, thinned, _ = paper.SmallSearch(lambda *given: given, 20, 3)(None, x, y, groups, folds, 0)
    assert list(seen) == [0, 50, 100]
    for small, whole in zip(thinned, folds, strict=True):
        assert set(y[small.train]) == {0, 1, 2}
        assert len(small.train) <= 23
        assert set(small.train) <= set(whole.train)
        assert np.array_equal(small.test, whole.test)


def test_raw_vectors_are_the_numbers_in_the_files(data, tmp_path):
    files = [shutil.copy(data / "bonn" / name, tmp_path) for name in ("A_Z/Z001.txt", "E_S/S001.txt")]
    cohort = read_cohort(tmp_path, ReadingSettings())
    x = paper.RawVectors.of(cohort, SignalSettings(), None).samples(cohort).x
    assert np.array_equal(x, [np.loadtxt(file) for file in sorted(files)])
