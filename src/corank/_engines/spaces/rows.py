"""Bring coordinates into the form that the plain loop runs on."""

import math
from typing import Any, NamedTuple

import numpy as np

from corank._core.metrics import ANGULAR_METRICS
from corank._core.types import Array
from corank._core.unit_rows import unit_rows

# Between these magnitudes no squared difference, and no sum of them, overflows or underflows.
_SMALLEST_SAFE = 2.0**-450
_LARGEST_SAFE_EXPONENT = 480
_VALUES_PER_CHUNK = 1 << 16
_FEW_COLUMNS = 1 << 20


class Rescaled(NamedTuple):
    values: Array
    exponent: int  # the originals are the values times two to this power
    largest: float
    whole_numbers: bool


def rescale(values: Array) -> Rescaled:
    """Scale by a power of two, which keeps every rank, if squares would leave float64's range."""
    largest, smallest, whole_numbers = 0.0, math.inf, True
    flat = values.reshape(-1)
    for start in range(0, flat.size, _VALUES_PER_CHUNK):
        sizes = np.abs(flat[start : start + _VALUES_PER_CHUNK], dtype=np.float64)
        largest = max(largest, float(sizes.max()))
        if np.count_nonzero(sizes < _SMALLEST_SAFE) > np.count_nonzero(sizes == 0):
            smallest = 0.0
        whole_numbers = whole_numbers and np.array_equal(sizes, np.rint(sizes))
    if smallest >= _SMALLEST_SAFE and largest <= 2.0**_LARGEST_SAFE_EXPONENT:
        return Rescaled(values, 0, largest, whole_numbers)
    # As large as is safe: ordinary points beside an outlier of 1e200 must not underflow.
    exponent = math.frexp(largest)[1] - _LARGEST_SAFE_EXPONENT
    return Rescaled(np.ldexp(values, -exponent), exponent, math.ldexp(largest, -exponent), False)


def without_empty_columns(matrix: Any) -> Any:
    """If they are most of a CSR matrix, as with hashed features, whatever is as long as a row would dwarf it."""
    if matrix.shape[1] <= max(matrix.nnz, _FEW_COLUMNS):
        return matrix
    used, indices = np.unique(matrix.indices, return_inverse=True)
    return type(matrix)((matrix.data, indices, matrix.indptr), shape=(matrix.shape[0], max(1, len(used))))


def prepared(points: Array, metric: str) -> Rescaled:
    if metric in ANGULAR_METRICS:
        return Rescaled(unit_rows(points, centered=metric == "correlation"), 0, 1.0, False)
    return rescale(np.ascontiguousarray(points))
