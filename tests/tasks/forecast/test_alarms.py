import numpy as np
import pandas as pd
import pytest

from ictal.evaluation.samples import Samples
from ictal.settings import Settings
from ictal.tasks.forecast.alarms import alarm_rules, choose_threshold
from ictal.tasks.forecast.labels import label_windows


@pytest.mark.parametrize(("most_per_hour", "low", "high"), [(0.15, 0.1, 0.3), (0, 0.5, 0.9)])
def test_the_threshold_catches_what_it_can_within_the_allowed_false_alarms(most_per_hour, low, high):
    """A day with a clear warning, a faint one, and one false alarm that is louder than the faint one."""
    ends = 60.0 * np.arange(1, 1441)
    info = label_windows(np.column_stack([ends - 60, ends]), 60.0 * np.array([[400, 401], [900, 901]]), Settings())
    info = info.assign(timeline=0, time=ends, covers=60.0, ready=True)
    risk = pd.Series({380: 0.9, 880: 0.3, 1200: 0.5}).reindex(range(1440), fill_value=0.1).to_numpy()
    p = np.column_stack([1 - risk, risk])
    chosen = choose_threshold(alarm_rules(Settings()), most_per_hour, p, Samples(info[[]], info))
    assert low < chosen["threshold"] <= high
