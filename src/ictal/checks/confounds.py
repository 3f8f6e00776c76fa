"""Which facts predict the label without the EEG or the text."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from ictal.evaluation.metrics import auc
from ictal.evaluation.shortcut import Fact
from ictal.evaluation.splits import grouped_folds, mostly_mixed
from ictal.findings import Finding

NOTABLE = 0.65  # AUC
STRONG = 0.75  # the AUC from which a confound is serious where no model has been tested against it
FALSE_ALARMS = 0.01  # per cohort and target, over all facts
SUSPECT = 0.1  # the p, for each fact alone, under which a model must be shown to add to it
_MOST_ROWS, _ROWS_EACH, _MOST_NAMED = 3000, 20, 10


@dataclass(frozen=True)
class Confound:
    """A fact that may go with the label, and its AUC alone. If it is ``notable``, it surely does, and strongly."""

    fact: Fact
    auc: float
    notable: bool


def find_confounds(facts: Sequence[Fact], y: np.ndarray, units: np.ndarray, seed: int) -> list[Confound]:
    """Strongest first. Where units hold several classes, there are samples enough to suspect every fact."""
    rng, mixed, units = np.random.default_rng(seed), mostly_mixed(y, units), pd.factorize(units)[0]
    rows = _drawn(y, units, _ROWS_EACH if mixed else 1, rng) if facts else np.empty(0, int)
    if len(set(y[rows])) < 2:
        return []
    y, units, found = pd.factorize(y[rows], sort=True)[0], units[rows], []
    within, readings = units if mixed else None, [_readings(fact, rows) for fact in facts]
    level = FALSE_ALARMS / max(1, sum(map(len, readings)))
    for fact, own in zip(facts, readings, strict=True):
        scored = sorted(((_held_out_auc(r, y, units), r) for r in own), key=lambda pair: -pair[0])
        sure = (value for value, r in scored if value >= NOTABLE and _p_shuffled(r, y, within, level, rng) <= level)
        if value := next(sure, None):
            found.append(Confound(fact, value, True))
        elif own and (mixed or any(_p_shuffled(r, y, None, SUSPECT / len(own), rng) < 1 for r in own)):
            found.append(Confound(fact, scored[0][0], False))
    return sorted(found, key=lambda confound: (not confound.notable, -confound.auc))


def confound_findings(confounds: Sequence[Confound], target: str, model_auc: float | None = None) -> list[Finding]:
    """Beside a model the strongest is serious, unless the user asked the model to use it."""
    notable, findings = [confound for confound in confounds if confound.notable], []
    strongest = next((confound for confound in notable if not confound.fact.asked), None)
    against = "" if model_auc is None else f", against the model's {model_auc:.2f}"
    for confound in notable[:_MOST_NAMED]:
        advice = (
            "The models see it, so make sure that it is known before the answer is."
            if confound.fact.asked
            else "A model can score by picking up whatever goes with it, and miss the condition. To rule that out, "
            "match the classes on it."
        )
        name = confound.fact.name[0].upper() + confound.fact.name[1:]
        serious = confound.auc >= STRONG if model_auc is None else confound is strongest
        said = f"{name} alone predicts `{target}` with AUC {confound.auc:.2f}{against}. {advice}"
        findings.append(Finding("confound", said, serious))
    if rest := notable[_MOST_NAMED:]:
        findings.append(Finding("confound", f"Weaker confounds: {', '.join(other.fact.name for other in rest)}."))
    return findings


def _drawn(y: np.ndarray, units: np.ndarray, each: int, rng: np.random.Generator) -> np.ndarray:
    """Up to ``each`` rows of every patient and class, so that no patient passes for many. Rare classes come first."""
    rows = rng.permutation(np.flatnonzero(y >= 0))
    each = max(each, 200 // len(set(units))) if each > 1 else 1
    rows = rows[pd.Series(rows).groupby([units[rows], y[rows]]).cumcount() < each]
    rows = rows[np.argsort(pd.Series(rows).groupby(y[rows]).cumcount(), kind="stable")[:_MOST_ROWS]]
    return rows[np.argsort(units[rows], kind="stable")]


def _readings(fact: Fact, rows: np.ndarray) -> list[np.ndarray]:
    """A fact as levels (integers from 0) and, if it has an order, as ranks (floats) and as bands of those."""
    values = pd.Series(fact.values[rows])
    levels = pd.factorize(values, use_na_sentinel=False)[0]
    readings = [levels] if 0 < levels.max() < 0.75 * len(levels) else []
    if fact.ordered and values.nunique() > 2:
        ranks = values.rank(pct=True)
        bands = np.ceil(ranks.fillna(0).to_numpy(float) * np.clip(len(ranks) // 15, 3, 10)).astype(int)
        readings += [ranks.fillna(0.5).to_numpy(float), bands]
    return readings


def _held_out_auc(reading: np.ndarray, y: np.ndarray, units: np.ndarray) -> float:
    everything = np.arange(len(y))
    if (own := auc(y, _scores(reading, y, everything))) < NOTABLE or reading.dtype.kind == "f":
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
