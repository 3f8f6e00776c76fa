"""Series, tables of recordings, the round trip and depth electrodes.

python benchmarks/series.py [DATA] [forecast] [planted] [detect] [screen] [outcome] [trip] [depth] [paper] [scale]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from timing import data_folder, run_command

import ictal
from ictal.cohorts.simulate.implants import simulate_implants

METRICS = [
    "auc",
    "own_auc",
    "sensitivity",
    "false_alarms_per_hour",
    "false_alarms_per_24h",
    "p_chance",
    "triage_sensitivity",
]


def study(task, data, out, *options):
    wall_s, processor_s, peak_mib = run_command("study", task, data, "-o", out, "--overwrite", *options)
    run = ictal.load(out)
    print(f"\n{task} {data.name}: {wall_s:.0f} s, {processor_s:.0f} processor s, {peak_mib:.0f} MiB\n{run.headline}")
    scores = run.scores[run.scores["metric"].isin(METRICS)]
    print(scores[["model", "split", "level", "metric", "value", "low", "high"]].round(3).to_string(), flush=True)
    return run


def rewritten(source, folder, change=lambda table, onsets, rng: table, shifted=False, copies=1, patients=None):
    """The cohort with each series changed. ``shifted`` then rotates its seizures along its rows."""
    folder.mkdir()
    cohort, seizures = (pd.read_csv(source / name) for name in ("cohort.csv", "seizures.csv"))
    cohort = cohort.sort_values("patient")[:patients]
    rows, lists, rng = [], [], np.random.default_rng(0)
    for copy in range(copies):
        for path, patient in zip(cohort["path"], cohort["patient"], strict=True):
            own, name = seizures[seizures["path"] == path], f"{patient}-{copy}"
            table = change(pd.read_parquet(source / path), own["onset"].to_numpy(), rng)
            table.to_parquet(folder / f"{name}.parquet")
            if shifted:
                starts = table["start"].to_numpy()
                places = starts.searchsorted(own["onset"]) + int(rng.uniform(0.25, 0.75) * len(starts))
                own = own.assign(onset=starts[places % len(starts)])
            rows.append((f"{name}.parquet", name))
            lists.append(own.assign(path=f"{name}.parquet"))
    pd.DataFrame(rows, columns=["path", "patient"]).to_csv(folder / "cohort.csv", index=False)
    pd.concat(lists).to_csv(folder / "seizures.csv", index=False)
    return folder


def forecast(data, work):
    study("forecast", data / "ieeg-longterm", work / "forecast")


def planted(data, work):
    """Three regions rise by 2, on the score's own scale, in the 35 minutes before each seizure."""

    def change(table, onsets, rng):
        ahead_s = onsets - table["start"].to_numpy()[:, None]
        regions = rng.choice(table.columns.drop("start"), 3, replace=False)
        table.loc[((ahead_s > 0) & (ahead_s <= 2100)).any(axis=1), regions] += 2
        return table

    (config := work / "quick.toml").write_text("own_past = false")
    for name in ("planted", "shifted"):
        changed = rewritten(data / "ieeg-longterm", work / name, change, shifted=name == "shifted")
        study("forecast", changed, work / f"{name}-run", "--config", config)


def detect(data, work):
    study("detect", data / "ieeg-longterm", work / "detect")


def screen(data, work):
    study("screen", data / "nmt4k" / "features.csv", work / "screen")


def outcome(data, work):
    study("outcome", data / "ieeg-longterm", work / "outcome")
    study("outcome", data / "outcomes" / "ieeg-longterm.csv", work / "outcome")
    study("outcome", data / "outcomes" / "ieeg-longterm.csv", work / "outcome", "--covariates", "d_rs")


def trip(data, work):
    ictal.export_features(data / "siena-clips", work / "export.csv", feature_set="classify_model")
    for source in (data / "siena-clips", work / "export.csv"):
        study("classify", source, work / "trip")


def depth(data, work):
    run = study("detect", simulate_implants(work / "known"), work / "depth")
    new = simulate_implants(work / "new", seed=1)
    run.predict(new, work / "events.tsv")
    found = pd.read_csv(work / "events.tsv", sep="\t").query("eventType == 'sz'")
    planted = pd.read_csv(new.with_name("seizures.csv"))
    pairs = found.merge(planted, on="path", suffixes=("", "_true"))
    pairs = pairs[(pairs["onset"] - pairs["onset_true"]).abs() < 60]
    hits = [
        [bool(set(pair.split("-")) & set(contacts.split())) for pair in named.split(",")]
        for named, contacts in zip(pairs["channels"], pairs["contacts"], strict=True)
    ]
    print(f"{len(found)} events, of which {len(pairs)} are among the {len(planted)} seizures.")
    print(f"A planted contact is named first in {sum(own[0] for own in hits)}, and no other in {sum(map(all, hits))}.")


def paper(data, work):
    """On the first eight patients, as many as the paper takes of CHB-MIT."""
    eight = rewritten(data / "ieeg-longterm", work / "eight", patients=8)
    (config := work / "paper.toml").write_text('preset = "paper"\ntrials = 2\nown_past = false\nmodels = "naive_bayes"')
    run = study("forecast", eight, work / "paper", "--config", config)
    print(next(one["means"] for one in run.results["analyses"] if one["name"] == "paper_forecast"))


def scale(data, work):
    """Ten times the patients, with the settings of ``planted``. They are copies, so the scores mean nothing."""

    def noisy(table, onsets, rng):  # or the audit would find the copies, and count them as one patient
        regions = table.columns.drop("start")
        return table.assign(**table[regions] + rng.normal(0, 0.2, (len(table), len(regions))).astype("float32"))

    (config := work / "quick.toml").write_text("own_past = false")
    tenfold = rewritten(data / "ieeg-longterm", work / "tenfold", noisy, copies=10)
    study("forecast", tenfold, work / "scale", "--config", config)


if __name__ == "__main__":
    parts = (forecast, planted, detect, screen, outcome, trip, depth, paper, scale)
    with tempfile.TemporaryDirectory() as folder:
        for part in [part for part in parts if part.__name__ in sys.argv] or parts:
            part(data_folder(), Path(folder))
