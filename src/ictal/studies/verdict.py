"""Whether a model has earned its verdict: it must beat chance, and add to what is known without its signal."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ictal.checks.confounds import Confound, find_confounds
from ictal.evaluation.fitting import Learner
from ictal.evaluation.intervals import SIGNIFICANCE, Estimate
from ictal.evaluation.predictions import Predictions, cross_validate
from ictal.evaluation.samples import Samples
from ictal.evaluation.shortcut import Fact, Shortcut, fair_auc
from ictal.evaluation.splits import Split
from ictal.evaluation.uncertainty import deciding_auc, own_auc, pooled_auc


@dataclass(frozen=True)
class Evidence:
    """``shortcut`` is the model that sees the facts alone, and ``fair`` the AUC among samples alike in ``suspects``.

    Each is None where there is no such fact.
    """

    pooled: Estimate
    own: Estimate | None
    confounds: Sequence[Confound] = ()
    suspects: Sequence[Confound] = ()
    shortcut: Predictions | None = None
    shortcut_auc: Estimate | None = None
    fair: Estimate | None = None

    @property
    def deciding(self) -> Estimate:
        return self.own or self.pooled

    @property
    def verdict(self) -> str:
        if not self.deciding.beats_chance:
            return "not_shown"
        if self.fair is None or self.fair.beats_chance:
            return "better"
        # The shortcut has to learn from few events what a model may simply follow, so it gets the benefit of the doubt.
        doubt = self.shortcut_auc.p if self.shortcut_auc else None
        return "shortcut" if self.suspects[0].notable or (doubt or 1) < 2 * SIGNIFICANCE else "not_shown"

    def p_of_alarms(self, p: float | None) -> float | None:
        """Alarms that follow the clock beat their surrogates too, so they are no surer than the fair test."""
        return p if p is None or self.fair is None else max(p, 1.0 if self.fair.p is None else self.fair.p)


def weigh(
    held_out: Predictions,
    samples: Samples,
    split: Split,
    facts: Sequence[Fact],
    pool: Callable[[Predictions], Predictions],
    seed: int,
) -> Evidence:
    """``held_out`` are the model's predictions of ``samples`` under ``split``. ``pool`` gives the headline's level."""
    pooled = pool(held_out)
    evidence = Evidence(pooled_auc(pooled), own_auc(pooled), find_confounds(facts, samples.y, samples.units, seed))
    if not (unasked := [fact for fact in facts if not fact.asked]):
        return evidence
    codes = np.column_stack([fact.codes() for fact in unasked])
    learner = Learner("shortcut", Shortcut(tuple(fact.graded for fact in unasked), tuple(codes.max(axis=0) + 1)))
    shortcut = pool(cross_validate(learner, replace(samples, x=pd.DataFrame(codes)), split))
    confounds = evidence.confounds
    if split.name == "holdout":  # what goes with the label in the test set is what could earn its score
        tested = np.where(samples.info["sample"].isin(held_out.info["sample"]), samples.y, -1)
        confounds = find_confounds(facts, tested, samples.units, seed)
    suspects = [confound for confound in confounds if not confound.fact.asked]
    places = pd.Index(samples.info["sample"]).get_indexer(pooled.info["sample"])  # by which the facts are kept
    placed = replace(pooled, info=pooled.info.assign(sample=places))
    fair = fair_auc(placed, [suspect.fact for suspect in suspects]) if suspects else None
    return replace(evidence, suspects=suspects, shortcut=shortcut, shortcut_auc=deciding_auc(shortcut), fair=fair)
