"""How files become model input. A model saves its input, so training and ``predict`` take the same path."""

from abc import abstractmethod
from collections import defaultdict
from dataclasses import replace
from typing import ClassVar

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype
from pydantic import BaseModel, ConfigDict

from ictal import eeg
from ictal.cohorts import Cohort
from ictal.cohorts.columns import NO_FEATURES
from ictal.eeg import Recording
from ictal.errors import IctalError, counted, listed
from ictal.evaluation.samples import Samples
from ictal.findings import Finding
from ictal.runs.cache import Cache
from ictal.settings import Settings
from ictal.tasks.columns import Columns, check_not_mistyped, encode_columns, unknown_levels


class Input(BaseModel):
    """Its fields are saved as JSON under ``name``, so both are part of the run format."""

    model_config = ConfigDict(frozen=True)
    name: ClassVar[str]
    needs_recordings: ClassVar[bool] = True

    covariates: Columns = {}

    def check(self, recording: Recording) -> None:
        """Raise if a recording cannot supply this input."""

    @abstractmethod
    def encode(self, cohort: Cohort, cache: Cache | None) -> Samples:
        """``x``, and an ``info`` with ``row`` and, for windows, ``start``."""

    @abstractmethod
    def describe(self) -> str:
        """Sentences for the methods paragraph."""

    def samples(self, cohort: Cohort, cache: Cache | None = None) -> Samples:
        return self.identified(self.encode(cohort, cache), cohort)

    def identified(self, samples: Samples, cohort: Cohort) -> Samples:
        """Add each sample's patient and recording, and the covariates."""
        rows = samples.info["row"].to_numpy()
        known = cohort.table.reindex(columns=["patient", "path"]).astype("str").iloc[rows]
        info = samples.info.assign(patient=known["patient"].array, recording=known["path"].array)
        if self.covariates:
            more = encode_columns(cohort, self.covariates).iloc[rows].reset_index(drop=True)
            findings = (*samples.findings, *unknown_levels(cohort, self.covariates))
            samples = replace(samples, x=pd.concat([samples.x, more], axis=1), findings=findings)
        return replace(samples, info=info if "start" in info else info.assign(start=np.nan))

    def usable(self, cohort: Cohort) -> Cohort:
        """The cohort without the recordings that cannot supply this input, which become findings."""
        if self.needs_recordings != (cohort.recordings is not None):
            wanted = "EEG recordings" if self.needs_recordings else "a table with one row per sample"
            raise IctalError(f"This model needs {wanted}, and {cohort.source} holds none.")
        problems = {}
        for row, recording in enumerate(cohort.recordings or ()):
            try:
                self.check(recording)
            except IctalError as error:
                problems[row] = str(error)
        if len(problems) == len(cohort.table):
            raise IctalError(problems.get(0, f"{cohort.source} has no rows."))
        kept = cohort.take(np.setdiff1d(np.arange(len(cohort.table)), list(problems)))
        cases = defaultdict(list)
        for row, problem in problems.items():
            cases[problem.replace(str((cohort.recordings or ())[row].path), "\0")].append(cohort.table["path"][row])
        return kept.noting(*(_excluded(problem, paths) for problem, paths in cases.items()))


def _excluded(problem: str, paths: list[str]) -> Finding:
    """One finding for all the files that have the same problem, in which a null character stands for the file."""
    if len(paths) == 1:
        return Finding("excluded", "Left out: " + problem.replace("\0", paths[0]))
    return Finding("excluded", f"Left out {len(paths):,} files: {listed(paths, 100)}. " + problem.replace("\0", "Each"))


class EegInput(Input):
    """Input from recordings, all of which are brought to one ``preparation``."""

    preparation: eeg.Preparation

    def check(self, recording: Recording) -> None:
        eeg.check(recording, self.preparation)

    def usable(self, cohort: Cohort) -> Cohort:
        kept = super().usable(cohort)
        return kept.noting(*eeg.reference_findings(kept.recordings or (), self.preparation))


class TableRows(Input):
    """Each row of a table is a sample, and its columns of numbers are the features."""

    name = "table"
    needs_recordings = False

    columns: tuple[str, ...]

    @classmethod
    def of(cls, cohort: Cohort, settings: Settings) -> tuple["TableRows", list[Finding]]:
        taken = {*NO_FEATURES, *(cohort.column(name) for name in (*(settings.label or ()), *settings.covariates))}
        free = cohort.table[[name for name in cohort.table if name not in taken]]
        numeric = tuple(name for name, dtype in free.dtypes.items() if is_numeric_dtype(dtype))
        others = free.columns.difference(numeric, sort=False)
        for name in others:
            check_not_mistyped(cohort, name)
        if not numeric and not settings.covariates:
            raise IctalError(
                f"{cohort.source} has no `path` column of recordings and no columns of numbers to learn from. "
                f"It has {listed(cohort.table.columns)}. Columns of text can be used with --covariates."
            )
        if cohort.tested.any():
            known = free[list(numeric)].notna().groupby(cohort.tested).any()
            if (lacking := known.columns[known.iloc[0] & ~known.iloc[-1]]).size:
                raise IctalError(f"The test data lack {listed(lacking)}. Add these columns, or remove them from both.")
        message = f"Columns of text were not used: {listed(others)}. Name them in --covariates to use them."
        return cls(columns=numeric), [Finding("unused_columns", message)] if len(others) else []

    def encode(self, cohort: Cohort, cache: Cache | None) -> Samples:
        x = encode_columns(cohort, dict.fromkeys(self.columns))
        rows = np.asarray(cohort.lines)[x.isna().any(axis=1).to_numpy(bool)]
        message = f"Cells without a number took the training median in {counted(len(rows), 'row')} ({listed(rows)})."
        findings = (Finding("missing_values", message),) if len(rows) else ()
        return Samples(x, pd.DataFrame({"row": np.arange(len(x))}), findings=findings)

    def describe(self) -> str:
        return f"Each row of the table was one sample, with {counted(len(self.columns), 'numeric feature')}."
