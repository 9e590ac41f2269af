"""What the compiled engine's dense spaces share."""

from abc import abstractmethod
from functools import cached_property

import numpy as np

from corank._core.types import Array, Floats, read_only
from corank._engines.scheduling.workspace import Workspace
from corank._engines.spaces.base import Space

NARROW = 8  # up to this many columns, a row is as fast to compute as to read from memory
WIDE = 128  # from this many columns on, distances cost more than their ranking


class CoordinateSpace(Space):
    """Dense rows of coordinates, whose values can be had for any range of the points."""

    def __init__(self, points: Array, *, angular: bool) -> None:
        self._points, self.angular = read_only(points), angular
        self.n, self.width = points.shape
        self.efficient_height = 1 if self.width <= NARROW else 120 if self.width < WIDE else 240

    @cached_property
    def float64_points(self) -> Floats:
        """For kernels that are too large to compile for each type."""
        return np.ascontiguousarray(self._points, np.float64)

    @abstractmethod
    def fill_points(self, queries: Array, points: range, out: Array, workspace: Workspace) -> None:
        """Write those columns of `out`."""

    def fill(self, queries: Array, out: Array, workspace: Workspace) -> None:
        self.fill_points(queries, range(self.n), out, workspace)
