"""Simulated cohorts in which time runs ten times as fast, with settings to match."""

import edfio
import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_ind

import ictal
from ictal.cohorts import read_cohort
from ictal.cohorts.simulate.timelines import simulate_timelines
from ictal.papers.forecast import CLASSIFIERS, paper_windows
from ictal.settings import make_settings
from ictal.settings.reading import ReadingSettings
from ictal.tasks.forecast import FORECAST

pytestmark = pytest.mark.usefixtures("no_charts")

SIZES = {"hours": 1.4, "file_s": 720, "drift_s": 180, "preictal_s": 240, "sfreq": 64, "channels": ("T7", "T8")}
QUICK = {
    **{"horizon_min": 0.5, "occurrence_min": 3, "postictal_min": 3, "interictal_gap_min": 9, "seizure_cluster_min": 6},
    **{"smoothing_s": 30, "false_alarms_per_hour": 1.5, "step_s": 5, "training_windows": 500, "jobs": 1},
    **{"paper_monitoring_min": 24, "paper_separation_min": 18},
}


def study(data, folder, **options):
    return ictal.study("forecast", data, out=folder / "run", **QUICK | options)


def score(run, split, level, metric):
    return run.scores.set_index(["model", "split", "level", "metric"])["value"]["blend", split, level, metric]


def part_of(cohort, folder, keep=lambda table: table, seizures=lambda table: table):
    for name, change in (("cohort.csv", keep), ("seizures.csv", seizures)):
        table = change(pd.read_csv(cohort.parent / name))
        table.assign(path=[cohort.parent / path for path in table["path"]]).to_csv(folder / name, index=False)
    return folder


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    return simulate_timelines(tmp_path_factory.mktemp("timelines"), patients=5, preictal=2, **SIZES)


@pytest.fixture(scope="module")
def run(cohort, tmp_path_factory):
    return study(cohort, tmp_path_factory.mktemp("forecast"))


@pytest.fixture(scope="module")
def null_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("null")
    return study(simulate_timelines(folder, patients=4, **SIZES), folder, preset="paper", trials=2, own_past=False)


def test_a_preictal_change_is_found_by_windows_and_by_alarms_under_both_protocols(run):
    assert (run.headline.split, run.headline.verdict) == ("patient", "better")
    assert score(run, "patient", "alarm", "p_chance") < 0.05
    assert score(run, "time", "alarm", "sensitivity") > 2 * score(run, "time", "alarm", "chance_sensitivity")


def test_without_a_preictal_change_only_the_random_split_looks_good(null_run):
    assert score(null_run, "random", "sample", "auc") > 0.8
    assert null_run.headline.p_chance > 0.05
    assert score(null_run, "patient", "alarm", "p_chance") > 0.05
    assert "leaky_split" in {finding.code for finding in null_run.findings}


def test_the_listed_alarms_give_the_reported_sensitivity(run, cohort):
    starts = read_cohort(cohort, ReadingSettings()).table.set_index("path")
    clock = (starts["start"] - starts["start"].min()).dt.total_seconds()
    alarms = pd.DataFrame(run.results["alarms"]).query("split == 'patient'")
    caught = [
        (
            (clock[path] + onset - alarms["recording"].map(clock) - alarms["start"] - 5).between(30, 210)
            & (alarms["patient"] == starts["patient"][path])
        ).any()
        for path, onset, _ in pd.read_csv(cohort.parent / "seizures.csv").itertuples(index=False)
    ]
    assert np.mean(caught) == pytest.approx(score(run, "patient", "alarm", "sensitivity"))


def test_the_risk_and_the_alarms_do_not_depend_on_what_comes_later(run, cohort, tmp_path):
    path, onset, _ = pd.read_csv(cohort.parent / "seizures.csv").query("onset > 300").iloc[0]
    edf = edfio.read_edf(cohort.parent / path)
    edf.slice_between_seconds(0, onset - 30)
    edf.write(tmp_path / "early.edf")
    early, whole = run.predict(tmp_path / "early.edf"), run.predict(cohort.parent / path)
    assert early["alarm"].any()
    assert early["alarm"].equals(whole["alarm"][: len(early)])
    assert early["p_preictal"].to_numpy() == pytest.approx(whole["p_preictal"][: len(early)], abs=1e-3)


def test_the_silence_after_an_alarm_carries_into_the_next_file(run, cohort):
    table = run.predict(cohort).query("alarm == 1")
    starts = read_cohort(cohort, ReadingSettings()).table.set_index("path")["start"]
    times = table["path"].map(starts) + pd.to_timedelta(table["start"], unit="s")
    assert times.groupby(table["patient"]).diff().min() == pd.Timedelta(minutes=3)


def test_the_papers_tables_follow_from_its_predictions(null_run):
    rows = null_run.predictions.query("split.str.startswith('paper')")
    rows = rows.assign(right=100.0 * (rows["label"] == rows["predicted"]))
    untuned = rows[rows["model"].isin(CLASSIFIERS)].query("split == 'paper'")
    best = untuned.groupby(["model", "patient", "fold"])["right"].mean().groupby("model").mean().idxmax()
    name = {"xgboost": "xgboost_optuna", "naive_bayes": best}.get(best, f"{best}_tuned")
    assert rows.groupby("split")["model"].unique().map(set).tolist() == [{*CLASSIFIERS, name}] * 2
    tuned = rows[rows["model"] == name]
    assert (tuned.query("split == 'paper_loo'").groupby("fold")["patient"].nunique() == 1).all()
    accuracy = tuned.groupby(["split", "patient", "fold"])["right"].mean().groupby(["split", "patient"]).mean()
    stated = null_run.results["paper"]
    assert [own["Accuracy"] for own in stated["paper"].values()] == pytest.approx(accuracy["paper"].tolist())
    assert stated["t_test"]["Accuracy"] == pytest.approx(ttest_ind(accuracy["paper"], accuracy["paper_loo"]).pvalue)
    assert accuracy["paper"].mean() > accuracy["paper_loo"].mean()


def test_the_paper_takes_seizures_with_enough_monitoring_before_and_enough_time_between(tmp_path):
    cohort = simulate_timelines(tmp_path, **SIZES | {"patients": 2, "hours": 1.5, "file_s": 5400, "seizures": 0})
    onsets = [600, 1800, 2400, 4800]  # too early; taken; too soon after; taken
    rows = [(f"eeg/sim0{number}_001.edf", onset, 20) for number in (1, 2) for onset in onsets]
    pd.DataFrame(rows, columns=["path", "onset", "duration"]).to_csv(tmp_path / "seizures.csv", index=False)
    input, _, info = paper_windows(read_cohort(cohort, ReadingSettings()), make_settings(**QUICK))
    starts = info.query("timeline == 0").groupby("label")["start"].agg(list)
    assert starts["preictal"] == [*range(1620, 1800, 5), *range(4620, 4800, 5)]
    assert len(starts["interictal"]) == 72
    assert all(start + 5 <= onset - 540 or start >= onset + 560 for start in starts["interictal"] for onset in onsets)
    assert (len(input.features), input.preparation.highpass_hz, input.preparation.notch_hz) == (27, 1, (50, 100))


def test_beside_a_test_set_only_the_labelled_windows_of_training_patients_are_computed(cohort):
    settings = make_settings(**QUICK)
    read = read_cohort(cohort, ReadingSettings())
    read = read.take(read.table["patient"] < "sim03")
    read.table["split"] = np.where(read.table["patient"] == "sim02", "test", "train")
    info = FORECAST.samples(read, FORECAST.inputs["features"](read, settings)[0], settings, None).info
    assert info["label"].isna().groupby(info["patient"]).any().tolist() == [False, True]
    assert info["train"].groupby(info["patient"]).any().tolist() == [True, False]


def test_a_patient_whose_files_cannot_be_ordered_is_left_out_with_a_caution(cohort):
    read = read_cohort(cohort, ReadingSettings())
    read.table.loc[0, "start"] = pd.NaT
    kept = FORECAST.cohort(read, make_settings())
    assert "sim01" not in set(kept.table["patient"])
    assert kept.findings[-1].serious
    assert "sim01_001.edf has no start" in kept.findings[-1].message


def test_one_patient_is_tested_on_their_own_future_with_a_caution(cohort, tmp_path):
    alone = study(part_of(cohort, tmp_path, *[lambda table: table[table["path"].str.contains("sim01")]] * 2), tmp_path)
    assert alone.headline.split == "time"
    assert any(finding.serious and "--test" in finding.message for finding in alone.findings)
    assert alone.model.targets[0].fitted.decision.is_tuned


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({"seizures": lambda table: table[:0]}, {}, r"none has a seizure.*seizures\.csv"),
        ({"seizures": lambda table: table[:2]}, {}, "Only one patient.*there are 2.*--test"),
        ({}, {"interictal_gap_min": 600}, "no interictal time.*interictal_gap_min"),
        ({}, {"horizon_min": 600}, "no preictal time.*horizon_min"),
        ({"keep": lambda table: table.assign(start="2020-01-01 10:00:00")}, {}, "starts 720 s before.*`start` column"),
        ({}, {"preset": "paper", "paper_monitoring_min": 600}, "needs two patients.*paper_monitoring_min"),
        ({}, {"classes": "a,b"}, "Leave out --label, --classes"),
    ],
)
def test_a_cohort_that_lacks_something_is_told_what_would_help(cohort, tmp_path, changes, options, message):
    with pytest.raises(ictal.IctalError, match=message):
        study(part_of(cohort, tmp_path, **changes), tmp_path, **options)
