"""Interrupted studies, the cache and clusters: all must give the numbers of a plain serial run."""

import errno
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import ictal
from ictal import IctalError
from ictal.evaluation import predictions
from ictal.inputs.windows import WindowFeatures

pytestmark = pytest.mark.usefixtures("no_charts")

OPTIONS = {"models": "extra_trees", "repeats": 2, "folds": 3, "jobs": 1}
FITS = 6 + 3 + 6  # the honest split, the random one, and the shortcut


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ICTAL_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="module")
def expected(eeg_cohort, tmp_path_factory):
    return numbers(ictal.study("classify", eeg_cohort, out=tmp_path_factory.mktemp("serial"), **OPTIONS))


@pytest.fixture
def calls(monkeypatch):
    """Counts extractions and fits."""
    counts = {"_extract": 0, "fit": 0}

    def counting(name, function):
        def wrapper(*arguments):
            counts[name] += 1
            return function(*arguments)

        return wrapper

    for owner, name in ((WindowFeatures, "_extract"), (predictions, "fit")):
        monkeypatch.setattr(owner, name, counting(name, getattr(owner, name)))
    return counts


def numbers(run):
    return (run.folder / "predictions.csv").read_bytes(), run.results["scores"]


def wait_for(condition):
    deadline = time.monotonic() + 180
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


def test_a_killed_study_redoes_only_unfinished_work(eeg_cohort, tmp_path, cache, expected, calls):
    (tmp_path / "my.toml").write_text("".join(f"{name} = {value!r}\n" for name, value in OPTIONS.items()))
    arguments = ["study", "classify", eeg_cohort, "-o", tmp_path / "run", "--config", tmp_path / "my.toml"]
    with subprocess.Popen([sys.executable, "-m", "ictal", *arguments]) as process:
        wait_for(lambda: list(cache.rglob("1.pickle")))
        process.kill()
    finished = len(list(cache.rglob("[0-9].pickle")))
    with pytest.raises(IctalError, match="not a finished run"):
        ictal.load(tmp_path / "run")
    assert numbers(ictal.study("classify", eeg_cohort, out=tmp_path / "run", **OPTIONS)) == expected
    assert calls == {"_extract": 0, "fit": FITS - finished}
    assert not list(cache.rglob("*.pickle"))


def test_a_full_disk_leaves_no_finished_run_and_loses_no_work(eeg_cohort, tmp_path, expected, calls):
    replace = Path.replace

    def full(path, target):
        if Path(target) == tmp_path / "run" / "report.html":
            raise OSError(errno.ENOSPC, "No space left on device")
        return replace(path, target)

    with pytest.MonkeyPatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(Path, "replace", full)
        ictal.study("classify", eeg_cohort, out=tmp_path / "run", **OPTIONS)
    assert not (tmp_path / "run" / "results.json").exists()
    assert numbers(ictal.study("classify", eeg_cohort, out=tmp_path / "run", **OPTIONS)) == expected
    assert calls == {"_extract": 12, "fit": FITS}


def test_the_cache_is_shared_but_never_stale(eeg_cohort, tmp_path, cache, calls):
    data = shutil.copytree(eeg_cohort.parent, tmp_path / "data")

    def extractions(**options):
        calls["_extract"] = 0
        ictal.study(
            "classify", data, out=tmp_path / "run", overwrite=True, **OPTIONS | {"models": "naive_bayes"} | options
        )
        return calls["_extract"]

    assert (extractions(), extractions(seed=1), extractions(highpass_hz=1)) == (12, 0, 12)
    file = data / "eeg" / "sim001.edf"
    before = file.stat()
    file.write_bytes(file.read_bytes()[:-2] + b"\x01\x02")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert extractions() == 1
    for entry in cache.rglob("*.npz"):
        entry.write_bytes(entry.read_bytes()[:500])
    assert extractions() == 12


def test_two_studies_share_a_private_cache_that_clears_nothing_else(eeg_cohort, tmp_path, cache, command):
    def study(name):
        command("study", "classify", eeg_cohort, "-o", tmp_path / name, "--models", "naive_bayes")
        return numbers(ictal.load(tmp_path / name))

    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(study, "ab")
    assert first == second
    assert not any(path.stat().st_mode & 0o077 for path in (cache, *cache.rglob("*")))
    (cache / "mine.txt").write_text("keep")
    assert ictal.cache().size_bytes > 0
    assert command("cache", "--clear").stdout.strip() == str(cache)
    assert [path.name for path in cache.iterdir()] == ["mine.txt"]


def test_a_cluster_that_loses_a_worker_gives_the_serial_numbers(eeg_cohort, tmp_path, cache, expected):
    def dask(*arguments):
        with (tmp_path / f"{len(processes)}.log").open("w") as log:
            command = [sys.executable, "-m", "dask", *arguments, "--host", "127.0.0.1", "--no-dashboard"]
            processes.append(subprocess.Popen([*command, "--dashboard-address", "127.0.0.1:0"], stderr=log))

    def logged(index, pattern):
        return re.findall(pattern, (tmp_path / f"{index}.log").read_text())

    processes = []
    try:
        dask("scheduler", "--port", "0")
        address = wait_for(lambda: logged(0, r"Scheduler at: +(\S+)"))[0]
        for _ in range(2):
            dask("worker", address, "--nthreads", "1", "--no-nanny")
        wait_for(lambda: logged(1, "Registered to") and logged(2, "Registered to"))
        (tmp_path / "my.toml").write_text("models = 'extra_trees'\nrepeats = 2\nfolds = 3\n")
        arguments = ["classify", eeg_cohort, "-o", tmp_path / "run", "--config", tmp_path / "my.toml"]
        # The study has a cache of its own, so features in the workers' cache were computed by the workers.
        environment = os.environ | {"ICTAL_CACHE": str(tmp_path / "client")}
        study = subprocess.Popen(
            [sys.executable, "-m", "ictal", "study", *arguments, "--cluster", address], env=environment
        )
        processes.append(study)
        wait_for(lambda: list((tmp_path / "client").rglob("0.pickle")) or study.poll() is not None)
        processes[1].send_signal(signal.SIGKILL)
        assert study.wait(180) == 0
        assert logged(0, "Remove client") and logged(0, r"Remove worker")
    finally:
        for process in processes:
            process.kill()
            process.wait()
    assert numbers(ictal.load(tmp_path / "run")) == expected
