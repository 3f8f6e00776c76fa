import shutil

import numpy as np
import pandas as pd
import pytest

import ictal
from ictal import eeg, features
from ictal.cohorts.simulate.outcomes import simulate_outcomes
from ictal.errors import IctalError
from ictal.papers.outcome import PaperFeatures
from ictal.settings import make_settings
from ictal.settings.features import FeatureSettings
from ictal.settings.signals import SignalSettings
from ictal.studies.material import plan_study
from ictal.tasks.outcome import OUTCOME

pytestmark = pytest.mark.usefixtures("no_charts")

ALPHA = "sleep__abs_pow_freq_bands_alpha"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    options = {"free": 24, "not_free": 16, "effect": 2, "seconds": 20, "channels": ("C3", "C4", "Fz")}
    return simulate_outcomes(tmp_path_factory.mktemp("outcomes"), **options).parent


@pytest.fixture
def table(folder):
    table = pd.read_csv(folder / "cohort.csv").head(8).assign(engel=np.repeat(["IA", "II"], 4))
    return table.assign(path=f"{folder}/" + table["path"])


@pytest.fixture(scope="module")
def run(folder):
    return ictal.study("outcome", folder, out=folder / "run", covariates="age", repeats=1, excerpt_s=15, jobs=1)


def samples(table, **options):
    plan = plan_study(OUTCOME, make_settings(**options), {"data": table}, {})
    return plan.inputs["features"].samples(plan.cohort)


def test_planted_sleep_alpha_is_found_leads_the_odds_ratios_and_adds_to_the_covariates(run):
    assert run.results["n_samples"] == 40 and run.headline.p_chance < 0.01
    top = run.results["odds_ratios"][0]
    assert top["predictor"] == ALPHA and top["low"] > 1 and top["p_holm"] < 0.05
    assert len(run.results["odds_ratios"]) == 2 * 13 + 1
    auc = run.scores.query("metric == 'auc' and level == 'patient'").set_index("model")["value"]
    assert run.results["eeg_adds"]["difference"] == pytest.approx(auc["risk"] - auc["risk_covariates_only"])
    assert run.results["eeg_adds"]["p"] < 0.05
    assert len(run.results["excerpts"]) == 80 and "Which EEG was used" in run.report.read_text("utf-8")


def test_predict_gives_one_row_per_patient_even_without_a_state(run, table):
    answers = run.predict(table.drop(columns="engel").drop(index=3))
    assert answers["patient"].tolist() == ["sim001", "sim002", "sim003", "sim004"]
    assert answers["driver_1"][0].endswith("sleep alpha power")
    assert answers["missing"][1].startswith("sleep") and 0.3 < answers["p_SF"][1] < 0.9
    assert "missing_state" in [finding.code for finding in answers.attrs["findings"]]


def test_a_bare_folder_is_paired_by_its_file_names(folder, table, tmp_path):
    run = ictal.study("outcome", table, out=tmp_path / "run", repeats=1, jobs=1)
    (new := tmp_path / "new").mkdir()
    for path in table["path"][:4]:
        shutil.copy(path, new)
    assert run.predict(new)["p_SF"].tolist() == run.predict(table)["p_SF"][:2].tolist()
    with pytest.raises(IctalError, match="which EEG is wake and which sleep"):
        run.predict(shutil.copy(table["path"][0], tmp_path / "a.edf"))


def test_states_and_rows_may_come_in_any_spelling_and_order(table):
    typed = table.assign(state=["Awake", "N2", "W", "sonno", None, "NREM", "veglia", "S"]).iloc[
        [1, 2, 0, 3, 5, 4, 6, 7]
    ]
    pd.testing.assert_frame_equal(samples(typed).x, samples(table).x)
    with pytest.raises(IctalError, match="row 1: the state is 'drowsy'"):
        samples(table.assign(state="drowsy"))


def test_a_cohort_of_one_state_has_that_states_features(table):
    both, asleep = samples(table).x, samples(table[table["state"] == "sleep"]).x
    pd.testing.assert_frame_equal(asleep, both.filter(like="sleep__"))


def test_the_cohorts_interval_is_used_where_given(table):
    table["path"] = table["path"].str.replace("_sleep", "_wake")
    table["start_s"], table["end_s"] = ["0", "0:10"] * 4, [10, None] * 4
    made = samples(table)
    assert [(u.given, u.excerpt.start_s, u.excerpt.end_s) for u in made.info["used"][0]] == [
        (True, 0, 10),
        (True, 10, 20),
    ]
    recording = ictal.read(table["path"][0])
    preparation = eeg.harmonise([recording], SignalSettings(), lowpass_hz=45.0)[0]
    windows = next(eeg.windows(recording, preparation, 5, [10, 15]))[1]
    expected = features.extract(windows, 128, features="hjorth_mobility").to_numpy().mean()
    assert made.x["sleep__hjorth_mobility"][0] == pytest.approx(expected, rel=1e-5)
    with pytest.raises(IctalError, match=r"row 1: the interval.*0 to 20 s"):
        samples(table.assign(end_s=25))


def test_the_papers_features_are_those_of_the_z_scored_signal(table):
    cohort = plan_study(OUTCOME, make_settings(), {"data": table}, {}).cohort
    made, _ = PaperFeatures.planned(
        cohort, SignalSettings(), FeatureSettings(features="outcome"), states=("wake",), excerpt_s=60
    )
    signal = eeg.prepared(cohort.recordings[0], made.preparation, 0, 20).astype(float)
    windows = (signal / signal.std(axis=1, keepdims=True)).reshape(3, 4, -1).transpose(1, 0, 2)
    expected = features.extract(windows, 128, features="outcome", ch_names=made.preparation.channels).mean()
    assert made.samples(cohort).x.iloc[0]["wake__" + expected.index].tolist() == pytest.approx(
        expected.tolist(), rel=0.01
    )
