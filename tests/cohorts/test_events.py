"""Seizures from lists, events files and notes, as a cohort gets them."""

from datetime import datetime

import pandas as pd
import pytest

import ictal
from ictal import IctalError
from tests.edf_files import noise, write_edf


def edf(path, notes=None, seconds=400, **header):
    return write_edf(path, signals=noise(2, seconds, 8), sfreq=8, notes=notes, **header)


def with_events(folder, text, name="a_events.tsv"):
    """``text`` has ; between cells and | between rows."""
    edf(folder / "a.edf")
    (folder / name).write_text(text.replace(";", "\t").replace(" | ", "\n") + "\n", encoding="utf-8")
    return ictal.inspect(folder)


def messages(found):
    return " ".join(finding.message for finding in found.findings)


@pytest.mark.parametrize(
    ("text", "seizures"),
    [
        ("onset;duration;eventType | 300;20;sz-foc | 10;60;sz | 20;5;sz_gen | 0;400;bckg", [[10, 70], [300, 320]]),
        ("onset;duration;eventType;recordingDuration", []),
        ("onset;duration;eventType | 1;2;sz_uo_nm | 5;0.5;sz_foc_onset_end", [[1, 3], [5, 5.5]]),
        ("onset;duration;seizure_info;channel | 100;60;focal_seizure;LA1 | 110;50;focal_seizure;LA2", [[100, 160]]),
        ("HED;onset;duration | Tonic-clonic-motor-onset-seizure;14;100", [[14, 114]]),
        ("onset;duration;trial_type;value | 10;5;Comment;seizure | 50;5;n/a;sz | 90;5;Comment;7", [[10, 15], [50, 55]]),
        ("onset;duration;trial_type;certainty | 10;5;seizure;certain | 50;5;seizure;possible", [[10, 15]]),
        ("onset;duration;trial_type;seizure_type | 10;5;seizure;tonic", [[10, 15]]),
        ("onset;duration;is_seizure | 10;5;1 | 50;5;0", [[10, 15]]),
        ("onset;duration;trial_type | soon;-1;eyes open | n/a;3;napad | 10;5;ｓｚ", [[10, 15]]),
        ("onset;duration;eventType;dateTime | 10;5;sz;yesterday", [[10, 15]]),
        ("onset;duration;eventType | 0;400;bckg | 10;5;napad", None),
        ("onset;duration;stim_file | 10;5;seizure.png", None),
        ("onset;duration | 10;5", None),
        ("onset;duration;trial_type | 0;400;bckg | n/a;n/a;seizure", None),
    ],
)
def test_an_events_file_is_read_by_whichever_columns_give_the_type(tmp_path, text, seizures):
    assert with_events(tmp_path, text).recordings[0]["seizures"] == seizures


def test_a_bad_events_file_leaves_its_recording_unannotated_and_says_why_on_the_screen(tmp_path):
    found = with_events(tmp_path, "onset;duration;trial_type | Mrs Secret;5;sz")
    assert found.recordings[0]["seizures"] is None
    assert "row 2: onset is 'Mrs Secret'" in str(found)
    assert "a.edf" in messages(found)
    assert "Secret" not in found.to_json()


@pytest.mark.parametrize(
    ("types", "seizures", "doubtful"),
    [
        (["sz", "artifact", "bckg"], [0], []),
        (["focal", "tonic", ""], [0, 1, 2], []),
        (["Jacksonian", "1A", "sleep"], [0, 1, 2], []),
        (["sz", "possible", "napad"], [0], [1, 2]),
        (["GTCS", "tonic with head turn", "focal with lip smacking"], [0, 1, 2], []),
        (["seizure", "PNES", "focal?"], [0], [2]),
    ],
)
@pytest.mark.parametrize("name", ["eventType", "Seizure type", "label"])
def test_a_type_column_counts_in_the_list_of_seizures(tmp_path, name, types, seizures, doubtful):
    rows = "".join(f" | {kind};a.edf;{100 * row};20;no seizure before" for row, kind in enumerate(types))
    (found,) = with_events(tmp_path, f"{name};path;onset;duration;comment{rows}", "seizures.tsv").recordings
    expected = [[[100 * row, 100 * row + 20] for row in rows] for rows in (seizures, doubtful)]
    assert [found["seizures"], found["doubtful"]] == expected


@pytest.mark.parametrize(
    ("name", "texts", "count"),
    [
        ("Tipo", ["focale", "artefatto"], 1),
        ("what", ["seizure", "eyes open"], 1),
        ("semiology", ["GTCS", "chewing"], 2),
        ("activity", ["eating", "talking"], 2),
        ("side", ["left?", "unclear"], 2),
        ("description", ["seizure", "was eating, then a possible stare"], 2),
    ],
)
def test_a_column_of_another_name_counts_in_the_list_only_if_it_gives_types(tmp_path, name, texts, count):
    text = f"path;onset;duration;{name} | a.edf;10;5;{texts[0]} | a.edf;50;5;{texts[1]}"
    assert len(with_events(tmp_path, text, "seizures.tsv").recordings[0]["seizures"]) == count


def test_texts_that_are_not_understood_are_listed_whatever_their_column(tmp_path):
    assert with_events(tmp_path, "onset;duration;opis | 10;5;napad").cohort.notes == (("napad", "unclear", 1),)


def test_a_bad_row_of_the_list_that_is_no_seizure_costs_nothing_and_is_mentioned(tmp_path):
    found = with_events(tmp_path, "path;onset;duration;type | a.edf;10;5;sz | ;all night;-1;artifact", "seizures.tsv")
    assert found.recordings[0]["seizures"] == [[10, 15]]
    assert "is no seizure: row 3" in messages(found)


def test_clock_times_in_the_list_are_placed_by_each_recordings_start(tmp_path):
    edf(tmp_path / "a.edf", date="01.03.24", time="23.58.00")
    edf(tmp_path / "b.edf")
    (tmp_path / "cohort.csv").write_text("path,start\na.edf,\nb.edf,2024-03-05 10:00\n")
    (tmp_path / "seizures.csv").write_text("path,onset,end\na.edf,23:59:50,00:00:20\nb.edf,10:01:00,10:02:00\n")
    assert [one["seizures"] for one in ictal.inspect(tmp_path).recordings] == [[[110, 140]], [[60, 120]]]


def test_a_name_that_fits_two_recordings_is_refused(tmp_path):
    edf(tmp_path / "p1/x.edf")
    edf(tmp_path / "p2/x.edf")
    with pytest.raises(IctalError, match=r"row 3: x\.edf could be p1/x\.edf, p2/x\.edf"):
        with_events(tmp_path, "path;onset;duration | a.edf;1;2 | x.edf;1;2", "seizures.tsv")


def test_two_lists_side_by_side_must_agree(tmp_path):
    rows = pd.DataFrame({"path": "a.edf", "onset": [10, 50], "duration": 20})
    edf(tmp_path / "a.edf")
    rows.to_excel(tmp_path / "seizures.xlsx", index=False)
    rows.to_csv(tmp_path / "seizures.csv", index=False)
    rows.to_csv(tmp_path / "seizures (2).csv", index=False)
    assert "Passed over seizures (2).csv" in messages(ictal.inspect(tmp_path))
    rows[:1].to_csv(tmp_path / "seizures.csv", index=False)
    with pytest.raises(IctalError, match=r"seizures\.xlsx list different seizures"):
        ictal.inspect(tmp_path)


def test_a_file_is_seizure_free_only_on_evidence(tmp_path):
    rows = {
        "50;0;sz onset | 90;0;sz offset": [[50, 90]],
        "70;0;EEG onset | 150;0;offset": [[70, 150]],
        "70;0;onset | 150;0;offset": None,
        "70;0;Seizure?": None,
        "70;0;post-ictal": None,
        "70;0;Mrs Secret": None,
        "70;0;no seizure | 200;0;push button": None,
        "70;0;no seizure | 200;0;Mrs Secret": [],
        "70;0;eyes open": [],
    }
    for number, text in enumerate(rows):
        stem = tmp_path / f"sub-{number}/ieeg/sub-{number}_task-ictal"
        edf(stem.with_name(f"{stem.name}_ieeg.edf"))
        text = f"onset;duration;trial_type | {text}".replace(";", "\t").replace(" | ", "\n")
        stem.with_name(f"{stem.name}_events.tsv").write_text(text)
    found = ictal.inspect(tmp_path)
    assert [one["seizures"] for one in found.recordings] == list(rows.values())
    assert "might mark a seizure: 5 files" in messages(found)
    assert "not understood mark nothing, in 1 file (sub-7" in messages(found)
    assert "Secret" not in found.to_json()


def test_notes_that_doubt_a_seizure_belong_to_neither_class(tmp_path):
    texts = ["Seizure?", "r/o seizure", "seizure button test", "@SeizureDetected", "GTCS", "FBTCS"]
    path = edf(tmp_path / "a.edf", [(50 * n, 20, text) for n, text in enumerate(texts)])
    (found,) = ictal.inspect(path).recordings
    assert (found["seizures"], found["doubtful"]) == ([[200, 220], [250, 270]], [[0, 20], [50, 70], [150, 170]])


def test_an_end_without_a_start_is_reported_and_leaves_the_file_unannotated(tmp_path):
    (found,) = ictal.inspect(edf(tmp_path / "a.edf", [(50, 0, "seizure end")])).recordings
    assert found["seizures"] is None
    assert "at 50 s" in found["repairs"][0]


def test_seizures_that_the_list_lacks_are_reported(tmp_path):
    with_events(tmp_path, "onset;duration;eventType;dateTime | 300;5;sz;2016-11-06 13:43:04")
    assert ictal.inspect(tmp_path).cohort.table["start"][0] == datetime(2016, 11, 6, 13, 43, 4)
    found = with_events(tmp_path, "path;onset;duration | a.edf;10;5 | a.edf;15;5", "seizures.tsv")
    assert found.recordings[0]["seizures"] == [[10, 20]]
    assert "at 300 s that its list lacks" in messages(found)
    assert "overlap or touch" in messages(found)


def test_no_finding_holds_an_absolute_path(tmp_path):
    edf(tmp_path / "a.edf", [(1, 0, "sz"), (390, 0, "sz?")])
    (tmp_path / "b.edf").write_text("not EEG")
    (tmp_path / "c.vhdr").write_text("Brain Vision Data Exchange Header File Version 1.0\n")
    rows = "".join(f"{tmp_path}/{name},1\n" for name in ("a.edf", "a.edf", "b.edf", "c.vhdr", "gone.edf"))
    (tmp_path / "cohort.csv").write_text(f"path,patient\n{rows},2\n")
    (tmp_path / "t.csv").write_text(",label\n0,a\n")
    found = [*ictal.inspect(tmp_path).findings, *ictal.inspect(tmp_path / "t.csv").findings]
    (tmp_path / "seizures.csv").write_text(f"path,onset,duration\na.edf,1,1\n{tmp_path}/gone.edf,1,1\n")
    found += ictal.inspect(tmp_path).findings
    assert len(set(found)) >= 9
    assert [finding for finding in found if tmp_path.name in finding.message] == []
