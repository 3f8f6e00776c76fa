"""Fine-tuning: start from an earlier run's network, and never test on a patient whom it has learned from."""

import hashlib
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ictal import eeg
from ictal.cohorts import Cohort
from ictal.errors import IctalError, counted, listed
from ictal.evaluation.fitting import Learner
from ictal.evaluation.samples import Samples
from ictal.evaluation.splits import Split
from ictal.findings import Finding
from ictal.inputs.base import recordings_of
from ictal.inputs.signals import PreparedSignals
from ictal.parallel import parallel_map
from ictal.runs.cache import digest
from ictal.settings.models import NetworkSettings
from ictal.settings.signals import SignalSettings
from ictal.studies.model import open_model


class EarlierRun:
    """The run that ``--init`` names."""

    def __init__(self, folder: str) -> None:
        self.folder, self.model = folder, open_model(Path(folder))
        if not isinstance(self.model.input, PreparedSignals):
            raise IctalError(
                f"--init: the model in {folder} is {self.model.name}, and only a network can be fine-tuned. Make the "
                "first run with --models deep (or shallow, chrononet, hybrid)."
            )
        self.input, self.fitted = self.model.input, self.model.targets[0].fitted
        self.architecture: str = self.fitted.estimator.architecture

    def models(self, asked: tuple[str, ...] | None) -> tuple[str, ...]:
        if asked and asked[0].casefold() != self.architecture:
            raise IctalError(
                f"--init: {self.folder} holds the network {self.architecture}, which must be the primary model, not "
                f"{asked[0]}. Leave out --models, or put {self.architecture} first."
            )
        return asked or (self.architecture,)

    def started(self, learner: Learner, settings: NetworkSettings) -> Learner:
        start = {"start": self.fitted.estimator.learned(), "learning_rate": settings.learning_rate or 1e-3}
        return replace(learner, estimator=learner.estimator.clone().set_params(**start))

    def input_for(self, cohort: Cohort) -> tuple[PreparedSignals, list[Finding]]:
        """The earlier rate, filters and montage, on those of its channels that this cohort has."""
        before, findings = self.input.preparation, []
        shared = PreparedSignals.planned(cohort, SignalSettings(), channels=before.channels, montage=before.montage)[0]
        channels = tuple(name for name in before.channels if name in shared.preparation.channels)
        changes: dict[str, Any] = {"reference": shared.preparation.reference}
        # With most channels gone there is little to build on, and each file is refused for those that it lacks.
        if len(before.channels) / 2 < len(channels) < len(before.channels):
            message = (
                f"These recordings lack {listed(name for name in before.channels if name not in channels)}, which the "
                "earlier network read. It was fine-tuned on the other channels, and cannot be scored unchanged."
            )
            findings.append(Finding("fewer_channels", message))
            changes["channels"] = channels
        return self.input.but(preparation=before.model_copy(update=changes)), findings

    def seen(self, cohort: Cohort) -> np.ndarray:
        """Which rows the earlier network learned from, by patient id or by signal."""
        runs = [(run["salt"], set(run["hashes"])) for run in self.model.trained_on]
        return np.array([any(known & _hashes(salt, keys) for salt, known in runs) for keys in _keys(cohort)])

    def fair_splits(self, splits: list[Split], samples: Samples) -> list[Split]:
        """The splits without the earlier run's patients on any test side. They may still be trained on."""
        before, now = ([name.casefold() for name in names] for names in (self.fitted.classes, samples.classes))
        if len(before) != len(now) or any(name in before and before[index] != name for index, name in enumerate(now)):
            raise IctalError(
                f"--init: the network in {self.folder} tells {listed(before)}, in that order, and this cohort has "
                f"{listed(now)}. Make them correspond with --classes or --positive."
            )
        honest, *others = (without_seen(split, samples) for split in splits)
        planned, tested = ({row for fold in split.folds for row in fold.test.tolist()} for split in (splits[0], honest))
        known = sorted(set(samples.units[list(planned - tested)]))
        if len(set(samples.y[list(tested)]) - {-1}) < 2:
            raise IctalError(
                f"--init: the network in {self.folder} was trained on {counted(len(known), 'patient')} of this cohort "
                f"({listed(known)}), by id or as a copy, which leaves too few to test on. If these are different "
                "people, give them different ids; otherwise add other patients."
            )
        if known:
            message = (
                f"The earlier network was trained on {counted(len(known), 'patient')} of this cohort, who were "
                f"therefore left out of every test: {listed(known)}."
            )
            honest = replace(honest, findings=(*honest.findings, Finding("shared_patients", message, serious=True)))
        return [honest, *(split for split in others if split.folds)]


def recognisers(cohort: Cohort) -> dict[str, Any]:
    """What lets a later run recognise these patients without naming them."""
    keys = sorted({key for row in _keys(cohort) for key in row})
    salt = digest(keys)
    return {"salt": salt, "hashes": sorted(_hashes(salt, keys))}


def without_seen(split: Split, samples: Samples) -> Split:
    known = pd.Series(samples.units).isin(set(samples.units[samples.info["seen"]])).to_numpy()
    folds = (replace(fold, test=fold.test[~known[fold.test]]) for fold in split.folds)
    return replace(split, folds=tuple(fold for fold in folds if len(fold.test)))


def _keys(cohort: Cohort) -> list[list[str]]:
    """Each row's patient id and a hash of its signal, whichever it has."""
    patients = cohort.table.get("patient", [None] * len(cohort.table))
    signals = parallel_map(_signal_key, recordings_of(cohort))
    ids = [None if pd.isna(patient) else f"patient {patient.casefold()}" for patient in patients]
    return [[key for key in keys if key] for keys in zip(ids, signals, strict=True)]


def _signal_key(recording: eeg.Recording) -> str | None:
    """Outlasts a new file name, header or order of channels. Taken from the middle, clear of calibration signals."""
    start, end = max(recording.segments, key=lambda segment: segment[1] - segment[0])
    middle = np.nan_to_num(recording.data((start + end) / 2, (start + end) / 2 + 10))
    rises = middle[:, 1:] > middle[:, :-1]
    return hashlib.sha256(b"".join(sorted(map(bytes, rises)))).hexdigest() if rises.any() else None


def _hashes(salt: str, keys: Iterable[str]) -> set[str]:
    return {digest(salt, key)[:16] for key in keys}
