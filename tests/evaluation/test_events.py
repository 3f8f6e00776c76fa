import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from timescoring.annotations import Annotation
from timescoring.scoring import EventScoring, SampleScoring

from ictal.evaluation.events import Counts, averaged, by_event, by_sample, quickly_by_event
from ictal.evaluation.spans import as_spans

END_S = 8000
steps = st.lists(st.tuples(st.integers(1, 400), st.integers(1, 700)), max_size=7)
sorted_events = steps.map(lambda pairs: [tuple(span) for span in np.cumsum(pairs).reshape(-1, 2).tolist()])


def numbers(counts):
    return counts.seizures, counts.found, counts.false


@given(sorted_events, sorted_events, st.randoms())
def test_any_order_and_nesting_scores_as_timescoring_scores_the_sorted_events(reference, hypothesis, random):
    annotations = [Annotation(events, 1, END_S) for events in (reference, hypothesis)]
    messy = [
        random.sample([*events, *((start + 0.25, end - 0.25) for start, end in events)], 2 * len(events))
        for events in (reference, hypothesis)
    ]
    for ours, theirs in ((by_event, EventScoring), (by_sample, SampleScoring)):
        expected = theirs(*annotations)
        for events in ((reference, hypothesis), messy):
            found = list(ours(*events, END_S).metrics().values())
            assert found == pytest.approx(
                [expected.sensitivity, expected.precision, expected.f1, expected.fpRate], nan_ok=True
            )


@settings(max_examples=100)
@given(sorted_events, sorted_events)
def test_the_quick_count_equals_timescoring(reference, hypothesis):
    first, second = as_spans(reference), as_spans(hypothesis)
    both = np.vstack([first, second + 2 * END_S]), np.vstack([second, first + 2 * END_S])
    quick = quickly_by_event(*both, np.array([0, 2 * END_S]))
    expected = by_event(reference, hypothesis, END_S), by_event(hypothesis, reference, END_S)
    assert list(map(tuple, quick)) == list(map(numbers, expected))


@pytest.mark.parametrize(("start", "delays"), [(1012, (12,)), (990, (-10,)), (900, ()), (1099, (99,)), (1100, ())])
def test_the_delay_runs_from_the_onset_to_the_first_detection_that_counts(start, delays):
    assert by_event([(1000, 1040)], [(start, start + 15), (3000, 3010)], END_S).delays_s == delays


def test_events_outside_the_recording_do_not_count():
    assert numbers(by_event([(-500, -400), (10, 20), (200, 300)], [(15, 900)], 100)) == (1, 1, 0)


def test_false_alarms_are_per_recorded_day():
    assert by_event([], [(5, 10)], 7200, recorded_s=3600).metrics()["false_alarms_per_24h"] == 24


def test_every_patient_counts_alike_where_a_metric_is_defined():
    patients = [Counts(9, 9, 0, 86_400), Counts(1, 0, 4, 43_200), Counts(0, 0, 1, 86_400)]
    assert averaged(patients) == pytest.approx(
        {"sensitivity": 0.5, "precision": 1 / 3, "f1": 1 / 3, "false_alarms_per_24h": 3}
    )
