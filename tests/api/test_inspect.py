import json
import shutil

import pytest

import ictal
from tests.edf_files import write_edf


def test_json_holds_each_recording_and_every_repair(tmp_path, command):
    write_edf(tmp_path / "a.edf", ["EEG T3-Ref", "ECG"], times=[0, 1, 9, 10], notes=[(9.5, 1, "crisi")])
    write_edf(tmp_path / "b.edf", ["T7"], date="02.03.24")
    (tmp_path / "cohort.csv").write_text("path,patient\na.edf,007\nb.edf,\nc.edf,9\n")
    found = json.loads(command("inspect", tmp_path, "--json").stdout)
    expected = {
        "path": "a.edf",
        "patient": "007",
        "sfreq": 128,
        "channels": ["T7"],
        "segments": [[0, 2], [9, 11]],
        "seizures": [[9.5, 10.5]],
        "doubtful": [[10.5, 309.5]],  # a note of one second is a marker, so the end is not known
        "repairs": ["Left out as not EEG: ECG."],
    }
    assert found["recordings"][0].items() >= expected.items()
    assert found["recordings"][1].items() >= {"patient": None, "seizures": None, "start": "2024-03-02T00:00:00"}.items()
    assert [finding["code"] for finding in found["findings"]] == ["excluded", "doubtful", "repaired"]


def test_the_summary_counts_patients_time_and_seizures(data):
    text = str(ictal.inspect(data / "chbmit-onsets"))
    assert "66 recordings, 15 patients, 2.6 h, 66 seizures" in text
    assert "Channels: C3-P3, C4-P4" in text


def test_a_table_of_samples_is_summarised(data):
    found = ictal.inspect(data / "semio2brain", patient="article")
    assert "2,567 rows, 309 patients" in str(found)
    assert found.recordings == []


def test_no_sample_is_read_where_the_header_is_enough(tmp_path, monkeypatch):
    monkeypatch.setattr("ictal.eeg.sources.Records.read", lambda *_: pytest.fail("samples were read"))
    assert len(ictal.inspect(write_edf(tmp_path / "a.edf")).recordings) == 1


def test_a_label_cannot_steer_the_terminal(tmp_path):
    assert "\x1b" not in str(ictal.inspect(write_edf(tmp_path / "a.edf", ["C3", "\x1b[2JECG"])))


def test_a_study_names_unreadable_files_and_never_a_patient(eeg_cohort, tmp_path, command):
    folder = shutil.copytree(eeg_cohort.parent, tmp_path / "data")
    first, second, *_ = files = sorted(folder.rglob("*.edf"))
    for file in files:
        content = file.read_bytes()
        file.write_bytes(content[:8] + b"X F 02-AUG-1951 Secret_Name".ljust(80) + content[88:])
    first.write_bytes(first.read_bytes()[:300])
    second.write_bytes(b"")
    (config := tmp_path / "quick.toml").write_text('features = ["rms"]\nmodels = ["logistic"]\nrepeats = 1\njobs = 1')
    done = command("study", "classify", folder, "-o", tmp_path / "run", "--config", config)
    report = (tmp_path / "run/report.html").read_text(encoding="utf-8")
    for name in (first.name, second.name):
        assert name in done.stderr
        assert name in report
    found = ictal.inspect(folder)
    outputs = [done.stdout, done.stderr, str(found), found.to_json(), repr(found.cohort.recordings)]
    outputs += [file.read_bytes().decode("latin-1") for file in (tmp_path / "run").rglob("*") if file.is_file()]
    assert not [output for output in outputs if "Secret_Name" in output or "02-AUG-1951" in output]
