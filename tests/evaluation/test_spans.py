import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ictal.evaluation.spans import as_spans, covered, length, touches, united, without

some_spans = st.lists(st.tuples(st.integers(0, 80), st.integers(1, 20)).map(lambda s: (s[0], s[0] + s[1])), max_size=8)


def mask(spans):
    seconds = np.zeros(100, dtype=bool)
    for start, end in spans:
        seconds[int(start) : int(end)] = True
    return seconds


@given(some_spans)
def test_united_spans_hold_the_same_time_once_and_in_order(spans):
    result = united(spans)
    assert (mask(result) == mask(spans)).all()
    assert length(result) == mask(spans).sum()
    assert (np.diff(result.ravel()) > 0).all()


@given(some_spans, some_spans)
def test_covered_time_equals_a_count_of_seconds(spans, others):
    shared = [(mask([span]) & mask(others)).sum() for span in spans]
    assert covered(as_spans(spans), united(others)).tolist() == shared
    assert touches(as_spans(spans), united(others)).tolist() == [seconds > 0 for seconds in shared]


def test_spans_exactly_the_gap_apart_stay_apart():
    assert united([(0, 10), (100, 110), (199, 200)], gap_s=90).tolist() == [[0, 10], [100, 200]]


def test_without_cuts_spans_and_keeps_instants_outside_the_others():
    spans, others = as_spans([(0, 10), (12, 12), (14, 14), (20, 25), (30, 40)]), [(2, 4), (13, 30), (35, 35)]
    assert without(spans, as_spans(others)).tolist() == [[0, 2], [4, 10], [12, 12], [30, 40]]
