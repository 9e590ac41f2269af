"""The picture's own groups: what the eye sees as apart. A picture without gaps is one island."""

import numpy as np
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial import KDTree

from corank._core.types import Array, Floats
from corank._diagnosis.groups import joined, largest_first, members_of
from corank._diagnosis.scene import Scene
from corank._diagnosis.thresholds import GAP_OVER_SPACING, NARROWEST_GAP, SMALLEST_GROUP, VISIBLE_GAP

_PLAINLY_SEEN = 15  # Fewer points need a wider gap, in proportion.
_CELLS_IN_A_GAP = 4
_NEARBY_ISLANDS = 6


def find_islands(scene: Scene) -> Array:
    """Join points, closest first, unless that would close a visible gap between two groups."""
    weights, drawn = scene.graph.weights, scene.drawn
    spacing = scene.drawn_lengths[:, : SMALLEST_GROUP - 1].max(axis=1) + 1e-12
    spacing = np.where(weights >= SMALLEST_GROUP, np.minimum(spacing, np.median(spacing)), spacing)

    # Where points are dense, no gap narrower than a visible one matters, so one point stands for each small cell.
    dense = np.flatnonzero(spacing <= NARROWEST_GAP)
    marks, cells = _one_in_each_cell(scene.picture[dense])
    near = dense[marks][KDTree(scene.picture[dense[marks]]).query_pairs(NARROWEST_GAP, output_type="ndarray")]
    blocks = joined(scene.n, np.append(dense, near[:, 0]), np.append(dense[marks][cells], near[:, 1]))

    rows, slots = np.nonzero(blocks[drawn] != blocks[:, None])
    ends, lengths = drawn[rows, slots], scene.drawn_lengths[rows, slots]
    # A stray point in a gap is no bridge, since a step to it is as long as its own spacing.
    steps = np.maximum(lengths, np.maximum(spacing[rows], spacing[ends])) + 1e-6 * lengths
    order = np.argsort(steps, kind="stable")
    pairs = np.sort([blocks[rows[order]], blocks[ends[order]]], axis=0).astype(np.int64)
    shortest = np.sort(np.unique(pairs[0] * scene.n + pairs[1], return_index=True)[1])

    # For each group so far: the sums of 1, of the log of the spacing, of the squared length, and of each column.
    columns = np.ones(scene.n), np.log(spacing), np.square(scene.picture).sum(axis=1), *scene.picture.T
    sums = np.column_stack([np.bincount(blocks, weights * column) for column in columns])
    sizes, leaders, parted = sums[:, 0], list(range(len(sums))), set()

    def leader_of(block: int) -> int:
        while leaders[block] != block:
            block = leaders[block]
        return block

    for step, pair in zip(steps[order][shortest].tolist(), pairs.T[shortest].tolist(), strict=True):
        smaller, larger = sorted(map(leader_of, pair), key=sizes.__getitem__)
        if smaller == larger or (smaller, larger) in parted:
            continue
        if sizes[smaller] >= SMALLEST_GROUP and _is_seen(step, sums[[smaller, larger]]):
            parted.add((smaller, larger))
        else:
            leaders[smaller] = larger
            sums[larger] += sums[smaller]
    return largest_first(np.array([leader_of(block) for block in range(len(sizes))])[blocks], scene.graph.copies)


def _is_seen(gap: float, sums: Array) -> bool:
    """`sums` has a row for the smaller side, and one for the larger."""
    means = sums[:, 1:] / sums[:, :1]
    radius = np.sqrt(max(0, *(means[:, 1] - np.square(means[:, 2:]).sum(axis=1))))
    least = np.clip(radius, NARROWEST_GAP, VISIBLE_GAP) * max(1, _PLAINLY_SEEN / sums[0, 0])
    # The wider a gap is beside the whole picture, the less it must stand out from the spacing beside it.
    is_wide = gap > 2 * VISIBLE_GAP * max(1, _PLAINLY_SEEN / sums[0, 0])
    return bool(gap > least and gap > GAP_OVER_SPACING[int(is_wide)] * np.exp(means[:, 0].max()))


def _one_in_each_cell(places: Floats) -> tuple[Array, Array]:
    """Give the first point of each cell of a fine grid, and each point's cell."""
    keys = np.zeros(len(places), np.int64)
    for column in np.floor(places.T * (_CELLS_IN_A_GAP / NARROWEST_GAP)):
        keys = keys << 20 | np.clip(column + 2**19, 0, 2**20 - 1).astype(np.int64)
    return np.unique(keys, return_index=True, return_inverse=True)[1:]


def facing(scene: Scene, islands: Array) -> tuple[Array, Array]:
    """Give for each two islands the point of the first that is nearest to the second, and whether they are adjacent.

    Two are adjacent if no third is nearer to both than they are to each other.
    """
    marks = [own[_one_in_each_cell(scene.picture[own])[0]] for own in members_of(islands)]
    count, everyone, starts = len(marks), np.concatenate(marks), np.cumsum([0, *map(len, marks)])[:-1]
    nearest, apart = np.zeros((count, count), np.int64), np.zeros((count, count))
    for island, own in enumerate(marks):
        lengths = KDTree(scene.picture[own]).query(scene.picture[everyone])[0]
        closest = np.lexsort((lengths, islands[everyone]))[starts]
        nearest[:, island], apart[:, island] = (
            everyone[closest],
            lengths[closest] + 1e-6,
        )  # SciPy takes a smaller length for no link
    is_adjacent = minimum_spanning_tree(apart).toarray() > 0
    for island, lengths in enumerate(apart):
        nearby = np.argsort(lengths, kind="stable")[1 : _NEARBY_ISLANDS + 1]
        is_adjacent[island, nearby] |= np.maximum(lengths, apart[nearby]).min(axis=1) >= lengths[nearby]
    return nearest, is_adjacent | is_adjacent.T
