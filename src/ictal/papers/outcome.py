"""Fifty-four networks on random splits, beside the same method with every choice made inside the folds.

"The value of linear and non-linear quantitative EEG analysis in paediatric epilepsy surgery: a machine learning
approach" (doi:10.1038/s41598-024-60622-5).
"""

from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import combinations
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.stats import wilcoxon

from ictal.analyses import Analysis
from ictal.analyses.results import Analyser
from ictal.errors import IctalError
from ictal.evaluation.estimators import Chain
from ictal.evaluation.fitting import Learner
from ictal.evaluation.odds import odds_ratios
from ictal.evaluation.predictions import FoldAnswer, Predictions, cross_validate, run_folds
from ictal.evaluation.samples import Samples
from ictal.evaluation.splits import Fold, Split
from ictal.evaluation.thinning import rows_by_class
from ictal.inputs.columns import ANY_STATE
from ictal.inputs.excerpts import PatientFeatures, channel_means, is_power
from ictal.models.mlp import Mlp
from ictal.models.scaling import RobustScale
from ictal.nodes import Transformer
from ictal.settings.features import FeatureSettings
from ictal.settings.signals import SignalSettings
from ictal.studies.material import Plan
from ictal.studies.study import Study

ARCHITECTURES = ("I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX")
SETS, SPLITS, TEST_SHARE, SELECTED_BELOW = (1, 2, 3), 20, 0.15, 0.05
NON_LINEAR = ("hurst_exp", "app_entropy", "perm_entropy", "lyapunov_exp")
_SIGNAL = {
    "montage": "average",
    "sfreq": 256.0,
    "highpass_hz": 0.5,
    "lowpass_hz": 45.0,
    "notch_hz": (50.0,),
    "butterworth_order": 7,
}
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
class Shape:
    input_set: int
    architecture: str
    topology: str
    hidden: tuple[int, ...]


SHAPES = tuple(
    Shape(input_set, architecture, topology, layers[index // 3][: index % 3 + 1])
    for (input_set, topology), layers in _LAYERS.items()
    for index, architecture in enumerate(ARCHITECTURES)
)


@dataclass(frozen=True)
class ManyNetworks(Analysis):
    """``groups`` compares the input sets and the topologies. ``tested`` counts a split's test patients by class.

    ``described`` has each feature's mean and deviation in each state, as lists by class.
    """

    name = "paper_outcome"
    published = ("paper",)
    paper: dict[str, Any]
    groups: list[dict[str, Any]]
    tested: np.ndarray
    described: list[dict[str, Any]]
    preparation: str | None


class PaperFeatures(PatientFeatures):
    """The mean over windows of the z-scored signal's features, per channel and averaged over channels."""

    def summary(self, windows: pd.DataFrame) -> pd.Series:
        # Z-scoring a channel divides its powers by its variance, and changes none of the other features.
        values = windows.astype(float).mean()
        powers = [column for column in windows.columns.tolist() if is_power(column)]
        variances = values[[f"{column.rpartition('__')[0]}__hjorth_activity" for column in powers]]
        values[powers] /= variances.where(variances > 0).to_numpy()
        return channel_means(values) if self.preparation.own_channels else pd.concat([values, channel_means(values)])


class InputSet(Transformer):
    """Keeps the columns of one input set, selecting them from the training rows."""

    number: int = 2

    def fit(self, x: Any, y: Any = None, groups: Any = None) -> Self:
        self.columns_ = input_columns(x, y, self.number)
        return self

    def transform(self, x: Any) -> pd.DataFrame:
        return x[self.columns_]


def protocol(plan: Plan) -> Analyser:
    return _many_networks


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


def by_outcome_and_state(x: pd.DataFrame, y: np.ndarray) -> list[dict[str, Any]]:
    """The paper's Supplementary Table 1. The features of its Figure 1 are ``drawn``."""
    classes, rows = x.groupby(y), []
    means, deviations = classes.mean(), classes.std()
    for column in x.columns:
        state, _, rest = column.partition("__")
        state, feature = (state, f"{ANY_STATE}__{rest}") if state in ("wake", "sleep") else ("", column)
        about = {"feature": feature, "state": state, "drawn": rest in NON_LINEAR}
        rows.append(about | {"mean": means[column].tolist(), "sd": deviations[column].tolist()})
    return rows


def random_splits(y: np.ndarray, seed: int) -> Split:
    """Twenty draws of 15% of each class for testing. A network sets another 15% aside to stop on."""
    folds = []
    for repeat in range(SPLITS):
        classes = map(np.random.default_rng([seed, repeat]).permutation, rows_by_class(y))
        test = np.sort(np.concatenate([rows[: max(1, round(TEST_SHARE * len(rows) - 1e-9))] for rows in classes]))
        folds.append(Fold(np.setdiff1d(np.arange(len(y)), test), test, repeat))
    return Split("paper", tuple(folds))


def all_networks(samples: Samples, seed: int) -> list[Predictions]:
    """Every network on every split. Set 3 has seen all patients: that is the paper's leak."""
    inputs = {s: samples.x[input_columns(samples.x, samples.y, s)].to_numpy(dtype=float) for s in SETS}
    work = partial(_trained, inputs, samples.y, np.arange(len(samples)), seed)
    return run_folds("the paper's 54 networks", work, samples, random_splits(samples.y, seed), processes=True)


def _many_networks(study: Study) -> ManyNetworks:
    (samples, preparation), seed = _paper_samples(study), study.learner.seed
    known = samples.take(np.flatnonzero(samples.info["sample"].isin(study.training.info["sample"]) & (samples.y >= 0)))
    if np.bincount(known.y).min() < 2:
        raise IctalError("The paper's protocol needs two or more training patients with each outcome. Drop --preset.")
    held = all_networks(known, seed)
    y, p = held[0].y.reshape(SPLITS, -1), np.array([one.p[:, 1].reshape(SPLITS, -1) for one in held])
    recalls, mse = _recalls(y, p), ((p - y) ** 2).mean(axis=(1, 2))
    performance = recalls.mean(axis=0)  # the paper's P, shaped (networks, splits)
    best = int(performance.mean(axis=1).argmax())
    networks = [
        asdict(shape)
        | {"P": performance[k].mean(), "P_sd": performance[k].std(ddof=1), "mse": mse[k]}
        | {"confusion": np.array([[specific, 1 - specific], [1 - sensitive, sensitive]])}
        | {
            "recall_sd": recalls[:, k].std(axis=1, ddof=1),
            "p_wilcoxon": None if k == best else _wilcoxon(*performance[[best, k]]),
        }
        for k, (shape, specific, sensitive) in enumerate(zip(SHAPES, *recalls.mean(axis=2), strict=True))
    ]
    groups = []
    for by in ("input_set", "topology"):
        of = np.array([getattr(shape, by) for shape in SHAPES])
        for pair in combinations(np.unique(of), 2):
            means, errors = (
                [performance[of == one].mean(axis=0) for one in pair],
                [mse[of == one].mean() for one in pair],
            )
            groups.append({"by": by, "pair": pair, "P": np.mean(means, axis=1), "mse": errors, "p": _wilcoxon(*means)})
    steps = [("inputs", InputSet()), ("scale", RobustScale()), ("model", Mlp(random_state=seed))]
    nested = Learner(
        "paper_nested", Chain(steps), _choose_network, inner_folds=study.learner.inner_folds, seed=seed, processes=True
    )
    odds = odds_ratios(known.x[input_columns(known.x, known.y, 2)], known.y).reset_index(names="predictor")
    return ManyNetworks(
        {
            "selected": input_columns(known.x, known.y, 3),
            "best": SHAPES[best],
            "networks": networks,
            "odds_ratios": odds,
        },
        groups,
        np.bincount(y[0]),
        by_outcome_and_state(known.x[input_columns(known.x, known.y, 2)], known.y),
        preparation,
        predictions=[replace(held[best], model="paper_best"), cross_validate(nested, samples, study.splits[0])],
    )


def _paper_samples(study: Study) -> tuple[Samples, str | None]:
    """The study's patients with the paper's features in place of their own, and how their EEG was prepared."""
    own = study.input
    if not isinstance(own, PatientFeatures):
        return study.samples, None
    made, _ = PaperFeatures.planned(
        study.cohort,
        SignalSettings(own_channels=own.preparation.own_channels, electrodes=study.settings.given.get("electrodes")),
        FeatureSettings(window=own.window_s, features=("outcome",)),
        signal_defaults=_SIGNAL | {"channels": own.preparation.channels},
        states=own.states,
        excerpt_s=own.excerpt_s,
    )
    return replace(
        study.samples, x=study.label(made.samples(study.cohort, study.material.cache)).x
    ), made.preparation.describe()


def _trained(
    inputs: dict[int, np.ndarray], y: np.ndarray, groups: np.ndarray, seed: int, fold: Fold
) -> dict[str, FoldAnswer]:
    scaled = {s: RobustScale().fit(x[fold.train]).transform(x).astype(float) for s, x in inputs.items()}
    codes, answers = pd.factorize(groups[fold.train], sort=True)[0], {}
    for shape in SHAPES:
        x = scaled[shape.input_set]
        network = Mlp(shape.hidden, random_state=seed + fold.repeat).fit(x[fold.train], y[fold.train], codes)
        answers[str(shape)] = FoldAnswer(network.predict_proba(x[fold.test]), np.full(2, 0.5))
    return answers


def _choose_network(
    estimator: Any, x: pd.DataFrame, y: np.ndarray, groups: np.ndarray, folds: list[Fold], seed: int
) -> dict[str, Any]:
    """The network with the best P on inner folds, each of which selects its own set 3."""
    total = np.zeros(len(SHAPES))
    for fold in folds:
        inputs = {s: x[input_columns(x.iloc[fold.train], y[fold.train], s)].to_numpy(dtype=float) for s in SETS}
        p = np.array([answer.p[:, 1] for answer in _trained(inputs, y, groups, seed, fold).values()])
        total += _recalls(y[fold.test], p).mean(axis=0)
    best = SHAPES[int(total.argmax())]
    return {"inputs__number": best.input_set, "model__hidden": best.hidden}


def _recalls(y: np.ndarray, p: np.ndarray) -> np.ndarray:
    """Specificity and sensitivity at the paper's cut of one half, along the last axis of ``y`` and ``p``."""
    called = [((p >= 0.5) & (y == c)).sum(axis=-1) / np.maximum((y == c).sum(axis=-1), 1) for c in (0, 1)]
    return np.array([1 - called[0], called[1]])


def _wilcoxon(a: np.ndarray, b: np.ndarray) -> float:
    differences = np.round(a - b, 12)
    return float(wilcoxon(differences, method="approx").pvalue) if differences.any() else 1.0
