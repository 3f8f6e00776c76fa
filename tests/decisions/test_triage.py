import numpy as np
import pandas as pd
import pytest

from ictal.decisions.triage import Triage
from ictal.evaluation.predictions import Predictions


def threshold(held_out, sensitivity):
    return Triage(sensitivity=sensitivity).calibrated(held_out).skip_below


def positives(risks, patients=None, cut=1.0):
    info = pd.DataFrame({"label": "b", "fault": "", "unit": range(len(risks)) if patients is None else patients})
    p = np.column_stack([1 - risks, risks])
    return Predictions("model", "inner", ("a", "b"), info, p, np.full_like(p, cut))


@pytest.mark.parametrize(("sensitivity", "needed"), [(0.95, 19), (0.9, 9), (0.99, 99), (0.8, 4), (0.3, 1)])
def test_a_threshold_needs_enough_positive_patients(sensitivity, needed):
    risks = np.linspace(0.1, 0.9, needed)
    assert Triage(sensitivity=sensitivity).patients_needed == needed
    assert threshold(positives(risks), sensitivity) == 0.1
    assert threshold(positives(risks[1:]), sensitivity) is None


def test_many_recordings_of_few_patients_give_no_threshold():
    assert threshold(positives(np.linspace(0.1, 0.9, 100), np.arange(100) % 10), 0.95) is None


def test_new_patients_pass_the_threshold_as_often_as_wanted():
    rng = np.random.default_rng(0)
    reached = [1 - threshold(positives(rng.random(59)), 0.95) for _ in range(300)]  # the risks are uniform
    assert np.mean(reached) == pytest.approx(0.95, abs=0.005)


def test_a_recording_called_positive_is_never_skipped():
    assert threshold(positives(np.full(30, 0.9), cut=0.4), 0.95) == 0.4
