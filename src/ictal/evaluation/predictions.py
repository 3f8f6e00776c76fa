"""Out-of-fold predictions: making them, and pooling them by recording or patient."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from ictal.evaluation.fitting import Fitted, Learner, fit, predict
from ictal.evaluation.samples import Samples
from ictal.evaluation.splits import Fold, Split
from ictal.parallel import parallel_map


@dataclass(frozen=True)
class Predictions:
    """One model's held-out probabilities ``p`` under one split.

    ``info`` has each sample's own columns, its ``repeat`` and ``fold``, and what its fold decided. ``cutoffs``
    is shaped like ``p``. ``chosen`` holds each fold's tuned settings. ``fitted`` is kept only for a single fold.
    """

    model: str
    split: str
    classes: tuple[str, ...]
    info: pd.DataFrame
    p: np.ndarray
    cutoffs: np.ndarray
    chosen: tuple[dict[str, Any], ...] = ()
    fitted: Fitted | None = None
    target: str = "label"

    @cached_property
    def y(self) -> np.ndarray:
        return pd.Index(self.classes).get_indexer(self.info["label"])

    @cached_property
    def predicted(self) -> np.ndarray:
        return decide(self.p, self.cutoffs)

    def take(self, rows: np.ndarray) -> "Predictions":
        info = self.info.iloc[rows].reset_index(drop=True)
        return replace(self, info=info, p=self.p[rows], cutoffs=self.cutoffs[rows])

    def labelled(self) -> "Predictions":
        return self if (self.y >= 0).all() else self.take(np.flatnonzero(self.y >= 0))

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

    def table(self, probability_columns: list[str]) -> pd.DataFrame:
        """The labelled rows, as in ``predictions.csv``. Other targets' probability columns stay empty."""
        known = self.labelled()
        identity = known.info[["sample", "patient", "recording", "start"]]
        said = answers(known.p, known.cutoffs, self.classes).reindex(columns=["predicted", *probability_columns])
        identity = identity.assign(target=self.target, model=self.model, split=self.split)
        return pd.concat([identity, known.info[["repeat", "fold", "label"]], said], axis=1)


def decide(p: np.ndarray, cutoffs: np.ndarray) -> np.ndarray:
    """The class whose probability is the largest multiple of its cutoff. A tie goes to the later class."""
    ratios = np.round(p / np.maximum(cutoffs, 1e-12), 9)
    return p.shape[1] - 1 - ratios[:, ::-1].argmax(axis=1)


def answers(p: np.ndarray, cutoffs: np.ndarray, classes: tuple[str, ...]) -> pd.DataFrame:
    """The columns ``predicted`` and ``p_<class>``."""
    columns = {f"p_{name}": p[:, index] for index, name in enumerate(classes)}
    return pd.DataFrame({"predicted": np.array(classes, dtype=object)[decide(p, cutoffs)], **columns})


def cross_validate(learner: Learner, samples: Samples, split: Split) -> Predictions:
    """Fit on each fold's training rows and predict its test rows."""
    # Pooling probabilities that refer to each fold's own class shares would bias the AUC downward, so all
    # folds refer to one prevalence. Being common to all, it changes no fold's predicted classes.
    prevalence = samples.prevalence(np.unique(np.concatenate([fold.train for fold in split.folds])))
    work = partial(_held_out, learner, samples, prevalence, len(split.folds) == 1)
    label = f"Testing {learner.name} ({split.name} split)"
    results = parallel_map(work, split.folds, label=label, processes=learner.processes, resumable=True)
    parts = [
        samples.info.iloc[fold.test].assign(repeat=fold.repeat, fold=fold.number, **fitted.decision)
        for fold, (fitted, _) in zip(split.folds, results, strict=True)
    ]
    predictions = Predictions(
        learner.name,
        split.name,
        samples.classes,
        pd.concat(parts, ignore_index=True),
        np.concatenate([p for _, p in results]),
        np.concatenate([np.broadcast_to(fitted.cutoffs, p.shape) for fitted, p in results]),
        tuple(fitted.chosen for fitted, _ in results),
        results[0][0] if len(results) == 1 else None,
    )
    return predictions.take(np.lexsort((predictions.info["sample"], predictions.info["repeat"])))


def _held_out(
    learner: Learner, samples: Samples, prevalence: np.ndarray, keep: bool, fold: Fold
) -> tuple[Fitted, np.ndarray]:
    fitted = fit(learner, samples, fold.train, prevalence)
    p = predict(learner, fitted, samples, fold.test)
    return (fitted if keep else replace(fitted, estimator=None)), p
