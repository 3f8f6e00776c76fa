"""The audit's time on one thread, on a real cohort and on simulated ones of two sizes. Reading is not counted."""

import tempfile
from functools import partial
from pathlib import Path

import edfio
import numpy as np
import pandas as pd
from timing import data_folder, print_table, timed

from ictal.checks import Roles, audit_cohort, without_leaks
from ictal.cohorts import read_cohort
from ictal.parallel import resources
from ictal.settings.reading import ReadingSettings

RNG = np.random.default_rng(0)


def people(count, each):
    patient = np.arange(count) // each
    facts = {"patient": patient, "label": patient % 2, "site": RNG.choice(list("abcde"), count)[patient]}
    return pd.DataFrame(facts).astype(str)


def table(rows):
    return people(rows, 20).join(pd.DataFrame(RNG.normal(size=(rows, 200)).astype(np.float32)).add_prefix("x"))


def recordings(count, folder):
    for number in range(count):
        signals = RNG.normal(0, 20, (4, 30 * 256))
        channels = zip(("C3", "C4", "O1", "O2"), signals, strict=True)
        edf = edfio.Edf([edfio.EdfSignal(x, 256, label=name, physical_dimension="uV") for name, x in channels])
        edf.write(folder / f"{number}.edf")
    return people(count, 1).assign(path=[str(folder / f"{number}.edf") for number in range(count)])


def audit(cohort):
    roles = Roles(("label",))
    return audit_cohort(without_leaks(cohort, roles), roles)


def main(folder):
    files = recordings(3000, folder)
    sources = {
        "Guinea-Bissau: 97 recordings of 5 min, 14 channels": data_folder() / "guinea-bissau",
        **{f"{count:,} simulated recordings of 30 s, 4 channels": files[:count] for count in (300, 3000)},
        **{f"{rows:,} simulated rows of 200 features": table(rows) for rows in (10_000, 100_000)},
    }
    audit(read_cohort(files[:10], ReadingSettings()))  # compile and import
    seconds = {
        name: timed(partial(audit, read_cohort(source, ReadingSettings())))[0] for name, source in sources.items()
    }
    print_table(["Cohort", "Seconds"], [[name, f"{value:.2f}"] for name, value in seconds.items()])


if __name__ == "__main__":
    with resources(1), tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
