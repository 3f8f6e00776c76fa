"""What the benchmark scripts share: the data folder, a stopwatch and Markdown tables."""

import subprocess
import sys
import time
from itertools import chain
from pathlib import Path


def data_folder():
    """The public data sets: the script's first argument, else ``../shared/data``."""
    given = [argument for argument in sys.argv[1:] if Path(argument).is_dir()]
    folder = Path(given[0]) if given else Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        sys.exit(f"{folder} does not exist. Give the folder of public data sets as the first argument.")
    return folder


def timed(function):
    """Call ``function`` once; return its seconds and its result."""
    start = time.perf_counter()
    result = function()
    return time.perf_counter() - start, result


def best_of(function, repeats=3):
    """The shortest of several calls, in seconds."""
    return min(timed(function)[0] for _ in range(repeats))


def run_command(*arguments):
    """The seconds by the clock, the processor seconds and the peak MiB of an ``ictal`` command."""
    # Through a small parent, since a child's peak starts at the size of the process that forked it.
    probe = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True, capture_output=True);"
        "used = resource.getrusage(resource.RUSAGE_CHILDREN);"
        "print(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)"
    )
    command = [sys.executable, "-c", probe, sys.executable, "-m", "ictal", *map(str, arguments)]
    return [float(number) for number in subprocess.check_output(command).split()]


def print_table(header, rows):
    for row in chain([header, ["---"] * len(header)], rows):
        print("| " + " | ".join(str(cell) for cell in row) + " |", flush=True)
    print()
