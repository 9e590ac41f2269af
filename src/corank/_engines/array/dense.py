"""Euclidean, cosine and correlation distances of dense rows: a matrix product, and the plain loop behind it."""

import math
from typing import Any

import numpy as np

from corank._core import shim
from corank._core.types import Array, Floats
from corank._engines.scheduling.workspace import Workspace
from corank._engines.spaces.base import Distances, Space
from corank._engines.spaces.bound import MOST_COLUMNS_FOR_THE_PLAIN_LOOP, Bound, center_of, multiplies_exactly
from corank._engines.spaces.rows import prepared


class DenseSpace(Space):
    def __init__(self, points: Array, metric: str, xp: Any, device: Any) -> None:
        coordinates = prepared(points, metric)
        self.measure_in(metric, coordinates.exponent, points.shape[1])
        self.n, width = points.shape
        self.pair_cost, self.xp, self.device = 0.05 * width, xp, device
        self._columns = xp.asarray(np.ascontiguousarray(coordinates.values.T, np.float64), device=device)
        self._factors, self._bound = None, Bound()
        if width > MOST_COLUMNS_FOR_THE_PLAIN_LOOP:
            center = shim.like(xp, self._columns, center_of(coordinates.values, coordinates.whole_numbers))
            centered = self._columns - center[:, None]
            norms = xp.sum(centered * centered, axis=0, keepdims=True)
            self._factors = xp.concat([centered, norms, xp.ones_like(norms)])
            if not multiplies_exactly(coordinates, np.float64):
                self.is_exact, self._bound = False, Bound.of(width, np.float64, width + 2, angular=self.angular)
                self.relative_gap, self._norms = self._bound.relative_gap, shim.to_host(norms)[0]

    def absolute_gaps(self, queries: Array) -> Floats:
        return super().absolute_gaps(queries) if self.is_exact else self._bound.absolute_gaps(self._norms[queries])

    def distances(self, queries: Array, workspace: Workspace, owner: object = None) -> Distances:
        xp = self.xp
        own, everyone = shim.like(xp, self._columns, queries), xp.arange(self.n, device=self._columns.device)
        if self._factors is None:
            values = self._plain_loop(lambda column: (xp.take(column, own)[:, None], column))
        else:
            factors = xp.take(self._factors, own, axis=1)
            factors = xp.concat([-2 * factors[:-2, :], factors[-1:, :], factors[-2:-1, :]])
            values = (factors / 2 if self.angular else factors).T @ self._factors
        values[own[:, None] == everyone] = -math.inf
        return Distances(self, queries, values, self.absolute_gaps(queries))

    def exact(self, queries: Array, points: Array) -> Any:
        xp = self.xp
        first, second = (shim.like(xp, self._columns, rows) for rows in (queries, points))
        return self._plain_loop(lambda column: (xp.take(column, first), xp.take(column, second)))

    def _plain_loop(self, pairs_of: Any) -> Any:
        """What defines every rank: one term for each column, added in float64 from the first to the last."""
        total: Any = 0.0
        for column in range(self._columns.shape[0]):
            a, b = pairs_of(self._columns[column, :])
            total = total + (a * b if self.angular else (a - b) * (a - b))
        return 1 - total if self.angular else total
