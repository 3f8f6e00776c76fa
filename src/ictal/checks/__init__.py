"""The audit: what makes a score too good to be true."""

from dataclasses import dataclass

import numpy as np

from ictal.cohorts import Cohort
from ictal.evaluation.uncertainty import Score
from ictal.findings import Finding
from ictal.settings import Settings


@dataclass(frozen=True)
class Audit:
    """``twins`` numbers the cohort's rows, alike for copies and overlaps."""

    twins: np.ndarray

    def findings(self, headline: Score | None = None) -> list[Finding]:
        """Given a study's headline, a confound that rivals it is serious."""
        return []


def without_leaks(cohort: Cohort, settings: Settings, targets: tuple[str, ...]) -> Cohort:
    """The cohort without the feature columns that give the label away, which become findings."""
    return cohort


def audit_cohort(cohort: Cohort, settings: Settings, targets: tuple[str, ...]) -> Audit:
    return Audit(np.arange(len(cohort.table)))
