"""The paper's protocol, flaws included, beside the same method with every choice made inside the folds."""

from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.stats import wilcoxon

from ictal.errors import IctalError, counted, listed
from ictal.evaluation.odds import odds_ratios
from ictal.evaluation.predictions import Predictions, cross_validate
from ictal.evaluation.samples import Samples
from ictal.evaluation.splits import Fold
from ictal.findings import Finding
from ictal.parallel import parallel_map
from ictal.runs.sections import Chart, Section, Table, bars, intervals, matrix, number, p_value, percent, rule
from ictal.settings import make_settings
from ictal.tasks.base import Extras
from ictal.tasks.outcome import networks
from ictal.tasks.outcome.networks import ARCHITECTURES, NETWORKS, SETS, SPLITS
from ictal.tasks.outcome.recordings import PatientFeatures, channel_means, in_words, is_power
from ictal.tasks.outcome.sections import odds_table
from ictal.tasks.study import Study
from ictal.tasks.verdict import LEAK

_SIGNAL = {
    "montage": "average",
    "sfreq": 256.0,
    "highpass_hz": 0.5,
    "lowpass_hz": 45.0,
    "notch_hz": (50.0,),
    "butterworth_order": 7,
}
_OF_SET = np.array([network.input_set for network in NETWORKS])
_OF_TOPOLOGY = np.array([network.topology for network in NETWORKS])


class PaperFeatures(PatientFeatures):
    """The mean over windows of the z-scored signal's features, per channel and averaged over channels."""

    def summary(self, windows: pd.DataFrame) -> pd.Series:
        # Z-scoring a channel divides its powers by its variance, and changes none of the other features.
        values = windows.astype(float).mean()
        powers = [column for column in windows.columns.tolist() if is_power(column)]
        variances = values[[f"{column.rpartition('__')[0]}__hjorth_activity" for column in powers]]
        values[powers] /= variances.where(variances > 0).to_numpy()
        return pd.concat([values, channel_means(values)])


@dataclass(frozen=True)
class Protocol:
    """All networks on all random splits. ``matrices`` is shaped (splits, networks, true class, predicted class)."""

    selected: list[str]
    folds: list[Fold]
    p: list[np.ndarray]
    matrices: np.ndarray
    mse: np.ndarray

    @classmethod
    def run(cls, x: pd.DataFrame, y: np.ndarray, seed: int) -> "Protocol":
        columns = {s: networks.input_columns(x, y, s) for s in SETS}  # set 3 has seen every patient: the paper's leak
        inputs = {s: x[names].to_numpy(dtype=float) for s, names in columns.items()}
        folds = networks.random_splits(y, seed)
        work = partial(networks.held_out, inputs, y, np.arange(len(y)), seed)
        p = parallel_map(work, folds, label="Training the paper's 54 networks", resumable=True)
        pairs = [(y[fold.test], own) for fold, own in zip(folds, p, strict=True)]
        mse = np.mean([((own - true) ** 2).mean(axis=1) for true, own in pairs], axis=0)
        return cls(columns[3], folds, p, np.array([networks.confusion(*pair) for pair in pairs]), mse)

    @property
    def performance(self) -> np.ndarray:
        return networks.performance(self.matrices)

    @property
    def best(self) -> int:
        return int(self.performance.mean(axis=0).argmax())

    def predictions(self, samples: Samples) -> Predictions:
        """The best network's, with each random split as a repeat."""
        info = pd.concat(
            [samples.info.iloc[f.test].assign(repeat=f.repeat, fold=0) for f in self.folds], ignore_index=True
        )
        positive = np.concatenate([own[self.best] for own in self.p])
        p = np.column_stack([1 - positive, positive])
        return Predictions("paper_best", "paper", samples.classes, info, p, np.full(p.shape, 0.5))

    def records(self) -> list[dict]:
        scores = self.performance
        return [
            asdict(network)
            | {"P": scores[:, k].mean(), "P_sd": scores[:, k].std(ddof=1), "mse": self.mse[k]}
            | {"confusion": self.matrices[:, k].mean(axis=0).tolist()}
            | {"p_wilcoxon": None if k == self.best else _wilcoxon(scores[:, self.best], scores[:, k])}
            for k, network in enumerate(NETWORKS)
        ]


def paper_extras(study: Study) -> Extras:
    settings = study.settings
    samples, preparation = _paper_samples(study)
    known = samples.take(study.training_rows)
    if np.bincount(known.y).min() < 2:
        raise IctalError("The paper's protocol needs two or more training patients with each outcome. Drop --preset.")
    protocol = Protocol.run(known.x, known.y, settings.seed)
    nested = cross_validate(networks.nested_learner(settings.seed, settings.inner_folds), samples, study.splits[0])
    best = protocol.predictions(known)
    claimed, honest = (
        next(s for s in study.score(held) if (s.level, s.metric) == ("patient", "balanced_accuracy"))
        for held in (best, nested)
    )
    by_set = {s: protocol.performance[:, s == _OF_SET].mean() for s in SETS}
    summary = (
        f"The paper's protocol reads P = {percent(claimed.value)} (balanced accuracy); the same networks, selected "
        f"and chosen inside the folds, reach {percent(honest.value)}."
    )
    gap = (
        "The protocol uses its test patients twice. It selects features on all patients, so that some are "
        f"selected for fitting the test patients by luck: networks on those features average {percent(by_set[3])}, "
        f"against {percent(by_set[2])} on all channel means. It then reports the best of 54 networks, as judged on "
        f"the test patients: the best reads {percent(claimed.value)}, the average one "
        f"{percent(protocol.performance.mean())}. Both steps raise the figure even on pure noise."
    )
    serious = (claimed.value or 0) - (honest.value or 0) >= LEAK
    message = f"{summary} The protocol selects features and networks with its test patients in view: do not quote it."
    shown = {"Paper's protocol: best of 54": claimed, "Same, chosen inside the folds": honest}
    shown |= {f"Primary model ({study.name})": s for s in [study.find("balanced_accuracy")] if s}
    values, low, high = ([getattr(score, part) for score in shown.values()] for part in ("value", "low", "high"))
    marks = [intervals(list(shown), values, low, high, ["leaky", "honest", "honest"]), rule(x=0.5, label="chance")]
    chart = Chart("", marks, "Balanced accuracy (the paper's P), with its 95% interval", size="full")
    records, odds = protocol.records(), odds_ratios(known.x[networks.input_columns(known.x, known.y, 2)], known.y)
    return Extras(
        predictions=[best, nested],
        findings=[Finding("leaky_selection", message, serious)],
        summary=[] if serious else [summary],
        sections=[
            Section("The paper's protocol, and why it can read high", [summary, gap], [chart]),
            _selection_section(protocol, odds, preparation),
            _network_section(protocol, records, known),
        ],
        methods=[
            f"For comparison, the paper's 54 networks were trained on {SPLITS} random 70/15/15 splits, and again with "
            "the selection of features and of the network inside the honest folds."
        ],
        details={
            "paper": {
                "selected": protocol.selected,
                "best": asdict(NETWORKS[protocol.best]),
                "networks": records,
                "odds_ratios": odds.reset_index(names="predictor").to_dict("records"),
            }
        },
    )


def _paper_samples(study: Study) -> tuple[Samples, str]:
    """The study's patients with the paper's features in place of their own, and how those were made."""
    own = study.input
    if not isinstance(own, PatientFeatures):
        return study.samples, "There is no EEG here, so sets 1 and 2 are both the table's columns."
    signal = _SIGNAL | {"channels": own.preparation.channels}
    settings = make_settings(window=own.window_s)
    made, _ = PaperFeatures.of(
        study.cohort,
        settings,
        default_features=("outcome",),
        signal_defaults=signal,
        states=own.states,
        excerpt_s=own.excerpt_s,
    )
    x = study.label(made.samples(study.cohort, study.material.cache)).x
    return replace(study.samples, x=x), f"{made.preparation.describe()} Each channel was then z-scored."


def _selection_section(protocol: Protocol, odds: pd.DataFrame, preparation: str) -> Section:
    names = listed(map(in_words, protocol.selected), 30)
    if (odds["p"] < networks.SELECTED_BELOW).any():
        text = f"Set 3 holds the {counted(len(protocol.selected), 'feature')} with a Wald p under 0.05: {names}."
    else:
        text = f"No feature has a Wald p under 0.05, so set 3 holds the one with the lowest: {names}."
    return Section("The paper's selection of features", [preparation, text], tables=[odds_table(odds)])


def _network_section(protocol: Protocol, records: list[dict], samples: Samples) -> Section:
    classes, tested = samples.classes, np.bincount(samples.y[protocol.folds[0].test])
    scores, matrices = protocol.performance, protocol.matrices
    means = scores.mean(axis=0)

    def spread(values: np.ndarray) -> str:
        return f"{100 * values.mean():.1f} ± {100 * values.std(ddof=1):.1f}"

    rows = [
        [
            *(network.input_set, network.architecture, network.topology, " + ".join(map(str, network.hidden))),
            *(spread(scores[:, k]), spread(matrices[:, k, 1, 1]), spread(matrices[:, k, 0, 0])),
            *(number(protocol.mse[k], 3), "best" if k == protocol.best else p_value(records[k]["p_wilcoxon"])),
        ]
        for k, network in enumerate(NETWORKS)
    ]
    columns = ["Set", "Architecture", "Topology", "Units", "P (%)", "Sensitivity (%)", "Specificity (%)", "MSE"]
    caption = (
        f"The paper's Table 1: mean ± SD over {SPLITS} splits. The Wilcoxon signed-rank tests are uncorrected and "
        "treat splits that share patients as independent, as in the paper, so their p is too small."
    )
    groups = {f"Set {s}": s == _OF_SET for s in SETS} | {f"Topology {t}": t == _OF_TOPOLOGY for t in "AB"}
    pairs = [pair for pair in combinations(groups, 2) if pair[0][0] == pair[1][0]]
    tests = [
        [
            f"{a} against {b.split()[-1]}",
            " and ".join(percent(means[groups[name]].mean(), 1) for name in (a, b)),
            " and ".join(number(protocol.mse[groups[name]].mean(), 3) for name in (a, b)),
            p_value(_wilcoxon(*(scores[:, groups[name]].mean(axis=1) for name in (a, b)))),
        ]
        for a, b in pairs
    ]
    charts = [
        Chart(
            f"Topology {t}",
            [
                *(
                    bars(ARCHITECTURES, 100 * means[(s == _OF_SET) & (t == _OF_TOPOLOGY)], f"Set {s}", s - 1, True)
                    for s in SETS
                ),
                rule(y=50),
            ],
            "Architecture",
            "P (%)",
            y_range=(0, 100),
            caption="The paper's Figure 2. The dotted line is chance.",
        )
        for t in "AB"
    ]
    for s in SETS:
        k = int(np.where(s == _OF_SET, means, -1).argmax())
        mark = matrix(classes, classes, (tested[:, None] * matrices[:, k].mean(axis=0)).round(1))
        charts.append(
            Chart(
                f"Best of set {s}",
                [mark],
                "Predicted",
                "True",
                caption=f"Mean confusion matrix: {NETWORKS[k]}.",
            )
        )
    text = f"The best network was {NETWORKS[protocol.best]}, with P = {spread(scores[:, protocol.best])}%."
    tables = [
        Table([*columns, "Against the best"], rows, caption),
        Table(["Networks", "Mean P", "MSE", "Wilcoxon test"], tests),
    ]
    return Section("The paper's 54 networks", [text], charts, tables)


def _wilcoxon(a: np.ndarray, b: np.ndarray) -> float:
    differences = np.round(a - b, 12)
    return float(wilcoxon(differences, method="approx").pvalue) if differences.any() else 1.0
