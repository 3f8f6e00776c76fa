import numpy as np

from ictal.cohorts import read_cohort
from ictal.cohorts.simulate.timelines import simulate_timelines
from ictal.cohorts.timeline import timelines
from ictal.settings.reading import ReadingSettings


def simulated(folder, **options):
    sizes = {"patients": 1, "hours": 0.5, "seizures": 2, "sfreq": 64, "channels": ("T7", "T8"), "preictal_s": 200}
    return read_cohort(simulate_timelines(folder, **sizes | options), ReadingSettings())


def test_a_patient_has_the_hours_and_seizures_asked_for_in_files_with_gaps(tmp_path):
    (line,) = timelines(simulated(tmp_path, file_s=180))
    assert (np.diff(line.recorded).sum(), len(line.seizures), line.problem) == (1800, 2, "")
    assert line.recorded[-1, 1] > 1800


def test_the_preictal_change_touches_the_time_before_seizures_and_nothing_else(tmp_path):
    plain, changed = (simulated(tmp_path / str(size), preictal=size) for size in (0, 1))
    differs = (plain.recordings[0].data() != changed.recordings[0].data()).any(axis=0).reshape(-1, 64).any(axis=1)
    ahead = np.array([onset for onset, _ in plain.seizures[0]])[:, None] - np.arange(1800)
    assert (differs == ((ahead >= 0) & (ahead < 200)).any(axis=0)).all()
