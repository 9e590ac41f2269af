"""The picture's own groups: what the eye sees as apart. A picture without gaps is one island."""

import math

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import minimum_spanning_tree

from corank._core.types import Array
from corank._diagnosis.scene import Scene, joined, largest_first

_NEIGHBORS_FOR_SPACING = 5
_GAP_OVER_SPACING = 2.5
# To be seen, a gap must also be this share of the whole picture, or of the radius of the wider side.
_GAP_OVER_PICTURE, _GAP_OVER_RADIUS = 0.02, 0.25


def find_islands(scene: Scene) -> Array:
    """Join points, closest first, unless that would bridge a gap between two groups that are large enough."""
    n, picture, drawn = scene.n, scene.picture, scene.drawn
    lengths = scene.drawn_lengths + 1e-12  # a sparse graph has no zero edge
    spacing = np.sort(lengths, axis=1)[:, min(_NEIGHBORS_FOR_SPACING, scene.k) - 1].copy()
    # A stray point in a gap is no bridge, since a step to it is as long as its own spacing.
    steps = np.maximum(lengths, np.maximum(spacing[:, None], spacing[drawn]))
    steps += 1e-6 * lengths  # of its equal steps it takes the shortest, whatever the order of the rows
    tree = minimum_spanning_tree(
        csr_array((steps.ravel(), drawn.flatten(), np.arange(0, drawn.size + 1, scene.k)), (n, n))
    ).tocoo()

    order = np.argsort(tree.data, kind="stable")
    first, second, steps = tree.row[order], tree.col[order], tree.data[order]
    seen = _GAP_OVER_PICTURE * float(np.linalg.norm(np.ptp(np.quantile(picture, [0.01, 0.99], axis=0), axis=0)))
    # Sums over each group so far: of 1, of the log of the spacing, of squares, and of each column.
    sums = np.column_stack([np.ones(n), np.log(spacing), (picture * picture).sum(axis=1), picture])
    sizes, leaders, smallest = [1] * n, list(range(n)), scene.smallest_group
    pending: list[int] = []  # leaders that have joined others, and whose sums have yet to follow

    def leader_of(point: int) -> int:
        while leaders[point] != point:
            point = leaders[point]
        return point

    def is_a_gap(step: float, a: int, b: int) -> bool:
        np.add.at(sums, np.fromiter(map(leader_of, pending), int, len(pending)), sums[pending])
        pending.clear()
        means = sums[[a, b], 1:] / sums[[a, b], :1]
        radius = math.sqrt(max(0, *(means[:, 1] - (means[:, 2:] ** 2).sum(axis=1))))
        return step > _GAP_OVER_SPACING * math.exp(means[:, 0].max()) and step > min(seen, _GAP_OVER_RADIUS * radius)

    is_kept = np.ones(tree.nnz, bool)
    for edge, ends in enumerate(zip(first.tolist(), second.tolist(), strict=True)):
        a, b = map(leader_of, ends)
        if sizes[a] < sizes[b]:
            a, b = b, a
        if sizes[b] >= smallest and is_a_gap(steps[edge], a, b):
            is_kept[edge] = False
        else:
            leaders[b] = a
            sizes[a] += sizes[b]
            pending.append(b)
    islands = joined(n, first[is_kept], second[is_kept])
    # Islands of one size are numbered in the order of the input's rows.
    first_points = np.full(islands.max() + 1, n)
    np.minimum.at(first_points, islands, scene.points)
    return largest_first(np.argsort(np.argsort(first_points))[islands])
