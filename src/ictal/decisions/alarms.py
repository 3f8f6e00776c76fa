"""A risk that passes its threshold sounds an alarm. Nothing here looks ahead."""

from typing import Any, Self

import numpy as np
import pandas as pd

from ictal.decisions.risk import best_threshold, neighbours, running_mean, thresholds, varies
from ictal.evaluation.alarms import AlarmRules, Tally, Watch, raise_alarms, tally, totals
from ictal.evaluation.deciding import Decision, decide
from ictal.evaluation.samples import Samples
from ictal.evaluation.spans import united
from ictal.evaluation.timelines import in_order


class Alarms(Decision):
    """The risk is averaged over the past ``smoothing_s``, of windows that come every ``stride_s``."""

    kind = "alarms"
    learns = True
    stride_s: float
    smoothing_s: float
    horizon_s: float
    occurrence_s: float
    refractory_s: float
    most_false_per_hour: float
    is_tuned: bool = False

    @property
    def rules(self) -> AlarmRules:
        return AlarmRules(self.horizon_s, self.occurrence_s, self.refractory_s)

    def smoothed(self, p: np.ndarray, info: pd.DataFrame) -> np.ndarray:
        return running_mean(p, info, "timeline", self.smoothing_s, 0)

    def tuned(self, p: np.ndarray, samples: Samples) -> Self:
        """At the threshold that catches the most seizures beyond chance, within the allowed rate of false alarms."""
        if not varies(p[:, 1]):
            return self
        curve = Monitoring(self, samples.info, samples.y).sweep(p[:, 1])
        allowed = curve[curve["false_alarms_per_hour"] <= self.most_false_per_hour]
        return self.but(threshold=best_threshold(allowed["sensitivity"] - allowed["chance_sensitivity"]), is_tuned=True)

    def answers(self, p: np.ndarray, cutoffs: np.ndarray, classes: tuple[str, ...], info: pd.DataFrame) -> pd.DataFrame:
        """``alarm`` is 1 where an alarm sounds, at the window's end."""
        alarm = np.zeros(len(p), dtype=int)
        alarm[np.concatenate(self.sounded(info, in_order(info), decide(p, cutoffs) == 1))] = 1
        return super().answers(p, cutoffs, classes, info).assign(alarm=alarm)

    def prepared(self, samples: Samples) -> Samples:
        """Only a window that is ``ready`` may raise an alarm. Just after a gap, the risk rests on too few."""
        times, ready = samples.info["time"].to_numpy(), np.zeros(len(samples), dtype=bool)
        for rows in in_order(samples.info):
            rows = rows[samples.judged[rows]]
            low, high = neighbours(times[rows], self.smoothing_s, 0)
            ready[rows] = (high - low) * self.stride_s >= self.smoothing_s / 2
        return samples.with_info(ready=ready)

    def sounded(self, info: pd.DataFrame, patients: list[np.ndarray], high: np.ndarray) -> list[np.ndarray]:
        """Each patient's windows that end in an alarm, given where the risk is ``high``. No label is consulted."""
        times, high = info["time"].to_numpy(), high & info["ready"].to_numpy()
        return [rows[raise_alarms(times[rows], high[rows], self.refractory_s)] for rows in patients]

    def chosen(self) -> dict[str, Any]:
        return {"smoothing_s": self.smoothing_s, "refractory_min": self.refractory_s / 60}


class Monitoring:
    """Labelled windows, arranged by patient so that many sets of alarms can be scored.

    Time with nothing to judge does not count as recorded, but the seizures that it leads up to do.
    """

    def __init__(self, decision: Alarms, info: pd.DataFrame, y: np.ndarray) -> None:
        self.decision, self.info, self.patients = decision, info, in_order(info)
        times, onsets, judged = info["time"].to_numpy(), info["onset"].to_numpy(), info["fault"].eq("").to_numpy(bool)
        spans = np.column_stack([times - info["covers"].to_numpy(), times])
        self.timelines = np.unique(info["timeline"]).tolist()
        self.watches = [
            Watch(
                np.unique(onsets[rows][np.isfinite(onsets[rows])]),
                united(spans[rows[judged[rows]]]),
                united(spans[rows[y[rows] >= 0]]),
            )
            for rows in self.patients
        ]

    def alarms(self, high: np.ndarray) -> list[np.ndarray]:
        return self.decision.sounded(self.info, self.patients, high)

    def tallies(self, high: np.ndarray) -> list[Tally]:
        times, predicting = self.info["time"].to_numpy(), self.info["predicting"].to_numpy()
        patients = zip(self.alarms(high), self.watches, strict=True)
        return [tally(times[rows], watch, self.decision.rules, predicting[rows]) for rows, watch in patients]

    def sweep(self, risk: np.ndarray) -> pd.DataFrame:
        """The cohort's metrics, indexed by threshold."""
        rows = {}
        for threshold in thresholds(risk):
            sums = {metric: parts.sum(axis=0) for metric, parts in totals(self.tallies(risk >= threshold)).items()}
            rows[threshold] = {metric: above / below if below else 0.0 for metric, (above, below) in sums.items()}
        return pd.DataFrame.from_dict(rows, orient="index")
