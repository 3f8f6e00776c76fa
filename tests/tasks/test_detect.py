from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import ictal
from ictal.cohorts import read_cohort
from ictal.cohorts.simulate.signals import CHANNELS, write_edf
from ictal.cohorts.simulate.timelines import simulate_timelines
from ictal.cohorts.timeline import Timeline
from ictal.decisions.events import Events
from ictal.evaluation.metrics import auc
from ictal.evaluation.predictions import cross_validate
from ictal.evaluation.spans import as_spans
from ictal.settings import make_settings
from ictal.settings.reading import ReadingSettings
from ictal.studies.material import gather_material, plan_study
from ictal.studies.study import Study
from ictal.tasks.detect import DETECT, label_windows

SIZES = {"hours": 0.5, "file_s": 900, "ictal": 2}


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    return simulate_timelines(
        tmp_path_factory.mktemp("timelines"), patients=4, channels=("T7", "C3", "C4", "T8"), **SIZES
    )


@pytest.fixture(scope="module")
def run(cohort, tmp_path_factory):
    return ictal.study("detect", cohort, out=tmp_path_factory.mktemp("detect") / "run", jobs=1)


@pytest.mark.parametrize(
    ("seizure", "labels"),
    [((7, 16), "bssbb"), ((8, 18), "bbssb"), ((11, 12), "bbsbb"), ((12, 12), "bb---"), ((90, 99), "bbbbb")],
)
def test_a_window_is_ictal_if_half_full_and_no_seizure_is_too_short_for_one(seizure, labels):
    windows = 5.0 * np.arange(5)[:, None] + np.array([0, 5])
    line = Timeline("a", np.array([0]), np.zeros(1), as_spans((0, 25)), as_spans(seizure))
    assert "".join(label_windows(windows, line)["label"].fillna("-").str[0]) == labels


def test_the_event_scores_are_those_of_the_held_out_windows_scored_from_outside(run, cohort, tmp_path):
    flagged = run.predictions.query("split == 'patient' and predicted == 'seizure'")
    pd.DataFrame({"path": flagged["recording"], "onset": flagged["start"], "duration": 5}).to_csv(
        tmp_path / "found.csv", index=False
    )
    outside = ictal.score(cohort, tmp_path / "found.csv")["event"]
    own = run.scores.query("level == 'event'").set_index("metric")["value"]
    assert own.to_dict() == pytest.approx({metric: outside[metric] for metric in own.index})
    assert own["f1"] > 0.8


def test_too_little_background_for_a_false_alarm_rate_is_a_caution(run):
    assert any(finding.code == "little_background" and finding.serious for finding in run.findings)


@pytest.mark.parametrize("bipolar", [False, True])
def test_the_detector_runs_on_another_montage_and_rate(run, tmp_path, bipolar):
    other = simulate_timelines(tmp_path, patients=1, hours=0.25, seizures=2, ictal=2, sfreq=200, seed=1)
    path = tmp_path / "eeg" / "sim01_001.edf"
    if bipolar:
        signal, pairs = ictal.read(path).data(channels=CHANNELS), zip(CHANNELS[:-5], CHANNELS[5:], strict=True)
        write_edf(path, signal[:-5] - signal[5:], 200, tuple(map("-".join, pairs)))
    table = run.predict(path, tmp_path / "events.tsv")
    assert ictal.score(other, tmp_path / "events.tsv")["event"]["sensitivity"] == 1
    assert table["predicted"].eq("seizure").mean() < 0.3
    assert "other_montage" in {finding.code for finding in table.attrs["findings"]}


def test_events_are_written_as_szcore_asks(run, cohort, tmp_path):
    run.predict(cohort.parent / "eeg" / "sim01_001.edf", tmp_path / "one.tsv")
    header, first, *_ = (row.split("\t") for row in (tmp_path / "one.tsv").read_text().splitlines())
    assert header[:7] == ["onset", "duration", "eventType", "confidence", "channels", "dateTime", "recordingDuration"]
    assert header[7:] == ["caution"] and "learned from simulated data" in first[7]
    began = ictal.read(cohort.parent / "eeg" / "sim01_001.edf").start
    assert (first[2], *first[5:7]) == ("sz", f"{began:%Y-%m-%d %H:%M:%S}", "900.00")
    assert set(first[4].split(",")) < set(run.model.input.preparation.channels)


def test_a_flat_recording_has_one_background_row(run, tmp_path):
    write_edf(tmp_path / "flat.edf", np.zeros((4, 128 * 62)), 128, ("T7", "C3", "C4", "T8"))
    run.predict(tmp_path / "flat.edf", tmp_path / "flat.tsv")
    (row,) = (tmp_path / "flat.tsv").read_text().splitlines()[1:]
    assert row.startswith("0.00\t62.00\tbckg\tn/a\tn/a\tn/a\t62.00\t") and row.endswith("60 s could not be judged")


def test_a_cohorts_events_go_into_one_table_that_score_reads(run, cohort, tmp_path):
    run.predict(cohort, tmp_path / "all.tsv")
    result = ictal.score(cohort.parent, tmp_path / "all.tsv")
    assert (result["recordings"], len(result["patients"]), result["findings"]) == (8, 4, [])
    assert result["event"]["sensitivity"] == 1


def test_recordings_that_nobody_annotated_are_not_taken_for_background(cohort):
    read = read_cohort(cohort, ReadingSettings())
    kept = DETECT.cohort(replace(read, seizures=(None, *read.seizures[1:])), make_settings())
    assert kept.table["path"].tolist() == read.table["path"][1:].tolist()
    assert "sim01_001.edf" in kept.findings[-1].message


class Untuned(Events):
    learns = False  # the AUC needs no threshold


def test_real_seizures_are_found_in_unseen_patients(data):
    plan = plan_study(DETECT, make_settings(**DETECT.defaults), {"data": data / "chbmit-onsets"}, {})
    study = Study(plan, gather_material(plan), "label")
    untuned = replace(study.learner, decision=Untuned(**dict(study.learner.decision)))
    held_out = cross_validate(untuned, study.samples, study.splits[0]).labelled()
    assert auc(held_out.y, held_out.p) > 0.92
