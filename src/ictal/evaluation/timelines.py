"""Windows in time: their order, which of them to learn from, and testing a patient's future on their past.

Beyond the usual columns, such a window's ``info`` has its patient's number as ``timeline``, and as ``time`` when it
ends on that patient's clock. In a study, ``cycle`` counts the patient's seizures that lie behind it.
"""

import numpy as np
import pandas as pd

from ictal.evaluation.samples import Samples
from ictal.evaluation.splits import Fold, Split
from ictal.evaluation.thinning import rows_by_class, thinned_to_count

PAST_SEIZURES = 2  # the fewest with which a threshold can be chosen: one to learn from, one to try it on


def in_order(info: pd.DataFrame, within: str = "timeline") -> list[np.ndarray]:
    """The rows of each timeline, from earliest to latest."""
    groups = info[within].to_numpy()
    order = np.lexsort((info["time"].to_numpy(), groups))
    return np.split(order, np.flatnonzero(np.diff(groups[order])) + 1)


def evenly_chosen(info: pd.DataFrame, most: int, among: np.ndarray | None = None) -> np.ndarray:
    """A mask of up to ``most`` windows of each class, shared equally among patients and spread over their time."""
    y = pd.factorize(info["label"].where(info["fault"] == ""))[0]
    chosen = np.zeros(len(info), dtype=bool)
    for rows in rows_by_class(y, np.flatnonzero((y >= 0) & (True if among is None else among))):
        chosen[thinned_to_count([rows[own] for own in in_order(info.iloc[rows])], most)] = True
    return chosen


def time_split(samples: Samples) -> Split | None:
    """After each seizure, a fold learns from all of that patient's past and is tested until the next one."""
    folds: list[Fold] = []
    cycles, y = samples.info["cycle"].to_numpy(), np.where(samples.learnable, samples.y, -1)
    for rows in map(np.sort, in_order(samples.info)):
        own = []
        for cycle in np.unique(cycles[rows]):
            past = rows[cycles[rows] < cycle]
            if len(np.unique(cycles[past][y[past] == 1])) >= PAST_SEIZURES and (y[past] == 0).any():
                own.append((past, rows[cycles[rows] == cycle]))
        if any((samples.y[test] == 1).any() for _, test in own):
            folds += [Fold(past, test, 0, len(folds) + index) for index, (past, test) in enumerate(own)]
    description = "learning from a patient's past alone, anew after each seizure, and testing on what came next"
    return Split("time", tuple(folds), description) if folds else None
