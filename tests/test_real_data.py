"""The default models on public recordings. The floors lie a little under the figures in the docs."""

import numpy as np
import pandas as pd
import pytest

import ictal

pytestmark = pytest.mark.usefixtures("no_charts")


def test_screening_guinea_bissau_and_its_confound(data, tmp_path):
    run = ictal.study("screen", data / "guinea-bissau", out=tmp_path, repeats=1, wanted_sensitivity=0)
    assert (run.headline.level, run.results["n_patients"]) == ("recording", 97)
    assert run.headline.value > 0.91
    assert any(f.code == "confound" and f.serious and "device_date" in f.message for f in run.findings)


def test_labels_shuffled_across_patients_fool_only_the_random_split(data, tmp_path):
    cohort = pd.read_csv(data / "guinea-bissau" / "cohort.csv")[:30]
    cohort["path"] = [str(data / "guinea-bissau" / path) for path in cohort["path"]]
    cohort["label"] = np.random.default_rng(0).permutation(cohort["label"].tolist())
    run = ictal.study("classify", cohort, out=tmp_path, window=30, repeats=1, folds=3)
    assert run.scores.query("split == 'random' and level == 'sample' and metric == 'auc'")["value"].item() > 0.85
    assert run.headline.p_chance > 0.05
    assert "leaky_split" in {finding.code for finding in run.findings}


def test_siena_seizures_in_unseen_patients(data, tmp_path):
    run = ictal.study("classify", data / "siena-clips", out=tmp_path, folds=2)
    assert run.predictions.query("split == 'patient'")["fold"].nunique() == 8
    assert run.headline.value > 0.90


def test_bonns_five_classes(data, tmp_path):
    run = ictal.study("classify", data / "bonn", out=tmp_path, repeats=1)
    assert run.scores.query("split == 'blocks' and level == 'sample' and metric == 'accuracy'")["value"].item() > 0.92
