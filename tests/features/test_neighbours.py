import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from ictal.features.neighbours import nearest

SIGNALS = {
    "noise": lambda rng, n: rng.normal(size=n),
    "drift": lambda rng, n: rng.normal(size=n).cumsum(),
    "three levels": lambda rng, n: np.append(rng.integers(0, 3, n - 1), 3.0),
    "one huge spike": lambda rng, n: rng.normal(size=n) + 1e7 * (np.arange(n) == n // 3),
    "half flat": lambda rng, n: rng.normal(size=n) * (np.arange(n) > n // 2),
    "full swing": lambda rng, n: np.append(rng.choice([-1.0, 1.0], n - 2), [-1, 1]),
}


def distances(x, emb, tau):
    points = sliding_window_view(x, (emb - 1) * tau + 1)[:, ::tau]
    return cdist(points, points, "sqeuclidean")


def brute_force(x, n, emb, tau, k, separation):
    squares = distances(x, emb, tau)[:n, :n].astype(np.float32)
    squares[np.abs(np.arange(n) - np.arange(n)[:, None]) <= separation] = np.inf
    return squares.argsort(kind="stable")[:, :k]


@pytest.mark.parametrize("kind", SIGNALS)
@settings(max_examples=40)
@given(
    emb=st.integers(2, 12),
    tau=st.integers(1, 70),
    k=st.sampled_from([1, 2, 4, 9, 40]),
    separation=st.integers(0, 40),
    spare=st.integers(0, 150),
    unused=st.integers(0, 20),
)
def test_the_search_finds_what_brute_force_finds(kind, emb, tau, k, separation, spare, unused):
    n = k + 2 * separation + 1 + spare
    x = SIGNALS[kind](np.random.default_rng(spare), n + (emb - 1) * tau + unused)
    x.flags.writeable = False  # as in a batch, so that the kernel is compiled once
    found, expected = nearest(x, n, emb, tau, k, separation), brute_force(x, n, emb, tau, k, separation)
    squares = distances(x, emb, tau)[:n]
    assert_allclose(np.sort(np.take_along_axis(squares, found, 1)), np.take_along_axis(squares, expected, 1), rtol=2e-7)
    if kind != "one huge spike":  # seen from which, all other points are tied to seven digits
        assert_array_equal(np.sort(found), np.sort(expected))


def test_interdependence_of_quantised_eeg_gives_ties_to_the_earlier_point(values, eeg):
    x = eeg[0][:2]
    own = [distances(row, 10, 2) for row in x]
    chosen = [brute_force(row, len(own[0]), 10, 2, 4, 0) for row in x]
    spread = [[np.take_along_axis(squares, index, 1).sum() for index in chosen] for squares in own]
    expected = spread[0][0] / spread[0][1] + spread[1][1] / spread[1][0]
    assert_allclose(values("nonlin_interdep", x), expected, rtol=1e-5)
