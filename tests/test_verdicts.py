"""No shortcut earns a green verdict, and a real signal still does beside one."""

import importlib
from pathlib import Path

import edfio
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit
from scipy.stats import rankdata
from sklearn.metrics import roc_auc_score

import ictal
from ictal.evaluation.predictions import Predictions
from ictal.evaluation.shortcut import Fact, fair_auc
from ictal.parallel import resources

pytestmark = pytest.mark.usefixtures("no_charts")
QUICK = {"jobs": 1, "repeats": 1, "models": "naive_bayes"}


def held_out(y, score, units):
    info = pd.DataFrame({"label": y.astype(str), "unit": units, "sample": range(len(y)), "repeat": 0})
    p = expit(np.column_stack([-score, score]))
    return Predictions("m", "holdout", ("0", "1"), info, p, p)


def first_screen(run):
    return run.report.read_text("utf-8").partition("<nav")[0].partition("<main>")[2]


def test_the_fair_auc_is_the_regression_of_ranks_on_the_label_and_the_facts():
    rng = np.random.default_rng(0)
    site = rng.integers(3, size=300)
    y = (rng.random(300) < 0.2 + 0.3 * site) * 1
    score = rng.normal(size=300) + site + y
    predictions = held_out(y, score, np.arange(300))
    assert fair_auc(predictions, [Fact("none", 0.0 * y, False)]).value == pytest.approx(roc_auc_score(y, score))
    fitted = sm.OLS(rankdata(score) / 300, np.column_stack([y, np.eye(3)[site]])).fit(cov_type="HC1")
    found = fair_auc(predictions, [Fact("site", site * 1.0, False)])
    assert [found.value, found.low, found.high] == pytest.approx(
        0.5 + np.array([fitted.params[0], *fitted.conf_int()[0]]), abs=2e-3
    )


def test_within_patients_the_fair_auc_without_a_confound_is_the_mean_of_their_own():
    rng, units = np.random.default_rng(0), np.repeat(range(6), [20, 50, 80, 30, 200, 40])
    y = (rng.random(len(units)) < 0.2 + 0.1 * units) * 1
    score = rng.normal(size=len(y)) + y + 3 * units
    own = [roc_auc_score(y[units == unit], score[units == unit]) for unit in range(6)]
    assert fair_auc(held_out(y, score, units), [Fact("age", units * 1.0, True)]).value == pytest.approx(np.mean(own))


@pytest.mark.parametrize("shape", ["slope", "step", "two batches"])
def test_a_score_that_only_follows_a_date_seldom_passes_the_fair_test(shape):
    passed = []
    for rng in map(np.random.default_rng, range(60)):
        date = rng.random(80)
        trace = {"slope": date, "step": date > 0.5, "two batches": np.abs(date - 0.5) < 0.25}[shape] * 1.0
        y = (rng.random(80) < 0.05 + 0.9 * trace) * 1
        predictions = held_out(y, 6 * trace + rng.normal(size=80), np.arange(80))
        passed.append(fair_auc(predictions, [Fact("date", date, True)]).beats_chance)
    assert np.mean(passed) <= 0.07


def two_sites(effect, seed=0):
    """The sites differ in their patients and in their measurements."""
    rng = np.random.default_rng(seed)
    ward = np.arange(160) % 2 == 0
    ill = rng.random(160) < np.where(ward, 0.85, 0.15)
    table = pd.DataFrame({"a": rng.normal(size=160) + 4 * ward, "b": rng.normal(size=160) + effect * ill})
    return table.assign(patient=range(160), label=np.where(ill, "ill", "healthy"), unit=np.where(ward, "ward", "home"))


def test_a_model_that_only_knows_the_site_is_a_shortcut_in_the_report_and_in_its_answers(tmp_path):
    run = ictal.study("classify", two_sites(0), out=tmp_path, **QUICK)
    assert run.headline.verdict == "shortcut" and run.headline.low > 0.7
    assert "Knowing only <code>unit</code> does as well" in first_screen(run)
    assert run.scores.query("model == 'shortcut'")["value"].item() == pytest.approx(0.85, abs=0.06)
    answers = run.predict(two_sites(0, 1))
    assert answers["caution"][0].startswith("not shown to be better than a shortcut; confounded")


def test_each_label_is_weighed_on_its_own_rows(tmp_path):
    table = two_sites(0).assign(first=["a", "a", "b", "b"] * 40)
    table["label"] = table["label"].where(table.index % 3 > 0)
    run = ictal.study("classify", table, label="first,label", out=tmp_path, **QUICK)
    assert [target.card.verdict for target in run.model.targets] == ["not_shown", "shortcut"]


def test_a_signal_that_adds_to_the_site_is_better_with_a_caution(tmp_path):
    run = ictal.study("classify", two_sites(2.5), out=tmp_path, **QUICK)
    assert run.headline.verdict == "better" and "<code>unit</code> alone predicts" in first_screen(run)


@pytest.mark.parametrize("how", ["asked for", "the label in other words"])
def test_a_fact_that_is_signal_or_the_answer_itself_is_no_shortcut(how, tmp_path):
    table, options = two_sites(0), {"covariates": "unit"}
    if how != "asked for":
        table, options = table.drop(columns="unit").assign(diagnosis=table["label"].map({"ill": "TLE"})), {}
    run = ictal.study("classify", table, out=tmp_path, **QUICK | options)
    assert run.headline.verdict == "better" and not run.model.targets[0].card.confounds


def test_a_clips_length_can_reach_a_whole_recording_but_not_a_window(make_site, tmp_path):
    short, long = make_site(seconds=10, seed=1), make_site(seconds=20, seed=2, prefix="long")
    table = pd.concat([short[short["label"] == "normal"], long[long["label"] != "normal"]])[
        ["path", "patient", "label"]
    ]
    verdicts = [
        ictal.study(task, table, out=tmp_path / task, **QUICK).headline.verdict for task in ("classify", "screen")
    ]
    assert verdicts == ["better", "shortcut"]


def forecast(folder, files, **options):
    """``files`` are (patient, start, rate, each second's amplitude, onsets)."""
    rng, rows, seizures = np.random.default_rng(0), [], []
    for number, (patient, start, rate, size, onsets) in enumerate(files):
        signal = rng.standard_normal(len(size) * rate) * np.repeat(size, rate)
        edfio.Edf([edfio.EdfSignal(signal, rate, label="C3", physical_dimension="uV")]).write(folder / f"{number}.edf")
        rows.append({"path": f"{number}.edf", "patient": patient, "start": start})
        seizures += [{"path": f"{number}.edf", "onset": int(onset), "duration": 60} for onset in onsets]
    pd.DataFrame(rows).to_csv(folder / "cohort.csv", index=False)
    pd.DataFrame(seizures).to_csv(folder / "seizures.csv", index=False)
    options = QUICK | {"features": "rms,hjorth_mobility", "own_past": False, "step_s": 240, "smoothing_s": 0} | options
    run = ictal.study("forecast", folder, out=folder / "run", **options)
    return run, run.scores.query("level == 'alarm' and metric == 'p_chance'")["value"].item()


def test_seizures_recorded_on_another_device_earn_nothing(tmp_path):
    devices = (1, 32, np.full(2400, 20.0), []), (8, 64, np.full(2400, 20.0), [2300])
    files = [(f"p{p}", f"2024-03-0{day} 10:00:00", *rest) for p in range(8) for day, *rest in devices]
    run, by_luck = forecast(tmp_path, files, step_s=60)
    assert (run.headline.verdict, by_luck) == ("shortcut", 1) and run.headline.own_auc > 0.95
    assert "the sampling rate" in first_screen(run)


def test_what_follows_a_seizure_does_not_forecast_the_next_of_its_cluster(tmp_path):
    rng, second, files = np.random.default_rng(0), np.arange(12 * 3600), []
    for patient in range(8):
        onsets = rng.uniform(3, 5) * 3600 + np.cumsum([0, *rng.uniform(65, 110, 2) * 60])
        after = sum((second > onset) & (second < onset + 86 * 60) for onset in onsets)
        files.append((f"p{patient}", "2024-03-01 12:00:00", 16, 10 + 20.0 * after, onsets))
    run, by_luck = forecast(tmp_path, files)
    assert run.headline.verdict == "not_shown" and abs(run.headline.own_auc - 0.5) < 0.1 and by_luck > 0.05


@pytest.mark.parametrize(("preictal", "verdict"), [(0, "shortcut"), (8, "better")])
def test_the_night_alone_is_a_shortcut_and_a_change_on_top_of_it_is_not(preictal, verdict, tmp_path):
    rng, second, files = np.random.default_rng(0), np.arange(48 * 3600), []
    for patient in range(8):
        onsets = np.array([rng.uniform(11.5, 19), 24 + rng.uniform(11.5, 19)]) * 3600
        coming = sum((second > onset - 2400) & (second < onset) for onset in onsets)
        night = np.abs(second / 3600 % 24 - 14.75) < 4.25
        files.append((f"p{patient}", "2024-03-01 12:00:00", 8, 10 + 15.0 * night + preictal * coming, onsets))
    run, by_luck = forecast(tmp_path, files)
    assert run.headline.own_low > 0.5 and run.headline.verdict == verdict
    assert (by_luck < 0.05) == (verdict == "better") and "time of day" in first_screen(run)


def test_real_timelines_with_a_simulated_risk(data, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "benchmarks")
    shortcuts = importlib.import_module("shortcuts")
    layout = shortcuts.laid_out(shortcuts.chbmit_files(data))
    with resources(1):
        rhythm, change = (shortcuts.rates(layout, risk, range(20)) for risk in ({"rhythm": 3}, {"preictal": 0.95}))
    assert max(rhythm[:2]) <= 0.1 < rhythm[2] and min(change[:2]) >= 0.8
