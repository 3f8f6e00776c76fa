import pickle
import shutil
import warnings

import edfio
import mne
import numpy as np
import pytest

from ictal import IctalError, eeg
from ictal.eeg import names
from tests.edf_files import noise, write_edf

EDF = {
    "edf/Subject01_2.edf": 20,
    "edf/chtypes_edf.edf": 29,
    "edf/duplicate_channel_labels.edf": 2,
    "edf/edfPlusD.edf": 9,
    "edf/short_psg.edf": 2,
    "edf/subsecond_starttime.edf": 3,
    "edf/test.bdf": 66,
    "edf/test_edf_stim_channel.edf": 19,
    "edf/test_uneven_samp.edf": 1,
    "edf/test_utf8_annotations.edf": 9,
    "nihon-kohden/MB0400FU.EDF": 21,
}
VENDORS = {
    "brainvision/test.vhdr": 26,
    "eeglab/test_raw.set": 32,
    "nicolet/test_nicolet_raw.data": 23,
    "nihon-kohden/MB0400FU.EEG": 21,
    "persyst/sub-pt1_ses-02_task-monitor_acq-ecog_run-01_clip2.lay": 23,
}
HYPNOGRAM = "edf/SC4001EC-Hypnogram.edf"


def raw_array(signals, labels=("C3", "C4"), kinds="eeg"):
    return mne.io.RawArray(signals, mne.create_info(list(labels), 128, kinds), verbose="error")


def test_every_sample_file_is_checked_here(data):
    found = {path for path in (data / "formats").rglob("*") if eeg.is_recording(path)}
    assert found == {data / "formats" / name for name in (*EDF, *VENDORS, HYPNOGRAM)}


@pytest.mark.parametrize(("name", "count"), EDF.items())
def test_real_files_have_the_values_that_edfio_reads(data, name, count):
    path = data / "formats" / name
    recording = eeg.read(path)
    with warnings.catch_warnings(action="ignore"):
        signals = (edfio.read_bdf if path.suffix == ".bdf" else edfio.read_edf)(path).signals
    assert len(recording.ch_names) == count
    for channel, values in zip(recording.ch_names, recording.data(), strict=True):
        signal = signals[[names.canonical(signal.label) for signal in signals].index(channel)]
        assert recording.sfreq == signal.sampling_frequency
        np.testing.assert_allclose(values / {"uV": 1, "V": 1e6}[signal.physical_dimension], signal.data, atol=1e-7)


@pytest.mark.parametrize(("name", "count"), VENDORS.items())
def test_vendor_files_have_the_values_that_mne_reads(data, name, count, capsys):
    path = data / "formats" / name
    recording = pickle.loads(pickle.dumps(eeg.read(path)))
    assert capsys.readouterr() == ("", "")
    options = {"ch_type": "eeg"} if path.suffix == ".data" else {}
    raw = (mne.io.read_raw_nihon if path.suffix == ".EEG" else mne.io.read_raw)(path, verbose="error", **options)
    rows = [[names.canonical(label) for label in raw.ch_names].index(channel) for channel in recording.ch_names]
    assert (len(rows), recording.sfreq) == (count, raw.info["sfreq"])
    np.testing.assert_allclose(recording.data(), raw.get_data(rows, verbose="error") * 1e6)
    assert [note.text for note in recording.annotations] == list(raw.annotations.description)
    np.testing.assert_allclose([note.onset_s for note in recording.annotations], raw.annotations.onset, atol=1e-5)
    assert recording.start == (raw.info["meas_date"] and raw.info["meas_date"].replace(tzinfo=None))


def test_a_vendor_file_agrees_with_its_edf_export(data):
    native, export = (eeg.read(data / "formats/nihon-kohden" / f"MB0400FU.{end}") for end in ("EEG", "EDF"))
    assert (native.ch_names, native.start, native.segments) == (export.ch_names, export.start, export.segments)
    assert [note.onset_s for note in native.annotations] == [note.onset_s for note in export.annotations]
    np.testing.assert_allclose(native.data(), export.data(), atol=0.1)


def test_the_hypnogram_has_no_eeg(data):
    with pytest.raises(IctalError, match=r"Hypnogram\.edf has no EEG channel .*only annotations"):
        eeg.read(data / "formats" / HYPNOGRAM)


def test_a_real_file_with_gaps_has_its_segments(data):
    segments = eeg.read(data / "formats/edf/edfPlusD.edf").segments
    assert segments == ((0, 1), (2, 3), (4, 10), (12, 13), (15, 16), (19, 20))


@pytest.mark.parametrize("name", ["brainvision/test.eeg", "eeglab/test_raw.fdt", "nihon-kohden/MB0400FU.PNT"])
def test_a_companion_file_opens_its_recording(data, name):
    assert eeg.read(data / "formats" / name).path.relative_to(data / "formats").as_posix() in VENDORS


def test_a_missing_companion_is_named(data, tmp_path):
    with pytest.raises(IctalError, match=r"Put test\.eeg"):
        eeg.read(shutil.copy(data / "formats/brainvision/test.vhdr", tmp_path))


@pytest.mark.parametrize("suffix", [".eeg", ".lay", ".data", ".vhdr", ".set", ".fif", ".txt", ".docx"])
def test_a_file_that_is_not_what_its_name_says_is_refused(tmp_path, suffix):
    (path := tmp_path / f"a{suffix}").write_bytes(b"not EEG\n" * 100)
    with pytest.raises(IctalError, match=rf"a\{suffix}"):
        eeg.read(path)


def test_fif_keeps_notes_in_time_and_leaves_out_bad_channels(tmp_path):
    raw = raw_array(noise(4) * 1e-6, ["C3", "C4", "Cz", "Pz"], ["eeg", "eeg", "eeg", "ecg"])
    raw.info["bads"] = ["Cz"]
    raw.set_annotations(mne.Annotations([2], [1], ["seizure"])).crop(1).save(tmp_path / "a.fif", verbose="error")
    recording = eeg.read(tmp_path / "a.fif")
    assert (recording.ch_names, recording.annotations) == (("C3", "C4"), ((1, 1, "seizure"),))
    np.testing.assert_allclose(recording.data(), noise(4)[:2, 128:], rtol=1e-6)


def test_joined_raws_are_separate_segments():
    joined = mne.concatenate_raws([raw_array(noise() * 1e-6), raw_array(noise() * 1e-6)], verbose="error")
    assert eeg.read(joined).segments == ((0, 4), (4, 8))


@pytest.mark.parametrize("suffix", [".fif", ".edf"])
def test_padding_is_a_gap(tmp_path, suffix):
    signals, notes = noise(seconds=8), [(2, 1.5, "BAD_ACQ_SKIP"), (3, 1, "BAD_ACQ_SKIP"), (7, 1, "BAD_ACQ_SKIP")]
    path = write_edf(tmp_path / "a.edf", signals=signals, notes=[*notes, (5, 1, "seizure")])
    if suffix == ".fif":
        raw = mne.io.read_raw_edf(path, verbose="error")
        raw.save(path := tmp_path / "a_raw.fif", buffer_size_sec=3, verbose="error")
    recording = eeg.read(path)
    assert recording.segments == ((0, 2), (4, 7))
    assert (5, 1, "seizure") in recording.annotations
    np.testing.assert_allclose(recording.data(1, 6), np.c_[signals[:, 128:256], signals[:, 512:768]], atol=0.01)


def test_a_file_of_nothing_but_padding_is_refused(tmp_path):
    with pytest.raises(IctalError, match="only padding"):
        eeg.read(write_edf(tmp_path / "a.edf", notes=[(0, 4, "BAD_ACQ_SKIP")]))


def test_microvolts_given_to_mne_as_volts_are_refused():
    with pytest.raises(IctalError, match="took for volts"):
        eeg.read(raw_array(noise()))


def test_a_bonn_segment_is_one_channel_at_its_rate(data):
    recording = eeg.read(data / "bonn/C_N/N001.TXT")
    assert recording.sfreq == 173.61
    np.testing.assert_array_equal(recording.data()[0], np.loadtxt(data / "bonn/C_N/N001.TXT"))
