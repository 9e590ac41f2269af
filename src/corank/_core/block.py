"""The block interface: what an engine provides for some queries in one space, and what a tally may read of it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from corank._core.plan import Depth, Needs, Plan


class Unit(NamedTuple):
    """About a space's longest distance: `size` times two to the `exponent`. Sums in this unit cannot overflow."""

    size: float
    exponent: int

    def in_terms_of(self, other: "Unit") -> float:
        with np.errstate(over="ignore"):
            return float(np.ldexp(self.size / other.size, int(self.exponent - other.exponent)))


@dataclass(eq=False)
class Ranked:
    """One row for each query. Column t is about its t-th neighbor, and column 0 about the query itself.

    Each array reaches at least as far as the plan needs, and is None if it needs none.
    """

    order: Any  # the neighbors' row numbers
    tied: Any  # whether each is exactly as far as the one before it
    nearest_lengths: Callable[[Any], Any]  # the exact distances of a few points for each query
    lengths: Callable[[], Any]  # the distances to all points, in row order and in `unit`, good to nine digits
    unit: Unit
    rounding: float = field(default=0.0, kw_only=True)  # how far apart two equal points may seem
    edges: Any = field(default=None, kw_only=True)  # in `unit`, and on the host
    # The rest is for an embedding.
    in_embedding: Any = None  # its rank of the data's t-th neighbor
    in_data: Any = None  # the data's rank of its own t-th neighbor
    swayed: Any = None  # whether another order of ties could move the query's scores noticeably


@dataclass(frozen=True)
class Block:
    """What one tally has declared, cut to just that size. To read anything else raises."""

    xp: Any  # the array namespace
    plan: Plan
    needs: Needs
    queries: Any  # each query's own column. New points all have the last.
    _own: Ranked
    _data: Ranked
    _codes: Any
    _own_codes: Any

    @property
    def of_data(self) -> "Block":
        """The same queries in the data, for a tally of an embedding."""
        return replace(self, _own=self._data)

    @property
    def order(self) -> Any:
        return self._head(self._own.order, self._declared("order"))

    @property
    def tied(self) -> Any:
        return self._head(self._own.tied, self._declared("order"))

    @property
    def neighbor_lengths(self) -> Any:
        """The exact distance of each neighbor in `order`, from the first on, short of the unit's power of two."""
        self._declared("neighbor_lengths")
        return self._own.nearest_lengths(self.order[:, 1:])

    def lengths_to(self, points: Any) -> Any:
        """Likewise of any few points for each query. Equal points are at exactly 0."""
        self._declared("neighbor_lengths")
        lengths = self._own.nearest_lengths(points)
        return self.xp.where(lengths > self._own.rounding, lengths, self.xp.zeros_like(lengths))

    @property
    def in_embedding(self) -> Any:
        return self._head(self._own.in_embedding, self._declared("in_embedding"))

    @property
    def in_data(self) -> Any:
        return self._head(self._own.in_data, self._declared("in_data"))

    @property
    def lengths(self) -> Any:
        self._declared("lengths")
        return self._own.lengths()

    @property
    def data_lengths(self) -> Any:
        self._declared("lengths")
        return self._data.lengths()

    @property
    def scale(self) -> float:
        """What turns `lengths` into the unit of `data_lengths`."""
        self._declared("lengths")
        return self._own.unit.in_terms_of(self._data.unit)

    @property
    def edges(self) -> Any:
        """Sorted. A length's bin is the number of edges below it."""
        self._declared("edges")
        return self.xp.asarray(self._own.edges, device=self.queries.device)

    @property
    def codes(self) -> Any:
        """Each column's class, from 0, or -1. The column that new points share has none."""
        self._declared("labels")
        return self._codes

    @property
    def own_codes(self) -> Any:
        """Each query's class."""
        self._declared("labels")
        return self._own_codes

    @property
    def swayed(self) -> Any:
        self._declared("ties")
        return self._own.swayed

    def _declared(self, need: str) -> Any:
        if not (declared := getattr(self.needs, need)):
            raise RuntimeError(f"A tally read {need}, which is not among its needs.")
        return declared

    def _head(self, rows: Any, depth: Depth) -> Any:
        width = self.plan.ranks(depth) + 1
        if rows.shape[1] < width:
            raise RuntimeError(f"The engine gave {rows.shape[1]} ranks where {width} were planned.")
        return self.xp.astype(rows[:, :width], self.xp.bool if rows.dtype == self.xp.bool else self.xp.int64)
