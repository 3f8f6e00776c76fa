"""What forecasting and detection share: windows on each patient's timeline, all scored and some learned from."""

from dataclasses import replace
from typing import ClassVar

import numpy as np

from ictal.cohorts import Cohort
from ictal.cohorts.timeline import with_seizures_of
from ictal.errors import IctalError, counted, listed
from ictal.evaluation.predictions import Predictions
from ictal.evaluation.samples import Samples
from ictal.evaluation.splits import Split, holdout_split, random_split, standard_splits
from ictal.findings import Finding
from ictal.settings import Settings
from ictal.tasks.base import Task
from ictal.tasks.timeline.input import PooledWindows
from ictal.tasks.timeline.protocols import PAST_SEIZURES, evenly_chosen, time_split


class TimelineTask(Task):
    """Beyond the usual columns, a sample's ``info`` has:

    - ``timeline``: its patient's number, and ``time``: when the window ends, on that patient's clock;
    - ``cycle``: how many of the patient's counted seizures lie behind it.
    """

    noun = "window"
    default_model = "blend"
    inputs = (PooledWindows,)
    training_windows: ClassVar[int]  # of each class, unless the settings say otherwise
    more_seizures: ClassVar[str] = ""  # the settings that would count more of them

    def cohort(self, cohort: Cohort, settings: Settings) -> tuple[Cohort, tuple[str, ...]]:
        if cohort.recordings is None:
            raise IctalError(f"{cohort.source} has no `path` column, and {settings.task} needs EEG recordings.")
        if settings.classes or settings.positive or settings.label not in (None, ("label",)):
            raise IctalError(
                f"The classes of {settings.task} follow from the seizures' times. Leave out --label, --classes "
                "and --positive."
            )
        annotated = np.array([own is not None for own in cohort.seizures or ()], dtype=bool)
        if not any(cohort.seizures or ()):
            state = "annotated, and none has a seizure" if annotated.any() else "not annotated with seizures"
            raise IctalError(
                f"The recordings of {cohort.source} are {state}. List the seizures in a seizures.csv beside it "
                "(path, onset, duration, in seconds). If the files' own notes mark them with an unusual word, "
                "name it with `seizure_words` in the settings."
                + (" For clips with one label each, use `ictal study classify`." if "label" in cohort.table else "")
            )
        kept = with_seizures_of(cohort, cohort.take(annotated))
        if not annotated.all():
            paths = cohort.table["path"][~annotated]
            message = f"Left out as not annotated, which is not the same as free of seizures: {listed(paths)}."
            kept = kept.noting(Finding("excluded", f"{message} That is {counted(len(paths), 'recording')} in all."))
        return replace(kept, table=kept.table.drop(columns="label", errors="ignore")), ("label",)

    def completed(self, samples: Samples, cohort: Cohort, settings: Settings) -> Samples:
        """Mark the windows to learn from. Where one patient has all the seizures, the units are their cycles."""
        info, most = samples.info, settings.training_windows or self.training_windows
        tested = cohort.tested[info["row"].to_numpy()]
        info = info.assign(train=evenly_chosen(info, most, among=~tested))
        if not tested.any() and info["timeline"][info["label"] == self.positives[0]].nunique() == 1:
            numbers = (info[name].add(1).astype(str).str.zfill(3) for name in ("timeline", "cycle"))
            info["unit"] = "stretch " + next(numbers) + "." + next(numbers)
        return replace(samples, info=info)

    def splits(self, samples: Samples, settings: Settings) -> list[Split]:
        if (samples.info["timeline"][samples.y == 1].nunique() > 1) or holdout_split(samples):
            return standard_splits(samples, settings)
        if (split := time_split(samples)) is None:
            count = samples.info["cycle"][samples.y == 1].nunique()
            raise IctalError(
                f"Only one patient has usable seizures, so no model can be tested on a new patient. Testing on that "
                f"patient's later recordings needs {PAST_SEIZURES + 1} separate seizures, with “{samples.classes[0]}” "
                f"time before the last, and there {'is' if count == 1 else 'are'} {count}. Add patients or recordings, "
                f"or name other patients with --test.{self.more_seizures}"
            )
        message = (
            "Only one patient has usable seizures, so each model learned from that patient's past and was tested on "
            "what came next. That says nothing about anyone else: add patients, or name others with --test."
        )
        split = replace(split, findings=(Finding("few_patients", message, serious=True),))
        return [split, random_split(samples, settings.folds, settings.seed)]

    def pool(self, predictions: Predictions, level: str) -> Predictions | None:
        """Where a file begins and ends is an accident, so only windows are scored."""
        return predictions.labelled() if level == "sample" else None
