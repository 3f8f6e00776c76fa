"""Which recordings a neurologist could skip."""

import math
from typing import Self

import numpy as np
import pandas as pd

from ictal.evaluation.deciding import Decision
from ictal.evaluation.predictions import Predictions


class Triage(Decision):
    """Only an unmarked recording with a risk under ``skip_below`` may be skipped. A ``sensitivity`` of 0 is none."""

    kind = "triage"
    sensitivity: float
    skip_below: float | None = None

    @property
    def patients_needed(self) -> int:
        """The fewest positive patients whose lowest risk a new one exceeds with the wanted probability."""
        return max(1, math.ceil(self.sensitivity / (1 - self.sensitivity) - 1e-9))

    def applies_to(self, classes: tuple[str, ...]) -> bool:
        return len(classes) == 2 and self.sensitivity > 0

    def calibrated(self, held_out: Predictions | None) -> Self:
        """Skipping below the k-th lowest of n positive patients' risks, k = floor((1 - sensitivity) (n + 1)).

        A new positive patient is as likely to take any rank, so has at least this risk with the wanted probability
        (split conformal prediction). It never exceeds the cut above which the model itself answers "positive".
        """
        if held_out is None:
            return self
        positive = held_out.y == 1
        risks, patients = np.sort(held_out.p[positive, 1]), held_out.info["unit"][positive].nunique()
        if patients < self.patients_needed:
            return self
        k = max(1, int((1 - self.sensitivity) * (patients + 1) + 1e-9))
        return self.but(skip_below=float(min(risks[(k - 1) * len(risks) // patients], held_out.cutoffs[:, 1].min())))

    def needs_review(self, risk: np.ndarray, marks: np.ndarray) -> np.ndarray:
        return ~(risk < (self.skip_below or 0)) | (marks != "")

    def answers(self, p: np.ndarray, cutoffs: np.ndarray, classes: tuple[str, ...], info: pd.DataFrame) -> pd.DataFrame:
        answers = super().answers(p, cutoffs, classes, info)
        if self.applies_to(classes):
            answers["triage"] = np.where(self.needs_review(p[:, 1], info["mark"].to_numpy()), "review", "skip")
        return answers

    def ordered(self, answers: pd.DataFrame, classes: tuple[str, ...]) -> pd.DataFrame:
        """A worklist: the highest risk first, and those without an answer last."""
        if len(classes) > 2:
            return answers
        return answers.sort_values(f"p_{classes[1]}", ascending=False, kind="stable", ignore_index=True)
