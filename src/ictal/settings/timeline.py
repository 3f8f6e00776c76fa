"""How ``forecast`` and ``detect`` label a timeline and turn a risk into alarms or events."""

from pydantic import Field

from ictal.settings.base import Group

_WEEK_MIN = 7 * 24 * 60


class TimelineSettings(Group):
    horizon_min: float = Field(
        5, ge=0, le=_WEEK_MIN, description="forecast: the time to act, from an alarm to the start of its warning."
    )
    occurrence_min: float = Field(
        30, gt=0, le=_WEEK_MIN, description="forecast: the length of a warning, and of the preictal class."
    )
    postictal_min: float = Field(
        30, ge=0, le=_WEEK_MIN, description="forecast: time after a seizure that belongs to neither class."
    )
    interictal_gap_min: float = Field(
        90, ge=0, le=_WEEK_MIN, description="forecast: how far interictal time lies from every seizure."
    )
    seizure_cluster_min: float = Field(
        60, ge=0, le=_WEEK_MIN, description="forecast: a seizure this soon after another belongs to its cluster."
    )
    refractory_min: float | None = Field(
        None, gt=0, le=_WEEK_MIN, description="forecast: the silence after an alarm; by default `occurrence_min`."
    )
    false_alarms_per_hour: float = Field(
        0.15, ge=0, description="forecast: the most that the threshold may allow on training patients."
    )
    own_past: bool = Field(True, description="forecast: also score one model per patient, trained on their past.")
    step_s: float = Field(
        15, gt=0, le=3600, description="forecast: from one window's start to the next; at least the window."
    )
    paper_monitoring_min: float = Field(
        240, ge=0, le=_WEEK_MIN, description="forecast preset: the recorded time that must precede a seizure."
    )
    paper_separation_min: float = Field(
        180, ge=0, le=_WEEK_MIN, description="forecast preset: the least time since the previous seizure."
    )
    baseline_min: float = Field(
        10, ge=0, le=120, description="detect: how far either side a window's quiet baseline reaches; 0 for none."
    )
    smoothing_s: float | None = Field(
        None,
        ge=0,
        le=86_400,
        description="Time over which the risk is averaged: 300 for forecast; 15, or three windows, for detect.",
    )
    training_windows: int | None = Field(
        None, ge=10, description="The most windows of a class to learn from: 4,000 for forecast, 10,000 for detect."
    )
