"""No command loses a user's file, and no name of a patient leaves with a run."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

import ictal
from ictal import IctalError
from ictal.cohorts.simulate.timelines import simulate_timelines
from ictal.runs.cache import Cache
from ictal.runs.folder import claimed

pytestmark = pytest.mark.usefixtures("no_charts")
QUICK = {"jobs": 1, "folds": 3, "repeats": 1, "models": "naive_bayes"}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def detector(tmp_path_factory):
    folder = tmp_path_factory.mktemp("detector")
    simulate_timelines(folder / "data", patients=3, hours=0.4, seizures=1, ictal=2, channels=("T7", "T8"))
    return ictal.study("detect", folder / "data", out=folder / "run", **QUICK), folder / "data"


@pytest.mark.parametrize("command", ["predict", "features"])
@pytest.mark.parametrize("name", ["seizures.csv", "cohort.csv", "Cohort.xlsx", "{stem}_events.tsv"])
def test_no_output_goes_where_a_cohort_or_annotations_are_read(command, name, detector):
    run, data = detector
    first, before = min(data.rglob("*.edf")), contents(data)
    out = first.with_name(name.format(stem=first.stem)) if "stem" in name else data / name
    write = run.predict if command == "predict" else ictal.export_features
    for source in (data, first) if "stem" in name else (data,):
        with pytest.raises(IctalError, match=r"would later be read|cannot write"):
            write(source, out=out, overwrite=True, jobs=1)
    assert contents(data) == before


def test_a_file_is_replaced_only_on_request(detector, tmp_path, command):
    run, data = detector
    first, out = min(data.rglob("*.edf")), tmp_path / "answers.csv"
    out.write_text("mine")
    assert "--overwrite" in command("predict", run.folder, first, "-o", out, code=2).stderr
    with pytest.raises(IctalError, match="--overwrite"):
        ictal.export_features(first, out=out, features="rms")
    assert out.read_text() == "mine"
    command("predict", run.folder, first, "-o", out, "--overwrite")
    assert "p_seizure" in pd.read_csv(out)


def test_a_folder_gets_szcores_tree_which_never_lands_on_the_input(detector, tmp_path):
    run, data = detector
    folder = tmp_path / "bids" / "sub-01" / "ses-01" / "eeg"
    folder.mkdir(parents=True)
    for number, file in enumerate(sorted(data.rglob("*.edf"))[:2]):
        shutil.copy(file, folder / f"sub-01_ses-01_task-szMonitoring_run-0{number}_eeg.edf")
    run.predict(tmp_path / "bids", tmp_path / "found", jobs=1)
    written = sorted(contents(tmp_path / "found"))
    assert [path.relative_to(tmp_path / "found").as_posix() for path in written] == [
        f"sub-01/ses-01/eeg/sub-01_ses-01_task-szMonitoring_run-0{number}_events.tsv" for number in (0, 1)
    ]
    columns = ["onset", "duration", "eventType", "confidence", "channels", "dateTime", "recordingDuration"]
    assert pd.read_csv(written[0], sep="\t").columns.tolist() == columns
    with pytest.raises(IctalError, match="would later be read"):
        run.predict(tmp_path / "bids", tmp_path / "bids", overwrite=True)


def test_the_output_is_checked_before_the_input_is_read(detector, tmp_path):
    (tmp_path / "file").write_text("")
    absent, below_a_file = tmp_path / "absent", tmp_path / "file" / "out.csv"
    for call in (
        lambda: ictal.study("classify", absent, out=below_a_file),
        lambda: ictal.export_features(absent, out=below_a_file),
        lambda: ictal.export_features(absent, out=tmp_path / "out.docx"),
        lambda: detector[0].predict(absent, below_a_file),
        lambda: detector[0].predict(absent, tmp_path / "out.docx"),
    ):
        with pytest.raises(IctalError, match=r"cannot write|cannot be written"):
            call()


def test_a_second_demo_removes_only_what_the_first_wrote(tmp_path):
    options = {"jobs": 1, "folds": 2, "repeats": 1, "label": "side"}
    ictal.demo("localize", tmp_path, **options)
    mine = [tmp_path / "data" / "my_patients.csv", tmp_path / "run" / "model" / "notes.txt"]
    for path in mine:
        path.write_text("mine")
    ictal.demo("localize", tmp_path, seed=1, **options)
    assert [path.read_text() for path in mine] == ["mine", "mine"]
    (tmp_path / "data" / "cohort.csv").write_text("edited")
    with pytest.raises(IctalError, match="would be lost"):
        ictal.demo("localize", tmp_path, **options)
    assert (tmp_path / "data" / "cohort.csv").read_text() == "edited"


def test_a_study_never_replaces_its_own_input(make_table, tmp_path):
    make_table().to_csv(tmp_path / "predictions.csv", index=False)
    before = contents(tmp_path)
    with pytest.raises(IctalError, match=r"predictions\.csv"):
        ictal.study("classify", tmp_path / "predictions.csv", out=tmp_path, overwrite=True, **QUICK)
    assert contents(tmp_path) == before


def test_two_studies_cannot_share_a_folder(make_table, tmp_path, command):
    make_table().to_csv(tmp_path / "table.csv", index=False)
    with claimed(tmp_path / "run", False, []):
        done = command("study", "classify", tmp_path / "table.csv", "-o", tmp_path / "run", "--overwrite", code=2)
    assert "nother study" in done.stderr


def test_a_damaged_cache_entry_is_computed_again(tmp_path):
    cache, table = Cache(tmp_path), pd.DataFrame(np.random.default_rng(0).normal(size=(4, 2)), columns=["a", "b"])
    cache.table("t", lambda: table)
    (entry,) = contents(tmp_path)
    whole = entry.read_bytes()
    for place in range(0, len(whole), 5):
        entry.write_bytes(whole[:place] + bytes([whole[place] ^ 4]) + whole[place + 1 :])
        pd.testing.assert_frame_equal(cache.table("t", lambda: table), table)


def test_predictions_that_were_cut_short_are_refused(make_table, tmp_path):
    ictal.study("classify", make_table(), out=tmp_path, **QUICK)
    lines = (tmp_path / "predictions.csv").read_text().splitlines(keepends=True)
    (tmp_path / "predictions.csv").write_text("".join(lines[:-5]))
    with pytest.raises(IctalError, match=r"predictions\.csv"):
        len(ictal.load(tmp_path).predictions)


def test_neither_a_surname_nor_a_folders_name_reaches_the_report_or_the_model(descriptions, tmp_path):
    table, folder = pd.read_csv(descriptions), tmp_path / "Foldersurname"
    named = table["patient"] == table["patient"].value_counts().index[0]
    table.loc[named, "text"] = "Il signor Cognomefinto " + table["text"]
    folder.mkdir()
    table.drop(columns="patient").to_csv(folder / "t.csv")
    options = {"patient": "none", "label": "region", "language": "it", "jobs": 1, "folds": 3}
    run = ictal.study("localize", folder / "t.csv", out=tmp_path / "run", **options)
    assert "t.csv" in json.dumps(run.findings)
    for path, content in contents(run.folder).items():
        assert b"cognomefinto" not in content.lower(), path
        assert path.name == "study.toml" or b"Foldersurname" not in content, path
