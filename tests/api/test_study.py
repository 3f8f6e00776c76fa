import json
import tomllib

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.svm import LinearSVC

import ictal
from ictal import IctalError

pytestmark = pytest.mark.usefixtures("no_charts")

QUICK = {"models": "naive_bayes", "repeats": 1, "jobs": 1}


def codes(run):
    return {finding.code for finding in run.findings}


@pytest.fixture(scope="module")
def run(make_table, tmp_path_factory):
    folder = tmp_path_factory.mktemp("table")
    make_table(patients=30).to_csv(folder / "table.csv", index=False)
    return ictal.study("classify", folder / "table.csv", out=folder / "run", models="logistic,naive_bayes", trials=0)


def test_the_run_folder_holds_what_the_docs_say(run):
    names = {path.name for path in run.folder.iterdir()}
    assert names == {"report.html", "results.json", "predictions.csv", "study.toml", "model"}
    results = json.loads((run.folder / "results.json").read_text("utf-8"))
    assert (results["format"], results["task"], results["n_patients"], results["n_samples"]) == (2, "classify", 30, 150)
    assert list(run.scores) == ["target", "model", "split", "level", "metric", "value", "low", "high"]
    assert " ".join(run.predictions) == (
        "sample patient recording start target model split repeat fold label predicted p_healthy p_ill cut_ill"
    )


def test_the_headline_follows_from_the_saved_predictions(run):
    honest = run.predictions.query("model == 'logistic' and split == 'patient'")
    assert honest.groupby(["repeat", "patient"])["fold"].nunique().max() == 1
    aucs = [roc_auc_score(part["label"], part["p_ill"]) for _, part in honest.groupby("repeat")]
    assert run.headline.value == pytest.approx(np.mean(aucs))
    assert (run.headline.model, run.headline.split, run.headline.level) == ("logistic", "patient", "sample")
    assert run.headline.low < run.headline.value < run.headline.high
    assert run.headline.p_chance < 0.01


def test_a_finished_run_is_replaced_only_on_request(run, make_table):
    before = (run.folder / "results.json").read_bytes()
    with pytest.raises(IctalError, match="--overwrite"):
        ictal.study("classify", make_table(), out=run.folder)
    with pytest.raises(IctalError, match="no `label` column"):
        ictal.study("classify", make_table().drop(columns="label"), out=run.folder, overwrite=True)
    assert (run.folder / "results.json").read_bytes() == before


def test_a_users_own_folder_called_model_is_never_replaced(make_table, tmp_path):
    (tmp_path / "model").mkdir()
    for name in ("model.json", "mine.txt"):
        (tmp_path / "model" / name).write_text("mine")
    with pytest.raises(IctalError, match="would be lost"):
        ictal.study("classify", make_table(), out=tmp_path, overwrite=True)
    assert (tmp_path / "model" / "model.json").read_text() == "mine"
    (tmp_path / "model" / "model.json").unlink()
    for _ in range(2):
        ictal.study("classify", make_table(), out=tmp_path, overwrite=True, **QUICK)
    assert (tmp_path / "model" / "mine.txt").read_text() == "mine"


def test_fingerprints_fool_the_random_split_but_not_the_headline(make_table, tmp_path):
    table = make_table(patients=40, rows=10, effect=0, fingerprint=5, columns=8)
    run = ictal.study("classify", table, out=tmp_path, **QUICK | {"models": "knn"})
    assert run.scores.query("split == 'random' and level == 'sample' and metric == 'auc'")["value"].item() > 0.95
    assert run.headline.p_chance > 0.05
    assert {"leaky_split", "model_holds_data"} <= codes(run)
    assert "recognising the patient" in run.report.read_text("utf-8")


def test_no_patient_column_is_an_error_that_names_both_remedies(make_table, tmp_path):
    with pytest.raises(IctalError, match=r"--patient COL.*--patient none"):
        ictal.study("classify", make_table().drop(columns="patient"), out=tmp_path)


def test_without_ids_contiguous_blocks_stay_together_and_nothing_is_claimed(make_table, tmp_path):
    run = ictal.study("classify", make_table().drop(columns="patient"), out=tmp_path, patient="none", **QUICK)
    folds = run.predictions.query("split == 'blocks' and label == 'ill'")["fold"].to_numpy()
    assert (folds.reshape(10, 5) == folds[::5, None]).all()
    assert run.headline.split == "blocks"
    assert "no_patient_ids" in codes(run)
    assert "new patient," not in repr(run)


def test_an_external_test_set_is_scored_by_the_very_model_that_is_saved(make_table, tmp_path):
    other = make_table(seed=1).assign(patient=lambda t: "q" + t["patient"], label=lambda t: t["label"].str.upper())
    run = ictal.study("classify", make_table(), test=other, out=tmp_path, **QUICK)
    assert run.headline.split == "holdout"
    tested = run.predictions.query("split == 'holdout'")
    assert ictal.load(tmp_path).predict(other)["p_ill"].to_numpy() == pytest.approx(tested["p_ill"].to_numpy())


def test_a_test_set_of_the_same_patients_is_refused(make_table, tmp_path):
    with pytest.raises(IctalError, match="Every test patient is also in the training data"):
        ictal.study("classify", make_table(), test=make_table(seed=1), out=tmp_path, **QUICK)


def test_a_test_set_that_lacks_a_feature_is_refused(make_table, tmp_path):
    other = make_table(seed=1).assign(patient=lambda t: "q" + t["patient"]).drop(columns="x2")
    with pytest.raises(IctalError, match="test data lack x2"):
        ictal.study("classify", make_table(), test=other, out=tmp_path, **QUICK)


def test_tuned_logistic_regression_gives_probabilities_that_mean_something(make_table, tmp_path):
    table = make_table(patients=40, fingerprint=0, columns=1)
    run = ictal.study("classify", table, out=tmp_path, **QUICK | {"models": "logistic"})
    # The best possible for classes two deviations apart is 0.11; answering 0.5 to all gives 0.25.
    assert run.scores.query("split == 'patient' and level == 'sample' and metric == 'brier'")["value"].item() < 0.15


def test_numbers_in_an_accountants_notation_are_not_dropped_as_text(make_table, tmp_path):
    table = make_table()
    table["x0"] = [f"({-value:.2f})" if value < 0 else f"{value:.2f}" for value in table["x0"]]
    with pytest.raises(IctalError, match=r"`x0` is '\(.*where a number is expected"):
        ictal.study("classify", table, out=tmp_path, **QUICK)


def test_classes_are_picked_and_merged(make_table, tmp_path):
    table = make_table(patients=24, classes=("A", "B", "C", "D"))
    run = ictal.study("classify", table, out=tmp_path, classes="low=a+b,D", positive="low", **QUICK)
    assert run.predictions.query("split == 'patient'")["label"].value_counts().to_dict() == {"low": 60, "D": 30}
    assert run.results["classes"] == ["D", "low"]
    assert any("30 rows (C)" in finding.message for finding in run.findings)


def test_text_covariates_reach_the_model_only_on_request(make_table, tmp_path):
    table = make_table(patients=40, rows=1, effect=0)
    table["mri"] = np.where((table["label"] == "ill") ^ (table.index < 4), "Lesion", "clear")
    plain = ictal.study("classify", table, out=tmp_path / "plain", **QUICK)
    asked = ictal.study("classify", table, out=tmp_path / "asked", covariates="MRI", **QUICK)
    assert plain.headline.value < 0.75 < asked.headline.value
    with pytest.raises(IctalError, match="no column `mri`"):
        asked.predict(table.drop(columns="mri"))


def test_a_slip_in_a_column_of_numbers_is_named(make_table, tmp_path):
    table = make_table().round(2).astype({"x1": str})
    table.loc[3, "x1"] = "1.2o"
    table.to_csv(tmp_path / "table.csv", index=False)
    with pytest.raises(IctalError, match=r"row 5: `x1` is '1\.2o'"):
        ictal.study("classify", tmp_path / "table.csv", out=tmp_path / "run")


def test_any_scikit_learn_classifier_serves_even_with_gaps_and_no_probabilities(make_table, tmp_path):
    table = make_table(patients=30, fingerprint=0)
    table.loc[::7, "x1"] = np.nan
    run = ictal.study("classify", table, out=tmp_path, **QUICK | {"models": [LinearSVC(), LogisticRegression()]})
    assert run.headline.model == "LinearSVC"
    assert run.headline.value > 0.85
    pd.testing.assert_frame_equal(ictal.load(tmp_path).predict(table), run.predict(table))


def test_any_number_of_jobs_gives_the_same_numbers(eeg_cohort, tmp_path, monkeypatch):
    files = []
    for jobs in (1, 3):
        monkeypatch.setenv("ICTAL_CACHE", str(tmp_path / f"cache{jobs}"))
        run = ictal.study("classify", eeg_cohort, out=tmp_path / str(jobs), jobs=jobs, repeats=1, folds=3)
        files.append((run.folder / "predictions.csv").read_bytes())
    assert files[0] == files[1]


def test_options_override_the_settings_file_whose_paths_are_relative_to_it(make_table, tmp_path):
    make_table().to_csv(tmp_path / "table.csv", index=False)
    (tmp_path / "my.toml").write_text('task = "classify"\ndata = "table.csv"\nseed = 5\nfolds = 4\n')
    run = ictal.study(config=tmp_path / "my.toml", out=tmp_path / "run", seed=6, **QUICK)
    used = tomllib.loads((run.folder / "study.toml").read_text())
    assert (used["seed"], used["folds"], run.predictions["fold"].nunique()) == (6, 4, 4)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"modls": "knn"}, "Did you mean 'models'"),
        ({"models": "forest"}, "no model called 'forest'"),
        ({"folds": 1}, "folds cannot be 1"),
        ({"positive": "sick"}, "'sick' is not a class"),
        ({"covariates": "label"}, "give the answer away"),
        ({"label": "x0"}, "limit is 50 classes"),
    ],
)
def test_a_bad_setting_is_named_and_leaves_no_folder(make_table, tmp_path, options, message):
    with pytest.raises(IctalError, match=message):
        ictal.study("classify", make_table(), out=tmp_path / "run", **options)
    assert not (tmp_path / "run").exists()


def test_users_text_stays_text_in_the_report_and_the_predictions(make_table, tmp_path, monkeypatch):
    monkeypatch.undo()  # with its charts
    table = make_table(classes=("<script>alert(1)</script>", "=1+$x$"))
    table["patient"] = "=cmd|" + table["patient"]
    run = ictal.study("classify", table, out=tmp_path, **QUICK)
    page = run.report.read_text("utf-8")
    assert "<script" not in page
    assert "&lt;script&gt;" in page
    assert "http" not in page.replace("http-equiv", "")
    cells = pd.read_csv(run.folder / "predictions.csv", dtype=str).to_numpy().ravel()
    assert not any(str(cell).startswith("=") for cell in cells)
    assert set(run.predictions["patient"]) == set(table["patient"])
