"""The distances that a picture is fitted to, under any metric that corank can rank by."""

from dataclasses import dataclass

import numpy as np

from corank._core.types import Array, Floats
from corank._engines.scheduling.workspace import Workspace
from corank._engines.spaces.base import Space
from corank._engines.spaces.lengths import lengths_between


@dataclass(frozen=True)
class Lengths:
    space: Space
    power: float  # which turns a metric that grows as a square, such as cosine, into a length

    def between(self, rows: Array, columns: Array) -> Floats:
        return self._plain(lengths_between(self.space, rows, columns))

    def to_neighbors(self, neighbors: Array) -> Floats:
        """From each point to those in its own row."""
        space, workspace, found = self.space, Workspace(), np.empty(neighbors.shape)
        height = space.block_height(space.n)
        for queries in np.split(np.arange(space.n), range(height, space.n, height)):
            if space.is_exact:
                values = np.take_along_axis(space.distances(queries, workspace).values, neighbors[queries], axis=1)
            else:
                values = space.exact(queries.repeat(neighbors.shape[1]), neighbors[queries].ravel().astype(np.int64))
            found[queries] = space.lengths(values.reshape(len(queries), -1))
        return self._plain(found)

    def _plain(self, lengths: Floats) -> Floats:
        """Equal points are at 0, and those that a precomputed matrix does not link are merely far."""
        lengths = np.where(lengths > self.space.rounding, lengths, 0)
        if not (is_finite := np.isfinite(lengths)).all():
            lengths[~is_finite] = 2 * lengths[is_finite].max(initial=0) or 1
        return lengths**self.power


def first_copies(neighbors: Array, lengths: Floats) -> Array:
    """For each point, the first of all that are at no distance from it."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    points, places = np.nonzero(lengths == 0)
    links = coo_array((np.ones(len(points)), (points, neighbors[points, places])), (len(neighbors),) * 2)
    _, first, copies = np.unique(connected_components(links, directed=False)[1], return_index=True, return_inverse=True)
    return first[copies]


def even_samples(lengths: Lengths, size: int, random: np.random.Generator) -> list[Array]:
    """Deal all points into samples of at most this size, each of which has one point from every region.

    The regions come from halving the points again and again, across their longest reach.
    """
    n = lengths.space.n
    count = -(-n // size)

    def by_region(rows: Array) -> Array:
        if len(rows) <= count:
            return random.permutation(rows)
        end = rows[lengths.between(random.choice(rows, 1), rows).argmax(axis=1)]
        from_end = lengths.between(end, rows)
        from_other_end = lengths.between(rows[from_end.argmax(axis=1)], rows)
        rows = rows[np.argsort(from_end[0] ** 2 - from_other_end[0] ** 2, kind="stable")]
        half = count * (-(-len(rows) // count) // 2)
        return np.concatenate([by_region(rows[:half]), by_region(rows[half:])])

    order = by_region(np.arange(n)) if count > 1 else np.arange(n)
    return [order[first::count] for first in range(count)]


def classical_scaling(lengths: Lengths, landmarks: Array) -> Floats:
    """Two columns, by landmark MDS. For Euclidean data they are the landmarks' first principal components."""
    squares = lengths.between(landmarks, np.arange(lengths.space.n))
    squares /= squares.max() or 1
    squares **= 2
    squares -= squares[:, landmarks].mean(axis=1, keepdims=True)
    squares -= squares.mean(axis=0)
    values, vectors = np.linalg.eigh(-0.5 * squares[:, landmarks])
    values, vectors = values[:-3:-1], vectors[:, :-3:-1]
    # Data on a line has no second axis, only rounding.
    weights = np.where(values > 1e-12 * values[0], 1 / np.sqrt(np.abs(values) + np.finfo(float).tiny), 0)
    points = squares.T @ (vectors * weights)
    return points * np.where(np.sum(points**3, axis=0) < 0, -1, 1)
