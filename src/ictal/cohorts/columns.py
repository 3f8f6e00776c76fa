"""The reserved columns of a cohort's table, brought to one spelling and one type."""

import re
from collections import defaultdict

import pandas as pd

from ictal import features
from ictal.cohorts import cells
from ictal.errors import IctalError, listed
from ictal.findings import Finding
from ictal.settings.reading import ReadingSettings

RESERVED = ("path", "patient", "label", "start", "state", "split", "site", "text", "block")
# What ``ictal features`` writes of a recording's place on its patient's timeline.
SEIZURE_TIMES, DOUBTFUL_TIMES, RECORDING_START = "seizure_times", "doubtful_times", "recording_start"
NO_FEATURES = (*RESERVED, "recording", SEIZURE_TIMES, DOUBTFUL_TIMES, RECORDING_START)
_SPLITS = dict.fromkeys(("train", "training", "dev", "val", "valid", "validation"), "train") | dict.fromkeys(
    ("test", "testing", "eval", "evaluation", "holdout"), "test"
)
_STATES = dict.fromkeys(("awake", "waking", "wakefulness"), "wake") | {"asleep": "sleep"}
_PUNCTUATION = re.compile(r"""(?<!\d)[.,/](?!\d)|[.,]$|(?<=[^\W\d])[-–](?=[^\W\d])|[\s;:!?'"’“”*_()\[\]。、]""")


def has_no_ids(settings: ReadingSettings) -> bool:
    return cells.key(settings.patient or "") == "none"


def text_columns(settings: ReadingSettings) -> list[str]:
    """The columns whose cells are names, even where they look like numbers."""
    return ["label", "site", "block", "recording", *filter(None, [settings.patient]), *(settings.label or ())]


def measured_columns(table: pd.DataFrame, free: list[str]) -> list[str]:
    """All that are ``free``, unless ``ictal features`` wrote the table: there the others describe the recording."""
    exported = "recording" in table and any(map(features.parse_column, free))
    return [name for name in free if "__" in name or not exported]


def standardised(table: pd.DataFrame, where: str, settings: ReadingSettings) -> pd.DataFrame:
    """``table``, indexed by row number, with its reserved columns and those that ``settings`` name cleaned."""
    table = table.rename(columns={found: name for name in RESERVED if (found := cells.find_column(table, name))})
    if settings.patient and cells.key(settings.patient) != "patient":
        table = table.drop(columns="patient", errors="ignore")
        if not has_no_ids(settings) and (found := cells.find_column(table, settings.patient)):
            table = (
                table.assign(patient=table[found]) if found in RESERVED else table.rename(columns={found: "patient"})
            )
    labels = [found for name in settings.label or () if (found := cells.find_column(table, name))]
    for name in dict.fromkeys(("patient", "block", "label", "site", "state", "split", *labels)):
        if name in table:
            table[name] = cells.unified(table[name], label=name not in ("patient", "block"))
    if "state" in table and "state" not in labels:
        table["state"] = table["state"].map(lambda state: _STATES.get(state.lower(), state.lower()), "ignore")
    if "split" in table:
        table["split"] = _splits(table["split"], where)
    # In a table of samples, such as `ictal features` writes, a numeric start is seconds into the recording.
    if "start" in table and ("path" in table or not pd.api.types.is_numeric_dtype(table["start"])):
        table["start"] = cells.datetimes(table["start"], where)
    return table


def similar_labels(table: pd.DataFrame, settings: ReadingSettings) -> list[Finding]:
    """A caution for classes like ``control`` and ``control.``. Signs, as in ``MRI-`` and ``1.5``, do count."""
    findings = []
    for column in filter(None, (cells.find_column(table, name) for name in settings.label or ("label",))):
        spellings = defaultdict(list)
        for label in table[column].dropna().unique():
            spellings[_PUNCTUATION.sub("", cells.plain(label))].append(repr(label))
        if alike := [" and ".join(labels) for labels in spellings.values() if len(labels) > 1]:
            message = f"In {column}, {listed(alike, 4)} differ only in punctuation, and count as different classes."
            findings.append(Finding("similar_labels", f"{message} If they are one, spell them alike.", serious=True))
    return findings


def _splits(column: pd.Series, where: str) -> pd.Series:
    splits = column.map(lambda split: _SPLITS.get(cells.key(split).rstrip(".")), "ignore")
    if (unknown := column.notna() & splits.isna()).any():
        line = unknown.idxmax()
        raise IctalError(f"{where}, row {line}: split is {column[line]!r}. Write train or test, or rename the column.")
    return splits
