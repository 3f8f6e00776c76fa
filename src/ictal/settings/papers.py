"""Settings of the papers' own protocols, which ``--preset paper`` adds."""

from pydantic import Field

from ictal.settings.base import Group, Names
from ictal.settings.tasks import WEEK_MIN


class ClassifyPresetSettings(Group):
    paper_models: Names | None = Field(None, description="The models to compare; by default the paper's five.")
    paper_search_rows: int = Field(
        2000, ge=0, description="The most training rows that a search's fit uses; 0 for all."
    )
    paper_search_columns: int = Field(
        256, ge=0, description="The most columns, evenly spaced, that a search uses; 0 for all."
    )


class ForecastPresetSettings(Group):
    paper_monitoring_min: float = Field(
        240, ge=0, le=WEEK_MIN, description="The recorded time that must precede a seizure."
    )
    paper_separation_min: float = Field(
        180, ge=0, le=WEEK_MIN, description="The least time since the previous seizure."
    )


class LocalizePresetSettings(Group):
    paper_min_words: int = Field(20, ge=0, description="Shorter descriptions are left out; 0 keeps them.")
    paper_folds: int = Field(10, ge=2, le=100, description="Outer and inner folds.")
    paper_seeds: int = Field(3, ge=1, le=100, description="Times the folds are shuffled.")
