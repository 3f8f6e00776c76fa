"""What holds for every task, because all take one path from a file to an answer."""

import shutil

import edfio
import numpy as np
import pandas as pd
import pytest

import ictal
from ictal import IctalError, eeg
from ictal.cohorts.simulate.descriptions import simulate_descriptions
from ictal.cohorts.simulate.outcomes import simulate_outcomes
from ictal.cohorts.simulate.recordings import simulate_recordings
from ictal.cohorts.simulate.timelines import simulate_timelines
from ictal.eeg.quality import window_faults
from ictal.inputs.faults import window_verdicts
from ictal.inputs.usual import POOR, UNLIKE

CHANNELS = ("F7", "F8", "T7", "T8")
SFREQ = 128
ON_EEG = ["classify", "screen", "forecast", "detect", "outcome"]
QUICK = {"jobs": 1, "folds": 3, "repeats": 1, "models": "naive_bayes"}
TIMELINES = {"patients": 4, "seizures": 2, "channels": CHANNELS}


def null_study(task, folder):
    data, options = folder / "data", {}
    if task == "localize":
        simulate_descriptions(data, patients=30, effect=0)
        options = {"label": "region", "language": "it", "models": None}
    elif task == "outcome":
        simulate_outcomes(data, free=10, not_free=10, effect=0, channels=CHANNELS)
    elif task == "detect":
        simulate_timelines(data, hours=0.5, ictal=0, **TIMELINES)
    elif task == "forecast":
        simulate_timelines(data, hours=1.5, **TIMELINES)
        options = {"horizon_min": 1, "occurrence_min": 5, "postictal_min": 5, "interictal_gap_min": 10}
    else:
        simulate_recordings(data, patients=16, seconds=20, effect=0, channels=CHANNELS)
    return ictal.study(task, data, out=folder / "run", **QUICK | options), data


@pytest.fixture(scope="module")
def null_runs(tmp_path_factory):
    """Each task's run on a simulated cohort with nothing to find, and that cohort's folder."""
    made = {}

    def get(task):
        if task not in made:
            with pytest.MonkeyPatch.context() as patch:
                patch.setattr("ictal.report.charts.image", lambda *_, **__: "")
                made[task] = null_study(task, tmp_path_factory.mktemp(task))
        return made[task]

    return get


def written(path, signal, unit="uV", channels=CHANNELS):
    top = int(np.abs(signal).max()) + 1
    edfio.Edf(
        [
            edfio.EdfSignal(row, SFREQ, label=name, physical_dimension=unit, physical_range=(-top, top))
            for row, name in zip(signal, channels, strict=True)
        ]
    ).write(path)
    return path


def sound_eeg(data, seconds=120):
    """Copies of the start of one of the cohort's recordings."""
    signal = ictal.read(min(data.rglob("*.edf"))).data(0, min(seconds, 20))
    return np.tile(signal, seconds // 20).astype(float)


def new_case(task, data, file):
    """Outcome's model wants a patient's recordings by state."""
    if task != "outcome":
        return file
    states = pd.read_csv(data / "cohort.csv").drop_duplicates("state")
    copies = [shutil.copy(file, file.with_stem(state)) for state in states["state"]]
    return states.assign(path=list(map(str, copies)), patient="new")


def faulty(kind, sound):
    t = np.arange(sound.shape[1]) / SFREQ
    gains = np.arange(1, len(sound) + 1)[:, None]
    return {
        "flat": (0 * sound, "uV"),
        "railed": (np.where(np.sin(0.7 * t * gains) > 0, 3000.0, -3000.0), "uV"),
        "hum": (60 * gains * np.sin(2 * np.pi * 50 * t) + sound / 50, "uV"),
        "unit slip": (sound, "mV"),
        "unit slip downward": (sound, "nV"),
    }[kind]


def codes(answers):
    return {finding.code for finding in answers.attrs["findings"]}


@pytest.mark.parametrize("kind", ["flat", "railed", "hum", "unit slip", "unit slip downward"])
@pytest.mark.parametrize("task", ON_EEG)
def test_no_signal_no_answer(task, kind, null_runs, tmp_path):
    run, data = null_runs(task)
    answers = run.predict(new_case(task, data, written(tmp_path / "a.edf", *faulty(kind, sound_eeg(data)))), jobs=1)
    assert len(answers) and (answers["mark"] == POOR).all() and answers["reason"].ne("").all()
    assert answers.filter(regex="^(p_|predicted)").isna().all(axis=None)
    assert "poor_quality" in codes(answers)
    if task == "forecast":
        assert not answers["alarm"].any()
    if task == "screen":
        assert answers["triage"].tolist() == ["review"]


@pytest.mark.parametrize("task", [*ON_EEG, "localize"])
def test_a_null_model_of_simulated_data_answers_and_says_both(task, null_runs, tmp_path):
    run, data = null_runs(task)
    source = data if task == "localize" else new_case(task, data, written(tmp_path / "a.edf", sound_eeg(data)))
    answers = run.predict(source, tmp_path / "answers.csv", jobs=1)
    assert answers["predicted"].notna().mean() > 0.9
    assert {"not_better_than_chance", "simulated"} <= codes(answers)
    saved = pd.read_csv(tmp_path / "answers.csv")
    assert saved["caution"].str.contains("not shown to be better than chance.*simulated").all()
    assert saved.filter(regex="^cut_").shape[1] == 1


@pytest.mark.usefixtures("no_charts")
@pytest.mark.parametrize("task", [*ON_EEG, "localize"])
def test_the_recorded_settings_repeat_the_study(task, null_runs, tmp_path):
    run = null_runs(task)[0]
    again = ictal.study(config=run.folder / "study.toml", out=tmp_path)
    for name in ("predictions.csv", "results.json"):
        assert (again.folder / name).read_bytes() == (run.folder / name).read_bytes()


@pytest.mark.parametrize("task", ["classify", "screen"])
@pytest.mark.parametrize("change", ["gain", "noise"])
def test_eeg_of_another_kind_is_answered_with_a_mark(task, change, null_runs, tmp_path):
    run, data = null_runs(task)
    sound = sound_eeg(data, 20)
    odd = 10 * sound if change == "gain" else np.random.default_rng(0).normal(0, 50, sound.shape)
    assert run.predict(written(tmp_path / "a.edf", sound), jobs=1)["mark"].eq("").all()
    answers = run.predict(written(tmp_path / "b.edf", odd), jobs=1)
    assert answers["mark"].eq(UNLIKE).all() and answers["predicted"].notna().all()
    assert "out_of_distribution" in codes(answers)


def test_a_text_without_known_words_gets_no_answer(null_runs):
    run, data = null_runs("localize")
    known = pd.read_csv(data / "cohort.csv")["text"][0]
    answers = run.predict(pd.DataFrame({"text": [known, "xyzzy plugh"]}))
    assert answers["mark"].tolist() == ["", POOR] and answers["predicted"].isna().tolist() == [False, True]


@pytest.fixture(scope="module")
def detector(tmp_path_factory):
    folder = tmp_path_factory.mktemp("detector")
    simulate_timelines(folder / "data", hours=0.5, ictal=2, **TIMELINES)
    return ictal.study("detect", folder / "data", out=folder / "run", **QUICK | {"models": None}), folder / "data"


def seizure_in(data):
    seizure = pd.read_csv(data / "seizures.csv").iloc[0]
    return seizure, ictal.read(data / seizure["path"]).data().astype(float)


def test_leads_that_come_off_give_no_event_and_a_loud_seizure_gives_one(detector, tmp_path):
    run, data = detector
    seizure, signal = seizure_in(data)
    off = 60 if seizure["onset"] > 900 else 1300
    signal[:, round((off + 2.3) * SFREQ) : round((off + 301.1) * SFREQ)] = 0
    signal[:, round(seizure["onset"] * SFREQ) : round((seizure["onset"] + seizure["duration"]) * SFREQ)] *= 3
    answers = run.predict(written(tmp_path / "a.edf", signal), tmp_path / "found.tsv", jobs=1)
    events = pd.read_csv(tmp_path / "found.tsv", sep="\t")
    assert not events["onset"].between(off - 30, off + 330).any()
    assert (events["onset"] - seizure["onset"]).abs().min() < 30
    assert answers["mark"].eq(POOR).sum() * run.model.input.window_s == pytest.approx(300, abs=10)
    assert "could not be judged" in events["caution"][0]


def test_a_seizure_in_a_stretch_without_eeg_counts_as_missed(detector, tmp_path):
    run, data = detector
    seizure, signal = seizure_in(data)
    signal[:, round((seizure["onset"] - 90) * SFREQ) : round((seizure["onset"] + seizure["duration"] + 90) * SFREQ)] = 0
    copy = tmp_path / "data"
    shutil.copytree(data, copy)
    written(copy / seizure["path"], signal)
    holed = ictal.study("detect", copy, out=tmp_path / "run", **QUICK | {"models": None})
    caught = [
        one.scores.query("level == 'event' and metric == 'sensitivity' and split == 'patient'")["value"].item()
        for one in (run, holed)
    ]
    assert caught == [1, 7 / 8]
    assert "poor_quality" in {finding.code for finding in holed.findings}


@pytest.mark.parametrize("name", ["siena-clips", "chbmit-clips", "chbmit-onsets", "chbmit-23ch"])
def test_real_eeg_with_its_seizures_is_judged(name, data):
    withheld = []
    for recording in map(ictal.read, sorted((data / name).rglob("*.edf"))):
        faults = window_faults(recording, range(len(recording.ch_names)), eeg.window_starts(recording, 5), 5)
        withheld += window_verdicts(pd.DataFrame(faults, columns=recording.ch_names))["fault"].ne("").tolist()
    assert withheld and np.mean(withheld) < 0.01


@pytest.fixture(scope="module")
def table_run(make_table, tmp_path_factory):
    table = make_table(patients=40, rows=2, effect=4)
    table["side"] = np.where(table["x1"] > 0, "right", "left")
    table["grade"] = pd.Series(np.where(table["x2"] > 0, "severe", "mild")).where(table["label"] == "ill")
    out = tmp_path_factory.mktemp("table") / "run"
    return ictal.study("classify", table, out=out, label="label,side,grade", **QUICK), table.filter(like="x")


def test_columns_are_matched_by_name(table_run):
    run, x = table_run
    pd.testing.assert_frame_equal(run.predict(x), run.predict(x[x.columns[::-1]]))
    with pytest.raises(IctalError, match="x2"):
        run.predict(x.rename(columns={"x2": "other"}))


def test_a_row_far_outside_the_training_table_is_marked_by_its_column(table_run):
    run, x = table_run
    answers = run.predict(x.head(2).assign(x3=[0, 1000]))
    assert answers["mark"].tolist() == ["", UNLIKE] and "x3 is far too high" in answers["reason"][1]


def test_every_target_is_answered_and_a_nested_one_only_within_its_class(table_run):
    run, x = table_run
    answers = run.predict(x)
    assert (answers["side_predicted"] == np.where(x["x1"] > 0, "right", "left")).mean() > 0.8
    assert answers["grade_predicted"].notna().equals(answers["predicted"] == "ill")
    assert answers["grade_p_severe"].notna().equals(answers["predicted"] == "ill")
    assert answers["predicted"].eq("ill").equals(answers["p_ill"] >= answers["cut_ill"])
