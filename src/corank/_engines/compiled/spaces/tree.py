"""A k-d tree over a picture, so that a query need not look at every point.

Rounding is monotone, so the plain loop to a box's nearest and farthest corner bounds it for every point inside.
"""

import math
from typing import NamedTuple

import numpy as np

from corank._core.types import Array, Floats
from corank._engines.compiled.spaces.coordinates import CoordinateSpace
from corank._engines.compiled.spaces.direct import DirectSpace
from corank._engines.compiled.spaces.product import DotSpace
from corank._engines.spaces.base import Space

_MOST_COLUMNS = 3
_ROW_LENGTH_PER_NEIGHBOR = 750  # from which the tree is faster than whole rows
_FEWEST_QUERIES = 4000  # that repay growing it
_LARGEST_LEAF = 96


class Tree(NamedTuple):
    """Node 1 is the root, and node i has the children 2i and 2i + 1. Leaves are filled up with NaN."""

    leaves: Floats  # by leaf, column and place
    points: Array  # by leaf and place
    boxes: Floats  # by node: the lowest of each column, and the highest
    sizes: Array  # by node
    leaf_of: Array  # each point


class TreeSpace(DirectSpace):
    def __init__(self, points: Array, tree: Tree) -> None:
        super().__init__(points, angular=False)
        self.tree = tree


def suits(space: Space, k: int, n_queries: int) -> bool:
    """Whether a tree is faster for ranks up to k."""
    if not isinstance(space, CoordinateSpace) or isinstance(space, DotSpace) or space.angular or space.n_new:
        return False
    is_large = space.n >= _ROW_LENGTH_PER_NEIGHBOR * max(k, 16) and n_queries >= min(space.n, _FEWEST_QUERIES)
    return is_large and space.width <= _MOST_COLUMNS


def with_tree(space: Space) -> Space:
    assert isinstance(space, CoordinateSpace)
    tree = _grown(space.float64_points)
    ends = tree.boxes[len(tree.leaves) :][tree.sizes[len(tree.leaves) :] > _LARGEST_LEAF // 4]
    if (ends[:, 0] == ends[:, 1]).all(axis=1).any():  # so many ties are better picked from whole rows
        return space
    grown = TreeSpace(space.float64_points, tree)
    grown.squared, grown.exponent, grown.on_sphere = space.squared, space.exponent, space.on_sphere
    return grown


def _grown(points: Floats) -> Tree:
    """Level by level, halve each node along its widest column. NaN sorts last."""
    (n, width), depth = points.shape, max(0, math.ceil(math.log2(len(points) / _LARGEST_LEAF)))
    order: Array = np.arange(-(-n // (8 << depth)) * (8 << depth))  # whole vectors in each leaf
    columns = np.pad(points.T, ((0, 0), (0, len(order) - n)), constant_values=np.nan)
    boxes, sizes = [np.zeros((1, 2, width))], [np.zeros(1, np.int64)]
    for level in range(depth + 1):
        order, nodes = order.reshape(1 << level, -1), np.arange(1 << level)
        own = columns.take(order, axis=1)
        low, high = np.fmin.reduce(own, axis=2).T, np.fmax.reduce(own, axis=2).T
        boxes.append(np.stack([low, high], axis=1))
        sizes.append(np.clip(n - nodes * order.shape[1], 0, order.shape[1]))
        if level < depth:
            widest = own[np.nan_to_num(high - low).argmax(axis=1), nodes]
            order = np.take_along_axis(order, widest.argpartition(order.shape[1] // 2, axis=1), axis=1)
    leaf_of = np.empty(order.size, np.int32)
    leaf_of[order] = nodes[:, None]
    leaves = np.ascontiguousarray(own.transpose(1, 0, 2))
    return Tree(
        leaves, order.astype(np.uint32), np.ascontiguousarray(np.concatenate(boxes)), np.concatenate(sizes), leaf_of
    )
