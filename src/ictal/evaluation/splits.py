"""Ways to divide samples into what a model learns from and what it is tested on."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ictal.errors import IctalError, counted, listed
from ictal.evaluation.samples import Samples
from ictal.findings import Finding
from ictal.settings.study import StudySettings

FEW_PATIENTS = 30  # up to here, patients who hold several classes are left out one at a time
FEW_SAMPLES = 1000  # up to here, the luck of the draw matters enough to repeat the folds


@dataclass(frozen=True)
class Fold:
    """Row positions of a training set and of its test set."""

    train: np.ndarray
    test: np.ndarray
    repeat: int = 0
    number: int = 0

    def among(self, rows: np.ndarray) -> "Fold":
        """This fold of ``rows``, as positions in what those were taken from."""
        return replace(self, train=rows[self.train], test=rows[self.test])


@dataclass(frozen=True)
class Split:
    """Named folds; ``description`` completes the sentence "The model was scored by ..."."""

    name: str
    folds: tuple[Fold, ...]
    description: str = ""
    findings: tuple[Finding, ...] = ()


def grouped_folds(y: np.ndarray, groups: np.ndarray, count: int, seed: int = 0, repeat: int = 0) -> list[Fold]:
    """Up to ``count`` folds that keep each group whole and deal the classes evenly. ``y`` is -1 if unknown."""
    codes, names = pd.factorize(groups, sort=True)
    held = _classes_held(y, codes, len(names))
    # A group is dealt as the scarcest class that it holds, so that every fold gets its share of that class.
    stratum = np.where(held, held.sum(axis=0), np.inf).argmin(axis=1)
    stratum[~held.any(axis=1)] = held.shape[1]
    count = min(count, len(names))
    order = np.lexsort((np.random.default_rng([seed, repeat]).permutation(len(names)), stratum))
    fold = (np.argsort(order) % count)[codes]
    return [Fold(np.flatnonzero(fold != k), np.flatnonzero(fold == k), repeat, k) for k in range(count)]


def mostly_mixed(y: np.ndarray, groups: np.ndarray) -> bool:
    """Whether at least half of the groups hold more than one class."""
    codes, names = pd.factorize(groups)
    return bool((_classes_held(y, codes, len(names)).sum(axis=1) > 1).mean() >= 0.5)


def standard_splits(samples: Samples, settings: StudySettings) -> list[Split]:
    """The honest split that gives the headline, then those that stand beside it."""
    info = samples.info
    anonymous = info["patient"].isna().all()
    holdout = holdout_split(samples)
    rows = holdout.folds[0].train if holdout else np.arange(len(samples))
    splits = [holdout or grouped_split(samples, settings, "blocks" if anonymous else "patient")]
    if site := site_split(samples, rows):
        splits.append(site)
    if anonymous or info["unit"].iloc[rows].duplicated().any():
        splits.append(random_split(samples, settings.folds, settings.seed, rows))
    return splits


def grouped_split(samples: Samples, settings: StudySettings, name: str = "patient") -> Split:
    """Repeated stratified group folds, or one unit out at a time where they are few and hold both classes."""
    noun = "patient" if name == "patient" else "block"
    y, units = samples.y, samples.units
    for index, label in enumerate(samples.classes):
        if len(holders := set(units[y == index])) < 2:
            raise IctalError(
                f"The class {label!r} occurs in {counted(len(holders), noun)} ({listed(holders) or 'none'}), so no "
                f"model can learn it from some {noun}s and be tested on others. Add {noun}s with that class"
                + (", or leave it out with --classes." if len(samples.classes) > 2 else ".")
            )
    if (total := len(set(units))) <= FEW_PATIENTS and mostly_mixed(y, units):
        return Split(name, tuple(grouped_folds(y, units, total)), f"leaving out one {noun} at a time")
    repeats = settings.repeats or (3 if len(samples) <= FEW_SAMPLES else 1)
    folds = [f for r in range(repeats) for f in grouped_folds(y, units, settings.folds, settings.seed, r)]
    description = f"stratified {len(folds) // repeats}-fold cross-validation with no {noun} on both sides"
    return Split(name, tuple(folds), description + (f", repeated {repeats} times" if repeats > 1 else ""))


def random_split(samples: Samples, count: int, seed: int, rows: np.ndarray | None = None) -> Split:
    """Stratified folds over samples, whoever they came from: the leaky protocol."""
    rows = np.arange(len(samples)) if rows is None else rows
    rows = rows[samples.y[rows] >= 0]
    folds = grouped_folds(samples.y[rows], samples.info["twin"].to_numpy()[rows], count, seed)
    return Split(
        "random",
        tuple(fold.among(rows) for fold in folds),
        f"{len(folds)}-fold cross-validation over shuffled samples",
    )


def holdout_split(samples: Samples) -> Split | None:
    """The cohort's own test set, less any unit that is also in training. None if it has no test set."""
    info = samples.info
    if "split" not in info or not (marked := info["split"].eq("test").to_numpy(bool, na_value=False)).any():
        return None
    shared = marked & info["unit"].isin(info["unit"][~marked]).to_numpy()
    names = listed(info["unit"][shared].unique())
    if not (marked & ~shared).any():
        raise IctalError(
            f"Every test patient is also in the training data, by id or as a copy ({names}). If these are "
            "different people, give them different ids; otherwise test on other patients."
        )
    fold = Fold(np.flatnonzero(~marked), np.flatnonzero(marked & ~shared))
    for side, rows in (("training", fold.train), ("test", fold.test)):
        shares = samples.prevalence(rows)
        if np.count_nonzero(shares) < (len(shares) if side == "training" else 2):
            raise IctalError(
                f"The {side} set has no sample of the class {samples.classes[shares.argmin()]!r}. "
                "Check the `split` column, or that both cohorts spell their labels alike."
            )
    message = f"In both the training and the test data, and therefore left out of the test: {names}."
    findings = (Finding("shared_patients", message, serious=True),) if shared.any() else ()
    return Split("holdout", (fold,), "a test set held out from all training", findings)


def site_split(samples: Samples, rows: np.ndarray) -> Split | None:
    """Leave one site out, among ``rows``. A site is not tested if the others lack a class."""
    if "site" not in samples.info:
        return None
    info = samples.info.iloc[rows]
    folds: list[Fold] = []
    skipped = []
    for site in sorted(info["site"].dropna().unique()):
        here = info["site"].eq(site).to_numpy(bool, na_value=False)
        train = rows[~info["unit"].isin(info["unit"][here]).to_numpy()]
        if samples.prevalence(train).all():
            folds.append(Fold(train, rows[here], 0, len(folds)))
        else:
            skipped.append(site)
    message = f"Not tested as a new site, because the other sites lack a class: {listed(skipped)}."
    findings = (Finding("site_not_tested", message),) if skipped else ()
    return Split("site", tuple(folds), "leaving out one site at a time", findings) if folds else None


def _classes_held(y: np.ndarray, codes: np.ndarray, count: int) -> np.ndarray:
    held = np.zeros((count, max(y.max(initial=0), 0) + 1), dtype=bool)
    held[codes[y >= 0], y[y >= 0]] = True
    return held
