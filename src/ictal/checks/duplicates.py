"""Copies, overlaps and serial rows: what a split must keep together, and what to tell the user."""

import numpy as np
import pandas as pd

from ictal.checks import rows
from ictal.checks.columns import Roles, numbers
from ictal.checks.copies import equal_rows, near_rows
from ictal.checks.ids import similar_ids
from ictal.checks.pairs import components, equal_pairs
from ictal.cohorts import Cohort
from ictal.eeg import Recording
from ictal.errors import counted, listed
from ictal.findings import Finding
from ictal.inputs.patients import people

_NEAR = 20  # rows
_SERIAL, _SERIAL_ACROSS = 0.3, 0.6  # correlations; a table sorted by site gives a fair one across patients


def find_copies(cohort: Cohort, roles: Roles) -> tuple[np.ndarray, list[Finding]]:
    """A number for each row of the cohort, alike for those that share data, and what was found."""
    found, findings = {}, similar_ids(cohort)
    if cohort.recordings is not None:
        found["The same signal"] = _shared_recordings(cohort, cohort.recordings)
    elif roles.text:
        found["The same long text"] = rows.equal_texts(cohort.table[roles.text], _codes(cohort, "patient"))
    if columns := roles.features(cohort):
        x = numbers(cohort.table, columns)
        serial = _serial(cohort, x, roles.targets)
        overlaps = rows.overlapping_rows(x)
        sliding = _adjacent(cohort, overlaps)
        if sliding.any():
            message = (
                f"{counted(len(np.unique(overlaps[sliding])), 'row')} overlap a row nearby, as sliding windows of one "
                "signal do. A random split would test on values that it has trained on."
            )
            findings.append(Finding("duplicate", message))
        found["The same data"] = same = np.concatenate([equal_rows(x), overlaps[~sliding]])
        near, known = near_rows(x, people(cohort)), components(same, len(x))
        fresh = (known[near[:, 0]] != known[near[:, 1]]) & ~(_adjacent(cohort, near) & bool(serial))
        found["Nearly the same data, but for rounding or a few columns,"] = near[fresh]
        findings += serial
    groups = {what: components(pairs, len(cohort.table)) for what, pairs in found.items() if len(pairs)}
    described = [
        finding for what, twins in groups.items() for finding in _described(cohort, twins, what, roles.targets)
    ]
    pairs = np.concatenate([np.empty((0, 2), int), *found.values()])
    return components(pairs, len(cohort.table)), [*described, *findings]


def _shared_recordings(cohort: Cohort, recordings: tuple[Recording, ...]) -> np.ndarray:
    from ictal.checks.signals import shared_signal

    # Parts of one file may have a row each.
    files = pd.factorize(np.array([str(recording.path) for recording in recordings]))[0]
    first = np.unique(files, return_index=True)[1]
    same_file = equal_pairs(files)
    same_file = same_file[~(_alike(cohort, "patient", same_file, True) & _alike(cohort, "split", same_file, True))]
    return np.concatenate([same_file, first[shared_signal(tuple(recordings[row] for row in first))]])


def _adjacent(cohort: Cohort, pairs: np.ndarray) -> np.ndarray:
    """Which pairs may be neighbouring windows. Joined, they would chain a whole class; blocks keep them apart."""
    adjacent = (np.ptp(pairs, axis=1) <= _NEAR) & (cohort.anonymous or _alike(cohort, "patient", pairs))
    return adjacent & _alike(cohort, "split", pairs, True) & _alike(cohort, "block", pairs, True)


def _codes(cohort: Cohort, name: str) -> np.ndarray:
    """Without that column, each row is its own."""
    return pd.factorize(cohort.table[name])[0] if name in cohort.table else np.arange(len(cohort.table))


def _alike(cohort: Cohort, name: str, pairs: np.ndarray, without: bool = False) -> np.ndarray:
    if name not in cohort.table:
        return np.full(len(pairs), without)
    return np.ptp(_codes(cohort, name)[pairs], axis=1) == 0


def _described(cohort: Cohort, twins: np.ndarray, what: str, targets: tuple[str, ...]) -> list[Finding]:
    copied = np.flatnonzero(np.bincount(twins)[twins] > 1)
    table = cohort.table.reindex(columns=list(dict.fromkeys(("path", "patient", "split", *targets)))).iloc[copied]
    groups = table.fillna({"split": "train"} if "split" in cohort.table else {}).groupby(twins[copied])
    differs = groups.nunique() > 1
    kinds = [
        (differs["split"], "in both the training and the test data", "The copies take no part in the test.", True),
        (
            differs["patient"] & ~differs["split"],
            "under different patient ids",
            "Every split keeps these patients on one side, and they count as one. Check their ids.",
            True,
        ),
        (
            ~differs["patient"] & ~differs["split"],
            "more than once" + ("" if cohort.anonymous else " for one patient"),
            "Every split keeps the copies on one side, but they weigh more than other data.",
            False,
        ),
    ]
    findings = []
    for chosen, where, remedy, serious in kinds:
        if len(found := chosen.index[chosen]):
            shown = [" = ".join(_names(cohort, np.flatnonzero(twins == twin))) for twin in found[:5]]
            more = f"; and {len(found) - 5:,} more" if len(found) > 5 else ""
            clashes = int(differs.loc[found, list(targets)].any(axis=1).sum())
            clash = f" The labels differ in {counted(clashes, 'case')}." if clashes else ""
            message = f"{what} was found {where}: {'; '.join(shown)}{more}.{clash} {remedy}"
            findings.append(Finding("duplicate", message, serious))
    return findings


def _names(cohort: Cohort, positions: np.ndarray) -> list[str]:
    names = []
    for row in positions[:4]:
        cells = cohort.table.iloc[row].reindex(["path", "patient", "split"]).dropna()
        owner = listed([*cells.filter(["patient"]), *(["test"] if cells.get("split") == "test" else [])])
        names.append(cells.get("path", f"row {cohort.lines[row]}") + (f" ({owner})" if owner else ""))
    return names + ([f"{len(positions) - 4:,} others"] if len(positions) > 4 else [])


def _serial(cohort: Cohort, x: np.ndarray, targets: tuple[str, ...]) -> list[Finding]:
    """Neighbouring rows that are alike though no id says that they belong together."""
    labels = _codes(cohort, targets[0]) if targets and targets[0] in cohort.table else np.zeros(len(x), int)
    neighbours = np.diff(labels, prepend=-2) == 0
    source = next((name for name in ("patient", "block") if name in cohort.table), None)
    if source:
        neighbours &= np.diff(_codes(cohort, source), prepend=-2) != 0
    found = rows.serial_correlation(x, labels, neighbours)
    found = found[(found["r"] > (_SERIAL_ACROSS if source else _SERIAL)) & (found["r"] * found["n"] ** 0.5 > 4)]
    if found.empty:
        return []
    opening = f"Rows resemble the row before them (correlation up to {found['r'].max():.2f})"
    message = (
        f"{opening}, though their `{source}` differs. If they are consecutive samples of one person, that column does "
        "not tell people apart, and the score is too high. Give the true ids, or use --patient none."
        if source
        else f"{opening}, as consecutive samples of a signal do. A random split would test on near copies of its "
        "training rows; Ictal's own score keeps runs of rows together."
    )
    return [Finding("serial_rows", message, serious=bool(source))]
