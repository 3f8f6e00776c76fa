import numpy as np
import pandas as pd
import pytest
from scipy.stats import wilcoxon
from sklearn.metrics import balanced_accuracy_score

import ictal
from ictal.papers.outcome import SHAPES, all_networks, by_outcome_and_state, input_columns, random_splits

Y = (np.arange(123) < 73) * 1
HELD = []  # the predictions of all 54 networks; a run keeps only the best one's


def noise(width):
    return pd.DataFrame(np.random.default_rng(0).normal(size=(123, width))).add_prefix("f")


def test_the_networks_are_those_of_the_papers_table():
    layers = {(n.input_set, n.architecture, n.topology): n.hidden for n in SHAPES}
    assert len(layers) == 54
    assert (layers[3, "II", "A"], layers[1, "VI", "B"], layers[2, "VII", "B"]) == ((9, 9), (30, 15, 8), (20,))


def test_twenty_different_splits_each_test_fifteen_percent():
    folds = random_splits(Y, 0).folds
    assert len({tuple(fold.test) for fold in folds}) == 20
    assert all(len(fold.test) == 18 and sorted([*fold.train, *fold.test]) == list(range(123)) for fold in folds)


def test_the_sets_are_channels_their_means_and_the_significant_means():
    x = noise(4).set_axis(["wake__C3__rms", "wake__C4__rms", "wake__rms", "sleep__rms"], axis=1)
    x[["wake__C3__rms", "sleep__rms"]] += 2 * Y[:, None]
    assert [input_columns(x, Y, s) for s in (1, 2, 3)] == [list(x.columns[:2]), list(x.columns[2:]), ["sleep__rms"]]


def test_features_are_described_by_outcome_and_state():
    x = pd.DataFrame({"wake__hurst_exp": [1, 3, 10, 10], "sleep__total_power": [0, 0, 2, 6]})
    wake, sleep = by_outcome_and_state(x, np.array([0, 0, 1, 1]))
    assert (wake["state"], wake["mean"], wake["sd"], wake["drawn"]) == ("wake", [2, 10], [2**0.5, 0], True)
    assert (sleep["state"], sleep["mean"], sleep["drawn"]) == ("sleep", [0, 4], False)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    table = noise(100).assign(patient=[f"p{i}" for i in range(123)], outcome=np.where(Y, "SF", "NSF"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("ictal.papers.outcome.all_networks", lambda *given: HELD.extend(all_networks(*given)) or HELD)
        out = tmp_path_factory.mktemp("run")
        return ictal.study("outcome", table, out=out, preset="paper", repeats=1, inner_folds=2, jobs=1)


def test_p_mse_and_the_wilcoxon_test_follow_from_the_predictions(run):
    records = run.results["paper"]["networks"]
    winner = int(np.argmax([record["P"] for record in records]))
    other = (winner + 1) % 54
    splits = HELD[other].info.groupby("repeat").indices.values()
    best, own = (
        np.array([balanced_accuracy_score(HELD[k].y[rows], HELD[k].p[rows, 1] >= 0.5) for rows in splits])
        for k in (winner, other)
    )
    record = records[other]
    assert records[winner].items() >= run.results["paper"]["best"].items()
    assert record["P"] == pytest.approx(own.mean()) and own.mean() <= best.mean()
    assert record["mse"] == pytest.approx(np.mean((HELD[other].p[:, 1] - HELD[other].y) ** 2))
    assert record["p_wilcoxon"] == pytest.approx(wilcoxon((best - own).round(9), method="approx").pvalue)


def test_on_noise_the_papers_protocol_reads_high_and_nothing_honest_does(run):
    scores = run.scores.query("level == 'patient' and metric == 'balanced_accuracy'").set_index(["model", "split"])
    assert (run.headline.model, run.headline.split) == ("risk", "patient") and run.headline.p_chance > 0.05
    assert scores["value"]["paper_best", "paper"] == pytest.approx(
        max(n["P"] for n in run.results["paper"]["networks"])
    )
    assert scores["value"]["paper_best", "paper"] > 0.6 > scores["value"]["paper_nested", "patient"]
    assert any(finding.code == "leaky_selection" and finding.serious for finding in run.findings)
