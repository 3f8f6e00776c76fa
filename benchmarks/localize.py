"""Scores and speed of `localize`, against plain scikit-learn and gensim scripts.

    python benchmarks/localize.py [DATA_FOLDER] [scores] [twelve] [speed] [protocol]

Without names, all four parts run, which takes about 20 minutes. Times are processor seconds on one thread.
"""

import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import f1_score, roc_auc_score
from sklearn.model_selection import GridSearchCV, StratifiedGroupKFold, StratifiedKFold
from sklearn.pipeline import make_union
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits
from timing import data_folder, print_table

import ictal
from ictal.cohorts.simulate.descriptions import simulate_descriptions
from ictal.models.margins import COSTS
from ictal.models.phrases import PENALTIES, PhraseClassifier
from ictal.text import Cleaner

TWELVE = [f"{words}_{classifier}" for words in ("bag", "mean", "tfidf") for classifier in COSTS]
PLAIN = {
    "logistic": LogisticRegression(l1_ratio=1, solver="liblinear", random_state=0),
    "linear_svm": SVC(kernel="linear"),
    "rbf_svm": SVC(kernel="rbf"),
    "cubic_svm": SVC(kernel="poly", degree=3),
}


def spent(function, *arguments, **options):
    start = time.process_time()
    result = function(*arguments, **options)
    return time.process_time() - start, result


def study(data, **options):
    return ictal.study("localize", data, out=Path(tempfile.mkdtemp(dir=SCRATCH)) / "run", jobs=1, **options)


def semio2brain(**options):
    return study(data_folder() / "semio2brain" / "descriptions.csv", patient="article", language="en", **options)


def sample_scores(run):
    return run.scores.query("level == 'sample'").set_index(["target", "model", "split", "metric"]).sort_index()


def scores():
    rows = []
    for label in ("region", "lobe", "side"):
        seconds, run = spent(semio2brain, label=label)
        best, leaky = run.headline, sample_scores(run).value[label, "phrases", "random", "auc"]
        others = [semio2brain(label=label, seed=seed).headline.value for seed in range(1, 5)]
        spread = f"{min(others):.3f} to {max(others):.3f}"
        interval = f"{best.value:.3f} ({best.low:.2f} to {best.high:.2f})"
        rows.append([label, run.results["n_samples"], interval, spread, f"{leaky:.3f}", f"{seconds:.1f}"])
    print_table(["Label", "Descriptions", "AUC", "Seeds 1 to 4", "Random split", "Seconds"], rows)


def twelve():
    seconds, run = spent(
        semio2brain, label="region,lobe,side", models=["phrases", *TWELVE], preset="paper", paper_min_words=0
    )
    found = sample_scores(run).value
    columns = {
        "Grouped AUC": ("patient", "auc"),
        "Grouped F1": ("patient", "f1_weighted"),
        "Ungrouped AUC": ("paper", "auc"),
        "Ungrouped F1": ("paper", "f1_weighted_median"),
        "Held-out F1": ("paper_holdout", "f1_weighted"),
    }
    for label in ("region", "lobe", "side"):
        rows = [
            [m, *(f"{found.get((label, m, *key), np.nan):.3f}" for key in columns.values())]
            for m in ["phrases", *TWELVE]
        ]
        print_table([label, *columns], rows)
    print(f"{seconds:.0f} s\n")


def plain_default(texts, y, groups):
    """The nearest that scikit-learn has to the default model, likewise tuned and calibrated on grouped folds."""
    features = make_union(
        TfidfVectorizer(ngram_range=(1, 2), min_df=2), TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), min_df=2)
    )
    x = features.fit_transform(texts)
    inner = list(StratifiedGroupKFold(3).split(x, y, groups))
    search = GridSearchCV(RidgeClassifier(), {"alpha": PENALTIES}, cv=inner, scoring="roc_auc", refit=False).fit(x, y)
    model = CalibratedClassifierCV(RidgeClassifier(**search.best_params_), cv=inner, ensemble=False).fit(x, y)
    return lambda new: model.predict_proba(features.transform(new))


def our_default(texts, y, groups):
    return PhraseClassifier().fit(texts, y, groups).predict_proba


def cross_validated(fit, texts, y, groups):
    p = np.zeros(len(y))
    for train, test in StratifiedGroupKFold(5).split(texts, y, groups):
        p[test] = fit(texts[train], y[train], groups[train])(texts[test])[:, 1]
    return roc_auc_score(y, p)


def speed():
    real = pd.read_csv(data_folder() / "semio2brain" / "descriptions.csv").rename(columns={"article": "patient"})
    cohorts = {"semio2brain": (real.dropna(subset="region"), "en")}
    for patients in (122, 1220):
        path = simulate_descriptions(Path(SCRATCH) / f"speed{patients}", patients, seed=1)
        cohorts[f"simulated, {patients:,} patients"] = (pd.read_csv(path), "it")
    rows = []
    for name, (table, language) in cohorts.items():
        texts = np.array(list(map(Cleaner.of(language).clean, table["text"])), dtype=object)
        arrays = texts, (table["region"] == "temporal").to_numpy(int), table["patient"].to_numpy(object)
        (ours, _), (plain, _) = (spent(cross_validated, fit, *arrays) for fit in (our_default, plain_default))
        whole, run = spent(study, table, label="region", language=language)
        times = [f"{seconds:.2f}" for seconds in (ours, plain, whole, spent(run.predict, table, jobs=1)[0])]
        rows.append([name, f"{len(table):,}", *times[:2], f"{plain / ours:.1f}x", *times[2:]])
    print_table(["Cohort", "Rows", "Five folds", "scikit-learn", "Ratio", "Whole study", "Predict"], rows)


def plain_representations(texts, learning):
    from gensim.models import Word2Vec

    bags = []
    for size in (100, 200, 300):
        characters = CountVectorizer(analyzer="char", ngram_range=(2, 3), max_features=size // 5)
        words = CountVectorizer(ngram_range=(1, 4), max_features=size - size // 5, token_pattern=r"\S+")
        bags.append(make_union(characters, words).fit(texts[learning]).transform(texts).toarray())
    sentences = [text.split() for text in texts[learning]]
    vectors = Word2Vec(sentences, vector_size=100, window=3, min_count=2, negative=10, epochs=300, workers=1, seed=0).wv
    found = {"bag": bags}
    for name, idf in (("mean", False), ("tfidf", True)):
        counter = TfidfVectorizer(analyzer=str.split, vocabulary=vectors.index_to_key, use_idf=idf, norm="l1")
        found[name] = [counter.fit(texts[learning]).transform(texts) @ vectors.vectors]
    return found


def plain_f1(candidates, y, train, test, classifier, seed):
    searches = []
    for x in candidates:
        z = StandardScaler().fit(x[train]).transform(x)
        inner = StratifiedKFold(10, shuffle=True, random_state=seed)
        searches.append(
            (GridSearchCV(PLAIN[classifier], {"C": COSTS[classifier]}, cv=inner).fit(z[train], y[train]), z)
        )
    best, z = max(searches, key=lambda pair: pair[0].best_score_)
    return f1_score(y[test], best.predict(z[test]), average="weighted")


def plain_protocol(texts, y, learning, unseen):
    """The same folds, grids and representations, on texts that are cleaned already."""
    found = {}
    for words, candidates in plain_representations(texts, learning).items():
        for classifier in COSTS:
            medians = []
            for seed in range(3):
                folds = StratifiedKFold(10, shuffle=True, random_state=seed).split(learning, y[learning])
                medians.append(
                    np.median([plain_f1(candidates, y, learning[a], learning[b], classifier, seed) for a, b in folds])
                )
            found[f"{words}_{classifier}"] = np.mean(medians), plain_f1(candidates, y, learning, unseen, classifier, 0)
    return found


def protocol():
    path = simulate_descriptions(Path(SCRATCH) / "protocol")
    ours, run = spent(study, path, label="region", language="it", preset="paper")
    table = pd.read_csv(path)
    texts = np.array(list(map(Cleaner.of("it", "paper").clean, table["text"])), dtype=object)
    rows = (np.unique(run.predictions.query(f"split == '{name}'")["sample"]) for name in ("paper", "paper_holdout"))
    plain, found = spent(plain_protocol, texts, (table["region"] == "extratemporal").to_numpy(int), *rows)
    own = sample_scores(run).value["region"]
    keys = (("paper", "f1_weighted_median"), ("paper_holdout", "f1_weighted"))
    lines = [
        [m, *(f"{v:.3f}" for key, f1 in zip(keys, found[m], strict=True) for v in (own[m, *key], f1))] for m in TWELVE
    ]
    print_table(["Simulated", "F1", "F1, plain script", "Held-out F1", "Held-out F1, plain script"], lines)
    print_table(
        ["Whole study with the preset", "Plain script", "Ratio"],
        [[f"{ours:.0f} s", f"{plain:.0f} s", f"{plain / ours:.1f}x"]],
    )


if __name__ == "__main__":
    parts = [scores, twelve, speed, protocol]
    warnings.filterwarnings("ignore", category=ConvergenceWarning)
    with tempfile.TemporaryDirectory() as SCRATCH, threadpool_limits(1):
        for part in [part for part in parts if part.__name__ in sys.argv] or parts:
            part()
