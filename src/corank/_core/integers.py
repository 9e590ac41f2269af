"""Whole numbers that float64 would round, such as times in nanoseconds."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np

from corank._core.errors import InputError
from corank._core.types import Array, Floats

LARGEST_EXACT = 2**53

# Those that a shift of one column leaves as they are.
_METRICS_OF_DIFFERENCES = (
    "euclidean", "sqeuclidean", "cityblock", "chebyshev", "minkowski", "seuclidean", "mahalanobis", "hamming",
)  # fmt: skip
_HARMLESS_SHARE_OF_A_GAP = 1e-3


def shifted_to_fit(cells: Sequence[Any], rounded: Floats, metric: object, argument: str) -> Floats:
    """One column, counted from its middle value. `rounded` is the column as floats, with NaN where it has no value."""
    known = np.flatnonzero(np.isfinite(rounded)).tolist()
    if not all(isinstance(cells[row], Integral) for row in known):
        return rounded
    exact: Array = np.array([int(cells[row]) for row in known], "O")
    if metric in _METRICS_OF_DIFFERENCES:
        exact -= exact[np.argsort(rounded[known])[len(known) // 2]]
    column = rounded.copy()
    column[known] = exact
    error = max(abs(int(near) - value) for near, value in zip(column[known], exact, strict=True))
    gaps = np.diff(np.unique(exact))
    if len(gaps) and error > _HARMLESS_SHARE_OF_A_GAP * np.median(gaps):
        raise InputError(
            f"{argument} has whole numbers with more digits than float64 holds. Rounding them by up to {error:,} may "
            "reorder close points. Score one range of them at a time, less its smallest value, or give them as floats."
        )
    return column
