"""The recordings or samples of a study, with what is known about each."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from ictal.cohorts.cells import find_column
from ictal.eeg import Recording
from ictal.findings import Finding

Seizures = tuple[tuple[float, float], ...]


@dataclass(frozen=True, eq=False)
class Cohort:
    """One row of ``table`` for each readable recording, or for each sample if ``recordings`` is None.

    ``recordings``, ``seizures``, ``doubtful`` and ``lines`` (the row's number in the user's file) are aligned
    with the rows. A recording's seizures are None if it was not annotated, and empty if it has none. Its
    ``doubtful`` spans may or may not be seizures, and belong to neither class. ``anonymous`` cohorts have no
    patient ids; in ``presegmented`` ones each file is one sample. ``notes`` has each distinct text, its reading and
    its count. It can hold names, and is for the screen only.
    """

    source: str
    layout: str
    table: pd.DataFrame = field(repr=False)
    recordings: tuple[Recording, ...] | None = field(default=None, repr=False)
    seizures: tuple[Seizures | None, ...] | None = field(default=None, repr=False)
    findings: tuple[Finding, ...] = ()
    lines: tuple[int, ...] = field(default=(), repr=False)
    anonymous: bool = False
    presegmented: bool = False
    targets: tuple[str, ...] = ()  # the columns that a study predicts, once it has settled them
    doubtful: tuple[Seizures, ...] | None = field(default=None, repr=False)
    notes: tuple[tuple[str, str, int], ...] = field(default=(), repr=False)

    def __post_init__(self) -> None:
        if self.recordings is not None and self.doubtful is None:
            object.__setattr__(self, "doubtful", ((),) * len(self.recordings))

    def take(self, rows: Iterable[Any]) -> Self:
        """The cohort of these rows, given as positions or as a boolean mask."""
        chosen = np.asarray(list(rows))
        positions = (np.flatnonzero(chosen) if chosen.dtype == bool else chosen.astype(int)).tolist()

        def pick(items: Any) -> Any:
            return items and tuple(items[row] for row in positions)

        return replace(
            self,
            table=self.table.iloc[positions].reset_index(drop=True),
            recordings=pick(self.recordings),
            seizures=pick(self.seizures),
            doubtful=pick(self.doubtful),
            lines=pick(self.lines),
        )

    @property
    def tested(self) -> np.ndarray:
        """Which rows belong to a given test set."""
        return self.table.reindex(columns=["split"])["split"].eq("test").to_numpy(bool, na_value=False)

    @property
    def of_series(self) -> bool:
        """Whether features over time stand in the recordings' place."""
        return bool(self.recordings) and not any(recording.waveforms for recording in self.recordings or ())

    def column(self, name: str) -> str | None:
        """The table's own spelling of a column's name, whatever the letter case and spaces."""
        return find_column(self.table, name)

    def noting(self, *findings: Finding) -> Self:
        return replace(self, findings=(*self.findings, *findings))
