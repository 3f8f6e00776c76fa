"""What predicts the label without the EEG or the text: a covariate, a site, a device, a rate, a duration."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from ictal.checks.columns import Roles, numbers
from ictal.cohorts import Cohort
from ictal.evaluation.metrics import auc
from ictal.evaluation.splits import grouped_folds, mostly_mixed
from ictal.findings import Finding

NOTABLE = 0.65  # AUC
FALSE_ALARMS = 0.01  # per cohort and target, over all candidates
_NEARLY_THE_LABEL = 0.95
_MOST_ROWS, _ROWS_EACH = 3000, 20
_ONSET_LABELS = ("region", "lobe", "side")  # beside descriptions, these are other forms of the answer
_DATE = r"\d{1,4}[-/.]\w{1,3}[-/.]\d{2,4}"


@dataclass(frozen=True)
class Confound:
    name: str  # as it stands in a sentence
    target: str
    auc: float
    seen: bool  # whether the models are given it

    def finding(self, model_auc: float | None, rivals: bool) -> Finding:
        against = "" if model_auc is None else f", against the model's {model_auc:.2f}"
        advice = (
            "The models see it, so make sure that it is known before the answer is."
            if self.seen
            else "A model can score by picking up whatever goes with it, and miss the condition. Unless that is what "
            "it should use, match the classes on it, or test on data where the two do not go together."
        )
        said = f"{self.name} alone predicts `{self.target}` with AUC {self.auc:.2f}{against}. {advice}"
        return Finding("confound", said, serious=rivals)


def find_confounds(cohort: Cohort, roles: Roles, twins: np.ndarray, seed: int) -> list[Confound]:
    """Those that predict a target on other patients, and beyond what shuffling the labels gives. Strongest first."""
    table, found = cohort.table, []
    source = next((name for name in ("patient", "block") if name in table), None)
    units = pd.factorize(table[source], use_na_sentinel=False)[0] if source else twins
    for target in roles.targets:
        y, rng = pd.factorize(table[target], sort=True)[0], np.random.default_rng(seed)
        mixed = mostly_mixed(y, units)
        rows = _drawn(y, units, _ROWS_EACH if mixed else 1, rng)
        if len(set(y[rows])) < 2:
            continue
        y, here = pd.factorize(y[rows], sort=True)[0], units[rows]
        candidates = list(_candidates(cohort, rows, roles))
        level = FALSE_ALARMS / max(1, sum(len(readings) for _, readings, _, _ in candidates))
        for name, readings, seen, notable in candidates:
            scored = [(_held_out_auc(r, y, here, notable), r) for r in readings]
            for value, reading in sorted(scored, key=lambda pair: -pair[0]):
                if value >= notable and _p_shuffled(reading, y, here if mixed else None, level, rng) <= level:
                    found.append(Confound(name, target, value, seen))
                    break
    return sorted(found, key=lambda confound: -confound.auc)


def _drawn(y: np.ndarray, units: np.ndarray, each: int, rng: np.random.Generator) -> np.ndarray:
    """Up to ``each`` rows of every patient and class, so that no patient passes for many. Rare classes come first."""
    rows = rng.permutation(np.flatnonzero(y >= 0))
    each = max(each, 200 // len(set(units))) if each > 1 else 1
    rows = rows[pd.Series(rows).groupby([units[rows], y[rows]]).cumcount() < each]
    rows = rows[np.argsort(pd.Series(rows).groupby(y[rows]).cumcount(), kind="stable")[:_MOST_ROWS]]
    return rows[np.argsort(units[rows], kind="stable")]


def _candidates(cohort: Cohort, rows: np.ndarray, roles: Roles) -> Iterator[tuple[str, list[np.ndarray], bool, float]]:
    """Each one's name, its readings, whether models see it, and the AUC from which it is worth a word."""
    table, asked = cohort.table.iloc[rows], roles.covariates
    features = [name for name in roles.features(cohort) if name not in asked]
    skipped = {"path", "patient", "split", "block", "recording", roles.text, *roles.targets, *features}
    if roles.text:
        skipped |= {cohort.column(name) for name in _ONSET_LABELS} - asked
    columns = {f"`{name}`": (table[name], name in asked) for name in table if name not in skipped}
    if cohort.recordings is not None:
        recordings = [cohort.recordings[row] for row in rows]
        facts = {
            "The sampling rate": [recording.sfreq for recording in recordings],
            "The recording's duration": [round(recording.duration_s) for recording in recordings],
            "The set of channels": [" ".join(sorted(r.ch_names)) + r.reference for r in recordings],
            "The date of recording": table["start"],
            "The hour of recording": table["start"].dt.hour,
        }
        columns.pop("`start`", None)
        columns |= {name: (pd.Series(values), False) for name, values in facts.items()}
    elif "start" in table and table["start"].dtype.kind != "M":  # seconds into the recording, which no model sees
        columns.pop("`start`", None)
    if features:
        x = numbers(table, features)
        columns["The number of empty cells in a row"] = (pd.Series(np.isnan(x).sum(axis=1)), True)
        # Measurements are meant to predict the label. Only a column of a few codes is suspect, if it nearly is it.
        for index in np.flatnonzero((np.diff(np.sort(x, axis=0), axis=0) > 0).sum(axis=0) == 1):
            yield f"`{features[index]}`", [pd.factorize(x[:, index])[0] + 1], True, _NEARLY_THE_LABEL
    for name, (values, seen) in columns.items():
        if values.nunique(dropna=False) > 1:
            yield name, _readings(values), seen, NOTABLE


def _readings(values: pd.Series) -> list[np.ndarray]:
    """A column as levels (integers from 0) and, if it has an order, as ranks (floats) and as bands of those."""
    if values.dtype.kind == "M":
        values = values.dt.normalize()
    elif values.dtype.kind not in "biuf":
        values = values.astype("string").str.strip().str.casefold()
    levels, ordered = pd.factorize(values, use_na_sentinel=False)[0], values
    readings = [levels] if levels.max() < 0.75 * len(levels) else []
    if values.dtype.kind not in "biufM":
        if not values.dropna().str.match(_DATE).all():
            return readings
        with warnings.catch_warnings(action="ignore"):  # day or month first: whichever reads more of them
            dates = [pd.to_datetime(values, dayfirst=first, errors="coerce", utc=True) for first in (False, True)]
        ordered = max(dates, key=pd.Series.count)
    if ordered.nunique() > 2:
        ranks = ordered.rank(pct=True)
        bands = np.ceil(ranks.fillna(0).to_numpy(float) * np.clip(len(ranks) // 15, 3, 10)).astype(int)
        readings += [ranks.fillna(0.5).to_numpy(float), bands]
    return readings


def _held_out_auc(reading: np.ndarray, y: np.ndarray, units: np.ndarray, notable: float) -> float:
    everything = np.arange(len(y))
    if (own := auc(y, _scores(reading, y, everything))) < notable or reading.dtype.kind == "f":
        return own  # too low already, or with nothing to overfit but a direction
    if units.min() == units.max():
        units = everything
    folds = [fold for repeat in range(3) for fold in grouped_folds(y, units, 5, 0, repeat)]
    values = np.array([auc(y[fold.test], _scores(reading, y, fold.train)[fold.test]) for fold in folds])
    return float(np.nanmean(values)) if np.isfinite(values).any() else 0.5


def _scores(reading: np.ndarray, y: np.ndarray, train: np.ndarray) -> np.ndarray:
    """For every row and class: the class's share at the row's level, or the rank in the class's direction."""
    one_hot = np.eye(y.max() + 1)[y[train]]
    if reading.dtype.kind == "f":
        return np.outer(reading, np.sign((reading[train] - reading[train].mean()) @ one_hot))
    counts = np.tile(one_hot.mean(axis=0), (reading.max() + 1, 1))
    np.add.at(counts, reading[train], one_hot)
    return np.round(counts / counts.sum(axis=1, keepdims=True), 12)[reading]


def _p_shuffled(
    reading: np.ndarray, y: np.ndarray, within: np.ndarray | None, level: float, rng: np.random.Generator
) -> float:
    """How often shuffled labels divide the reading as well: between patients, or ``within`` each if given.

    For levels the statistic is Pearson's, for ranks that of Kruskal and Wallis. It stops once ``level`` is missed.
    """
    if reading.dtype.kind == "f":
        design = csr_array((reading - reading.mean())[None])
    else:
        design = csr_array((np.bincount(reading)[reading] ** -0.5, (reading, np.arange(len(y)))))

    def statistic(labels: np.ndarray) -> np.ndarray:
        return np.sum([((design @ (labels == c).T) ** 2).sum(axis=0) / n for c, n in enumerate(np.bincount(y))], 0)

    observed, as_large, batches = statistic(y[None])[0] * (1 - 1e-9), 1, int(np.clip(3 / level / 200, 5, 50))
    for _ in range(batches):
        order = np.argsort(rng.random((200, len(y))) + (0 if within is None else within), axis=1)
        if (as_large := as_large + int((statistic(y[order]) >= observed).sum())) > max(1, level * 200 * batches):
            return 1.0
    return min(as_large / (200 * batches + 1), level)
