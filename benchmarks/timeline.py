"""Forecasting and detection: accuracy, the test against chance, speed and scale.

python benchmarks/timeline.py [DATA_FOLDER] [onsets] [siena] [forecast] [nulls] [paper] [predict] [search] [scale]
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import edfio
import numpy as np
import optuna
import pandas as pd
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from timing import data_folder, print_table, run_command
from xgboost import XGBClassifier

import ictal
from ictal.cohorts import read_cohort
from ictal.cohorts.simulate.signals import CHANNELS, write_edf
from ictal.cohorts.simulate.timelines import simulate_timelines
from ictal.cohorts.timeline import timelines
from ictal.evaluation import alarms
from ictal.evaluation.spans import united
from ictal.evaluation.splits import grouped_folds
from ictal.models import xgboost_search
from ictal.models.scaling import RobustScale
from ictal.papers.forecast import paper_windows
from ictal.parallel import resources
from ictal.settings import make_settings
from ictal.settings.models import TuningSettings
from ictal.settings.reading import ReadingSettings
from ictal.settings.tasks import ForecastSettings
from ictal.tasks.preictal import label_windows

FOUR = ("T7", "C3", "C4", "T8")
TWENTY_THREE = (*CHANNELS, "FT9", "FT10", "A1", "A2")
# The demo's cohort and the default settings, with time running ten times as fast.
FAST_COHORT = {"hours": 1.4, "file_s": 360, "drift_s": 180, "sfreq": 64, "channels": FOUR}
FAST_SETTINGS = {
    **{"horizon_min": 0.5, "occurrence_min": 3, "postictal_min": 3, "interictal_gap_min": 9, "seizure_cluster_min": 6},
    **{"smoothing_s": 30, "false_alarms_per_hour": 1.5, "step_s": 5, "training_windows": 500},
    **{"paper_monitoring_min": 24, "paper_separation_min": 18},
}


def study(task, data, work, **options):
    return ictal.study(task, data, out=work / "run", overwrite=True, **options)


def processor_time(function, *arguments, **options):
    began, result = time.process_time(), function(*arguments, **options)
    return time.process_time() - began, result


def value(run, split, level, metric):
    return run.scores.set_index(["split", "level", "metric"])["value"].get((split, level, metric), np.nan)


def with_background_moved(source, folder):
    """A copy in which a random part of each file's background, from 20 to 80%, follows its seizure."""
    rng, seizures = np.random.default_rng(0), pd.read_csv(source / "seizures.csv")
    (folder / "eeg").mkdir(parents=True)
    for row in seizures.itertuples():
        edf, moved_s = edfio.read_edf(source / row.path), int(row.onset * rng.uniform(0.2, 0.8))
        for signal in edf.signals:
            signal.update_data(np.roll(signal.data, -round(moved_s * signal.sampling_frequency)))
        edf.write(folder / row.path)
        seizures.loc[row.Index, "onset"] -= moved_s
    seizures.to_csv(folder / "seizures.csv", index=False)
    (folder / "cohort.csv").write_bytes((source / "cohort.csv").read_bytes())
    return folder


def onsets(work):
    source, rows = data_folder() / "chbmit-onsets", []
    for name, data, options in (
        ("as recorded", source, {}),
        ("background partly moved behind the seizure", with_background_moved(source, work / "moved"), {}),
        ("`baseline_min = 0`", source, {"baseline_min": 0}),
    ):
        run = study("detect", data, work, **options)
        rest = [value(run, "random", "sample", "auc"), value(run, "patient", "event", "delay_s")]
        rows.append([name, "{value:.3f} ({low:.2f} to {high:.2f})".format(**run.headline), f"{rest[0]:.3f}", rest[1]])
    print_table(["CHB-MIT onsets", "AUC, unseen patients", "AUC, random split", "Median delay, s"], rows)


def siena(work):
    """Trained on two bipolar channels of children in Boston; applied to 17 electrodes of adults in Siena."""
    run, clips, rows = study("detect", data_folder() / "chbmit-onsets", work), data_folder() / "siena-clips", []
    together, apart = [], []
    for path in sorted(clips.glob("eeg/*_seizure.edf")):
        pair = [ictal.read(str(path).replace("seizure", kind)) for kind in ("background", "seizure")]
        names = pair[0].ch_names
        write_edf(work / "joined.edf", np.hstack([one.data(channels=names) for one in pair]), pair[0].sfreq, names)
        table = run.predict(work / "joined.edf")
        together.append(table.assign(ictal=table["start"] >= pair[0].duration_s))
        apart += [run.predict(one.path).assign(ictal=one is pair[1]) for one in pair]
    for name, parts in (("background and seizure joined in one file", together), ("each clip alone", apart)):
        table = pd.concat(parts)
        flagged = table["predicted"].eq("seizure").groupby(table["ictal"]).mean()
        figures = roc_auc_score(table["ictal"], table["p_seizure"]), flagged[True], 1 - flagged[False]
        rows.append([name, *(f"{figure:.3f}" for figure in figures)])
    print_table(["Siena clips", "AUC", "Sensitivity", "Specificity"], rows)


def blind_p(data, every_s=35 * 60):
    """The test against chance for an alarm that fires at fixed intervals while the EEG is recorded."""
    rules, tallies = alarms.AlarmRules(300, 1800, 1800), []
    for line in timelines(read_cohort(data, ReadingSettings())):
        windows = np.concatenate([np.arange(a, b - 5, 5.0) for a, b in line.recorded])[:, None] + np.array([0, 5])
        labelled = label_windows(windows, line, ForecastSettings())["label"].notna()
        watch = alarms.Watch(line.seizures[:, 0], line.recorded, united(windows[labelled]))
        fired = alarms.raise_alarms(windows[:, 1], np.ones(len(windows), bool), every_s)
        tallies.append(alarms.tally(windows[fired, 1], watch, rules))
    caught = alarms.totals(tallies)["sensitivity"].sum(axis=0)
    return f"{caught[0]:.0f} of {caught[1]:.0f}, p = {alarms.p_chance(tallies):.2g}"


def forecast(work):
    rows = []
    for effect in (0, 1):
        run = ictal.demo("forecast", work / "demo", effect=effect)
        row = [effect, f"{value(run, 'random', 'sample', 'auc'):.2f}"]
        row.append("{own_auc:.2f} ({own_low:.2f} to {own_high:.2f}), {verdict}".format(**run.headline))
        for split in ("patient", "time"):
            caught, rate, p = (
                value(run, split, "alarm", m) for m in ("sensitivity", "false_alarms_per_hour", "p_chance")
            )
            row.append(f"{caught:.0%} at {rate:.2f}/h, p = {p:.2g}")
        rows.append([*row, blind_p(work / "demo" / "data")])
    print_table(
        ["Effect", "AUC, random", "Own AUC", "Alarms, new patients", "Alarms, own past", "Blind alarm"],
        rows,
    )


def nulls(work, cohorts=20):
    """How often a cohort without any preictal change is called better than chance."""
    rows = []
    for seed in range(cohorts):
        run = study("forecast", simulate_timelines(work / "null", seed=seed, **FAST_COHORT), work, **FAST_SETTINGS)
        p = [value(run, split, "alarm", "p_chance") for split in ("patient", "time")]
        rows.append(
            [
                run.headline.verdict == "better",
                *(np.array(p) < 0.05),
                run.headline.value,
                value(run, "random", "sample", "auc"),
            ]
        )
    verdicts, aucs = np.sum(rows, axis=0)[:3].astype(int), np.mean(rows, axis=0)[3:].round(2)
    header = [
        "Null cohorts",
        "False verdicts: headline",
        "alarms",
        "alarms on own past",
        "Mean AUC",
        "Mean AUC, random",
    ]
    print_table(header, [[cohorts, *verdicts, *aucs]])


def paper(work):
    """The preset on eight patients without any preictal change."""
    data = simulate_timelines(work / "null", patients=8, **FAST_COHORT)
    tables = study("forecast", data, work, preset="paper", **FAST_SETTINGS).results["paper"]
    means = [pd.DataFrame(tables[split]).loc["Accuracy"].mean() for split in ("paper", "paper_loo")]
    row = [*(f"{mean:.2f}%" for mean in means), f"{tables['t_test']['Accuracy']:.2g}"]
    print_table(["Accuracy, random folds", "Leaving one patient out", "p"], [row])


def predict(work):
    """One core. The models are small, which changes nothing: their trees and columns are the same in number."""
    hour = {"patients": 1, "hours": 1, "seizures": 1, "sfreq": 256, "channels": TWENTY_THREE, "seed": 1}
    path = simulate_timelines(work / "hour", **hour).parent / "eeg" / "sim01_001.edf"
    cohort = simulate_timelines(work / "train", patients=3, hours=0.2, seizures=1, sfreq=256, channels=TWENTY_THREE)
    short = {"horizon_min": 0, "occurrence_min": 2, "postictal_min": 1, "interictal_gap_min": 2}
    rows = []
    for task in ("detect", "forecast"):
        run = study(task, cohort, work, channels=TWENTY_THREE, **short)
        seconds = min(processor_time(run.predict, path, work / "out.tsv", jobs=1, overwrite=True)[0] for _ in range(4))
        command = ["predict", run.folder, path, "-o", work / "out.tsv", "--overwrite"]
        rows.append([task, f"{seconds:.2f}", f"{3600 / seconds:,.0f}", f"{measured(command)[0]:.1f}"])
    print_table(["One hour, 23 channels, 256 Hz", "Seconds", "Times real time", "Whole command, s"], rows)


def search(work):
    """The paper's features on a small cohort: tune on four patients, then test on the two others."""
    data = simulate_timelines(work / "search", hours=2, seizures=1, preictal=1, sfreq=128, channels=FOUR)
    settings = make_settings(paper_monitoring_min=30, interictal_gap_min=10, postictal_min=5, occurrence_min=30)
    input, cohort, windows = paper_windows(read_cohort(data, ReadingSettings()), settings)
    samples = input.samples_at(cohort, windows)
    x, y, groups = samples.x, samples.info["label"].eq("preictal").to_numpy(int), samples.info["timeline"].to_numpy()
    known = groups < 4
    folds = grouped_folds(y[known], groups[known], 3)
    estimator = xgboost_search.XGBOOST_OPTUNA.build(TuningSettings())

    def made(point):
        return make_pipeline(
            RobustScale(), XGBClassifier(n_estimators=xgboost_search.ROUNDS, n_jobs=1, random_state=0, **point)
        )

    def inner_auc(point):
        pairs = [(fold.train, fold.test) for fold in folds]
        return cross_val_score(made(point), x[known], y[known], cv=pairs, scoring="roc_auc").mean()

    def plain(seed):
        def objective(trial):
            trial.set_user_attr("point", point := xgboost_search.suggest(trial))
            return inner_auc(point)

        loop = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed))
        loop.optimize(objective, xgboost_search.TRIALS)
        return loop.best_trial.user_attrs["point"]

    def ours(seed, prune=True):
        return xgboost_search.OptunaSearch(prune=prune)(estimator, x[known], y[known], groups[known], folds, seed)[
            "model__point"
        ]

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    rows = []
    for name, way in (
        ("Optuna over `cross_val_score`", plain),
        ("Ictal", ours),
        ("Ictal, no pruning", lambda s: ours(s, False)),
    ):
        seconds, best = processor_time(list, map(way, range(3)))
        fits = (made(point).fit(x[known], y[known]) for point in best)
        tested = np.mean([roc_auc_score(y[~known], fit.predict_proba(x[~known])[:, 1]) for fit in fits])
        rows.append([name, seconds / 3, f"{np.mean(list(map(inner_auc, best))):.4f}", f"{tested:.4f}"])
    rows = [[name, f"{seconds:.1f}", f"{rows[0][1] / seconds:.1f}", *rest] for name, seconds, *rest in rows]
    print_table(
        [f"{known.sum():,} x {x.shape[1]}, mean of 3 seeds", "Seconds", "Speed-up", "Inner AUC", "Test AUC"], rows
    )


def measured(arguments):
    """The processor seconds and the peak GiB of a command on one core."""
    _, seconds, peak = run_command(*arguments, "--jobs", "1")
    return seconds, peak / 1024


def scale(work):
    """23 channels at 256 Hz and an empty cache. Patients grow with the hours, which is the worst case: so do folds."""
    rows = []
    for patients, hours in ((3, 10), (30, 100)):
        with tempfile.TemporaryDirectory(dir=work) as folder:
            sizes = {"patients": patients, "hours": hours / patients, "seizures": 1}
            data = simulate_timelines(folder, preictal=1, sfreq=256, channels=TWENTY_THREE, **sizes)
            (work / "all.toml").write_text(f"channels = {list(TWENTY_THREE)}\ninterictal_gap_min = 45")
            row = [hours, patients]
            for task in ("detect", "forecast"):
                ictal.cache(clear=True)
                seconds, gib = measured(["study", task, data, "-o", Path(folder) / task, "--config", work / "all.toml"])
                row += [f"{seconds:.0f}", f"{gib:.2f}"]
            rows.append(row)
            print(row, file=sys.stderr)
    print_table(["Hours", "Patients", "detect, s", "GiB", "forecast, s", "GiB"], rows)


if __name__ == "__main__":
    parts = (onsets, siena, forecast, predict, search, nulls, paper, scale)
    for part in [part for part in parts if part.__name__ in sys.argv] or parts:
        with tempfile.TemporaryDirectory() as scratch, resources(1):
            os.environ["ICTAL_CACHE"] = scratch
            part(Path(scratch))
