"""Settings that belong to one task, or to the two on timelines."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from ictal.settings.base import Group

WEEK_MIN = 7 * 24 * 60
_LANGUAGES = {"italian": "it", "italiano": "it", "english": "en", "inglese": "en"}


def _language_code(value: Any) -> Any:
    return _LANGUAGES.get(code := value.strip().lower(), code) if isinstance(value, str) else value


class TriageSettings(Group):
    wanted_sensitivity: float = Field(
        0.95, ge=0, lt=1, description="Share of abnormal recordings that triage must keep for review; 0 for no triage."
    )


class TimelineSettings(Group):
    smoothing_s: float | None = Field(
        None,
        ge=0,
        le=86_400,
        description="Time over which the risk is averaged: 300 for forecast; 15, or three windows, for detect.",
    )
    training_windows: int | None = Field(
        None, ge=10, description="The most windows of a class to learn from: 4,000 for forecast, 10,000 for detect."
    )


class ForecastSettings(TimelineSettings):
    horizon_min: float = Field(
        5, ge=0, le=WEEK_MIN, description="The time to act, from an alarm to the start of its warning."
    )
    occurrence_min: float = Field(
        30, gt=0, le=WEEK_MIN, description="The length of a warning, and of the preictal class."
    )
    postictal_min: float = Field(
        30, ge=0, le=WEEK_MIN, description="Time after a seizure in neither class, if longer than `interictal_gap_min`."
    )
    interictal_gap_min: float = Field(
        90, ge=0, le=WEEK_MIN, description="How far interictal time lies from any seizure, and preictal from the last."
    )
    seizure_cluster_min: float = Field(
        60, ge=0, le=WEEK_MIN, description="A seizure this soon after another belongs to its cluster."
    )
    refractory_min: float | None = Field(
        None, gt=0, le=WEEK_MIN, description="The silence after an alarm; by default `occurrence_min`."
    )
    false_alarms_per_hour: float = Field(
        0.15, ge=0, description="The most that the threshold may allow on training patients."
    )
    own_past: bool = Field(True, description="Also score one model per patient, trained on their past.")
    step_s: float = Field(15, gt=0, le=3600, description="From one window's start to the next; at least the window.")

    @property
    def recovery_min(self) -> float:
        """How long after a seizure either class begins again."""
        return max(self.postictal_min, self.interictal_gap_min)


class DetectSettings(TimelineSettings):
    baseline_min: float = Field(
        10, ge=0, le=120, description="How far either side a window's quiet baseline reaches; 0 for none."
    )


class OutcomeSettings(Group):
    outcome_cut: str | None = Field(
        None,
        description="The worst grade that counts as seizure-free, such as `Engel I` or `ILAE 2`; by default Engel IA "
        "or ILAE 1. It also names the scale of bare numbers.",
    )


class ExcerptSettings(Group):
    excerpt_s: float = Field(
        60, ge=1, le=3600, description="Seconds of each recording that `outcome` uses, where the cohort gives no end."
    )


class TextSettings(Group):
    text: str | None = Field(None, description="The column of seizure descriptions; by default `text`.")
    language: Annotated[Literal["it", "en"] | None, BeforeValidator(_language_code)] = Field(
        None,
        description="The descriptions' language, `it` or `en`. If it is not plain from the texts, it is asked for.",
    )
    abbreviations: str | None = Field(
        None, description="A table with the columns `abbreviation` and `meaning`, laid over the built-in one."
    )
    lemmas: str | None = Field(
        None, description="A table with the columns `word` and `lemma`, laid over the built-in one."
    )
