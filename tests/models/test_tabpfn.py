"""The real package on a tiny network with random weights. That tests the wiring, and says nothing of accuracy."""

import shutil

import numpy as np
import pandas as pd
import pytest

import ictal
from ictal.models import ESTIMATORS
from ictal.models import tabpfn as ours
from ictal.runs.tree import from_tree, to_tree
from ictal.settings import make_settings
from ictal.settings.models import TabPfnSettings

tabpfn = pytest.importorskip("tabpfn")


pytestmark = pytest.mark.usefixtures("offline")


@pytest.fixture
def weights(tabpfn_weights):
    return tabpfn_weights


def problem(rows=60, columns=4):
    x = np.random.default_rng(0).normal(size=(rows, columns))
    y = (np.arange(rows) % 5 == 0) * 1
    x[:, -1] += 3 * y
    return pd.DataFrame(x).add_prefix("x"), y


def table():
    x, y = problem(40)
    return x.assign(patient=[f"p{k // 2}" for k in range(40)], label=y)


@pytest.mark.parametrize("balanced", [False, True])
def test_probabilities_are_the_packages_own(weights, balanced):
    x, y = problem()
    options = {"n_estimators": 2, "softmax_temperature": 1.2, "balance_probabilities": balanced}
    model = ours.TabPFN(weights=weights, **options).fit(x, y, y)
    z = model.scale_.transform(x)
    expected = tabpfn.TabPFNClassifier(model_path=weights, device="cpu", **options).fit(z, y).predict_proba(z)
    assert expected[:, 1].std() > 1e-4
    assert model.predict_proba(x) == pytest.approx(expected, abs=1e-5)


def test_batches_change_no_answer_and_draw_no_advice_of_a_hosted_service(weights, monkeypatch):
    x, y = problem(1200)
    model = ours.TabPFN(weights=weights, n_estimators=1, most_rows=1100).fit(x, y, y)
    whole = model.predict_proba(x[:30])
    monkeypatch.setattr(ours, "_BATCH", 12)
    assert model.predict_proba(x[:30]) == pytest.approx(whole, abs=1e-5)


def test_limits_keep_the_rare_class_and_the_telling_features(weights, monkeypatch):
    x, y = problem(200, 600)
    model = ours.TabPFN(weights=weights, most_rows=100, most_features=3).fit(x, y, y)
    assert (np.bincount(model.y_).tolist(), model.columns_[-1]) == ([60, 40], 599)
    assert model.choices() == {"rows": 100, "features": 3}
    # A network that knows only the shares that it was shown must come out at the true ones.
    monkeypatch.setattr(model, "_logits", lambda x: np.tile(0.9 * np.log([0.6, 0.4]), (1, len(x), 1)))
    assert model.predict_proba(x[:1])[0] == pytest.approx([0.8, 0.2])


def test_a_saved_model_names_no_folder_and_finds_its_weights_by_name_and_checksum(weights, tmp_path):
    own, (x, y) = shutil.copy(weights, tmp_path / "own.ckpt"), problem()
    model = ours.TABPFN.build(TabPfnSettings(tabpfn_weights=str(own))).set_params(n_estimators=1).fit(x, y, y)
    expected, tree = model.predict_proba(x), to_tree(model, arrays := {})
    assert tree["weights"] == "own.ckpt"
    opened, moved = from_tree(tree, arrays, ESTIMATORS), own.rename(tmp_path / "moved")
    assert np.array_equal(opened.predict_proba(x), expected)

    shutil.rmtree(tmp_path / "kept" / model.checksum_)  # as on another machine
    with pytest.raises(ictal.IctalError, match=r"copy them to .*kept.own\.ckpt"):
        opened.predict_proba(x)
    moved = moved.rename(tmp_path / "kept" / "own.ckpt")
    assert np.array_equal(opened.predict_proba(x), expected)
    moved.write_bytes(b"other")
    with pytest.raises(ictal.IctalError, match="not the checkpoint"):
        opened.predict_proba(x)


def test_one_pass_answers_for_every_temperature_and_balancing(weights):
    (x, y), model = problem(), ours.TabPFN(weights)
    points = [{"n_estimators": 2, "softmax_temperature": t, "balance_probabilities": t > 1} for t in (0.8, 1.2)]
    for point, p in zip(points, model.try_variants(x, y, y, x, points), strict=True):
        fitted = model.clone().set_params(**point).fit(x, y, y)
        assert np.array_equal(p, fitted.predict_proba(x))
        assert fitted.balances_classes is point["balance_probabilities"]


def test_a_study_says_that_the_model_holds_rows_and_credits_the_weights(weights, tmp_path):
    options = {"models": "tabpfn", "tabpfn_weights": weights, "folds": 2, "repeats": 1, "jobs": 1}
    run = ictal.study("classify", table(), out=tmp_path / "run", **options)
    assert "model_holds_data" in [finding.code for finding in run.findings]
    assert "Built with PriorLabs-TabPFN" in run.report.read_text("utf-8")
    pd.testing.assert_frame_equal(ictal.load(tmp_path / "run").predict(table()), run.predict(table()))


def test_the_preset_tunes_tabpfn_and_tests_it_against_the_others(weights):
    from ictal.evaluation.splits import grouped_folds
    from ictal.papers.classify import protocol
    from ictal.studies.material import plan_study
    from ictal.tasks.classify import CLASSIFY

    settings, (x, y) = make_settings(tabpfn_weights=weights, trials=1), problem()
    learners, *_, findings = protocol(plan_study(CLASSIFY, settings, {"data": table()}, {})).args
    first, groups = learners[0], np.arange(60)
    assert (first.name, len(learners), findings) == ("tabpfn", 5, [])
    chosen = first.search(first.estimator, x, y, groups, grouped_folds(y, groups, 2)[:1], 0)
    assert set(chosen) == {"n_estimators", "softmax_temperature", "balance_probabilities"}


def test_the_preset_says_how_many_columns_tabpfn_saw(weights, tmp_path, no_charts, monkeypatch):
    monkeypatch.setattr("ictal.papers.classify.FOLDS", 2)
    options = {"paper_models": "tabpfn", "tabpfn_weights": weights, "tabpfn_features": 2, "trials": 0, "jobs": 1}
    run = ictal.study("classify", table(), out=tmp_path / "run", preset="paper", models="naive_bayes", **options)
    assert f"TabPFN saw 2 of each vector’s {len(run.model.input.names)} columns" in run.results["report"]["methods"]


def test_the_default_weights_come_from_the_hub(weights, monkeypatch):
    asked = []
    monkeypatch.setattr(
        "huggingface_hub.hf_hub_download", lambda *names, revision, **_: asked.append((*names, revision)) or weights
    )
    assert str(ours.find_weights(None)) == weights
    source = tabpfn.model_loading.ModelSource.get_classifier_v2()
    assert asked == [(source.repo_id, ours.HUB_FILE, ours.HUB_REVISION)]
    assert ours.HUB_FILE in source.filenames


@pytest.mark.parametrize(
    ("name", "message"), [(None, "could not be fetched"), ("absent", "no TabPFN weights at"), ("bad", "cannot be run")]
)
def test_weights_that_cannot_be_had_stop_the_study_before_it_reads_any_data(tmp_path, name, message):
    (tmp_path / "bad").write_text("no checkpoint")
    with pytest.raises(ictal.IctalError, match=message):
        ictal.study(
            "classify", "absent.csv", out=tmp_path / "run", models="tabpfn", tabpfn_weights=name and tmp_path / name
        )


def test_too_many_classes_are_refused_before_any_fit(weights, tmp_path, monkeypatch):
    monkeypatch.setattr("ictal.studies.study.cross_validate", lambda *_: pytest.fail("the study began"))
    many = table().assign(label=np.arange(40) % 11)
    with pytest.raises(ictal.IctalError, match="10 classes at most, not 11"):
        ictal.study("classify", many, out=tmp_path / "run", models="tabpfn", tabpfn_weights=weights)
