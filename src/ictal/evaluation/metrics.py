"""Metrics, each with its values when one unit is left out, from which the intervals follow."""

from dataclasses import dataclass

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Pairs:
    """Counts of (positive, negative) pairs that the scores put in the right order, by unit. Ties count half."""

    total: float
    involving: np.ndarray  # pairs with at least one member in the unit
    within: np.ndarray  # pairs with both members in the unit
    positives: np.ndarray
    negatives: np.ndarray


def auc(y: np.ndarray, p: np.ndarray) -> float:
    """Macro one-vs-rest AUC of probabilities ``p`` (samples, classes); NaN with fewer than two classes."""
    p, y = p[y >= 0], y[y >= 0]
    values = [
        _wins(p[y == c, c], p[y != c, c]).sum() / ((y == c).sum() * (y != c).sum()) for c in _ranked_classes(y, p)
    ]
    return float(np.mean(values)) if values else np.nan


def log_likelihood(y: np.ndarray, p: np.ndarray) -> float:
    """The mean log of the probability given to the true class. Unlike the AUC, it also rewards calibration."""
    return float(np.log(np.maximum(p[np.arange(len(y)), y], 1e-12)).mean())


def ordered_pairs(y: np.ndarray, p: np.ndarray, units: np.ndarray, n_units: int) -> list[Pairs]:
    """The pair counts of each class against the rest. ``units`` are integer codes."""
    result = []
    for c in _ranked_classes(y, p):
        score, positive = p[:, c], y == c
        wins, losses = _wins(score[positive], score[~positive]), _wins(-score[~positive], -score[positive])
        n_pos, n_neg = (np.bincount(units[side], minlength=n_units) for side in (positive, ~positive))
        ranks = pd.Series(score).groupby(units).rank().to_numpy()
        within = np.bincount(units[positive], ranks[positive], n_units) - n_pos * (n_pos + 1) / 2
        either = np.bincount(units[positive], wins, n_units) + np.bincount(units[~positive], losses, n_units)
        result.append(Pairs(float(wins.sum()), either - within, within, n_pos, n_neg))
    return result


def jackknifed(
    y: np.ndarray, p: np.ndarray, predicted: np.ndarray, units: np.ndarray, n_units: int
) -> dict[str, np.ndarray]:
    """Every metric as an array: first on all samples, then without each unit in turn. NaN where undefined."""

    def all_then_without(per_unit: np.ndarray) -> np.ndarray:
        total = per_unit.sum(axis=0, keepdims=True)
        return np.concatenate([total, total - per_unit])

    k = p.shape[1]
    hits, actual, called = (
        all_then_without(np.bincount(units * k + c, weight, n_units * k).reshape(n_units, k))
        for c, weight in ((y, y == predicted), (y, None), (predicted, None))
    )
    n = actual.sum(axis=1)
    # With two classes this is the usual (p - y)^2; with more, it is scaled to the same range of 0 to 1.
    squared = ((p - np.eye(k)[y]) ** 2).sum(axis=1) / 2
    present = actual[0] > 0
    with np.errstate(divide="ignore", invalid="ignore"):
        aucs = [
            np.concatenate([[pairs.total], pairs.total - pairs.involving])
            / (all_then_without(pairs.positives) * all_then_without(pairs.negatives))
            for pairs in ordered_pairs(y, p, units, n_units)
        ]
        recall, precision, f1 = hits / actual, hits / called, 2 * hits / (actual + called)
        rejected = n[:, None] - actual - called + hits
        specificity, npv = rejected / (n[:, None] - actual), rejected / (n[:, None] - called)

        def summary(values: np.ndarray) -> np.ndarray:
            """The positive class's value, or with more than two classes their mean."""
            return values[:, 1] if k == 2 else values[:, present].mean(axis=1)

        return {
            "auc": np.mean(aucs, axis=0) if aucs else np.full(n_units + 1, np.nan),
            "accuracy": hits.sum(axis=1) / n,
            "balanced_accuracy": recall[:, present].mean(axis=1),
            "sensitivity": summary(recall),
            "specificity": summary(specificity),
            "precision": summary(precision if k == 2 else np.nan_to_num(precision)),
            "npv": summary(npv),
            "f1": summary(f1),
            "f1_macro": np.nan_to_num(f1[:, (actual[0] + called[0]) > 0]).mean(axis=1),
            "f1_weighted": np.nansum(f1 * actual, axis=1) / n,
            "brier": all_then_without(np.bincount(units, squared, n_units)) / n,
        }


def _ranked_classes(y: np.ndarray, p: np.ndarray) -> list[int]:
    present = np.unique(y).tolist()
    return [] if len(present) < 2 else [1] if p.shape[1] == 2 else present


def _wins(scores: np.ndarray, rivals: np.ndarray) -> np.ndarray:
    """For each score, how many rivals it exceeds."""
    rivals = np.sort(rivals)
    return (np.searchsorted(rivals, scores, "left") + np.searchsorted(rivals, scores, "right")) / 2
