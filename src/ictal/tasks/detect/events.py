"""Between seizures and windows: labels, detected events, their threshold, and SzCORE's table."""

import numpy as np
import pandas as pd

from ictal.cohorts import Cohort
from ictal.evaluation.events import RULES, Counts, averaged, quickly_by_event
from ictal.evaluation.samples import Samples
from ictal.evaluation.spans import TOUCHING_S, covered, touches, united
from ictal.tasks.timeline.protocols import best_threshold, in_order, thresholds

SEIZURE, BACKGROUND = "seizure", "background"
HOLE_S = 15.0  # a shorter dip in the risk does not end an event
_APART_S = 1e4  # added between recordings, since no event or tolerance crosses from one to the next


def label_windows(windows: np.ndarray, seizures: np.ndarray) -> pd.DataFrame:
    """``label`` and ``cycle`` for one patient's sorted (start, end) windows.

    A window is ictal if a seizure fills half of it, or has its middle there. The minutes after an onset whose
    end is not marked get no label.
    """
    timed = seizures[seizures[:, 1] > seizures[:, 0]]
    middles = timed.mean(axis=1)
    ictal = covered(windows, timed) >= (windows[:, 1] - windows[:, 0]) / 2 - TOUCHING_S
    ictal |= middles.searchsorted(windows[:, 1]) > middles.searchsorted(windows[:, 0])
    open_ended = united(seizures[seizures[:, 1] == seizures[:, 0]] + np.array([0, RULES.maxEventDuration]))
    label = pd.Series(np.where(ictal, SEIZURE, BACKGROUND)).where(ictal | ~touches(windows, open_ended))
    tolerance_s = RULES.toleranceEnd
    over = united(windows[ictal], RULES.minDurationBetweenEvents + tolerance_s)[:, 1] + tolerance_s
    return pd.DataFrame({"label": label, "cycle": over.searchsorted(windows[:, 1])})


def detections(starts: np.ndarray, window_s: float) -> np.ndarray:
    """The events that one recording's flagged windows make."""
    return united(starts[:, None] + np.array([0, window_s]), HOLE_S)


def sweep(info: pd.DataFrame, risk: np.ndarray, window_s: float) -> pd.DataFrame:
    """SzCORE's metrics for labelled windows, indexed by threshold. Seizures are runs of ictal windows."""
    patients = in_order(info)
    order, sizes = np.concatenate(patients), np.array(list(map(len, patients)))
    starts, files, risk = info["start"].to_numpy()[order], info["row"].to_numpy()[order], risk[order]
    axis = np.concatenate([[0], np.cumsum(np.where(np.diff(files) == 0, np.diff(starts), _APART_S + window_s))])
    windows, begins = axis[:, None] + np.array([0, window_s]), axis[np.cumsum(sizes) - sizes]
    seizures = united(windows[info["label"].eq(SEIZURE).to_numpy()[order]])
    rows = {}
    for threshold in thresholds(risk):
        counts = quickly_by_event(seizures, windows[risk >= threshold], begins)
        rows[threshold] = averaged([Counts(*own) for own in np.column_stack([counts, sizes * window_s]).tolist()])
    return pd.DataFrame.from_dict(rows, orient="index")


def choose_threshold(window_s: float, p: np.ndarray, samples: Samples) -> dict[str, float]:
    """The threshold with the best sum of F1 by event and F1 by window.

    By events alone, a detector that flags everything would be perfect wherever the recordings are short.
    """
    if np.ptp(p[:, 1]) < 1e-9:  # no inner fold could be fitted
        return {"threshold": 0.5, "tuned": 0}
    labelled = samples.y >= 0
    risk, ictal = p[labelled, 1], samples.y[labelled] == 1
    by_event = sweep(samples.info[labelled], risk, window_s)["f1"].fillna(0)
    merits = [
        f1 + 2 * np.count_nonzero(risk[ictal] >= threshold) / max(np.count_nonzero(risk >= threshold) + ictal.sum(), 1)
        for threshold, f1 in by_event.items()
    ]
    return {"threshold": best_threshold(by_event.index.to_numpy(), merits), "tuned": 1}


def events_table(windows: pd.DataFrame, cohort: Cohort, window_s: float) -> pd.DataFrame:
    """SzCORE's ``events.tsv`` for predicted windows. With several recordings, a last column names each one."""
    flagged = dict(iter(windows[windows["predicted"] == SEIZURE].groupby("path")))
    rows = []
    for path, began, recording in zip(
        cohort.table["path"], cohort.table["start"], cohort.recordings or (), strict=True
    ):
        own, end_s = flagged.get(path, windows[:0]), recording.segments[-1][1]
        date = "n/a" if pd.isna(began) else f"{began:%Y-%m-%d %H:%M:%S}"
        events = [
            (start, end - start, "sz", f"{own[f'p_{SEIZURE}'][own['start'].between(start, end)].max():.2f}")
            for start, end in detections(own["start"].to_numpy(), window_s).tolist()
        ]
        rows += [
            (f"{onset:.2f}", f"{duration:.2f}", kind, confidence, "n/a", date, f"{end_s:.2f}", path)
            for onset, duration, kind, confidence in events or [(0, end_s, "bckg", "n/a")]
        ]
    columns = ["onset", "duration", "eventType", "confidence", "channels", "dateTime", "recordingDuration", "path"]
    table = pd.DataFrame(rows, columns=columns)
    return table if len(cohort.table) > 1 else table.drop(columns="path")
