import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from ictal.evaluation.samples import Samples
from ictal.tasks.timeline.protocols import Smoothing, evenly_chosen, time_split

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
    found = Smoothing("timeline", before_s, after_s)(np.column_stack([expit(-odds), expit(odds)]), info)
    assert found[:, 1] == pytest.approx(expit(near @ odds / near.sum(axis=1)))


def test_training_windows_are_shared_equally_and_what_one_patient_lacks_goes_to_the_others():
    info = pd.DataFrame({"timeline": np.repeat([0, 1, 2], [1000, 10, 500]), "time": np.arange(1510), "label": "a"})
    info.loc[:4, "label"] = ["b", "b", "b", None, None]
    chosen = info[evenly_chosen(info, 110)]
    assert chosen.groupby(["label", "timeline"]).size().tolist() == [50, 10, 50, 3]
    assert set(np.diff(chosen["time"][chosen["timeline"] == 2])) == {10}


def test_a_time_fold_learns_from_the_same_patients_past_alone():
    cycle = np.concatenate([np.arange(cycles).repeat(4) for cycles in (4, 2, 3)])
    info = pd.DataFrame({"timeline": np.repeat([0, 1, 2], [16, 8, 12]), "time": np.arange(36), "cycle": cycle})
    info = info.assign(label=["calm", "calm", "soon", None] * 9, train=True).sample(frac=1, random_state=0)
    folds = time_split(Samples(info[[]], info.reset_index(drop=True), ("calm", "soon"))).folds
    times = [[sorted(info["time"].iloc[rows]) for rows in (fold.train, fold.test)] for fold in folds]
    assert times == [[[*range(a, b)], [*range(b, b + 4)]] for a, b in ((0, 8), (0, 12), (24, 32))]
