"""Why a model gave an answer. Any model can be asked: a part of its input is changed, or is shown to it alone."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import partial
from itertools import chain
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import logit

from ictal.cohorts import Cohort
from ictal.errors import listed
from ictal.evaluation.deciding import decide
from ictal.evaluation.fitting import Fitted
from ictal.evaluation.samples import Samples
from ictal.inputs.base import Input, recordings_of
from ictal.inputs.columns import in_words, predictors
from ictal.nodes import Part
from ictal.parallel import parallel_map
from ictal.runs.cache import Cache

SHOWN = 3
_NEGLIGIBLE = 0.005


class Reasons(Part):
    @classmethod
    def of(cls, training: Samples, input: Input) -> Self:
        return cls()

    @abstractmethod
    def given(self, fitted: Fitted, input: Any, samples: Samples, cohort: Cohort, cache: Cache | None) -> pd.DataFrame:
        """Further columns of the answers, with a row for each sample."""


class SuspiciousMinutes(Reasons):
    """Where to look first in a recording: each minute is judged as if it were one."""

    kind = "minutes"

    def given(self, fitted: Fitted, input: Any, samples: Samples, cohort: Cohort, cache: Cache | None) -> pd.DataFrame:
        table = pd.DataFrame(index=samples.info.index)
        if len(fitted.classes) > 2 or cohort.recordings is None:
            return table
        minutes = minute_risks(fitted, input, cohort, cache)
        return table.assign(suspicious_minutes=[_highest(risk, spans) for spans, risk in minutes])


class Drivers(Reasons):
    """How a patient's probability moves when one predictor is set to the ``typical`` patient's value."""

    kind = "drivers"
    typical: dict[str, float]

    @classmethod
    def of(cls, training: Samples, input: Input) -> Self:
        """The median, or a category's commonest level."""
        typical = training.x.median().fillna(0)
        for name, columns in predictors(training.x.columns, input.covariates).items():
            if input.covariates.get(name):
                typical[columns] = np.eye(len(columns))[training.x[columns].sum().argmax()]
        return cls(typical=typical.to_dict())

    def given(self, fitted: Fitted, input: Any, samples: Samples, cohort: Cohort, cache: Cache | None) -> pd.DataFrame:
        """``driver_1`` and ``effect_1`` and so on, largest first; the predictors that are ``missing``; the EEG used."""
        x, groups = samples.x, predictors(samples.x.columns, input.covariates)
        typical = np.where(x.isna(), np.nan, [self.typical[column] for column in x.columns])
        effects = changes(fitted, x, list(groups.values()), typical)[:, :, 1].T

        def described(name: str, patient: dict[str, float]) -> str:
            if input.covariates.get(name):
                return next((in_words(column) for column in groups[name] if patient[column] == 1), f"{name}: other")
            value = f" ({patient[name]:g})" if name in input.covariates else ""
            return f"{'high' if patient[name] > self.typical[name] else 'low'} {in_words(name)}{value}"

        rows, names = [], list(groups)
        for patient, own in zip(x.to_dict("records"), effects, strict=True):
            row: dict[str, Any] = {}
            for rank, place in enumerate(np.argsort(-np.abs(own), kind="stable")[:SHOWN], 1):
                shown = abs(own[place]) >= _NEGLIGIBLE
                row[f"driver_{rank}"] = described(names[place], patient) if shown else None
                row[f"effect_{rank}"] = round(own[place], 3) if shown else np.nan
            lacking = [name for name, columns in groups.items() if np.isnan(patient[columns[0]])]
            rows.append(row | {"missing": listed(map(in_words, lacking), 4) or None})
        if "used" not in samples.info:
            return pd.DataFrame(rows)
        return pd.DataFrame(rows).assign(eeg_used=["; ".join(map(str, own)) for own in samples.info["used"]])


class TellingPhrases(Reasons):
    """The phrases of a description that push hardest towards its answer, as typed, the strongest first."""

    kind = "telling_phrases"

    def given(self, fitted: Fitted, input: Any, samples: Samples, cohort: Cohort, cache: Cache | None) -> pd.DataFrame:
        phrases = [input.cleaner.phrases(text) for text in input.typed(cohort)]
        places = {text: place for place, text in enumerate(dict.fromkeys(one.cleaned for one in chain(*phrases)))}
        push, found = pushes(fitted, samples.x, list(places)), []
        for own, answer in zip(phrases, decide(fitted.probabilities(samples.x), fitted.cutoffs), strict=True):
            typed = {phrase.cleaned: phrase.typed for phrase in reversed(own)}
            strength = {text: push[places[text], answer] for text in typed}
            ranked = sorted(typed, key=strength.__getitem__, reverse=True)[:SHOWN]
            found.append(" | ".join(typed[text] for text in ranked if strength[text] > 1e-6))
        return pd.DataFrame({"phrases": found})


def minute_risks(fitted: Fitted, input: Any, cohort: Cohort, cache: Cache | None) -> list[tuple[np.ndarray, ...]]:
    """For each recording, its minutes' spans in seconds and their probabilities of the positive class."""
    inputs, spans = zip(*parallel_map(partial(input.minutes, cache=cache), recordings_of(cohort)), strict=True)
    rows, risk = np.repeat(np.arange(len(spans)), list(map(len, spans))), np.empty(0)
    if len(rows):
        minutes = input.completed(Samples(pd.concat(inputs, ignore_index=True), pd.DataFrame({"row": rows})), cohort)
        risk = fitted.probabilities(minutes.x)[:, 1]
    return [(own, risk[rows == row]) for row, own in enumerate(spans)]


def changes(fitted: Fitted, x: pd.DataFrame, groups: Sequence[Sequence[str]], stand_in: np.ndarray) -> np.ndarray:
    """The probabilities less those with each group of columns taken from ``stand_in``: (groups, samples, classes)."""
    values, own = x.to_numpy(), fitted.probabilities(x)

    def change(columns: Sequence[str]) -> np.ndarray:
        changed, places = values.copy(), x.columns.get_indexer(columns)
        changed[:, places] = stand_in[:, places]
        return own - fitted.probabilities(pd.DataFrame(changed, columns=x.columns))

    return np.array(parallel_map(change, groups))


def pushes(fitted: Fitted, x: pd.DataFrame, phrases: Sequence[str]) -> np.ndarray:
    """How far each cleaned phrase moves each class's log-odds from those of an empty text; ``x`` lends columns."""
    alone = pd.DataFrame({"text": pd.Series(["", *phrases], dtype=object)})
    p = fitted.probabilities(alone.reindex(columns=x.columns.drop("notes", errors="ignore")))
    odds = logit(p.clip(1e-9, 1 - 1e-9))
    return odds[1:] - odds[0]


def _highest(risk: np.ndarray, spans: np.ndarray) -> str:
    """'0:03:00 to 0:04:00 (0.91); ...'. A scrap of a minute is too noisy to outrank whole ones."""
    lengths = spans[:, 1] - spans[:, 0]
    order = [index for index in np.argsort(-risk, kind="stable") if lengths[index] >= lengths.max() / 3]
    return "; ".join(f"{_clock(spans[i, 0])} to {_clock(spans[i, 1])} ({risk[i]:.2f})" for i in order[:SHOWN])


def _clock(seconds: float) -> str:
    minutes, second = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{second:02}"
