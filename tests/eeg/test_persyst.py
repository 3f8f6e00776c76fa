import numpy as np
import pytest

from ictal import IctalError, eeg
from tests.eeg.vendor_files import SIDES, START, counts, write_nicolet, write_persyst


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"File": r"E:\studies\a.dat"},
        {"File": "old name.dat"},
        {"DataType": 7},
        {"HeaderLength": 10},
        {"Calibration": "0,5"},
        {"patient": ["Birthdate=", "Sex=", "TestDate=03/01/24", "TestTime=10:00:00.000000"]},
        {"patient": ["TestDate=2024/03/01", "TestTime=10:00:00"]},
        {"patient": ["TestDate=2024.03.01", "TestTime=10.00.00"]},
        {"channels": ["F3=4", "F4=3", "Fp2=1", "Fp1=2"]},
        {"times": ["0=36000.00", "200=36001.01", "400=36001.99", "9000=50000"]},
        {"times": ["0=86399", "300=1"]},
        {"times": []},
    ],
    ids=str,
)
def test_ordinary_headers_give_the_same_recording(tmp_path, options):
    recording = eeg.read(write_persyst(tmp_path / "a.lay", counts(), comments=["2,1,0,65536,fermés, 2"], **options))
    assert (recording.ch_names, recording.segments, recording.start) == (SIDES, ((0, 4),), START)
    assert (recording.annotations, recording.repairs) == (((2, 1, "fermés, 2"),), ())
    np.testing.assert_array_equal(recording.data(), counts() / 2)


def test_no_patient_details_are_needed(tmp_path):
    assert eeg.read(write_persyst(tmp_path / "a.lay", counts(), patient=[])).start is None


def test_a_channel_map_may_name_only_some_channels(tmp_path):
    recording = eeg.read(write_persyst(tmp_path / "a.lay", counts(), ["C4-Ref=4", "C3-Ref=2"]))
    np.testing.assert_array_equal(recording.data(channels=["C3", "C4"]), counts()[[1, 3]] / 2)


@pytest.mark.parametrize("times", [["0=36000", "12000=39600"], ["0=85000", "12000=2200"], ["0=85000", "12000=88600"]])
def test_a_pause_is_a_gap_and_comments_move_with_their_samples(tmp_path, times):
    comments = ["50,10,0,0,before", "55,10,0,0,across", "70,5,0,0,after"]
    recording = eeg.read(write_persyst(tmp_path / "a.lay", counts(seconds=120), comments=comments, times=times))
    assert recording.segments == ((0, 60), (3600, 3660))
    assert recording.annotations == ((50, 10, "before"), (55, 3550, "across"), (3610, 5, "after"))
    np.testing.assert_array_equal(recording.data(3610, 3611), counts(seconds=120)[:, 14000:14200] / 2)


def test_a_clock_that_goes_back_splits_the_recording_and_is_reported(tmp_path):
    recording = eeg.read(write_persyst(tmp_path / "a.lay", counts(), times=["0=10000", "400=6500"]))
    assert (recording.segments, recording.repairs[0].kind) == (((0, 2), (2, 4)), "pause")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"FileType": "NihonKohden"}, "FileType=NIHONKOHDEN"),
        ({"DataType": 4}, "DataType=4"),
        ({"Calibration": None}, "no Calibration"),
        ({"Calibration": 0}, "empty range"),
        ({"SamplingRate": "fast"}, "SamplingRate as 'fast'"),
        ({"WaveformCount": 3}, "ChannelMap"),
    ],
)
def test_a_header_that_does_not_say_what_the_samples_mean_is_refused(tmp_path, options, cause):
    with pytest.raises(IctalError, match=rf"a\.lay.*{cause}"):
        eeg.read(write_persyst(tmp_path / "a.lay", counts(), **options))


@pytest.mark.parametrize("width", [2, 4])
def test_nicolet_samples_have_the_stated_width(tmp_path, width):
    recording = eeg.read(write_nicolet(tmp_path / "a.data", counts(), sample_bytes=width))
    assert (recording.ch_names, recording.start, recording.repairs) == (SIDES, START, ())
    np.testing.assert_array_equal(recording.data(), counts() / 2)


def test_a_nicolet_header_that_disagrees_with_its_samples_is_not_passed_over(tmp_path):
    assert eeg.read(write_nicolet(tmp_path / "a.data", counts(), num_samples=900)).repairs[0].kind == "cut_short"
    with pytest.raises(IctalError, match="num_channels"):
        eeg.read(write_nicolet(tmp_path / "a.data", counts(), num_channels=5))
