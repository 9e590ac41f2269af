"""Distances that the caller has computed, read a few rows at a time."""

import math

import numpy as np

from corank._scheduling.workspace import Workspace
from corank._spaces.base import Space
from corank._types import Array


class PrecomputedSpace(Space):
    """A square or condensed matrix, of which `chosen` picks and orders the points."""

    pair_cost = 2.0

    def __init__(self, matrix: Array, chosen: Array | None = None) -> None:
        self.matrix, self.chosen = matrix, chosen
        self._stored = len(matrix) if matrix.ndim == 2 else (1 + math.isqrt(1 + 8 * len(matrix))) // 2
        self.n = self._stored if chosen is None else len(chosen)

    def take(self, rows: Array) -> "PrecomputedSpace":
        return PrecomputedSpace(self.matrix, rows if self.chosen is None else self.chosen[rows])

    def fill(self, queries: Array, out: Array, workspace: Workspace) -> None:
        for row, query in zip(out, queries, strict=True):
            if self.chosen is None:
                row[:] = self._stored_row(int(query))
            else:
                row[:] = self._stored_row(int(self.chosen[query]))[self.chosen]

    def _stored_row(self, point: int) -> Array:
        if self.matrix.ndim == 2:
            return self.matrix[point]
        earlier = np.arange(point + 1)
        starts = earlier * (2 * self._stored - earlier - 1) // 2
        before = self.matrix[(starts + point - earlier - 1)[:-1]]
        return np.concatenate([before, [0], self.matrix[starts[-1] :][: self._stored - point - 1]])
