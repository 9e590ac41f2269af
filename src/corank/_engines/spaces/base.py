"""What every space gives: fast distances, a bound on their error, and exact distances of single pairs."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from corank._core import shim
from corank._core.metrics import ANGULAR_METRICS
from corank._core.types import Array, Floats
from corank._engines.partition import Partition
from corank._engines.scheduling.workspace import Workspace

UNIT_ROUNDOFF = 2.0**-53

_BYTES_PER_POINT, _BYTES_PER_BLOCK = 1920, 64 << 20
_FEWEST_QUERIES_PER_BLOCK = 16
_MOST_TERMS_THAT_ROUND = 1 << 16
_REPAIRS_PER_CALL, _REPAIRS_PER_CALL_ON_A_DEVICE = 1 << 14, 1 << 24


class Space:
    """Values are stand-ins that keep the order of distances, such as their squares."""

    n: int  # the columns of a row
    xp: Any = np
    device: Any = "cpu"
    n_new = 0
    pair_cost: float  # rough nanoseconds for one value on one core
    dtype: Any = np.float64
    squared = False  # a distance is the root of a value...
    exponent = 0  # ...times two to this power
    on_sphere = False  # such a distance is then a chord, and its arc is wanted
    angular = False
    rounding = 0.0  # how far from 0 the value of two equal points may be
    is_exact = True
    # Two values a <= b are surely in the right order if b - a > absolute_gaps(query) + relative_gap * b.
    relative_gap = 0.0
    trusted_margin = 2.0**30  # a rounded value serves as a length if it exceeds its gap this many times
    edges: Floats | None = None  # of its bins of distance, if the plan needs those
    partition: Partition | None = None  # of its points, if the estimates have made one
    has_recipe = False  # whether rows are best computed on demand
    efficient_height = 1  # fewer queries than this in one call of `fill` waste time

    def measure_in(self, metric: str, exponent: int, width: int) -> None:
        """Say what the values stand for, under one of the tuned metrics, of points that were scaled by 2**-exponent."""
        self.squared, self.angular = metric == "euclidean", metric in ANGULAR_METRICS
        self.exponent = exponent * (1 if self.squared else 2)
        self.rounding = self.angular * (4 + 2 * math.sqrt(min(width, _MOST_TERMS_THAT_ROUND))) * 2 * UNIT_ROUNDOFF

    def keep_candidates(self, n: int) -> None:
        """Make the points from n - 1 on new ones: each ranks those before, and takes the last column itself."""
        self.n_new, self.n = self.n - (n - 1), n

    def own_columns(self, queries: Array) -> Array:
        return np.minimum(queries, self.n - 1)

    def fill(self, queries: Array, out: Array, workspace: Workspace) -> None:
        """Write one row of values for each query. A space gives this, or its own `distances`."""
        raise NotImplementedError

    def absolute_gaps(self, queries: Array) -> Floats:
        return np.zeros(len(queries))

    def exact(self, queries: Array, points: Array) -> Floats:
        """The exact value of each pair. It is asked for only if the rows are not exact, or not kept."""
        raise NotImplementedError

    def between(self, queries: Array, points: Array) -> Floats:
        """The exact values from each query to each of some points, on the host."""
        values = self.exact(
            queries.repeat(len(points)).astype(np.int64), np.tile(points, len(queries)).astype(np.int64)
        )
        return shim.to_host(values).reshape(len(queries), -1)

    def recipe(self, queries: Array, workspace: Workspace) -> tuple[int, Array, Array]:
        """What `panels.sum_row` needs for the rows of these queries: its term, their own side, and the panels."""
        raise NotImplementedError

    def lengths(self, values: Any, xp: Any = np) -> Any:
        """Distances, short of the factor 2**exponent."""
        lengths = xp.maximum(xp.astype(values, xp.float64, copy=False), 0.0)
        lengths = xp.sqrt(lengths) if self.squared else lengths
        return 2 * xp.asin(xp.minimum(lengths / 2, 1.0)) if self.on_sphere else lengths

    def block_height(self, n_queries: int) -> int:
        """Queries per block. It never depends on the number of threads."""
        value_bytes = np.dtype(self.dtype).itemsize
        efficient = _BYTES_PER_POINT // value_bytes
        affordable = _BYTES_PER_BLOCK // (self.n * value_bytes)
        return max(_FEWEST_QUERIES_PER_BLOCK, min(efficient, affordable, n_queries // 8))

    def strips(self, queries: Array, height: int, workspace: Workspace, role: str) -> Iterator["Distances"]:
        """Distances for `height` queries at a time. Spaces of one role share a buffer, so use each at once."""
        at_once = height < self.efficient_height
        if at_once:
            block = self.distances(queries, workspace, id(self))
        for start in range(0, len(queries), height):
            workspace.stop_if_cancelled()
            rows = slice(start, start + height)
            if at_once:
                yield Distances(self, queries[rows], block.values[rows], block.absolute_gaps[rows])
            else:
                yield self.distances(queries[rows], workspace, role)

    def strips_on_demand(self, queries: Array, height: int) -> Iterator["Distances"]:
        """Strips without values, for a space that has a recipe."""
        for start in range(0, len(queries), height):
            own = queries[start : start + height]
            yield Distances(self, own, np.empty((len(own), 0), self.dtype), self.absolute_gaps(own))

    def distances(self, queries: Array, workspace: Workspace, owner: object = None) -> "Distances":
        values = workspace.buffer(("distances", owner), (len(queries), self.n), self.dtype)
        self.fill(queries, values, workspace)
        values[np.arange(len(queries)), self.own_columns(queries)] = -np.inf
        return Distances(self, queries, values, self.absolute_gaps(queries))


@dataclass(frozen=True)
class Distances:
    """One row for each query. Its own entry is -inf, so it takes rank 0 and its neighbors count from 1.

    The values have no columns if rows are computed on demand.
    """

    space: Space
    queries: Array
    values: Any
    absolute_gaps: Floats

    @property
    def columns(self) -> Array:
        """Each query's own."""
        return self.space.own_columns(self.queries)

    def exact(self, rows: Any, points: Any) -> Any:
        """Of some pairs, all on the space's device."""
        xp = self.space.xp
        points = xp.astype(points, xp.int64)
        if self.space.is_exact and self.values.shape[1]:
            return xp.astype(self.values[rows, points], xp.float64, copy=False)
        return self.space.exact(shim.like(xp, rows, self.queries)[rows], points)


def column_tiles(points: range, width: int, workspace: Workspace) -> Iterator[slice]:
    """Split the points into pieces, between which a cancelled run stops."""
    for start in points[::width]:
        workspace.stop_if_cancelled()
        yield slice(start, min(start + width, points.stop))


def repair_batches(pairs: int, workspace: Workspace, xp: Any = np) -> Iterator[slice]:
    """Split the pairs that need exact values in the same way."""
    return column_tiles(range(pairs), _REPAIRS_PER_CALL if xp is np else _REPAIRS_PER_CALL_ON_A_DEVICE, workspace)
