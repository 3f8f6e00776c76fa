"""From a cohort's columns to each sample's class and unit."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from ictal.checks.ids import alike_ids
from ictal.checks.pairs import components
from ictal.cohorts import Cohort
from ictal.errors import IctalError, counted, listed
from ictal.evaluation.samples import Samples
from ictal.findings import Finding
from ictal.settings import Settings
from ictal.settings.reading import ReadingSettings
from ictal.settings.study import StudySettings

MOST_CLASSES = 50
BLOCKS_PER_CLASS = 10
_NEGATIVE = re.compile(
    r"0|n|no|false|neg(ative)?|normale?|controls?|healthy|background|bckg|baseline|inter.?ictal|(no[nt]?)[-_ ].*|rest"
)
_POSITIVE = re.compile(r"1|yes|true|pos(itive)?|abnormal|seizure|sz|(pre.?)?ictal|epilepsy|epileptic")


def require_patients(cohort: Cohort) -> None:
    if cohort.anonymous:
        return
    if "patient" not in cohort.table:
        raise IctalError(
            f"{cohort.source} has no `patient` column; it has {listed(cohort.table.columns)}. Name the column of "
            "patient ids with --patient COL. If there is none, --patient none scores blocks of data instead, "
            "which says nothing about new patients."
        )
    if (missing := np.flatnonzero(cohort.table["patient"].isna())).size:
        raise IctalError(
            f"{cohort.source}, row {cohort.lines[missing[0]]}: the patient is empty ({counted(len(missing), 'row')} "
            "in all). Fill in every patient id, so that nobody lands on both sides of a split."
        )


def with_clean_labels(cohort: Cohort, settings: Settings) -> Cohort:
    """Find the label columns, pick or merge the first one's classes, and drop rows that have no label at all."""
    targets = tuple(label_column(cohort, name) for name in settings.of(ReadingSettings).label or ("label",))
    classes = settings.of(StudySettings).classes
    table, findings = cohort.table.copy(), list(cohort.findings)
    for target in targets:
        if (empty := table[target].isna()).any():
            rows = listed(np.asarray(cohort.lines)[empty.to_numpy()])
            message = f"Left out for having no `{target}`: {counted(int(empty.sum()), 'row')} ({rows})."
            findings.append(Finding("excluded", message))
    if classes:
        before = table[targets[0]]
        table[targets[0]] = _merged(before, classes)
        if (dropped := before[table[targets[0]].isna()].dropna()).size:
            message = f"Left out by the choice of classes: {counted(len(dropped), 'row')} ({listed(dropped.unique())})."
            findings.append(Finding("excluded", message))
    keep = np.flatnonzero(table[list(targets)].notna().any(axis=1))
    for target in targets:
        _check_classes(table[target], target, cohort.source)
    return replace(cohort, table=table, findings=tuple(findings), targets=targets).take(keep)


def label_column(cohort: Cohort, name: str) -> str:
    if (column := cohort.column(name)) is None:
        raise IctalError(
            f"{cohort.source} has no `{name}` column; it has {listed(cohort.table.columns)}. A study needs a table "
            "with the column to predict, such as cohort.csv; name that column with --label COL."
        )
    return column


def labelled(
    samples: Samples, cohort: Cohort, target: str, twins: np.ndarray, positive: str | None, positives: tuple[str, ...]
) -> Samples:
    """Complete ``info`` for a study of ``target``. ``twins`` numbers the cohort's rows, alike for copies."""
    info = samples.info.assign(sample=np.arange(len(samples)))
    rows = info["row"].to_numpy()
    for name in ("split", "site"):
        if name in cohort.table:
            info[name] = cohort.table[name].array.take(rows)
    own_labels = "label" in info
    if not own_labels:
        info["label"] = cohort.table[target].array.take(rows)
    if "train" not in info:
        info["train"] = True
    alike = alike_ids(cohort)
    if "unit" in info or cohort.anonymous:
        units = info["unit"] if "unit" in info else _sources(info, cohort)
        info["unit"] = _joined(units, units, twins, rows, alike)
    else:  # a patient is linked through all their rows, whichever of them the samples stand for
        info["unit"] = _joined(info["patient"], cohort.table["patient"], twins, np.arange(len(twins)), alike)
    info["twin"] = info.groupby([twins[rows], info["start"].fillna(0)], sort=False).ngroup()
    _check_classes(info["label"], target, cohort.source)
    samples = replace(samples, info=info, classes=_ordered(info["label"], positive, positives), target=target)
    _check_judged(samples, cohort.source)
    return samples if own_labels or info["label"].notna().all() else samples.take(np.flatnonzero(info["label"].notna()))


def only_within(cohort: Cohort, target: str) -> tuple[str, str] | None:
    """Another target and its class, if ``target`` was labelled there alone, beyond what luck would give."""
    table = cohort.table
    for other in (name for name in cohort.targets if name != target):
        both = table[table[[target, other]].notna().all(axis=1)]
        if both[other].nunique() == 1:
            name, people = both[other].iloc[0], both.get("patient", both.index).nunique()
            if (table[other].dropna() == name).mean() ** people < 0.01:
                return other, name
    return None


def _check_judged(samples: Samples, source: str) -> None:
    for name, share in zip(samples.classes, samples.prevalence(), strict=True):
        if not share:
            reason = samples.info["fault"][samples.info["label"] == name].mode()[0]
            raise IctalError(
                f"{source}: no sample of the class {name!r} holds anything to judge ({reason}). Check the data, or "
                "name the channels that hold EEG with `channels` in the settings."
            )


def _check_classes(labels: pd.Series, target: str, source: str) -> None:
    names = sorted(labels.dropna().unique())
    if len(names) < 2:
        raise IctalError(f"{source}: `{target}` has only {listed(names) or 'empty cells'}. A study needs two classes.")
    if len(names) > MOST_CLASSES:
        raise IctalError(
            f"{source}: `{target}` has {len(names):,} different values ({listed(names, 4)}), and the limit is "
            f"{MOST_CLASSES} classes. Name a column of classes with --label COL."
        )


def _merged(labels: pd.Series, wanted: tuple[str, ...]) -> pd.Series:
    """Apply ``A,E``, ``A+B,E``, ``healthy=A+B,E`` or ``E,rest``."""
    known = {name.casefold(): name for name in sorted(labels.dropna().unique())}
    mapping: dict[str, str] = {}
    rest = None
    for item in wanted:
        title, _, members = ("", "", item) if item.casefold() in known else item.rpartition("=")
        keys = [key.strip().casefold() for key in ([members] if members.casefold() in known else members.split("+"))]
        if keys == ["rest"] and "rest" not in known:
            rest = title.strip() or "rest"
            continue
        for key in keys:
            if key not in known or known[key] in mapping:
                problem = "is named twice" if key in known else "is not a class"
                raise IctalError(f"--classes: {key!r} {problem}. The classes are {listed(known.values(), 20)}.")
        mapping |= {known[key]: title.strip() or "+".join(known[k] for k in keys) for key in keys}
    return labels.map(mapping if rest is None else dict.fromkeys(known.values(), rest) | mapping).astype("str")


def _ordered(labels: pd.Series, positive: str | None, positives: tuple[str, ...]) -> tuple[str, ...]:
    """Sorted, but of two classes the positive is last: as asked, else by its name, else the rarer one."""
    counts = labels.value_counts()
    names = sorted(counts.index)
    if positive is not None:
        asked = [name for name in names if name.casefold() == positive.strip().casefold()]
        if not asked:
            raise IctalError(f"--positive: {positive!r} is not a class. The classes are {listed(names)}.")
        if len(names) > 2:
            raise IctalError(f"--positive needs two classes, not {len(names)}. Add --classes {asked[0]},rest.")
        return tuple(sorted(names, key=asked.__contains__))

    def rank(name: str) -> tuple[bool, bool, bool, int]:
        word = name.casefold()
        return word in positives, bool(_POSITIVE.fullmatch(word)), not _NEGATIVE.fullmatch(word), -counts[name]

    return tuple(sorted(names, key=rank) if len(names) == 2 else names)


def _sources(info: pd.DataFrame, cohort: Cohort) -> pd.Series:
    """The finest known source, else contiguous rows within a class."""
    if "block" in cohort.table:
        return pd.Series(cohort.table["block"].array.take(info["row"].to_numpy())).astype(str)
    if cohort.recordings is not None:
        return info["recording"]
    runs = info.groupby([name for name in ("split", "label") if name in info], dropna=False, sort=False)
    block = runs.cumcount() * BLOCKS_PER_CLASS // runs["row"].transform("size")
    return "block " + (runs.ngroup() * BLOCKS_PER_CLASS + block + 1).astype(str).str.zfill(2)


def _joined(units: pd.Series, owners: pd.Series, twins: np.ndarray, rows: np.ndarray, alike: np.ndarray) -> np.ndarray:
    """``units``, merged under the first name where they own copies or have ``alike`` ids. ``owners`` own ``rows``."""
    names = pd.Index(sorted({*units.unique(), *owners.unique(), *alike.ravel()}))
    copied = np.bincount(twins)[twins[rows]] > 1
    copies = np.column_stack([names.get_indexer(owners[copied]), len(names) + twins[rows][copied]])
    links = np.concatenate([copies, names.get_indexer(alike.ravel()).reshape(-1, 2)])
    component = components(links, len(names) + twins.max() + 1)
    merged = pd.Series(names).groupby(component[: len(names)]).transform("first")
    return merged.to_numpy(dtype=object)[names.get_indexer(units)]
