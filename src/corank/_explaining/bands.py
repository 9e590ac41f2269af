"""Read the rows of two groups from a matrix, a few columns at a time, so that it is never copied or dense whole."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from corank._core.types import Array

# A matrix that is stored by rows is read once for each band, so bands are few unless they would be huge.
_USUAL_BANDS, _FEWEST_ENTRIES, _MOST_ENTRIES = 8, 1 << 20, 1 << 25
_ENTRIES_PER_READ = 1 << 22


class ColumnBand(NamedTuple):
    """Column j has `values[starts[j] : starts[j + 1]]`, and `zeros[j]` more rows that are 0. Nothing is missing."""

    values: Array
    starts: Array
    zeros: Array


def bands(matrix: Any, a: Array, b: Array) -> Iterator[tuple[ColumnBand, ColumnBand]]:
    """The same columns of the rows `a` and of the rows `b`, from the first column to the last."""
    n_rows, sides = matrix.shape[0], (np.sort(a), np.sort(b))
    entries = _entries_by_column(matrix).cumsum()
    count = max(min(_USUAL_BANDS, entries[-1] / _FEWEST_ENTRIES), entries[-1] / _MOST_ENTRIES, 1)
    ends = entries.searchsorted(np.linspace(0, entries[-1], math.ceil(count) + 1)[1:-1])
    is_by_columns = getattr(matrix, "format", None) == "csc"
    height = n_rows if is_by_columns else math.ceil(n_rows * _ENTRIES_PER_READ / max(entries[-1], 1))
    for first, last in pairwise(np.unique([0, *ends, len(entries)]).tolist()):
        parts: tuple[list[Any], list[Any]] = [], []
        for top in range(0, n_rows, height):
            wanted = [rows[slice(*rows.searchsorted([top, top + height]))] - top for rows in sides]
            if any(map(len, wanted)):
                block = matrix[top : min(top + height, n_rows), first:last]
                block = block.compute() if hasattr(block, "compute") else block
                for own, rows in zip(parts, wanted, strict=True):
                    own.append(block[rows])
        yield _band(parts[0]), _band(parts[1])


def _entries_by_column(matrix: Any) -> Array:
    n_rows, n_columns = matrix.shape
    if not sparse.issparse(matrix):
        # A sparse matrix on disk tells only how many entries it has in all.
        is_backed = hasattr(matrix, "group")
        return np.full(n_columns, matrix.group["data"].shape[0] / n_columns if is_backed else n_rows)
    if matrix.format == "csc":
        return np.diff(matrix.indptr)
    counts = np.zeros(n_columns, np.int64)
    for start in range(0, matrix.nnz, _ENTRIES_PER_READ):
        counts += np.bincount(matrix.indices[start : start + _ENTRIES_PER_READ], minlength=n_columns)
    return counts


def _band(parts: list[Any]) -> ColumnBand:
    """The parts are copies, and are let go of here, before the band is worked on."""
    if sparse.issparse(parts[0]):
        block = sparse.vstack(parts)
        parts.clear()
        block = block.tocsc()
        block.sum_duplicates()
        values, starts = block.data, block.indptr
    else:
        block = np.concatenate(parts)
        parts.clear()
        values, starts = np.asarray(block).T.ravel(), np.arange(block.shape[1] + 1) * len(block)
    zeros = block.shape[0] - np.diff(starts).astype(np.int64)
    if len(missing := np.flatnonzero(~np.isfinite(values))):
        values, starts = np.delete(values, missing), starts - missing.searchsorted(starts)
    return ColumnBand(values, starts, zeros)
