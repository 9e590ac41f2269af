"""Dense points sorted into cells, with bounds on a query's distance to each. docs/architecture.md derives them.

All values are squared distances from the float32 product, in its unit. Each bound allows for that product's rounding.
"""

import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from corank._core.arrays import row_chunks
from corank._core.types import Array, Floats
from corank._engines.compiled.jit import borrowed, helper, kernel
from corank._engines.compiled.ranking.picks import SCANNED_AT_ONCE, those_up_to
from corank._engines.compiled.spaces.mirrored import transpose
from corank._engines.compiled.spaces.panels import TILE_ROWS, multiply_chosen
from corank._engines.compiled.spaces.product import ProductSpace
from corank._engines.compiled.vectors import write_range
from corank._engines.partition import Partition
from corank._engines.scheduling.scheduler import Scheduler
from corank._engines.scheduling.workspace import Workspace, aligned_empty
from corank._engines.spaces.base import Distances, Space

PANEL = 16  # points, in a cache line of float32
_CELLS_PER_TASK = 64
_ABOVE_ROUNDING = 1 + 2.0**-16


class Cells(NamedTuple):
    """Each cell is filled up to whole panels with NaN, which no comparison picks."""

    panels: Array
    points: Array  # at each place
    starts: Array  # of each cell, and the end
    sizes: Array
    centers: Array  # in panels
    # For the cells a and b: the least that any point of b is farther, in squares, from a's center than from its own.
    extents: Array
    inverse_spans: Array  # just under one over twice the distance between their centers
    radii: Array
    piece: int  # the columns in one sum
    relative_gap: np.float32


class Queries(NamedTuple):
    """A strip, with where each query stands in the cells: -1 for a new point."""

    factors: Array
    gaps: Array
    places: Array
    homes: Array  # the nearest center
    to_centers: Array  # by query and cell
    nearest: Array  # by cell and query: no point of the cell is nearer
    tile: Array  # room for a few rows against one cell


class CellSpace(Space):
    """It ranks under `max_k` alone, and keeps no rows. What is picked from it gets the plain loop's values."""

    has_recipe = True

    def __init__(self, whole: ProductSpace, partition: Partition, scheduler: Scheduler) -> None:
        self.whole = whole
        for name in ("n", "n_new", "dtype", "pair_cost", "squared", "exponent", "on_sphere", "angular", "rounding"):
            setattr(self, name, getattr(whole, name))
        self.cells = _packed(whole, partition)
        self.places = np.full(whole.n + max(0, whole.n_new - 1), -1, np.int64)
        self.places[partition.points] = np.arange(len(partition.points)) + (self.cells.starts - partition.starts)[
            :-1
        ].repeat(partition.sizes)
        self._row_length = int(max(np.diff(self.cells.starts).max(), self.cells.radii.size)) + SCANNED_AT_ONCE
        measure = partial(self._measure, partition)
        scheduler.run(measure, np.arange(len(partition.sizes)), _CELLS_PER_TASK, lambda *_: None, "Bounding cells")
        self.cells.extents[:] = self.cells.extents.T.copy()

    def exact(self, queries: Array, points: Array) -> Floats:
        return self.whole.exact(queries, points)

    def distances(self, queries: Array, workspace: Workspace, owner: object = None) -> Distances:
        return self.whole.distances(queries, workspace, owner)

    def order_of(self, queries: Array) -> Array:
        """Queries of one cell need nearly the same cells, so they should share a block."""
        if not self.n_new:
            return self.places[queries].argsort()
        workspace, chunks = Workspace(), row_chunks(len(queries), self.cells.radii.size)
        return np.concatenate([self.bounded(queries[chunk], workspace).homes for chunk in chunks]).argsort()

    def bounded(self, queries: Array, workspace: Workspace) -> Queries:
        """Valid until the next are asked for."""
        count, (factors, gaps) = self.cells.radii.size, self._factors_and_gaps(queries, workspace)
        to_centers, by_query = workspace.buffer("bounds", (2, len(queries), count), np.float32)
        nearest = workspace.buffer(
            "by cell", (count, -(-len(queries) // SCANNED_AT_ONCE) * SCANNED_AT_ONCE), np.float32
        )
        homes = np.empty(len(queries), np.int64)
        found = Queries(factors, gaps, self.places[queries], homes, to_centers, nearest, self._tile(workspace))
        _write_bounds(self.cells, found, by_query)
        transpose(by_query, 0, count, nearest)
        return found

    def _factors_and_gaps(self, queries: Array, workspace: Workspace) -> tuple[Array, Array]:
        return self.whole.factors_of_squares(queries, workspace), self.whole.gaps_of_squares(queries).astype(np.float32)

    def _tile(self, workspace: Workspace) -> Array:
        return workspace.buffer("tile of a cell", (TILE_ROWS, self._row_length), np.float32)

    def _measure(self, partition: Partition, numbers: Array, workspace: Workspace) -> None:
        for cell in numbers.tolist():
            members = partition.points[partition.starts[cell] : partition.starts[cell + 1]].astype(np.int64)
            for chunk in row_chunks(len(members), self.whole.width):
                workspace.stop_if_cancelled()
                _widen(self.cells, cell, *self._factors_and_gaps(members[chunk], workspace), self._tile(workspace))


def _packed(whole: ProductSpace, partition: Partition) -> Cells:
    """With extents and radii that hold no point yet."""
    sizes, terms, workspace = partition.sizes, whole.width + 2, Workspace()
    starts = np.append(0, (-(-sizes // PANEL) * PANEL).cumsum())
    is_point = np.arange(starts[-1]) < (starts[:-1] + sizes).repeat(np.diff(starts))
    points = np.zeros(starts[-1], np.int64)
    points[is_point] = partition.points
    panels = _spare_panels(starts[-1], terms)
    for chunk in row_chunks(starts[-1] // PANEL, PANEL * terms):
        places = slice(chunk.start * PANEL, chunk.stop * PANEL)
        factors = whole.factors(points[places], workspace)
        factors[~is_point[places]] = [0] * whole.width + [np.nan, 1]
        panels[chunk] = factors.reshape(-1, PANEL, terms).transpose(0, 2, 1)
    sums = np.add.reduceat(panels[: starts[-1] // PANEL], starts[:-1] // PANEL)[:, :-2].sum(axis=2)
    means = (sums / sizes[:, None]).astype(np.float32).astype(np.float64)

    count, width = len(sizes), -(-len(sizes) // PANEL) * PANEL
    norms, factors = np.einsum("ij,ij->i", means, means), np.full((width, terms), np.nan, np.float32)
    factors[:count] = np.column_stack([means, norms, np.ones(count)])
    centers = _spare_panels(width, terms)
    centers[: width // PANEL] = factors.reshape(-1, PANEL, terms).transpose(0, 2, 1)
    inverse_spans = np.zeros((width, width), np.float32)
    for chunk in row_chunks(count, count):
        squares = (norms[chunk, None] + norms) * (1 + terms * 2.0**-50) - 2 * means[chunk] @ means.T
        inverse_spans[chunk, :count] = 0.5 / (_ABOVE_ROUNDING * np.sqrt(squares + 1e-30))
    extents, radii = np.full((width, width), np.inf, np.float32), np.zeros(width, np.float32)
    rounding = whole.terms_per_sum, np.float32(whole.bound.relative_gap)
    return Cells(panels, points.astype(np.uint32), starts, sizes, centers, extents, inverse_spans, radii, *rounding)


def _spare_panels(points: int, terms: int) -> Array:
    """With one more, which a tile that is two panels wide may read."""
    panels = aligned_empty((points // PANEL + 1, terms, PANEL), np.float32)
    panels[-1] = 0
    return panels


@helper
def _multiply_by_centers(cells: Cells, factors: Array, first: int, rows: Array, tile: Array) -> None:
    for i in range(TILE_ROWS):
        rows[i] = min(first + i, len(factors) - 1)
    multiply_chosen(factors, rows, factors.shape[1], cells.piece, cells.centers, len(cells.radii), tile, tile.shape[1])


@kernel
def _widen(cells: Cells, cell: int, factors: Array, gaps: Array, tile: Array) -> None:
    """Make a cell's radius and its row of extents hold these of its points."""
    cells, factors, tile = borrowed((cells, factors, tile))
    rows, extents, one = np.empty(TILE_ROWS, np.int64), cells.extents[cell], np.float32(1)
    for first in range(0, len(factors), TILE_ROWS):
        _multiply_by_centers(cells, factors, first, rows, tile)
        for i in range(TILE_ROWS):
            squares, gap = tile[i], gaps[rows[i]]
            to_own = squares[cell] * (one + cells.relative_gap) + gap
            cells.radii[cell] = max(cells.radii[cell], math.sqrt(to_own) * _ABOVE_ROUNDING)
            for other in range(len(extents)):
                extent = (squares[other] * (one - cells.relative_gap) - gap) - to_own
                extents[other] = min(extents[other], extent) + np.float32(0)


@kernel
def _write_bounds(cells: Cells, queries: Queries, by_query: Array) -> None:
    cells, queries, by_query = borrowed((cells, queries, by_query))
    extremes = np.empty(2, np.float32)
    rows, one, zero = np.empty(TILE_ROWS, np.int64), np.float32(1), np.float32(0)
    for first in range(0, len(queries.factors), TILE_ROWS):
        _multiply_by_centers(cells, queries.factors, first, rows, queries.tile)
        for i in range(min(TILE_ROWS, len(queries.factors) - first)):
            squares, gap, home = queries.tile[i], queries.gaps[first + i], 0
            write_range(squares, len(cells.radii), extremes)
            least = extremes[0]
            for start in range(0, len(cells.radii), SCANNED_AT_ONCE):
                found = those_up_to(squares, start, least)
                if found:
                    home = start + trailing_zeros(found)
                    break
            queries.homes[first + i], to_home = home, least * (one + cells.relative_gap) + gap
            extents, inverse_spans, radii = cells.extents[home], cells.inverse_spans[home], cells.radii
            to_centers, nearest = queries.to_centers[first + i], by_query[first + i]
            for cell in range(len(radii)):
                to_center = squares[cell] * (one - cells.relative_gap) - gap
                along_the_line = (extents[cell] - (to_home - to_center)) * inverse_spans[cell]
                to_the_ball = np.sqrt(_larger(to_center, zero)) - radii[cell]
                bound = _larger(_larger(along_the_line, to_the_ball), zero)
                to_centers[cell], nearest[cell] = squares[cell], bound * bound


@helper
def _larger(a: Any, b: Any) -> Any:
    """Unlike `max`, it is one instruction."""
    return a if a > b else b


@helper
def farthest(cells: Cells, queries: Queries, row: np.uint64, cell: int) -> float:
    """No point of the cell is farther than this."""
    to_center = queries.to_centers[row, cell] * (1.0 + cells.relative_gap) + queries.gaps[row]
    return (math.sqrt(to_center) + cells.radii[cell]) ** 2


@helper
def multiply_by_cell(cells: Cells, queries: Queries, cell: int, rows: Array, count: int) -> int:
    """Fill the tile for the first few of `count` rows, and give how many. A query's own value is NaN."""
    start, stop, factors, tile = cells.starts[cell], cells.starts[cell + 1], queries.factors, queries.tile
    for i in range(count, TILE_ROWS):
        rows[i] = rows[0]
    panels = cells.panels[start // PANEL]
    multiply_chosen(factors, rows, factors.shape[1], cells.piece, panels, stop - start, tile, tile.shape[1])
    for i in range(min(count, TILE_ROWS)):
        if start <= queries.places[rows[i]] < stop:
            tile[i, queries.places[rows[i]] - start] = np.nan
    return min(count, TILE_ROWS)
