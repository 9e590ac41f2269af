"""How far a matrix product may be from the plain loop. docs/architecture.md derives the bound."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from corank._core import shim
from corank._core.types import Floats
from corank._engines.spaces.base import UNIT_ROUNDOFF
from corank._engines.spaces.rows import Rescaled

MOST_COLUMNS_FOR_THE_PLAIN_LOOP = 6

_ROWS_FOR_THE_CENTER = 127


def center_of(points: Any, whole_numbers: bool) -> Floats:
    """A mean without the extremes, so that outliers do not pull it. Whole numbers stay whole."""
    sample = np.sort(shim.to_host(points[:: max(1, points.shape[0] // _ROWS_FOR_THE_CENTER), :]), axis=0)
    trimmed = len(sample) // 16
    center = sample[trimmed : len(sample) - trimmed].mean(axis=0, dtype=np.float64)
    return np.rint(center) if whole_numbers else center


def multiplies_exactly(coordinates: Rescaled, dtype: Any) -> bool:
    """Whole numbers multiply and add without rounding while every partial sum fits the mantissa."""
    width, roundoff = coordinates.values.shape[1], float(np.finfo(dtype).eps) / 2
    return coordinates.whole_numbers and 16 * width * coordinates.largest**2 * roundoff <= 1


@dataclass(frozen=True)
class Bound:
    """For the product of [-2x, 1, |x|^2] and [y, |y|^2, 1], or half of that for unit rows."""

    error: float = 0.0
    floor: float = 0.0
    angular: bool = False

    @classmethod
    def of(cls, width: int, dtype: Any, longest_sum: int, *, angular: bool, shift: int = 0) -> Self:
        """The factors have been multiplied by two to the `shift`."""
        roundoff = float(np.finfo(dtype).eps) / 2
        error = 1.01 * ((2 * longest_sum + 7) * roundoff + (3 * width + 8) * UNIT_ROUNDOFF)
        floor = (width + 2) * 8 * float(np.finfo(dtype).tiny)
        if angular:  # unit rows are not exactly of length 1, and their plain dot product rounds too
            floor += math.ldexp((4 * width + 16) * UNIT_ROUNDOFF, 2 * shift)
        return cls(error, floor, angular)

    @property
    def relative_gap(self) -> float:
        return 4.2 * self.error

    def absolute_gaps(self, squared_norms: Floats) -> Floats:
        return (1.05 if self.angular else 2.1) * (3 * self.error * squared_norms + self.floor)

    def gaps_of_products(self, squared_norms: Floats, largest_squared_norm: float) -> Floats:
        """For the bare product of x and y, whose error is in step with |x| |y|. They need no relative gap."""
        longest = math.sqrt(largest_squared_norm + self.floor)
        return 2.1 * (self.error * np.sqrt(squared_norms + self.floor) * longest + self.floor * (1 + longest))
