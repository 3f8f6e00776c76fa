from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter

from ictal.eeg import Preparation, Recording
from ictal.eeg.cleanest import cleanest

CHANNELS = ("C3", "C4", "O1")


@dataclass
class Held:
    signal: np.ndarray

    def read(self, first, last, rows):
        return self.signal[list(rows), first:last]


def background(seconds, sfreq=128):
    return lfilter([5], [1, -0.95], np.random.default_rng(0).normal(size=(3, round(seconds * sfreq))))


def choose(signal, sfreq=128, segments=None, channels=CHANNELS, **options):
    segments = segments or ((0.0, signal.shape[1] / sfreq),)
    recording = Recording(Path("a.edf"), sfreq, CHANNELS, segments, Held(signal))
    return cleanest(recording, Preparation(channels=channels, sfreq=sfreq, montage="average"), 60, **options)


ARTEFACTS = {
    "flat": lambda x: 0 * x,
    "gap": lambda x: np.nan * x,
    "swing": lambda x: x + np.linspace(0, 600, len(x)),
    "muscle": lambda x: x + 30 * np.sin(2 * np.pi * 35 * np.arange(len(x)) / 128),
}


@given(st.sampled_from(list(ARTEFACTS)), st.integers(0, 140))
def test_the_only_clean_minute_is_found(kind, start):
    signal = background(200) + 4000
    for second in [*range(start - 1, -1, -20), *range(start + 60, 200, 20)]:
        part = signal[1, second * 128 : (second + 1) * 128]
        part[:] = ARTEFACTS[kind](part)
    excerpt = choose(signal)
    assert (excerpt.start_s, excerpt.end_s, excerpt.artefact_s) == (start, start + 60, 0)


def test_mains_hum_does_not_hide_muscle():
    signal = background(70) + 100 * np.sin(2 * np.pi * 50 * np.arange(70 * 128) / 128)
    signal[0, 9 * 128 : 10 * 128] = ARTEFACTS["muscle"](signal[0, 9 * 128 : 10 * 128])
    assert choose(signal).start_s == 10
    assert choose(signal, within=(5, 25)).artefact_s == 1


def test_a_seizure_and_its_aftermath_are_avoided_even_at_the_price_of_an_artefact():
    signal = background(730)
    signal[:, 700 * 128 : 701 * 128] *= 20
    excerpt = choose(signal, seizures=[(50, 70)])
    assert (excerpt.start_s, excerpt.artefact_s, excerpt.near_seizure_s) == (670, 1, 0)


def test_unused_and_always_flat_channels_do_not_count():
    signal = background(60)
    signal[2, :1280] *= 50
    signal[0] = 0
    assert choose(signal).artefact_s == 10
    assert choose(signal, channels=CHANNELS[:2]).artefact_s == 0
    assert choose(0 * signal).artefact_s == 60


@pytest.mark.parametrize(("second", "expected"), [(160.5, (100, 160)), (145.5, (100, 145.5))])
def test_no_excerpt_crosses_a_gap(second, expected):
    excerpt = choose(background(second - 70, 173.61), 173.61, ((0.0, 30.0), (100.0, second)))
    assert (excerpt.start_s, excerpt.end_s) == expected
