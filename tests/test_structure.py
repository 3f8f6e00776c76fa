"""What the layout promises: tasks are declarations, settings have an effect, and saved runs name no code."""

import os
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import edfio
import numpy as np
import pandas as pd
import pytest

import ictal
from ictal.inputs.windows import WindowFeatures
from ictal.settings.features import FeatureSettings
from ictal.settings.signals import SignalSettings
from ictal.tasks import Task

pytestmark = pytest.mark.usefixtures("no_charts")
QUICK = {"jobs": 1, "folds": 3, "repeats": 1}


def test_a_seventh_task_gets_a_study_a_report_and_every_guard(eeg_cohort, tmp_path):
    def band_powers(cohort, settings):
        signal, wanted = settings.of(SignalSettings), settings.of(FeatureSettings)
        return WindowFeatures.planned(cohort, signal, wanted, default_features=("log_pow_freq_bands",))

    def first_or_second_half(cohort, input, settings, cache):
        samples = input.samples(cohort, cache)
        return samples.with_info(label=np.where(samples.info["start"] < 10, "early", "late"))

    task = Task(
        question="Is it late in the recording?",
        noun="window",
        inputs={"features": band_powers},
        samples=first_or_second_half,
        positives=("late",),
        model="logistic",
    )
    ictal.study(task, eeg_cohort, out=tmp_path / "run", **QUICK)
    run, first = ictal.load(tmp_path / "run"), min(eeg_cohort.parent.rglob("*.edf"))
    assert "Is it late in the recording?" in run.report.read_text("utf-8") and run.headline.split == "patient"
    answers = run.predict(first)
    assert answers["p_late"].between(0, 1).all() and answers["caution"].str.contains("chance.*simulated").all()
    flat = [
        edfio.EdfSignal(np.zeros(2560), 128, label=name, physical_dimension="uV") for name in ictal.read(first).ch_names
    ]
    edfio.Edf(flat).write(tmp_path / "flat.edf")
    assert run.predict(tmp_path / "flat.edf")["predicted"].isna().all()
    with pytest.raises(ictal.IctalError, match="would later be read"):
        run.predict(eeg_cohort, eeg_cohort, overwrite=True)


def test_a_saved_run_outlives_the_renaming_of_its_estimators_module_and_class(make_table, tmp_path):
    table = make_table()
    table.to_csv(tmp_path / "table.csv", index=False)
    run = ictal.study("classify", table, out=tmp_path / "run", models="logistic", **QUICK)
    assert "ictal." not in (run.folder / "model" / "model.json").read_text()
    package = tmp_path / "renamed" / "ictal"
    shutil.copytree(Path(ictal.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    (package / "models" / "linear.py").rename(package / "models" / "straight.py")
    for file in package.rglob("*.py"):
        text = file.read_text("utf-8").replace("models.linear", "models.straight")
        file.write_text(text.replace("Logistic(", "Logit(").replace(":Logistic", ":Logit"), "utf-8")
    script = (
        "import ictal; run = ictal.load('run'); run.predict('table.csv', 'answers.csv');"
        "kind = type(run.model.targets[0].fitted.estimator.model); print(kind.__module__, kind.__name__)"
    )
    environment = os.environ | {"PYTHONPATH": str(package.parent)}
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.stdout.split() == ["ictal.models.straight", "Logit"], done.stderr
    np.testing.assert_allclose(pd.read_csv(tmp_path / "answers.csv")["p_ill"], run.predict(table)["p_ill"])


def test_settings_without_effect_are_named_and_the_record_repeats_the_study(make_table, tmp_path):
    make_table().to_csv(tmp_path / "table.csv", index=False)
    run = ictal.study("classify", tmp_path / "table.csv", out=tmp_path / "a", horizon_min=3, sfreq=100, **QUICK)
    (message,) = [finding.message for finding in run.findings if finding.code == "unused_setting"]
    assert "horizon_min" in message and "sfreq" in message and "folds" not in message
    assert tomllib.loads((run.folder / "study.toml").read_text())["models"] == ["ensemble"]
    assert ictal.study(config=run.folder / "study.toml", out=tmp_path / "b").headline == run.headline


def test_the_settings_file_of_format_1_is_accepted(make_table, tmp_path):
    with zipfile.ZipFile(Path(__file__).parent / "saved_runs" / "classify-table-logistic.zip") as archive:
        config = archive.extract("run/study.toml", tmp_path)
    run = ictal.study(data=make_table().assign(mri="lesion"), config=config, out=tmp_path / "again")
    assert run.headline.model == "logistic" and "unused_setting" not in {finding.code for finding in run.findings}
