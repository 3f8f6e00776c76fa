from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ictal.cohorts import Cohort
from ictal.eeg import Preparation, Recording
from ictal.inputs.signals import PreparedSignals
from ictal.runs.cache import Cache

PLAIN = Preparation(channels=("C3", "C4"), sfreq=100)


@dataclass
class Held:
    values: np.ndarray

    def read(self, first, last, rows):
        return self.values[rows, first:last]

    def fingerprint(self):
        return str(hash(self.values.tobytes()))


def clock(*segments):
    """A recording whose value in microvolts is a quarter of its time in seconds, with a rhythm between them."""
    times = np.concatenate([np.arange(100 * start, 100 * end) / 100 for start, end in segments])
    values = times / 4 + 20 * np.sin(2 * np.pi * 7 * times) * np.sin(np.pi * times) ** 2  # a ramp alone is flat
    return Recording(Path("a.edf"), 100.0, PLAIN.channels, segments, Held(np.stack([values, -values])))


def encoded(input, folder, *recordings):
    table = pd.DataFrame({"path": [f"{row}.edf" for row in range(len(recordings))]})
    return input.encode(Cohort("", "", table, recordings), Cache(folder))


def seconds_held(signal):
    return [(40 * signal.read(first, count)[[0, -1], 0]).round().tolist() for first, count in signal.stretches]


@pytest.mark.parametrize(
    ("segments", "kept"),
    [
        ([(0, 1500)], [[60, 1260]]),
        ([(0, 300)], [[60, 240]]),
        ([(0, 100)], [[20, 80]]),
        ([(0, 20)], [[0, 20]]),
        ([(0, 50), (100, 200), (500, 600)], [[110, 200], [500, 540]]),
    ],
)
def test_the_papers_trimming_spares_short_recordings(tmp_path, segments, kept):
    samples = encoded(PreparedSignals(preparation=PLAIN, trim_s=60, most_s=1200), tmp_path, clock(*segments))
    assert seconds_held(samples.x["signal"][0]) == kept


def test_gaps_and_holes_end_a_stretch_and_minutes_keep_the_files_clock(tmp_path):
    recording, input = clock((0, 120), (1000, 1100)), PreparedSignals(preparation=PLAIN)
    recording.source.values[1, 16000:17000] = np.nan
    samples = encoded(input, tmp_path, recording)
    assert seconds_held(samples.x["signal"][0]) == [[0, 120], [1000, 1040], [1050, 1100]]
    assert [finding.code for finding in samples.findings] == ["poor_quality"]
    x, times = input.minutes(recording, Cache(tmp_path))
    assert times.tolist() == [[0, 60], [60, 120], [1000, 1040], [1050, 1100]]
    assert [seconds_held(signal)[0] for signal in x["signal"]] == times.tolist()


def test_short_and_clipped_recordings_are_kept_and_counted(tmp_path):
    samples = encoded(PreparedSignals(preparation=PLAIN), tmp_path, clock((0, 90)), clock((0, 3)), clock((4000, 4090)))
    short, clipped = samples.findings
    assert len(samples) == 3
    assert (short.code, clipped.code) == ("short_recordings", "clipped_signal")
    assert "(1.edf)" in short.message
    assert "(2.edf)" in clipped.message
    np.testing.assert_allclose(samples.x["signal"][2].read(0, 1), [[80, -80]])


def test_a_cache_file_that_was_cut_short_is_made_again(tmp_path):
    input = PreparedSignals(preparation=PLAIN)
    encoded(input, tmp_path, clock((0, 90))).x["signal"][0].path.write_bytes(b"\0" * 400)
    assert seconds_held(encoded(input, tmp_path, clock((0, 90))).x["signal"][0]) == [[0, 90]]
