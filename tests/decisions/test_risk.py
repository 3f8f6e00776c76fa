import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from ictal.decisions.risk import running_mean

windows = st.lists(
    st.tuples(st.integers(0, 1), st.integers(0, 30), st.floats(-8, 8)), min_size=1, unique_by=lambda w: w[:2]
)


@pytest.mark.parametrize(("before_s", "after_s"), [(20, 0), (7.5, 7.5), (0, 0)])
@given(windows)
def test_smoothing_averages_the_log_odds_of_one_patients_neighbours_in_time(before_s, after_s, rows):
    timeline, step, odds = np.array(rows).T
    lag = 5 * (step - step[:, None])
    near = (timeline == timeline[:, None]) & (((lag > -before_s) & (lag < after_s)) | (lag == 0))
    info = pd.DataFrame({"timeline": timeline, "time": 5 * step})
    found = running_mean(np.column_stack([expit(-odds), expit(odds)]), info, "timeline", before_s, after_s)
    assert found[:, 1] == pytest.approx(expit(near @ odds / near.sum(axis=1)))
