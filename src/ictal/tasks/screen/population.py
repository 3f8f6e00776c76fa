"""Who is in the cohort, and whether the model serves every age and sex alike."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from ictal.cohorts.cells import find_column, key
from ictal.errors import counted, listed
from ictal.evaluation.uncertainty import scores
from ictal.findings import Finding
from ictal.runs.sections import Chart, Section, Table, bars, number, percent
from ictal.tasks.base import Extras
from ictal.tasks.results import cell
from ictal.tasks.study import Study

_AGE_GROUPS = {"Under 18": 18, "18 to 39": 40, "40 to 64": 65, "65 and over": np.inf}
_OLDEST = 120  # TUH writes 999 for an unknown age
_SEXES = {"f": "female", "w": "female", "woman": "female", "m": "male", "man": "male"}
_UNKNOWN = {"notspecified", "unknown", "u", "?", "-"}
_PER_YEAR = {"": 1, "y": 1, "m": 12, "w": 52.18, "d": 365.25}
_METRICS = {"auc": "AUC", "sensitivity": "Sensitivity", "specificity": "Specificity"}


def extras(study: Study) -> Extras:
    people, findings = describe(study.cohort.table)
    people["minutes"] = [recording.duration_s / 60 for recording in study.cohort.recordings or ()]
    extras = _subgroups(study, people)
    if study.first:
        info = study.samples.info
        table = people.iloc[info["row"]].reset_index(drop=True).join(info.filter(["label", "split", "unit"]))
        details, section = statistics(table, study.samples.classes)
        extras.extend(Extras(findings=findings, sections=[section], details={"cohort": details}))
    return extras


def describe(table: pd.DataFrame) -> tuple[pd.DataFrame, list[Finding]]:
    """The columns ``age``, in years, and ``sex``, as far as the cohort has them."""
    people, findings = pd.DataFrame(index=table.index), []
    if column := find_column(table, "age", "age_years", "age (years)"):
        texts = table[column].astype("str").str.strip().str.lower().str.replace(",", ".")
        parts = texts.str.extract(r"^>?\s*(\d+\.?\d*)\s*(?:\+|([ymwd])[a-z]*\.?)?$")
        years = parts[0].astype(float) / parts[1].fillna("").map(_PER_YEAR)
        people["age"] = years.where(years <= _OLDEST)
        if (unread := texts[people["age"].isna()].dropna()).size:
            message = (
                f"In {counted(len(unread), 'row')}, `{column}` is not an age in years ({listed(unread.unique())}). "
                "They count as of unknown age."
            )
            findings.append(Finding("unknown_age", message))
    if column := find_column(table, "sex", "gender"):
        sexes = table[column].map(lambda value: f"{value:g}" if isinstance(value, float) else key(value), "ignore")
        people["sex"] = sexes.replace(_SEXES).mask(sexes.isin(_UNKNOWN))
    return people.dropna(axis=1, how="all"), findings


def statistics(table: pd.DataFrame, classes: tuple[str, ...]) -> tuple[dict[str, Any], Section]:
    """From a row per recording: ``label``, ``unit``, ``minutes`` and perhaps ``split``, ``age`` and ``sex``."""
    parts = {"all": table}
    if "split" in table and (test := table["split"].eq("test").fillna(False)).any():
        parts |= {"training": table[~test], "test": table[test]}
    if "sex" in table:
        parts |= {f"sex: {sex}": part for sex, part in table.groupby(table["sex"].fillna("not given"))}
    details = {
        name: {
            "recordings": len(part),
            "patients": part["unit"].nunique(),
            "hours": part["minutes"].sum() / 60,
            "mean_age": part["age"].mean() if "age" in part else None,
            "classes": {label: int(part["label"].eq(label).sum()) for label in classes},
        }
        for name, part in parts.items()
    }
    rows = [
        [
            name.capitalize(),
            f"{one['recordings']:,}",
            *(f"{count:,} ({percent(count / one['recordings'], 1)})" for count in one["classes"].values()),
            number(one["hours"], 1),
            number(one["mean_age"], 1),
        ]
        for name, one in details.items()
    ]
    charts = [_durations(table["minutes"]), *([_pyramid(table.drop_duplicates("unit"))] if "age" in table else [])]
    return details, Section(
        "The data set", [], charts, [Table(["", "Recordings", *classes, "Hours", "Mean age"], rows)]
    )


def _durations(minutes: pd.Series) -> Chart:
    step = next((step for step in (0.5, 1, 2, 5, 10, 30, 60, 120) if minutes.quantile(0.98) < 10 * step), 360)
    counts = np.bincount(np.minimum(minutes // step, 10).astype(int))
    names = [f"{index * step:g}" + ("+" if index == 10 else f"–{(index + 1) * step:g}") for index in range(len(counts))]
    return Chart("Length of the recordings", [bars(names, counts, upright=True)], "Minutes", "Recordings")


def _pyramid(patients: pd.DataFrame) -> Chart:
    known = patients.dropna(subset="age")
    decades = (known["age"] // 10).astype(int)
    names = [f"{10 * decade}–{10 * decade + 9}" for decade in range(decades.max() + 1)][::-1]
    sexes = known["sex"].value_counts().index[:2].sort_values() if "sex" in known else []
    sides = {sex: decades[known["sex"] == sex] for sex in sexes} or {"": decades}
    marks = [
        bars(names, np.bincount(side, minlength=len(names))[::-1] * (-1) ** index, sex, index)
        for index, (sex, side) in enumerate(sides.items())
    ]
    return Chart("Age pyramid" if len(sides) > 1 else "Ages", marks, "Patients", "Years")


def _subgroups(study: Study, people: pd.DataFrame) -> Extras:
    tested = study.pooled
    people = people.iloc[tested.info["row"]].reset_index(drop=True)
    groups = {}
    if "age" in people:
        groups["age"] = pd.cut(people["age"], [0, *_AGE_GROUPS.values()], right=False, labels=list(_AGE_GROUPS))
    if "sex" in people:
        groups["sex"] = people["sex"].astype("category")
    rows, details = [], []
    for name, values in groups.items():
        for value, members in people.groupby(values.cat.add_categories("Not given").fillna("Not given")):
            part = tested.take(members.index.to_numpy())
            found = {s.metric: s for s in scores(part, study.target, "recording") if s.metric in _METRICS}
            counts = part.info.drop_duplicates("sample")["label"].value_counts().reindex(tested.classes, fill_value=0)
            rows.append(
                [f"{name.capitalize()}: {value.lower()}", *map("{:,}".format, counts), *map(cell, found.values())]
            )
            details += [{"by": name, "group": value, "n": counts.sum(), **asdict(score)} for score in found.values()]
    if not rows:
        return Extras()
    text = "The same held-out answers, by group. Small groups give wide intervals: compare those, not the values."
    table = Table(["", *tested.classes, *_METRICS.values()], rows, "Recordings per class, and 95% intervals.")
    section = Section(f"By {' and '.join(groups)}", [text], tables=[table])
    return Extras(sections=[section], details={"subgroups": details} if study.first else {})
