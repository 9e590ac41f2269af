"""The exact bottleneck distance between persistence diagrams. An unmatched bar costs half its length."""

from bisect import bisect_left

import numpy as np

from corank._core.types import Array, Floats


def bottleneck_from_zero(first: Floats, second: Floats) -> float:
    """For equally many bars, all born at 0: match the longest j in order, leave the rest, and take the best j."""
    a, b = np.sort(first[:, 1])[::-1], np.sort(second[:, 1])[::-1]
    matched = np.concatenate([[0], np.maximum.accumulate(np.abs(a - b))])
    unmatched = np.concatenate([np.maximum(a, b) / 2, [0]])
    return float(np.maximum(matched, unmatched).min())


def bottleneck(first: Floats, second: Floats) -> float:
    halves_a, halves_b = ((diagram[:, 1] - diagram[:, 0]) / 2 for diagram in (first, second))
    costs = np.maximum(*(np.abs(first[:, None, end] - second[None, :, end]) for end in (0, 1)))
    candidates = np.unique(np.concatenate([[0], halves_a, halves_b, costs.ravel()]))

    def is_enough(limit: float) -> bool:
        # If each side's long bars can be matched, one matching serves both (Mendelsohn and Dulmage).
        near = costs <= limit
        return _all_rows_match(near[halves_a > limit]) and _all_rows_match(near.T[halves_b > limit])

    return float(candidates[bisect_left(candidates, True, key=is_enough)])


def _all_rows_match(allowed: Array) -> bool:
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import maximum_bipartite_matching

    return bool((maximum_bipartite_matching(csr_array(allowed), perm_type="column") >= 0).all())
