"""Dense or sparse coordinates, made safe for measures that do not depend on their scale."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from corank._core.arrays import row_chunks
from corank._core.inputs import Side
from corank._core.types import Array, Floats

MOST_VALUES_IN_A_TABLE = 50_000_000  # such as that of the centroids, which is dense even for sparse points

_LARGEST_SAFE_EXPONENT = 40  # for squares in float32
_RESCALED_EXPONENT = 400  # large, so that ordinary points beside a vast outlier do not underflow


def width_of(side: Side) -> int:
    """That of `coordinates_of`."""
    points = side.points
    return points.shape[1] if isinstance(points, np.ndarray) else len(np.union1d(points.indices, [0]))


def coordinates_of(side: Side, rows: Array | None = None) -> Any:
    """Scaled by a power of two if they are huge or tiny. Sparse ones lose their empty columns."""
    points = side.points if rows is None or len(rows) == side.points.shape[0] else side.points[rows]
    exponent = math.frexp(max(points.max(), -points.min()))[1]
    shift = 0 if abs(exponent) <= _LARGEST_SAFE_EXPONENT else _RESCALED_EXPONENT - exponent
    if isinstance(points, np.ndarray):
        return np.ldexp(dense(points), shift) if shift else points
    used = np.union1d(points.indices, [0])
    parts = np.ldexp(points.data, shift), used.searchsorted(points.indices).astype(np.int32), points.indptr
    return type(points)(parts, shape=(points.shape[0], len(used)))


def dense(points: Any) -> Floats:
    return np.asarray(points if isinstance(points, np.ndarray) else points.toarray(), np.float64)


def dense_chunks(points: Any, width: int = 0) -> Iterator[tuple[slice, Floats]]:
    """Few enough rows at a time that they, or as many of this width, take little memory."""
    for chunk in row_chunks(points.shape[0], max(width, points.shape[1])):
        yield chunk, dense(points[chunk])


def mean_row(points: Any) -> Floats:
    """Exactly their value in columns where all rows are equal."""
    first = dense(points[:1])[0]
    return first + sum((rows - first).sum(axis=0) for _, rows in dense_chunks(points)) / points.shape[0]
