import mne
import numpy as np
import pytest

from ictal import eeg
from ictal.eeg import names
from tests.edf_files import TEN_TWENTY


@pytest.mark.parametrize(
    ("name", "spellings"),
    [
        ("Fp1", ["FP1", "EEG Fp1-Ref", "EEG FP1-LE", "fp1", "Fp1.", "POL Fp1", "EEG Fp1-G2", "FP1-CS2", "EEG_Fp1"]),
        ("T7", ["T3", "EEG T3-REF", "t7", "T3-Avg", "T3 - Ref", "EEGT3_Ref"]),
        ("P7-O1", ["T5-O1", "EEG T5 - O1", "p7-o1", "EEG T5-EEG O1", "T5:O1", "T5_O1"]),
        ("T8-P8", ["T8-P8-0", "T4-T6"]),
        (None, ["", "-", "ECG", "C3-C3", "LA1", "Fp1-F7-T3", "EEG"]),
    ],
)
def test_an_electrode_has_one_name(name, spellings):
    assert [names.standard(spelling) for spelling in spellings] == [name] * len(spellings)


def test_positions_are_where_a_measured_head_has_them():
    spelled = [names.canonical(name) for name in (*TEN_TWENTY, "FC5", "CP2", "AF3", "PO8", "FT9", "TP10")]
    measured = mne.channels.make_standard_montage("easycap-M1").get_positions()["ch_pos"]
    x, y, z = np.array([measured[name] for name in spelled]).T
    radius = np.arctan2(np.hypot(x, y), z) / np.radians(115)
    expected = np.c_[radius * np.sin(np.arctan2(x, y)), radius * np.cos(np.arctan2(x, y))]
    np.testing.assert_allclose(list(eeg.positions(spelled).values()), expected, atol=0.07)


def test_a_pair_lies_between_its_ends_and_unknown_names_have_no_place():
    assert eeg.positions(["C3-CZ", "LA1"]) == {"C3-CZ": pytest.approx((-0.2, 0))}
