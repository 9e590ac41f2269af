"""Count the values of each row that lie under each of its few limits."""

from dataclasses import dataclass
from typing import Any, Self

from corank._core import shim


@dataclass(frozen=True)
class Slots:
    """The values that lie under their row's last limit, each with the first limit above it."""

    xp: Any
    order: Any  # of each row's limits
    rows: Any
    columns: Any
    places: Any  # among the sorted limits of all rows, laid end to end

    @classmethod
    def of(cls, xp: Any, values: Any, limits: Any) -> Self:
        ordered, order = shim.sort_rows(xp, limits)
        is_near = values < ordered[:, -1:]
        (rows, columns), near = xp.nonzero(is_near), values[is_near]
        # A binary search, for all values at once.
        flat, places, size = xp.reshape(ordered, (-1,)), rows * limits.shape[1], limits.shape[1]
        while half := size // 2:
            places = xp.where(flat[places + (half - 1)] <= near, places + half, places)
            size -= half
        return cls(xp, order, rows, columns, places)

    def count_below(self, chosen: Any = None) -> Any:
        """For each limit: of all values, or of those in a mask."""
        xp, (count, width) = self.xp, self.order.shape
        counts = shim.bincount(xp, self.places if chosen is None else self.places[chosen], count * width)
        return shim.scatter(xp, self.order, xp.cumulative_sum(xp.reshape(counts, (count, width)), axis=1), width, None)

    def sums_up_to(self, weights: Any) -> Any:
        """For each value, the sum of the weights of the limits that it has reached."""
        ordered = shim.gather(self.xp, weights, self.order)
        return self.xp.reshape(self.xp.cumulative_sum(ordered, axis=1) - ordered, (-1,))[self.places]
