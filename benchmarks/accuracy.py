"""The default models on the public recordings, and `study screen` against mne-features' extraction alone."""

import os
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from timing import data_folder, print_table, timed

import ictal
from ictal.report.numbers import p_value

DATA = data_folder()


def figure(run, metric, split, level="sample"):
    row = run.scores.query("metric == @metric and split == @split and level == @level").iloc[0]
    return f"{row.value:.3f} ({row.low:.2f} to {row.high:.2f})"


def peer_extraction():
    """The univariate functions of the forecasting paper that mne-features can compute, on 5 s windows."""
    from mne_features.feature_extraction import extract_features

    pairs = {"max_cross_corr", "phase_lock_val", "nonlin_interdep"}
    names = [name for name in ictal.features.SETS["forecast"] if name not in {*pairs, "spect_slope"}]
    bands = np.array([0.5, 4, 8, 13, 30, 60])  # its default bands fail below 200 Hz
    params = {f"{name}__freq_bands": bands for name in ("pow_freq_bands", "energy_freq_bands")}
    signals = (ictal.read(path).data() for path in sorted((DATA / "guinea-bissau" / "eeg").iterdir()))
    windows = np.concatenate([x[:, : x.shape[1] // 640 * 640].reshape(len(x), -1, 640).swapaxes(0, 1) for x in signals])
    with warnings.catch_warnings(action="ignore"):
        extract_features(windows[:2], 128, names, params)
        return timed(lambda: extract_features(windows, 128, names, params))[0]


def rows(scratch):
    command = [sys.executable, "-m", "ictal", "study", "screen", DATA / "guinea-bissau", "-o", scratch / "screen"]
    seconds, _ = timed(lambda: subprocess.run([*command, "--jobs", "1"], check=True, capture_output=True))
    yield "`study screen`, Guinea-Bissau, one core, s", f"{seconds:.1f}", ""
    yield "mne-features, extraction alone, one core, s", f"{peer_extraction():.1f}", ""
    yield "Guinea-Bissau, recording AUC", figure(ictal.load(scratch / "screen"), "auc", "patient", "recording"), ""
    run = ictal.study("classify", DATA / "siena-clips", out=scratch / "siena")
    yield "Siena clips, window AUC", figure(run, "auc", "patient"), figure(run, "auc", "random")
    run = ictal.study("classify", DATA / "bonn", out=scratch / "bonn")
    yield "Bonn, five classes, accuracy", figure(run, "accuracy", "blocks"), figure(run, "accuracy", "random")
    cohort = pd.read_csv(DATA / "guinea-bissau" / "cohort.csv")
    cohort["path"] = [str(DATA / "guinea-bissau" / path) for path in cohort["path"]]
    cohort["label"] = np.random.default_rng(0).permutation(cohort["label"].tolist())
    run = ictal.study("classify", cohort, out=scratch / "shuffled")
    honest = f"{figure(run, 'auc', 'patient')}, {p_value(run.headline.p_chance)}"
    yield "Guinea-Bissau, labels shuffled, window AUC", honest, figure(run, "auc", "random")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        os.environ["ICTAL_CACHE"] = str(Path(name) / "cache")
        print_table(["", "Honest split", "Random split"], rows(Path(name)))
