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
    spacing = np.sort(lengths, axis=1)[:, min(_NEIGHBORS_FOR_SPACING, scene.k) - 1]
    # A stray point in a gap is no bridge, since a step to it is as long as its own spacing.
    steps = np.maximum(lengths, np.maximum(spacing[:, None], spacing[drawn]))
    tree = minimum_spanning_tree(
        csr_array((steps.ravel(), drawn.flatten(), np.arange(0, drawn.size + 1, scene.k)), (n, n))
    ).tocoo()

    leaders, sizes, log_spacings = list(range(n)), [1] * n, np.log(spacing).tolist()

    centers, scatters = picture.tolist(), [0.0] * n  # of each group so far
    seen = _GAP_OVER_PICTURE * float(np.linalg.norm(np.ptp(np.quantile(picture, [0.01, 0.99], axis=0), axis=0)))

    def is_seen(step: float, a: int, b: int) -> bool:
        return step > min(seen, _GAP_OVER_RADIUS * math.sqrt(max(scatters[a] / sizes[a], scatters[b] / sizes[b])))

    def leader_of(point: int) -> int:
        while leaders[point] != point:
            point = leaders[point]
        return point

    order, is_kept = np.argsort(tree.data, kind="stable"), np.ones(tree.nnz, bool)
    smallest = scene.smallest_group
    for edge, first, second, step in zip(
        order.tolist(), *(part[order].tolist() for part in (tree.row, tree.col, tree.data)), strict=True
    ):
        a, b = leader_of(first), leader_of(second)
        looser = max(log_spacings[a] / sizes[a], log_spacings[b] / sizes[b])
        if min(sizes[a], sizes[b]) >= smallest and step > _GAP_OVER_SPACING * math.exp(looser) and is_seen(step, a, b):
            is_kept[edge] = False
        else:
            a, b = (a, b) if sizes[a] >= sizes[b] else (b, a)
            share = sizes[b] / (sizes[a] + sizes[b])
            scatters[a] += scatters[b] + sizes[a] * share * math.dist(centers[a], centers[b]) ** 2
            centers[a] = [own + share * (other - own) for own, other in zip(centers[a], centers[b], strict=True)]
            leaders[b], sizes[a], log_spacings[a] = a, sizes[a] + sizes[b], log_spacings[a] + log_spacings[b]
    islands = joined(n, tree.row[is_kept], tree.col[is_kept])
    # Islands of one size are numbered in the order of the input's rows.
    first_points = np.full(islands.max() + 1, n)
    np.minimum.at(first_points, islands, scene.points)
    return largest_first(np.argsort(np.argsort(first_points))[islands])
