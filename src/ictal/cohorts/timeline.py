"""Each patient's recordings and seizures on one clock."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from ictal.cohorts.cohort import Cohort, Seizures
from ictal.evaluation.spans import as_spans, united

CLOCK_SLACK_S = 60  # headers round their start times, so that consecutive files may seem to overlap
_APART_S = 30 * 86_400  # between files whose times are unknown, so that nothing carries from one to the next


@dataclass(frozen=True)
class Timeline:
    """Times are seconds from the first recording's start. ``offsets`` place the cohort's ``rows``, in order.

    ``problem`` says why the clock cannot be trusted, if so. The files then follow in the order listed, far apart.
    ``doubtful`` time belongs to neither class. It may overlap ``seizures``, which then win.
    """

    name: str
    rows: np.ndarray
    offsets: np.ndarray
    recorded: np.ndarray
    seizures: np.ndarray
    problem: str = ""
    doubtful: np.ndarray = field(default_factory=lambda: as_spans(()))


def timelines(cohort: Cohort) -> list[Timeline]:
    """One for each patient, by name. A recording of an unknown patient is a timeline of its own."""
    table = cohort.table.reindex(columns=["patient", "path"]).astype(object)
    names = table["patient"].where(table["patient"].notna(), table["path"])
    return [_timeline(cohort, str(name), rows) for name, rows in sorted(names.groupby(names).indices.items())]


def places(lines: list[Timeline]) -> tuple[np.ndarray, np.ndarray]:
    """For each row of the cohort, its timeline's position in ``lines`` and its offset there."""
    order = np.argsort(np.concatenate([line.rows for line in lines]))
    numbers = np.repeat(np.arange(len(lines)), [len(line.rows) for line in lines])
    return numbers[order], np.concatenate([line.offsets for line in lines])[order]


def with_seizures_of(whole: Cohort, kept: Cohort) -> Cohort:
    """``kept``, a part of ``whole``, with the seizures and doubtful spans of the recordings that it lacks.

    They still happened, and the time around them is not interictal. Each is handed to another recording of
    its patient, outside of which it then lies. Recordings are matched by the column ``path``.
    """
    if not (whole.seizures and whole.doubtful and kept.seizures and kept.doubtful):
        return kept
    if len(kept.table) == len(whole.table):
        return kept
    position = {path: row for row, path in enumerate(kept.table["path"])}
    new_row = [position.get(path) for path in whole.table["path"]]
    seizures, doubtful = list(kept.seizures), list(kept.doubtful)
    for line in timelines(whole):
        members = list(zip(line.rows, line.offsets.tolist(), strict=True))
        heirs = [(new, at) for row, at in members if (new := new_row[row]) is not None and seizures[new] is not None]
        if heirs and not line.problem:
            heir, origin = heirs[0]
            lost = [(row, at - origin) for row, at in members if new_row[row] is None]
            seizures[heir] = tuple(sorted([*(seizures[heir] or ()), *_moved(whole.seizures, lost)]))
            doubtful[heir] = tuple(sorted([*doubtful[heir], *_moved(whole.doubtful, lost)]))
    return replace(kept, seizures=tuple(seizures), doubtful=tuple(doubtful))


def _moved(spans: Sequence[Seizures | None], placed: list[tuple[int, float]]) -> list[tuple[float, float]]:
    """The spans of the rows in ``placed``, each later by its row's offset."""
    return [(start + offset, end + offset) for row, offset in placed for start, end in spans[row] or ()]


def _timeline(cohort: Cohort, name: str, rows: np.ndarray) -> Timeline:
    recordings, unknown = cohort.recordings or (), [None] * len(cohort.table)
    lengths = np.array([recordings[row].segments[-1][1] for row in rows])
    order, offsets, problem = _clock(cohort.table.iloc[rows], lengths)
    placed = list(zip(rows[order], offsets, strict=True))
    return Timeline(
        name,
        rows[order],
        offsets,
        united(np.concatenate([as_spans(recordings[row].segments) + offset for row, offset in placed])),
        united(_moved(cohort.seizures or unknown, placed)),
        problem,
        united(_moved(cohort.doubtful or unknown, placed)),
    )


def _clock(table: pd.DataFrame, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray, str]:
    """The files' order in time, their offsets in that order, and what is wrong with their start times."""
    paths, starts = table["path"].to_numpy(), table["start"]
    listed = np.arange(len(table)), np.cumsum(lengths + _APART_S) - lengths - _APART_S
    if len(table) == 1:
        return *listed, ""
    if starts.isna().any():
        return *listed, f"{paths[starts.isna().argmax()]} has no start date and time"
    offsets = (starts - starts.min()).dt.total_seconds().to_numpy()
    order = np.argsort(offsets, kind="stable")
    paths, offsets, lengths = paths[order], offsets[order], lengths[order]
    for later in range(1, len(order)):
        overlap = offsets[later - 1] + lengths[later - 1] - offsets[later]
        if overlap > min(CLOCK_SLACK_S, lengths[later - 1] / 10):
            return *listed, f"{paths[later]} starts {overlap:,.0f} s before {paths[later - 1]} ends"
        offsets[later] += max(overlap, 0)
    return order, offsets, ""
