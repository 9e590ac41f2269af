"""Similarity by shared nearest neighbors, held as n by k weights and never as n by n."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from corank._jit import kernel
from corank._ranking import select
from corank._ranking.order import Ranker
from corank._scheduling.scheduler import Scheduler
from corank._scheduling.workspace import BlockFunction, Workspace
from corank._spaces.base import Space
from corank._types import Array, Floats

_PAIRS_PER_BLOCK = 1 << 18
_SIMILARITY_OFFSET = 0.1


def to_distance(similarity: Floats) -> Floats:
    return 1 / (similarity + _SIMILARITY_OFFSET)


def _over_all_points(function: BlockFunction, n: int, height: int, scheduler: Scheduler) -> Array:
    parts: dict[int, Array] = {}
    scheduler.run(function, np.arange(n), height, parts.__setitem__, "Shared neighbors")
    return np.concatenate([parts[offset] for offset in sorted(parts)])


@dataclass(frozen=True)
class _Nearest:
    space: Space
    k: int
    tie_salt: np.uint64 | None

    def __call__(self, queries: Array, workspace: Workspace) -> Array:
        ranker = Ranker(workspace, "data", self.tie_salt)
        return select.nearest(self.space.distances(queries, workspace), self.k, ranker).points[:, 1:].astype(np.int32)


class SharedNeighbors:
    def __init__(self, space: Space, k: int, tie_salt: np.uint64 | None, scheduler: Scheduler) -> None:
        n = self._n = space.n
        self.neighbors = _over_all_points(_Nearest(space, k, tie_salt), n, space.block_height(n), scheduler)
        self._weights = np.arange(k + 1.0, 1, -1)
        chosen_by = csr_array(
            (np.tile(self._weights, n), self.neighbors.flatten(), np.arange(0, n * k + 1, k)), (n, n)
        ).tocsc()
        self._chosen_by = (
            chosen_by.indptr.astype(np.int64),
            chosen_by.indices.astype(np.uint32),
            chosen_by.data.astype(np.float32),
        )
        self._largest = 1.0
        survey = _over_all_points(self._edges_and_largest, n, self._height, scheduler)
        self._largest = float(survey[:, -1].max()) or 1.0
        self.edge_similarity = survey[:, :-1] / self._largest

    @property
    def _height(self) -> int:
        return max(1, _PAIRS_PER_BLOCK // self._n)

    def rows(self, queries: Array, workspace: Workspace, name: str = "similarity") -> Floats:
        """Each query's similarity to all points."""
        similarity = workspace.buffer(name, (len(queries), self._n), np.float64)
        _shared_weights(queries, self.neighbors, self._weights, self._chosen_by, self._largest, similarity)
        return similarity

    def _edges_and_largest(self, queries: Array, workspace: Workspace) -> Floats:
        rows = self.rows(queries, workspace)
        return np.column_stack([np.take_along_axis(rows, self.neighbors[queries], axis=1), rows.max(axis=1)])

    def between_groups(self, members: Array, groups: Array) -> Floats:
        """The mean similarity of each two different groups, from the mean weight row of each."""
        sizes = np.bincount(groups)
        cells = groups[:, None] * self._n + self.neighbors[members]
        profiles = np.bincount(cells.ravel(), np.tile(self._weights, len(members)), len(sizes) * self._n).reshape(
            len(sizes), -1
        )
        return profiles @ profiles.T / (np.outer(sizes, sizes) * self._largest)

    def largest_excesses(self, other: "SharedNeighbors", scheduler: Scheduler) -> Floats:
        """The most that any two points are farther apart here than in `other`, and the reverse."""
        return _over_all_points(_Excesses(self, other), self._n, self._height, scheduler).max(axis=0)


@dataclass(frozen=True)
class _Excesses:
    first: SharedNeighbors
    second: SharedNeighbors

    def __call__(self, queries: Array, workspace: Workspace) -> Floats:
        both = self.first.rows(queries, workspace), self.second.rows(queries, workspace, "other similarity")
        excess, other = (np.reciprocal(np.add(rows, _SIMILARITY_OFFSET, out=rows), out=rows) for rows in both)
        excess -= other
        return np.array([[excess.max(), -excess.min()]])


@kernel
def _shared_weights(
    queries: Array,
    neighbors: Array,
    weights: Floats,
    chosen_by: tuple[Array, Array, Array],
    largest: float,
    out: Floats,
) -> None:
    starts, choosers, their_weights = chosen_by
    for row in range(len(queries)):
        own = out[row]
        for j in range(len(own)):
            own[j] = 0.0
        for slot in range(len(weights)):
            shared = neighbors[queries[row], slot]
            for entry in range(np.uint64(starts[shared]), np.uint64(starts[shared + 1])):
                own[choosers[entry]] += weights[slot] * their_weights[entry]
        own[queries[row]] = 0.0
        for j in range(len(own)):
            own[j] /= largest
