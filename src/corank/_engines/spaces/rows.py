"""Bring coordinates into the form that the plain loop runs on."""

import math
from typing import Any, NamedTuple

import numpy as np

from corank._core import shim
from corank._core.arrays import row_chunks
from corank._core.metrics import ANGULAR_METRICS
from corank._core.unit_rows import unit_rows

# Between these magnitudes no squared difference, and no sum of them, overflows or underflows.
_SMALLEST_SAFE = 2.0**-450
_LARGEST_SAFE_EXPONENT = 480
_ARRAYS_IN_CACHE = 4
_FEW_COLUMNS = 1 << 20


class Rescaled(NamedTuple):
    values: Any
    exponent: int  # the originals are the values times two to this power
    largest: float
    whole_numbers: bool


def rescale(values: Any) -> Rescaled:
    """Scale by a power of two, which keeps every rank, if squares would leave float64's range."""
    xp = shim.namespace(values)
    largest, has_tiny, whole_numbers = 0.0, False, True
    flat = xp.reshape(values, (-1,))
    for chunk in row_chunks(flat.shape[0], _ARRAYS_IN_CACHE, xp=xp):
        sizes = xp.abs(xp.astype(flat[chunk], xp.float64, copy=False))
        largest = max(largest, float(xp.max(sizes)))
        has_tiny = has_tiny or bool(xp.count_nonzero(sizes < _SMALLEST_SAFE) > xp.count_nonzero(sizes == 0))
        whole_numbers = whole_numbers and bool(xp.all(sizes == xp.round(sizes)))
    if not has_tiny and largest <= 2.0**_LARGEST_SAFE_EXPONENT:
        return Rescaled(values, 0, largest, whole_numbers)
    # As large as is safe: ordinary points beside an outlier of 1e200 must not underflow.
    exponent = math.frexp(largest)[1] - _LARGEST_SAFE_EXPONENT
    first = max(exponent, -1000)  # two to the whole power may be too large for a float
    return Rescaled(values * 2.0**-first * 2.0 ** (first - exponent), exponent, math.ldexp(largest, -exponent), False)


def without_empty_columns(matrix: Any) -> Any:
    """If they are most of a CSR matrix, as with hashed features, whatever is as long as a row would dwarf it."""
    if matrix.shape[1] <= max(matrix.nnz, _FEW_COLUMNS):
        return matrix
    used, indices = np.unique(matrix.indices, return_inverse=True)
    return type(matrix)((matrix.data, indices, matrix.indptr), shape=(matrix.shape[0], max(1, len(used))))


def prepared(points: Any, metric: str) -> Rescaled:
    if metric in ANGULAR_METRICS:
        return Rescaled(unit_rows(points, centered=metric == "correlation"), 0, 1.0, False)
    return rescale(np.ascontiguousarray(points) if isinstance(points, np.ndarray) else points)
