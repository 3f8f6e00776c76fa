from datetime import datetime

import pytest

from ictal import IctalError
from ictal.cohorts.events import read_events, seizures_in
from ictal.eeg import Annotation


def found(*notes, words=None):
    return seizures_in([Annotation(*note) for note in notes], words)[0]


@pytest.mark.parametrize(
    "text",
    [
        "Seizure",
        "sz",
        "SZ #2",
        "sz_foc_ia",
        "crisi",
        "Crisi focale",
        "seizure1",
        "Seizure, no movement",
        "seizure with no motor signs",
        "non-convulsive seizure",
        "non motor seizure",
        "seizure after waking",
    ],
)
def test_a_seizure_note_is_found(text):
    assert found((10, 30, text)) == ((10, 40),)


@pytest.mark.parametrize(
    "text",
    [
        "no seizure",
        "No clinical seizures seen",
        "not a seizure",
        "seizure free",
        "non-seizure",
        "nessuna crisi",
        "non-epileptic seizure",
        "pseudo-seizure",
        "seizure: no",
        "Seizures: none",
        "crisi psicogena",
    ],
)
def test_a_denial_is_no_seizure_but_counts_as_annotated(text):
    assert found((10, 30, text)) == ()


@pytest.mark.parametrize(
    "text", ["eyes open", "size", "interictal spike", "post-ictal", "pre seizure", "post sz", "anti-seizure drug given"]
)
def test_other_notes_leave_a_file_unannotated(text):
    assert found((10, 30, text)) is None


@pytest.mark.parametrize(
    ("start", "end"),
    [
        ("Seizure start", "Seizure end"),
        ("sz_onset", "sz_offset"),
        ("SzOnset", "SzEnd"),
        ("SZSTART", "SZEND"),
        ("inizio crisi", "fine crisi"),
        ("Seizure", "End of seizure"),
        ("sz on", "sz off"),
        ("Seizure: onset", "END"),
    ],
)
def test_start_and_end_markers_make_one_seizure_each(start, end):
    notes = (10, 0, start), (20, 0, "eyes open"), (50, 0, end), (70, 0, start), (95, 0, end)
    assert found(*notes) == ((10, 50), (70, 95))


def test_two_onsets_of_one_seizure_share_its_end_and_a_lone_one_is_kept():
    notes = (5, 0, "sz"), (900, 0, "EEG seizure onset"), (910, 0, "clinical seizure onset"), (960, 0, "seizure end")
    assert found(*notes) == ((5, 5), (900, 960))


def test_markers_with_a_nominal_length_still_pair():
    assert found((10, 0.5, "seizure"), (50, 0.5, "seizure end"), (90, 0.5, "seizure")) == ((10, 50), (90, 90.5))


def test_an_end_without_a_start_is_reported_and_leaves_the_file_unannotated():
    seizures, repairs = seizures_in([Annotation(50, 0, "seizure end")])
    assert seizures is None
    assert "at 50 s" in str(repairs[0])


def test_the_words_can_be_set():
    assert found((1, 5, "Napad"), (20, 5, "seizure"), words=["napad"]) == ((1, 6),)


def test_szcore_events_are_sorted_and_united(tmp_path):
    rows = [(300, 20, "sz-foc"), (10, 60, "sz"), (20, 5, "sz_gen"), (0, 3600, "bckg")]
    (tmp_path / "e.tsv").write_text(
        "onset\tduration\teventType\tconfidence\tchannels\tdateTime\trecordingDuration\n"
        + "".join(f"{a}\t{b}\t{kind}\tn/a\tn/a\t2016-11-06 13:43:04\t3600.00\n" for a, b, kind in rows)
    )
    events = read_events(tmp_path / "e.tsv")
    assert (events.seizures, events.duration_s) == (((10, 70), (300, 320)), 3600)
    assert events.start == datetime(2016, 11, 6, 13, 43, 4)


def test_an_events_file_with_no_rows_has_no_seizures(tmp_path):
    (tmp_path / "e.tsv").write_text("onset\tduration\teventType\tdateTime\trecordingDuration\n")
    assert read_events(tmp_path / "e.tsv").seizures == ()


def test_every_szcore_subtype_is_a_seizure(tmp_path):
    (tmp_path / "e.tsv").write_text("onset\tduration\teventType\n1\t2\tsz_uo_nm\n5\t0.5\tsz_foc_onset_end\n")
    assert read_events(tmp_path / "e.tsv").seizures == ((1, 3), (5, 5.5))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("onset\tduration\n1\t-5\n", "row 2"),
        ("onset\tduration\nsoon\t5\n", "'soon'"),
        ("a\tb\n1\t2\n", "needs the col"),
    ],
)
def test_bad_events_are_refused(tmp_path, text, message):
    (tmp_path / "e.tsv").write_text(text)
    with pytest.raises(IctalError, match=message):
        read_events(tmp_path / "e.tsv")
