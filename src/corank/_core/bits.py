"""Binary vectors, packed eight bits to a byte."""

from typing import Any

import numpy as np

from corank._core import shim
from corank._core.containers import is_sparse
from corank._core.errors import InputError, warn
from corank._core.types import Array

_BYTES = (-128, 255)  # signed or not
_ROWS_TO_GLANCE_AT = 200


def as_bytes(points: Any, argument: str) -> Array:
    """As uint8, or, if some are missing, as floats with NaN, until those rows are dropped."""
    if not is_sparse(points):
        if points.dtype.itemsize == 1:
            return np.ascontiguousarray(points).view(np.uint8)
        known = np.isfinite(points)
        if _are_bytes(points[known]):
            unsigned = np.where(known, points, 0).astype(np.int16).astype(np.uint8, order="C")
            return unsigned if known.all() else np.where(known, unsigned, np.nan)
    raise InputError(
        f"The bits metric needs a dense table of bytes, from 0 to 255 or from -128 to 127, and {argument} is none. "
        "Pack the vectors first, as with np.packbits(vectors > 0, axis=1)."
    )


def _are_bytes(values: Array) -> bool:
    low, high = values.min(initial=0), values.max(initial=0)
    return bool(_BYTES[0] <= low and high <= (127 if low < 0 else _BYTES[1]) and (values == np.rint(values)).all())


def warn_if_packed(points: Any, data_width: int, argument: str, metric: object) -> None:
    """Bytes that are compared as numbers give a plausible score, and a far too low one."""
    if metric == "bits" or is_sparse(points) or points.shape[1] != -(-data_width // 8):
        return
    head = shim.to_host(points[: min(points.shape[0], _ROWS_TO_GLANCE_AT), :])
    if _are_bytes(head) and np.ptp(head) > 127:
        warn(
            f"{argument} has one byte for every eight columns of the data, as packed bits do, but its bytes are "
            'being compared as numbers. If they are bits, pass embedding_metric="bits".'
        )
