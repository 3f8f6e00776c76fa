"""From windows with a risk to each patient's alarms, and the choice of their threshold."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from ictal.evaluation.alarms import AlarmRules, Tally, Watch, raise_alarms, tally, totals
from ictal.evaluation.samples import Samples
from ictal.evaluation.spans import united
from ictal.settings import Settings
from ictal.tasks.forecast.labels import INTERICTAL
from ictal.tasks.timeline.protocols import best_threshold, in_order, thresholds


def alarm_rules(settings: Settings) -> AlarmRules:
    """By default the silence lasts as long as a warning, so that a risk that stays high leaves no hole in it."""
    refractory_min = settings.refractory_min or settings.occurrence_min
    return AlarmRules(60 * settings.horizon_min, 60 * settings.occurrence_min, 60 * refractory_min)


def sounded(info: pd.DataFrame, patients: list[np.ndarray], high: np.ndarray, rules: AlarmRules) -> list[np.ndarray]:
    """Of each patient's rows, those that end in an alarm, given where the risk is ``high``. No label is consulted."""
    times, high = info["time"].to_numpy(), high & info["ready"].to_numpy()
    return [rows[raise_alarms(times[rows], high[rows], rules.refractory_s)] for rows in patients]


@dataclass(frozen=True)
class Ward:
    """Labelled windows, arranged by patient so that many sets of alarms can be scored."""

    info: pd.DataFrame
    rules: AlarmRules
    rows: list[np.ndarray]
    watches: list[Watch]

    @classmethod
    def of(cls, info: pd.DataFrame, rules: AlarmRules) -> Self:
        times, onsets = info["time"].to_numpy(), info["onset"].to_numpy()
        spans = np.column_stack([times - info["covers"].to_numpy(), times])
        calm = info["label"].eq(INTERICTAL).to_numpy(bool, na_value=False)
        rows = in_order(info)
        watches = [
            Watch(np.unique(onsets[own][np.isfinite(onsets[own])]), united(spans[own]), united(spans[own[calm[own]]]))
            for own in rows
        ]
        return cls(info, rules, rows, watches)

    def alarms(self, high: np.ndarray) -> list[np.ndarray]:
        return sounded(self.info, self.rows, high, self.rules)

    def tallies(self, high: np.ndarray) -> list[Tally]:
        times = self.info["time"].to_numpy()
        return [
            tally(times[own], watch, self.rules) for own, watch in zip(self.alarms(high), self.watches, strict=True)
        ]

    def sweep(self, risk: np.ndarray) -> pd.DataFrame:
        """The cohort's metrics, indexed by threshold."""
        rows = {}
        for threshold in thresholds(risk):
            sums = {metric: parts.sum(axis=0) for metric, parts in totals(self.tallies(risk >= threshold)).items()}
            rows[threshold] = {metric: above / below if below else 0.0 for metric, (above, below) in sums.items()}
        return pd.DataFrame.from_dict(rows, orient="index")


def choose_threshold(rules: AlarmRules, most_per_hour: float, p: np.ndarray, samples: Samples) -> dict[str, float]:
    """The threshold that catches the most seizures beyond chance, within the allowed rate of false alarms."""
    if np.ptp(p[:, 1]) < 1e-9:  # no inner fold could be fitted
        return {"tuned": 0}
    curve = Ward.of(samples.info, rules).sweep(p[:, 1])
    allowed = curve[curve["false_alarms_per_hour"] <= most_per_hour]
    gains = (allowed["sensitivity"] - allowed["chance_sensitivity"]).tolist()
    return {"threshold": best_threshold(allowed.index.to_numpy(), gains), "tuned": 1}
