"""Similarity by shared nearest neighbors, held as n by k weights and never as n by n."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from corank._ranking import select
from corank._ranking.order import Ranker
from corank._scheduling.scheduler import Scheduler
from corank._scheduling.workspace import BlockFunction, Workspace
from corank._spaces.base import Space
from corank._types import Array, Floats

_PAIRS_PER_BLOCK = 1 << 19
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
        weights = np.tile(np.arange(k + 1.0, 1, -1), n)
        self._weights = csr_array((weights, self.neighbors.flatten(), np.arange(0, n * k + 1, k)), (n, n))
        self._transposed = self._weights.T.tocsr()
        self._largest = 1.0
        survey = _over_all_points(self._edges_and_largest, n, self._height, scheduler)
        self._largest = float(survey[:, -1].max()) or 1.0
        self.edge_similarity = survey[:, :-1] / self._largest

    @property
    def _height(self) -> int:
        return max(1, _PAIRS_PER_BLOCK // self._n)

    def rows(self, queries: Array) -> Floats:
        similarity = (self._weights[queries] @ self._transposed).toarray()
        similarity[np.arange(len(queries)), queries] = 0
        return similarity / self._largest

    def _edges_and_largest(self, queries: Array, workspace: Workspace) -> Floats:
        rows = self.rows(queries)
        return np.column_stack([np.take_along_axis(rows, self.neighbors[queries], axis=1), rows.max(axis=1)])

    def between_groups(self, means: Any) -> Floats:
        """The mean similarity of each two different groups. A row of `means` averages one group's points."""
        profiles = (means @ self._weights).toarray()
        return profiles @ profiles.T / self._largest

    def largest_excesses(self, other: "SharedNeighbors", scheduler: Scheduler) -> Floats:
        """The most that any two points are farther apart here than in `other`, and the reverse."""
        return _over_all_points(_Excesses(self, other), self._n, self._height, scheduler).max(axis=0)


@dataclass(frozen=True)
class _Excesses:
    first: SharedNeighbors
    second: SharedNeighbors

    def __call__(self, queries: Array, workspace: Workspace) -> Floats:
        excess = to_distance(self.first.rows(queries)) - to_distance(self.second.rows(queries))
        return np.array([[excess.max(), -excess.min()]])
