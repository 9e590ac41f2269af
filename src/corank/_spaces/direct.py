"""The plain float64 loop that defines every rank, for single pairs and vectorized across points."""

import numpy as np

from corank._jit import helper, kernel
from corank._scheduling.workspace import Workspace
from corank._spaces.base import Space, column_tiles
from corank._types import Array, Floats, read_only

_POINTS_IN_CACHE, _COLUMNS_IN_CACHE = 1024, 32
_TERMS_PER_CALL = 1 << 29


@helper
def _term(a: float, b: float, angular: bool) -> float:
    if angular:
        return np.float64(a) * np.float64(b)
    difference = np.float64(a) - np.float64(b)
    return difference * difference


@kernel
def pair_values(points: Array, angular: bool, first: Array, second: Array, out: Floats) -> None:
    """Four pairs at a time, because each sum alone waits on its own last addition."""
    last = len(out) - 1
    for i in range(0, len(out), 4):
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


@helper
def _add_two_columns(sums: Floats, columns: Floats, c: int, query: int, low: int, angular: bool) -> None:
    first, second = columns[c, low:], columns[c + 1, low:]
    a, b = columns[c, query], columns[c + 1, query]
    for j in range(len(sums)):
        sums[j] = (sums[j] if c else 0.0) + _term(a, first[j], angular) + _term(b, second[j], angular)


@helper
def _add_four_columns(sums: Floats, columns: Floats, c: int, query: int, low: int, angular: bool) -> None:
    first, second, third, fourth = columns[c, low:], columns[c + 1, low:], columns[c + 2, low:], columns[c + 3, low:]
    a, b, e, f = columns[c, query], columns[c + 1, query], columns[c + 2, query], columns[c + 3, query]
    for j in range(len(sums)):
        halfway = (sums[j] if c else 0.0) + _term(a, first[j], angular) + _term(b, second[j], angular)
        sums[j] = halfway + _term(e, third[j], angular) + _term(f, fourth[j], angular)


@kernel
def _fill_tile(columns: Floats, angular: bool, queries: Array, start: int, stop: int, out: Floats) -> None:
    """A patch of points and columns serves every query while it is in cache."""
    for low in range(start, stop, _POINTS_IN_CACHE):
        high = min(low + _POINTS_IN_CACHE, stop)
        for first_column in range(0, len(columns), _COLUMNS_IN_CACHE):
            last_column = min(first_column + _COLUMNS_IN_CACHE, len(columns))
            for row in range(len(queries)):
                sums = out[row, low:high]
                for c in range(first_column, last_column, 4):
                    if c + 4 <= last_column:
                        _add_four_columns(sums, columns, c, queries[row], low, angular)
                    else:
                        _add_two_columns(sums, columns, c, queries[row], low, angular)
                if angular and last_column == len(columns):
                    for j in range(len(sums)):
                        sums[j] = 1.0 - sums[j]


class DirectSpace(Space):
    """Exact rows. The fastest way for a few columns, and for input that is full of near-ties."""

    def __init__(self, points: Array, *, angular: bool) -> None:
        self.n, width = points.shape
        self.pair_cost = 0.12 * width
        self.efficient_height = 16 if width > 8 else 1
        self._angular = angular
        columns = np.zeros((width + width % 2, self.n))  # a column of zeros changes no sum
        for start in range(0, self.n, _POINTS_IN_CACHE):
            columns[:width, start : start + _POINTS_IN_CACHE] = points[start : start + _POINTS_IN_CACHE].T
        self._columns = read_only(columns)

    def fill(self, queries: Array, out: Array, workspace: Workspace) -> None:
        width = max(64, _TERMS_PER_CALL // (len(queries) * len(self._columns)))
        for tile in column_tiles(range(self.n), width, workspace):
            _fill_tile(self._columns, self._angular, queries, tile.start, tile.stop, out)
