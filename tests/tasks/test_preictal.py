import numpy as np
import pytest

from ictal.cohorts.timeline import Timeline
from ictal.evaluation.spans import as_spans, united
from ictal.settings.tasks import ForecastSettings
from ictal.tasks.preictal import label_windows


def classes(seizures, recorded=((0, 1000),), **options):
    """The stretches of each class, in minutes, for windows of one minute."""
    windows = np.concatenate([np.arange(*span) for span in recorded])[:, None] + np.array([0, 1])
    line = Timeline("a", np.array([0]), np.zeros(1), 60 * as_spans(recorded), 60 * as_spans(seizures))
    label = label_windows(60.0 * windows, line, ForecastSettings(**options))["label"]
    return tuple(united(windows[(label == name).to_numpy()]).tolist() for name in ("preictal", "interictal"))


def test_preictal_time_ends_at_the_horizon_and_interictal_time_is_far_from_the_seizure():
    assert classes([(300, 302)]) == ([[265, 295]], [[0, 210], [392, 1000]])


def test_clustered_seizures_count_once_but_all_keep_interictal_time_away():
    assert classes([(300, 302), (350, 351), (410, 411)]) == ([[265, 295]], [[0, 210], [501, 1000]])


def test_preictal_time_keeps_the_same_distance_from_the_last_seizure_as_interictal_time():
    assert classes([(300, 302), (362, 363)])[0] == [[265, 295]]
    assert classes([(300, 302), (412, 413)])[0] == [[265, 295], [392, 407]]


def test_a_seizure_in_a_gap_still_shapes_the_labels():
    assert classes([(300, 302)], [(0, 280), (380, 500)]) == ([[265, 280]], [[0, 210], [392, 500]])


def test_a_patient_without_seizures_is_all_interictal():
    assert classes([]) == ([], [[0, 1000]])


@pytest.mark.parametrize("seizure", [(300, 300), (300, 302)])
def test_no_gap_setting_lets_the_classes_into_a_seizure_or_its_surroundings(seizure):
    assert classes([seizure], interictal_gap_min=0) == ([[265, 295]], [[0, 265], [seizure[1] + 30, 1000]])
