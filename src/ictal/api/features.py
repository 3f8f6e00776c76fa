"""``ictal.export_features``: recordings in, a table of window features out."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ictal.api.display import shown
from ictal.api.outputs import check_output
from ictal.cohorts import Cohort, read_cohort
from ictal.cohorts.columns import DOUBTFUL_TIMES, RECORDING_START, SEIZURE_TIMES
from ictal.cohorts.tables import write_table
from ictal.errors import IctalError, choose, counted, listed
from ictal.features.registry import FEATURES, SETS
from ictal.findings import Finding
from ictal.inputs.base import Input, recordings_of
from ictal.inputs.excerpts import PatientFeatures
from ictal.inputs.patients import as_patients
from ictal.inputs.series import PatientSeries
from ictal.inputs.timelines import TimelineInput
from ictal.inputs.windows import WindowFeatures, in_pieces
from ictal.parallel import current_jobs, parallel_map, resources
from ictal.progress import track
from ictal.settings import Settings, make_settings
from ictal.settings.features import FeatureSettings
from ictal.settings.reading import ReadingSettings
from ictal.settings.signals import SignalSettings

if TYPE_CHECKING:
    from ictal.tasks import Task

_TASKS = ("classify", "screen", "forecast", "detect", "outcome")
_PART_S = 4 * 3600
_USUAL_JOBS = 4  # one thread writes the file, so more add about 35 MiB each and little speed


def export_features(
    path: Any,
    out: str | Path,
    *,
    feature_set: str | None = None,
    config: str | Path | None = None,
    overwrite: bool = False,
    **options: Any,
) -> list[Finding]:
    """Write one row per window to ``out`` (CSV, TSV or Parquet), piece by piece. Returns what was left out or repaired.

    ``features`` names features, or ``feature_set`` a set. ``window``, ``filter`` and ``jobs`` are settings too.
    A set such as ``classify_model`` is exactly what that task's default model sees, in a row for each of its samples.
    """
    if feature_set and options.get("features"):
        raise IctalError("Give either --features or --set. A set's name may stand among the features.")
    task = _task_of(feature_set) if feature_set else None
    settings = make_settings(config, **options | ({"features": feature_set} if feature_set and not task else {}))
    out = check_output(out, overwrite)
    with shown(), resources(settings.given.get("jobs") or min(current_jobs(), _USUAL_JOBS)):
        cohort = read_cohort(path, settings.of(ReadingSettings), settings.of(SignalSettings))
        check_output(out, overwrite, cohort, settings.files())
        recordings_of(cohort)
        if task and task.noun == "patient":
            cohort = as_patients(cohort)
        input: Any
        input, findings = (task.inputs["features"] if task else _windows)(cohort, settings)
        cohort = input.usable(cohort)
        known = _known(cohort, on_timelines=not task or isinstance(input, TimelineInput))
        parts = _samples(input, cohort, findings) if task else _pieces(input, cohort)
        write_table((_joined(known, info, x) for info, x in parts), out)
    return [*cohort.findings, *findings]


def _task_of(name: str) -> "Task | None":
    """The task whose model's input a set's name asks for."""
    if all(part.strip().lower() in (*SETS, *FEATURES) for part in name.split(",")):
        return None
    from ictal.tasks import find_task

    name = name.strip().lower()
    named = dict.fromkeys(SETS, "") | {f"{task}_model": task for task in _TASKS}
    return find_task(name if name in _TASKS else choose("feature set", name, named))


def _windows(cohort: Cohort, settings: Settings) -> tuple[Any, list[Finding]]:
    return WindowFeatures.planned(cohort, settings.of(SignalSettings), settings.of(FeatureSettings))


def _known(cohort: Cohort, on_timelines: bool) -> pd.DataFrame:
    """What the cohort says of each recording, with what puts a patient's windows and seizures on one clock."""
    names = cohort.table.reindex(columns=["path", "patient"]).astype("str").set_axis(["recording", "patient"], axis=1)
    known = names.join(cohort.table.drop(columns=["path", "start", *names], errors="ignore"))
    if on_timelines and "patient" in cohort.table and any(cohort.seizures or ()):
        known[RECORDING_START] = cohort.table["start"]
        for name, spans in ((SEIZURE_TIMES, cohort.seizures), (DOUBTFUL_TIMES, cohort.doubtful)):
            known[name] = pd.array([None if own is None else json.dumps(own) for own in spans or ()], dtype="str")
    return known


def _joined(known: pd.DataFrame, info: pd.DataFrame, x: pd.DataFrame) -> pd.DataFrame:
    table = known.iloc[info["row"]].reset_index(drop=True)
    if "start" in info:
        table.insert(2, "start", info["start"].to_numpy())
    return pd.concat([table.drop(columns=x.columns, errors="ignore"), x], axis=1)


def _pieces(input: WindowFeatures, cohort: Cohort) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    recordings = recordings_of(cohort)
    pieces = [(row, part) for row, starts in enumerate(map(input.starts, recordings)) for part in in_pieces(starts)]
    width = max(4, current_jobs())
    batches = [pieces[first : first + width] for first in range(0, len(pieces), width)]
    for batch in track(batches, "Computing features", len(batches)):
        tables = parallel_map(input.table, [(recordings[row], starts) for row, starts in batch])
        rows = np.concatenate([np.full(len(starts), row) for row, starts in batch])
        info = pd.DataFrame({"row": rows, "start": np.concatenate([starts for _, starts in batch])})
        yield info, pd.concat(tables, ignore_index=True)


def _samples(input: Input, cohort: Cohort, findings: list[Finding]) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    """A few hours at a time. A sample with nothing to judge has no values, and so stays unjudged in a study."""
    by_patient = isinstance(input, PatientFeatures | PatientSeries)
    parts = np.cumsum([one.duration_s for one in recordings_of(cohort)]) // (np.inf if by_patient else _PART_S)
    for rows in pd.Series(parts).groupby(parts).indices.values():
        samples = input.encode(cohort.take(rows), None)
        void = samples.info["fault"].ne("") | samples.x.isna().all(axis=1)
        if void.any():
            files = listed(cohort.table["path"][rows[samples.info["row"][void].unique()]])
            findings.append(
                Finding(
                    "poor_quality", f"Left empty, with nothing to judge: {counted(int(void.sum()), 'row')} of {files}."
                )
            )
        yield samples.info.assign(row=rows[samples.info["row"]]), samples.x.mask(void, axis=0)
