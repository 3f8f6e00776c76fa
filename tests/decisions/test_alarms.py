import numpy as np
import pandas as pd
import pytest

from ictal.cohorts.timeline import Timeline
from ictal.decisions.alarms import Alarms
from ictal.evaluation.samples import Samples
from ictal.evaluation.spans import as_spans
from ictal.settings.tasks import ForecastSettings
from ictal.tasks.preictal import label_windows


@pytest.mark.parametrize(("most_per_hour", "low", "high"), [(0.15, 0.1, 0.3), (0, 0.5, 0.9)])
def test_the_threshold_catches_what_it_can_within_the_allowed_false_alarms(most_per_hour, low, high):
    """A day with a clear warning, a faint one, and one false alarm that is louder than the faint one."""
    ends = 60.0 * np.arange(1, 1441)
    line = Timeline("a", np.array([0]), np.zeros(1), as_spans((0, 86_400)), 60.0 * np.array([[400, 401], [900, 901]]))
    info = label_windows(np.column_stack([ends - 60, ends]), line, ForecastSettings())
    info = info.assign(timeline=0, time=ends, covers=60.0, ready=True, fault="")
    risk = pd.Series({380: 0.9, 880: 0.3, 1200: 0.5}).reindex(range(1440), fill_value=0.1).to_numpy()
    p = np.column_stack([1 - risk, risk])
    times = {"stride_s": 60, "smoothing_s": 300, "horizon_s": 300, "occurrence_s": 1800, "refractory_s": 1800}
    samples = Samples(info[[]], info, ("interictal", "preictal"))
    assert low < Alarms(**times, most_false_per_hour=most_per_hour).tuned(p, samples).threshold <= high
