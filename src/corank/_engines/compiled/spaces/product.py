"""Distances from one matrix product, in float32 or float64."""

import math
from typing import Any

import numpy as np

from corank._core.types import Array, Floats, read_only
from corank._engines.compiled.jit import kernel, summing_kernel
from corank._engines.compiled.spaces import panels
from corank._engines.compiled.spaces.coordinates import NARROW, CoordinateSpace
from corank._engines.compiled.spaces.direct import pair_sums, pair_values
from corank._engines.compiled.vectors import VECTOR_BYTES
from corank._engines.scheduling.workspace import Workspace, aligned_empty
from corank._engines.spaces.base import column_tiles
from corank._engines.spaces.bound import Bound, center_of, multiplies_exactly
from corank._engines.spaces.rows import Rescaled

# Our own product was measured against BLAS only with AVX2 and AVX-512, so other processors keep theirs.
_USES_BLAS = VECTOR_BYTES < 32

_MOST_BYTES_HELD = 256 << 20  # past this, factors are made afresh for each block rather than doubling the memory
_VALUES_IN_CACHE = 1 << 16
_TERMS_PER_FLOAT32_SUM = 256
_PAIRS_PER_PRODUCT = 1 << 21
_MOST_TERMS_PER_PRODUCT = 1 << 32


class ProductSpace(CoordinateSpace):
    """|x - y|^2 as the product of [-2x, 1, |x|^2] and [y, |y|^2, 1]; half of that for unit rows."""

    def __init__(self, coordinates: Rescaled, dtype: Any, *, angular: bool) -> None:
        points = coordinates.values
        super().__init__(points, angular=angular)
        width, self.dtype, self._uses_blas = self.width, dtype, _USES_BLAS
        self.pair_cost = 0.004 * np.dtype(dtype).itemsize * (width + 2)

        self.is_exact = multiplies_exactly(coordinates, dtype)
        # Inexact float32 values are only compared within a row, so any unit that fits the type will do.
        shift = 0 if dtype == np.float64 or self.is_exact else 30 - math.frexp(coordinates.largest)[1]
        self._unit = 2.0**shift
        # Rounding grows with the length of a sum, so in float32 wide rows are multiplied in pieces.
        pieces = 1 if dtype == np.float64 or self.is_exact else math.ceil((width + 2) / _TERMS_PER_FLOAT32_SUM)
        self.terms_per_sum = math.ceil((width + 2) / pieces)
        self._center = self._center_of(coordinates)
        self._squared_norms = np.zeros(self.n)
        is_held = self.n * width * np.dtype(dtype).itemsize <= _MOST_BYTES_HELD
        self._held = self._find_norms_and_factors(is_held)
        self.has_recipe = width <= NARROW and is_held and not self._uses_blas
        longest_sum = min(width + 2, self.terms_per_sum) + (width + 1) // self.terms_per_sum
        self.bound = Bound.of(width, dtype, longest_sum, angular=angular, shift=shift)
        self.relative_gap = 0.0 if self.is_exact else self.bound.relative_gap

    def _center_of(self, coordinates: Rescaled) -> Floats:
        return center_of(coordinates.values, coordinates.whole_numbers)

    def recipe(self, queries: Array, workspace: Workspace) -> tuple[int, Array, Array]:
        assert self._held is not None
        return panels.FUSED_PRODUCTS, self._own_factors(queries, workspace), self._held

    def fill_points(self, queries: Array, points: range, out: Array, workspace: Workspace) -> None:
        own = self._own_factors(queries, workspace)
        width = min(_PAIRS_PER_PRODUCT // len(queries), _MOST_TERMS_PER_PRODUCT // own.size)
        if self._held is None:
            width = min(width, self._points_in_cache)
        multiply = self._multiply_in_blas if self._uses_blas else self._multiply_in_panels
        for tile in column_tiles(points, max(64, width), workspace):
            multiply(own, tile, out, workspace)

    def _multiply_in_panels(self, own: Array, tile: slice, out: Array, workspace: Workspace) -> None:
        others, origin = self._held, 0
        if others is None:
            others = workspace.buffer(
                "panels", panels.shape(tile.stop - tile.start, own.shape[1], self.dtype), self.dtype
            )
            self._pack(tile, others)
            origin = tile.start
        step = self.terms_per_sum
        panels.sum_pairs(panels.FUSED_PRODUCTS, step, own, read_only(others), origin, tile.start, tile.stop, out)

    def _multiply_in_blas(self, own: Array, tile: slice, out: Array, workspace: Workspace) -> None:
        held, step, total = self._held, self.terms_per_sum, out[:, tile]
        others = self.factors(np.arange(tile.start, tile.stop), workspace).T if held is None else held[:, tile]
        np.matmul(own[:, :step], others[:step], out=total)
        for first in range(step, len(others), step):
            piece = workspace.buffer("piece", total.shape, self.dtype)
            total += np.matmul(own[:, first : first + step], others[first : first + step], out=piece)

    def absolute_gaps(self, queries: Array) -> Floats:
        if self.is_exact:
            return super().absolute_gaps(queries)
        return self.bound.absolute_gaps(self._squared_norms[queries])

    def exact(self, queries: Array, points: Array) -> Floats:
        return pair_values(self._points, self.angular, queries, points)

    @property
    def _points_in_cache(self) -> int:
        return 64 * max(4 if self._uses_blas else 1, _VALUES_IN_CACHE // (64 * self.width))  # whole panels

    def factors(self, chosen: Array, workspace: Workspace) -> Array:
        factors = workspace.buffer("factors", (len(chosen), self.width + 2), self.dtype)
        _write_factors(self._points, self._squared_norms, chosen, self._center, self._unit, factors)
        return factors

    def factors_of_squares(self, queries: Array, workspace: Workspace) -> Array:
        """The queries' side of a product that gives squared distances, even of unit rows."""
        own = self.factors(queries, workspace).copy()
        own[:, :-2] *= -2
        own[:, -2:] = own[:, :-3:-1].copy()
        return own

    def gaps_of_squares(self, queries: Array) -> Floats:
        """They also hold against points that are not whole numbers."""
        return self.bound.absolute_gaps(self._squared_norms[queries]) * (1 + self.angular)

    def as_squares(self, exact: Floats) -> Floats:
        """The plain loop's values, in the unit of that product."""
        return exact * self._unit * (self._unit * (1 + self.angular))

    def _own_factors(self, queries: Array, workspace: Workspace) -> Array:
        own = self.factors_of_squares(queries, workspace)
        return own * 0.5 if self.angular else own

    def _pack(self, tile: slice, out: Array) -> None:
        panels.pack(self._points[tile], self._center, self._unit, self._squared_norms[tile], out)

    def _find_norms_and_factors(self, is_held: bool) -> Array | None:
        """The factors are held in panels, or with a column for each point, which BLAS packs fastest."""
        terms, workspace = self.width + 2, Workspace()
        shape = (terms, self.n) if self._uses_blas else panels.shape(self.n, terms, self.dtype)
        held = aligned_empty(shape, self.dtype) if is_held else None
        for tile in column_tiles(range(self.n), self._points_in_cache, workspace):
            factors = self.factors(np.arange(tile.start, tile.stop), workspace)
            _write_norms(factors, self._squared_norms[tile])
            if held is not None and self._uses_blas:
                held[:, tile] = factors.T
            elif held is not None:
                self._pack(tile, held[tile.start // shape[-1] :])
        return held


class DotSpace(ProductSpace):
    """The negated inner product, as that of [-x, 0, 0] and [y, |y|^2, 1]."""

    def __init__(self, coordinates: Rescaled, dtype: Any) -> None:
        super().__init__(coordinates, dtype, angular=False)
        self.relative_gap, self.has_recipe, self._largest_norm = 0.0, False, float(self._squared_norms.max())

    def _center_of(self, coordinates: Rescaled) -> Floats:
        return np.zeros(self.width)

    def _own_factors(self, queries: Array, workspace: Workspace) -> Array:
        own = -self.factors(queries, workspace)
        own[:, -2:] = 0
        return own

    def absolute_gaps(self, queries: Array) -> Floats:
        if self.is_exact:
            return super().absolute_gaps(queries)
        return self.bound.gaps_of_products(self._squared_norms[queries], self._largest_norm)

    def exact(self, queries: Array, points: Array) -> Floats:
        return -pair_sums(self._points, True, queries, points)


@kernel
def _write_factors(
    points: Array, squared_norms: Floats, chosen: Array, center: Floats, unit: float, out: Array
) -> None:
    for i in range(len(chosen)):
        point = points[chosen[i]]
        for column in range(len(center)):
            out[i, column] = (point[column] - center[column]) * unit
        out[i, -2], out[i, -1] = squared_norms[chosen[i]], 1


@summing_kernel
def _write_norms(factors: Array, squared_norms: Floats) -> None:
    """The error bound holds for any order of addition."""
    for i in range(len(factors)):
        total = 0.0
        for column in range(factors.shape[1] - 2):
            total += np.float64(factors[i, column]) ** 2
        squared_norms[i] = factors[i, -2] = total
