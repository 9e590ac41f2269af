"""Coordinates, to a float array or a CSR matrix, and the rows among them that cannot be ranked."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from corank._core import shim
from corank._core.bits import as_bytes
from corank._core.containers import as_numbers, exact_cells, is_sparse, unwrapped
from corank._core.devices import DEVICE_METRICS, is_on_device
from corank._core.errors import InputError
from corank._core.integers import LARGEST_EXACT, shifted_to_fit
from corank._core.types import Array

MOST_POINTS = 100_000_000
FEWEST_POINTS = 3

_VALUES_PER_CHUNK, _VALUES_PER_CHUNK_ON_A_DEVICE = 1 << 18, 1 << 25


def check_point_count(count: int, argument: str, fewest: int = FEWEST_POINTS) -> None:
    if count < fewest:
        raise InputError(f"{argument} has {count} rows. Ranking neighbors needs at least {fewest}.")
    if count > MOST_POINTS:
        raise InputError(f"{argument} has {count:,} rows, past corank's limit of {MOST_POINTS:,}.")


def as_points(value: Any, argument: str, metric: object, fewest: int = FEWEST_POINTS) -> Any:
    """One row a point. NaN stands for whatever is missing."""
    points = _floats_on_device(value) if is_on_device(value) and metric in (*DEVICE_METRICS, None) else None
    if not (stays := points is not None):
        value = unwrapped(value, argument)
        points = value if is_sparse(value) else as_numbers(value, argument)
    if points.ndim == 1:
        points = points[:, None] if stays else points.reshape((-1, 1))
    if points.ndim != 2:
        raise InputError(
            f"{argument} has {points.ndim} dimensions (shape {tuple(points.shape)}), and should have two: one row "
            "a point. Flatten each point, as with .reshape(len(array), -1)."
        )
    check_point_count(points.shape[0], argument, fewest)
    if points.shape[1] == 0:
        raise InputError(f"{argument} has no columns. Give each point at least one number.")
    if stays:
        return points
    if metric == "bits":
        return as_bytes(points, argument)
    if is_sparse(points):
        return _canonical_csr(points, argument)
    # float32 converts without loss as it is read, which spares a copy twice its size.
    floats: Array = np.ascontiguousarray(points, np.float32 if points.dtype == np.float32 else np.float64)
    if isinstance(value, np.ndarray) and value.dtype.kind == "f":
        return floats
    largest = np.fmax(np.fmax.reduce(floats), -np.fmin.reduce(floats))
    if len(rounded := np.flatnonzero(largest >= LARGEST_EXACT)) and floats.dtype == np.float64:
        floats = floats.copy()
        for place in rounded.tolist():
            floats[:, place] = shifted_to_fit(exact_cells(value, place), floats[:, place], metric, argument)
    return floats


def _floats_on_device(array: Any) -> Any:
    """None for whole numbers that float64 would round, which the host shifts."""
    xp, array = shim.namespace(array), array.detach() if shim.is_tensor(array) else array
    if array.dtype in (xp.float32, xp.float64):
        return array
    floats = xp.astype(array, xp.float64)
    return None if array.dtype in (xp.int64, xp.uint64) and xp.any(xp.abs(floats) >= LARGEST_EXACT) else floats


def _canonical_csr(matrix: Any, argument: str) -> Any:
    from scipy.sparse import csr_array

    if matrix.dtype.kind == "c":
        raise InputError(f"{argument} holds complex numbers, not real numbers. Give each part columns of its own.")
    rows = csr_array(matrix, copy=True)
    rows.sum_duplicates()
    rows = rows.astype(np.float64, copy=False)
    rows.eliminate_zeros()
    return rows


def row_chunks(rows: int, columns: int, *, xp: Any = np) -> Iterator[slice]:
    step = max(1, (_VALUES_PER_CHUNK if xp is np else _VALUES_PER_CHUNK_ON_A_DEVICE) // columns)
    return (slice(start, min(start + step, rows)) for start in range(0, rows, step))


def _rows_where(points: Any, test: Callable[[Any, Any], Any]) -> Array:
    xp = shim.namespace(points)
    return np.concatenate([shim.to_host(test(xp, points[chunk, :])) for chunk in row_chunks(*points.shape, xp=xp)])


def unusable_rows(points: Any, metric: object) -> dict[str, Array]:
    """For each reason that a row may have no distance to the others, a mask of the rows concerned."""
    if is_sparse(points):
        finite = np.ones(points.shape[0], bool)
        finite[points.indptr.searchsorted(np.flatnonzero(~np.isfinite(points.data)), "right") - 1] = False
    else:
        finite = _rows_where(points, _finite_rows)
    reasons = {"NaN, infinite or masked values": ~finite}
    if metric == "cosine":
        zero = np.diff(points.indptr) == 0 if is_sparse(points) else _rows_where(points, _zero_rows)
        reasons["only zeros, which have no direction for the cosine metric,"] = zero
    if metric == "correlation":
        if is_sparse(points):
            constant = points.min(axis=1).toarray().ravel() == points.max(axis=1).toarray().ravel()
        else:
            constant = _rows_where(points, lambda xp, rows: xp.all(rows == rows[:, :1], axis=1))
        reasons["constant values, which have no correlation with anything,"] = constant
    return reasons


def _finite_rows(xp: Any, rows: Any) -> Any:
    finite = xp.isfinite(rows)
    return np.ones(rows.shape[0], bool) if xp.all(finite) else xp.all(finite, axis=1)


def _zero_rows(xp: Any, rows: Any) -> Any:
    return xp.all(rows == 0, axis=1)
