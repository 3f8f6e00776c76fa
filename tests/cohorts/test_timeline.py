from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from ictal.cohorts import Cohort, read_cohort
from ictal.cohorts.timeline import places, timelines, with_seizures_of
from ictal.eeg import Recording
from ictal.settings.reading import ReadingSettings

HOUR = ((0.0, 3600.0),)


def cohort_of(*rows):
    """Each row is a patient, a start, the segments and the seizures."""
    patients, starts, segments, seizures = zip(*rows, strict=True)
    paths = [f"{number}.edf" for number in range(len(rows))]
    table = pd.DataFrame({"path": paths, "patient": patients, "start": pd.to_datetime(list(starts))})
    recordings = tuple(Recording(Path(path), 1, ("Cz",), own, None) for path, own in zip(paths, segments, strict=True))
    return Cohort("cohort.csv", "cohort", table, recordings, seizures)


def test_files_are_put_in_order_across_midnight_with_their_gaps():
    lines = timelines(
        cohort_of(
            ("a", "2020-01-02 01:00", ((0, 600), (900, 1200)), ((1000, 1030),)),
            ("b", "2020-01-01 23:10", HOUR, ()),
            ("a", "2020-01-01 23:00", HOUR, ((50, 60),)),
        )
    )
    assert lines[0].recorded.tolist() == [[0, 3600], [7200, 7800], [8100, 8400]]
    assert lines[0].seizures.tolist() == [[50, 60], [8200, 8230]]
    assert [part.tolist() for part in places(lines)] == [[0, 1, 0], [7200, 0, 0]]


def test_a_seizure_that_spans_two_files_is_one():
    (line,) = timelines(
        cohort_of(("a", "2020-01-01 10:00", HOUR, ((3590, 3600),)), ("a", "2020-01-01 11:00", HOUR, ((0, 20),)))
    )
    assert line.seizures.tolist() == [[3590, 3620]]


def test_a_rounded_start_time_is_no_overlap():
    (line,) = timelines(cohort_of(("a", "2020-01-01 10:00:02", HOUR, ()), ("a", "2020-01-01 11:00:00", HOUR, ())))
    assert (line.problem, line.offsets.tolist()) == ("", [0, 3600])


@pytest.mark.parametrize(
    ("start", "problem"),
    [(None, "1.edf has no start date and time"), ("2020-01-01 10:30", "1.edf starts 1,800 s before 0.edf ends")],
)
def test_files_that_cannot_be_ordered_say_why_and_lie_far_apart(start, problem):
    (line,) = timelines(cohort_of(("a", "2020-01-01 10:00", HOUR, ()), ("a", start, HOUR, ())))
    assert line.problem == problem
    assert line.offsets[1] > 7 * 86_400


def test_recordings_of_unknown_patients_share_no_timeline():
    assert len(timelines(cohort_of((None, None, HOUR, ()), (None, None, HOUR, ())))) == 2


def test_the_seizures_of_a_file_left_out_stay_on_the_timeline():
    whole = cohort_of(("a", "2020-01-01 10:00", HOUR, ((3000, 3040),)), ("a", "2020-01-01 11:00", HOUR, ((5, 9),)))
    (line,) = timelines(with_seizures_of(whole, whole.take([1])))
    assert line.seizures.tolist() == [[-600, -560], [5, 9]]


def test_doubtful_time_is_on_the_timeline_and_outlives_its_file():
    whole = cohort_of(("a", "2020-01-01 10:00", HOUR, None), ("a", "2020-01-01 11:00", HOUR, ()))
    assert whole.doubtful == ((), ())
    whole = replace(whole, doubtful=(((3000, 3040),), ((5, 9), (7, 20))))
    assert timelines(whole)[0].doubtful.tolist() == [[3000, 3040], [3605, 3620]]
    kept = whole.take([1])
    kept = replace(kept, recordings=tuple(map(replace, kept.recordings)))  # copies, as another process would hold
    assert timelines(with_seizures_of(whole, kept))[0].doubtful.tolist() == [[-600, -560], [5, 20]]


def test_the_real_layout_of_chbmit_gives_a_usable_clock(data):
    (line,) = timelines(read_cohort(data / "layouts" / "chbmit", ReadingSettings()))
    assert not line.problem
    assert len(line.seizures) == 5
