"""Simulated depth electrodes: other shafts in every patient, and seizures on two neighbouring contacts."""

from pathlib import Path

import numpy as np
import pandas as pd

from ictal.cohorts.simulate import simulated_folder
from ictal.cohorts.simulate.signals import rhythm, write_edf
from ictal.cohorts.simulate.timelines import discharge

_SFREQ = 128
_SHAFTS = [side + target for side in "LR" for target in ("AM", "HA", "HP", "IN", "OF", "CG", "TP", "SM")]


def simulate_implants(
    folder: str | Path, *, patients: int = 8, seconds: int = 1200, seizures: int = 3, seed: int = 0
) -> Path:
    """Write a file for each patient, ``seizures.csv`` with the planted ``contacts``, and ``cohort.csv``.

    All contacts share a noisy reference. Labels alternate, and the ``slow`` patients have more delta on one shaft.
    """
    folder, n, rows, events = simulated_folder(folder), seconds * _SFREQ, [], []
    for number in range(patients):
        rng, path = np.random.default_rng([seed, number]), f"eeg/sim{seed}{number:02}.edf"
        shafts = rng.choice(_SHAFTS, rng.integers(2, 5), replace=False)
        contacts = [(shaft, place) for shaft in shafts for place in range(1, rng.integers(6, 13))]
        names = tuple(f"{shaft}{place}" for shaft, place in contacts)
        signal = np.array([25 * rhythm(rng, n, _SFREQ, 0, 5) + 8 * rhythm(rng, n, _SFREQ, 0, 30) for _ in names])
        signal *= rng.lognormal(0, 0.3, (len(names), 1))
        signal += 40 * rhythm(rng, n, _SFREQ, 0, 3)
        signal[:4] += number % 2 * 60 * np.array([rhythm(rng, n, _SFREQ, 2, 0.5) for _ in range(4)])
        for share in range(seizures):
            length, focus = int(rng.integers(25, 50)), rng.choice([k for k, (_, at) in enumerate(contacts) if at > 1])
            onset = int((share + rng.uniform(0.3, 0.7)) * (seconds - length) / seizures)
            wave = np.outer([0.8, 2], discharge(rng, length, _SFREQ))
            signal[focus - 1 : focus + 1, onset * _SFREQ : (onset + length) * _SFREQ] += wave
            events.append((path, onset, length, " ".join(names[focus - 1 : focus + 1])))
        write_edf(folder / path, signal, _SFREQ, names)
        rows.append((path, Path(path).stem, ("usual", "slow")[number % 2]))
    pd.DataFrame(events, columns=["path", "onset", "duration", "contacts"]).to_csv(folder / "seizures.csv", index=False)
    pd.DataFrame(rows, columns=["path", "patient", "label"]).to_csv(folder / "cohort.csv", index=False)
    return folder / "cohort.csv"
