import sys

import numpy as np
import pandas as pd
import pytest

import ictal
from ictal.cohorts.simulate.signals import write_edf
from ictal.errors import IctalError
from ictal.runs.cache import Cache

pytest.importorskip("torch")

pytestmark = pytest.mark.usefixtures("no_charts", "one_core")

QUICK = {"jobs": 1, "epochs": 1, "batch_size": 4, "crop_s": 2, "device": "cpu"}


@pytest.fixture(scope="module")
def home(make_site):
    return make_site(prefix="home-patient-")


@pytest.fixture(scope="module")
def away(make_site):
    """Another rate, and the old names in another order."""
    table = make_site(prefix="away", seed=1, sfreq=250)
    for path in table["path"]:
        recording = ictal.read(path)
        names = [name.replace("T7", "T3").replace("P8", "T6").upper() + "-REF" for name in recording.ch_names]
        write_edf(recording.path, recording.data()[::-1], 250, names[::-1])
    return table


@pytest.fixture(scope="module")
def first(home, away, tmp_path_factory):
    out = tmp_path_factory.mktemp("first")
    away.assign(split=["train"] * 10 + ["test"] * 6).to_csv(
        table := tmp_path_factory.mktemp("away") / "a.csv", index=False
    )
    return ictal.study("screen", home, test=table, models="shallow", preset="paper", out=out, **QUICK)


@pytest.fixture(scope="module")
def tuned(first, home, away, tmp_path_factory):
    """Of the first run's patients, one returns under the same id, and one as a renamed copy."""
    folder, old = tmp_path_factory.mktemp("tuned"), ictal.read(home["path"][1])
    write_edf(folder / "copy.edf", old.data()[::-1], old.sfreq, old.ch_names[::-1])
    table = pd.concat([away, home[1:2].assign(path=str(folder / "copy.edf"), patient="renamed")], ignore_index=True)
    table.loc[0, "patient"] = home["patient"][0].upper()
    return ictal.study("screen", table, init=first.folder, folds=2, out=folder / "run", **QUICK)


def test_a_network_carries_over_to_another_rate_and_other_names(first):
    assert (first.headline.split, first.model.input.preparation.sfreq) == ("holdout", 100)
    assert first.headline.value > 0.9
    at_home = first.predictions.query("split == 'patient'")["patient"]
    assert at_home.str.startswith("home").all()
    assert len(at_home) == 16


def test_the_saved_network_repeats_the_tested_answers_and_leaves_no_signal_behind(first, away):
    size = Cache.default().size()
    again = ictal.load(first.folder).predict(away).set_index("patient")["p_abnormal"]
    tested = first.predictions.query("split == 'holdout'").set_index("patient")["p_abnormal"]
    np.testing.assert_allclose(again[tested.index], tested, atol=1e-9)
    assert Cache.default().size() == size
    assert (first.folder / "model/arrays.safetensors").stat().st_size > 4 * 40 * 40 * 8


def test_the_preset_scores_all_four_networks_on_the_test_set_at_one_half(first):
    paper = first.predictions.query("split == 'paper'")
    assert paper.groupby("model").size().to_dict() == dict.fromkeys(("chrononet", "deep", "hybrid", "shallow"), 16)
    assert paper["patient"].str.startswith("away").all()
    assert ((paper["predicted"] == "abnormal") == (paper["p_abnormal"] >= 0.5)).all()


def test_the_preset_fine_tunes_on_the_second_hospitals_own_division(first, home, away):
    rows = first.predictions.query("split.str.startswith('paper_')").groupby(["model", "split"])
    assert len(rows) == 2 * 4
    for (_, split), own in rows:
        assert (
            own["patient"].tolist() == (home["patient"] if split == "paper_reverse" else away["patient"][10:]).tolist()
        )
    p = rows["p_abnormal"].agg(tuple)["deep"]
    assert len({p["paper_unchanged"], p["paper_scratch"], p["paper_tuned"]}) == 3
    assert "test across hospitals" in first.report.read_text("utf-8")


def test_the_earlier_runs_patients_are_never_tested(tuned, away):
    for _, predictions in tuned.predictions.groupby("model"):
        assert sorted(predictions["patient"]) == away["patient"][1:].tolist()
    assert "renamed" in next(finding.message for finding in tuned.findings if finding.code == "shared_patients")


def test_results_with_and_without_fine_tuning_stand_side_by_side(first, tuned):
    p = tuned.predictions.pivot(index="patient", columns="model", values="p_abnormal")
    before = first.predictions.query("split == 'holdout'").set_index("patient")["p_abnormal"]
    np.testing.assert_allclose(p["shallow_unchanged"], before[p.index], atol=1e-9)
    assert (p["shallow"] != p["shallow_scratch"]).all()
    assert "With and without fine-tuning" in tuned.report.read_text()


def test_a_model_names_no_patient_and_no_folder(first, tuned):
    for file in (*(first.folder / "model").iterdir(), *(tuned.folder / "model").iterdir()):
        assert b"home-patient" not in file.read_bytes().lower()
        assert first.folder.name.encode() + b"/" not in file.read_bytes()
    assert ictal.load(tuned.folder).model.targets[0].fitted.estimator.start is None
    sizes = [(run.folder / "model" / "arrays.safetensors").stat().st_size for run in (first, tuned)]
    assert sizes[1] < 1.5 * sizes[0]  # the earlier weights are not saved beside the new


def test_patients_of_the_run_before_last_are_remembered(tuned, home, tmp_path):
    with pytest.raises(IctalError, match="was trained on 16 patients of this cohort"):
        ictal.study("screen", home, init=tuned.folder, out=tmp_path, **QUICK)


def test_a_site_with_fewer_channels_is_fine_tuned_but_not_scored_unchanged(first, make_site, tmp_path):
    table = make_site(patients=8, prefix="few", seed=2, channels=("F7", "F8", "T7", "T8", "O1", "O2"))
    run = ictal.study("screen", table, init=first.folder, folds=2, out=tmp_path, **QUICK)
    assert set(run.predictions["model"]) == {"shallow", "shallow_scratch"}
    assert "lack P7, P8" in next(finding.message for finding in run.findings if finding.code == "fewer_channels")


@pytest.mark.parametrize(
    ("task", "options", "message"),
    [
        ("screen", {"models": "deep"}, "holds the network shallow"),
        ("screen", {"positive": "normal"}, "in that order"),
        ("screen", {"covariates": "age"}, "read the EEG alone"),
        ("classify", {}, "classify has none"),
    ],
)
def test_a_mismatched_fine_tuning_is_refused(first, away, tmp_path, task, options, message):
    with pytest.raises(IctalError, match=message):
        ictal.study(task, away, init=first.folder, out=tmp_path, **QUICK | options)


def test_without_torch_the_preset_stops_before_any_work(home, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.setenv("ICTAL_CACHE", str(tmp_path / "cache"))
    with pytest.raises(IctalError, match="pip install"):
        ictal.study("screen", home, preset="paper", out=tmp_path / "run")
    assert not list(tmp_path.iterdir())  # no run, and nothing computed into the cache


def test_a_network_of_three_classes_is_compared_with_a_model_of_features(home, tmp_path):
    table = home[:12].assign(label=["normal", "slow", "spikes"] * 4)
    options = {"models": "shallow,naive_bayes", "features": "rms", "folds": 2, "trials": 0}
    run = ictal.study("screen", table, out=tmp_path, **QUICK | options)
    assert [one["model"] for one in run.results["comparisons"]] == ["naive_bayes"]
    assert "no_triage" in {finding.code for finding in run.findings}
    by_class = [f"{what}_{name}" for what in ("p", "cut") for name in ("normal", "slow", "spikes")]
    assert list(run.predict(table[:2]))[3:] == [*by_class, "why", "mark", "reason", "caution"]
