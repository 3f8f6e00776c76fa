from datetime import datetime

import pandas as pd
import pytest

from ictal import IctalError
from ictal.cohorts import read_cohort
from ictal.settings import make_settings
from ictal.settings.reading import ReadingSettings
from tests.edf_files import write_edf


@pytest.fixture
def cohort_of(tmp_path):
    """Read a folder with eeg/a.edf, b.edf and c.edf, and these tables."""
    for name in "abc":
        write_edf(tmp_path / f"eeg/{name}.edf", date="02.03.24", time="10.00.00")

    def read(cohort=None, seizures=None, **options):
        for name, text in {"cohort": cohort, "seizures": seizures}.items():
            if text:
                (tmp_path / f"{name}.csv").write_text(text)
        return read_cohort(tmp_path, make_settings(**options).of(ReadingSettings))

    return read


def said(cohort, code):
    return " ".join(finding.message for finding in cohort.findings if finding.code == code)


def test_a_cohort_as_people_type_it_is_cleaned(cohort_of):
    cohort = cohort_of(
        " Path ;PATIENT;Label ;Split;Age at Onset\n"
        "eeg\\a.edf;007;Epilepsy;Training;3,5\n\n./EEG/B.EDF;p01 ;epilepsy ;TEST;12\neeg/c.edf;P01;;eval;\n"
    )
    assert cohort.table["patient"].tolist() == ["007", "p01", "p01"]
    assert cohort.table["label"].fillna("?").tolist() == ["epilepsy", "epilepsy", "?"]
    assert cohort.table["split"].tolist() == ["train", "test", "test"]
    assert cohort.table[cohort.column("age at onset")][:2].tolist() == [3.5, 12]
    assert [recording.path.name for recording in cohort.recordings] == ["a.edf", "b.edf", "c.edf"]
    assert (cohort.lines, cohort.findings, cohort.anonymous) == ((2, 4, 5), (), False)
    assert cohort.take([2, 0]).lines == (5, 2)
    assert cohort.take(cohort.table["split"] == "train").recordings == cohort.recordings[:1]


def test_the_start_comes_from_the_table_else_from_the_header(cohort_of):
    starts = cohort_of("path,start\neeg/a.edf,2020-01-05 08:30\neeg/b.edf,\n").table["start"]
    assert starts.tolist() == [datetime(2020, 1, 5, 8, 30), datetime(2024, 3, 2, 10)]
    assert cohort_of("path,start\neeg/a.edf,2020-01-05\n").table["start"][0] == datetime(2020, 1, 5, 10)


def test_the_patient_column_is_named_and_never_guessed(cohort_of):
    text = "path,Subject,outcome\neeg/a.edf,1.1,1.0\neeg/b.edf,1.10,1\n"
    assert "patient" not in cohort_of(text).table
    table = cohort_of(text, patient="subject", label="Outcome").table
    assert (table["patient"].tolist(), table["outcome"].tolist()) == (["1.1", "1.10"], ["1", "1"])
    anonymous = cohort_of("path,patient\neeg/a.edf,x\n", patient="none")
    assert anonymous.anonymous
    assert "patient" not in anonymous.table


def test_unreadable_and_absent_files_are_named_and_the_rest_read(cohort_of, tmp_path):
    (tmp_path / "eeg/b.edf").write_text("not EEG")
    cohort = cohort_of("path,patient\neeg/a.edf,1\neeg/b.edf,2\neeg/gone.edf,3\n,4\neeg/c.edf,5\n")
    assert cohort.table["patient"].tolist() == ["1", "5"]
    for part in ("eeg/b.edf is not an EDF", "absent, 1 file: eeg/gone.edf", "no path: row 5"):
        assert part in said(cohort, "excluded")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("path,patient\ngone.edf,1\n", "No recording .* can be read.*gone.edf"),
        ("path,patient\n", "no row below its header"),
        ("path,patient\neeg/a.edf,1\neeg/../eeg/A.edf,2\n", "rows 2 and 3.*listed twice"),
        ("path,patient,start_s\neeg/a.edf,1,0\neeg/a.edf,2,2\n", "rows 2 and 3.*listed twice"),
        ("path,split\neeg/a.edf,fold1\n", "row 2: split is 'fold1'"),
    ],
)
def test_a_cohort_that_cannot_be_right_is_refused(cohort_of, text, message):
    with pytest.raises(IctalError, match=message):
        cohort_of(text)


def test_a_repeated_row_is_read_once_and_parts_of_a_file_keep_their_rows(cohort_of):
    cohort = cohort_of("path,patient,start_s\neeg/a.edf,1,0\neeg/a.edf,1,0\neeg/a.edf,1,2\n")
    assert cohort.lines == (2, 4)
    assert "repeats the row of eeg/a.edf" in said(cohort, "repaired")


def test_paths_from_another_computer_are_found_below_the_table(cohort_of):
    cohort = cohort_of("path\nC:\\Users\\me\\study\\eeg\\a.edf\n/old/disk/eeg/b.edf\n/old/disk/other/c.edf\n")
    assert cohort.table["path"].tolist() == ["eeg/a.edf", "eeg/b.edf"]


def test_one_repair_of_many_files_is_one_finding(tmp_path):
    for number in range(30):
        write_edf(tmp_path / f"{number}.edf", ["C3", f"ECG{number % 3}"], records=5 + number)
    cohort = read_cohort(tmp_path, ReadingSettings())
    assert (list(cohort.table), len(cohort.findings)) == (["path", "start"], 2)
    assert "In 30 files" in cohort.findings[0].message
    assert "ECG0, ECG1, ECG2" in cohort.findings[1].message


def test_not_annotated_differs_from_no_seizures(cohort_of):
    assert cohort_of().seizures == (None, None, None)
    listed = "Path;Onset;Duration\neeg\\a.edf;0:02;1,5\nA.edf;0,5;1 s\neeg/b.edf;;\n"
    assert cohort_of(seizures=listed).seizures == (((0.5, 1.5), (2, 3.5)), (), ())


def test_a_seizure_list_is_checked_against_the_recordings(cohort_of):
    cohort = cohort_of(seizures="path,onset,duration\neeg/a.edf,3,9\neeg/b.edf,70,5\neeg/z.edf,1,1\n")
    assert cohort.seizures == (((3, 4),), ((70, 75),), ())
    assert "3 to 12 s was cut" in said(cohort, "repaired")
    assert "70 s lies outside" in said(cohort, "repaired")
    assert "eeg/z.edf (row 4)" in said(cohort, "excluded")


def test_a_seizure_list_that_names_no_recording_is_refused(cohort_of):
    with pytest.raises(IctalError, match="names no recording"):
        cohort_of(seizures="path,onset,duration\nx/y.edf,1,1\n")


def test_seizures_come_from_notes_even_after_a_gap(cohort_of, tmp_path):
    write_edf(
        tmp_path / "eeg/a.edf", times=[0, 1, 60, 61], notes=[(60.5, 0, "Seizure onset"), (61.5, 0, "Seizure end")]
    )
    write_edf(tmp_path / "eeg/b.edf", notes=[(1, 2, "no seizure"), (1, 2, "napad")])
    assert cohort_of().seizures == (((60.5, 61.5),), (), None)
    assert cohort_of(seizure_words="napad").seizures[1] == ((1, 3),)


def test_silent_notes_mean_no_seizures_only_where_the_patient_has_marked_ones(cohort_of, tmp_path):
    for name, note in zip("abc", ("sz", "eyes open", "eyes open"), strict=True):
        write_edf(tmp_path / f"eeg/{name}.edf", notes=[(1, 2, note)])
    cohort = cohort_of("path,patient\neeg/a.edf,1\neeg/b.edf,1\neeg/c.edf,2\n")
    assert cohort.seizures == (((1, 3),), (), None)
    assert "taken to have none: eeg/b.edf" in said(cohort, "repaired")


def test_a_dataframe_reads_like_its_file_and_is_left_unchanged(tmp_path):
    frame = pd.DataFrame({"Patient": [7.0, 8.0], " label": [True, False], "x": ["1.5", "2"], "y": [1, 2]})
    before = frame.copy()
    frame.to_csv(tmp_path / "t.csv")
    frame.to_parquet(tmp_path / "t.parquet")
    expected = {"patient": ["7", "8"], "label": ["True", "False"], "x": [1.5, 2], "y": [1, 2]}
    for source in (frame, frame.set_index("Patient"), tmp_path / "t.csv", tmp_path / "t.parquet"):
        assert read_cohort(source, ReadingSettings()).table.to_dict("list") == expected
    pd.testing.assert_frame_equal(frame, before)


def test_row_numbers_saved_by_pandas_never_become_a_feature(tmp_path):
    pd.DataFrame({"label": ["a", "b"], "x": [3, 4]}).to_csv(tmp_path / "t.csv")
    for source in (tmp_path / "t.csv", pd.read_csv(tmp_path / "t.csv")):
        cohort = read_cohort(source, ReadingSettings())
        assert list(cohort.table) == ["label", "x"]
        assert "without a name" in said(cohort, "excluded")


def test_labels_that_differ_only_in_punctuation_bring_a_caution():
    def cautions(*labels):
        findings = read_cohort(pd.DataFrame({"label": labels}), ReadingSettings()).findings
        return [finding.message for finding in findings if finding.serious]

    assert "'control' and 'control.'" in cautions("control", "control.", "ill")[0]
    assert cautions("seizure-free", "Seizure free")
    assert not cautions("MRI+", "MRI-", "MRI", "1.5", "15", "-15", "<5", ">5", "control", "ｃｏｎｔｒｏｌ")


def test_a_workbook_that_differs_from_the_cohorts_csv_brings_a_caution(cohort_of, tmp_path):
    pd.DataFrame({"path": ["eeg/a.edf"], "age": [3]}).to_excel(tmp_path / "cohort.xlsx", index=False)
    assert cohort_of("path,age\neeg/a.edf,3\n").findings == ()
    (finding,) = cohort_of("path,age\neeg/a.edf,4\n").findings
    assert finding.serious
    assert "not cohort.xlsx, which differs" in finding.message
