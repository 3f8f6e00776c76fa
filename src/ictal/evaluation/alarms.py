"""Alarms from a running risk, and how they compare with the seizures that followed.

With horizon SPH and occurrence period SOP, an alarm at ``a`` predicts an onset ``s`` if
``a + SPH <= s <= a + SPH + SOP``. That stretch is the alarm's warning.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from ictal.evaluation.spans import TOUCHING_S, covered, length, united

_TURNS = 2000


@dataclass(frozen=True)
class AlarmRules:
    horizon_s: float
    occurrence_s: float
    refractory_s: float

    def warnings(self, alarms: np.ndarray) -> np.ndarray:
        return alarms[:, None] + np.array([self.horizon_s, self.horizon_s + self.occurrence_s])


@dataclass(frozen=True)
class Watch:
    """One patient's sorted ``onsets`` to predict, and the united spans that were ``recorded`` and ``labelled``."""

    onsets: np.ndarray
    recorded: np.ndarray
    labelled: np.ndarray

    def clock(self, times: np.ndarray) -> np.ndarray:
        """The seconds of labelled time before each of ``times``."""
        since_ever = np.column_stack([np.full(times.size, -np.inf), times.ravel()])
        return covered(since_ever, self.labelled).reshape(times.shape)


@dataclass(frozen=True)
class Tally:
    """One patient's alarms against their seizures. Times count only what was recorded.

    An alarm is ``true`` if it predicts one of the onsets, and ``false`` if it predicts no seizure at all. For the test
    against chance, labelled time is joined into a ring of ``ring_s``, on which lie the ``sounded`` alarms that it
    holds, and each seizure's ``preictal`` span.
    """

    caught: np.ndarray  # per seizure
    true: np.ndarray  # per alarm
    false: np.ndarray  # per alarm
    recorded_s: float
    warned_s: float
    ring_s: float
    sounded: np.ndarray
    preictal: np.ndarray

    @property
    def by_luck(self) -> float:
        """How many seizures these alarms would catch on average, if they were turned on the ring at random."""
        if not len(self.sounded):
            return 0.0
        apart = np.diff(self.sounded, append=self.sounded[0] + self.ring_s)
        return float(np.minimum(apart, np.diff(self.preictal)).sum() / self.ring_s)

    def turned(self) -> np.ndarray:
        """How many they catch at each of many even turns, of which the first is none."""
        turns = np.arange(_TURNS)[:, None, None] * self.ring_s / _TURNS
        before = np.concatenate([self.sounded, self.sounded + self.ring_s]).searchsorted(self.preictal + turns)
        return np.asarray((before[..., 1] > before[..., 0]).sum(axis=1))


def raise_alarms(times: np.ndarray, high: np.ndarray, refractory_s: float) -> np.ndarray:
    """The positions among sorted ``times`` at which the risk is ``high`` and no alarm has sounded lately."""
    candidates = np.flatnonzero(high)
    moments = times[candidates]
    raised, position = [], 0
    while position < len(moments):
        raised.append(position)
        position = max(position + 1, int(moments.searchsorted(moments[position] + refractory_s - TOUCHING_S)))
    return candidates[raised]


def tally(alarms: np.ndarray, watch: Watch, rules: AlarmRules, predicting: np.ndarray | bool = False) -> Tally:
    """Score the times ``alarms``, of which those ``predicting`` any seizure, even one not counted, are not false.

    A warning that runs into a gap, or past the end, counts for its recorded part.
    """
    warnings = rules.warnings(alarms)
    predicts = (warnings[:, :1] <= watch.onsets + TOUCHING_S) & (watch.onsets - TOUCHING_S <= warnings[:, 1:])
    true = predicts.any(axis=1)
    raised = alarms - TOUCHING_S  # an alarm belongs to the moment before it, which is the EEG that raised it
    return Tally(
        caught=predicts.any(axis=0),
        true=true,
        false=~(true | predicting),
        recorded_s=length(watch.recorded),
        warned_s=float(covered(united(warnings), watch.recorded).sum()),
        ring_s=length(watch.labelled),
        sounded=watch.clock(raised[watch.labelled.ravel().searchsorted(raised) % 2 == 1]),
        preictal=watch.clock(watch.onsets[:, None] - rules.horizon_s - np.array([rules.occurrence_s, 0])),
    )


def totals(tallies: Sequence[Tally]) -> dict[str, np.ndarray]:
    """Each metric as (patients, 2): every patient's share of its numerator and of its denominator."""
    parts = {
        "sensitivity": [(t.caught.sum(), len(t.caught)) for t in tallies],
        "false_alarms_per_hour": [(t.false.sum(), t.recorded_s / 3600) for t in tallies],
        "time_in_warning": [(t.warned_s, t.recorded_s) for t in tallies],
        "chance_sensitivity": [(t.by_luck, len(t.caught)) for t in tallies],
    }
    return {metric: np.array(pairs, dtype=float).reshape(-1, 2) for metric, pairs in parts.items()}


def p_chance(tallies: Sequence[Tally]) -> float | None:
    """The probability of catching this many seizures if each patient's alarms were turned against them at random.

    That keeps the clustering of the seizures and the drift of the risk (Andrzejak et al. 2003). Like every p of a
    study, it is twice the one-sided tail.
    """
    if not (counts := [t.turned() for t in tallies if len(t.caught)]):
        return None
    distribution = reduce(np.convolve, (np.bincount(own) / _TURNS for own in counts))
    return min(1.0, 2 * float(distribution[sum(own[0] for own in counts) :].sum()))
