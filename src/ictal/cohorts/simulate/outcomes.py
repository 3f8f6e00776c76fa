"""A simulated surgical cohort: wake and sleep EEG, clinical facts, and Engel grades."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from ictal.cohorts.simulate import simulated_folder
from ictal.cohorts.simulate.signals import CHANNELS, Person, field, rhythm, write_edf
from ictal.parallel import parallel_map

_SPINDLE_UV = 7.0
_SPINDLE_SPREAD = 0.3  # of the log amplitude, between patients
_EFFECT = 0.5  # on the same scale
_ARTEFACT_S = 4


def simulate_outcomes(
    folder: str | Path,
    *,
    free: int = 73,
    not_free: int = 50,
    effect: float = 1.0,
    clinical_effect: float = 0.0,
    seed: int = 0,
    seconds: int = 70,
    sfreq: float = 128.0,
    channels: tuple[str, ...] = CHANNELS,
) -> Path:
    """Write a wake and a sleep EDF file per patient, and ``cohort.csv``, whose path is returned.

    Seizure-free patients have more alpha-band activity in sleep, by an amount that scales with ``effect``, and
    more often a lesion on MRI, by ``clinical_effect`` (up to 2). Half of the recordings that are longer than a
    minute begin or end with a movement artefact.
    """
    folder = simulated_folder(folder)
    rng = np.random.default_rng(seed)
    total = free + not_free
    is_free = rng.permutation(total) < free
    patients = pd.DataFrame(
        {
            "patient": [f"sim{index + 1:03d}" for index in range(total)],
            "engel": np.where(is_free, "IA", rng.choice(["IB", "IC", "IIA", "IIB", "IIIA", "IVB"], total)),
            "age": rng.integers(1, 18, total),
            "aetiology": rng.choice(["dysplasia", "tumour", "sclerosis", "other"], total),
            "mri": np.where(rng.random(total) < 0.6 + 0.4 * clinical_effect * (is_free - 0.5), "lesion", "normal"),
            "follow_up_years": rng.integers(3, 12, total),
        }
    )
    gains = np.exp(min(effect, 6) * _EFFECT * (is_free - 0.5) + rng.normal(0, _SPINDLE_SPREAD, total))
    jobs = zip(patients["patient"], gains, rng.spawn(total), strict=True)
    parallel_map(partial(_write_patient, folder, seconds, sfreq, channels), jobs, label="Simulating patients")
    rows = patients.merge(pd.DataFrame({"state": ["wake", "sleep"]}), how="cross")
    rows.insert(0, "path", "eeg/" + rows["patient"] + "_" + rows["state"] + ".edf")
    rows.to_csv(folder / "cohort.csv", index=False)
    return folder / "cohort.csv"


def _write_patient(
    folder: Path, seconds: int, sfreq: float, channels: tuple[str, ...], job: tuple[str, float, np.random.Generator]
) -> None:
    patient, gain, rng = job
    awake = Person.draw(rng, channels)
    # Sleep differs between children in its depth, and in the fast activity that their drugs add.
    theta_uv, beta_uv = rng.lognormal(np.log([8, 3]), 0.6)
    asleep = replace(awake, slope=awake.slope + rng.uniform(0.3, 0.9), alpha_uv=0, theta_uv=theta_uv, beta_uv=beta_uv)
    for state, person in ("wake", awake), ("sleep", asleep):
        signal = person.eeg(rng, seconds, sfreq)
        n = signal.shape[1]
        signal += rng.lognormal(np.log(2), 0.5) * rng.standard_normal(signal.shape, dtype=np.float32)  # muscle tone
        for centre in ("C3", "C4") if state == "sleep" else ():
            signal += np.outer(gain * _SPINDLE_UV * field(channels, centre, 0.7), rhythm(rng, n, sfreq, 11.0, 0.8))
        if seconds >= 60 + _ARTEFACT_S and rng.random() < 0.5:
            width = round(_ARTEFACT_S * sfreq)
            first = rng.choice([0, n - width])
            signal[:, first : first + width] += np.outer(field(channels, "Fp1", 0.8), rng.normal(0, 150, width))
        write_edf(folder / "eeg" / f"{patient}_{state}.edf", signal, sfreq, channels)
