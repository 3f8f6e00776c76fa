"""Whether there are enough patients for a conclusion, and about how many it would take."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ictal.cohorts import Cohort
from ictal.errors import counted, listed
from ictal.evaluation.intervals import CROSS_VALIDATED, FIXED, Estimate, Z
from ictal.evaluation.splits import mostly_mixed
from ictal.findings import Finding

USEFUL = 0.75  # the AUC that a study should be able to tell from chance
MARGIN = 0.1  # the half-width that an interval should not exceed
FEWEST_MIXED = 10
_Z_POWER = 0.842  # for 80%
_SPREAD = 0.15  # a usual standard deviation of patients' own AUCs


@dataclass(frozen=True)
class Size:
    """The patients who are tested. ``classes`` counts them by class, and is empty where most hold several."""

    patients: int
    classes: dict[str, int]
    holdout: bool

    @classmethod
    def of(cls, cohort: Cohort, target: str | None) -> "Size | None":
        table = cohort.table
        if "patient" not in table:
            return None
        holdout = bool(cohort.tested.any())
        tested = table[cohort.tested] if holdout else table
        classes = {}
        if target is None and any(cohort.seizures or ()):
            tested = tested[[bool((cohort.seizures or ())[row]) for row in tested.index]]
        if target in table:
            tested = tested.dropna(subset=[target, "patient"])
            if len(tested) and not mostly_mixed(pd.factorize(tested[target])[0], tested["patient"].to_numpy()):
                classes = tested.groupby(target)["patient"].nunique().to_dict()
        return cls(tested["patient"].nunique(), classes if len(classes) > 1 else {}, holdout)

    def findings(self, result: Estimate | None) -> list[Finding]:
        """Too few is where a useful model would often be missed, or where the result allows both that and none."""
        low, high = (result.low, result.high) if result else (None, None)
        undecided = low is not None and high is not None and low <= 0.5 and high >= USEFUL
        inflation = (FIXED if self.holdout else CROSS_VALIDATED).worse
        who = counted(self.patients, "test patient" if self.holdout else "patient")
        if self.classes:
            rarest = min(self.classes.values())
            rest = self.patients - rarest if self.patients > rarest else rarest
            error = math.sqrt(inflation * (1 / rarest + 1 / rest) / 12)  # of an AUC by chance
            few = Z * error > 0.8 * (USEFUL - 0.5)
            needed = self.patients * ((Z + _Z_POWER) * error / (USEFUL - 0.5)) ** 2
            who += f" ({listed(f'{n:,} {name}' for name, n in self.classes.items())})"
            aim = f"for a model of AUC {USEFUL} to be told from chance four times in five"
        else:
            few = self.patients < FEWEST_MIXED
            needed = inflation * (Z * _SPREAD / MARGIN) ** 2
            aim = f"to know the AUC on new patients to within {MARGIN}"
        if not few and not undecided:
            return []
        if low is not None and high is not None and (not self.classes or not few):
            needed = self.patients * ((high - low) / 2 / MARGIN) ** 2
            aim = f"to know the AUC on new patients to within {MARGIN}"
        needed = max(needed, 1.2 * self.patients, FEWEST_MIXED)
        step = 5 if needed < 50 else 10 ** int(np.log10(2 * needed) - 1)
        about = f"It would take about {math.ceil(needed / step) * step:,} patients {aim}."
        if undecided:
            message = f"With {who}, the result fits both a useless model and a useful one. {about}"
        else:
            message = f"With only {who}, a conclusion about new patients is fragile. {about}"
        return [Finding("few_patients", message, serious=undecided or (result is not None and result.low is None))]
