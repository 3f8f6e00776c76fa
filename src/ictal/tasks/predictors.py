"""Which of a cohort's columns may predict the outcome: only what was known before surgery."""

import re
from dataclasses import replace

import pandas as pd
from pandas.api.types import is_numeric_dtype

from ictal import features
from ictal.checks.columns import CODE, named, telling
from ictal.checks.separation import MOST_CODES
from ictal.cohorts import Cohort
from ictal.cohorts.columns import NO_FEATURES
from ictal.errors import IctalError, listed
from ictal.findings import Finding, Notice
from ictal.inputs.columns import check_not_mistyped, plan_columns
from ictal.inputs.patients import OF_RECORDING
from ictal.inputs.tables import PatientRows
from ictal.tasks.grades import words

_AFTER_SURGERY = re.compile(
    r"outcome|engel|ilae(?! (type|aetiolog|etiolog))|follow|\bf/?up?\d*\b|seizure ?free|sz ?free|\bn?sf\b|recurr|relaps"
    r"|\bpost\b(?! (ictal|traum))|\bpost(op|surg|resect)|\bafter\b|\bsince (op|surg|resect)|\bat \d+ ?[my]"
    r"|remission|success|\bfail(ure|ed)?$|withdraw|drug ?free|patholog|histolog|complicat|\bdeath|\bdied|deceased"
    r"|sudep|reop|last (visit|seen|contact)|at discharge"
    r"|complete(ness)? (of )?resect|resect\w* complete|extent of resect|residual|time to event|censor|^label$"
)
_OUTCOME_VALUE = re.compile(r"engel|ilae|seizure ?free|^nsf$")


def before_surgery(cohort: Cohort, covariates: tuple[str, ...]) -> Cohort:
    """The cohort without what was recorded after surgery, or all but gives the outcome, unless ``covariates`` asks."""
    asked = {cohort.column(name) for name in covariates}
    free = [name for name in _free_columns(cohort) if name not in cohort.targets]
    later = [name for name in free if not features.parse_column(name) and _is_later(name, cohort.table[name])]
    told = telling(cohort, [name for name in free if name not in asked], cohort.targets)
    giving = {name: found for name, found in told.items() if found.gives_label(len(told))}
    findings: list[Finding] = []
    if giving:
        message = (
            f"Left out, since a single column that all but gives the outcome was seldom known before surgery: "
            f"{named(giving, 5)}. If it was, name it in --covariates."
        )
        findings.append(Notice(CODE, message, serious=True))
    if unused := [f"`{name}`" for name in later if name not in asked and name not in giving]:
        findings.append(Finding(CODE, f"Not used as predictors, being known only after surgery: {listed(unused, 30)}."))
    if used := [f"`{name}`" for name in later if name in asked]:
        message = (
            f"--covariates names what seems to be known only after surgery: {listed(used, 30)}. If so, the score is "
            "too high, and the model cannot help to decide on an operation."
        )
        findings.append(Finding(CODE, message, serious=True))
    # Beside recordings no model sees a column unasked, and one of words may name a device: the shortcut must see it.
    kept = asked | {name for name in giving if cohort.recordings and not is_numeric_dtype(cohort.table[name])} - {
        *later
    }
    dropped = [name for name in dict.fromkeys((*later, *giving)) if name not in kept]
    return replace(cohort, table=cohort.table.drop(columns=dropped)).noting(*findings)


def table_input(cohort: Cohort, covariates: tuple[str, ...]) -> tuple[PatientRows, list[Finding]]:
    """The columns that ``covariates`` names, else every column of numbers or of a few categories."""
    table = cohort.table
    free = [name for name in _free_columns(cohort) if name not in cohort.targets]
    measured = tuple(name for name in free if features.parse_column(name) and is_numeric_dtype(table[name]))
    clinical = [name for name in free if name not in {*measured}]
    if covariates:
        used = [name for name in clinical if name in map(cohort.column, covariates)]
        why = "--covariates does not name them"
    else:
        used = [name for name in clinical if _is_usable(cohort, name)]
        why = f"they do not vary, are dates, or hold free text or more than {MOST_CODES} categories"
    if not (used or measured or covariates):
        raise IctalError(
            f"{cohort.source} has no `path` column of recordings, and nothing known before surgery to predict from. "
            "Add columns such as age, aetiology or MRI findings."
        )
    unused = [f"`{name}`" for name in clinical if name not in used]
    findings = [Finding("unused_columns", f"Not used, as {why}: {listed(unused, 30)}.")] if unused else []
    if used and not covariates:
        message = (
            f"Used as predictors: {listed((f'`{name}`' for name in used), 30)}. Check that all were known before "
            "surgery; --covariates chooses others."
        )
        findings.append(Finding("predictors", message))
    return PatientRows(columns=measured, covariates=plan_columns(cohort, tuple(used))), findings


def _free_columns(cohort: Cohort) -> list[str]:
    taken = {*NO_FEATURES, *map(cohort.column, OF_RECORDING)} - {"label"}
    return [name for name in cohort.table if name not in taken]


def _is_later(name: str, values: pd.Series) -> bool:
    texts = [] if is_numeric_dtype(values) else values.dropna().astype(str).unique()[:50]
    return bool(_AFTER_SURGERY.search(words(name))) or any(_OUTCOME_VALUE.search(words(text)) for text in texts)


def _is_usable(cohort: Cohort, name: str) -> bool:
    values = cohort.table[name].dropna()
    if re.search(r"\b(date|dob)\b", words(name)) or values.dtype.kind == "M":
        return False
    if is_numeric_dtype(values):
        return bool(values.nunique() > 1)
    check_not_mistyped(cohort, name)
    return bool(1 < values.astype(str).str.casefold().nunique() <= min(MOST_CODES, len(values) / 2))
