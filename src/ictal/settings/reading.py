"""How tables and annotations are read."""

from typing import Literal

from pydantic import Field

from ictal.settings.base import Group, Names


class ReadingSettings(Group):
    label: Names | None = Field(
        None, description="The column to predict; by default `label`. With several, the first is the headline."
    )
    patient: str | None = Field(
        None, description="The column of patient ids; by default `patient`. `none` if there are no ids."
    )
    seizure_words: Names | None = Field(
        None, description="Words that mark a seizure in annotations, in place of `seizure`, `sz`, `crisi`, ..."
    )
    note_readings: str | None = Field(
        None, description="A table of notes' texts and how to read each: see [your own data](data.md#notes)."
    )
    reviews: bool = Field(
        False, description="Take seizures from the recordings' [reviews](viewer.md#learning-from-reviews)."
    )
    variable: str | None = Field(
        None, description="The variable of a `.mat` file that holds the EEG, if it has several."
    )
    axes: Names | None = Field(
        None, description="An array's axes where its shape leaves doubt, such as `channels,times` or `segments,times`."
    )
    ch_names: Names | None = Field(None, description="The names of an array's channels, in order.")
    unit: Literal["uV", "mV", "V"] | None = Field(
        None, description="An array's unit; by default `uV`, if its amplitude bears that out."
    )
    sfreq: float | None = Field(None, gt=0, exclude=True)  # that of the signal settings, for arrays that state none
