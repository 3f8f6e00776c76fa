"""``ictal.export_features``: recordings in, a table of window features out."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ictal.api.display import shown
from ictal.api.outputs import check_output
from ictal.cohorts import Cohort, read_cohort
from ictal.cohorts.tables import write_table
from ictal.errors import IctalError
from ictal.findings import Finding
from ictal.inputs.base import recordings_of
from ictal.inputs.windows import WindowFeatures, in_pieces
from ictal.parallel import current_jobs, parallel_map, resources
from ictal.progress import track
from ictal.settings import make_settings
from ictal.settings.features import FeatureSettings
from ictal.settings.reading import ReadingSettings
from ictal.settings.signals import SignalSettings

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
    """
    if feature_set and options.get("features"):
        raise IctalError("Give either --features or --set. A set's name may stand among the features.")
    settings = make_settings(config, **options | ({"features": feature_set} if feature_set else {}))
    out = check_output(out, overwrite)
    with shown(), resources(settings.given.get("jobs") or min(current_jobs(), _USUAL_JOBS)):
        cohort = read_cohort(path, settings.of(ReadingSettings), settings.of(SignalSettings))
        check_output(out, overwrite, cohort, settings.files())
        input, findings = WindowFeatures.planned(cohort, settings.of(SignalSettings), settings.of(FeatureSettings))
        cohort = input.usable(cohort)
        write_table(_tables(input, cohort), out)
    return [*cohort.findings, *findings]


def _tables(input: WindowFeatures, cohort: Cohort) -> Iterator[pd.DataFrame]:
    recordings = recordings_of(cohort)
    names = cohort.table.reindex(columns=["path", "patient"]).astype("str").set_axis(["recording", "patient"], axis=1)
    pieces = [(row, part) for row, starts in enumerate(map(input.starts, recordings)) for part in in_pieces(starts)]
    width = max(4, current_jobs())
    batches = [pieces[first : first + width] for first in range(0, len(pieces), width)]
    for batch in track(batches, "Computing features", len(batches)):
        tables = parallel_map(input.table, [(recordings[row], starts) for row, starts in batch])
        rows = np.concatenate([np.full(len(starts), row) for row, starts in batch])
        known = names.iloc[rows].reset_index(drop=True).assign(start=np.concatenate([starts for _, starts in batch]))
        yield pd.concat([known, pd.concat(tables, ignore_index=True)], axis=1)
