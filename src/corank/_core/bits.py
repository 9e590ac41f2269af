"""Binary vectors, packed eight bits to a byte."""

from typing import Any

import numpy as np

from corank._core.containers import is_sparse
from corank._core.errors import InputError
from corank._core.types import Array

_BYTES = (-128, 255)  # signed or not


def as_bytes(points: Any, argument: str) -> Array:
    """As uint8, or, if some are missing, as floats with NaN, until those rows are dropped."""
    if not is_sparse(points):
        if points.dtype.itemsize == 1:
            return np.ascontiguousarray(points).view(np.uint8)
        known = np.isfinite(points)
        if are_bytes(points[known]):
            unsigned = np.where(known, points, 0).astype(np.int16).astype(np.uint8, order="C")
            return unsigned if known.all() else np.where(known, unsigned, np.nan)
    raise InputError(
        f"The bits metric needs a dense table of bytes, from 0 to 255 or from -128 to 127, and {argument} is none. "
        "Pack the vectors first, as with np.packbits(vectors > 0, axis=1)."
    )


def are_bytes(values: Array) -> bool:
    low, high = values.min(initial=0), values.max(initial=0)
    return bool(_BYTES[0] <= low and high <= (127 if low < 0 else _BYTES[1]) and (values == np.rint(values)).all())
