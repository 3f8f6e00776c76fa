"""The screening networks: speed, memory, two sites, and guinea-bissau.

    python benchmarks/networks.py [DATA_FOLDER] [speed] [memory] [sites] [real] [MODEL ...]

Without a part, all run. Studies use a CUDA card if there is one; ``speed`` and ``memory`` never do.
"""

import os
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from scipy import signal
from sklearn.metrics import roc_auc_score
from timing import data_folder, print_table, run_command
from torch.nn import functional as F

import ictal
from ictal.cohorts import read_cohort
from ictal.cohorts.simulate.recordings import simulate_recordings
from ictal.cohorts.simulate.signals import CHANNELS
from ictal.inputs.signals import PreparedSignals
from ictal.models.networks.architectures import Deep
from ictal.models.networks.recipe import Recipe
from ictal.models.networks.training import Trainer, repeatable
from ictal.parallel import resources
from ictal.report.numbers import number, with_interval
from ictal.runs.cache import Cache
from ictal.settings.reading import ReadingSettings
from ictal.settings.signals import SignalSettings

NETWORKS = ("shallow", "deep", "chrononet", "hybrid")
MODELS = [name for name in ("tangent", *NETWORKS) if name in sys.argv] or ["tangent", *NETWORKS]


class LiteralDeep(Deep):
    """The same weights as the paper runs them: two first convolutions, and dilations in place of strides."""

    def features(self, x, noise=None):
        filtered = F.conv2d(self.image(x).transpose(1, 2), self.temporal.weight[:, None], self.temporal.bias)
        x = F.conv2d(filtered, self.spatial.permute(0, 2, 1)[..., None])
        for block, norm in enumerate(self.norms):
            if block:
                weight = self.convolutions[block - 1].weight
                x = F.conv2d(F.dropout(x, 0.5, self.training), weight, dilation=(1, 3**block))
            x = F.max_pool2d(F.elu(norm(x)), (1, 3), 1, dilation=(1, 3 ** (block + 1)))
        return x[:, :, 0].transpose(1, 2)


def speed(folder, epochs=14):
    """Both forms of the deep network, from the same weights on the same crops, on one thread."""
    cohort = read_cohort(simulate_recordings(folder / "speed", patients=164, seconds=20, effect=2), ReadingSettings())
    signals = list(PreparedSignals.planned(cohort, SignalSettings())[0].encode(cohort, Cache.default()).x["signal"])
    y = cohort.table["label"].eq("abnormal").to_numpy(dtype=int)
    recipe = Recipe(batch_size=16, epochs=epochs)
    rows = []
    for name, kind in (("Ictal", Deep), ("Literal", LiteralDeep)):
        torch.manual_seed(0)
        net, wide = kind(signals[0].channels, 2), kind([str(n) for n in range(21)], 2)
        for one in (net, wide):
            one.initialise(np.random.default_rng(0))
            one.compresses = True
        with resources(1), repeatable():
            trainer = Trainer(net, signals[:64], y[:64], recipe, length=1500, crops=1)
            seconds = [_busy(partial(trainer.epoch, np.arange(64)))[0] for _ in range(epochs)]
            with torch.no_grad():
                logs = [trainer.model(torch.from_numpy(s.read(0, 2000))[None]).mean(dim=1)[0] for s in signals[64:]]
            x, noise = torch.randn(16, 6000, 21), np.random.default_rng(0)
            step = min(_busy(lambda w=wide, x=x, n=noise: w(x, n).mean().backward())[0] for _ in range(2))
        rows.append((name, np.median(seconds), step, roc_auc_score(y[64:], [float(p[1] - p[0]) for p in logs])))
    print_table(
        ["Deep network", "Seconds per epoch", "Seconds per step of 16 x 21 x 6,000", "AUC on 100 other patients"],
        [(name, number(epoch), number(step), number(auc, 3)) for name, epoch, step, auc in rows]
        + [("Ratio", f"{rows[1][1] / rows[0][1]:.1f}x", f"{rows[1][2] / rows[0][2]:.1f}x", "")],
    )


def memory(folder):
    """The peak resident memory of a whole study, in a process of its own."""
    table = pd.read_csv(simulate_recordings(folder / "memory", patients=160, seconds=300, sfreq=100))
    table["split"] = np.where(np.arange(len(table)) % 4, "train", "test")
    (folder / "short.toml").write_text("epochs = 1\nwanted_sensitivity = 0\n")
    rows = []
    for share in (0.1, 1):
        part = table.groupby(["label", "split"]).sample(frac=share, random_state=0)
        part.to_csv(path := folder / "memory" / f"{share}.csv", index=False)
        options = ["--models", "deep", "--device", "cpu", "--jobs", "1", "--config", folder / "short.toml"]
        *_, peak = run_command("study", "screen", path, "-o", folder / f"run{share}", *options)
        rows.append((len(part), number(len(part) / 12, 1), f"{peak:.0f}"))
    print_table(["Recordings", "Hours", "Peak MiB"], rows)


def other_hardware(eeg, sfreq):
    """An amplifier referenced to the left mastoid, with a time constant of 0.1 s and twice the gain, uneven between
    channels, and slow noise on the leads that differs from one patient to the next."""
    eeg = eeg - eeg[[CHANNELS.index("T7"), CHANNELS.index("P7")]].mean(axis=0)
    rng = np.random.default_rng(int(abs(eeg[0, 0]) * 1000))
    gains = 2 * np.random.default_rng(0).lognormal(0, 0.3, (len(eeg), 1))
    noise = signal.sosfilt(signal.butter(2, 1.5, fs=sfreq, output="sos"), rng.standard_normal(eeg.shape))
    noise *= rng.lognormal(np.log(20), 0.7) / noise.std()
    return gains * signal.sosfilt(signal.butter(1, 1.6, "high", fs=sfreq, output="sos"), eeg) + noise


def sites(folder):
    """Train at one simulated hospital, test at another, then fine-tune there."""
    home = simulate_recordings(folder / "home", patients=100, seconds=30, prefix="home")
    away = simulate_recordings(
        folder / "away", patients=140, seconds=30, seed=1, prefix="away", sfreq=250, hardware=other_hardware
    )
    table = pd.read_csv(away).assign(split=np.repeat(["train", "test"], [40, 100]))
    table.to_csv(away, index=False)
    table[40:].to_csv(tested := away.with_name("tested.csv"), index=False)
    rows = []
    for name in MODELS:
        first = _study(folder, home, models=name, test=tested, inner_folds=2)
        cells = [_scores(first, name, "patient"), _scores(first, name, "holdout")]
        if name in NETWORKS:
            tuned = _study(folder, away, init=first.folder, wanted_sensitivity=0)
            cells += [_scores(tuned, name, "holdout"), _scores(tuned, f"{name}_scratch", "holdout")]
        rows.append((name, *cells, *["–"] * (4 - len(cells))))
    print("AUC / balanced accuracy\n")
    print_table(["Model", "At home", "At the other site", "Fine-tuned on 40 there", "From scratch on those 40"], rows)


def real(folder):
    """Whole studies of guinea-bissau without triage, each from an empty cache."""
    rows = []
    for name in MODELS:
        Cache.default().clear()
        study = partial(_study, folder, data_folder() / "guinea-bissau", models=name, wanted_sensitivity=0)
        seconds, run = _busy(study)
        rows.append((name, with_interval(run.headline), f"{seconds:.0f}"))
    print_table(["Model", "AUC", "Seconds of one core"], rows)


def _busy(function):
    """Processor seconds, which other work on the machine hardly changes, and the result."""
    before = time.process_time()
    result = function()
    return time.process_time() - before, result


def _study(folder, data, **settings):
    return ictal.study("screen", data, out=tempfile.mkdtemp(dir=folder), jobs=1, **settings)


def _scores(run, model, split):
    found = run.scores.set_index(["model", "split", "level", "metric"])["value"]
    return " / ".join(number(found[model, split, "recording", metric]) for metric in ("auc", "balanced_accuracy"))


if __name__ == "__main__":
    parts = (speed, memory, sites, real)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["ICTAL_CACHE"] = str(Path(scratch) / "cache")
        for part in [part for part in parts if part.__name__ in sys.argv] or parts:
            part(Path(scratch))
