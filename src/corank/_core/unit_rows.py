"""Rows at unit length, as the cosine and correlation metrics define them. Sums go from the first column to the last."""

import numpy as np

from corank._core.arrays import row_chunks
from corank._core.types import Array, Floats, read_only


def _near_one(largest: Floats) -> Floats:
    """The power of two that keeps a row's squares in range."""
    return np.ldexp(1.0, -np.maximum(np.frexp(largest)[1], -1000))


def unit_rows(points: Array, *, centered: bool) -> Floats:
    """A copy of dense rows: for cosine, or centered first, for correlation."""
    rows = np.array(points, dtype=np.float64, order="C")
    for chunk in row_chunks(*rows.shape):
        own = rows[chunk]
        if centered:
            own *= _near_one(np.abs(own).max(axis=1, keepdims=True))
            own -= own.cumsum(axis=1)[:, -1:] / own.shape[1]
        own *= _near_one(np.abs(own).max(axis=1, keepdims=True))
        own /= np.sqrt((own * own).cumsum(axis=1)[:, -1:])
    return read_only(rows)


def unit_entries(values: Floats, starts: Array) -> Floats:
    """Likewise of sparse rows, none of them empty. Zeros add nothing, so they agree with their dense form."""
    counts = np.diff(starts)
    values = values * _near_one(np.maximum.reduceat(np.abs(values), starts[:-1])).repeat(counts)
    return values / np.sqrt(np.bincount(np.arange(len(counts)).repeat(counts), values * values)).repeat(counts)
