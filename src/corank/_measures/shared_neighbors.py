"""Similarity by shared nearest neighbors, held as n by k weights and never as n by n."""

from functools import partial
from typing import Any

import numpy as np

from corank._core.types import Array, Floats
from corank._measures.measure import Spaces

_PAIRS_PER_BLOCK = 1 << 18
_SIMILARITY_OFFSET = 0.1


def to_distance(similarity: Floats) -> Floats:
    return 1 / (similarity + _SIMILARITY_OFFSET)


def shared_weights(chosen: Any, chosen_by: Any, queries: Array) -> Floats:
    """Some rows of the product of a CSR matrix of weights and its transpose."""
    return (chosen[queries] @ chosen_by).toarray()


def _over_all_points(function: Any, spaces: Spaces) -> Array:
    return spaces.over_all_points(function, max(1, _PAIRS_PER_BLOCK // spaces.n), "Shared neighbors")


class SharedNeighbors:
    def __init__(self, neighbors: Array, spaces: Spaces) -> None:
        from scipy.sparse import csr_array

        self.neighbors, (n, k) = neighbors, neighbors.shape
        self._n, self._weights = n, np.arange(k + 1.0, 1, -1)
        starts = np.arange(0, n * k + 1, k, dtype=np.result_type(neighbors, np.min_scalar_type(-n * k - 1)))
        chosen = csr_array((np.tile(self._weights, n), neighbors.flatten(), starts), (n, n))
        self._products = partial(spaces.fastest(shared_weights), chosen, chosen.T.tocsr().astype(np.float32))
        self._largest = 1.0
        survey = _over_all_points(self._edges_and_largest, spaces)
        self._largest = float(survey[:, -1].max()) or 1.0
        self.edge_similarity = survey[:, :-1] / self._largest

    def _rows(self, queries: Array) -> Floats:
        """What each query shares with every point, before it is divided by the largest."""
        rows = self._products(queries)
        rows[np.arange(len(queries)), queries] = 0
        return rows

    def _edges_and_largest(self, queries: Array) -> Floats:
        rows = self._rows(queries)
        return np.column_stack([np.take_along_axis(rows, self.neighbors[queries], axis=1), rows.max(axis=1)])

    def between_groups(self, members: Array, groups: Array) -> Floats:
        """The mean similarity of each two different groups, from the mean weight row of each."""
        sizes = np.bincount(groups)
        cells = groups[:, None] * self._n + self.neighbors[members]
        profiles = np.bincount(cells.ravel(), np.tile(self._weights, len(members)), len(sizes) * self._n).reshape(
            len(sizes), -1
        )
        return profiles @ profiles.T / (np.outer(sizes, sizes) * self._largest)

    def largest_excesses(self, other: "SharedNeighbors", spaces: Spaces) -> Floats:
        """The most that any two points are farther apart here than in `other`, and the reverse."""
        return _over_all_points(partial(self._excesses, other), spaces).max(axis=0)

    def _distances(self, queries: Array) -> Floats:
        rows = self._rows(queries)
        rows /= self._largest
        rows += _SIMILARITY_OFFSET
        return np.reciprocal(rows, out=rows)

    def _excesses(self, other: "SharedNeighbors", queries: Array) -> Floats:
        excess = self._distances(queries)
        excess -= other._distances(queries)
        return np.array([[excess.max(), -excess.min()]])
