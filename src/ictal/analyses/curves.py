"""How held-out predictions are right and wrong: ROC, precision, calibration and confusion."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ictal.analyses import Analysis
from ictal.evaluation.predictions import Predictions
from ictal.studies.study import Study

_POINTS = 250


@dataclass(frozen=True)
class Curve:
    x: np.ndarray
    y: np.ndarray
    label: str = ""

    @classmethod
    def through(cls, x: np.ndarray, y: np.ndarray, label: str = "") -> "Curve":
        """With no more points than a chart can show."""
        kept = np.unique(np.linspace(0, len(x) - 1, _POINTS).round().astype(int))
        return cls(np.asarray(x)[kept].round(4), np.asarray(y)[kept].round(4), label)


@dataclass(frozen=True)
class Curves(Analysis):
    """Each list has a curve for the positive class or, of more than two classes, for each."""

    name = "curves"
    roc: list[Curve]
    precision: list[Curve]
    calibration: list[Curve]
    confusion: np.ndarray
    repeats: int

    @classmethod
    def of(cls, predictions: Predictions) -> "Curves":
        k, repeats = len(predictions.classes), predictions.info["repeat"].nunique()
        counts = np.bincount(predictions.y * k + predictions.predicted, minlength=k * k).reshape(k, k)
        curves, present = cls([], [], [], counts / repeats, repeats), np.unique(predictions.y)
        bins = int(np.clip(predictions.info["sample"].nunique() // 15, 3, 10))
        for c in [] if len(present) < 2 else [1] if k == 2 else present:
            label = "" if k == 2 else predictions.classes[c]
            by_risk = pd.Series(predictions.y == c).groupby(predictions.p[:, c]).agg(["sum", "size"])
            true, called = by_risk[::-1].cumsum().to_numpy().T
            false = called - true
            curves.roc.append(Curve.through(np.append(0, false / false[-1]), np.append(0, true / true[-1]), label))
            curves.precision.append(Curve.through(true / true[-1], true / called, label))
            # Bins of equally many samples would hide a rare class's high probabilities in the last one.
            by_risk["risk"] = by_risk.index * by_risk["size"]
            mass = (by_risk["risk"] + by_risk["size"] * predictions.p[:, c].mean()).cumsum()
            binned = by_risk.groupby(np.ceil(mass / mass.max() * bins)).sum()
            curves.calibration.append(
                Curve.through(binned["risk"] / binned["size"], binned["sum"] / binned["size"], label)
            )
        return curves


def curves(study: Study) -> Curves:
    return Curves.of(study.pooled)
