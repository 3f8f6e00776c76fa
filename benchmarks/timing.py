"""What the benchmark scripts share: the data folder, a stopwatch and Markdown tables."""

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


def print_table(header, rows):
    for row in chain([header, ["---"] * len(header)], rows):
        print("| " + " | ".join(str(cell) for cell in row) + " |", flush=True)
    print()
