"""Which channels drove a detected event: the model is shown each one alone, among others that stay as they were."""

import numpy as np
import pandas as pd
from scipy.special import logit

from ictal.cohorts import Cohort
from ictal.decisions.events import Events
from ictal.evaluation.deciding import decide
from ictal.evaluation.fitting import Fitted
from ictal.evaluation.samples import Samples
from ictal.features.pooling import channel_of
from ictal.inputs.base import recordings_of
from ictal.inputs.timelines import TimelineInput
from ictal.parallel import parallel_map
from ictal.runs.cache import Cache
from ictal.studies.reasons import Reasons

MOST_NAMED = 5
_EVENT_WINDOWS, _BACKGROUND_WINDOWS = 4, 12
_CHANNELS_AT_ONCE = 32


class DrivingChannels(Reasons):
    """``channels``, in each window of an event: those that raise its log-odds half as much as the first, or more."""

    kind = "driving_channels"

    def given(
        self, fitted: Fitted, input: TimelineInput, samples: Samples, cohort: Cohort, cache: Cache | None
    ) -> pd.DataFrame:
        assert isinstance(fitted.decision, Events)
        p = fitted.risks(samples, np.arange(len(samples)))
        answers, starts, events = decide(p, fitted.cutoffs), samples.info["start"].to_numpy(), []
        for row, rows in samples.info.groupby("row").indices.items():
            flagged, calm = rows[answers[rows] == 1], rows[answers[rows] == 0]
            for first, last in starts[flagged].searchsorted(fitted.decision.events(starts[flagged])):
                own = flagged[first:last]
                apart_s = np.maximum(starts[own[0]] - starts[calm], starts[calm] - starts[own[-1]])
                near = calm[np.argsort(apart_s, kind="stable")[: 3 * _BACKGROUND_WINDOWS : 3]]
                events.append((row, own, near))

        def named(event: tuple[int, np.ndarray, np.ndarray]) -> str:
            row, own, near = event
            if not len(near):
                return ""
            rows = np.union1d(own[np.argsort(-p[own, 1], kind="stable")[:_EVENT_WINDOWS]], near)
            table, calm = input.by_channel(recordings_of(cohort)[row], starts[rows]), np.isin(rows, near)
            pushes = _pushes(fitted, input, table[~calm], table[calm].median().to_frame().T, samples.x.iloc[own[0]])
            return ",".join(pushes[(pushes > 0) & (pushes >= pushes.max() / 2)].nlargest(MOST_NAMED).index)

        column = np.full(len(samples), "", dtype=object)
        for (_, own, _), names in zip(events, parallel_map(named, events), strict=True):
            column[own] = names
        return pd.DataFrame({"channels": column}, dtype="str")


def _pushes(
    fitted: Fitted, input: TimelineInput, event: pd.DataFrame, background: pd.DataFrame, sample: pd.Series
) -> pd.Series:
    """The log-odds with the event on each channel alone, less the background's. ``sample`` lends covariates."""
    owners = np.array([channel_of(column) for column in event.columns.tolist()])
    channels, odds = [name for name in dict.fromkeys(owners.tolist()) if name and "~" not in name], []
    shown = np.array([np.zeros(len(owners), dtype=bool), *(owners == name for name in channels)])
    for first in range(0, len(shown), _CHANNELS_AT_ONCE):
        values = np.where(shown[first : first + _CHANNELS_AT_ONCE, None], event.to_numpy(), background.to_numpy())
        x = input.against(pd.DataFrame(values.reshape(-1, len(owners)), columns=event.columns), background)
        p = fitted.probabilities(x.assign(**sample.drop(x.columns, errors="ignore"))[sample.index])[:, 1]
        odds += logit(p.clip(1e-12, 1 - 1e-12)).reshape(-1, len(event)).mean(axis=1).tolist()
    return pd.Series(odds[1:], channels, dtype=float) - odds[0]
