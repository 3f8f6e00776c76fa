"""Out-of-fold predictions: making them, and pooling them by recording or patient."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from ictal.evaluation.deciding import Decision, class_answers, decide
from ictal.evaluation.fitting import Fitted, Learner, fit
from ictal.evaluation.samples import Samples
from ictal.evaluation.splits import Fold, Split
from ictal.parallel import parallel_map


@dataclass(frozen=True)
class Predictions:
    """One model's held-out probabilities ``p`` under one split; NaN where there was nothing to judge.

    ``info`` has each sample's own columns, its ``repeat`` and ``fold``, and ``fit``: its place in ``decisions`` and
    ``chosen``, which hold what each fold learned. ``cutoffs`` is shaped like ``p``. ``fitted`` is kept only for a
    single fold.
    """

    model: str
    split: str
    classes: tuple[str, ...]
    info: pd.DataFrame
    p: np.ndarray
    cutoffs: np.ndarray
    decisions: tuple[Decision, ...] = ()
    chosen: tuple[dict[str, Any], ...] = ()
    fitted: Fitted | None = None
    target: str = "label"

    @cached_property
    def y(self) -> np.ndarray:
        """Each sample's class by number; -1 without a label or an answer."""
        return np.where(np.isnan(self.p[:, 0]), -1, pd.Index(self.classes).get_indexer(self.info["label"]))

    @cached_property
    def predicted(self) -> np.ndarray:
        return decide(self.p, self.cutoffs)

    def take(self, rows: np.ndarray) -> "Predictions":
        """``rows`` are positions or a mask."""
        info = self.info.iloc[rows].reset_index(drop=True)
        return replace(self, info=info, p=self.p[rows], cutoffs=self.cutoffs[rows])

    def labelled(self) -> "Predictions":
        return self if (self.y >= 0).all() else self.take(self.y >= 0)

    def of_repeat(self, repeat: int = 0) -> "Predictions":
        chosen = self.info["repeat"].to_numpy() == repeat
        return self if chosen.all() else self.take(chosen)

    def pooled(self, level: str) -> "Predictions | None":
        """Mean probabilities per ``recording`` or ``patient``; None unless each has exactly one label."""
        known = self.labelled()
        if level == "sample":
            return known
        if known.info[level].isna().any():
            return None
        groups = known.info.groupby(["repeat", level], sort=False).ngroup().to_numpy()
        first = np.unique(groups, return_index=True)[1]
        if (known.y != known.y[first][groups]).any():
            return None
        p, cutoffs = (pd.DataFrame(part).groupby(groups).mean().to_numpy() for part in (known.p, known.cutoffs))
        return replace(known.take(first), p=p, cutoffs=cutoffs)

    def table(self) -> pd.DataFrame:
        """The labelled rows, as in ``predictions.csv``."""
        known = self.labelled()
        identity = known.info[["sample", "patient", "recording", "start"]]
        identity = identity.assign(target=self.target, model=self.model, split=self.split)
        answers = class_answers(known.p, known.cutoffs, self.classes)
        return pd.concat([identity, known.info[["repeat", "fold", "label"]], answers], axis=1)


@dataclass(frozen=True)
class FoldAnswer:
    """One model's probabilities for a fold's test rows, and what it learned there."""

    p: np.ndarray
    cutoffs: np.ndarray
    chosen: dict[str, Any] = field(default_factory=dict)
    decision: Decision = field(default_factory=Decision)
    fitted: Fitted | None = None


def cross_validate(learner: Learner, samples: Samples, split: Split, groups: Any = None) -> Predictions:
    """Fit on each fold's training rows and predict its test rows. Inner folds keep ``groups``, else units, together."""
    # Pooling probabilities that refer to each fold's own class shares would bias the AUC downward, so all
    # folds refer to one prevalence. Being common to all, it changes no fold's predicted classes.
    prevalence = samples.prevalence(np.unique(np.concatenate([fold.train for fold in split.folds])))
    grouped = samples if groups is None else samples.with_info(unit=groups)
    work = partial(_held_out, learner, grouped, prevalence, len(split.folds) == 1)
    return run_folds(learner.name, work, samples, split, learner.processes)[0]


def run_folds(
    name: str, work: Callable[[Fold], dict[str, FoldAnswer]], samples: Samples, split: Split, processes: bool = False
) -> list[Predictions]:
    """The one fold loop. ``work`` answers for one model by name, or for several that share their fitting."""
    label, key = f"Testing {name} ({split.name} split)", resume_key(name, samples, split.folds)
    results = parallel_map(work, split.folds, label=label, processes=processes, resume_key=key)
    fit = np.repeat(np.arange(len(results)), [len(fold.test) for fold in split.folds])
    repeat, number = np.array([(fold.repeat, fold.number) for fold in split.folds])[fit].T
    rows = np.concatenate([fold.test for fold in split.folds])
    order = np.lexsort((rows, repeat))
    info = samples.info.iloc[rows[order]].assign(repeat=repeat[order], fold=number[order], fit=fit[order])

    def gathered(model: str) -> Predictions:
        own = [result[model] for result in results]
        return Predictions(
            model,
            split.name,
            samples.classes,
            info.reset_index(drop=True),
            np.concatenate([one.p for one in own])[order],
            np.array([one.cutoffs for one in own])[fit[order]],
            tuple(one.decision for one in own),
            tuple(one.chosen for one in own),
            own[0].fitted,
            samples.target,
        )

    return list(map(gathered, results[0]))


def resume_key(name: str, samples: Samples, folds: Sequence[Fold]) -> str:
    """What tells this work from any other of a study with the same settings."""
    content = hashlib.sha256(f"{name} {samples.fingerprint}".encode())
    for fold in folds:
        content.update(fold.train.tobytes() + b"/" + fold.test.tobytes())
    return content.hexdigest()[:32]


def _held_out(
    learner: Learner, samples: Samples, prevalence: np.ndarray, keep: bool, fold: Fold
) -> dict[str, FoldAnswer]:
    fitted = fit(learner, samples, fold.train, prevalence)
    p = fitted.risks(samples, fold.test)
    return {learner.name: FoldAnswer(p, fitted.cutoffs, fitted.chosen, fitted.decision, fitted if keep else None)}
