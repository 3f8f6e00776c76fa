"""Simulated depth electrodes, which differ in every patient."""

import numpy as np
import pandas as pd
import pytest

import ictal
from ictal import eeg
from ictal.cohorts import read_cohort
from ictal.cohorts.simulate.implants import simulate_implants
from ictal.cohorts.simulate.signals import write_edf
from ictal.settings import make_settings
from ictal.settings.reading import ReadingSettings
from ictal.settings.signals import SignalSettings
from ictal.tasks.detect import DETECT
from ictal.tasks.forecast import FORECAST

pytestmark = pytest.mark.usefixtures("no_charts")
QUICK = {"jobs": 1, "folds": 3, "repeats": 1}


@pytest.fixture(scope="module")
def short(tmp_path_factory):
    return simulate_implants(tmp_path_factory.mktemp("short"), patients=8, seconds=15, seizures=0)


def test_detect_names_a_planted_contact_in_a_new_patient(tmp_path):
    known = simulate_implants(tmp_path / "known", patients=3, seconds=400, seizures=2)
    new = simulate_implants(tmp_path / "new", patients=1, seconds=400, seizures=2, seed=1)
    run = ictal.study("detect", known, out=tmp_path / "run", **QUICK)
    assert run.headline.value > 0.95
    ictal.load(run.folder).predict(new, tmp_path / "events.tsv", jobs=1)
    found, planted = pd.read_csv(tmp_path / "events.tsv", sep="\t"), pd.read_csv(new.with_name("seizures.csv"))
    assert found["eventType"].eq("sz").all()
    for onset, named in zip(found["onset"], found["channels"], strict=True):
        (contacts,) = planted["contacts"][(planted["onset"] - onset).abs() < 30]
        assert all(set(pair.split("-")) & set(contacts.split()) for pair in named.split(","))


@pytest.mark.parametrize("task", ["classify", "screen", "outcome"])
def test_every_task_pools_and_refuses_the_scalp(task, short, eeg_cohort, tmp_path):
    classes = {"classes": "SF=usual,NSF=slow"} if task == "outcome" else {}
    run = ictal.study(task, short, out=tmp_path / "run", models="logistic", trials=0, **QUICK | classes)
    assert run.headline.value > 0.9 and run.results["n_patients"] == 8
    assert "own channels" in run.results["report"]["methods"]
    new = simulate_implants(tmp_path / "new", patients=1, seconds=15, seizures=0, seed=1)
    assert run.predict(new)["predicted"].notna().all()
    with pytest.raises(ictal.IctalError, match="is scalp EEG"):
        run.predict(eeg_cohort)


def test_a_forecast_reads_every_implant(short):
    cohort = read_cohort(short, ReadingSettings())
    input = FORECAST.inputs["features"](cohort, make_settings())[0]
    samples = input.samples(input.usable(cohort))
    assert samples.info["patient"].nunique() == 8 and samples.judged.all() and input.causal


def recorded(path, names):
    signal = np.random.default_rng(0).normal(0, 30, (len(names), 1280))
    write_edf(path, signal, 128, tuple(names))
    return ictal.read(path)


@pytest.mark.parametrize("own_channels", [False, True])
def test_pairs_follow_each_shaft_and_span_no_missing_contact(own_channels, tmp_path):
    names = ["A12", "A11", "A10", "A9", "A1", "A2", "H'1", "H'2", "H'4", "H'5"]
    recording = recorded(tmp_path / "a.edf", names)
    settings = SignalSettings(montage="bipolar", filter=False, own_channels=own_channels)
    preparation = eeg.harmonise([recording], settings, pooled=True)[0]
    assert preparation.channels == ("A1-A2", "A9-A10", "A10-A11", "A11-A12", "H'1-H'2", "H'4-H'5")
    expected = [np.subtract(*recording.data(channels=pair.split("-"))) for pair in preparation.channels]
    assert eeg.prepared(recording, preparation, 0, 10) == pytest.approx(np.array(expected), abs=1e-3)


def test_a_neonatal_cap_gets_its_twelve_pairs(tmp_path):
    recorded(tmp_path / "a.edf", ["Fp1", "Fp2", "C3", "C4", "T3", "T4", "O1", "O2", "Cz"])
    preparation = DETECT.inputs["features"](read_cohort(tmp_path, ReadingSettings()), make_settings())[0].preparation
    pairs = "Fp1-T7 T7-O1 Fp2-T8 T8-O2 Fp1-C3 C3-O1 Fp2-C4 C4-O2 T7-C3 C3-Cz Cz-C4 C4-T8"
    assert (preparation.montage, " ".join(preparation.channels)) == ("neonatal", pairs)
