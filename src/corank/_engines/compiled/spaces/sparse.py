"""Kernels for the sums of sparse rows."""

import numpy as np

from corank._core.types import Array, Floats
from corank._engines.compiled.jit import kernel
from corank._engines.spaces.sparse import Compressed, Sums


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


class _Kernels(Sums):
    def rows(
        self, rows: Compressed, columns: Compressed, squares: Floats, weight: float, queries: Array, out: Floats
    ) -> None:
        _fill_rows(rows, columns, squares, weight, queries, out)

    def squared_differences(self, rows: Compressed, width: int, first: Array, second: Array) -> Floats:
        out = np.empty(len(first))
        _squared_differences(rows, first, second, out)
        return out

    def filled_products(self, rows: Compressed, width: int, blanks: Floats, first: Array, second: Array) -> Floats:
        out = np.empty(len(first))
        _filled_dot_products(rows, blanks, first, second, np.zeros((5, width)), out)
        return out


KERNELS = _Kernels()
