"""From a cohort's rows to patients: whose each recording is, and in which state."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from ictal import features
from ictal.cohorts import Cohort, cells
from ictal.errors import IctalError, counted, listed
from ictal.findings import Finding
from ictal.inputs.columns import ANY_STATE

# Columns that describe a recording, where all others describe its patient.
OF_RECORDING = ("path", "state", "start", "start_s", "end_s")
_STATES = {
    "wake": r"a?wake(fulness)?|waking|veglia",
    "sleep": r"a?sleep(ing)?|sonno|nrem|sws",
}
_STAGES = {"wake": "w", "sleep": r"s|n[123]|rem|(nrem|sleep|stage) ?n?[1-4]"}
_STATE_IN_PATH = re.compile(rf"(?<![a-z])(?:{'|'.join(f'(?P<{s}>{p})' for s, p in _STATES.items())})(?![a-z])", re.I)


def people(cohort: Cohort) -> np.ndarray:
    """Number each row's patient. One who is on both sides of a given split counts twice, so that the split can tell."""
    if cohort.anonymous or "patient" not in cohort.table:
        return np.arange(len(cohort.table))
    keys = cohort.table.reindex(columns=["patient", "split"])
    keys["alone"] = np.where(keys["patient"].isna(), np.arange(len(keys)), -1)
    return keys.groupby(list(keys), dropna=False, sort=False).ngroup().to_numpy()


def per_patient(cohort: Cohort) -> Cohort:
    """What one of a patient's rows says holds for all of them. A table without recordings keeps one row each."""
    who, table = people(cohort), cohort.table
    if who.max() + 1 == len(table):
        return cohort
    own = list(map(cohort.column, OF_RECORDING))
    shared = table[[name for name in table if name not in own]].groupby(who)
    measured = [name for name in table.select_dtypes("number") if features.parse_column(name)]
    differing = shared.nunique().gt(1).sum().drop(measured)
    table = table.copy()
    table[list(shared.obj)] = shared.transform("first")
    if differing.any():
        names = listed(f"`{name}` ({counted(n, 'patient')})" for name, n in differing[differing > 0].items())
        cohort = cohort.noting(Finding("repaired", f"Where a patient's rows differ, the first was used: {names}."))
    if cohort.recordings is not None:
        return replace(cohort, table=table)
    table[measured] = cohort.table[measured].groupby(who).transform("mean")
    message = f"{len(table):,} rows were merged into {counted(who.max() + 1, 'patient')}, averaging any EEG features."
    return replace(cohort, table=table).take(np.unique(who, return_index=True)[1]).noting(Finding("repaired", message))


def with_states(cohort: Cohort) -> Cohort:
    """``state`` as wake or sleep, from its column or else from the paths. Without either, there is no such column."""
    if cohort.recordings is None:
        return cohort
    table = cohort.table
    typed = table["state"] if "state" in table else pd.Series(None, table.index, dtype=object)
    states = pd.Series([_state(cohort, row, text) for row, text in enumerate(typed)], dtype=object)
    named = table["path"].map(_state_in_path)
    if states.isna().all() and named.isna().any():
        return replace(cohort, table=table.drop(columns="state", errors="ignore"))
    if (unknown := np.flatnonzero(states.isna() & named.isna())).size:
        raise IctalError(
            f"{cohort.source}, row {cohort.lines[unknown[0]]}: the state is empty ({counted(len(unknown), 'row')} in "
            "all). Write wake or sleep."
        )
    if guessed := int(states.isna().sum()):
        cohort = cohort.noting(
            Finding("states", f"Wake or sleep was read from the path of {counted(guessed, 'file')}.")
        )
    return replace(cohort, table=table.assign(state=states.where(states.notna(), named)))


def states_of(cohort: Cohort) -> tuple[str, ...]:
    present = set(cohort.table.get("state", ()))
    return tuple(state for state in _STATES if state in present) or (ANY_STATE,)


def row_states(cohort: Cohort, states: tuple[str, ...]) -> np.ndarray:
    """Each row's state, for a model that reads ``states``."""
    if states == (ANY_STATE,) or (len(states) == 1 and "state" not in cohort.table):
        return np.full(len(cohort.table), states[0], dtype=object)
    if "state" not in cohort.table:
        raise IctalError(
            f"{cohort.source} does not say which EEG is wake and which sleep, and this model reads them apart. "
            "Put `wake` or `sleep` in each file's name, or give a table with path, patient and state."
        )
    if not cohort.table["state"].isin(states).any():
        raise IctalError(f"This model needs {states[0]} EEG, and {cohort.source} holds none.")
    return cohort.table["state"].to_numpy(dtype=object)


def as_patients(cohort: Cohort) -> Cohort:
    """New recordings with their states, and what is known of each patient on all of their rows."""
    return cohort if cohort.recordings is None else per_patient(patients_from_paths(with_states(cohort)))


def patients_from_paths(cohort: Cohort) -> Cohort:
    """In a bare folder, ``p1_wake.edf`` and ``p1_sleep.edf`` are one patient, as are ``p1/wake.edf`` and its like."""
    paths = cohort.table["path"]
    if "patient" in cohort.table or len(paths) < 2 or paths.map(_state_in_path).isna().any():
        return cohort
    stems = paths.str.replace(r"\.\w+$", "", regex=True).map(lambda stem: _STATE_IN_PATH.sub("", stem).strip("/_-. "))
    message = "Files whose paths differ only in wake and sleep were taken to be one patient's."
    table = cohort.table.assign(patient=stems.replace("", "patient"))
    return replace(cohort, table=table, anonymous=False).noting(Finding("states", message))


def given_intervals(cohort: Cohort) -> tuple[np.ndarray, ...]:
    """Each row's ``start_s`` and its ``end_s``, NaN where it gives none."""
    table = cohort.table.set_axis(cohort.lines)
    return tuple(
        np.concatenate([cells.seconds(table[name].iloc[[row]], cohort.source) for row in range(len(table))])
        if (name := cohort.column(wanted))
        else np.full(len(table), np.nan)
        for wanted in ("start_s", "end_s")
    )


def _state(cohort: Cohort, row: int, text: object) -> str | None:
    if not isinstance(text, str):
        return None
    for state, pattern in _STATES.items():
        if re.fullmatch(f"{pattern}|{_STAGES[state]}", re.sub(r"[\W_]+", " ", text).strip().casefold()):
            return state
    raise IctalError(f"{cohort.source}, row {cohort.lines[row]}: the state is {text!r}. Write wake or sleep.")


def _state_in_path(path: str) -> str | None:
    """The state that the file's name gives, else its folder's."""
    for part in reversed(path.split("/")[-2:]):
        if found := {match.lastgroup for match in _STATE_IN_PATH.finditer(part)}:
            return found.pop() if len(found) == 1 else None
    return None
