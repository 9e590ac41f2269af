"""Bins of about equal counts for the distances of one space, which stand in for the order of all pairs."""

from collections.abc import Callable

import numpy as np

from corank._core.types import Array, Floats

MOST_POINTS_UNBINNED = 256  # up to here, every distance has a bin of its own
QUANTILES = 512

_SAMPLED_ROWS, _SAMPLED_COLUMNS = 192, 1024
_SAME = 2.0**-28  # lengths are good to nine digits, so closer ones count as tied


def edges_of(n: int, lengths: Callable[[Array, Array], Floats]) -> Floats:
    """`lengths` gives those between some rows and some columns. The sample sways only the last digits of a score."""
    if n <= MOST_POINTS_UNBINNED:
        return np.unique(lengths(np.arange(n), np.arange(n))) * (1 + _SAME)
    random = np.random.default_rng(0)
    rows, columns = (
        np.sort(random.choice(n, min(n, size), replace=False)) for size in (_SAMPLED_ROWS, _SAMPLED_COLUMNS)
    )
    sample = np.sort(lengths(rows, columns), axis=None)
    quantiles = sample[np.arange(1, QUANTILES + 1) * len(sample) // QUANTILES - 1]
    below, above = quantiles * (1 - _SAME), quantiles * (1 + _SAME)
    # A value that many pairs share gets a bin to itself, so that they keep their common rank and no other takes it.
    is_common = (sample.searchsorted(above, "right") - sample.searchsorted(below)) * 2 * QUANTILES > len(sample)
    return np.union1d(above, below[is_common])
