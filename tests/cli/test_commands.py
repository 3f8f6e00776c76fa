import subprocess
import sys

import pytest


def imported_by(*arguments):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "ictal", *arguments], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}


@pytest.mark.parametrize("arguments", [["--help"], ["study", "--help"], ["cache"]])
def test_light_commands_import_nothing_heavy(arguments):
    assert not imported_by(*arguments) & {"numpy", "pandas", "rich"}


def test_inspect_and_features_import_no_learning_or_plotting(eeg_cohort, tmp_path):
    heavy = {"sklearn", "matplotlib", "mne", "torch", "xgboost", "skops"}
    assert not imported_by("inspect", eeg_cohort) & (heavy | {"numba", "scipy"})
    assert not imported_by("features", eeg_cohort, "-o", tmp_path / "out.csv", "--features", "rms") & heavy


def test_a_study_and_predict_import_only_what_their_model_needs(make_table, tmp_path):
    make_table().to_csv(tmp_path / "table.csv", index=False)
    unused = {"torch", "dask", "mne", "xgboost", "optuna", "statsmodels", "gensim"}
    run = tmp_path / "run"
    assert not imported_by("study", "classify", tmp_path / "table.csv", "-o", run, "--models", "knn") & unused
    assert not imported_by("predict", run, tmp_path / "table.csv", "-o", tmp_path / "o.csv") & (unused | {"matplotlib"})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["study", "clasify", "x.csv", "-o", "run"], "Did you mean 'classify'"),
        (["study", "classify", "absent.csv", "-o", "run"], "absent.csv"),
        (["predict", "absent", "x.edf", "-o", "out.csv"], "absent is not a finished run"),
    ],
)
def test_bad_input_exits_2_with_one_message_on_stderr(command, tmp_path, arguments, message):
    done = command(*arguments, code=2, cwd=tmp_path)
    assert message in done.stderr
    assert (done.stdout, done.stderr.count("\n")) == ("", 1)


def test_a_label_cannot_steer_the_terminal(command, make_table, tmp_path):
    make_table(classes=("well", "\x1b]0;ill\x07")).to_csv(tmp_path / "table.csv", index=False)
    done = command("study", "classify", tmp_path / "table.csv", "-o", tmp_path / "run", "--models", "naive_bayes")
    assert "]0;ill" in done.stdout
    assert "\x1b" not in done.stdout + done.stderr


def test_the_demo_leaves_a_users_data_folder_alone(command, tmp_path):
    (tmp_path / "data").mkdir()
    assert "no demo made" in command("demo", "-o", tmp_path, code=2).stderr
