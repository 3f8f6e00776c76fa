"""Which windows are preictal and which interictal, from a patient's seizures across files and gaps."""

import numpy as np
import pandas as pd

from ictal.evaluation.spans import TOUCHING_S, touches, united
from ictal.settings import Settings

PREICTAL, INTERICTAL = "preictal", "interictal"


def leading(seizures: np.ndarray, apart_s: float) -> np.ndarray:
    """The onsets of the seizures that begin at least ``apart_s`` after the previous one has ended."""
    return united(seizures, max(apart_s, TOUCHING_S))[:, 0]


def near(windows: np.ndarray, seizures: np.ndarray, before_s: float, after_s: float) -> np.ndarray:
    """Whether each window reaches into a seizure, or into the given time around one."""
    return touches(windows, united(seizures + np.array([-before_s, after_s])))


def approached(windows: np.ndarray, onsets: np.ndarray, horizon_s: float, occurrence_s: float) -> np.ndarray:
    """For each window, the onset in whose preictal time it wholly lies, or NaN."""
    coming = np.append(onsets, np.inf)[onsets.searchsorted(windows[:, 1] + horizon_s - TOUCHING_S)]
    return np.where(coming <= windows[:, 0] + horizon_s + occurrence_s + TOUCHING_S, coming, np.nan)


def far_from(windows: np.ndarray, seizures: np.ndarray, settings: Settings) -> np.ndarray:
    """Whether each window is interictal."""
    before_min = max(settings.interictal_gap_min, settings.horizon_min + settings.occurrence_min)
    return ~near(windows, seizures, 60 * before_min, 60 * max(settings.interictal_gap_min, settings.postictal_min))


def label_windows(windows: np.ndarray, seizures: np.ndarray, settings: Settings) -> pd.DataFrame:
    """``label``, the ``onset`` that a preictal window precedes, and ``cycle``, for one patient's windows."""
    onsets = leading(seizures, 60 * settings.seizure_cluster_min)
    onset = approached(windows, onsets, 60 * settings.horizon_min, 60 * settings.occurrence_min)
    onset[near(windows, seizures, 0, 60 * settings.postictal_min)] = np.nan
    preictal = np.isfinite(onset)
    label = pd.Series(np.where(preictal, PREICTAL, INTERICTAL)).where(preictal | far_from(windows, seizures, settings))
    cycle = np.unique(onset[preictal]).searchsorted(windows[:, 1] - TOUCHING_S)
    return pd.DataFrame({"label": label, "onset": onset, "cycle": cycle})
