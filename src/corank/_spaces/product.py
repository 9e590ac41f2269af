"""Distances from one matrix product, with a bound on its rounding. docs/architecture.md derives the bound."""

import math
from typing import Any

import numpy as np

from corank._scheduling.workspace import Workspace
from corank._spaces.base import UNIT_ROUNDOFF, Space, column_tiles
from corank._spaces.direct import pair_values
from corank._spaces.rows import Rescaled
from corank._types import Array, Floats, read_only

WIDE = 128  # from this many columns on, the product costs more than the ranking

_ROWS_FOR_THE_CENTER = 127
_VALUES_PER_CHUNK = 1 << 16
_PAIRS_PER_PRODUCT = 1 << 21
_MOST_TERMS_PER_PRODUCT = 1 << 32


class ProductSpace(Space):
    """|x - y|^2 as the product of [-2x, 1, |x|^2] and [y, |y|^2, 1]; half of that for unit rows."""

    def __init__(self, coordinates: Rescaled, dtype: Any, *, angular: bool) -> None:
        points = coordinates.values
        self.n, width = points.shape
        self.width, self.dtype = width, dtype
        self.pair_cost = 0.006 * np.dtype(dtype).itemsize * (width + 2)
        self.efficient_height = 1 if width <= 8 else 128 if width < WIDE else 256
        self._points, self._angular = read_only(points), angular

        roundoff = float(np.finfo(dtype).eps) / 2
        # Whole numbers multiply and add without rounding while every partial sum fits the mantissa.
        self.is_exact = coordinates.whole_numbers and 16 * width * coordinates.largest**2 * roundoff <= 1
        # Inexact float32 values are only compared within a row, so any unit that fits the type will do.
        shift = 0 if dtype == np.float64 or self.is_exact else 30 - math.frexp(coordinates.largest)[1]
        self._factors = _centered_factors(points, dtype, shift)
        if not self.is_exact:
            error = 1.01 * ((2 * width + 9) * roundoff + (3 * width + 8) * UNIT_ROUNDOFF)
            floor = (width + 2) * 8 * float(np.finfo(dtype).tiny)
            if angular:  # unit rows are not exactly of length 1, and their plain dot product rounds too
                floor += math.ldexp((4 * width + 16) * UNIT_ROUNDOFF, 2 * shift)
            self._error, self._floor = error, floor
            self.relative_gap = 4.2 * error

    def fill(self, queries: Array, out: Array, workspace: Workspace) -> None:
        self.fill_points(queries, range(self.n), out, workspace)

    def fill_points(self, queries: Array, points: range, out: Array, workspace: Workspace) -> None:
        own = self._factors.take(queries, axis=1).T
        own[:, :-2] *= -2
        own[:, -2:] = own[:, :-3:-1].copy()
        if self._angular:
            own *= 0.5
        width = min(_PAIRS_PER_PRODUCT // len(queries), _MOST_TERMS_PER_PRODUCT // own.size)
        for tile in column_tiles(points, max(64, width), workspace):
            np.matmul(own, self._factors[:, tile], out=out[:, tile])

    def absolute_gaps(self, queries: Array) -> Floats:
        if self.is_exact:
            return super().absolute_gaps(queries)
        squared_norms = self._factors[-2, queries].astype(np.float64)
        return (1.05 if self._angular else 2.1) * (3 * self._error * squared_norms + self._floor)

    def exact(self, queries: Array, points: Array) -> Floats:
        values = np.empty(len(points))
        pair_values(self._points, self._angular, queries, points, values)
        return values


def _centered_factors(points: Array, dtype: Any, shift: int) -> Array:
    n, width = points.shape
    # A median, so that outliers do not pull it, and one of the values, so that whole numbers stay whole.
    sample = points[:: max(1, n // _ROWS_FOR_THE_CENTER)]
    center = np.sort(sample, axis=0)[len(sample) // 2].astype(np.float64)
    factors = np.empty((width + 2, n), dtype)  # a column for each point, which BLAS packs fastest
    step = max(1, _VALUES_PER_CHUNK // width)
    for start in range(0, n, step):
        centered = points[start : start + step] - center
        if shift:
            centered *= 2.0**shift
        chunk = factors[:, start : start + step].T
        chunk[:, :-2] = centered
        chunk[:, -2] = np.einsum("ij,ij->i", centered, centered)
        chunk[:, -1] = 1
    return factors
