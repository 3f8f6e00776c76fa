import pandas as pd
import pytest

from ictal.cohorts.simulate.recordings import simulate_recordings
from ictal.parallel import resources

CHANNELS = ("F7", "F8", "T7", "T8", "P7", "P8", "O1", "O2")


@pytest.fixture(autouse=True)
def one_core():
    with resources(1):
        yield


@pytest.fixture(scope="session")
def simulate(tmp_path_factory):
    """A factory of small cohorts with a strong effect, as tables with absolute paths."""

    def make(**options):
        defaults = {"patients": 16, "seconds": 10, "effect": 6, "channels": CHANNELS}
        path = simulate_recordings(tmp_path_factory.mktemp("site"), **defaults | options)
        table = pd.read_csv(path)
        return table.assign(path=[str(path.parent / name) for name in table["path"]])

    return make
