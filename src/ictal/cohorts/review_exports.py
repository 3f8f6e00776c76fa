"""A review in the forms that other programs read.

A table of seizures implies that all other time is background. So doubted and unread time get rows of their own, which
Ictal reads as belonging to neither class.
"""

from collections.abc import Callable
from pathlib import Path

import edfio
import pandas as pd

from ictal.cohorts.events import BACKGROUND
from ictal.cohorts.places import events_files
from ictal.cohorts.reviews import SEIZURE, Review
from ictal.cohorts.tables import write_table
from ictal.eeg import Recording
from ictal.errors import IctalError

DOUBTED, UNREAD = "possible seizure", "unread: seizure possible"


def seizures_table(review: Review, recording: Recording, folder: Path) -> Path:
    """Rows for a cohort's ``seizures.csv``."""
    table = _rows(review, recording, SEIZURE).rename(columns={"eventType": "type"})
    table.insert(0, "path", recording.path.name)
    write_table(table, path := folder / f"{recording.path.stem}_seizures.csv")
    return path


def szcore_events(review: Review, recording: Recording, folder: Path) -> Path:
    end_s, table = f"{recording.segments[-1][1]:.2f}", _rows(review, recording, "sz")
    if table.empty:
        table = pd.DataFrame([("0.00", end_s, BACKGROUND)], columns=table.columns)
    began = f"{recording.start:%Y-%m-%d %H:%M:%S}" if recording.start else "n/a"
    table = table.assign(confidence="n/a", channels="n/a", dateTime=began, recordingDuration=end_s)
    write_table(table, path := folder / events_files(recording.path)[0].name)
    return path


def edf_annotations(review: Review, recording: Recording, folder: Path) -> Path:
    """An EDF+ file without signals, of all accepted and doubted events. It names nobody."""
    named = [(span, SEIZURE) for span in review.seizures.tolist()] + [(s, DOUBTED) for s in review.doubted.tolist()]
    for event in review.events:
        if event.kind != SEIZURE and event.verdict in ("accept", "doubt"):
            named.append(([event.start_s, event.end_s], f"{'possible ' * (event.verdict == 'doubt')}{event.kind}"))
    if not named:
        raise IctalError("No event is accepted or doubted yet, so there is no annotation to export.")
    start = recording.start
    edfio.Edf(
        [],
        recording=edfio.Recording(startdate=start.date()) if start and 1985 <= start.year <= 2084 else None,
        starttime=start.time() if start else None,
        annotations=[edfio.EdfAnnotation(first, round(last - first, 6), text) for (first, last), text in sorted(named)],
    ).write(path := folder / f"{recording.path.stem}_annotations.edf")
    return path


EXPORTS: dict[str, Callable[[Review, Recording, Path], Path]] = {
    "seizures": seizures_table,
    "events": szcore_events,
    "annotations": edf_annotations,
}


def _rows(review: Review, recording: Recording, seizure: str) -> pd.DataFrame:
    kinds = {seizure: review.seizures, DOUBTED: review.doubted, UNREAD: review.unread(recording)}
    spans = sorted((start, end, kind) for kind, own in kinds.items() for start, end in own.round(2).tolist())
    rows = [(f"{start:.2f}", f"{end - start:.2f}", kind) for start, end, kind in spans]
    return pd.DataFrame(rows, columns=["onset", "duration", "eventType"])
