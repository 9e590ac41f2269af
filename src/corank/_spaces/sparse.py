"""Euclidean, cosine and correlation distances of sparse rows, equal to those of their dense form."""

from typing import Any

import numpy as np
from scipy.sparse import hstack

from corank._jit import kernel
from corank._scheduling.workspace import Workspace
from corank._spaces.base import UNIT_ROUNDOFF, Space
from corank._spaces.rows import normalize_rows, rescale, unit_rows, without_empty_columns
from corank._types import Array, Floats

# Where each row (or column) starts, the other index of each entry, and its value.
Compressed = tuple[Array, Array, Floats]

_DENSE_VALUES_AT_ONCE = 1 << 20


@kernel
def _dot_products(rows: Compressed, columns: Compressed, query: int, out: Floats) -> None:
    """Columns are added in order and zeros add nothing, so these are the plain loop's sums."""
    row_starts, row_columns, row_values = rows
    column_starts, column_rows, column_values = columns
    for j in range(len(out)):
        out[j] = 0.0
    for entry in range(row_starts[query], row_starts[query + 1]):
        column, weight = row_columns[entry], row_values[entry]
        others = column_rows[column_starts[column] : column_starts[column + 1]]
        values = column_values[column_starts[column] : column_starts[column + 1]]
        for i in range(len(others)):
            out[others[i]] += weight * values[i]


@kernel
def _fill_rows(
    rows: Compressed, columns: Compressed, squares: Floats, weight: float, queries: Array, out: Floats
) -> None:
    for i in range(len(queries)):
        row, own = out[i], squares[queries[i]]
        _dot_products(rows, columns, queries[i], row)
        for j in range(len(row)):
            row[j] = (own + squares[j]) - weight * row[j]


@kernel
def _squared_differences(rows: Compressed, first: Array, second: Array, out: Floats) -> None:
    starts, columns, values = rows
    for pair in range(len(out)):
        a, a_stop = starts[first[pair]], starts[first[pair] + 1]
        b, b_stop = starts[second[pair]], starts[second[pair] + 1]
        total = 0.0
        while a < a_stop or b < b_stop:
            take_a = b == b_stop or (a < a_stop and columns[a] <= columns[b])
            take_b = a == a_stop or (b < b_stop and columns[b] <= columns[a])
            difference = (values[a] if take_a else 0.0) - (values[b] if take_b else 0.0)
            total += difference * difference
            a += take_a
            b += take_b
        out[pair] = total


@kernel
def _filled_dot_products(
    rows: Compressed, blanks: Floats, first: Array, second: Array, dense: Floats, out: Floats
) -> None:
    """Dot products of rows whose unstored entries are `blanks[row]`, four partners at a time."""
    starts, columns, values = rows
    pair = 0
    while pair < len(out):
        count = 1
        while count < 4 and pair + count < len(out) and first[pair + count] == first[pair]:
            count += 1
        for slot in range(count + 1):
            row = first[pair] if slot == 0 else second[pair + slot - 1]
            for column in range(dense.shape[1]):
                dense[slot, column] = blanks[row]
            for entry in range(starts[row], starts[row + 1]):
                dense[slot, columns[entry]] = values[entry]
        a = b = c = d = 0.0
        for column in range(dense.shape[1]):
            own = dense[0, column]
            a += own * dense[1, column]
            b += own * dense[2, column]
            c += own * dense[3, column]
            d += own * dense[4, column]
        for slot in range(count):
            out[pair + slot] = (a, b, c, d)[slot]
        pair += count


def _compressed(matrix: Any) -> Compressed:
    return matrix.indptr.astype(np.int64), matrix.indices.astype(np.uint32), matrix.data


class _SparseSpace(Space):
    """A value is squares[x] + squares[y] - weight * (x . y)."""

    def __init__(self, matrix: Any, values: Floats, squares: Floats, weight: float) -> None:
        matrix = type(matrix)((values, matrix.indices, matrix.indptr), shape=matrix.shape)
        self.n = matrix.shape[0]
        self._rows, self._columns = _compressed(matrix), _compressed(matrix.tocsc())
        self._squares, self._weight = squares, weight
        self.pair_cost = 1 + float(np.square(np.diff(self._columns[0]) / self.n).sum())

    def fill(self, queries: Array, out: Array, workspace: Workspace) -> None:
        _fill_rows(self._rows, self._columns, self._squares, self._weight, queries, out)


class SparseCosine(_SparseSpace):
    def __init__(self, matrix: Any) -> None:
        values = matrix.data.copy()
        normalize_rows(values, matrix.indptr.astype(np.int64))
        super().__init__(matrix, values, np.full(matrix.shape[0], 0.5), 1.0)


class SparseEuclidean(_SparseSpace):
    def __init__(self, matrix: Any, *, squared: bool) -> None:
        scaled = rescale(matrix.data)
        counts = np.diff(matrix.indptr)
        squares = np.bincount(np.repeat(np.arange(len(counts)), counts), scaled.values**2, len(counts))
        super().__init__(matrix, scaled.values, squares.astype(np.float64), 2.0)
        self.squared = squared
        self.exponent = scaled.exponent * (1 if squared else 2)
        self.is_exact = scaled.whole_numbers and 4 * squares.max() * UNIT_ROUNDOFF <= 1
        self._error = 0.0 if self.is_exact else (8 * int(counts.max()) + 16) * UNIT_ROUNDOFF
        self.relative_gap = 4.2 * self._error

    def absolute_gaps(self, queries: Array) -> Floats:
        return 6.3 * self._error * self._squares[queries]

    def exact(self, queries: Array, points: Array) -> Floats:
        values = np.empty(len(points))
        _squared_differences(self._rows, queries, points, values)
        return values


class SparseCorrelation(_SparseSpace):
    """A centered unit row is a sparse row plus one constant, the value that its zeros take."""

    is_exact = False

    def __init__(self, matrix: Any, empty_columns: int) -> None:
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
        super().__init__(matrix, above_blank, np.full(n, 0.5), 1.0)
        self._unit_rows = (*self._rows[:2], stored)
        self._totals = np.bincount(owners, above_blank, n)
        # Both parts of a row may be much longer than their sum, and the error grows with them.
        self._parts = 1 + 2 * np.abs(self._blanks) * np.sqrt(self._width)

    def fill(self, queries: Array, out: Array, workspace: Workspace) -> None:
        super().fill(queries, out, workspace)
        for row, query in zip(out, queries, strict=True):
            blank = self._blanks[query]
            row -= blank * self._totals + (self._totals[query] + self._width * blank) * self._blanks

    def absolute_gaps(self, queries: Array) -> Floats:
        return (8 * self._width + 64) * UNIT_ROUNDOFF * self._parts[queries] * self._parts.max()

    def exact(self, queries: Array, points: Array) -> Floats:
        dots = np.empty(len(points))
        _filled_dot_products(self._unit_rows, self._blanks, queries, points, np.zeros((5, self._width)), dots)
        return 1.0 - dots


def _unit_rows_with(empty_columns: int, dense: Floats) -> Floats:
    """Centering gives every empty column the same value, so together they are as long as one column can be."""
    values = dense[:, :-1] / np.abs(dense[:, :-1]).max(axis=1, keepdims=True)
    means = values.sum(axis=1, keepdims=True) / (values.shape[1] + empty_columns)
    return unit_rows(np.hstack([values - means, -means * np.sqrt(empty_columns)]), centered=False)


def sparse_space(given: Any, metric: str) -> Space:
    matrix = without_empty_columns(given)
    if metric == "cosine":
        return SparseCosine(matrix)
    if metric == "correlation":
        return SparseCorrelation(matrix, given.shape[1] - matrix.shape[1])
    return SparseEuclidean(matrix, squared=metric == "euclidean")
