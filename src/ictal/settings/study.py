"""The settings that every task shares."""

from typing import Literal

from pydantic import Field

from ictal.settings.base import Group, Names


class StudySettings(Group):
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
    window: float | None = Field(None, gt=0, le=3600, description="Window length in seconds.")
    folds: int = Field(5, ge=2, le=1000, description="Folds of the cross-validation.")
    repeats: int | None = Field(
        None,
        ge=1,
        le=100,
        description="Times the folds are redrawn; 3 for up to 1,000 samples, else (and for networks) 1.",
    )
    inner_folds: int = Field(3, ge=2, le=100, description="Folds for choices made inside a training fold.")
    trials: int | None = Field(
        None, ge=0, le=10_000, description="Settings tried when a model is tuned; 0 turns tuning off."
    )
    seed: int = Field(0, ge=0, lt=2**31, description="Seed of every random choice.")
    jobs: int | None = Field(None, ge=1, description="Processor cores to use; by default all.")
    cluster: str | None = Field(None, description="Address of a Dask scheduler to run on.")
