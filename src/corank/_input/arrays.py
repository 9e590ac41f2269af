"""Coordinates in any container, to a float array or a CSR matrix."""

import sys
from collections.abc import Callable, Iterator
from numbers import Real
from typing import Any

import numpy as np

from corank._errors import InputError, first_few, warn
from corank._types import Array

MOST_POINTS = 100_000_000
FEWEST_POINTS = 3

_VALUES_PER_CHUNK = 1 << 18
_KINDS = {"c": "complex numbers", "M": "dates", "m": "time spans", "V": "records"}


def is_from(value: object, library: str, *classes: str) -> bool:
    """isinstance, without importing a library that the caller has not used."""
    module = sys.modules.get(library)
    return module is not None and isinstance(value, tuple(getattr(module, name) for name in classes))


def is_sparse(value: object) -> bool:
    return is_from(value, "scipy.sparse", "sparray", "spmatrix")


def check_point_count(count: int, argument: str) -> None:
    if count < FEWEST_POINTS:
        raise InputError(f"{argument} has {count} rows. Ranking neighbors needs at least {FEWEST_POINTS}.")
    if count > MOST_POINTS:
        raise InputError(f"{argument} has {count:,} rows, past corank's limit of {MOST_POINTS:,}.")


def as_points(value: Any, argument: str) -> Any:
    """One row a point. NaN stands for whatever is missing."""
    if is_from(value, "pandas", "DataFrame") and _is_sparse_frame(value):
        value = value.sparse.to_coo()
    points = value if is_sparse(value) else as_numbers(value, argument)
    if points.ndim == 1:
        points = points.reshape((-1, 1))
    if points.ndim != 2:
        raise InputError(
            f"{argument} has {points.ndim} dimensions (shape {points.shape}), and should have two: one row "
            "a point. Flatten each point, as with .reshape(len(array), -1)."
        )
    check_point_count(points.shape[0], argument)
    if points.shape[1] == 0:
        raise InputError(f"{argument} has no columns.")
    if is_sparse(points):
        return _canonical_csr(points, argument)
    # float32 converts without loss as it is read, which spares a copy twice its size.
    return np.ascontiguousarray(points, np.float32 if points.dtype == np.float32 else np.float64)


def as_numbers(value: Any, argument: str) -> Array:
    """A real array of any shape and type, without a copy if it is one already."""
    if is_from(value, "pandas", "DataFrame"):
        if all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in value.dtypes):
            return value.to_numpy(np.float32 if (value.dtypes == np.float32).all() else np.float64)
        return _stack_columns(list(value.items()), len(value), argument)
    if is_from(value, "polars", "DataFrame"):
        return _stack_columns([(column.name, column) for column in value], len(value), argument)
    if is_from(value, "pandas", "Series") and value.dtype.name == "category":
        raise InputError(f"{argument} holds categories, not numbers.")
    if is_from(value, "torch", "Tensor"):
        value = value.detach().cpu().double()
    if isinstance(value, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(value), np.nan, as_numbers(value.data, argument))
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise InputError(f"{argument} is not a table of numbers: its rows differ in length.") from error
    if array.ndim == 0:
        raise InputError(f"{argument} should be an array with one row a point, not a {type(value).__name__}.")
    return array if array.dtype.kind in "biuf" else _objects_as_numbers(array, argument)


def _objects_as_numbers(array: Array, argument: str) -> Array:
    if array.dtype.kind != "O":
        raise InputError(f"{argument} holds {_KINDS.get(array.dtype.kind, 'text')}, not real numbers.")
    from decimal import Decimal

    import pandas as pd

    missing = pd.isna(array)
    for item in array[~missing]:
        if not isinstance(item, Real | Decimal | np.bool_):
            kind = "text" if isinstance(item, str | bytes) else f"a {type(item).__name__}"
            raise InputError(f"{argument} holds {kind} ({first_few([item])}), not real numbers.")
    return np.where(missing, np.nan, array).astype(np.float64)


def _stack_columns(columns: list[tuple[Any, Any]], rows: int, argument: str) -> Array:
    table = np.empty((rows, len(columns)))
    refused = []
    for position, (name, column) in enumerate(columns):
        try:
            numbers = as_numbers(column, "the first")
            if numbers.ndim != 1:
                raise InputError("the first holds lists, not single numbers.")
            table[:, position] = numbers
        except InputError as error:
            refused.append((name, error))
    if refused:
        raise InputError(
            f"{argument} has columns that are not numeric ({first_few(name for name, _ in refused)}): "
            f"{refused[0][1]} Leave them out; class labels go in labels=."
        )
    return table


def _is_sparse_frame(frame: Any) -> bool:
    fills = [getattr(dtype, "fill_value", None) for dtype in frame.dtypes]
    return bool(fills) and all(isinstance(fill, Real) and fill == 0 for fill in fills)


def _canonical_csr(matrix: Any, argument: str) -> Any:
    from scipy.sparse import csr_array

    if matrix.dtype.kind == "c":
        raise InputError(f"{argument} holds complex numbers, not real numbers.")
    rows = csr_array(matrix, copy=True)
    rows.sum_duplicates()
    rows = rows.astype(np.float64, copy=False)
    rows.eliminate_zeros()
    return rows


def row_chunks(rows: int, columns: int) -> Iterator[slice]:
    step = max(1, _VALUES_PER_CHUNK // columns)
    return (slice(start, min(start + step, rows)) for start in range(0, rows, step))


def _rows_where(points: Array, test: Callable[[Array], Array]) -> Array:
    return np.concatenate([test(points[chunk]) for chunk in row_chunks(*points.shape)])


def unusable_rows(points: Any, metric: object) -> dict[str, Array]:
    """For each reason that a row may have no distance to the others, a mask of the rows concerned."""
    if is_sparse(points):
        finite = np.ones(points.shape[0], bool)
        finite[points.indptr.searchsorted(np.flatnonzero(~np.isfinite(points.data)), "right") - 1] = False
    else:
        finite = _rows_where(points, _finite_rows)
    reasons = {"NaN, infinite or masked values": ~finite}
    if metric == "cosine":
        zero = np.diff(points.indptr) == 0 if is_sparse(points) else ~points.any(axis=1)
        reasons["only zeros, which have no direction for the cosine metric,"] = zero
    if metric == "correlation":
        lowest, highest = points.min(axis=1), points.max(axis=1)
        if is_sparse(points):
            lowest, highest = lowest.toarray().ravel(), highest.toarray().ravel()
        reasons["constant values, which have no correlation with anything,"] = lowest == highest
    return reasons


def _finite_rows(chunk: Array) -> Array:
    finite = np.isfinite(chunk)
    return np.ones(len(chunk), bool) if finite.all() else np.asarray(finite.all(axis=1))


def warn_if_distance_matrix(points: Any, argument: str, option: str) -> None:
    n = points.shape[0]
    if is_sparse(points) or points.shape[1] != n or not points.any():
        return
    tolerance = 1e-6 * float(np.abs(points[0]).max())
    if np.abs(points.diagonal()).max() <= tolerance and all(
        np.allclose(points[chunk], points[:, chunk].T, atol=tolerance) for chunk in row_chunks(n, n)
    ):
        warn(
            f"{argument} is square and symmetric with a zero diagonal, but its columns are being read as "
            f'features. If it holds distances, pass {option}="precomputed".'
        )
