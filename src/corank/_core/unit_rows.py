"""Rows at unit length, as the cosine and correlation metrics define them. Sums go from the first column to the last."""

from typing import Any

import numpy as np

from corank._core import shim
from corank._core.arrays import row_chunks
from corank._core.types import Array, Floats, read_only


def _near_one(largest: Floats) -> Floats:
    """The power of two that keeps a row's squares in range."""
    return np.ldexp(1.0, -np.maximum(np.frexp(largest)[1], -1000))


def unit_rows(points: Any, *, centered: bool) -> Any:
    """A copy of dense rows, where they live: for cosine, or centered first, for correlation."""
    xp = shim.namespace(points)
    rows = np.array(points, np.float64, order="C") if xp is np else xp.astype(points, xp.float64)

    def in_range(own: Any) -> Any:
        return own * shim.like(xp, own, _near_one(shim.to_host(xp.max(xp.abs(own), axis=1, keepdims=True))))

    for chunk in row_chunks(*rows.shape, xp=xp):
        own = in_range(rows[chunk, :])
        if centered:
            # On a GPU, PyTorch would multiply by the inverse of a plain number.
            width = shim.like(xp, own, np.array([float(own.shape[1])]))
            own = in_range(own - (shim.sum_in_order(xp, own) / width)[:, None])
        lengths = np.sqrt(shim.to_host(shim.sum_in_order(xp, own * own)))  # PyTorch's root may be a bit off
        rows[chunk, :] = own / shim.like(xp, own, lengths)[:, None]
    return read_only(rows) if xp is np else rows


def unit_entries(values: Floats, starts: Array) -> Floats:
    """Likewise of sparse rows, none of them empty. Zeros add nothing, so they agree with their dense form."""
    counts = np.diff(starts)
    values = values * _near_one(np.maximum.reduceat(np.abs(values), starts[:-1])).repeat(counts)
    return values / np.sqrt(np.bincount(np.arange(len(counts)).repeat(counts), values * values)).repeat(counts)
