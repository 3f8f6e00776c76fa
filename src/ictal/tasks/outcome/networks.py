"""The paper's 54 networks: three input sets, nine architectures and two topologies."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.pipeline import Pipeline

from ictal.evaluation.fitting import Learner
from ictal.evaluation.odds import odds_ratios
from ictal.evaluation.splits import Fold
from ictal.models.mlp import ConjugateNetwork
from ictal.models.scaling import RobustScale

ARCHITECTURES = ("I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX")
SETS = (1, 2, 3)
TEST_SHARE = 0.15
SPLITS = 20
SELECTED_BELOW = 0.05

# The paper's Table 1. Architectures I to III take one, two and three of the first row's layers, and so on.
_LAYERS = {
    (1, "A"): ((45, 45, 45), (40, 40, 40), (35, 35, 35)),
    (1, "B"): ((40, 20, 10), (30, 15, 8), (25, 12, 6)),
    (2, "A"): ((36, 36, 36), (30, 30, 30), (20, 20, 20)),
    (2, "B"): ((36, 18, 9), (30, 15, 8), (20, 10, 5)),
    (3, "A"): ((9, 9, 9), (6, 6, 6), (4, 4, 4)),
    (3, "B"): ((9, 5, 3), (6, 3, 2), (4, 2, 1)),
}


@dataclass(frozen=True)
class Network:
    input_set: int
    architecture: str
    topology: str
    hidden: tuple[int, ...]

    def __str__(self) -> str:
        return f"set {self.input_set}, architecture {self.architecture}, topology {self.topology}"


NETWORKS = tuple(
    Network(input_set, architecture, topology, layers[index // 3][: index % 3 + 1])
    for (input_set, topology), layers in _LAYERS.items()
    for index, architecture in enumerate(ARCHITECTURES)
)


def input_columns(x: pd.DataFrame, y: np.ndarray, input_set: int) -> list[str]:
    """Set 1 is per channel, 2 the channel means, and 3 the means with p < 0.05, or else the one with the lowest p.

    A table without channels has the same columns in sets 1 and 2.
    """
    per_channel = [column for column in x.columns if column.count("__") > 1]
    means = [column for column in x.columns if column.count("__") < 2] or per_channel
    if input_set < 3:
        return per_channel if input_set == 1 and per_channel else means
    p = odds_ratios(x[means], y)["p"].sort_values(kind="stable")
    return list(p.index[: max(1, (p < SELECTED_BELOW).sum())])


def random_splits(y: np.ndarray, seed: int) -> list[Fold]:
    """Twenty draws of 15% of each class for testing. A network sets another 15% aside to stop on."""
    folds = []
    for repeat in range(SPLITS):
        rng = np.random.default_rng([seed, repeat])
        classes = [rng.permutation(np.flatnonzero(y == c)) for c in np.unique(y)]
        test = np.sort(np.concatenate([rows[: max(1, round(TEST_SHARE * len(rows) - 1e-9))] for rows in classes]))
        folds.append(Fold(np.setdiff1d(np.arange(len(y)), test), test, repeat))
    return folds


def held_out(inputs: dict[int, np.ndarray], y: np.ndarray, groups: np.ndarray, seed: int, fold: Fold) -> np.ndarray:
    """Train all networks on a fold; their probabilities of the positive class, shaped (networks, test rows)."""
    scaled = {s: RobustScale().fit(x[fold.train]).transform(x).astype(float) for s, x in inputs.items()}
    codes = pd.factorize(groups[fold.train], sort=True)[0]
    return np.array(
        [
            ConjugateNetwork(network.hidden, random_state=seed + fold.repeat)
            .fit(scaled[network.input_set][fold.train], y[fold.train], codes)
            .predict_proba(scaled[network.input_set][fold.test])[:, -1]
            for network in NETWORKS
        ]
    )


def confusion(y: np.ndarray, p: np.ndarray) -> np.ndarray:
    """Each network's confusion matrix at the paper's cut of one half, with rows (the truth) that sum to 1."""
    called = np.stack([(p[:, y == c] >= 0.5).sum(axis=1) / max((y == c).sum(), 1) for c in (0, 1)], axis=1)
    return np.stack([1 - called, called], axis=2)


def performance(matrices: np.ndarray) -> np.ndarray:
    """The paper's P: the mean of the diagonal, which is balanced accuracy."""
    return np.trace(matrices, axis1=-2, axis2=-1) / 2


class InputSet(TransformerMixin, BaseEstimator):
    """Keep the columns of one input set, selecting them from the training rows."""

    def __init__(self, number: int = 2) -> None:
        self.number = number

    def fit(self, x: pd.DataFrame, y: np.ndarray) -> Self:
        self.columns_ = input_columns(x, y, self.number)
        return self

    def transform(self, x: pd.DataFrame) -> pd.DataFrame:
        return x[self.columns_]


def choose_network(
    estimator: Any, x: pd.DataFrame, y: np.ndarray, groups: np.ndarray, folds: list[Fold], seed: int
) -> dict[str, Any]:
    """The network with the best P on inner folds, each of which selects its own set 3."""
    total = np.zeros(len(NETWORKS))
    for fold in folds:
        inputs = {s: x[input_columns(x.iloc[fold.train], y[fold.train], s)].to_numpy(dtype=float) for s in SETS}
        total += performance(confusion(y[fold.test], held_out(inputs, y, groups, seed, fold)))
    best = NETWORKS[int(total.argmax())]
    return {"inputs__number": best.input_set, "model__hidden": best.hidden}


def nested_learner(seed: int, inner_folds: int) -> Learner:
    """The paper's method with nothing left outside the training fold."""
    steps = [("inputs", InputSet()), ("scale", RobustScale()), ("model", ConjugateNetwork(random_state=seed))]
    return Learner("paper_nested", Pipeline(steps), choose_network, inner_folds=inner_folds, seed=seed)
