"""Series of features as model input: row by row, on a timeline, or summarised by recording or by patient."""

from collections import Counter
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
import pandas as pd

from ictal import eeg
from ictal.cohorts import Cohort
from ictal.cohorts.series import Series
from ictal.errors import IctalError, counted, listed
from ictal.evaluation.samples import Samples
from ictal.features.pooling import channel_of, pool_channels
from ictal.features.registry import SUMMARIES
from ictal.findings import Finding
from ictal.inputs.base import recordings_of
from ictal.inputs.columns import ANY_STATE
from ictal.inputs.patients import as_patients, given_intervals, people, row_states, states_of
from ictal.inputs.timelines import RISE, TimelineInput
from ictal.inputs.windows import WindowInput, stacked
from ictal.parallel import parallel_map
from ictal.runs.cache import Cache
from ictal.settings import Settings
from ictal.settings.reading import ReadingSettings

_SHARED_BY = 0.8  # of the series, for a column to be used
_STUCK_VALUES, _FLAT_COLUMNS = 30, 4
_BASELINE_ROWS = 5  # on either side, at the least


class SeriesRows(WindowInput):
    """One sample per row, with its ``columns`` as they are, and the values named in ``pooled`` pooled over channels.

    ``counts`` may well stay the same from row to row. Any other values that do are stuck.
    """

    kind = "series_rows"
    needs_series = True
    columns: tuple[str, ...]
    pooled: tuple[str, ...] = ()
    counts: bool = False

    @classmethod
    def planned(cls, cohort: Cohort, settings: Settings, **fields: Any) -> tuple[Self, list[Finding]]:
        """At the commonest step, with the columns that most series have. Channels are pooled if they differ."""
        every = [_series(recording) for recording in recordings_of(cohort)]
        names = dict.fromkeys(name for one in every for name in (*one.ch_names, *_values(one.ch_names)))
        every = [series.spelled(names) for series in every]
        channels = {frozenset(map(channel_of, _filled(series))) - {""} for series in every if _filled(series)}
        differ = len(channels) > 1
        plain = Counter(name for one in every for name in one.ch_names if not (differ and channel_of(name)))
        values = Counter(name for one in every if differ for name in _values(one.ch_names))
        columns, pooled = ([n for n, held in own.items() if held >= _SHARED_BY * len(every)] for own in (plain, values))
        if not (columns or pooled):
            raise IctalError(
                f"The series of {cohort.source} share no column (they have {listed([*plain, *values])}). Name the "
                "columns alike, or as <channel>__<name> where patients' channels differ."
            )
        notes = [f"The series differ in their channels, so {listed(pooled)} is pooled over each one's own."] * bool(
            pooled
        )
        if unused := sorted({*plain, *values} - {*columns, *pooled}):
            notes.append(f"Not used, since too many series lack them: {listed(unused, 24)}.")
        made = cls(
            window_s=Counter(series.step_s for series in every).most_common(1)[0][0],
            columns=tuple(name for name in columns if "__" not in name or name.rpartition("__")[2] not in pooled),
            pooled=tuple(pooled),
            counts=2 * sum(series.counts for series in every) > len(every),
            **fields,
        )
        return made, [Finding("harmonised", note) for note in notes]

    def check(self, recording: eeg.Recording) -> None:
        series = _series(recording).spelled((*self.columns, *self.pooled))
        if abs(series.step_s - self.window_s) > 0.05 * self.window_s:
            raise IctalError(
                f"{series.path} has a row every {series.step_s:g} s, and this model needs one every {self.window_s:g} "
                "s. Export it at that step."
            )
        lacking = sorted(set(self.columns) - set(series.ch_names))
        if lacking := lacking + [
            f"<channel>__{name}" for name in sorted(set(self.pooled) - set(_values(series.ch_names)))
        ]:
            raise IctalError(
                f"{series.path} has no column {listed(lacking)}, which this model needs. It has "
                f"{listed(series.ch_names)}. Name the columns as in the study."
            )

    def starts(self, recording: eeg.Recording) -> np.ndarray:
        return _series(recording).starts

    def measured(self, series: Series) -> tuple[pd.DataFrame, np.ndarray]:
        """Every row's features, and its fault or an empty text. No verdict rests on a later row."""
        series = series.spelled((*self.columns, *self.pooled))
        read, tables, flaws = self._read(series), [], []
        filled, last = ~pd.Index(read).isin(series.empty), np.full((1, len(read)), np.inf)
        for block in series.blocks(read):
            values = block.to_numpy()
            absent = np.isnan(values)
            missing = 2 * absent[:, filled].sum(axis=1) > filled.sum()
            repeated = ((values == np.vstack([last, values[:-1]])) | absent).all(axis=1)
            flat = (np.fmax.reduce(values, axis=1) == np.fmin.reduce(values, axis=1)) & (filled.sum() >= _FLAT_COLUMNS)
            flaws.append(np.column_stack([missing | absent.all(axis=1), repeated, flat]))
            tables.append(self.features(block).astype(np.float32))
            last = values[-1:]
        (missing, repeated, flat), rows = np.concatenate(flaws).T, np.arange(len(series.starts))
        run = rows - np.maximum.accumulate(np.where(repeated & ~missing, 0, rows))
        stuck = (flat | (run * filled.sum() >= _STUCK_VALUES)) & (not self.counts)
        faults = np.array(["", "the values are stuck", "most values are missing"], dtype=object)[
            np.where(missing, 2, stuck)
        ]
        return stacked(tables).mask(pd.Series(faults != ""), axis=0), faults

    def encoded(self, cohort: Cohort, windows: pd.DataFrame, cache: Cache | None) -> Samples:
        def chosen(job: tuple[int, pd.Series]) -> tuple[pd.DataFrame, np.ndarray]:
            series = _series(recordings_of(cohort)[job[0]])
            (x, faults), rows = self.measured(series), series.starts.searchsorted(job[1])
            return x.iloc[rows], faults[rows]

        made = parallel_map(chosen, list(windows.groupby("row")["start"]), label="Reading series")
        faults = pd.array(np.concatenate([faults for _, faults in made]), dtype="str")
        made = [x for x, _ in made]
        return Samples(self._expected(stacked(made)), windows.assign(fault=faults))

    def describe(self) -> str:
        parts = [f"{counted(len(self.columns), 'column')} ({listed(self.columns)})"] if self.columns else []
        if self.pooled:
            parts.append(
                f"the mean, standard deviation, minimum, maximum and median of {listed(self.pooled)} over its channels"
            )
        return f"The input was a series of features with a row every {self.window_s:g} s: {', and '.join(parts)}."

    def _read(self, series: Series) -> list[str]:
        pooled = set(self.pooled)
        return [*self.columns, *(n for n in series.ch_names if channel_of(n) and n.rpartition("__")[2] in pooled)]

    def features(self, rows: pd.DataFrame) -> pd.DataFrame:
        if not self.pooled:
            return rows
        names = [f"{summary}__{name}" for name in self.pooled for summary in SUMMARIES]
        plain = len(self.columns)
        return pd.concat([rows.iloc[:, :plain], pool_channels(rows.iloc[:, plain:])[names]], axis=1)

    def _expected(self, x: pd.DataFrame) -> pd.DataFrame:
        """A study may have dropped columns that gave the label away."""
        return x.loc[:, x.columns.isin(self.names)] if self.names else x


class SeriesTimeline(TimelineInput, SeriesRows):
    """With ``baseline_s``, each value is also taken against its median within that time on either side."""

    kind = "series_timeline"
    forward_only: bool = False

    @property
    def causal(self) -> bool:
        return self.forward_only

    @property
    def _rises(self) -> bool:
        """Ictal's own export has them already."""
        return bool(self.baseline_s) and not any(name.endswith(RISE) for name in self.columns)

    def measured(self, series: Series) -> tuple[pd.DataFrame, np.ndarray]:
        x, faults = super().measured(series)
        if not self._rises:
            return x, faults
        span = pd.Timedelta(seconds=2 * max(self.baseline_s, _BASELINE_ROWS * self.window_s))
        nearby = x.set_axis(pd.to_datetime(series.starts, unit="s")).rolling(span, center=True, closed="both")
        return x.join((x - nearby.median().to_numpy(np.float32)).add_suffix(RISE)), faults

    def by_channel(self, recording: eeg.Recording, starts: np.ndarray) -> pd.DataFrame:
        series = _series(recording).spelled((*self.columns, *self.pooled))
        rows, read = series.starts.searchsorted(starts), self._read(series)
        places = pd.Index(series.ch_names).get_indexer(read).tolist()
        return pd.DataFrame(np.hstack([series.source.read(row, row + 1, places) for row in rows]).T, columns=read)

    def against(self, windows: pd.DataFrame, background: pd.DataFrame) -> pd.DataFrame:
        x = self.features(windows)
        return x.join((x - self.features(background).to_numpy()).add_suffix(RISE)) if self._rises else x

    def describe(self) -> str:
        baseline = f" Each was also taken against its median within {self.baseline_s / 60:g} min on either side."
        return super().describe() + baseline * self._rises


class SeriesSummary(SeriesRows):
    """One sample per series: each feature's median over its rows, from ``start_s`` to ``end_s`` if those are given."""

    kind = "series_summary"

    def encode(self, cohort: Cohort, cache: Cache | None) -> Samples:
        x, info = self.summaries(cohort)
        return Samples(self._expected(x), info)

    def summaries(self, cohort: Cohort) -> tuple[pd.DataFrame, pd.DataFrame]:
        jobs = list(zip(map(_series, recordings_of(cohort)), *given_intervals(cohort), strict=True))
        medians, faults = zip(*parallel_map(self._summary, jobs, label="Reading series"), strict=True)
        return pd.DataFrame(list(medians)), pd.DataFrame({"row": np.arange(len(jobs)), "fault": faults})

    def minutes(self, recording: eeg.Recording, cache: Cache | None) -> tuple[pd.DataFrame, np.ndarray]:
        """The input for each minute, or each longer row, as if it were a series, and their spans in seconds."""
        x, faults = self.measured(_series(recording))
        starts = pd.Series(self.starts(recording))[faults == ""]
        spans = starts.groupby(starts // 60).agg(["min", "max"]).to_numpy() + np.array([0, self.window_s])
        return self._expected(x[faults == ""].groupby(starts // 60).median()), spans

    def describe(self) -> str:
        return f"{super().describe()} Each series was summarised by the median over its rows."

    def _summary(self, job: tuple[Series, float, float]) -> tuple[pd.Series, str]:
        series, start_s, end_s = job
        (x, faults), within = self.measured(series), ~((series.starts < start_s) | (series.starts >= end_s))
        if not within.any():
            raise IctalError(
                f"{series.path} has no row within its start_s and end_s. Correct them, or leave both empty."
            )
        void = pd.Series(faults[within & (faults != "")])
        fault = (
            f"{void.mode()[0]} ({len(void) / within.sum():.0%} of the time)" if 2 * len(void) >= within.sum() else ""
        )
        return x[within].median().where(pd.Series(not fault, x.columns)), fault


class PatientSeries(SeriesSummary):
    """One sample per patient: the mean of their series' medians, for each of the ``states``."""

    kind = "patient_series"
    states: tuple[str, ...]

    @classmethod
    def planned(cls, cohort: Cohort, settings: Settings, **fields: Any) -> tuple[Self, list[Finding]]:
        return super().planned(cohort, settings, states=states_of(cohort))

    def read(self, source: Any, settings: ReadingSettings) -> Cohort:
        return as_patients(super().read(source, settings))

    def encode(self, cohort: Cohort, cache: Cache | None) -> Samples:
        (x, info), states, who = self.summaries(cohort), row_states(cohort, self.states), people(cohort)
        parts = [
            x[states == s].groupby(who[states == s]).mean().add_prefix("" if s == ANY_STATE else f"{s}__")
            for s in self.states
        ]
        x = pd.concat(parts, axis=1).reindex(np.unique(who)).reset_index(drop=True)
        # An empty text is the least, so one sound series clears a fault.
        return Samples(
            self._expected(x), info.groupby(who).agg({"row": "first", "fault": "min"}).reset_index(drop=True)
        )


def _series(recording: eeg.Recording) -> Series:
    if not isinstance(recording, Series):
        raise IctalError(f"{recording.path} holds EEG, and this model reads series of features. Give it those.")
    return recording


def _filled(series: Series) -> set[str]:
    return set(series.ch_names) - set(series.empty)


def _values(columns: Iterable[str]) -> list[str]:
    """The names of what is measured on each channel."""
    return list(dict.fromkeys(name.rpartition("__")[2] for name in columns if channel_of(name)))
