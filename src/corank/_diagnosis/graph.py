"""The data as a diagnosis sees it: a graph of nearest neighbors, in which repeated rows are one point."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
from scipy.sparse import csr_array

from corank._core.types import Array, Floats
from corank._diagnosis.groups import evenly, joined
from corank._diagnosis.thresholds import OUTLIER_DISTANCE, OUTLIER_SPARSITY

Lengths = Callable[[Array, Array], Floats]

_SAMPLED, _ROWS_AT_ONCE = 100, 16
_REPLICATE_JUMP, _MOST_POINTS = 4, 0.7
_MOST_REPLICATES = 12  # More rows than this are a group, however tight.
_FEWEST_DISTINCT = 30  # Fewer rows make no continuum, so each is a group of its copies.


@dataclass(frozen=True)
class Nearest:
    """For each of some points: its nearest in the data, its mean distance to them, and its distance to the first."""

    neighbors: Array
    radii: Floats
    first: Floats


class Data(Protocol):
    """What an engine answers about the ranked points of the data."""

    def lengths(self, rows: Array, columns: Array) -> Floats:
        """Give exact distances, in the unit of the radii."""

    def nearest_among(self, rows: Array, queries: Array, k: int) -> Nearest:
        """Search only these rows. `queries` and the neighbors found are places among them."""


@dataclass(frozen=True)
class Graph:
    """Points are numbered in an order of their own, so that the order of the input's rows changes nothing."""

    rows: Array  # the ranked row that stands for each point
    point_of: Array  # for each ranked row
    neighbors: Array
    radii: Floats
    first: Floats
    data: Data
    unit: float  # of all lengths here, in the data's

    @classmethod
    def of(cls, data: Data, nearest: Nearest, order: Array, same: Array) -> "Graph":
        """Rows with one value of `same` are one point, and the first of them in `order` stands for it."""
        _, firsts, sets = np.unique(same[order], return_index=True, return_inverse=True)
        if len(firsts) < _FEWEST_DISTINCT:
            firsts = sets = np.arange(len(order))
        rows, point_of = order[np.sort(firsts)], np.empty(len(order), np.int32)
        point_of[order] = np.argsort(np.argsort(firsts))[sets]
        neighbors, radii, first = point_of[nearest.neighbors[rows]], nearest.radii[rows], nearest.first[rows]
        if len(rows) < len(order):
            k = min(neighbors.shape[1], max(2, len(rows) // 4))
            has_copies = np.bincount(point_of) > 1
            stale = np.flatnonzero(has_copies | has_copies[neighbors].any(axis=1) | (k < neighbors.shape[1]))
            fresh, neighbors = data.nearest_among(rows, stale, k), neighbors[:, :k].copy()
            neighbors[stale], radii[stale], first[stale] = fresh.neighbors, fresh.radii, fresh.first
        # Radii are divided by, and precomputed distances may be zero or infinite.
        longest = radii.max(where=np.isfinite(radii), initial=0) or 1.0
        radii = np.clip(radii / longest, 1e-12, 2)
        return cls(rows, point_of, neighbors, radii, np.minimum(first / longest, radii), data, float(longest))

    @property
    def n(self) -> int:
        return len(self.rows)

    @property
    def k(self) -> int:
        return int(self.neighbors.shape[1])

    def lengths(self, rows: Array, columns: Array) -> Floats:
        """Give distances whose squares can be added: an infinite one counts as very long."""
        found = self.data.lengths(self.rows[rows], self.rows[columns]) / self.unit
        return np.minimum(found, 1e30)

    @cached_property
    def copies(self) -> Array:
        return np.bincount(self.point_of)

    @cached_property
    def weights(self) -> Floats:
        """How many ordinary points each one stands for. If all rows are repeated alike, that is one."""
        return np.maximum(1, self.copies / np.median(self.copies))

    @cached_property
    def is_mutual(self) -> Array:
        """For each entry of the neighbor lists: whether the neighbor lists the point too."""
        starts, entries = np.arange(0, self.neighbors.size + 1, self.k), np.arange(1, self.neighbors.size + 1)
        listed = csr_array((entries, self.neighbors.flatten(), starts), (self.n, self.n))
        listed.sort_indices()
        is_mutual = np.zeros(self.neighbors.size, bool)
        is_mutual[listed.multiply(listed.astype(bool).T.tocsr()).data - 1] = True
        return is_mutual.reshape(self.neighbors.shape)

    @cached_property
    def usual_radii(self) -> Floats:
        """The median radius of each point's neighbors."""
        return np.sort(self.radii.astype(np.float32)[self.neighbors], axis=1)[:, self.k // 2].astype(np.float64)

    @cached_property
    def isolation(self) -> Floats:
        """How many times farther each point is from its neighbors than they are from theirs."""
        return self.radii / self.usual_radii

    @cached_property
    def dimension(self) -> float:
        """The dimension that the data has locally. A curve counts as 2, since chance leaves it long holes."""
        # In d dimensions, the distance to the i-th neighbor grows as the d-th root of i.
        closeness = float(np.clip(np.median(self.first / self.radii), 0.01, 0.99))
        return max(2, float(np.log(self.k / 2) / -np.log(closeness)))

    @property
    def outlier_isolation(self) -> float:
        """The isolation from which a point belongs to no group."""
        return max(OUTLIER_DISTANCE, OUTLIER_SPARSITY ** (1 / self.dimension))


def repeated_rows(data: Data, nearest: Nearest, order: Array) -> Array:
    """Give each row a number, the same for rows that are identical or are replicates of one another."""
    n, tolerance = len(order), _replicate_tolerance(data, nearest, evenly(order, _SAMPLED))
    close = order[nearest.first[order] <= tolerance]
    is_close = np.ones((len(close), nearest.neighbors.shape[1]), bool)
    unsure = np.flatnonzero(nearest.radii[close] > tolerance / is_close.shape[1])
    is_close[unsure] = _to_neighbors(data, nearest, close[unsure]) <= tolerance
    places, slots = np.nonzero(is_close)
    return joined(n, close[places], nearest.neighbors[close[places], slots])


def _replicate_tolerance(data: Data, nearest: Nearest, sample: Array) -> float:
    """Find the distance under which rows are replicates: most have a few neighbors far nearer than all others."""
    lengths = _to_neighbors(data, nearest, sample)[:, :_MOST_REPLICATES]
    with np.errstate(divide="ignore", invalid="ignore"):
        jumps = np.nan_to_num(lengths[:, 1:] / lengths[:, :-1], nan=0, posinf=0)
    rows, slots = np.arange(len(sample)), jumps.argmax(axis=1)
    has_jump = jumps[rows, slots] >= _REPLICATE_JUMP
    if has_jump.mean() < _MOST_POINTS:
        return 0.0
    return float(np.median(np.sqrt(lengths[rows, slots] * lengths[rows, slots + 1])[has_jump]))


def _to_neighbors(data: Data, nearest: Nearest, rows: Array) -> Floats:
    found = np.empty((len(rows), nearest.neighbors.shape[1]))
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        own = rows[start : start + _ROWS_AT_ONCE]
        columns, places = np.unique(nearest.neighbors[own], return_inverse=True)
        found[start : start + len(own)] = np.take_along_axis(data.lengths(own, columns), places, axis=1)
    return found
