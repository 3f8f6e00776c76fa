import pandas as pd
import pytest

import ictal
from ictal.cohorts.simulate.descriptions import simulate_descriptions


@pytest.fixture(scope="session")
def simulated(tmp_path_factory):
    return simulate_descriptions(tmp_path_factory.mktemp("simulated"), patients=40, effect=3)


@pytest.fixture
def table(simulated):
    return pd.read_csv(simulated)


@pytest.fixture
def study(tmp_path, monkeypatch):
    """A quick study, which draws no report."""
    monkeypatch.setattr("ictal.report.write_report", lambda folder: (folder / "report.html").touch())

    def run(data, **options):
        quick = {"label": "region", "language": "it", "folds": 3, "repeats": 1, "jobs": 1}
        return ictal.study("localize", data, out=tmp_path / f"run{len(list(tmp_path.iterdir()))}", **quick | options)

    return run
