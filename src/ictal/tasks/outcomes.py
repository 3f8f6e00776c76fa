"""The labelling rule of ``outcome``: which column holds it, and who is seizure-free."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from ictal.cohorts import Cohort, cells
from ictal.errors import IctalError, counted, listed
from ictal.findings import Finding
from ictal.inputs.patients import people
from ictal.settings import Settings
from ictal.settings.reading import ReadingSettings
from ictal.settings.study import StudySettings
from ictal.settings.tasks import OutcomeSettings
from ictal.studies.labels import label_column, with_clean_labels
from ictal.tasks.grades import FREE, NOT_FREE, is_missing, read_outcomes, words

_OUTCOME = re.compile(r"outcome|engel|ilae|seizure ?free|\bn?sf\b|recurr|relaps")


def outcome_columns(cohort: Cohort, labels: tuple[str, ...] | None) -> tuple[str, ...]:
    """Those that the settings name; else ``label``, ``outcome``, or the one column that is named like an outcome."""
    return tuple(dict.fromkeys(_outcome_column(cohort, name) for name in labels or (None,)))


def with_outcomes(cohort: Cohort, settings: Settings) -> Cohort:
    """The rows of patients with a known outcome, which is now SF or NSF."""
    general, cut = settings.of(StudySettings), settings.of(OutcomeSettings).outcome_cut
    targets = outcome_columns(cohort, settings.of(ReadingSettings).label)
    for target in targets:
        cohort = _without_missing(cohort, target)
    cohort = cohort.take(cohort.table[list(targets)].notna().any(axis=1))
    if general.classes:
        cohort = with_clean_labels(cohort, settings.but(label=targets))
    cohort = _classified(cohort, targets[0], cut, general.positive)
    for target in targets[1:]:
        cohort = _classified(cohort, target, None, None)
    return replace(cohort, targets=targets)


def _outcome_column(cohort: Cohort, name: str | None) -> str:
    if found := cohort.column(name) if name else cohort.column("label") or cohort.column("outcome"):
        return found
    likely = [
        column for column in cohort.table if _OUTCOME.search(words(column)) and words(name or "") in words(column)
    ]
    if len(likely) > 1:
        raise IctalError(f"{cohort.source} has several outcomes: {listed(likely)}. Choose one with --label COL.")
    return likely[0] if likely else label_column(cohort, name or "outcome")


def _without_missing(cohort: Cohort, target: str) -> Cohort:
    """Codes for a missing outcome become empty cells, and the patients who have no other are counted."""
    typed = cells.unified(cohort.table[target], label=True)
    known = typed.where(~typed.map(is_missing, "ignore").eq(True), None)
    who = people(cohort)
    known = known.where(known.notna(), known.groupby(who).transform("first"))
    if known.isna().all():
        raise IctalError(f"{cohort.source}: `{target}` gives no patient's outcome. Fill it in, or use --label COL.")
    lacking = np.flatnonzero(known.isna() & ~pd.Series(who).duplicated())
    if lacking.size:
        codes = listed(f"{code}: {n}" for code, n in typed.iloc[lacking].fillna("empty or n/a").value_counts().items())
        rows = listed(np.asarray(cohort.lines)[lacking])
        message = f"Left out for having no `{target}` ({codes}): {counted(len(lacking), 'patient')}, in row {rows}."
        cohort = cohort.noting(Finding("excluded", message))
    return replace(cohort, table=cohort.table.assign(**{target: known}))


def _classified(cohort: Cohort, target: str, cut: str | None, positive: str | None) -> Cohort:
    typed = cohort.table[target]
    values = sorted(typed.dropna().unique())

    def where(value: str) -> str:
        return f"{cohort.source}, row {cohort.lines[typed.tolist().index(value)]}"

    if len(values) == 2 and (positive or "").strip().casefold() in map(str.casefold, values):
        classes, message = typed, ""  # the user named one of the two values, and they need no reading
    else:
        reading = read_outcomes(values, target, cut, where)
        classes = typed.map(reading.classes)
        sides = {side: listed((v for v in values if reading.classes[v] == side), 12) for side in (FREE, NOT_FREE)}
        said = f"`{target}` was read as seizure-free (SF) for {sides[FREE] or 'no value'}, and as not seizure-free"
        message = f"{said} (NSF) for {sides[NOT_FREE] or 'no value'}. {reading.rule}".strip()
        message += " --outcome-cut changes this." if reading.rule else ""
        if classes.nunique() < 2:
            raise IctalError(f"{cohort.source}: {message} A study needs patients with either outcome.")
    first = classes.groupby(people(cohort)).transform("first")
    if (clash := np.flatnonzero(classes.notna() & (classes != first))).size:
        raise IctalError(
            f"{cohort.source}, row {cohort.lines[clash[0]]}: `{target}` is {typed.iloc[clash[0]]!r}, but an earlier "
            f"row gives {cohort.table['patient'].iloc[clash[0]]} the other outcome. Give each patient one."
        )
    cohort = replace(cohort, table=cohort.table.assign(**{target: classes.astype("str")}))
    return cohort.noting(Finding("outcome_reading", message)) if message else cohort
