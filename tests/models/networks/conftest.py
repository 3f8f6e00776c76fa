import numpy as np
import pandas as pd
import pytest

from ictal.models.networks import Signal
from ictal.models.networks.signals import STEP_UV
from ictal.parallel import resources


@pytest.fixture(autouse=True)
def one_core():
    with resources(1):
        yield


@pytest.fixture(scope="session")
def cohort(tmp_path_factory):
    """A factory of (x, y): noise of 20 µV, with a 3 Hz rhythm on T7 in every second recording."""

    def make(count, seconds=8, channels=("F7", "T7", "P7"), rhythm_uv=60):
        folder, rng, n = tmp_path_factory.mktemp("signals"), np.random.default_rng(0), round(seconds * 100)
        y, signals = np.arange(count) % 2, []
        for row, label in enumerate(y):
            microvolts = 20 * rng.standard_normal((n, len(channels)))
            wave = np.sin(2 * np.pi * (0.03 * np.arange(n) + rng.random()))
            microvolts[:, channels.index("T7")] += label * rhythm_uv * wave
            np.rint(microvolts / STEP_UV).astype(np.int16).tofile(folder / str(row))
            signals.append(Signal(folder / str(row), channels, 100.0, ((0, n),)))
        return pd.DataFrame({"signal": signals}), y

    return make
