"""How files become model input. A model saves its input, so that a study and ``predict`` take the same path."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from ictal import eeg
from ictal.cohorts import Cohort, read_cohort
from ictal.cohorts.reading import as_series
from ictal.eeg.arrays import STATED_RATE
from ictal.eeg.preparation import require_waveforms
from ictal.errors import IctalError, counted, listed
from ictal.evaluation.samples import Samples
from ictal.findings import Finding
from ictal.inputs.columns import Columns, encode_columns, predictors, unknown_levels
from ictal.nodes import Part
from ictal.runs.cache import Cache
from ictal.settings.reading import ReadingSettings


class Input(Part):
    """``names`` are the columns that a trained model expects. An input is planned from a cohort without them."""

    needs_recordings: ClassVar[bool] = False
    needs_series: ClassVar[bool] = False
    covariates: Columns = {}
    names: tuple[str, ...] = ()

    @abstractmethod
    def encode(self, cohort: Cohort, cache: Cache | None) -> Samples:
        """``x``, and an ``info`` with ``row`` and, as far as they apply, ``start``, ``fault`` and ``dead`` channels."""

    @abstractmethod
    def describe(self) -> str:
        """Sentences for the methods paragraph."""

    def chosen(self) -> dict[str, Any]:
        """The settings that give this input, by name."""
        return {}

    def read(self, source: Any, settings: ReadingSettings) -> Cohort:
        """New data, which may call their patients' column as the study's did."""
        cohort = read_cohort(source, settings.model_copy(update={"patient": None}), series=self.needs_series)
        named = settings.patient and cohort.column(settings.patient) not in (None, "patient")
        cohort = read_cohort(source, settings, series=self.needs_series) if named else cohort
        return as_series(cohort, settings) if self.needs_series else cohort

    def usable(self, cohort: Cohort) -> Cohort:
        """The cohort without the rows that cannot supply this input, which become findings."""
        if self.needs_recordings != (cohort.recordings is not None):
            wanted = "EEG recordings" if self.needs_recordings else "a table with one row per sample"
            wanted = "series of features, with a `start` column" if self.needs_series else wanted
            raise IctalError(f"This model needs {wanted}, and {cohort.source} holds none.")
        return cohort

    def in_parts(self, cohort: Cohort) -> Iterator[tuple[Cohort, Cache | None]]:
        """New data in parts that fit the machine, each with any scratch space that it needs."""
        yield cohort, None

    def samples(self, cohort: Cohort, cache: Cache | None = None) -> Samples:
        return self.completed(self.encode(cohort, cache), cohort)

    def completed(self, samples: Samples, cohort: Cohort) -> Samples:
        """Add each sample's patient, recording and covariates, and check what the model will get."""
        x, info = samples.x, samples.info
        rows = info["row"].to_numpy()
        known = cohort.table.reindex(columns=["patient", "path"]).astype("str").iloc[rows]
        if "path" not in cohort.table and "recording" in cohort.table:
            known["path"] = cohort.table["recording"].astype("str").array.take(rows)
        absent = {name: value for name, value in {"start": np.nan, "fault": "", "dead": ""}.items() if name not in info}
        info = info.assign(patient=known["patient"].array, recording=known["path"].array, **absent)
        info["unknown"] = unknown_levels(cohort, self.covariates)[rows]
        if self.covariates:
            x = pd.concat([x, encode_columns(cohort, self.covariates).iloc[rows].reset_index(drop=True)], axis=1)
        if self.names and set(self.names) != set(x.columns):
            raise IctalError(
                f"This model and this Ictal disagree on the columns {listed(set(self.names) ^ set(x.columns))}. "
                "Run the study again."
            )
        if self.names and self.names != tuple(x.columns):
            x = x[list(self.names)]
        missing = x.isna()
        info["fault"] = info["fault"].mask(missing.all(axis=1) & info["fault"].eq(""), "no values")
        samples = replace(samples, x=x, info=info)
        return samples.noting(*self._missing_findings(missing[samples.judged], samples, cohort))

    def _missing_findings(self, missing: pd.DataFrame, samples: Samples, cohort: Cohort) -> list[Finding]:
        if self.needs_recordings:  # a feature that no window defines, as at too low a rate, is no news
            missing = missing.loc[:, ~missing.all() | ~missing.columns.str.contains("__")]
        if not (rows := missing.index[missing.any(axis=1)]).size:
            return []
        lacking = predictors(missing.columns[missing.any()], self.covariates)
        message = f"Missing values ({listed(lacking, 4)}) took the training median in {where(samples, rows, cohort)}."
        return [Finding("missing_values", message)]


class FileInput(Input):
    """Input from a file for each of the cohort's rows: a recording, or a series in its place."""

    needs_recordings = True

    @abstractmethod
    def check(self, recording: eeg.Recording) -> None:
        """Raise if a recording cannot supply this input."""

    def usable(self, cohort: Cohort) -> Cohort:
        recordings, paths = recordings_of(super().usable(cohort)), cohort.table["path"]
        unfit: dict[Any, list[tuple[int, IctalError]]] = defaultdict(list)
        for row, recording in enumerate(recordings):
            try:
                self.check(replace(recording, path=Path(paths[row])))  # named as the cohort names it
            except IctalError as error:
                unfit[recording.ch_names, recording.sfreq].append((row, error))
        findings = []
        for alike in unfit.values():
            files = f" {len(alike):,} files ({listed((paths[row] for row, _ in alike), 100)}), as the first"
            findings.append(Finding("excluded", f"Left out{files if len(alike) > 1 else ''}: {alike[0][1]}"))
        fit = np.setdiff1d(np.arange(len(paths)), [row for alike in unfit.values() for row, _ in alike])
        if not len(fit):
            raise next(iter(unfit.values()))[0][1]
        return cohort.take(fit).noting(*findings)


class EegInput(FileInput):
    """Input from recordings, all of which are brought to one ``preparation``."""

    preparation: eeg.Preparation

    def adapted(self, recording: eeg.Recording) -> Self:
        """This input, with the channels that it reads in one recording."""
        if not self.preparation.own_channels:
            return self
        return self.but(preparation=eeg.on_own_channels(self.preparation, recording))

    def check(self, recording: eeg.Recording) -> None:
        require_waveforms(recording)
        eeg.check(recording, self.adapted(recording).preparation)

    def usable(self, cohort: Cohort) -> Cohort:
        kept = super().usable(cohort)
        return kept.noting(*eeg.reference_findings(recordings_of(kept), self.preparation))

    def chosen(self) -> dict[str, Any]:
        return self.preparation.model_dump(include={"channels", "montage", "sfreq", "highpass_hz", "lowpass_hz"})


def recordings_of(cohort: Cohort) -> tuple[eeg.Recording, ...]:
    if cohort.recordings is None:
        raise IctalError(f"{cohort.source} has no `path` column, and this needs EEG recordings.")
    return cohort.recordings


def reading_settings(cohort: Cohort, given: dict[str, Any]) -> dict[str, Any]:
    """Those of a study's settings by which new data are read. Its rate is one only where files were read at it."""
    stated = any(repair.kind == STATED_RATE for one in cohort.recordings or () for repair in one.repairs)
    names = ("patient", "seizure_words", "variable", "axes", "ch_names", "unit", *(["sfreq"] if stated else []))
    return {name: given[name] for name in names if given.get(name, "none") != "none"}


def where(samples: Samples, rows: Any, cohort: Cohort) -> str:
    """Some samples as a user knows them: '12 windows of a.edf, b.edf', '2 rows (3, 7)'."""
    info = samples.info.iloc[rows]
    if info["recording"].isna().all():
        return f"{counted(len(info), 'row')} ({listed(np.asarray(cohort.lines)[info['row']])})"
    files = listed(info["recording"].unique())
    return (
        f"{counted(len(info), 'window')} of {files}"
        if info["start"].notna().any()
        else f"{counted(len(info), 'file')} ({files})"
    )
