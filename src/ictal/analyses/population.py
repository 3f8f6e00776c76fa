"""Who is in the cohort, and whether the model serves every age and sex alike."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from ictal.analyses import Analysis
from ictal.cohorts.cells import find_column, key
from ictal.errors import counted, listed
from ictal.evaluation.uncertainty import scores
from ictal.findings import Finding
from ictal.studies.study import Study

_AGE_GROUPS = {"Under 18": 18, "18 to 39": 40, "40 to 64": 65, "65 and over": np.inf}
_OLDEST = 120  # TUH writes 999 for an unknown age
_SEXES = {"f": "female", "w": "female", "woman": "female", "m": "male", "man": "male"}
_UNKNOWN = {"notspecified", "unknown", "u", "?", "-"}
_PER_YEAR = {"": 1, "y": 1, "m": 12, "w": 52.18, "d": 365.25}


@dataclass(frozen=True)
class CohortPart:
    recordings: int
    patients: int
    hours: float
    mean_age: float | None
    classes: dict[str, int]


@dataclass(frozen=True)
class Population(Analysis):
    """``lengths`` counts recordings in steps of ``step_min``, and ``decades`` patients by sex and age."""

    name = "population"
    published = ("cohort",)
    cohort: dict[str, CohortPart]
    step_min: float
    lengths: np.ndarray
    decades: dict[str, np.ndarray]


@dataclass(frozen=True)
class Subgroups(Analysis):
    """A score for each ``group`` and metric, with the group's size ``n`` and its ``counts`` by class."""

    name = "subgroups"
    published = ("subgroups",)
    subgroups: list[dict[str, Any]]


def population(study: Study) -> Population | None:
    if not study.first:
        return None
    people, findings = ages_and_sexes(study.cohort.table)
    info = study.samples.info
    table = (
        people.iloc[info["row"]]
        .reset_index(drop=True)
        .join(info.reindex(columns=["label", "split", "unit", "seconds"]))
    )
    if study.cohort.of_series:
        table["seconds"] = np.array([series.duration_s for series in study.cohort.recordings or ()])[info["row"]]
    minutes, decades = table["seconds"].dropna() / 60, {}
    step = next((step for step in (0.5, 1, 2, 5, 10, 30, 60, 120) if minutes.quantile(0.98) < 10 * step), 360)
    if "age" in table:
        known = table.drop_duplicates("unit").dropna(subset="age")
        sexes, decade = known.get("sex", pd.Series("", known.index)).dropna(), (known["age"] // 10).astype(int)
        for sex in sorted(sexes.value_counts().index[:2]):
            decades[sex] = np.bincount(decade[sexes.index[sexes == sex]], minlength=decade.max() + 1)
    lengths = np.bincount(np.minimum(minutes // step, 10).astype(int))
    return Population(cohort_parts(table, study.samples.classes), step, lengths, decades, findings=findings)


def cohort_parts(table: pd.DataFrame, classes: tuple[str, ...]) -> dict[str, CohortPart]:
    """From a row per recording: ``label``, ``unit``, ``seconds``, ``split`` and perhaps ``age`` and ``sex``."""
    parts = {"all": table}
    if (test := table["split"].eq("test").fillna(False)).any():
        parts |= {"training": table[~test], "test": table[test]}
    if "sex" in table:
        parts |= {f"sex: {sex}": part for sex, part in table.groupby(table["sex"].fillna("not given"))}
    return {
        name: CohortPart(
            recordings=len(part),
            patients=part["unit"].nunique(),
            hours=part["seconds"].sum(min_count=1) / 3600,
            mean_age=part["age"].mean() if "age" in part else None,
            classes={label: int(part["label"].eq(label).sum()) for label in classes},
        )
        for name, part in parts.items()
    }


def subgroups(study: Study) -> Subgroups | None:
    tested, rows = study.pooled, []
    people = ages_and_sexes(study.cohort.table)[0].iloc[tested.info["row"]].reset_index(drop=True)
    if "age" in people:
        people["age"] = pd.cut(people["age"], [0, *_AGE_GROUPS.values()], right=False, labels=list(_AGE_GROUPS))
    for by, values in people.astype("category").items():
        for group, members in people.groupby(values.cat.add_categories("Not given").fillna("Not given")):
            part = tested.take(members.index.to_numpy())
            counts = part.info.drop_duplicates("sample")["label"].value_counts().reindex(tested.classes, fill_value=0)
            found = (
                score for score in scores(part, study.level) if score.metric in ("auc", "sensitivity", "specificity")
            )
            rows += [
                {"by": by, "group": group, "n": counts.sum(), "counts": counts, **asdict(score)} for score in found
            ]
    return Subgroups(rows) if rows else None


def ages_and_sexes(table: pd.DataFrame) -> tuple[pd.DataFrame, list[Finding]]:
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
