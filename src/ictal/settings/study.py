"""The settings that every task shares."""

from typing import Literal

from pydantic import Field

from ictal.settings.base import Names
from ictal.settings.models import FitSettings


class StudySettings(FitSettings):
    task: str | None = Field(None, description="The task.")
    data: str | None = Field(None, description="The cohort: a folder or a table.")
    test: str | None = Field(None, description="An external cohort that gives the headline score.")
    classes: Names | None = Field(
        None, description="Classes to keep or merge: `A,E`, `A+B,E`, `healthy=A+B,E` or `E,rest`."
    )
    positive: str | None = Field(None, description="The class that sensitivity refers to.")
    covariates: Names = Field((), description="Columns that the models see beside the EEG or the text.")
    models: Names | None = Field(None, description="Models to score. The first is the primary one.")
    preset: Literal["paper"] | None = Field(None, description="`paper` adds the paper's own protocol.")
    folds: int = Field(5, ge=2, le=1000, description="Folds of the cross-validation.")
    repeats: int | None = Field(
        None,
        ge=1,
        le=100,
        description="Times the folds are redrawn; 3 for up to 1,000 samples, else (and for networks) 1.",
    )
    jobs: int | None = Field(None, ge=1, description="Processor cores to use; by default all.")
    cluster: str | None = Field(None, description="Address of a Dask scheduler to run on.")
    init: str | None = Field(None, description="An earlier run, whose network is fine-tuned.")
