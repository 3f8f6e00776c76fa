"""Every command and its Python twin, on a simulated input and on one ten times its size.

    python benchmarks/commands.py [WORD ...]    only the rows whose name holds one of the words

The command's time is a whole new process. The twin's is a call in a process that has made such a call before.
Each study starts with an empty feature cache.
"""

import contextlib
import io
import os
import sys
import tempfile
from functools import cache
from pathlib import Path

from timing import print_table, run_command, timed

import ictal
from ictal.cohorts.simulate import descriptions, outcomes, recordings, timelines

SEED = 2027
CHANNELS = ("F7", "F8", "T7", "C3", "C4", "T8", "P7", "P8")
SCRATCH = tempfile.TemporaryDirectory()
ROOT = Path(SCRATCH.name)
INPUTS = {
    "routine": (
        "{} recordings of 1 min, 19 channels",
        20,
        lambda folder, n: recordings.simulate_recordings(folder, patients=n, seed=SEED),
    ),
    "monitoring": (
        "4 patients × {} h, 8 channels",
        1,
        lambda folder, n: timelines.simulate_timelines(
            folder, patients=4, hours=n, seizures=2 * n, channels=CHANNELS, seed=SEED
        ),
    ),
    "nights": (
        "{} patients × 8 h, 4 channels",
        3,
        lambda folder, n: timelines.simulate_timelines(
            folder, patients=n, hours=8, seizures=2, preictal=1, sfreq=64, channels=CHANNELS[2:6], seed=SEED
        ),
    ),
    "surgery": (
        "{} patients, wake and sleep, 19 channels",
        20,
        lambda folder, n: outcomes.simulate_outcomes(folder, free=n // 2, not_free=n // 2, seed=SEED),
    ),
    "texts": (
        "descriptions of {} patients",
        100,
        lambda folder, n: descriptions.simulate_descriptions(folder, n, 1, SEED),
    ),
}
STUDIES = {
    "classify": "routine",
    "screen": "routine",
    "forecast": "nights",
    "detect": "monitoring",
    "outcome": "surgery",
    "localize": "texts",
}


@cache
def simulated(kind, factor):
    _, size, simulate = INPUTS[kind]
    return simulate(ROOT / f"{kind}-{factor}", size * factor).parent


def options(task):
    return {"label": "region", "language": "it"} if task == "localize" else {}


def study(task, data):
    out = ROOT / f"{task}-{data.name}"
    flags = [part for name, value in options(task).items() for part in (f"--{name}", value)]
    command = ["study", task, data, "-o", out, "--overwrite", *flags]
    return command, lambda: ictal.study(task, data, out=out, overwrite=True, **options(task))


def predict(task, data):
    run, out = ROOT / f"{task}-{STUDIES[task]}-1", ROOT / "predicted.csv"
    if not run.exists():
        study(task, simulated(STUDIES[task], 1))[1]()
    return ["predict", run, data, "-o", out, "--overwrite"], lambda: ictal.load(run).predict(data, out, overwrite=True)


def cases():
    out = ROOT / "features.parquet"
    yield "inspect", "routine", lambda data: (["inspect", data], lambda: ictal.inspect(data))
    yield "audit", "routine", lambda data: (["audit", data], lambda: ictal.audit(data))
    yield "score", "monitoring", lambda data: (["score", data, data], lambda: ictal.score(data, data))
    yield (
        "features",
        "monitoring",
        lambda data: (
            ["features", data, "-o", out, "--overwrite"],
            lambda: ictal.export_features(data, out, overwrite=True),
        ),
    )
    for task, kind in STUDIES.items():
        yield f"study {task}", kind, lambda data, task=task: study(task, data)
        yield f"predict ({task})", kind, lambda data, task=task: predict(task, data)


def run_afresh(arguments):
    ictal.cache(clear=True)
    return run_command(*arguments)


def run_twin(twin):
    ictal.cache(clear=True)
    return timed(twin)[0]


def rows():
    for name, kind, make in cases():
        if sys.argv[1:] and not any(word in name for word in sys.argv[1:]):
            continue
        with contextlib.redirect_stderr(io.StringIO()):
            both = [make(simulated(kind, factor)) for factor in (1, 10)]
            run_twin(both[0][1])
            twins = [run_twin(twin) for _, twin in both]
        (small, _, _), (large, _, peak) = (run_afresh(arguments) for arguments, _ in both)
        described = INPUTS[kind][0].format(INPUTS[kind][1])
        yield (
            f"`{name}`",
            described,
            *(f"{s:.2f}" if s < 1 else f"{s:.1f}" for s in (small, large, *twins)),
            f"{peak:.0f}",
        )


if __name__ == "__main__":
    os.environ["ICTAL_CACHE"] = str(ROOT / "cache")
    print(f"`ictal --help`: {min(run_command('--help')[0] for _ in range(5)):.2f} s\n")
    print_table(["", "Small input", "Command, s", "at 10×", "Python, s", "at 10×", "Peak MiB at 10×"], rows())
    SCRATCH.cleanup()
