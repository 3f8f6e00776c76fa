import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import edfio
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ictal import IctalError, eeg
from tests.edf_files import noise, write_edf


@pytest.mark.parametrize(("suffix", "reader"), [(".edf", edfio.read_edf), (".bdf", edfio.read_bdf)])
def test_any_part_has_the_values_that_edfio_reads(tmp_path, suffix, reader):
    path = write_edf(tmp_path / f"a{suffix}", notes=[(1, 0, "x")])
    recording, expected = eeg.read(path), np.array([signal.data for signal in reader(path).signals])

    @given(st.integers(0, 512), st.integers(0, 600))
    def same(first, last):
        part = recording.data(first / 128, last / 128, ["c4", "EEG C3-Ref"])
        np.testing.assert_allclose(part, expected[::-1, first:last], atol=1e-9)

    same()


def test_a_recording_pickles_and_serves_threads(tmp_path):
    recording = pickle.loads(pickle.dumps(eeg.read(write_edf(tmp_path / "a.edf"))))
    with ThreadPoolExecutor(4) as pool:
        parts = list(pool.map(lambda start: recording.data(start / 8, (start + 1) / 8), range(32)))
    np.testing.assert_array_equal(np.hstack(parts), recording.data())


def test_the_fingerprint_follows_the_content_and_not_the_name(tmp_path):
    files = [write_edf(tmp_path / f"{n}.edf", signals=noise(seed=seed)) for n, seed in enumerate((0, 0, 1))]
    first, copy, other = (eeg.read(path).fingerprint() for path in files)
    assert first == copy != other


def test_a_gap_makes_segments_and_notes_keep_their_true_times(tmp_path):
    signals = noise(seconds=6)
    path = write_edf(tmp_path / "a.edf", signals=signals, times=[0, 1, 2, 100, 101, 102], notes=[(101.5, 1, "sz")])
    recording = eeg.read(path)
    assert recording.segments == ((0, 3), (100, 103))
    assert recording.duration_s == 6
    assert recording.annotations == ((101.5, 1, "sz"),)
    np.testing.assert_allclose(recording.data(101, 102), signals[:, 512:640], atol=0.01)


def test_a_gap_is_found_in_a_file_that_claims_to_have_none(tmp_path):
    assert eeg.read(write_edf(tmp_path / "a.edf", times=[0, 1, 9, 10], kind="EDF+C")).segments == ((0, 2), (9, 11))


@pytest.mark.parametrize("times", [[0, 1.001, 1.999, 3.001], [0, 1.005, 2.01, 3.015], [0, 0.98, 2, 3]])
def test_rounded_or_drifting_time_stamps_make_no_gaps(tmp_path, times):
    assert eeg.read(write_edf(tmp_path / "a.edf", times=times)).segments == ((0, 4),)


def test_records_out_of_order_are_refused(tmp_path):
    with pytest.raises(IctalError, match="record 3 starts at 2 s"):
        eeg.read(write_edf(tmp_path / "a.edf", times=[0, 50, 2, 51]))


def test_times_count_from_the_first_sample(tmp_path):
    header = {"date": "02.03.24", "time": "23.59.59", "recording": "Startdate 02-MAR-2024 X X X"}
    recording = eeg.read(write_edf(tmp_path / "a.edf", times=[0.25, 1.25, 2.25, 3.25], notes=[(1, 0, "x")], **header))
    assert recording.start == datetime(2024, 3, 2, 23, 59, 59, 250_000)
    assert (recording.segments, recording.annotations[0].onset_s) == (((0, 4),), 0.75)


@pytest.mark.parametrize("typed", ["01-MAR-2024", "01-MRZ-2024", "00-JAN-0000", "31-FEB-2024", "X"])
def test_the_plain_date_serves_where_the_long_one_is_none(tmp_path, typed):
    path = write_edf(tmp_path / "a.edf", date="01.03.24", time="10.00.00", recording=f"Startdate {typed} X X X")
    assert eeg.read(path).start == datetime(2024, 3, 1, 10)


def test_a_header_that_is_longer_than_its_signals_need_is_passed_over(tmp_path):
    content = write_edf(path := tmp_path / "a.edf", signals=noise(), size=1024).read_bytes()
    np.testing.assert_allclose(eeg.read(path).data(), noise(), atol=0.01)  # the stated length is simply wrong
    path.write_bytes(content[:768] + bytes(256) + content[768:])
    np.testing.assert_allclose(eeg.read(path).data(), noise(), atol=0.01)


def test_a_signal_on_a_logarithmic_scale_is_left_out(tmp_path):
    content = bytearray(write_edf(path := tmp_path / "a.edf").read_bytes())
    content[256 + 2 * 136 : 256 + 2 * 136 + 20] = b"sign*LN[sign*(uV   )"
    path.write_bytes(content)
    assert eeg.read(path).ch_names == ("C4",)


def test_an_anonymised_date_is_unknown(tmp_path):
    assert eeg.read(write_edf(tmp_path / "a.edf")).start is None


def test_units_are_converted_for_each_channel(tmp_path):
    units = {"uV": 1, "uv": 1, "UV": 1, "µV": 1, "μV": 1, "mV": 1e3, "V": 1e6, "nV": 1e-3}
    signals, labels = noise(len(units)), ["Fp1", "Fp2", "F3", "F4", "C3", "C4", "P3", "P4"]
    path = write_edf(tmp_path / "a.edf", labels, signals / np.c_[list(units.values())], units=list(units))
    recording = eeg.read(path)
    np.testing.assert_allclose(recording.data(), signals, atol=0.01)
    assert recording.repairs == ()


@pytest.mark.parametrize("unit", ["", "counts", "?V"])
def test_an_unknown_unit_is_microvolts_if_the_amplitude_agrees(tmp_path, unit):
    recording = eeg.read(write_edf(tmp_path / "a.edf", signals=noise() + 4000, units=unit))
    np.testing.assert_allclose(recording.data(), noise() + 4000, atol=0.2)
    assert "read as microvolts" in str(recording.repairs[0])


@pytest.mark.parametrize("scale", [1e-6, 1e-3, 1e3, 0])
@pytest.mark.parametrize("units", ["", ["uV", "a.u."]])
def test_an_unknown_unit_with_another_amplitude_is_an_error(tmp_path, scale, units):
    with pytest.raises(IctalError, match=r"a\.edf gives (no|the unknown) unit.*C4"):
        eeg.read(write_edf(tmp_path / "a.edf", signals=noise() * scale, units=units))


@pytest.mark.parametrize("scale", [1e-3, 1e3])
def test_one_channel_of_another_amplitude_is_not_taken_for_microvolts(tmp_path, scale):
    signals = noise(3) * np.c_[[1, 1, scale]]
    recording = eeg.read(write_edf(tmp_path / "a.edf", ["C3", "C4", "Cz"], signals, units=""))
    assert recording.ch_names == ("C3", "C4")
    assert "Cz" in str(recording.repairs[1])


@pytest.mark.parametrize(("unit", "scale"), [("mV", 10), ("V", 1), ("uV", 1e-6), ("uV", 1e-3)])
def test_a_stated_unit_that_the_amplitude_belies_is_reported(tmp_path, unit, scale):
    assert "may be wrong" in str(
        eeg.read(write_edf(tmp_path / "a.edf", signals=noise() * scale, units=unit)).repairs[0]
    )


def test_what_is_not_eeg_is_left_out_and_named(tmp_path):
    labels = ["FP1-F7", "T8-P8", "-", "ECG", ".", "T8-P8", "C3-P3", "EEG EKG1-REF", "SpO2", "VNS", "F3-C3"]
    rates = [128] * 3 + [512] + [128] * 4 + [1, 128, 64]
    recording = eeg.read(write_edf(tmp_path / "a.edf", labels, sfreq=rates, ranges={"C3-P3": (5, 5)}))
    assert (recording.ch_names, recording.sfreq) == (("Fp1-F7", "T8-P8"), 128)
    np.testing.assert_allclose(recording.data()[1], noise(1, seed=1)[0], atol=0.01)
    assert tuple(map(str, recording.repairs)) == (
        "Left out as not EEG: -, ECG, ., EEG EKG1-REF, SpO2, VNS.",
        "Left out for an empty range in the header: C3-P3.",
        "Left out for a rate other than the EEG's 128 Hz: F3-C3.",
        "Left out as a second channel of the same name: T8-P8.",
    )


@pytest.mark.parametrize(
    ("claimed", "change", "seconds", "reported"),
    [
        (-1, 0, 4, "record count is -1"),
        (-1, -100, 3, "412 trailing bytes"),
        (4, -100, 3, "last 1 s are lost"),
        (4, 37, 4, "37 trailing bytes"),
        (4, 1024, 4, "1,024 trailing bytes"),
        (3600, 0, 4, "last 3596 s are lost"),
    ],
)
def test_whole_records_are_kept_and_the_loss_reported(tmp_path, claimed, change, seconds, reported):
    path = write_edf(tmp_path / "a.edf", signals=noise(), records=claimed)
    content = path.read_bytes()
    path.write_bytes(content[:change] if change < 0 else content + bytes(change))
    recording = eeg.read(path)
    np.testing.assert_allclose(recording.data(), noise()[:, : 128 * seconds], atol=0.01)
    assert reported in " ".join(map(str, recording.repairs))


def test_latin_1_is_read_in_the_header_and_in_notes(tmp_path):
    note = "crisi, perché è caduta"
    path = write_edf(
        tmp_path / "a.edf", units=b"\xb5V", patient=b"X X X Ren\xe9", notes=[(1, 2, note.encode("latin-1"))]
    )
    recording = eeg.read(path)
    assert (recording.annotations, recording.repairs) == (((1, 2, note),), ())


def test_decimal_commas_and_zero_bytes_in_the_header_are_read(tmp_path):
    path = write_edf(tmp_path / "a.edf", record_s="0,5", records=b"4\0\0", ranges={"C3": ("-0,5", "0,5")})
    recording = eeg.read(path)
    assert (recording.sfreq, recording.duration_s) == (256, 2)
    assert 0.4 < abs(recording.data()[0]).max() < 0.5


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"", "is empty"), (b"0       ", "not an EDF"), (b"<html>" * 500, "not an EDF"), (bytes(4096), "not an EDF")],
)
def test_what_is_not_edf_is_refused(tmp_path, content, cause):
    (tmp_path / "a.edf").write_bytes(content)
    with pytest.raises(IctalError, match=rf"a\.edf.*{cause}"):
        eeg.read(tmp_path / "a.edf")


@pytest.mark.parametrize(
    "header", [{"records": 99_999_999}, {"count": 9999}, {"record_s": 0}, {"record_s": "1e-9"}, {"record_s": "nan"}]
)
def test_an_impossible_header_is_refused_in_little_memory(tmp_path, header):
    path = write_edf(tmp_path / "a.edf", sfreq=8192, **header)
    tracemalloc.start()
    try:
        with pytest.raises(IctalError, match=r"a\.edf"):
            eeg.read(path)
        assert tracemalloc.get_traced_memory()[1] < 2**23
    finally:
        tracemalloc.stop()


def test_a_file_that_shrinks_while_in_use_is_named(tmp_path):
    recording = eeg.read(path := write_edf(tmp_path / "a.edf"))
    path.write_bytes(path.read_bytes()[:900])
    with pytest.raises(IctalError, match=r"a\.edf was moved or changed"):
        recording.data()
