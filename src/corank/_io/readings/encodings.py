"""Numbers that are no coordinates: a matrix of distances, and packed bits."""

from typing import Any

import numpy as np

from corank._core import shim
from corank._core.arrays import row_chunks
from corank._core.bits import are_bytes, as_bytes
from corank._core.containers import is_sparse
from corank._core.errors import warn
from corank._core.inputs import Side
from corank._core.precomputed import DistanceMatrix
from corank._core.source import Reading
from corank._core.types import Array
from corank._io.readings.fit import rows_of

_ROWS_TO_GLANCE_AT = 200


def other_metric(side: Side, data: Side) -> str | None:
    """The metric that its values call for, if the user has named none."""
    if is_sparse(side.points) or side.metric in ("precomputed", "bits"):
        return None
    if side.has_default_metric and _is_distance_matrix(side.points):
        return "precomputed"
    if side is data or data.metric == "precomputed" or not _may_be_packed(side.points, data.points.shape[1]):
        return None
    if side.metric in ("hamming", "cosine"):
        warn(
            f"{side.argument} has one byte for every eight columns of the data, as packed bits do, but its bytes are "
            'being compared as numbers. If they are bits, pass embedding_metric="bits".'
        )
    return "bits" if side.has_default_metric else None


def _may_be_packed(points: Any, data_width: int) -> bool:
    if points.shape[1] != -(-data_width // 8):
        return False
    points = shim.to_host(points)
    return are_bytes(points[:_ROWS_TO_GLANCE_AT]) and are_bytes(points) and np.ptp(points) > 127


def reading_under(metric: str, side: Side, rows: Array) -> Reading:
    remedy = f'If they are, pass {side.metric_option}="{metric}"; if not, pass {side.metric_option}="euclidean".'
    if metric == "bits":
        packed = as_bytes(rows_of(side.points, rows), side.argument)
        return Reading("if its bytes are packed bits", packed, metric, remedy, margin=0.05)
    matrix = DistanceMatrix(shim.to_host(side.points)).take(rows)
    return Reading("if its values, which are symmetric, are distances", matrix, metric, remedy, "always")


def _is_distance_matrix(points: Any) -> bool:
    n = points.shape[0]
    if points.shape[1] != n or not (points := shim.to_host(points)).any():
        return False
    tolerance = 1e-6 * float(points.max())
    return bool(np.abs(points.diagonal()).max() <= tolerance and points.min() >= -tolerance) and all(
        np.allclose(points[chunk], points[:, chunk].T, atol=tolerance) for chunk in row_chunks(n, n)
    )
