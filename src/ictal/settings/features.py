"""Feature settings."""

from typing import Any

from pydantic import Field

from ictal.settings.base import Group, Names


class FeatureSettings(Group):
    window: float | None = Field(None, gt=0, le=3600, description="Window length in seconds; by default 5.")
    features: Names | None = Field(
        None,
        description="Features, or sets of them (standard, forecast, outcome, all), to compute on each "
        "window. By default the task chooses.",
    )
    feature_params: dict[str, dict[str, Any]] = Field(
        default_factory=dict,
        description="Parameters by feature, such as `feature_params.higuchi_fd.kmax = 8`.",
    )
