"""Simulated long-term monitoring: files with gaps, slow drift, artefacts, seizures and a preictal change."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from ictal.cohorts.simulate import simulated_folder
from ictal.cohorts.simulate.signals import CHANNELS, Person, field, rhythm, write_edf
from ictal.parallel import parallel_map

_DRIFTING = ((2.0, 9.0), (5.0, 6.0), (8.5, 6.0), (12.0, 4.0), (22.0, 3.0))  # rhythms, in Hz and µV
_PREICTAL_HZ, _PREICTAL_UV = 16.5, 6.0
_SEIZURE_UV = 55.0
_ARTEFACTS_PER_HOUR = 8
_FOCI = ("T7", "T8", "F7", "F8", "C3", "C4")


@dataclass(frozen=True)
class _Plan:
    folder: Path
    hours: float
    seizures: int
    preictal: float
    ictal: float
    seed: int
    sfreq: int
    channels: tuple[str, ...]
    file_s: int
    preictal_s: float
    drift_s: float


def simulate_timelines(
    folder: str | Path,
    *,
    patients: int = 6,
    hours: float = 14,
    seizures: int = 3,
    preictal: float = 0.0,
    ictal: float = 1.0,
    seed: int = 0,
    sfreq: int = 128,
    channels: tuple[str, ...] = CHANNELS,
    file_s: int = 3600,
    preictal_s: float = 2400,
    drift_s: float = 1800,
    prefix: str = "sim",
) -> Path:
    """Write each patient's ``hours`` of EDF files, ``seizures.csv`` and ``cohort.csv``, whose path is returned.

    ``ictal`` scales the seizures. ``preictal`` scales a focal rhythm in the ``preictal_s`` before each. The
    background wanders with the time constant ``drift_s``, whatever the seizures do: neighbouring windows are
    alike, which is all that a random split needs to score well.
    """
    folder = simulated_folder(folder)
    plan = _Plan(folder, hours, seizures, preictal, ictal, seed, sfreq, channels, file_s, preictal_s, drift_s)
    names = [f"{prefix}{number + 1:02d}" for number in range(patients)]
    written = parallel_map(partial(_patient, plan), enumerate(names), label="Simulating patients")
    events = pd.DataFrame([row for _, rows in written for row in rows], columns=["path", "onset", "duration"])
    events.to_csv(folder / "seizures.csv", index=False)
    files = pd.DataFrame([row for rows, _ in written for row in rows], columns=["path", "patient"])
    files.to_csv(folder / "cohort.csv", index=False)
    return folder / "cohort.csv"


def _patient(plan: _Plan, patient: tuple[int, str]) -> tuple[list[tuple[str, str]], list[tuple[str, int, int]]]:
    number, name = patient
    rng = np.random.default_rng([plan.seed, number])
    person = Person.draw(rng, plan.channels)
    focus = field(plan.channels, rng.choice(_FOCI), 0.6)
    focus /= focus.max()
    starts, lengths = _files(rng, plan)
    onsets, durations = _seizures(rng, plan, starts, lengths)
    seconds = np.arange(starts[-1] + lengths[-1])
    levels = np.exp(0.45 * _wandering(rng, len(_DRIFTING), len(seconds), plan.drift_s))
    gains = np.exp(0.12 * _wandering(rng, len(plan.channels), len(seconds), plan.drift_s))
    ahead = np.append(onsets, np.inf)[onsets.searchsorted(seconds)] - seconds
    warning = plan.preictal * _PREICTAL_UV * rng.lognormal(0, 0.3) * np.clip(4 * (1 - ahead / plan.preictal_s), 0, 1)
    spreads = [field(plan.channels, rng.choice(plan.channels), 1.2) for _ in _DRIFTING]
    admitted = datetime(2020, 1, 1) + timedelta(seconds=int(rng.integers(365 * 86_400)))
    files, events = [], []
    for index, (start, length) in enumerate(zip(starts.tolist(), lengths.tolist(), strict=True)):
        path, part = f"eeg/{name}_{index + 1:03d}.edf", slice(start, start + length)
        signal = person.eeg(rng, length, plan.sfreq)
        for (hz, uv), spread, level in zip(_DRIFTING, spreads, levels, strict=True):
            signal += np.outer(spread, _modulated(rng, uv * level[part], plan.sfreq, hz))
        signal += np.outer(focus, _modulated(rng, warning[part], plan.sfreq, _PREICTAL_HZ))
        _add_artefacts(rng, signal, plan)
        for onset, duration in zip((onsets - start).tolist(), durations.tolist(), strict=True):
            if 0 <= onset < length:
                wave = plan.ictal * discharge(rng, duration, plan.sfreq)
                signal[:, onset * plan.sfreq : (onset + duration) * plan.sfreq] += np.outer(focus, wave)
                events.append((path, onset, duration))
        signal *= gains[:, part].astype(np.float32).repeat(plan.sfreq, axis=1)
        write_edf(plan.folder / path, signal, plan.sfreq, plan.channels, admitted + timedelta(seconds=start))
        files.append((path, name))
    return files, events


def _files(rng: np.random.Generator, plan: _Plan) -> tuple[np.ndarray, np.ndarray]:
    """Starts and lengths in seconds. Most files follow within seconds; one in six follows a real break."""
    total = round(3600 * plan.hours)
    count = -(-total // plan.file_s)
    lengths = np.full(count, total // count)
    gaps = np.where(rng.random(count) < 1 / 6, rng.uniform(0.1, 0.5, count) * plan.file_s, rng.uniform(0, 10, count))
    steps = lengths + gaps.astype(int)
    return np.cumsum(steps) - steps, lengths


def _seizures(
    rng: np.random.Generator, plan: _Plan, starts: np.ndarray, lengths: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Onsets and durations: one seizure in each equal share of the recorded time, wholly within a file."""
    recorded = (
        (np.arange(plan.seizures) + rng.uniform(0.45, 0.95, plan.seizures)) * lengths.sum() / max(plan.seizures, 1)
    )
    file, within = np.divmod(recorded.astype(int), lengths[0])
    durations = np.minimum(rng.integers(25, 100, plan.seizures), lengths[0] // 4)
    return starts[file] + np.minimum(within, lengths[0] - durations), durations


def _wandering(rng: np.random.Generator, count: int, seconds: int, memory_s: float) -> np.ndarray:
    """``count`` Ornstein-Uhlenbeck processes of unit variance, one value a second."""
    knots = np.arange(0, seconds + memory_s / 20, memory_s / 20)
    keep = np.exp(-1 / 20)
    values = rng.standard_normal((len(knots), count))
    for index in range(1, len(knots)):
        values[index] = keep * values[index - 1] + np.sqrt(1 - keep**2) * values[index]
    return np.array([np.interp(np.arange(seconds), knots, column) for column in values.T])


def _modulated(rng: np.random.Generator, uv: np.ndarray, sfreq: int, hz: float) -> np.ndarray:
    """A rhythm whose amplitude follows ``uv``, one value a second."""
    return rhythm(rng, len(uv) * sfreq, sfreq, hz, 0.9) * uv.astype(np.float32).repeat(sfreq)


def discharge(rng: np.random.Generator, seconds: int, sfreq: int) -> np.ndarray:
    """Sharp rhythmic waves that grow as they slow."""
    progress = np.linspace(0, 1, seconds * sfreq)
    hz = (
        rng.uniform(5, 8) * (1 - progress)
        + rng.uniform(2, 3.5) * progress
        + 0.3 * rhythm(rng, len(progress), sfreq, 0, 0.3)
    )
    phase = 2 * np.pi * np.cumsum(hz) / sfreq
    wave = np.sin(phase) + 0.5 * np.sin(2 * phase) + 0.25 * np.sin(3 * phase)
    return _SEIZURE_UV * rng.lognormal(0, 0.45) * np.minimum(0.3 + 2 * progress, 1) * wave


def _add_artefacts(rng: np.random.Generator, signal: np.ndarray, plan: _Plan) -> None:
    """Bursts of movement, chewing and muscle, some as large and as rhythmic as a seizure."""
    seconds = signal.shape[1] // plan.sfreq
    for _ in range(rng.poisson(_ARTEFACTS_PER_HOUR * seconds / 3600)):
        n = min(int(rng.integers(2, 25)), seconds) * plan.sfreq
        hz, width = ((1.0, 1.0), (rng.uniform(1.5, 4), 0.3), (0.4 * plan.sfreq, 12.0))[rng.integers(3)]
        burst = rng.lognormal(np.log(45), 0.5) * np.hanning(n) * rhythm(rng, n, plan.sfreq, hz, width)
        first = rng.integers(signal.shape[1] - n + 1)
        signal[:, first : first + n] += np.outer(field(plan.channels, rng.choice(plan.channels), 0.7), burst)
