"""The plain float64 loop that defines every rank, for single pairs and vectorized across points."""

import numpy as np

from corank._core.types import Array, Floats, read_only
from corank._engines.compiled.jit import kernel
from corank._engines.compiled.spaces import panels
from corank._engines.compiled.spaces.coordinates import NARROW, CoordinateSpace
from corank._engines.compiled.vectors import Code, Memory, Value, Variable, transposed, vector_of, vector_routine
from corank._engines.scheduling.workspace import Workspace, aligned_empty
from corank._engines.spaces.base import column_tiles

_TERMS_PER_CALL = 1 << 30


@vector_routine
def _sum_lanes(
    code: Code, points: Memory, width: Value, angular: Value, pairs: tuple[Memory, Memory], count: Value, out: Memory
) -> None:
    """A pair in each lane, because each sum alone waits on its own last addition. Missing pairs repeat the last."""
    lanes = out.lanes
    for start in code.loop(count, lanes):
        places = [(start + lane).minimum(count - 1) for lane in range(lanes)]
        rows = [[points.after(width * side.load(place)) for side in pairs] for place in places]
        upcoming = [points.after(width * pairs[1].load((place + lanes).minimum(count - 1))) for place in places]
        sums = Variable(code.constant(0, np.float64, lanes))
        for column, columns in code.sweep(width, lanes):
            terms = []
            for row, later in zip(rows, upcoming, strict=True):
                later.prefetch(column)
                a, b = (side.load(column, columns).astype(np.float64) for side in row)
                terms.append((angular > 0).where(a * b, (a - b) * (a - b)))
            for of_one_column in transposed(terms) if columns else [vector_of(terms)]:
                sums.value += of_one_column
        for lane, place in enumerate(places):
            out.store(place, sums.value.lane(lane))


@kernel
def _write_sums(points: Array, of_products: bool, first: Array, second: Array, out: Floats) -> None:
    _sum_lanes(points, points.shape[1], int(of_products), (first, second), len(out), out)


def pair_sums(points: Array, of_products: bool, first: Array, second: Array) -> Floats:
    """Of each pair's products, or else of its squared differences."""
    sums = np.empty(len(second))
    _write_sums(points, of_products, first, second, sums)
    return sums


def pair_values(points: Array, angular: bool, first: Array, second: Array) -> Floats:
    sums = pair_sums(points, angular, first, second)
    return 1 - sums if angular else sums


class DirectSpace(CoordinateSpace):
    """Exact rows. The fastest way for a few columns, and for input that is full of near-ties."""

    def __init__(self, points: Array, *, angular: bool) -> None:
        super().__init__(points, angular=angular)
        self.pair_cost, self.has_recipe = 0.05 * self.width, self.width <= NARROW
        self._term = panels.ONE_MINUS_PRODUCTS if angular else panels.SQUARED_DIFFERENCES
        self._panels = aligned_empty(panels.shape(self.n, self.width, np.float64), np.float64)
        panels.pack(self._points, np.zeros(self.width), 1.0, np.empty(0), self._panels)

    def recipe(self, queries: Array, workspace: Workspace) -> tuple[int, Array, Array]:
        return self._term, self._points[queries].astype(np.float64), read_only(self._panels)

    def fill_points(self, queries: Array, points: range, out: Array, workspace: Workspace) -> None:
        term, own, others = self.recipe(queries, workspace)
        for tile in column_tiles(points, max(64, _TERMS_PER_CALL // own.size), workspace):
            panels.sum_pairs(term, self.width, own, others, 0, tile.start, tile.stop, out)

    def exact(self, queries: Array, points: Array) -> Floats:
        return pair_values(self._points, self.angular, queries, points)
