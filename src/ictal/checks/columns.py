"""Which of a table's columns a model learns from, and which of those give the label away."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ictal.cohorts import Cohort
from ictal.cohorts.columns import NO_FEATURES
from ictal.findings import Finding
from ictal.settings import Settings

CODE = "leaking_column"
_ID = re.compile(
    r"(.* )?(id|uid|mrn)|id .*|(row|idx|index|level 0|nr|no|number|code)|"
    r"(subject|patient|participant|case|record|recording|sample|row|file|segment|window|epoch|study|hospital)"
    r" ?(id|idx|index|nr|no|num|number|code)?"
)
_COUNTED = 15  # from so many values, whole numbers without gaps are a count of rows or patients and no measurement
_COPY = 0.99  # share of variance between the classes; two normal classes would have to lie 20 deviations apart
_LUCK = 1e-3
MOST_CODES = 12


@dataclass(frozen=True)
class Roles:
    """What a cohort's columns are to a study. A target that is no column, as one from seizure times, is not checked."""

    targets: tuple[str, ...]
    covariates: frozenset[str | None] = frozenset()
    text: str | None = None
    language: str | None = None

    @classmethod
    def of(cls, cohort: Cohort, settings: Settings) -> "Roles":
        targets, given = tuple(target for target in cohort.targets if target in cohort.table), settings.given
        covariates = frozenset(map(cohort.column, given.get("covariates", ())))
        return cls(targets, covariates, cohort.column(given.get("text", "text")), given.get("language"))

    def features(self, cohort: Cohort) -> list[str]:
        """The columns of numbers in a table of samples. Beside recordings or texts, they are only covariates."""
        if cohort.recordings is not None or self.text:
            return []
        taken = {*NO_FEATURES, *self.targets}
        return [name for name, dtype in cohort.table.dtypes.items() if dtype.kind in "biuf" and name not in taken]


def numbers(table: pd.DataFrame, columns: list[str]) -> np.ndarray:
    """In single precision, so that a value still equals its copy after a trip through a text file."""
    with np.errstate(over="ignore"):
        x = table[columns].to_numpy(dtype=np.float32, na_value=np.nan)
    return np.where(np.isfinite(x), x + np.float32(0), np.float32(np.nan))  # adding 0 turns -0 into 0


def without_leaks(cohort: Cohort, roles: Roles) -> Cohort:
    """The cohort without the feature columns that give the label away, which become findings.

    A column that the settings name as a covariate stays, with a caution.
    """
    table, columns = cohort.table, roles.features(cohort)
    reasons = {name: "is an id or a row number" for name in columns if _is_id(name, table)}
    for target in roles.targets:
        reasons |= dict.fromkeys(_label_copies(table, columns, target), f"is a copy of `{target}`")
    asked = roles.covariates
    findings = [
        Finding(CODE, f"The column `{name}` {reason}, and --covariates names it. Expect too high a score.", True)
        if name in asked
        else Finding(
            CODE,
            f"The column `{name}` {reason}, so no model may learn from it. If it is a real measurement, name it in "
            "--covariates.",
        )
        for name, reason in reasons.items()
    ]
    return replace(cohort, table=table.drop(columns=list(reasons.keys() - asked))).noting(*findings)


def _is_id(name: str, table: pd.DataFrame) -> bool:
    head = table[name].iloc[:50].to_numpy(dtype=float, na_value=np.nan)
    whole = not (head[np.isfinite(head)] % 1).any()
    if not whole and not _is_clock(head):  # most columns, and settled without reading them
        return False
    values = table[name].to_numpy(dtype=float, na_value=np.nan)
    distinct = pd.unique(values[np.isfinite(values)])
    if _is_clock(values):
        return True
    if len(distinct) < 2 or (distinct % 1).any():
        return False
    words = " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).casefold()
    if _ID.fullmatch(words):
        return True
    if len(distinct) < _COUNTED or np.ptp(distinct) >= 1.1 * len(distinct):
        return False
    # An external test set starts counting afresh.
    codes = table.reindex(columns=["split", "patient"]).assign(value=values)
    if not codes.duplicated(["split", "value"]).any():
        return True
    pairs = codes.drop_duplicates()
    return not (pairs.duplicated(["split", "value"]).any() or pairs.duplicated(["split", "patient"]).any())


def _is_clock(values: np.ndarray) -> bool:
    """Whether every row is one step past the last."""
    if len(values) < _COUNTED or not np.isfinite(values).all():
        return False
    steps = np.diff(values)
    return bool(steps[0] != 0 and np.ptp(steps) <= 1e-6 * abs(steps[0]))


def _label_copies(table: pd.DataFrame, columns: list[str], target: str) -> list[str]:
    """Columns that the label all but fixes, and columns of a few codes that fix the label."""
    rows = np.flatnonzero(table[target].notna())
    rows = rows[np.sort(np.random.default_rng(0).permutation(len(rows))[:2000])]
    x, y = pd.DataFrame(numbers(table.iloc[rows], columns), columns=columns, dtype=float), table[target].iloc[rows]
    y = pd.factorize(y)[0]
    between = 1 - (x - x.groupby(y).transform("mean")).var() / x.var()
    few_codes = (np.diff(np.sort(x.to_numpy(), axis=0), axis=0) > 0).sum(axis=0) < max(MOST_CODES, 2 * len(set(y)))
    suspects = x.columns[(between > _COPY) | few_codes]
    known = table[table[target].notna()]
    labels, patients = pd.factorize(known[target])[0], known.get("patient")
    return [name for name in suspects if copies_label(x[name], y) and copies_label(known[name], labels, patients)]


def copies_label(values: pd.Series, y: np.ndarray, patients: pd.Series | None = None, errors: float = 0) -> bool:
    """Whether the label all but fixes a column, or its few codes give the label but for a share of ``errors``."""
    owners = np.arange(len(y)) if patients is None else patients.array
    cells = pd.DataFrame({"value": values.array, "y": y, "patient": owners}).replace([np.inf, -np.inf], np.nan)
    cells = cells.dropna(subset="value")
    if cells["y"].nunique() < 2 or (n_codes := cells["value"].nunique()) < 2:
        return False
    fixed = False
    if values.dtype.kind in "biuf":
        measured = cells["value"].astype(float)
        fixed = (measured - measured.groupby(cells["y"]).transform("mean")).var() < (1 - _COPY) * measured.var()
    if not fixed:
        wrong = len(cells) - cells.groupby(["value", "y"]).size().groupby("value").max().sum()
        if n_codes > max(MOST_CODES, 2 * cells["y"].nunique()) or wrong > errors * min(
            len(cells), 4 * cells["y"].value_counts().min()
        ):
            return False
    # Among few patients, an honest feature may agree with the label by luck.
    cells = cells.drop_duplicates(["patient", "y"])
    shares = cells["y"].map(cells["y"].value_counts(normalize=True))
    free = shares if fixed and n_codes > cells["y"].nunique() else shares[cells["value"].duplicated()]
    return bool(np.log(free).sum() < np.log(_LUCK))
