import mne
import numpy as np
import pytest

from ictal import IctalError, eeg
from tests.eeg.vendor_files import SIDES, START, counts, write_nihon_kohden

STEP_UV = 6400 / 65536


@pytest.mark.parametrize("name", ["a.EEG", "a.eeg"])
def test_names_and_notes_come_from_the_companions_in_any_letter_case(tmp_path, name):
    long = "Seizure start, with the left arm raised"
    recording = eeg.read(write_nihon_kohden(tmp_path / name, [(0, counts())], notes=[(1.25, long), (3, "end")]))
    assert (recording.ch_names, recording.start, recording.repairs) == (SIDES, START, ())
    assert recording.annotations == ((1.25, 0, long), (3, 0, "end"))
    np.testing.assert_allclose(recording.data(), counts() * STEP_UV, atol=0.001)


def test_mne_reads_the_same_from_such_a_file(tmp_path):
    path = write_nihon_kohden(tmp_path / "a.EEG", [(0, counts())], notes=[(1.25, "x")])
    raw, recording = mne.io.read_raw_nihon(path, verbose="error"), eeg.read(path)
    np.testing.assert_allclose(recording.data(), raw.get_data() * 1e6, atol=1e-9)
    assert [note.onset_s for note in recording.annotations] == list(raw.annotations.onset)


def test_sides_are_not_guessed_without_the_list_of_electrodes(tmp_path):
    path = write_nihon_kohden(tmp_path / "a.EEG", [(0, counts())])
    path.with_suffix(".21E").unlink()
    with pytest.raises(IctalError, match=r"left cannot be told from right\. Put a\.21E"):
        eeg.read(path)


def test_an_input_is_known_by_its_code_and_not_by_letters_in_its_name(tmp_path):
    labels, codes = ("FP1", "FZ", "CZ", "PZ", "Oz", "X1"), (0, 16, 17, 18, 44, 26)
    recording = eeg.read(write_nihon_kohden(tmp_path / "a.EEG", [(0, counts(6))], labels, codes=codes))
    assert recording.ch_names == ("Fp1", "Fz", "Cz", "Pz")


@pytest.mark.parametrize("at", [100, 15 * 3600])
def test_a_pause_is_a_gap_and_later_notes_move_with_their_samples(tmp_path, at):
    blocks = [(0, counts(seconds=20)), (at, counts(seconds=30, seed=1))]
    recording = eeg.read(write_nihon_kohden(tmp_path / "a.EEG", blocks, notes=[(19, "a"), (20, "b"), (25, "c")]))
    assert recording.segments == ((0, 20), (at, at + 30))
    assert [note.onset_s for note in recording.annotations] == [19, at, at + 5]
    expected = np.c_[blocks[0][1][:, 3000:], blocks[1][1][:, :1000]] * STEP_UV
    np.testing.assert_allclose(recording.data(15, at + 5), expected, atol=0.001)
    preparation = eeg.Preparation(channels=SIDES, sfreq=100, highpass_hz=1)
    (starts, windows), *_ = eeg.windows(recording, preparation, 5, eeg.window_starts(recording, 5))
    assert (len(starts), np.isfinite(windows).all()) == (10, True)


def test_blocks_with_other_channels_are_refused(tmp_path):
    with pytest.raises(IctalError, match="changes its channels"):
        eeg.read(write_nihon_kohden(tmp_path / "a.EEG", [(0, counts()), (9, counts(3))]))


def test_a_file_cut_short_keeps_what_it_has(tmp_path):
    path = write_nihon_kohden(tmp_path / "a.EEG", [(0, counts())])
    path.write_bytes(path.read_bytes()[:-2000])
    recording = eeg.read(path)
    assert (recording.duration_s, recording.repairs[0].kind) == (3, "cut_short")


def test_an_eeg_1200_is_read_whole_and_not_as_its_stub(tmp_path):
    options = {"device": "EEG-1200A V01.00", "codes": (0, 1, 300, 301), "extended": counts(seconds=60)}
    recording = eeg.read(write_nihon_kohden(tmp_path / "a.EEG", [(0, counts(1, 1))], **options))
    assert (recording.ch_names, recording.duration_s) == (SIDES, 60)
    np.testing.assert_allclose(recording.data(), counts(seconds=60) * STEP_UV, atol=0.001)
    with pytest.raises(IctalError, match="EEG-1200 and has pauses"):
        eeg.read(write_nihon_kohden(tmp_path / "a.EEG", [(0, counts(1, 1)), (70, counts(1, 1))], **options))


def test_an_eeg_1200_with_samples_that_no_block_lists_is_refused(tmp_path):
    path = write_nihon_kohden(tmp_path / "a.EEG", [(0, counts(4, 1))], device="EEG-1200A V01.00")
    path.write_bytes(path.read_bytes() + bytes(9000))
    with pytest.raises(IctalError, match="outside its listed blocks"):
        eeg.read(path)
