"""What forecasting and detection share: windows on each patient's timeline, all scored and some learned from."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from ictal.cohorts import Cohort
from ictal.cohorts.reading import as_series
from ictal.cohorts.timeline import Timeline, timelines, with_seizures_of
from ictal.errors import IctalError, counted, listed
from ictal.evaluation.samples import Samples
from ictal.evaluation.splits import Split, holdout_split, random_split, standard_splits
from ictal.evaluation.timelines import PAST_SEIZURES, evenly_chosen, in_order, time_split
from ictal.findings import Finding
from ictal.inputs.base import recordings_of
from ictal.inputs.timelines import spans_of
from ictal.settings import Settings
from ictal.settings.reading import ReadingSettings
from ictal.settings.study import StudySettings

Rule = Callable[[np.ndarray, Timeline], pd.DataFrame]  # from one patient's sorted windows to `label`, `cycle`, ...


def annotated_recordings(cohort: Cohort, settings: Settings) -> Cohort:
    """Those whose seizures are known. The others become gaps."""
    general = settings.of(StudySettings)
    cohort = as_series(cohort, settings.of(ReadingSettings))
    recordings_of(cohort)
    if general.classes or general.positive or settings.of(ReadingSettings).label not in (None, ("label",)):
        raise IctalError(
            f"In {general.task}, classes follow from the seizures' times. Leave out --label, --classes and --positive."
        )
    annotated = np.array([own is not None for own in cohort.seizures or ()], dtype=bool)
    if not any(cohort.seizures or ()):
        state = "annotated, and none has a seizure" if annotated.any() else "not annotated with seizures"
        raise IctalError(
            f"The recordings of {cohort.source} are {state}. List the seizures in a seizures.csv beside it "
            "(path, onset, duration, in seconds). If the files' own notes mark them, `ictal inspect` shows how each "
            "was read."
            + (" For clips with one label each, use `ictal study classify`." if "label" in cohort.table else "")
        )
    kept = with_seizures_of(cohort, cohort.take(annotated))
    if not annotated.all():
        paths = cohort.table["path"][~annotated]
        message = f"Left out as not annotated, which is not the same as free of seizures: {listed(paths)}."
        kept = kept.noting(Finding("excluded", f"{message} That is {counted(len(paths), 'recording')} in all."))
    return replace(kept, table=kept.table.drop(columns="label", errors="ignore"), targets=("label",))


def labelled_windows(windows: pd.DataFrame, window_s: float, cohort: Cohort, rule: Rule) -> pd.DataFrame:
    spans = spans_of(windows, window_s)
    patients = zip(timelines(cohort), in_order(windows), strict=True)
    return windows.join(pd.concat(rule(spans[rows], line).set_axis(rows) for line, rows in patients))


def with_training_windows(samples: Samples, cohort: Cohort, positive: str, most: int | None) -> Samples:
    """Mark the windows to learn from. Where one patient has all the seizures, the units are their cycles."""
    info = samples.info
    tested = cohort.tested[info["row"].to_numpy()]
    samples = samples.with_info(train=evenly_chosen(info, most or len(info), among=~tested))
    if tested.any() or info["timeline"][info["label"].eq(positive) & samples.judged].nunique() != 1:
        return samples
    timeline, cycle = (info[name].add(1).astype(str).str.zfill(3) for name in ("timeline", "cycle"))
    return samples.with_info(unit="stretch " + timeline + "." + cycle)


def patients_or_time(samples: Samples, settings: StudySettings) -> list[Split]:
    """New patients where there are any, else the one patient's future."""
    if samples.info["timeline"][samples.y == 1].nunique() > 1 or holdout_split(samples):
        return standard_splits(samples, settings)
    if (split := time_split(samples)) is None:
        count = samples.info["cycle"][samples.y == 1].nunique()
        raise IctalError(
            f"Only one patient has usable seizures, so no model can be tested on a new patient. Testing on that "
            f"patient's later recordings needs {PAST_SEIZURES + 1} separate seizures, with “{samples.classes[0]}” "
            f"time before the last, and there {'is' if count == 1 else 'are'} {count}. Add patients or recordings, or "
            "name other patients with --test. In a forecast, lower `seizure_cluster_min` or `interictal_gap_min` if "
            "the seizures lie close."
        )
    message = (
        "Only one patient has usable seizures, so each model learned from that patient's past and was tested on "
        "what came next. That says nothing about anyone else: add patients, or name others with --test."
    )
    split = replace(split, findings=(Finding("few_patients", message, serious=True),))
    return [split, random_split(samples, settings.folds, settings.seed)]
