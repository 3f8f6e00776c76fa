"""Alarms from a running risk, and how they compare with the seizures that followed.

With horizon SPH and occurrence period SOP, an alarm at ``a`` predicts an onset ``s`` if
``a + SPH <= s <= a + SPH + SOP``. That stretch is the alarm's warning.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ictal.evaluation.spans import TOUCHING_S, covered, length, united


@dataclass(frozen=True)
class AlarmRules:
    horizon_s: float
    occurrence_s: float
    refractory_s: float

    def warnings(self, alarms: np.ndarray) -> np.ndarray:
        return alarms[:, None] + np.array([self.horizon_s, self.horizon_s + self.occurrence_s])


@dataclass(frozen=True)
class Watch:
    """What happened while one patient was watched: sorted ``onsets`` to predict, and two sets of united spans."""

    onsets: np.ndarray
    recorded: np.ndarray
    interictal: np.ndarray


@dataclass(frozen=True)
class Tally:
    """One patient's alarms against their seizures. Times count only what was recorded.

    An alarm is ``true`` if it predicts an onset, and ``false`` if it does not and was raised in interictal
    time. The others came near a seizure, too early or too late.
    """

    caught: np.ndarray  # per seizure
    true: np.ndarray  # per alarm
    false: np.ndarray  # per alarm
    recorded_s: float
    interictal_s: float
    warned_s: float
    interictal_warned_s: float

    @property
    def chance(self) -> float:
        """The chance of catching a seizure by luck: the share of interictal time under warning."""
        return self.interictal_warned_s / self.interictal_s if self.interictal_s else np.nan


def raise_alarms(times: np.ndarray, high: np.ndarray, refractory_s: float) -> np.ndarray:
    """The positions among sorted ``times`` at which the risk is ``high`` and no alarm has sounded lately."""
    candidates = np.flatnonzero(high)
    moments = times[candidates]
    raised, position = [], 0
    while position < len(moments):
        raised.append(position)
        position = max(position + 1, int(moments.searchsorted(moments[position] + refractory_s - TOUCHING_S)))
    return candidates[raised]


def tally(alarms: np.ndarray, watch: Watch, rules: AlarmRules) -> Tally:
    """Score the times ``alarms``. A warning that runs into a gap, or past the end, counts for its recorded part."""
    warnings = rules.warnings(alarms)
    predicts = (warnings[:, :1] <= watch.onsets + TOUCHING_S) & (watch.onsets - TOUCHING_S <= warnings[:, 1:])
    true = predicts.any(axis=1)
    # An alarm belongs to the moment before it, which is the EEG that raised it.
    interictal = watch.interictal.ravel().searchsorted(alarms - TOUCHING_S) % 2 == 1
    warned = united(warnings)
    return Tally(
        caught=predicts.any(axis=0),
        true=true,
        false=interictal & ~true,
        recorded_s=length(watch.recorded),
        interictal_s=length(watch.interictal),
        warned_s=float(covered(warned, watch.recorded).sum()),
        interictal_warned_s=float(covered(warned, watch.interictal).sum()),
    )


def totals(tallies: Sequence[Tally]) -> dict[str, np.ndarray]:
    """Each metric as (patients, 2): every patient's share of its numerator and of its denominator."""
    parts = {
        "sensitivity": [(t.caught.sum(), len(t.caught)) for t in tallies],
        "false_alarms_per_hour": [(t.false.sum(), t.interictal_s / 3600) for t in tallies],
        "time_in_warning": [(t.warned_s, t.recorded_s) for t in tallies],
        "chance_sensitivity": [
            (t.chance * len(t.caught), len(t.caught)) if t.interictal_s else (0, 0) for t in tallies
        ],
    }
    return {metric: np.array(pairs, dtype=float).reshape(-1, 2) for metric, pairs in parts.items()}


def p_chance(tallies: Sequence[Tally], rules: AlarmRules) -> float | None:
    """The probability of catching this many seizures by luck: the tail of the Poisson-binomial distribution.

    Patients without interictal time cannot take part. A few hours without a false alarm do not show that luck
    is impossible, so no patient's chance is put below that of one warning in the whole cohort.
    """
    tested = [t for t in tallies if t.interictal_s]
    if not sum(len(t.caught) for t in tested):
        return None
    least = rules.occurrence_s / (sum(t.interictal_s for t in tested) + rules.occurrence_s)
    distribution = np.ones(1)
    for t in tested:
        chance = min(max(t.chance, least), 1)
        for _ in t.caught:
            distribution = np.convolve(distribution, [1 - chance, chance])
    return min(1.0, float(distribution[sum(int(t.caught.sum()) for t in tested) :].sum()))
