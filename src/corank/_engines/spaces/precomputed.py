"""Distances that the caller has computed."""

from corank._core.precomputed import DistanceMatrix
from corank._core.types import Array, Floats
from corank._engines.scheduling.workspace import Workspace
from corank._engines.spaces.base import Space


class PrecomputedSpace(Space):
    pair_cost = 2.0

    def __init__(self, matrix: DistanceMatrix) -> None:
        self._matrix, self.n = matrix, matrix.n

    def fill(self, queries: Array, out: Array, workspace: Workspace) -> None:
        self._matrix.read(queries, out)

    def between(self, queries: Array, points: Array) -> Floats:
        return self._matrix.between(queries, points)
