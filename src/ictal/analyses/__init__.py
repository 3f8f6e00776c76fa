"""A study in, typed numbers out. They go into ``results.json``, and the report words them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from ictal.evaluation.predictions import Predictions
from ictal.evaluation.uncertainty import Score
from ictal.findings import Finding


@dataclass(frozen=True, kw_only=True)
class Analysis:
    """Numbers about one target. The template ``report/sections/<name>.html`` words them.

    The ``published`` fields are also keys of ``results.json`` itself.
    """

    name: ClassVar[str]
    published: ClassVar[tuple[str, ...]] = ()
    predictions: Sequence[Predictions] = ()  # scored and saved like the study's own
    scores: Sequence[Score] = ()  # beyond those of the predictions
    findings: Sequence[Finding] = ()  # about data that the analysis left out
