"""Bins of about equal counts for the distances of one space, which stand in for the order of all pairs."""

from collections.abc import Callable

import numpy as np

from corank._core.types import Array, Floats

MOST_POINTS_UNBINNED = 256  # up to here, every distance has a bin of its own
QUANTILES = 512

_SAMPLED_ROWS, _SAMPLED_COLUMNS = 192, 1024
# Rounded lengths are good to nine digits, and exact ones to a few units in the last place. Closer ones count as tied.
_SAME_IF_ROUNDED, _SAME_IF_EXACT = 2.0**-28, 2.0**-46


def edges_of(n: int, lengths: Callable[[Array, Array], Floats]) -> tuple[Floats, bool]:
    """The edges, and whether distances crowd so closely that only exact ones can be sorted into those bins.

    `lengths` gives those between some rows and some columns. The sample sways only the last digits of a score.
    """
    rows = columns = np.arange(n)
    if n > MOST_POINTS_UNBINNED:
        random = np.random.default_rng(0)
        rows, columns = (
            np.sort(random.choice(n, min(n, size), replace=False)) for size in (_SAMPLED_ROWS, _SAMPLED_COLUMNS)
        )
    sample = np.sort(lengths(rows, columns), axis=None)
    quantiles = sample[np.arange(1, QUANTILES + 1) * len(sample) // QUANTILES - 1]

    def share_within(same: float) -> Floats:
        first, last = sample.searchsorted(quantiles * (1 - same)), sample.searchsorted(quantiles * (1 + same), "right")
        return (last - first) / len(sample)

    is_crowded = bool((share_within(_SAME_IF_ROUNDED) - share_within(_SAME_IF_EXACT) > 1 / QUANTILES).any())
    same = _SAME_IF_EXACT if is_crowded else _SAME_IF_ROUNDED
    if n <= MOST_POINTS_UNBINNED:
        return np.unique(sample) * (1 + same), is_crowded
    # A value that many pairs share gets a bin to itself, so that they keep their common rank and no other takes it.
    is_common = share_within(same) * 2 * QUANTILES > 1
    return np.union1d(quantiles * (1 + same), quantiles[is_common] * (1 - same)), is_crowded
