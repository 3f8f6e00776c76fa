"""A simulated cohort of routine recordings, some with focal slowing."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from ictal.cohorts.simulate import simulated_folder
from ictal.cohorts.simulate.signals import CHANNELS, Person, field, rhythm, write_edf
from ictal.progress import track

_SLOWING_UV = 14.0


def simulate_recordings(
    folder: str | Path,
    *,
    patients: int = 30,
    seconds: int = 60,
    effect: float = 1.0,
    seed: int = 0,
    abnormal_share: float = 0.5,
    sfreq: float = 128.0,
    channels: tuple[str, ...] = CHANNELS,
    prefix: str = "sim",
    hardware: Callable[[np.ndarray, float], np.ndarray] | None = None,
) -> Path:
    """Write one EDF file per patient and ``cohort.csv``, whose path is returned.

    Abnormal recordings get left temporal slowing, whose size varies between patients and scales with
    ``effect``. ``hardware(signal, sfreq)`` can imitate a site's amplifier.
    """
    folder = simulated_folder(folder)
    rng = np.random.default_rng(seed)
    abnormal = rng.permutation(patients) < round(abnormal_share * patients)
    rows = []
    for index in track(range(patients), "Simulating patients", patients):
        signal = Person.draw(rng, channels).eeg(rng, seconds, sfreq)
        size = abnormal[index] * effect * _SLOWING_UV * rng.lognormal(0, 0.6)
        slowing = rhythm(rng, signal.shape[1], sfreq, rng.uniform(2, 5), 1.0)
        signal += np.outer(size * field(channels, "T7", 0.6), slowing)
        patient = f"{prefix}{index + 1:03d}"
        write_edf(folder / "eeg" / f"{patient}.edf", hardware(signal, sfreq) if hardware else signal, sfreq, channels)
        label = "abnormal" if abnormal[index] else "normal"
        rows.append((f"eeg/{patient}.edf", patient, label, rng.integers(5, 85), rng.choice(["female", "male"])))
    pd.DataFrame(rows, columns=["path", "patient", "label", "age", "sex"]).to_csv(folder / "cohort.csv", index=False)
    return folder / "cohort.csv"
