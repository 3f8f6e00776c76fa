"""Runs saved by earlier versions open, and predict what they predicted then.

Run this file to add the runs that ``saved_runs/format2`` lacks. It never replaces one; a TabPFN run needs the path
of some weights as the argument. All their data are simulated.
"""

import json
import re
import shutil
import sys
import tempfile
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import pandas as pd
import pytest
from safetensors.numpy import load_file

import ictal
from ictal.models import MODELS

FOLDER = Path(__file__).parent / "saved_runs"
FORMAT2 = FOLDER / "format2"
CLASSIC = "ensemble logistic svm knn naive_bayes decision_tree random_forest extra_trees gradient_boosting adaboost"
WORDS = ("bag_logistic", "mean_linear_svm", "tfidf_rbf_svm", "bag_cubic_svm")  # each representation and classifier

# Task, kind of data and model.
RUNS = [
    *(("classify", "table", model) for model in (*CLASSIC.split(), "xgboost", "xgboost_optuna", "mlp", "tabpfn")),
    ("classify", "eeg", "ensemble"),
    *(("screen", "eeg", model) for model in ("tangent", "shallow", "deep", "chrononet", "hybrid")),
    ("forecast", "timeline", "blend"),
    ("detect", "timeline", "blend"),
    ("outcome", "states", "risk"),
    ("outcome", "clinic", "risk"),
    *(("localize", "texts", model) for model in ("phrases", *WORDS)),
]
# Users' own classifiers: the task, and the name that the run gives them.
OWN = {
    ("table", "linear_svc"): ("classify", "LinearSVC"),
    ("table", "pipeline"): ("classify", "Pipeline"),
    ("texts", "pipeline"): ("localize", "Pipeline"),
}
EVERY_RUN = [*RUNS, *(("own", *key) for key in OWN)]
SINCE_FORMAT2 = [
    *((task, "series", "logistic") for task in ("classify", "screen", "outcome", "detect", "forecast")),
    *((task, "depth", "logistic") for task in ("classify", "detect")),
]
NEW_DATA = {
    "series": "series.csv",
    "depth": "depth.edf",
    "table": "table.csv",
    "eeg": "eeg.edf",
    "timeline": "eeg.edf",
    "states": "states.csv",
    "clinic": "table.csv",
    "texts": "texts.csv",
}


def test_every_kind_of_model_has_a_saved_run():
    kinds = {name for name in MODELS if not re.match("(bag|mean|tfidf)_", name)} | set(WORDS)
    assert kinds == {model for _, _, model in RUNS}


def libraries_in(run):
    """Whose classes a saved model names. Another library's may not open after that library is upgraded."""
    stored = [path.read_bytes() for path in run.glob("model/*.skops")]
    if (arrays := run / "model" / "arrays.safetensors").exists():
        tree = json.dumps(json.loads((run / "model" / "model.json").read_bytes()))
        names = re.findall(r'"kind": "skops", [^{]*{[^}]*"name": "(\d+)"', tree)
        stored += [load_file(arrays)[name].tobytes() for name in names]
    schemas = (ZipFile(BytesIO(content)).read("schema.json").decode() for content in stored)
    return {name for schema in schemas for name in re.findall(r'"__module__": "(\w+)', schema)}


@pytest.mark.parametrize(
    ("format", "task", "data", "model"),
    [*((1, *run) for run in EVERY_RUN), *((2, *run) for run in (*EVERY_RUN, *SINCE_FORMAT2))],
)
def test_a_saved_run_opens_whole_and_predicts_the_same(format, task, data, model, tmp_path):
    check_saved_run(format, FOLDER if format == 1 else FORMAT2, task, data, model, tmp_path)


def test_missing_runs_are_added_and_none_is_replaced(tmp_path):
    runs = [("classify", "table", "naive_bayes"), ("own", "table", "linear_svc"), ("own", "texts", "pipeline")]
    (kept := tmp_path / "classify-table-knn.zip").write_text("as it was")
    (scratch := tmp_path / "scratch").mkdir()
    add_missing_runs(scratch, folder=tmp_path, runs=[*runs, ("classify", "table", "knn")])
    assert kept.read_text() == "as it was"
    for index, run in enumerate(runs):
        check_saved_run(2, tmp_path, *run, tmp_path / str(index))
        assert str(scratch) not in (tmp_path / str(index) / "run" / "study.toml").read_text("utf-8")


def check_saved_run(format, folder, task, data, model, tmp_path):
    shutil.unpack_archive(folder / f"{task}-{data}-{model}.zip", tmp_path)
    run = ictal.load(tmp_path / "run")
    assert (run.results["format"], run.headline.model) == (format, OWN[data, model][1] if task == "own" else model)
    assert len(run.predictions) and len(run.scores)
    foreign = libraries_in(run.folder) - {"ictal", "builtins", "numpy"}
    assert "sklearn" in foreign if task == "own" else not foreign
    if model != "tabpfn":  # which predicts only where its weights are
        found = run.predict(FOLDER / NEW_DATA[data], jobs=1)
        expected = pd.read_csv(tmp_path / "expected.csv")
        probabilities = expected.filter(regex="(^|_)p_")
        decisions = expected.filter(regex="(^|_)(predicted|alarm|triage|mark)$")
        assert probabilities.size and decisions.size
        assert found[probabilities.columns].to_numpy(float) == pytest.approx(
            probabilities.to_numpy(float), abs=2e-3, nan_ok=True
        )
        assert (
            found[decisions.columns].fillna("").to_numpy().tolist()
            == decisions.astype(object).fillna("").to_numpy().tolist()
        )


def test_a_detector_of_format_1_finds_the_same_events(tmp_path):
    """``seizure.edf`` is simulated. 5b4c97b wrote ``seizure_events.txt`` from it."""
    shutil.unpack_archive(FOLDER / "detect-timeline-blend.zip", tmp_path)
    ictal.load(tmp_path / "run").predict(FOLDER / "seizure.edf", tmp_path / "found.tsv", jobs=1)
    found, expected = (pd.read_csv(path, sep="\t") for path in (tmp_path / "found.tsv", FOLDER / "seizure_events.txt"))
    assert list(expected["eventType"]) == ["sz", "sz"]
    assert found["caution"].str.contains("simulated").all()
    pd.testing.assert_frame_equal(found.drop(columns=["channels", "caution"]), expected.drop(columns="channels"))


def test_a_forecaster_of_format_1_raises_the_same_alarms(tmp_path):
    """``preictal.edf`` is simulated. 5b4c97b wrote ``preictal_alarms.csv`` from it."""
    shutil.unpack_archive(FOLDER / "forecast-timeline-blend.zip", tmp_path)
    found = ictal.load(tmp_path / "run").predict(FOLDER / "preictal.edf", jobs=1)
    expected = pd.read_csv(FOLDER / "preictal_alarms.csv")
    assert expected["alarm"].sum() == 1
    assert found[["predicted", "alarm"]].to_numpy().tolist() == expected[["predicted", "alarm"]].to_numpy().tolist()
    assert found["p_preictal"].to_numpy() == pytest.approx(expected["p_preictal"].to_numpy(), abs=2e-3)


def simulate(data, folder):
    """A tiny cohort of a kind, and the settings that it needs."""
    import numpy as np

    from ictal.cohorts.simulate import descriptions, implants, outcomes, recordings, timelines

    signal = {"channels": ("T7", "C3", "T8"), "sfreq": 100}
    if data == "eeg":
        return recordings.simulate_recordings(folder, patients=12, seconds=70, effect=3, **signal), {"epochs": 2}
    if data == "timeline":
        cohort = timelines.simulate_timelines(folder, patients=3, preictal=1, **signal)
        return cohort, {"step_s": 5, "training_windows": 200, "own_past": False}
    if data == "depth":
        cohort = implants.simulate_implants(folder, patients=4, seconds=200, seizures=1)
        return cohort, {"features": "rms,line_length"}
    if data == "series":
        folder.mkdir()
        for number in range(6):
            simulated_series(number).to_csv(folder / f"{number}.csv", index=False)
        table = pd.DataFrame({"path": [f"{number}.csv" for number in range(6)]})
        table.assign(patient=range(6), label=["NSF", "SF"] * 3).to_csv(folder / "cohort.csv", index=False)
        table.assign(onset=200 * 60, duration=180).to_csv(folder / "seizures.csv", index=False)
        return folder / "cohort.csv", {}
    if data == "states":
        return outcomes.simulate_outcomes(folder, free=10, not_free=10, effect=3, **signal), {}
    if data == "texts":
        return descriptions.simulate_descriptions(folder, patients=16), {"label": "region,side", "language": "it"}
    rng = np.random.default_rng(0)
    free = np.arange(40) % 2
    table = pd.DataFrame(rng.normal(size=(40, 3)) + free[:, None], columns=["x0", "x1", "x2"]).round(3)
    table = table.assign(patient=range(40), label=np.where(free, "SF", "NSF"), mri=rng.choice(["lesion", "clear"], 40))
    folder.mkdir()
    table.to_csv(folder / "cohort.csv", index=False)
    return folder / "cohort.csv", {"covariates": "x0,x1,x2,mri"} if data == "clinic" else {"covariates": "mri"}


def simulated_series(number):
    """A row a minute. It rises before minute 200 and jumps there, and is higher for odd numbers."""
    import numpy as np

    values = np.random.default_rng(number).normal(size=(240, 3)) + number % 2
    values[165:200] += 1.5
    values[200:203] += 5
    return (
        pd.DataFrame(values.round(3)).add_prefix(f"r{number}_").add_suffix("__power").assign(start=range(0, 14400, 60))
    )


def own_classifier(data, model):
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import LinearSVC

    if model == "linear_svc":
        return LinearSVC()
    return make_pipeline(TfidfVectorizer() if data == "texts" else StandardScaler(), LogisticRegression())


def add_missing_runs(scratch, tabpfn_weights=None, folder=FORMAT2, runs=(*EVERY_RUN, *SINCE_FORMAT2)):
    cohorts = {}
    for task, data, model in runs:
        if (archive := folder / f"{task}-{data}-{model}.zip").exists():
            continue
        if data not in cohorts:
            cohorts[data] = simulate(data, scratch / data)
        cohort, options = cohorts[data]
        if model == "tabpfn":
            options = options | {"tabpfn_weights": tabpfn_weights}
        packed = scratch / archive.stem
        name, chosen = (OWN[data, model][0], own_classifier(data, model)) if task == "own" else (task, model)
        run = ictal.study(name, cohort, out=packed / "run", models=chosen, folds=2, repeats=1, trials=1, **options)
        if model != "tabpfn":
            run.predict(FOLDER / NEW_DATA[data], packed / "expected.csv")
        settings = run.folder / "study.toml"
        settings.write_text(settings.read_text("utf-8").replace(f"{scratch}/", ""), "utf-8")
        shutil.make_archive(archive.with_suffix(""), "zip", packed)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        add_missing_runs(Path(name), *sys.argv[1:])
