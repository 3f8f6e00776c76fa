"""Runs of high risk are the detected seizures."""

from typing import Any, Self

import numpy as np
import pandas as pd

from ictal.decisions.risk import best_threshold, running_mean, thresholds, varies
from ictal.evaluation.deciding import Decision
from ictal.evaluation.samples import Samples
from ictal.evaluation.spans import united
from ictal.evaluation.timelines import in_order

_APART_S = 1e4  # added between recordings, since no event or tolerance crosses from one to the next


class Events(Decision):
    """The risk is averaged over ``smoothing_s`` around a window. A dip under ``merge_s`` does not end an event."""

    kind = "events"
    learns = True
    window_s: float
    smoothing_s: float
    merge_s: float = 15.0
    is_tuned: bool = False

    def smoothed(self, p: np.ndarray, info: pd.DataFrame) -> np.ndarray:
        return running_mean(p, info, "row", self.smoothing_s / 2, self.smoothing_s / 2)

    def tuned(self, p: np.ndarray, samples: Samples) -> Self:
        """At the threshold with the best sum of F1 by event and F1 by window.

        By events alone, a detector that flags everything would be perfect wherever the recordings are short.
        """
        if not varies(p[:, 1]):
            return self.but(threshold=0.5)
        labelled = samples.y >= 0
        risk, ictal = p[labelled, 1], samples.y[labelled] == 1
        by_event = self.sweep(samples.info[labelled], risk, ictal)["f1"].fillna(0)
        by_window = [
            2 * (risk[ictal] >= cut).sum() / max((risk >= cut).sum() + ictal.sum(), 1) for cut in by_event.index
        ]
        return self.but(threshold=best_threshold(by_event + by_window), is_tuned=True)

    def events(self, starts: np.ndarray) -> np.ndarray:
        """The spans that one recording's flagged windows make, from their ``starts``."""
        return united(starts[:, None] + np.array([0, self.window_s]), self.merge_s)

    def sweep(self, info: pd.DataFrame, risk: np.ndarray, ictal: np.ndarray) -> pd.DataFrame:
        """SzCORE's metrics for labelled windows, indexed by threshold. Seizures are runs of ``ictal`` windows."""
        from ictal.evaluation.events import Counts, averaged, quickly_by_event

        patients = in_order(info)
        order, sizes = np.concatenate(patients), np.array(list(map(len, patients)))
        starts, files, risk = info["start"].to_numpy()[order], info["row"].to_numpy()[order], risk[order]
        axis = np.concatenate(
            [[0], np.cumsum(np.where(np.diff(files) == 0, np.diff(starts), _APART_S + self.window_s))]
        )
        windows, begins = axis[:, None] + np.array([0, self.window_s]), axis[np.cumsum(sizes) - sizes]
        seizures, rows = united(windows[ictal[order]]), {}
        for threshold in thresholds(risk):
            counts = quickly_by_event(seizures, windows[risk >= threshold], begins)
            rows[threshold] = averaged(
                [Counts(*own) for own in np.column_stack([counts, sizes * self.window_s]).tolist()]
            )
        return pd.DataFrame.from_dict(rows, orient="index")

    def chosen(self) -> dict[str, Any]:
        return {"smoothing_s": self.smoothing_s}
