"""Count the values of each row that lie under each of its few limits."""

from typing import Any

from corank._core import shim


def count_below(xp: Any, values: Any, limits: Any) -> Any:
    count, width = limits.shape
    ordered, order = shim.sort_rows(xp, limits)
    is_near = values < ordered[:, -1:]
    rows, near = xp.nonzero(is_near)[0], values[is_near]
    # A binary search, for all values at once, of the first limit above each.
    flat, places, size = xp.reshape(ordered, (-1,)), rows * width, width
    while half := size // 2:
        places = xp.where(flat[places + (half - 1)] <= near, places + half, places)
        size -= half
    counts = xp.cumulative_sum(xp.reshape(shim.bincount(xp, places, count * width), (count, width)), axis=1)
    return shim.scatter(xp, order, counts, width, None)
