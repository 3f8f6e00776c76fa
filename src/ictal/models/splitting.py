"""Kernels that find a tree's best splits exactly, from columns that were sorted once for all trees.

``order`` and ``values`` have the shape (features, rows): each column's rows and values, ascending. Targets are
centred within their node, so a split that puts weight w of W and the sum s on the left lowers the squared error by
s^2 W / (w (W - w)). With one-hot targets that is the Gini criterion. Of equal splits the first found is kept.
"""

import numpy as np

from ictal.compiling import compiled

_BETTER = 1 + 1e-9  # rounding errors must not decide between equal splits
_TOGETHER = 4  # columns scanned side by side, so that the processor need not wait for each running sum


@compiled()
def split_nodes(
    order: np.ndarray, values: np.ndarray, node: np.ndarray, target: np.ndarray, size: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The feature and threshold of every node of one level; an infinite threshold where no split helps."""
    n_features, n_rows = order.shape
    feature, threshold, best = np.zeros(len(size), np.int32), np.full(len(size), np.inf), np.full(len(size), 1e-30)
    for first in range(0, n_features, _TOGETHER):
        state = np.zeros((len(size), _TOGETHER, 2))
        start = min(first, n_features - _TOGETHER)
        for i in range(n_rows):
            for lane in range(_TOGETHER):
                f = np.uint32(max(start + lane, 0))
                row = order[f, i]
                k = node[row]
                total, count = state[k, lane, 0], state[k, lane, 1]
                if total * total > best[k] * count * (size[k] - count):
                    before = i - 1
                    while node[order[f, before]] != k:
                        before -= 1
                    if values[f, before] < values[f, i]:
                        best[k] = _BETTER * total * total / (count * (size[k] - count))
                        feature[k], threshold[k] = f, (np.float64(values[f, before]) + values[f, i]) / 2
                state[k, lane, 0], state[k, lane, 1] = total + target[row], count + 1
    return feature, threshold


@compiled()
def split_root(order: np.ndarray, values: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> tuple[int, float]:
    """The best single split for ``targets`` (rows, outputs), already multiplied by ``weights`` that sum to 1."""
    feature, threshold, best = 0, np.inf, 1e-30
    totals = np.empty(targets.shape[1])
    for f in range(len(order)):
        totals[:], left = 0, 0.0
        for i in range(order.shape[1] - 1):
            row, squares = order[f, i], 0.0
            left += weights[row]
            for output in range(len(totals)):
                totals[output] += targets[row, output]
                squares += totals[output] ** 2
            if squares > best * left * (1 - left) and values[f, i] < values[f, i + 1] and 0 < left < 1 - 1e-12:
                best = _BETTER * squares / (left * (1 - left))
                feature, threshold = f, (np.float64(values[f, i]) + values[f, i + 1]) / 2
    return feature, threshold


@compiled()
def add_trees(x: np.ndarray, features: np.ndarray, thresholds: np.ndarray, leaves: np.ndarray, out: np.ndarray) -> None:
    """Add to ``out`` (rows, outputs) the leaves of complete trees, stored by level as (rounds, outputs, nodes)."""
    inner = features.shape[2]
    for row in range(len(x)):
        for tree in range(len(features)):
            for output in range(out.shape[1]):
                k = 0
                while k < inner:
                    k = 2 * k + 1 + (x[row, features[tree, output, k]] > thresholds[tree, output, k])
                out[row, output] += leaves[tree, output, k - inner]
