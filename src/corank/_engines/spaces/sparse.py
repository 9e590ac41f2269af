"""Distances of sparse rows under the tuned metrics, equal to those of their dense form."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array, hstack

from corank._core.arrays import row_chunks
from corank._core.types import Array, Floats
from corank._core.unit_rows import unit_entries, unit_rows
from corank._engines.scheduling.workspace import Workspace
from corank._engines.spaces.base import UNIT_ROUNDOFF, Space
from corank._engines.spaces.rows import rescale, without_empty_columns

# Where each row (or column) starts, the other index of each entry, and its value.
Compressed = tuple[Array, Array, Floats]

_DENSE_VALUES_AT_ONCE = 1 << 20


def _entries(matrix: Compressed, chosen: Array) -> tuple[Array, Array, Floats]:
    """Of some rows (or columns), in order: each entry's place in `chosen`, its other index and its value."""
    starts, others, values = matrix
    counts = starts[chosen + 1] - starts[chosen]
    entries = np.arange(counts.sum()) + (starts[chosen] - (counts.cumsum() - counts)).repeat(counts)
    return np.arange(len(chosen)).repeat(counts), others[entries], values[entries]


class Sums:
    """The sums that sparse spaces need. `bincount` and `cumsum` add in order, so these are the plain loop's."""

    def rows(
        self, rows: Compressed, columns: Compressed, squares: Floats, weight: float, queries: Array, out: Floats
    ) -> None:
        for query, row in zip(queries, out, strict=True):
            _, own_columns, own = _entries(rows, np.array([query]))
            places, points, values = _entries(columns, own_columns.astype(np.int64))
            row[:] = (squares[query] + squares[: len(row)]) - weight * np.bincount(
                points, own[places] * values, len(row)
            )

    def squared_differences(self, rows: Compressed, width: int, first: Array, second: Array) -> Floats:
        out = np.empty(len(first))
        for pairs in row_chunks(len(first), 1 + len(rows[2]) // (len(rows[0]) - 1)):
            (a, a_columns, a_values), (b, b_columns, b_values) = (
                _entries(rows, first[pairs]),
                _entries(rows, second[pairs]),
            )
            cells, places = np.unique(
                np.concatenate([a * width + a_columns, b * width + b_columns]), return_inverse=True
            )
            differences = np.bincount(places, np.concatenate([a_values, -b_values]))
            out[pairs] = np.bincount(cells // width, differences * differences, len(out[pairs]))
        return out

    def filled_products(self, rows: Compressed, width: int, blanks: Floats, first: Array, second: Array) -> Floats:
        """Dot products of rows whose unstored entries are `blanks[row]`."""

        def dense(chosen: Array) -> Floats:
            filled, (places, columns, values) = blanks[chosen, None].repeat(width, axis=1), _entries(rows, chosen)
            filled[places, columns] = values
            return filled

        chunks = row_chunks(len(first), width)
        return np.concatenate(
            [(dense(first[pairs]) * dense(second[pairs])).cumsum(axis=1)[:, -1].copy() for pairs in chunks]
        )


def _compressed(matrix: Any) -> Compressed:
    return matrix.indptr.astype(np.int64), matrix.indices.astype(np.uint32), matrix.data


class _SparseSpace(Space):
    """A value is squares[x] + squares[y] - weight * (x . y)."""

    def __init__(self, matrix: Any, values: Floats, squares: Floats, weight: float, sums: Sums) -> None:
        matrix = type(matrix)((values, matrix.indices, matrix.indptr), shape=matrix.shape)
        (self.n, self._width), self._sums = matrix.shape, sums
        self._rows, self._columns = _compressed(matrix), _compressed(matrix.tocsc())
        self._squares, self._weight = squares, weight
        self.pair_cost = 1 + float(np.square(np.diff(self._columns[0]) / self.n).sum())

    def keep_candidates(self, n: int) -> None:
        super().keep_candidates(n)
        starts, points, values = self._columns
        is_kept = points < n
        self._columns = np.append(0, is_kept.cumsum())[starts], points[is_kept], values[is_kept]

    def fill(self, queries: Array, out: Array, workspace: Workspace) -> None:
        self._sums.rows(self._rows, self._columns, self._squares, self._weight, queries, out)


class SparseCosine(_SparseSpace):
    def __init__(self, matrix: Any, sums: Sums) -> None:
        self._unit = csr_array((unit_entries(matrix.data, matrix.indptr), matrix.indices, matrix.indptr), matrix.shape)
        super().__init__(matrix, self._unit.data, np.full(matrix.shape[0], 0.5), 1.0, sums)
        self.measure_in("cosine", 0, self._width)

    def exact(self, queries: Array, points: Array) -> Floats:
        matrix, out = self._unit, np.empty(len(points))
        for pairs in row_chunks(len(points), 1 + matrix.nnz // self.n):
            products = matrix[queries[pairs]].multiply(matrix[points[pairs]]).tocoo()
            out[pairs] = 1 - np.bincount(products.coords[0], products.data, products.shape[0])
        return out


class SparseDot(_SparseSpace):
    def __init__(self, matrix: Any, sums: Sums) -> None:
        super().__init__(matrix, rescale(matrix.data).values, np.zeros(matrix.shape[0]), 1.0, sums)

    def between(self, queries: Array, points: Array) -> Floats:
        return self.distances(queries, Workspace()).values[:, points]


class SparseEuclidean(_SparseSpace):
    def __init__(self, matrix: Any, metric: str, sums: Sums) -> None:
        scaled = rescale(matrix.data)
        counts = np.diff(matrix.indptr)
        squares = np.bincount(np.repeat(np.arange(len(counts)), counts), scaled.values**2, len(counts))
        super().__init__(matrix, scaled.values, squares.astype(np.float64), 2.0, sums)
        self.measure_in(metric, scaled.exponent, self._width)
        self.is_exact = scaled.whole_numbers and 4 * squares.max() * UNIT_ROUNDOFF <= 1
        self._error = 0.0 if self.is_exact else (8 * int(counts.max()) + 16) * UNIT_ROUNDOFF
        self.relative_gap = 4.2 * self._error

    def absolute_gaps(self, queries: Array) -> Floats:
        return 6.3 * self._error * self._squares[queries]

    def exact(self, queries: Array, points: Array) -> Floats:
        return self._sums.squared_differences(self._rows, self._width, queries, points)


class SparseCorrelation(_SparseSpace):
    """A centered unit row is a sparse row plus one constant, the value that its zeros take."""

    is_exact = False

    def __init__(self, matrix: Any, empty_columns: int, sums: Sums) -> None:
        if empty_columns:  # one last column stands for all that were taken out
            matrix = hstack([matrix, np.ones((matrix.shape[0], 1))], "csr")
        n, self._width = matrix.shape
        stored, self._blanks = np.empty(matrix.nnz), np.zeros(n)
        step = max(1, _DENSE_VALUES_AT_ONCE // self._width)
        for start in range(0, n, step):
            chunk = matrix[start : start + step]
            dense = chunk.toarray()
            unit = _unit_rows_with(empty_columns, dense) if empty_columns else unit_rows(dense, centered=True)
            stored[matrix.indptr[start] :][: chunk.nnz] = unit[dense != 0]
            rows = np.flatnonzero(np.diff(chunk.indptr) < self._width)
            self._blanks[start + rows] = unit[rows, (dense == 0).argmax(axis=1)[rows]]
        owners = np.repeat(np.arange(n), np.diff(matrix.indptr))
        above_blank = stored - self._blanks[owners]
        super().__init__(matrix, above_blank, np.full(n, 0.5), 1.0, sums)
        self.measure_in("correlation", 0, self._width)
        self._unit_rows = (*self._rows[:2], stored)
        self._totals = np.bincount(owners, above_blank, n)
        # Both parts of a row may be much longer than their sum, and the error grows with them.
        self._parts = 1 + 2 * np.abs(self._blanks) * np.sqrt(self._width)

    def fill(self, queries: Array, out: Array, workspace: Workspace) -> None:
        super().fill(queries, out, workspace)
        totals, blanks = self._totals[: self.n], self._blanks[: self.n]
        for row, query in zip(out, queries, strict=True):
            blank = self._blanks[query]
            row -= blank * totals + (self._totals[query] + self._width * blank) * blanks

    def absolute_gaps(self, queries: Array) -> Floats:
        return (8 * self._width + 64) * UNIT_ROUNDOFF * self._parts[queries] * self._parts.max()

    def exact(self, queries: Array, points: Array) -> Floats:
        return 1.0 - self._sums.filled_products(self._unit_rows, self._width, self._blanks, queries, points)


def _unit_rows_with(empty_columns: int, dense: Floats) -> Floats:
    """Centering gives every empty column the same value, so together they are as long as one column can be."""
    values = dense[:, :-1] / np.abs(dense[:, :-1]).max(axis=1, keepdims=True)
    means = values.sum(axis=1, keepdims=True) / (values.shape[1] + empty_columns)
    return unit_rows(np.hstack([values - means, -means * np.sqrt(empty_columns)]), centered=False)


def sparse_space(given: Any, metric: str, sums: Sums | None = None) -> Space:
    matrix, sums = without_empty_columns(given), sums or Sums()
    if metric == "cosine":
        return SparseCosine(matrix, sums)
    if metric == "dot":
        return SparseDot(matrix, sums)
    if metric == "correlation":
        return SparseCorrelation(matrix, given.shape[1] - matrix.shape[1], sums)
    return SparseEuclidean(matrix, metric, sums)
