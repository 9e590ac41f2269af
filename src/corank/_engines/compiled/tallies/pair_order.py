"""Count pairs by their bins of distance. A length's cell narrows the search for its bin to a step or two."""

import math

import numpy as np

from corank._core.types import Array, Floats
from corank._engines.compiled.jit import helper, kernel
from corank._measures.pair_order import CELLS_PER_ROOT, N_CELLS, cells_of

# The edges, and for each cell how many of them lie in earlier cells.
Bins = tuple[Floats, Array]


def indexed(edges: Floats) -> Bins:
    return edges, np.cumsum(np.bincount(cells_of(np, edges) + 1, minlength=N_CELLS + 1), dtype=np.uint32)


@helper
def _write_cells(lengths: Floats, cells: Array) -> None:
    for j in range(len(lengths)):
        cells[j] = np.uint32(min(math.sqrt(lengths[j]) * CELLS_PER_ROOT, N_CELLS - 1.0))


@kernel
def write_bins(lengths: Floats, bins: Bins, out: Array) -> None:
    edges, before = bins
    for row in range(len(lengths)):
        _write_cells(lengths[row], out[row])
        for j in range(lengths.shape[1]):
            cell = np.uint32(out[row, j])
            low, high = np.int64(before[cell]), np.int64(before[cell + 1])
            while low < high:
                middle = (low + high) >> 1
                low, high = (middle + 1, high) if edges[np.uint64(middle)] < lengths[row, j] else (low, middle)
            out[row, j] = low


@kernel
def add_pair_counts(rows: Array, columns: Array, counts: Array) -> None:
    for row in range(len(rows)):
        for j in range(rows.shape[1]):
            counts[np.uint32(rows[row, j]), np.uint32(columns[row, j])] += 1


@kernel
def add_fit_sums(data: Floats, bins: Array, embedding: Floats, per_unit: float, sums: Array, squares: Floats) -> None:
    cells = np.empty(data.shape[1], np.uint32)
    for row in range(len(data)):
        _write_cells(data[row], cells)
        total = 0.0
        for j in range(len(cells)):
            place, steps = cells[j] + np.uint32(bins[row, j]), np.rint(embedding[row, j] * per_unit)
            sums[place, 0] += 1
            sums[place, 1] += np.int64(steps)
            total += steps * steps
        squares[row] = total
