import edfio
import numpy as np
import pytest

from ictal.features import extract


@pytest.fixture(scope="session")
def values():
    """One feature of one (channels, times) window, as (channels or pairs, values)."""

    def compute(name, x, sfreq=256.0, **params):
        frame = extract(np.atleast_2d(x)[None], sfreq, features=[name], params={name: params}, jobs=1)
        places = dict.fromkeys(column.split("__")[0] for column in frame)
        return frame.to_numpy().reshape(len(places), -1)

    return compute


@pytest.fixture(scope="session")
def simulate():
    """Channels of 1/f noise and a 10 Hz rhythm that share a delayed source."""

    def make(n_channels=3, n_times=1280, sfreq=256.0, seed=0):
        rng = np.random.default_rng(seed)
        spectra = np.fft.rfft(rng.normal(size=(n_channels + 1, n_times + 64)))
        noise = 200 * np.fft.irfft(spectra / np.arange(5, spectra.shape[1] + 5) ** 0.7, n_times + 64)
        source = noise[-1] + 5 * np.sin(2 * np.pi * 10 * np.arange(n_times + 64) / sfreq)
        return np.array([(noise[c] + np.roll(source, 7 * c))[:n_times] for c in range(n_channels)])

    return make


@pytest.fixture(scope="session", params=["simulated", "chbmit-ictal", "chbmit-preictal", "bonn"])
def eeg(request, simulate):
    """Three channels in microvolts, and their sampling rate."""
    if request.param == "simulated":
        return simulate(), 256.0
    data = request.getfixturevalue("data")
    if request.param == "bonn":
        files = ("A_Z/Z001.txt", "D_F/F001.txt", "E_S/S001.txt")
        return np.array([np.loadtxt(data / "bonn" / name)[:1301] for name in files]), 173.61
    name = "chb01_03_ictal.edf" if request.param == "chbmit-ictal" else "chb03_02_preictal10s.edf"
    signals = edfio.read_edf(data / "chbmit-23ch" / name).signals
    return np.array([signals[index].data[:1280] for index in (0, 1, 9)]), 256.0
