"""The plain float64 loop that defines every rank, for single pairs and vectorized across points."""

import numpy as np

from corank._jit import helper, kernel
from corank._scheduling.workspace import Workspace
from corank._spaces import panels
from corank._spaces.base import CoordinateSpace, column_tiles
from corank._types import Array, Floats, read_only
from corank._vectors import CACHE_LINE, Code, Memory, Value, aligned_empty, vector_routine

_TERMS_PER_CALL = 1 << 30


@helper
def _term(a: float, b: float, angular: bool) -> float:
    if angular:
        return np.float64(a) * np.float64(b)
    difference = np.float64(a) - np.float64(b)
    return difference * difference


@vector_routine
def _prefetch(code: Code, row: Memory, width: Value) -> None:
    for column in code.loop(width, CACHE_LINE // row.dtype.itemsize):
        row.prefetch(column)


@kernel
def pair_values(points: Array, angular: bool, first: Array, second: Array, out: Floats) -> None:
    """Four pairs at a time, because each sum alone waits on its own last addition."""
    last = len(out) - 1
    for i in range(0, len(out), 4):
        for ahead in range(i + 4, min(i + 8, len(out))):
            _prefetch(points[second[ahead]], min(points.shape[1], 128))
        j, k, m = min(i + 1, last), min(i + 2, last), min(i + 3, last)
        a, b, c, d = np.uint64(first[i]), np.uint64(first[j]), np.uint64(first[k]), np.uint64(first[m])
        w, x, y, z = np.uint64(second[i]), np.uint64(second[j]), np.uint64(second[k]), np.uint64(second[m])
        sum_i = sum_j = sum_k = sum_m = 0.0
        for column in range(points.shape[1]):
            sum_i += _term(points[a, column], points[w, column], angular)
            sum_j += _term(points[b, column], points[x, column], angular)
            sum_k += _term(points[c, column], points[y, column], angular)
            sum_m += _term(points[d, column], points[z, column], angular)
        out[i], out[j], out[k], out[m] = sum_i, sum_j, sum_k, sum_m
    if angular:
        for i in range(len(out)):
            out[i] = 1.0 - out[i]


class DirectSpace(CoordinateSpace):
    """Exact rows. The fastest way for a few columns, and for input that is full of near-ties."""

    def __init__(self, points: Array, *, angular: bool) -> None:
        super().__init__(*points.shape)
        self.pair_cost = 0.05 * self.width
        self.term = panels.ONE_MINUS_PRODUCTS if angular else panels.SQUARED_DIFFERENCES
        self._points, self._angular = read_only(points), angular
        self._panels = aligned_empty(panels.shape(self.n, self.width, np.float64), np.float64)
        panels.pack(self._points, self._panels)

    @property
    def panels(self) -> Array:
        return read_only(self._panels)

    def coordinates(self, queries: Array) -> Floats:
        return self._points[queries].astype(np.float64)

    def fill_points(self, queries: Array, points: range, out: Array, workspace: Workspace) -> None:
        own = self.coordinates(queries)
        for tile in column_tiles(points, max(64, _TERMS_PER_CALL // own.size), workspace):
            panels.sum_pairs(self.term, self.width, own, self.panels, 0, tile.start, tile.stop, out)

    def exact(self, queries: Array, points: Array) -> Floats:
        values = np.empty(len(points))
        pair_values(self._points, self._angular, queries, points, values)
        return values
