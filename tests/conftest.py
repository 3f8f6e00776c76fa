import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of public recordings and tables, which is not part of the repository."""
    folder = Path(os.environ.get("ICTAL_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip(f"the public data sets are not in {folder}; set ICTAL_DATA")
    return folder


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ICTAL_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def no_charts(monkeypatch):
    """For tests that look at no chart. Drawing takes most of a small study's time; a module's fixtures still draw."""
    monkeypatch.setattr("ictal.report.charts.image", lambda *_, **__: "")


@pytest.fixture(scope="module")
def one_core():
    from ictal.parallel import resources

    with resources(1):
        yield


@pytest.fixture(scope="session")
def make_table():
    """A seeded table of samples: one label per patient, a fingerprint each, and ``effect`` in column x0."""

    def make(patients=20, rows=5, effect=2.0, fingerprint=1.0, classes=("healthy", "ill"), seed=0, columns=4):
        rng = np.random.default_rng(seed)
        patient = np.repeat(np.arange(patients), rows)
        y = patient % len(classes)
        x = rng.normal(size=(len(y), columns)) + fingerprint * rng.normal(size=(patients, columns))[patient]
        x[:, 0] += effect * y
        table = pd.DataFrame(x, columns=[f"x{index}" for index in range(columns)])
        return table.assign(patient=[f"p{index:03d}" for index in patient], label=np.array(classes)[y])

    return make


@pytest.fixture(scope="session")
def make_samples(make_table):
    """The same table as Samples."""
    from ictal.evaluation.samples import Samples

    def make(table=None, **options):
        table = make_table(**options) if table is None else table
        order = np.arange(len(table))
        info = table.filter(["patient", "label", "split", "site"]).assign(
            fault="",
            row=order,
            sample=order,
            twin=order,
            unit=table["patient"],
            recording=None,
            start=np.nan,
            train=True,
        )
        return Samples(table.filter(like="x"), info, tuple(sorted(table["label"].dropna().unique())))

    return make


@pytest.fixture(scope="session")
def command():
    """Run ``ictal`` in a new process, as a user would."""

    def run(*arguments, code=0, **options):
        done = subprocess.run(
            [sys.executable, "-m", "ictal", *map(str, arguments)], capture_output=True, text=True, **options
        )
        assert done.returncode == code, done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def eeg_cohort(tmp_path_factory):
    """A small simulated cohort of EDF files with a strong effect."""
    from ictal.cohorts.simulate.recordings import simulate_recordings

    channels = ("Fp1", "Fp2", "T7", "T8", "O1", "O2")
    return simulate_recordings(tmp_path_factory.mktemp("eeg"), patients=12, seconds=20, effect=4, channels=channels)


@pytest.fixture(scope="session")
def make_site(tmp_path_factory):
    """A factory of small screening cohorts with a strong effect, as tables with absolute paths."""
    from ictal.cohorts.simulate.recordings import simulate_recordings

    def make(**options):
        channels = ("F7", "F8", "T7", "T8", "P7", "P8", "O1", "O2")
        defaults = {"patients": 16, "seconds": 10, "effect": 6, "channels": channels}
        path = simulate_recordings(tmp_path_factory.mktemp("site"), **defaults | options)
        table = pd.read_csv(path)
        return table.assign(path=[str(path.parent / name) for name in table["path"]])

    return make


@pytest.fixture(scope="session")
def descriptions(tmp_path_factory):
    """The table of a small simulated cohort of seizure descriptions, with a strong effect."""
    from ictal.cohorts.simulate.descriptions import simulate_descriptions

    return simulate_descriptions(tmp_path_factory.mktemp("descriptions"), patients=40, effect=3)


@pytest.fixture
def localize(tmp_path):
    """A quick study of descriptions."""
    import ictal

    def run(data, **options):
        quick = {"label": "region", "language": "it", "folds": 3, "repeats": 1, "jobs": 1}
        return ictal.study("localize", data, out=tmp_path / f"run{len(list(tmp_path.iterdir()))}", **quick | options)

    return run
