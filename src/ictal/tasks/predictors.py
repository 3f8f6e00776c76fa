"""Which of a cohort's columns may predict the outcome: only what was known before surgery."""

import re
from dataclasses import replace

import pandas as pd
from pandas.api.types import is_numeric_dtype

from ictal import features
from ictal.checks.columns import MOST_CODES, copies_label
from ictal.cohorts import Cohort
from ictal.cohorts.columns import NO_FEATURES
from ictal.errors import IctalError, listed
from ictal.findings import Finding
from ictal.inputs.columns import check_not_mistyped, plan_columns
from ictal.inputs.patients import OF_RECORDING, people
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
    """The cohort without what was recorded after surgery. What ``covariates`` names stays, with a caution."""
    asked = {cohort.column(name) for name in covariates}
    others = [name for name in _free_columns(cohort) if name not in cohort.targets and not features.parse_column(name)]
    later = [name for name in others if _is_later(name, cohort.table[name])]
    patients = cohort.table[~pd.Series(people(cohort)).duplicated()]
    telling = [name for name in others if name not in later and _repeats(patients[name], patients[cohort.targets[0]])]
    findings = []
    for names, reason in (later, "known only after surgery"), (telling, "nearly a copy of the outcome"):
        if unused := [f"`{name}`" for name in names if name not in asked]:
            message = f"Not used as predictors, being {reason}: {listed(unused, 30)}."
            findings.append(Finding("leaking_column", message))
        if used := [f"`{name}`" for name in names if name in asked]:
            message = (
                f"--covariates names what seems to be {reason}: {listed(used, 30)}. If so, the score is too high, "
                "and the model cannot help to decide on an operation."
            )
            findings.append(Finding("leaking_column", message, serious=True))
    dropped = [name for name in (*later, *telling) if name not in asked]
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


def _repeats(values: pd.Series, outcomes: pd.Series) -> bool:
    """Whether a few codes, or merely having a value, tell the outcome of 19 patients in 20."""
    codes = values.astype(str).fillna("") if values.nunique() <= MOST_CODES else values.isna().astype(str)
    known = outcomes.notna()
    return known.sum() >= 4 * codes.nunique() and copies_label(
        codes[known], pd.factorize(outcomes[known])[0], errors=0.05
    )


def _is_usable(cohort: Cohort, name: str) -> bool:
    values = cohort.table[name].dropna()
    if re.search(r"\b(date|dob)\b", words(name)) or values.dtype.kind == "M":
        return False
    if is_numeric_dtype(values):
        return bool(values.nunique() > 1)
    check_not_mistyped(cohort, name)
    return bool(1 < values.astype(str).str.casefold().nunique() <= min(MOST_CODES, len(values) / 2))
