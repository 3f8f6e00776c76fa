"""How often a forecast's verdicts are wrong, on real timelines with a simulated risk.

The recorded times and the seizures are those of CHB-MIT's summaries and of the long-term intracranial cohort. Each
cohort is ten of their patients. The risk's sign is learned from the other patients, as a model would learn it.
"""

import argparse
import re
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.special import expit
from timing import print_table

from ictal.checks import Roles
from ictal.checks.facts import facts_of
from ictal.cohorts import Cohort
from ictal.cohorts.layouts import chbmit
from ictal.cohorts.timeline import timelines
from ictal.decisions.alarms import Alarms, Monitoring
from ictal.eeg import Recording, window_starts
from ictal.evaluation import alarms
from ictal.evaluation.intervals import SIGNIFICANCE
from ictal.evaluation.predictions import Predictions
from ictal.evaluation.shortcut import fair_auc
from ictal.evaluation.spans import DAY_S, united
from ictal.evaluation.uncertainty import own_auc
from ictal.inputs.timelines import on_timelines
from ictal.parallel import parallel_map, resources
from ictal.settings.tasks import ForecastSettings
from ictal.studies.verdict import Evidence
from ictal.tasks.preictal import label_windows
from ictal.tasks.timelines import labelled_windows

STEP_S, PATIENTS, CLASSES = 300, 10, ("interictal", "preictal")
RULE = Alarms(
    stride_s=STEP_S, smoothing_s=0, horizon_s=300, occurrence_s=1800, refractory_s=1800, most_false_per_hour=0.15
)
# The drift's time constant in hours, and the size of each further part in standard deviations of the drift.
RISKS = {
    "drift over 0.5 h": {},
    "drift over 3 h": {"hours": 3},
    "drift over 12 h": {"hours": 12},
    "a postictal change, fading over 3 h": {"postictal": 4},
    "a daily rhythm, highest when the cohort has most seizures": {"rhythm": 3},
    "a daily rhythm, highest when each patient has most": {"rhythm": 3, "own_phase": True},
    "a preictal change": {"preictal": 0.95},
    "a preictal change on a daily rhythm": {"preictal": 0.95, "rhythm": 1},
}


def chbmit_files(data):
    for path in sorted((data / "layouts" / "chbmit").glob("chb*/*-summary.txt")):
        clocks = re.findall(r"File (?:Start|End) Time:\s*(\d+):(\d+):(\d+)", path.read_text())
        lengths = np.diff(np.array(clocks, int).reshape(-1, 2, 3) @ [3600, 60, 1]).ravel() % DAY_S
        for entry, length in zip(chbmit._summary(path).values(), lengths, strict=False):
            start = pd.Timestamp("2000-01-01") + pd.Timedelta(seconds=entry.start_s)
            yield path.parent.name, start, ((0, float(length)),), entry.seizures


def ieeg_files(data):
    folder = data / "ieeg-longterm"
    seizures = pd.read_csv(folder / "seizures.csv").eval("end = onset + duration")
    for path, patient in pd.read_csv(folder / "cohort.csv")[["path", "patient"]].to_numpy():
        starts = pd.read_parquet(folder / path, columns=["start"]).to_numpy()
        spans = seizures[seizures["path"] == path][["onset", "end"]].to_numpy()
        yield patient, pd.NaT, tuple(map(tuple, united(starts + np.array([0, 30]), 600))), tuple(map(tuple, spans))


def laid_out(files):
    """Every window with its label, as a study has them, and the facts that its shortcut would see."""
    patients, starts, segments, seizures = zip(*files, strict=True)
    table = pd.DataFrame(
        {"patient": patients, "start": pd.to_datetime(starts), "path": list(map(str, range(len(starts))))}
    )
    recordings = tuple(Recording(Path(), 256, ("Cz",), own, None) for own in segments)
    cohort = Cohort("", "", table, recordings, seizures)
    each = [window_starts(recording, 5, STEP_S) for recording in recordings]
    info = pd.DataFrame({"row": np.repeat(range(len(each)), list(map(len, each))), "start": np.concatenate(each)})
    info = labelled_windows(
        on_timelines(info, cohort, 5, STEP_S), 5, cohort, partial(label_windows, settings=ForecastSettings())
    )
    info = info.assign(unit=info["timeline"], recording=info["row"], repeat=0, fault="", ready=True)
    usable = info.groupby("unit")["label"].nunique().eq(2) & ~pd.Series([bool(t.problem) for t in timelines(cohort)])
    return info.assign(sample=range(len(info))), facts_of(cohort, Roles(()), info, False), np.flatnonzero(usable)


def simulated_risk(info, facts, rng, hours=0.5, postictal=0, rhythm=0, own_phase=False, preictal=0):
    known = {fact.name: fact.values[info["sample"]] for fact in facts}
    steps = (info["time"].to_numpy() // STEP_S).astype(int) + 1000
    memory, risk, coming = np.exp(-STEP_S / 3600 / hours), np.empty(len(info)), info["label"].eq("preictal").to_numpy()
    phase = np.exp(2j * np.pi * known["the time of day"] / DAY_S)
    for rows in info.groupby("unit").indices.values():
        drift = lfilter([np.sqrt(1 - memory**2)], [1, -memory], rng.normal(size=steps[rows].max() + 1))
        peak = (phase[rows][coming[rows]] if own_phase else phase[coming]).mean()
        asleep = np.abs(np.angle(phase[rows] / peak)) < np.pi / 3
        risk[rows] = drift[steps[rows]] + rhythm * asleep + preictal * rng.normal(1, 0.3) * coming[rows]
    risk += postictal * np.nan_to_num(np.exp(-known["the time since the last seizure"] / 3 / 3600))
    means = pd.Series(risk).groupby([info["unit"], info["label"]]).mean().unstack()
    leads = means["preictal"] - means["interictal"]
    return risk * np.sign(leads.sum() - leads)[info["unit"]].to_numpy()


def trial(layout, options, seed):
    """The verdict, that of the alarms, the verdict against a coin alone, and the own AUC."""
    (info, facts, usable), rng = layout, np.random.default_rng(seed)
    info = info[info["unit"].isin(rng.choice(usable, PATIENTS, replace=False))].reset_index(drop=True)
    risk = simulated_risk(info, facts, rng, **options)
    p = expit(np.column_stack([-risk, risk]))
    held_out = Predictions("risk", "patient", CLASSES, info, p, p)
    high = risk > pd.Series(risk).groupby(info["unit"]).transform("quantile", 0.95).to_numpy()
    own, by_luck = own_auc(held_out.labelled()), alarms.p_chance(Monitoring(RULE, info, held_out.y).tallies(high))
    if not own.beats_chance and by_luck >= SIGNIFICANCE:
        return False, False, False, own.value
    evidence = Evidence(own, own, fair=fair_auc(held_out.labelled(), facts))
    better = own.beats_chance and evidence.fair.beats_chance
    return better, evidence.p_of_alarms(by_luck) < SIGNIFICANCE, own.beats_chance, own.value


def rates(layout, options, seeds):
    return np.mean(parallel_map(partial(trial, layout, options), seeds, processes=True), axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--cohorts", type=int, default=300, help="per row")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.cohorts)
    for title, files in ("CHB-MIT", chbmit_files), ("Intracranial", ieeg_files):
        layout, rows = laid_out(files(options.data)), []
        for name, risk in RISKS.items():
            with resources(options.jobs):
                *shares, auc = rates(layout, risk, seeds)
            rows.append([name, f"{auc:.2f}", *(f"{share:.1%}" for share in shares)])
        print_table([f"{title}: the risk", "Own AUC", "Better", "Alarms better", "Better than a coin"], rows)


if __name__ == "__main__":
    main()
