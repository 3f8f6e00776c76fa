import numpy as np
import pytest

from ictal import IctalError, eeg
from tests.eeg.vendor_files import SIDES, START, counts, write_brainvision

VALUES = abs(counts())


def as_text(rows, heading=""):
    return "\n".join(heading + " ".join(f"{value},0" for value in row) for row in rows).encode()


@pytest.mark.parametrize(
    ("stored", "options"),
    [
        (VALUES, {}),
        (VALUES, {"inside": "before"}),
        (VALUES, {"channels": [f"{label},,0.0005,mV" for label in SIDES]}),
        (VALUES, {"channels": [f"{label},REF,0.5" for label in SIDES]}),
        (VALUES.astype("<i2").tobytes(), {"DataOrientation": "VECTORIZED", "DataPoints": 800}),
        (VALUES.T.astype(">i2").tobytes(), {"UseBigEndianOrder": "YES"}),
        (VALUES.T.astype("<u2").tobytes(), {"BinaryFormat": "UINT_16"}),
        (VALUES.T.astype("<i4").tobytes(), {"BinaryFormat": "INT_32"}),
        (VALUES.T.astype("<f4").tobytes(), {"BinaryFormat": "IEEE_FLOAT_32"}),
        (bytes(6) + VALUES.T.astype("<i2").tobytes() + bytes(16), {"DataOffset": 6, "TrailerSize": 16}),
        (b"names\n" + as_text(VALUES.T), {"DataFormat": "ASCII", "DecimalSymbol": ",", "SkipLines": 1}),
        (
            as_text(VALUES, "name "),
            {"DataFormat": "ASCII", "DataOrientation": "VECTORIZED", "DecimalSymbol": ",", "SkipColumns": 1},
        ),
    ],
    ids=lambda value: str(value) if isinstance(value, dict) else "",
)
def test_every_way_to_store_the_samples_gives_the_same_recording(tmp_path, stored, options):
    path = write_brainvision(tmp_path / "a.vhdr", stored, markers=[r"Comment,Seizure\1 left,201,400,0"], **options)
    recording = eeg.read(path)
    assert (recording.ch_names, recording.start, recording.repairs, recording.reference) == (SIDES, START, (), "")
    assert recording.annotations == ((1, 2, "Comment/Seizure, left"),)
    np.testing.assert_allclose(recording.data(), VALUES / 2)
    np.testing.assert_allclose(recording.data(1, 2, ["F3", "Fp2"]), VALUES[[3, 0], 200:400] / 2)


def test_a_renamed_set_never_takes_the_samples_of_the_file_that_now_has_its_old_name(tmp_path):
    write_brainvision(tmp_path / "b.vhdr", counts(seed=1))
    with pytest.raises(IctalError, match=r"another file than the a\.eeg"):
        eeg.read(write_brainvision(tmp_path / "a.vhdr", counts(), inside="b"))


def test_a_missing_marker_file_is_reported(tmp_path):
    write_brainvision(tmp_path / "a.vhdr", counts()).with_suffix(".vmrk").unlink()
    recording = eeg.read(tmp_path / "a.eeg")
    assert (recording.repairs[0].kind, recording.holds_annotations) == ("no_notes", False)


def test_a_new_segment_is_a_gap_of_the_length_that_its_date_gives(tmp_path):
    markers = ["New Segment,,401,1,0,20240301100100500000", "Comment,x,601,0,0"]
    recording = eeg.read(write_brainvision(tmp_path / "a.vhdr", counts(), markers=markers))
    assert (recording.segments, recording.annotations) == (((0, 2), (60.5, 62.5)), ((61.5, 0, "Comment/x"),))


def test_a_pause_takes_no_time_where_bids_events_count_the_stored_samples(tmp_path):
    (tmp_path / "sub-1_events.tsv").write_text("onset\tduration\n3\t1\n")
    path = write_brainvision(tmp_path / "sub-1_eeg.vhdr", counts(), markers=["New Segment,,401,1,0,20240301100100"])
    assert eeg.read(path).segments == ((0, 2), (2, 4))


@pytest.mark.parametrize(
    "options",
    [
        {"markers": ["New Segment,,401,1,0"]},
        {"markers": ["Comment,BAD boundary,401,0,0"]},
        {"SegmentationType": "FIXTIME", "SegmentDataPoints": 400},
    ],
)
def test_no_window_crosses_a_join_of_unknown_length(tmp_path, options):
    assert eeg.read(write_brainvision(tmp_path / "a.vhdr", counts(), **options)).segments == ((0, 2), (2, 4))


def test_each_channel_has_its_own_reference(tmp_path):
    def read(*channels):
        recording = eeg.read(write_brainvision(tmp_path / "a.vhdr", counts(), [f"{one},0.5" for one in channels]))
        return recording.ch_names, recording.reference

    assert read("Fp1,F7", "F7,T3", "T3,T5", "T5,O1") == (("Fp1-F7", "F7-T7", "T7-P7", "P7-O1"), "")
    assert read("C3,Cz", "C4,Cz", "O1,Cz", "O2,Pz") == (("C3", "C4", "O1", "O2-Pz"), "Cz")


@pytest.mark.parametrize(
    "options",
    [
        {"DataType": "FREQUENCYDOMAIN"},
        {"Averaged": "YES"},
        {"SegmentHeaderSize": 8},
        {"ChannelOffset": 8},
        {"BinaryFormat": "INT_8"},
        {"BinaryFormat": "IEEE_FLOAT_32", "UseBigEndianOrder": "YES"},
        {"NumberOfChannels": 5},
    ],
    ids=str,
)
def test_samples_that_mean_something_else_are_refused_by_the_field_that_says_so(tmp_path, options):
    with pytest.raises(IctalError, match=rf"a\.vhdr.*{[*options][-1]}"):
        eeg.read(write_brainvision(tmp_path / "a.vhdr", counts(), **options))


def test_floating_point_microvolts_that_are_called_volts_are_refused(tmp_path):
    stored, channels = counts().T.astype("<f4").tobytes(), [f"{label},,1,V" for label in SIDES]
    with pytest.raises(IctalError, match="took for volts"):
        eeg.read(write_brainvision(tmp_path / "a.vhdr", stored, channels, BinaryFormat="IEEE_FLOAT_32"))


def test_the_fingerprint_follows_the_pauses(tmp_path):
    before = eeg.read(write_brainvision(tmp_path / "a.vhdr", counts())).fingerprint()
    assert (
        eeg.read(write_brainvision(tmp_path / "a.vhdr", counts(), markers=["New Segment,,9,1,0"])).fingerprint()
        != before
    )


def test_channels_stored_one_after_another_are_not_read_from_a_file_cut_short(tmp_path):
    with pytest.raises(IctalError, match="where each channel begins"):
        eeg.read(write_brainvision(tmp_path / "a.vhdr", counts(), DataOrientation="VECTORIZED", DataPoints=900))
