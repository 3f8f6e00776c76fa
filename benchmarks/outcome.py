"""Surgical outcome: speed against peers, verdicts on simulated cohorts, and the three public tables.

python benchmarks/outcome.py [DATA_FOLDER] [features] [fits] [null] [planted] [models] [tables]
"""

import os
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
from scipy.signal import periodogram
from scipy.special import expit
from sklearn.linear_model import LogisticRegressionCV
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits
from timing import data_folder, print_table, timed

import ictal
from ictal.cohorts.simulate.outcomes import simulate_outcomes
from ictal.cohorts.simulate.signals import Person
from ictal.evaluation.splits import grouped_folds
from ictal.features import extract
from ictal.models.mlp import ConjugateNetwork
from ictal.models.risk import RiskModel
from ictal.papers.outcome import SHAPES, random_splits
from ictal.report.numbers import number, percent, with_interval

SFREQ = 256
BANDS = ((0.5, 4), (4, 8), (8, 13), (13, 30), (30, 45), (0.5, 45))


def features():
    """The peers get one channel's window from each recording, since all 56,088 would take them hours."""
    import antropy
    import nolds

    def peers(x):
        hz, power = periodogram(x, SFREQ)
        powers = [power[(hz >= low) & (hz < high)].sum() * hz[1] for low, high in BANDS]
        entropies = antropy.app_entropy(x), antropy.perm_entropy(x)
        dynamics = nolds.lyap_r(x, fit="poly"), nolds.hurst_rs(x, fit="poly")
        return *powers, x.var(), *antropy.hjorth_params(x), *entropies, *dynamics

    rng, ours, theirs = np.random.default_rng(0), [], []
    for _ in range(246 + 1):  # the first loads both sides' compiled code
        windows = Person.draw(rng).eeg(rng, 60, SFREQ).reshape(19, 12, -1).transpose(1, 0, 2).astype(float)
        ours.append(timed(lambda w=windows: extract(w, SFREQ, features="outcome", jobs=1))[0])
        theirs.append(19 * 12 * timed(lambda w=windows: peers(w[rng.integers(12), rng.integers(19)]))[0])
    row("13 features, 246 minutes of 19 channels", sum(ours[1:]), sum(theirs[1:]), "antropy, nolds, SciPy")


def fits():
    """scikit-learn trains on the same rows for as many iterations as each of our fits ran."""
    rng, y = np.random.default_rng(0), np.arange(123) < 73
    inputs = {s: rng.normal(size=(123, width)) for s, width in ((1, 494), (2, 26), (3, 4))}
    ConjugateNetwork().fit(inputs[3], y)
    totals = np.zeros(4)
    for fold in random_splits(y * 1, 0).folds:
        train = fold.train[grouped_folds(y[fold.train] * 1, fold.train, 6, fold.repeat)[0].train]
        for network in SHAPES:
            x, own = inputs[network.input_set], ConjugateNetwork(network.hidden, random_state=fold.repeat)
            ours = timed(lambda: own.fit(x[fold.train], y[fold.train]))[0]  # noqa: B023
            peer = MLPClassifier(network.hidden, "tanh", solver="lbfgs", max_iter=own.n_iter_, tol=0, random_state=0)
            totals += ours, timed(lambda: peer.fit(x[train], y[train]))[0], own.n_iter_, peer.n_iter_  # noqa: B023
    row(f"1,080 fits ({totals[2]:,.0f} and {totals[3]:,.0f} iterations)", *totals[:2], "MLPClassifier (lbfgs)")


def row(job, ours, theirs, peer):
    print_table(["Job", "Ictal", peer, "Ratio"], [[job, f"{ours:.1f} s", f"{theirs:,.1f} s", f"{theirs / ours:.1f}x"]])


def simulated(seed, effect, **options):
    with tempfile.TemporaryDirectory() as folder:
        cohort = simulate_outcomes(Path(folder) / "data", effect=effect, seed=seed, seconds=10)
        return ictal.study("outcome", cohort, out=Path(folder) / "run", seed=seed, jobs=1, **options)


def headline(run):
    return with_interval(run.headline), number(run.headline.p_chance, 3)


def null():
    rows = []
    for seed in range(1, 6):
        run = simulated(seed, 0, preset="paper")
        scores = run.scores.query("level == 'patient'").set_index(["model", "metric"])["value"]
        rows.append([seed, *headline(run)])
        for model in "paper_best", "paper_nested":
            rows[-1] += [percent(scores[model, "balanced_accuracy"], 1), number(scores[model, "auc"])]
    print_table(["Seed", "Headline AUC", "p", "Paper's P", "Paper's AUC", "Nested P", "Nested AUC"], rows)


def planted():
    rows = []
    for seed in range(1, 6):
        run = simulated(seed, 1)
        top = run.results["odds_ratios"][0]
        ratio = with_interval(top, "odds_ratio")
        rows.append([seed, *headline(run), top["predictor"], ratio])
    print_table(["Seed", "Headline AUC", "p", "Leading predictor", "Odds ratio"], rows)


def models():
    """26 correlated predictors, 100 patients to learn from and 2,000 to test on; means of 30 draws."""
    rng, rows = np.random.default_rng(1), []
    for count in 0, 1, 3, 26:
        results = []
        for _ in range(30):
            x = rng.normal(size=(2100, 4)) @ rng.normal(0, 0.5, (4, 26)) + rng.normal(0, 0.7, (2100, 26))
            x /= x.std(axis=0)
            truth = x[:, :count] @ rng.normal(size=count)
            y = rng.random(2100) < expit(0.4 + 1.2 * truth / (truth.std() or 1))
            ridge = LogisticRegressionCV(Cs=8, cv=3, scoring="neg_log_loss").fit(x[:100], y[:100])
            for model in RiskModel().fit(x[:100], y[:100].astype(int), np.arange(100)), ridge:
                p = model.predict_proba(x[100:])[:, 1]
                results += [roc_auc_score(y[100:], p), log_loss(y[100:], p)]
        rows.append([count, *(number(mean, 3) for mean in np.reshape(results, (-1, 4)).mean(axis=0))])
    print_table(["True predictors", "risk: AUC", "log loss", "Tuned ridge: AUC", "log loss"], rows)


def tables():
    rows = []
    for path in sorted((data_folder() / "outcomes").glob("*.tsv")):
        with tempfile.TemporaryDirectory() as folder:
            run = ictal.study("outcome", path, out=Path(folder) / "run", patient="participant_id", jobs=1)
            rows.append([path.stem, run.results["n_patients"], ", ".join(run.model.input.covariates), *headline(run)])
    print_table(["Table", "Patients", "Predictors", "AUC", "p"], rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # the peers', of few neighbours and of stopping before convergence
    parts = {part.__name__: part for part in (features, fits, null, planted, models, tables)}
    with tempfile.TemporaryDirectory() as cache, threadpool_limits(1):
        os.environ["ICTAL_CACHE"] = cache
        for name in [name for name in sys.argv[1:] if name in parts] or parts:
            parts[name]()
