"""The numbers behind the page and the overview."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ictal
from ictal import eeg
from ictal.api.viewing import Viewing
from ictal.eeg.sources import InMemory
from ictal.eeg.traces import Filters, outline
from ictal.eeg.trends import HZ, Trends
from tests.edf_files import TEN_TWENTY, noise, write_edf


def page(viewing, montage="As recorded", start_s=0, length_s=4, columns=512, **asked):
    content = viewing.page(dict(montage=montage, start_s=start_s, length_s=length_s, columns=columns, **asked))
    return np.frombuffer(content, "<f4").reshape(-1, columns, 2)


def between_samples(signal):
    """The outline of a line that has one sample at the edge of each column."""
    return np.sort(np.stack([signal[..., :-1], signal[..., 1:]], axis=-1))


def test_the_bipolar_and_average_traces_equal_the_readers(tmp_path):
    viewing = Viewing(write_edf(tmp_path / "a.edf", TEN_TWENTY, noise(19, 30)))
    recording, filters = viewing.recording, {"highpass_hz": 0.5, "lowpass_hz": 35}
    assert next(iter(viewing.montages)) == "Longitudinal"
    first, second = recording.data(10, 14 + 1 / 128, ["Fp1", "F7"])
    assert page(viewing, "Longitudinal", 10)[0] == pytest.approx(between_samples(first - second), abs=1e-3)
    for name, montage in (("Longitudinal", "bipolar"), ("Average", "average")):
        channels = tuple(trace.name for trace in viewing.montages[name])
        preparation = eeg.Preparation(channels=channels, sfreq=128, montage=montage, butterworth_order=2, **filters)
        expected = between_samples(eeg.prepared(recording, preparation, 10, 14 + 1 / 128))
        np.testing.assert_allclose(page(viewing, name, 10, first=2, count=5, **filters), expected[2:7], atol=1e-3)


@given(st.integers(0, 2999), st.integers(1, 4000), st.sampled_from([100, 173.61, 2048]), st.sampled_from([-1, 1]))
def test_a_spike_of_one_sample_keeps_its_height_and_place_at_any_zoom(tmp_path_factory, sample, columns, sfreq, sign):
    values = np.zeros((1, 3000))
    values[0, sample] = 500 * sign
    recording = eeg.Recording(tmp_path_factory.getbasetemp(), sfreq, ("C3",), ((0, 3000 / sfreq),), InMemory(values))
    drawn = sign * outline(recording, [{0: 1}], False, Filters(), np.linspace(0, 3000 / sfreq, columns + 1))[0]
    assert drawn.max() == pytest.approx(500, abs=0.01)
    assert abs(drawn.max(axis=1).argmax() - sample / 3000 * columns) <= 1 + 1e-6


def test_a_gap_is_empty_and_other_inputs_keep_their_own_rate_and_level(tmp_path):
    signals = [*noise(2), np.full(4, 97.0), np.repeat([0.0, 0.0, 0.0, 1.0], 256)]
    labels, units = ("C3", "C4", "SpO2", "ECG"), ["uV", "uV", "%", "mV"]
    viewing = Viewing(
        write_edf(tmp_path / "a.edf", labels, signals, [128, 128, 1, 256], units=units, times=[0, 1, 6, 7])
    )
    assert [(one.name, one.unit) for one in viewing.inputs] == [("ECG", "µV"), ("SpO2", "%")]
    drawn = page(viewing, length_s=10, columns=10, inputs=2)
    assert all(np.flatnonzero(np.isfinite(row).all(axis=1)).tolist() == [0, 1, 6, 7] for row in drawn)
    assert drawn[2, 7] == pytest.approx(1000, rel=1e-3)
    assert page(viewing, inputs=2, highpass_hz=0.3)[3, 0] == pytest.approx(97, rel=1e-3)


def test_256_depth_contacts_are_paired_along_their_shafts(tmp_path):
    labels = [f"{shaft}{number}" for shaft in (f"L{c}" for c in "ABCDEFGHIJKLMNOP") for number in range(1, 17)]
    viewing = Viewing(write_edf(tmp_path / "a.edf", labels, noise(256, 5)))
    traces = viewing.montages["Bipolar"]
    assert len(traces) == 240 and [trace.name for trace in traces[14:16]] == ["LA15-LA16", "LB1-LB2"]
    first, second = viewing.recording.data(0, 4 + 1 / 128, ["LP15", "LP16"])
    assert page(viewing, "Bipolar")[-1] == pytest.approx(between_samples(first - second), abs=1e-3)
    assert page(viewing).shape == (256, 512, 2)


def test_every_format_gives_pages_and_an_overview(data):
    paths = [path for path in (data / "formats").rglob("*") if eeg.is_recording(path) and "Hypnogram" not in path.name]
    assert len({path.suffix.lower() for path in paths}) >= 7
    for path in [*paths, min((data / "bonn").rglob("Z001.txt"))]:
        viewing = Viewing(path)
        for montage in viewing.montages:
            drawn = page(viewing, montage, inputs=256, highpass_hz=0.5, lowpass_hz=70, notch_hz=50)
            assert np.isfinite(drawn).any(axis=(1, 2)).all(), path
        assert next(Trends(viewing.recording).columns()).spectra and viewing.review()["events"] == []


def test_the_overview_shows_a_rhythm_on_its_side_at_its_time_and_size_and_a_flat_lead(tmp_path):
    signals, times = noise(19, 120) / 30, np.arange(120 * 128) / 128
    signals[TEN_TWENTY.index("C3")] += 40 * np.sin(2 * np.pi * 6 * times) * ((times >= 30) & (times < 60))
    signals[TEN_TWENTY.index("O2"), 90 * 128 :] = 0
    trends = Trends(ictal.read(write_edf(tmp_path / "a.edf", TEN_TWENTY, signals)))
    columns = {column.number: column for column in trends.columns()}
    quiet, rhythm, flat = (columns[int(seconds / trends.column_s)] for seconds in (10, 45, 100))
    left = 10 ** (np.array(rhythm.spectra[0]) / 10)
    assert list(trends.sides) == ["left", "right"] and HZ[left.argmax()] == 6
    assert left.sum() / 2 == pytest.approx(40**2 / 2 * 2 / 8, rel=0.15)  # in two of the side's eight pairs
    assert rhythm.aeeg[0] == pytest.approx([80, 80], rel=0.1) and rhythm.aeeg[1][1] < 6
    assert rhythm.asymmetry > 0.95 and abs(quiet.asymmetry) < 0.3
    assert (quiet.bad, flat.bad, flat.faults) == (0, pytest.approx(1 / 19), "O2 flat")
