"""What a model that never sees the signal scores, and whether the signal adds to it."""

from dataclasses import dataclass

from ictal.analyses import Analysis
from ictal.checks.confounds import confound_findings
from ictal.evaluation.intervals import Estimate
from ictal.evaluation.uncertainty import auc_scores, pooled_auc
from ictal.studies.study import Study


@dataclass(frozen=True)
class Shortcuts(Analysis):
    """The shortcut saw the ``facts``. The ``fair`` test allowed for the ``suspects``, of which ``leading`` do most."""

    name = "shortcut"
    facts: list[str]
    suspects: list[str]
    leading: list[str]
    auc: Estimate | None
    fair: Estimate | None


def shortcut(study: Study) -> Shortcuts:
    evidence, held_out = study.evidence, study.evidence.shortcut
    suspects = evidence.suspects
    return Shortcuts(
        facts=[fact.name for fact in study.facts if not fact.asked],
        suspects=[one.fact.name for one in suspects],
        leading=[one.fact.name for one in suspects[:3] if abs(one.auc - suspects[0].auc) < 0.02],
        auc=evidence.shortcut_auc,
        fair=evidence.fair,
        scores=auc_scores(held_out, study.level, pooled_auc(held_out)) if held_out else (),
        findings=confound_findings(evidence.confounds, study.target, evidence.deciding.value),
    )
