"""What the readers of corpus layouts share."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from ictal.cohorts.cohort import Cohort
from ictal.cohorts.files import assemble
from ictal.evaluation.spans import DAY_S
from ictal.settings.reading import ReadingSettings

EPOCH = pd.Timestamp("2000-01-01")  # day one of a timeline for which a corpus gives only clock times


def from_rows(layout: str, folder: Path, rows: Iterable[dict[str, Any]], settings: ReadingSettings) -> Cohort:
    table = pd.DataFrame(rows).dropna(axis=1, how="all")
    return assemble(str(folder), layout, folder, table.set_axis(range(1, len(table) + 1)), settings)


def clock_s(moment: pd.Timestamp) -> float:
    """Seconds since midnight."""
    return float((moment - moment.normalize()).total_seconds())


def next_time(clock: float, after_s: float) -> float:
    """The first time, in seconds from day one and from ``after_s`` on, at which the clock reads ``clock``."""
    return after_s + (clock - after_s) % DAY_S


def unless_shared(starts: pd.Series, patients: Any) -> pd.Series:
    """Two recordings of a patient cannot begin together: such starts were made up, and count as unknown."""
    return starts.mask(pd.DataFrame({"start": starts, "patient": patients}).duplicated(keep=False))
