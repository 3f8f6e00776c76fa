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
            row=order, sample=order, twin=order, unit=table["patient"], recording=None, start=np.nan, train=True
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
