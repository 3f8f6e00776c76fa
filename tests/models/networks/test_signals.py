from types import SimpleNamespace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ictal.models.networks import Signal
from ictal.models.networks.signals import Series, crops_at, load, pieces

lengths = st.lists(st.integers(1, 500), min_size=1, max_size=5)


def with_gaps(counts):
    return SimpleNamespace(stretches=tuple((1000 * index, count) for index, count in enumerate(counts)))


@given(lengths, st.integers(1, 300), st.lists(st.floats(0, 1), min_size=1))
def test_no_crop_crosses_a_gap(counts, length, places):
    for _, first, size in crops_at(with_gaps(counts), 0, np.array(places), length):
        assert size == min(length, counts[first // 1000])
        assert first % 1000 + size <= counts[first // 1000]


@given(lengths, st.integers(1, 300))
def test_pieces_cover_each_stretch_without_overlap(counts, length):
    cut = pieces(with_gaps(counts), length)
    covered = [sample for first, size in cut for sample in range(first, first + size)]
    assert all(sample % 1000 < counts[sample // 1000] for sample in covered)
    assert len(set(covered)) == len(covered) > sum(counts) - len(cut)
    assert max(size for _, size in cut) <= length


def test_a_short_crop_is_mirrored():
    source = Series(np.arange(3, dtype=np.float32)[:, None])
    assert load([source], [(0, 0, 3)], 8)[0, :, 0].tolist() == [0, 1, 2, 2, 1, 0, 0, 1]


def test_a_network_sees_tens_of_microvolts(tmp_path):
    np.array([[0, 0], [32767, -32767], [0, 0]], np.int16).tofile(tmp_path / "signal")
    np.testing.assert_allclose(Signal(tmp_path / "signal", ("a", "b"), 100, ((0, 3),)).read(1, 1), [[80, -80]])
