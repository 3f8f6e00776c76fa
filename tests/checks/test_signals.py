import shutil
from dataclasses import dataclass
from pathlib import Path

import edfio
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter

import ictal
from ictal.checks.signals import shared_signal
from ictal.eeg import Recording

SFREQ = 256


@dataclass
class InMemory:
    signals: np.ndarray

    def read(self, first, last, rows):
        return self.signals[list(rows), first:last]


def eeg(seed, seconds=100, channels=6):
    noise = np.random.default_rng(seed).normal(size=(channels, seconds * SFREQ))
    return np.round(lfilter([5], [1, -1.6, 0.65], noise), 1)


def pairs(*signals):
    recordings = tuple(
        Recording(Path("x"), SFREQ, tuple(map(str, range(len(x)))), ((0, x.shape[1] / SFREQ),), InMemory(x))
        for x in signals
    )
    return shared_signal(recordings).tolist()


@given(st.integers(0, 20_000), st.permutations(range(6)), st.sampled_from([1e-6, 1e-3, 1, 7.3]), st.floats(-5, 5))
def test_a_copy_is_found_when_cropped_reordered_and_in_another_unit(first, order, gain, offset):
    original = eeg(1)
    copy = (original[order, first : first + 10 * SFREQ] + 1000 * offset) * gain
    assert pairs(eeg(0), original, eeg(2), copy) == [[1, 3]]


def test_a_copy_is_found_when_rounded_to_whole_microvolts():
    assert pairs(eeg(0), np.round(eeg(0)[:, 3000:9000])) == [[0, 1]]


def test_one_channel_of_a_recording_is_a_copy_of_it():
    assert pairs(eeg(0, channels=19), eeg(0, channels=19)[4:5]) == [[0, 1]]


def test_recordings_that_overlap_only_at_their_ends_are_found():
    whole = eeg(0, 200)
    assert pairs(whole[:, : 105 * SFREQ], whole[:, 95 * SFREQ :]) == [[0, 1]]


def test_recordings_that_only_follow_one_another_are_no_copies():
    assert pairs(*np.split(eeg(0, 200), 10, axis=1)) == []


def test_many_copies_are_all_linked():
    assert {position for pair in pairs(*[eeg(0, 10)] * 30) for position in pair} == set(range(30))


def test_the_next_electrode_is_no_copy():
    assert pairs(eeg(0), eeg(0) + 0.2 * eeg(1)) == []


TIME = np.arange(20 * SFREQ) / SFREQ
SHARED = {
    "flat": np.zeros_like(TIME),
    "missing": np.full_like(TIME, np.nan),
    "calibration sine": 50 * np.sin(2 * np.pi * 9.7 * TIME),
    "calibration steps": lfilter([1, -1], [1, -0.98], 50 * np.sign(np.sin(2 * np.pi * 0.7 * TIME))),
    "settling amplifier": 3000 * np.exp(-np.abs(TIME - 2)),
}


@pytest.mark.parametrize("name", SHARED)
def test_what_every_machine_records_is_no_copy(name):
    start = np.tile(SHARED[name], (6, 1))
    assert pairs(*(np.hstack([start, eeg(seed, 10)]) for seed in range(4))) == []


@pytest.mark.parametrize("hz", [3, 50])
def test_a_loud_common_rhythm_is_no_copy(hz):
    assert pairs(*(5000 * np.sin(2 * np.pi * hz * TIME) + eeg(seed, 20) for seed in range(8))) == []


def test_recordings_too_short_for_a_landmark_are_passed_over():
    assert pairs(eeg(0)[:, :50], eeg(0)[:, :50]) == []


def duplicates(source, **options):
    return [finding for finding in ictal.audit(source, jobs=1, **options).findings if finding.code == "duplicate"]


@pytest.mark.parametrize("name", ["siena-clips", "guinea-bissau", "chbmit-onsets", "bonn"])
def test_real_cohorts_hold_no_copy(data, name):
    assert duplicates(data / name) == []


@pytest.fixture
def siena(data):
    table = pd.read_csv(data / "siena-clips" / "cohort.csv")
    return table.assign(path=[str(data / "siena-clips" / path) for path in table["path"]])


def test_a_real_recording_under_another_patient_is_named(siena, tmp_path):
    shutil.copy(siena["path"][0], tmp_path / "other.edf")
    siena.loc[len(siena)] = [str(tmp_path / "other.edf"), "PN99", "background"]
    (found,) = duplicates(siena)
    assert found.serious
    assert "PN00-1_background.edf (PN00) = " in found.message
    assert "other.edf (PN99)" in found.message


def test_a_real_recording_exported_again_is_found_in_an_external_cohort(siena, tmp_path):
    source = ictal.read(siena["path"][0])
    signals = [
        edfio.EdfSignal(x / 1000, source.sfreq, label=name, physical_dimension="mV", physical_range=(-3.2, 3.2))
        for name, x in zip(source.ch_names, source.data(13.3, 33.3).clip(-3000, 3000), strict=True)
    ]
    edfio.Edf(signals[::-1]).write(tmp_path / "new.edf")
    test = pd.DataFrame({"path": [str(tmp_path / "new.edf")], "patient": "X", "label": "seizure"})
    (found,) = duplicates(siena, test=test)
    assert "both the training and the test data" in found.message
    assert "The labels differ in 1 case" in found.message
