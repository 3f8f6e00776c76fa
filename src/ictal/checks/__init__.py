"""The audit: what makes a score too good to be true."""

from dataclasses import dataclass

import numpy as np

from ictal.checks.columns import Roles, without_leaks
from ictal.checks.confounds import Confound, find_confounds
from ictal.checks.duplicates import find_copies
from ictal.checks.size import Size
from ictal.cohorts import Cohort
from ictal.evaluation.uncertainty import Score
from ictal.findings import Finding

__all__ = ["Audit", "Roles", "audit_cohort", "without_leaks"]

RIVAL = 0.05  # of AUC
STRONG = 0.75  # the AUC from which a confound is serious where there is no model to compare it with
_MOST_CONFOUNDS = 10


@dataclass(frozen=True)
class Audit:
    """``twins`` numbers the cohort's rows, alike for copies and overlaps."""

    twins: np.ndarray
    found: tuple[Finding, ...] = ()
    confounds: tuple[Confound, ...] = ()
    size: Size | None = None

    def findings(self, headline: Score | None = None) -> list[Finding]:
        """Given a study's headline, a confound that rivals it is serious."""
        confounds = [_judged(confound, headline) for confound in self.confounds[:_MOST_CONFOUNDS]]
        if rest := self.confounds[_MOST_CONFOUNDS:]:
            confounds.append(Finding("confound", f"Weaker confounds: {', '.join(other.name for other in rest)}."))
        return [*self.found, *confounds, *(self.size.findings(headline) if self.size else ())]


def audit_cohort(cohort: Cohort, roles: Roles, seed: int = 0) -> Audit:
    twins, found = find_copies(cohort, roles)
    if roles.text:
        from ictal.checks.words import give_away_words

        found += give_away_words(cohort, roles)
    confounds = find_confounds(cohort, roles, twins, seed)
    return Audit(twins, tuple(found), tuple(confounds), Size.of(cohort, next(iter(roles.targets), None)))


def _judged(confound: Confound, headline: Score | None) -> Finding:
    if headline is None or headline.value is None:
        return confound.finding(None, confound.auc >= STRONG)
    if confound.target != headline.target:
        return confound.finding(None, False)
    return confound.finding(headline.value, confound.auc >= min(headline.value - RIVAL, headline.low or 1))
