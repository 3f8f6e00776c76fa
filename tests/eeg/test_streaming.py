import subprocess
import sys
import tracemalloc
from dataclasses import dataclass
from pathlib import Path

import mne
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

from ictal import IctalError, eeg
from ictal.eeg import Preparation, filters
from tests.edf_files import TEN_TWENTY, noise, write_edf

USUAL = {"highpass_hz": 0.5, "lowpass_hz": 51.2, "notch_hz": "auto"}
DESIGNS = [USUAL, USUAL | {"causal": True}, USUAL | {"butterworth_order": 4}, {"lowpass_hz": 30}, {}]


@dataclass
class Memory:
    values: np.ndarray
    samples_read: int = 0

    def read(self, first, last, rows):
        self.samples_read += last - first
        return self.values[rows, first:last]


def held(values, sfreq=128, names=("C3", "C4")):
    return eeg.Recording(Path("a.edf"), sfreq, names[: len(values)], ((0, values.shape[1] / sfreq),), Memory(values))


def whole(recording, sfreq=128, **fields):
    preparation = Preparation(**{"channels": recording.ch_names, "sfreq": sfreq} | fields)
    return eeg.prepared(recording, preparation, *recording.segments[0])


def sines(frequencies, sfreq, seconds=150):
    return 50 * np.sin(2 * np.pi * np.c_[frequencies] * np.arange(round(seconds * sfreq)) / sfreq + 1)


@pytest.mark.parametrize("sfreq", [128, 256, 250, 173.61, 199.9873, 2048])
def test_the_pass_band_comes_through_unchanged_and_on_time_at_any_rate(sfreq):
    kept, removed = [0.6, 10, 47, 51.9], [0.001, 50, 49.8, 60, *([70, 85] if sfreq > 170 else [])]
    out = whole(held(sines(kept + removed, sfreq).sum(axis=0, keepdims=True), sfreq), **USUAL)[0]
    expected = sines(kept, 128).sum(axis=0)
    np.testing.assert_allclose(out[800:18_000], expected[800:18_000], atol=0.6)


@pytest.mark.parametrize("design", DESIGNS[:3])
def test_the_rate_of_a_file_leaves_no_trace(design):
    fine = noise(seconds=100, sfreq=1000)
    low, high = (whole(held(signal.resample(fine, 100 * hz, axis=1), hz), **design) for hz in (128, 500))
    assert (low - high)[:, 1500:-1500].std() < 0.005 * low.std()


def test_the_fir_filters_agree_with_mne_away_from_their_edges():
    values = sines([1, 7, 23, 38, 55], 128).sum(axis=0, keepdims=True) + 300
    expected = mne.filter.filter_data(values, 128, 0.5, 40, verbose="error")
    np.testing.assert_allclose(
        whole(held(values), highpass_hz=0.5, lowpass_hz=40)[:, 900:-900], expected[:, 900:-900], atol=0.5
    )


@pytest.mark.parametrize(("causal", "run"), [(False, signal.sosfiltfilt), (True, signal.sosfilt)])
@pytest.mark.parametrize("order", [1, 3, 8])
def test_butterworth_filters_agree_with_scipy(order, causal, run):
    values = noise(seconds=200)
    sections = [signal.butter(order, hz, kind, fs=128, output="sos") for hz, kind in ((1, "high"), (40, "low"))]
    out = whole(held(values), highpass_hz=1, lowpass_hz=40, butterworth_order=order, causal=causal)
    np.testing.assert_allclose(out[:, 2000:-2000], run(np.vstack(sections), values)[:, 2000:-2000], atol=1e-3)


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("sfreq", [128, 250, 173.61])
def test_blocks_give_the_same_as_one_piece(design, sfreq, monkeypatch):
    recording = held(noise(seconds=300, sfreq=sfreq), sfreq)
    in_blocks = whole(recording, **design)
    monkeypatch.setattr(filters, "_smooth", lambda least: 16 * least)
    monkeypatch.setattr(filters, "_plan", filters._plan.__wrapped__)
    np.testing.assert_allclose(in_blocks, whole(recording, **design), atol=0.02)


@given(st.lists(st.integers(0, 58), min_size=1, max_size=6), st.sampled_from(DESIGNS))
def test_a_window_is_the_same_whichever_others_are_asked_for(picks, design):
    recording, preparation = held(noise(seconds=150, sfreq=200), 200), Preparation(channels=["C4"], sfreq=128, **design)
    everything = eeg.prepared(recording, preparation, 0, 150)
    ((starts, windows),) = eeg.windows(recording, preparation, 5, np.array(picks) * 2.5)
    np.testing.assert_array_equal(windows, [everything[:, int(start * 128) :][:, :640] for start in starts])


def test_windows_read_only_what_they_need_in_bounded_memory():
    recording = held(np.broadcast_to(1.0, (2, 128 * 21_600)))
    preparation = Preparation(channels=["C3", "C4"], sfreq=128, **USUAL)
    list(eeg.windows(recording, preparation, 5, [10_000, 20_000]))
    assert recording.source.samples_read < 128 * 400
    tracemalloc.start()
    sizes = [len(chunk) for chunk, _ in eeg.windows(recording, preparation, 5, eeg.window_starts(recording, 5))]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (sum(sizes), max(sizes)) == (4320, 100)
    assert peak < 5 * 2**20  # the six hours' samples take 42 MiB


@pytest.mark.parametrize("design", DESIGNS[:3])
@pytest.mark.parametrize("seconds", [0.05, 2, 70])
def test_a_large_offset_leaves_no_trace_even_at_the_edges(design, seconds):
    values = noise(seconds=seconds)
    np.testing.assert_allclose(whole(held(values + 250_000), **design), whole(held(values), **design), atol=1e-3)


@pytest.mark.parametrize("design", DESIGNS[:3])
def test_a_flat_stretch_stays_exactly_flat(design):
    values = np.vstack([np.full(128 * 200, 4000.1), noise(1, 200)[0]])
    values[1, 128 * 20 : 128 * 150] = -77.7
    out = whole(held(values), **design)
    assert not out[0].any()
    assert not out[1, 128 * 35 : 128 * 135].any()


@pytest.mark.parametrize("sfreq", [128, 250, 512])
@pytest.mark.parametrize("design", [USUAL, USUAL | {"butterworth_order": 4}, {}])
def test_causal_filters_do_not_see_the_future(sfreq, design):
    quiet = noise(seconds=100, sfreq=sfreq)
    seizure = quiet + 1000 * (np.arange(100 * sfreq) >= 3 * sfreq) * noise(seconds=100, sfreq=sfreq, seed=1) / 30

    def leak(causal):
        before, after = (whole(held(values, sfreq), **design, causal=causal) for values in (quiet, seizure))
        return abs(after - before)[:, : 3 * 128].max()

    assert leak(causal=True) < 0.05
    assert leak(causal=False) > 10 or (sfreq, design) == (128, {})


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("sfreq", [128, 512])
def test_bad_samples_stay_nan_and_spread_no_further(design, sfreq):
    values = noise(seconds=100, sfreq=sfreq)
    clean = whole(held(values.copy(), sfreq), **design)
    values[0, [0, 30 * sfreq + 1, 60 * sfreq]] = np.nan, np.inf, -1e300
    out = whole(held(values, sfreq), **design)
    assert not np.isinf(out).any()
    assert np.flatnonzero(np.isnan(out[0])).tolist() == [0, 30 * 128 + (sfreq == 128), 60 * 128]
    np.testing.assert_array_equal(out[1], clean[1])
    np.testing.assert_allclose(out[0, 75 * 128 :], clean[0, 75 * 128 :], atol=1e-3)


def test_no_filter_or_window_crosses_a_gap(tmp_path):
    before, after = noise(seconds=12), noise(seconds=7, seed=1) + 900
    path = write_edf(tmp_path / "a.edf", signals=np.hstack([before, after]), times=[*range(12), *range(13, 20)])
    recording, preparation = eeg.read(path), Preparation(channels=["C3", "C4"], sfreq=128, **USUAL)
    ((starts, windows),) = eeg.windows(recording, preparation, 5, eeg.window_starts(recording, 5))
    assert starts.tolist() == [0, 5, 13]
    np.testing.assert_allclose(windows[1], whole(held(before), **USUAL)[:, 640:1280], atol=0.05)
    np.testing.assert_allclose(windows[2], whole(held(after), **USUAL)[:, :640], atol=0.05)
    with pytest.raises(IctalError, match="no unbroken signal from 10 to 15 s"):
        eeg.prepared(recording, preparation, 10, 15)


@given(st.integers(1, 3000), st.floats(0.02, 12), st.sampled_from([128, 173.61, 500]), st.sampled_from(DESIGNS))
def test_every_window_start_can_be_read(samples, window_s, sfreq, design):
    recording = held(noise(1, samples / sfreq, sfreq), sfreq)
    starts = eeg.window_starts(recording, window_s)
    assert len(starts) == int(samples / sfreq / window_s + 1e-6)
    for _, windows in eeg.windows(recording, Preparation(channels=["C3"], sfreq=128, **design), window_s, starts):
        assert windows.shape[1:] == (1, round(window_s * 128))
        assert np.isfinite(windows).all()


@pytest.mark.parametrize("montage", ["recorded", "average"])
def test_order_unit_and_extra_channels_change_nothing(tmp_path, montage):
    values, labels = noise(5), ["Fp1", "T3", "O2", "Cz", "ECG"]
    plain = eeg.read(write_edf(tmp_path / "a.bdf", labels[:3], values[:3]))
    other = write_edf(
        tmp_path / "b.bdf", [f"EEG {name.upper()}-Ref" for name in labels[::-1]], values[::-1] / 1e3, units="mV"
    )
    fields = USUAL | {"channels": ["Fp1", "T7", "O2"], "montage": montage}
    np.testing.assert_allclose(whole(eeg.read(other), **fields), whole(plain, **fields), atol=1e-3)


def test_channels_are_derived_from_any_montage_that_holds_them():
    fp1, f7, t7, cz = values = noise(4)
    files = [
        held(values, names=("Fp1", "F7", "T7", "Cz")),
        held(values[:3] - cz, names=("Fp1-Cz", "F7-Cz", "T7-Cz")),
        held(np.array([fp1 - f7, t7 - f7, t7 - cz]), names=("Fp1-F7", "T7-F7", "T7-Cz")),
    ]
    for recording in files:
        np.testing.assert_allclose(whole(recording, channels=["F7-T3", "Fp1-T7"]), [f7 - t7, fp1 - t7], atol=1e-4)
        average = whole(recording, channels=["Fp1", "F7", "T3", "Cz"], montage="average")
        np.testing.assert_allclose(average, values - values.mean(axis=0), atol=1e-4)


def test_a_missing_channel_is_named_with_its_other_name(tmp_path):
    recording = eeg.read(write_edf(tmp_path / "p07.edf", TEN_TWENTY[:4]))
    with pytest.raises(IctalError, match=r"p07\.edf has no channel P7 \(also known as T5\).*It has Fp1, Fp2"):
        eeg.check(recording, Preparation(channels=["Fp1", "P7"], sfreq=128))


def test_a_rate_too_low_for_the_pass_band_is_refused():
    preparation = Preparation(channels=["C3"], sfreq=256, lowpass_hz=102.4)
    assert eeg.can_supply(held(noise(), 250), preparation)
    with pytest.raises(IctalError, match=r"sampled at 200 Hz.*at least 228 Hz"):
        eeg.check(held(noise(), 200), preparation)


def test_reading_and_filtering_edf_needs_no_slow_import(tmp_path):
    script = (
        "import sys; from ictal import eeg; r = eeg.read(sys.argv[1]);"
        "eeg.prepared(r, eeg.Preparation(channels=r.ch_names, sfreq=100, highpass_hz=1), 0, 4);"
        "print([name for name in ('mne', 'scipy', 'pandas', 'numba') if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", script, write_edf(tmp_path / "a.edf")]).strip() == b"[]"
