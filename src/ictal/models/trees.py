"""Fitted decision trees as arrays, whichever library grew them, and the kernel that applies them."""

from typing import Any

import numpy as np

from ictal.compiling import compiled
from ictal.nodes import Part

Array = np.ndarray
_ROWS_AT_ONCE = 64  # which descend side by side, so that the processor need not wait for each comparison


class Trees(Part):
    """A row of ``nodes`` is a feature, negative in a leaf, and two children, counted from the tree's root.

    A value above the node's threshold goes to the second child. Scores begin at ``start``, and each tree adds a
    row of ``leaves``. Where that is one number and there are several scores, the trees take turns.
    """

    kind = "trees"
    roots: Array
    nodes: Array
    thresholds: Array
    leaves: Array
    start: Array

    def scores(self, x: Any) -> Array:
        """Shaped (samples, scores), from finite features."""
        x = np.ascontiguousarray(x, np.float32)
        features, children, depths = _routes(self.roots, self.nodes)
        if features.max() >= x.shape[1]:
            raise ValueError(f"These trees were grown on more than {x.shape[1]} features.")
        scores = np.tile(self.start, (len(x), 1))
        _add_leaves(x, self.roots, depths, features, self.thresholds, children, self.leaves, scores)
        return scores.astype(float)


@compiled(boundscheck=True)
def _routes(roots: Array, nodes: Array) -> tuple[Array, Array, Array]:
    """Each node's feature and children, where a leaf is its own child so that no step branches; each tree's depth."""
    features, children = np.zeros(len(nodes), np.uint32), np.empty(2 * len(nodes), np.uint32)
    levels, depths = np.zeros(len(nodes), np.uint32), np.zeros(len(roots), np.uint32)
    for tree, root in enumerate(roots):
        for node in range(root, roots[tree + 1] if tree + 1 < len(roots) else len(nodes)):
            features[node], depths[tree] = max(nodes[node, 0], 0), max(depths[tree], levels[node])
            for side in range(2):
                children[2 * node + side] = child = node if nodes[node, 0] < 0 else root + nodes[node, 1 + side]
                levels[child] = levels[node] + 1
    return features, children, depths


@compiled()
def _add_leaves(
    x: Array, roots: Array, depths: Array, features: Array, limits: Array, children: Array, leaves: Array, out: Array
) -> None:
    width, reached = leaves.shape[1], np.empty(_ROWS_AT_ONCE, np.uint32)
    for first in range(0, len(x), _ROWS_AT_ONCE):
        rows, scores = x[first : first + _ROWS_AT_ONCE], out[first : first + _ROWS_AT_ONCE]
        for tree, root in enumerate(roots):
            reached[:] = root
            for _ in range(depths[tree]):
                for row in range(len(rows)):
                    node = np.uint64(reached[row])  # unsigned, which spares the test for a negative index
                    reached[row] = children[node + node + np.uint64(rows[row, features[node]] > limits[node])]
            for score in range(width):
                column = np.uint64(tree * width % out.shape[1] + score)
                for row in range(len(rows)):
                    scores[row, column] += leaves[reached[row], score]
