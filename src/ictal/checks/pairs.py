"""Find equal keys among millions, without comparing each with every other."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components


def scrambled(values: np.ndarray) -> np.ndarray:
    """Integers spread evenly over 64 bits, one to one (the last step of SplitMix64)."""
    z = values.astype(np.uint64)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


def equal_pairs(keys: np.ndarray, reach: int = 1) -> np.ndarray:
    """Each position with the next ``reach`` that hold the same key, as (pairs, 2)."""
    ordered = np.sort(keys)
    repeated = np.unique(ordered[1:][ordered[1:] == ordered[:-1]])
    if not len(repeated):
        return np.empty((0, 2), int)
    places = np.flatnonzero(repeated[np.searchsorted(repeated, keys) % len(repeated)] == keys)
    places = places[np.argsort(keys[places], kind="stable")]
    pairs = np.concatenate([np.column_stack([places[:-step], places[step:]]) for step in range(1, reach + 1)])
    return pairs[keys[pairs[:, 0]] == keys[pairs[:, 1]]]


def components(pairs: np.ndarray, size: int) -> np.ndarray:
    """A number for each of ``size`` positions, alike for those that ``pairs`` link, however indirectly."""
    links = coo_array((np.ones(len(pairs)), tuple(pairs.T)), shape=(size, size))
    return connected_components(links, directed=False)[1]
