"""Distances of dense rows under the tuned metrics, where those live: a matrix product, and the plain loop behind it."""

import math
from typing import Any

import numpy as np

from corank._core import shim
from corank._core.arrays import row_chunks
from corank._core.types import Array, Floats
from corank._engines.scheduling.workspace import Workspace
from corank._engines.spaces.base import Distances, Space
from corank._engines.spaces.bound import MOST_COLUMNS_FOR_THE_PLAIN_LOOP, Bound, center_of, multiplies_exactly
from corank._engines.spaces.rows import prepared


class DenseSpace(Space):
    """All in float64, which no GPU rounds more coarsely than it is asked to."""

    def __init__(self, points: Any, metric: str) -> None:
        self.xp, self.device = xp, _ = shim.namespace(points), points.device
        coordinates = prepared(points, metric)
        self.measure_in(metric, coordinates.exponent, points.shape[1])
        self.n, width = points.shape
        self.pair_cost, self._is_dot = 0.05 * width, metric == "dot"
        self._points, self._factors, self._bound = coordinates.values, None, Bound()
        # On a GPU, one product moves fewer bytes than the plain loop over even two columns.
        if width > MOST_COLUMNS_FOR_THE_PLAIN_LOOP or xp is not np:
            center = np.zeros(width) if self._is_dot else center_of(self._points, coordinates.whole_numbers)
            centered = self._points - shim.like(xp, points, center)
            norms = xp.sum(centered * centered, axis=1, keepdims=True)
            self._factors = centered if self._is_dot else xp.concat([centered, norms, xp.ones_like(norms)], axis=1)
            if not multiplies_exactly(coordinates, np.float64):
                self.is_exact, self._bound = False, Bound.of(width, np.float64, width + 2, angular=self.angular)
                self.relative_gap = 0.0 if self._is_dot else self._bound.relative_gap
                self._norms = shim.to_host(norms)[:, 0]
                self._largest_norm = float(self._norms.max())

    def absolute_gaps(self, queries: Array) -> Floats:
        if self.is_exact:
            return super().absolute_gaps(queries)
        if self._is_dot:
            return self._bound.gaps_of_products(self._norms[queries], self._largest_norm)
        return self._bound.absolute_gaps(self._norms[queries])

    def distances(self, queries: Array, workspace: Workspace, owner: object = None) -> Distances:
        xp, own = self.xp, shim.like(self.xp, self._points, queries)
        if self._factors is None:
            values = self._plain_loop(self._rows(own), self._points[: self.n].astype(np.float64))
        else:
            values = self._own_factors(xp.take(self._factors, own, axis=0)) @ self._factors[: self.n, :].T
        shim.put_in_each_row(xp, values, shim.like(xp, values, self.own_columns(queries)), -math.inf)
        return Distances(self, queries, values, self.absolute_gaps(queries))

    def _own_factors(self, factors: Any) -> Any:
        if self._is_dot:
            return -factors
        factors = self.xp.concat([-2 * factors[:, :-2], factors[:, -1:], factors[:, -2:-1]], axis=1)
        return factors * 0.5 if self.angular else factors

    def exact(self, queries: Any, points: Any) -> Any:
        """What defines every rank: one term for each column, added in float64 from the first to the last."""
        xp = self.xp
        first, second = (shim.like(xp, self._points, rows) for rows in (queries, points))
        sums = [
            shim.sum_in_order(xp, self._terms(self._rows(first[pairs]), self._rows(second[pairs])))
            for pairs in row_chunks(first.shape[0], self._points.shape[1], xp=xp)
        ]
        return self._value(xp.concat(sums))

    def between(self, queries: Array, points: Array) -> Floats:
        if self.xp is not np or len(queries) * len(points) < 16 * self._points.shape[1]:
            return super().between(queries, points)
        return self._plain_loop(self._rows(queries), np.asfortranarray(self._rows(points)))

    def _plain_loop(self, ours: Any, theirs: Any) -> Any:
        return self._value(
            sum(self._terms(ours[:, column, None], theirs[:, column]) for column in range(ours.shape[1]))
        )

    def _rows(self, chosen: Any) -> Any:
        return self.xp.astype(self.xp.take(self._points, chosen, axis=0), self.xp.float64, copy=False)

    def _terms(self, a: Any, b: Any) -> Any:
        return a * b if self.angular or self._is_dot else (a - b) * (a - b)

    def _value(self, total: Any) -> Any:
        return -total if self._is_dot else 1 - total if self.angular else total
