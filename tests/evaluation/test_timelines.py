import numpy as np
import pandas as pd

from ictal.evaluation.samples import Samples
from ictal.evaluation.timelines import evenly_chosen, time_split


def test_training_windows_are_shared_equally_and_what_one_patient_lacks_goes_to_the_others():
    info = pd.DataFrame({"timeline": np.repeat([0, 1, 2], [1000, 10, 500]), "time": np.arange(1510), "label": "a"})
    info["fault"] = ""
    info.loc[:4, "label"] = ["b", "b", "b", None, None]
    chosen = info[evenly_chosen(info, 110)]
    assert chosen.groupby(["label", "timeline"]).size().tolist() == [50, 10, 50, 3]
    assert set(np.diff(chosen["time"][chosen["timeline"] == 2])) == {10}


def test_a_time_fold_learns_from_the_same_patients_past_alone():
    cycle = np.concatenate([np.arange(cycles).repeat(4) for cycles in (4, 2, 3)])
    info = pd.DataFrame({"timeline": np.repeat([0, 1, 2], [16, 8, 12]), "time": np.arange(36), "cycle": cycle})
    info = info.assign(label=["calm", "calm", "soon", None] * 9, train=True, fault="").sample(frac=1, random_state=0)
    folds = time_split(Samples(info[[]], info.reset_index(drop=True), ("calm", "soon"))).folds
    times = [[sorted(info["time"].iloc[rows]) for rows in (fold.train, fold.test)] for fold in folds]
    assert times == [[[*range(a, b)], [*range(b, b + 4)]] for a, b in ((0, 8), (0, 12), (24, 32))]
