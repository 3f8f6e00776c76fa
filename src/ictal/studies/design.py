"""What a task tells the shared pipeline, and what holds unless it says otherwise."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from ictal.cohorts import Cohort
from ictal.evaluation.deciding import Decision
from ictal.evaluation.samples import Samples
from ictal.evaluation.splits import Split, standard_splits
from ictal.findings import Finding
from ictal.inputs.base import Input
from ictal.runs.cache import Cache
from ictal.settings import Settings
from ictal.settings.study import StudySettings
from ictal.studies.labels import with_clean_labels
from ictal.studies.reasons import Reasons

Planned = tuple[Input, list[Finding]]


def every_sample(cohort: Cohort, input: Input, settings: Settings, cache: Cache) -> Samples:
    """Each takes its label from its row of the cohort."""
    return input.samples(cohort, cache)


def balanced_class(input: Input, settings: Settings) -> Decision:
    return Decision()


@dataclass(frozen=True, kw_only=True)
class Design:
    """The fields stand in the order in which a study uses them."""

    question: str  # the report's title
    noun: str  # what one sample is called
    model: str  # the default
    cohort: Callable[[Cohort, Settings], Cohort] = with_clean_labels  # the rows that take part, and their targets
    # By the kind that a model takes. A user's classifier gets the first.
    inputs: Mapping[str, Callable[[Cohort, Settings], Planned]]
    # Where its ``info`` has ``label``, ``unit`` or ``train``, those are kept.
    samples: Callable[[Cohort, Any, Settings, Cache], Samples] = every_sample
    positives: tuple[str, ...] = ()  # class names that are the positive one by convention
    splits: Callable[[Samples, StudySettings], list[Split]] = standard_splits  # the honest one first
    decision: Callable[[Any, Settings], Decision] = balanced_class
    levels: tuple[str, ...] = ("sample", "recording", "patient")  # to score at; the first is the headline's
    reasons: type[Reasons] | None = None  # what ``predict`` gives beside each answer
