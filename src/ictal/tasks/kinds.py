"""A task declares its input for each kind of data, and the cohort decides which applies."""

from collections.abc import Callable
from dataclasses import dataclass

from ictal.cohorts import Cohort
from ictal.inputs.tables import TableRows
from ictal.settings import Settings
from ictal.settings.study import StudySettings
from ictal.studies.design import Planned


@dataclass(frozen=True, kw_only=True)
class ByKind:
    """``table`` gets the names of the covariates in place of the settings."""

    eeg: Callable[[Cohort, Settings], Planned]
    series: Callable[[Cohort, Settings], Planned]
    table: Callable[[Cohort, tuple[str, ...]], Planned] = TableRows.planned

    def __call__(self, cohort: Cohort, settings: Settings) -> Planned:
        if cohort.recordings is None:
            return self.table(cohort, settings.of(StudySettings).covariates)
        return (self.series if cohort.of_series else self.eeg)(cohort, settings)
