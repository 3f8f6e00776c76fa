"""The rows of a table as samples."""

from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from ictal.cohorts import Cohort
from ictal.cohorts.columns import NO_FEATURES, measured_columns
from ictal.errors import IctalError, counted, listed
from ictal.evaluation.samples import Samples
from ictal.findings import Finding
from ictal.inputs.base import Input
from ictal.inputs.columns import check_not_mistyped, encode_columns
from ictal.inputs.patients import per_patient
from ictal.runs.cache import Cache
from ictal.settings.reading import ReadingSettings


class TableRows(Input):
    """Each row of a table is a sample, and its ``columns`` of numbers are the features."""

    kind = "table"
    columns: tuple[str, ...]

    @classmethod
    def planned(cls, cohort: Cohort, covariates: tuple[str, ...]) -> tuple[Self, list[Finding]]:
        taken = {*NO_FEATURES, *cohort.targets, *map(cohort.column, covariates)}
        free = cohort.table[[name for name in cohort.table if name not in taken]]
        measured = free[measured_columns(cohort.table, list(free))]
        numeric = tuple(name for name, dtype in measured.dtypes.items() if is_numeric_dtype(dtype))
        others = free.columns.difference(numeric, sort=False)
        for name in measured.columns.difference(numeric, sort=False):
            check_not_mistyped(cohort, name)
        if not numeric and not covariates:
            raise IctalError(
                f"{cohort.source} has no `path` column of recordings and no columns of numbers to learn from. "
                f"It has {listed(cohort.table.columns)}. Columns of text can be used with --covariates."
            )
        if cohort.tested.any():
            known = free[list(numeric)].notna().groupby(cohort.tested).any()
            if (lacking := known.columns[known.iloc[0] & ~known.iloc[-1]]).size:
                raise IctalError(f"The test data lack {listed(lacking)}. Add these columns, or remove them from both.")
        which = "of text" if measured.shape == free.shape else "that are no EEG features"
        message = f"Columns {which} were not used: {listed(others)}. Name them in --covariates to use them."
        return cls(columns=numeric), [Finding("unused_columns", message)] if len(others) else []

    def encode(self, cohort: Cohort, cache: Cache | None) -> Samples:
        x = encode_columns(cohort, dict.fromkeys(self.columns))
        return Samples(x, pd.DataFrame({"row": np.arange(len(x))}))

    def describe(self) -> str:
        return f"Each row of the table was one sample, with {counted(len(self.columns), 'numeric feature')}."


class PatientRows(TableRows):
    """A row per patient: clinical columns as ``covariates``, and any ready-made EEG features as ``columns``."""

    kind = "patient_table"

    def read(self, source: Any, settings: ReadingSettings) -> Cohort:
        return per_patient(super().read(source, settings))

    def describe(self) -> str:
        measured = f", with {counted(len(self.columns), 'EEG feature')}" if self.columns else ", with no EEG"
        return f"Each patient was one row of a table{measured}. Missing values took the training median."
