"""The audit: what makes a score too good to be true."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ictal.checks.columns import Roles, without_leaks
from ictal.checks.confounds import confound_findings, find_confounds
from ictal.checks.duplicates import find_copies
from ictal.checks.facts import facts_of
from ictal.checks.size import Size
from ictal.cohorts import Cohort
from ictal.evaluation.intervals import Estimate
from ictal.findings import Finding

__all__ = ["Audit", "Roles", "audit_cohort", "cohort_confounds", "without_leaks"]


@dataclass(frozen=True)
class Audit:
    """``twins`` numbers the cohort's rows, alike for copies and overlaps."""

    twins: np.ndarray
    found: tuple[Finding, ...] = ()
    size: Size | None = None

    def findings(self, result: Estimate | None = None) -> list[Finding]:
        """A study's ``result`` on new patients shows whether they were too few."""
        return [*self.found, *(self.size.findings(result) if self.size else ())]


def audit_cohort(cohort: Cohort, roles: Roles) -> Audit:
    twins, found = find_copies(cohort, roles)
    if roles.text:
        from ictal.checks.words import give_away_words

        found += give_away_words(cohort, roles)
    return Audit(twins, tuple(found), Size.of(cohort, next(iter(roles.targets), None)))


def cohort_confounds(cohort: Cohort, roles: Roles, twins: np.ndarray, seed: int) -> list[Finding]:
    """With each row of the cohort as a sample. A study looks for them among its own samples."""
    table, findings = cohort.table, []
    source = next((name for name in ("patient", "block") if name in table), None)
    units = pd.factorize(table[source], use_na_sentinel=False)[0] if source else twins
    facts = facts_of(cohort, roles, pd.DataFrame({"row": range(len(table))}), whole=True) if roles.targets else []
    for target in roles.targets:
        y = pd.factorize(table[target], sort=True)[0]
        findings += confound_findings(find_confounds(facts, y, units, seed), target)
    return findings
