import pickle
import tracemalloc

import numpy as np
import pytest

from ictal import IctalError, eeg
from tests.eeg.vendor_files import SIDES, counts, write_eeglab

FORMS = ["flat", "struct", "fdt", "struct fdt", "compressed", "struct compressed", "hdf5", "struct hdf5", "hdf5 fdt"]


@pytest.mark.parametrize("events", [1, 3])
@pytest.mark.parametrize("form", FORMS)
def test_every_way_to_save_a_set_gives_the_same_recording(tmp_path, form, events):
    marks = [("crise débute", 201.0, 400.0), (7.0, 401.0, np.nan), ("x", 601.0, np.empty((0, 0)))][:events]
    recording = pickle.loads(pickle.dumps(eeg.read(write_eeglab(tmp_path / "a.set", counts(), form, marks))))
    assert (recording.ch_names, recording.segments, recording.repairs) == (SIDES, ((0, 4),), ())
    assert recording.annotations == ((1, 2, "crise débute"), (2, 0, "7"), (3, 0, "x"))[:events]
    np.testing.assert_array_equal(recording.data(1, 3, ["F3", "Fp2"]), counts()[[3, 0], 200:600])


@pytest.mark.parametrize("form", ["flat", "struct", "struct compressed", "struct hdf5"])
def test_the_samples_stay_on_disk(tmp_path, form):
    values = np.tile(counts(seconds=100), 50)
    path = write_eeglab(tmp_path / "a.set", values, form)
    tracemalloc.start()
    try:
        np.testing.assert_array_equal(eeg.read(path).data(4000, 4010), values[:, 800_000:802_000])
        assert tracemalloc.get_traced_memory()[1] < values.size * 4 / 5
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(("kind", "sample"), [("boundary", 300), ("boundary", 301), (-99.0, 300)])
def test_a_boundary_splits_the_recording_between_the_right_samples(tmp_path, kind, sample):
    recording = eeg.read(write_eeglab(tmp_path / "a.set", counts(), events=[(kind, sample + 0.5, 1000.0)]))
    assert recording.offsets == (0, sample, 800)


def test_declared_types_and_the_reference_are_kept(tmp_path):
    places = [("C3", "SEEG"), ("T3", "SEEG"), ("LOC1", "seeg"), ("C4", "ECG")]
    recording = eeg.read(write_eeglab(tmp_path / "a.set", counts(), places=places, ref="average"))
    assert (recording.ch_names, recording.intracranial, recording.reference) == (("C3", "T3", "LOC1"), True, "average")


def test_a_renamed_set_finds_its_samples(tmp_path):
    np.testing.assert_array_equal(
        eeg.read(write_eeglab(tmp_path / "a.set", counts(), "fdt", data="b.fdt")).data(), counts()
    )


@pytest.mark.parametrize(
    ("form", "fields", "cause"),
    [
        ("flat", {"trials": 2.0}, "epochs"),
        ("hdf5", {"pnts": 900.0}, "900 samples"),
        ("fdt", {"pnts": 400.0}, "larger"),
        ("fdt", {"data": "a.dat"}, r"old \.dat"),
        ("flat", {"nbchan": 3.0}, "4 of its 3 channels"),
        ("flat", {"data": counts() * 1e6}, "volts"),
    ],
)
def test_a_set_whose_samples_are_not_what_it_says_is_refused(tmp_path, form, fields, cause):
    with pytest.raises(IctalError, match=cause):
        eeg.read(write_eeglab(tmp_path / "a.set", counts(), form, **fields))


def test_a_small_file_that_unpacks_without_end_is_refused(tmp_path):
    with pytest.raises(IctalError, match="unpacks to over 50 times"):
        eeg.read(write_eeglab(tmp_path / "a.set", np.zeros((4, 3_000_000), "f4"), "compressed"))
