import numpy as np
import pandas as pd
import pytest

import ictal
from ictal.cohorts.simulate.signals import write_edf

pytestmark = pytest.mark.usefixtures("no_charts", "one_core")


def study(table, out):
    options = {"models": "naive_bayes", "features": "pow_freq_bands,band_cov", "trials": 0}
    return ictal.study("screen", table, out=out, jobs=1, wanted_sensitivity=0.8, **options)


@pytest.fixture(scope="module")
def table(make_site):
    return make_site(patients=50).assign(split=["train"] * 34 + ["test"] * 16)


@pytest.fixture(scope="module")
def run(table, tmp_path_factory):
    return study(table, tmp_path_factory.mktemp("run"))


def test_the_reported_triage_is_what_predict_does(run, table):
    work = run.predict(table[34:]).merge(table[["path", "label"]])
    found = run.scores.query("split == 'holdout' and level == 'recording'").set_index("metric")["value"]
    skipped, abnormal = work["triage"] == "skip", work["label"] == "abnormal"
    assert 0.2 < found["triage_skipped"] == skipped.mean()
    assert found["triage_sensitivity"] == (~skipped[abnormal]).mean()
    assert found["sensitivity"] == (work["predicted"][abnormal] == "abnormal").mean()
    assert work["p_abnormal"].is_monotonic_decreasing


def test_the_test_labels_do_not_move_the_threshold(run, table, tmp_path):
    swapped = table["label"].map({"normal": "abnormal", "abnormal": "normal"})
    other = study(table.assign(label=table["label"].where(table["split"] == "train", swapped)), tmp_path)
    assert other.results["triage"] == run.results["triage"]
    assert "triage_missed" in {finding.code for finding in other.findings}


def test_results_by_sex_add_up_to_the_whole(run):
    groups = pd.DataFrame(run.results["subgroups"]).query("by == 'sex' and metric == 'sensitivity'")
    assert groups["n"].sum() == 16
    assert set(groups["group"]) == {"female", "male"}


@pytest.fixture(scope="module")
def worklist(run, table, tmp_path_factory):
    folder = tmp_path_factory.mktemp("new")
    ranked = run.predict(table).query("mark == ''")["path"]
    worst, calm = ictal.read(ranked.iloc[0]), ictal.read(ranked.iloc[-1]).data()
    files = {
        "calm": calm,
        "third_minute": np.hstack([calm] * 12 + [worst.data()] * 6 + [calm] * 6),
        "flat_lead": calm * (np.arange(8) != 2)[:, None],
        "flat": calm * 0,
        "huge": calm * 60,
        "railed": calm * 1000,
        "gain": calm * 5,
        "noise": np.random.default_rng(0).normal(0, 20, calm.shape),
    }
    for name, signal in files.items():
        write_edf(folder / f"{name}.edf", signal, worst.sfreq, worst.ch_names)
    work = run.predict(folder)
    return work.set_index(work["path"].str.removesuffix(".edf")), work.attrs["findings"]


def test_the_worklist_points_to_the_abnormal_minute(worklist):
    minutes = worklist[0].loc["third_minute", "suspicious_minutes"].split("; ")
    assert len(minutes) == 3
    assert minutes[0].startswith("0:02:00 to 0:03:00 (")


@pytest.mark.parametrize(
    ("name", "mark", "reason"),
    [
        ("flat_lead", "unlike the training data", "on T7"),
        ("flat", "too poor to judge", "100% of the time"),
        ("huge", "unlike the training data", "no usable EEG on"),
        ("railed", "too poor to judge", "100% of the time"),
        ("gain", "unlike the training data", "more power at"),
        ("noise", "unlike the training data", ""),
    ],
)
def test_a_poor_or_strange_recording_is_marked_and_never_skipped(worklist, name, mark, reason):
    row = worklist[0].loc[name]
    assert (row["mark"], row["triage"]) == (mark, "review")
    assert reason in row["reason"]


def test_an_ordinary_recording_is_not_marked(worklist):
    table, findings = worklist
    assert table.loc["calm", ["mark", "triage"]].tolist() == ["", "skip"]
    assert {"poor_quality", "out_of_distribution"} <= {finding.code for finding in findings}
