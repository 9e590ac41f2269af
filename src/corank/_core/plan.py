"""What a pass collects: tallies, each with what it needs of a block. An engine provides the union of those needs."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields
from enum import Enum, IntEnum, auto
from typing import Any

MOST_NEIGHBORS_KEPT = 100


class Depth(IntEnum):
    """How many ranks of each query are needed. Each reaches at least as far as the one before."""

    NONE = 0
    KEPT = auto()  # the neighbors that a result keeps, which may stop short of k. No measure may rest on them.
    LOCAL_K = auto()  # the largest k with per-point values
    CHECKPOINTS = auto()  # likewise, with the bands of a sample
    MAX_K = auto()  # as far as curves go
    ALL = auto()  # every rank, which rules out max_k


@dataclass(frozen=True, kw_only=True)
class Needs:
    order: Depth = Depth.NONE  # a space's own order of neighbors
    neighbor_lengths: bool = False  # their exact distances
    in_embedding: Depth = Depth.NONE  # the embedding ranks of the data's neighbors
    in_data: Depth = Depth.NONE  # the data ranks of the embedding's neighbors
    lengths: bool = False  # the distances to all points
    edges: bool = False  # that cut a space's distances into bins of about equal counts
    labels: bool = False
    ties: bool = False  # whether ties may have swayed a query

    @classmethod
    def union(cls, several: Iterable[Needs]) -> Needs:
        several = [cls(), *several]
        return cls(**{each.name: max(getattr(needs, each.name) for needs in several) for each in fields(cls)})

    @property
    def deepest(self) -> Depth:
        return max(self.order, self.in_embedding, self.in_data)


class Merge(Enum):
    ROWS = auto()  # one row for each query
    SUM = auto()  # added up over all queries
    SCRATCH = auto()  # rows that the pass uses, and no record keeps


@dataclass(frozen=True, eq=False)
class Tally:
    """Reduces a block to a few small arrays. Their names are part of the saved format, and never change meaning."""

    outputs: Mapping[str, Merge]
    needs: Needs
    compute: Callable[[Any], Any]  # from a `Block` to its one output, or a tuple of them
    in_each_space: bool = False  # if not, it is of each embedding beside the data

    @property
    def name(self) -> str:
        return next(iter(self.outputs))


def tally(needs: Needs, *, in_each_space: bool = False, **outputs: Merge) -> Callable[[Callable[[Any], Any]], Tally]:
    """Declare a function of a `Block`, written against `block.xp`, as a tally."""
    return lambda compute: Tally(outputs, needs, compute, in_each_space)


def log_spaced(limit: int) -> list[int]:
    """1, 2, 5, 10, 20, 50, ... up to the limit."""
    return [k for power in range(len(str(limit))) for step in (1, 2, 5) if (k := step * 10**power) <= limit]


@dataclass(frozen=True)
class Plan:
    n: int
    depth: int  # the largest k
    local_k: tuple[int, ...]
    checkpoints: tuple[int, ...]  # where per-query totals are kept: local_k, and the bands of a sample
    extra: frozenset[str] = frozenset()
    n_new: int | None = None  # how many points are scored against a reference set. Each of them is the last of n.
    is_approximate: bool = False
    has_lengths: bool = True  # inner products give an order, but no distances
    tallies: tuple[Tally, ...] = field(default=(), compare=False)  # a record has their outputs instead

    @property
    def has_every_k(self) -> bool:
        return self.depth == self.n - 1

    @property
    def n_points(self) -> int:
        """How many points can be queries."""
        return self.n_new or self.n

    @property
    def first_point(self) -> int:
        """The row of the first such point in a space, where new points follow the reference set."""
        return self.n - 1 if self.n_new else 0

    @property
    def neighbors_kept(self) -> int:
        return min(self.local_k[-1], MOST_NEIGHBORS_KEPT)

    @property
    def needs(self) -> Needs:
        return Needs.union(each.needs for each in self.tallies)

    def ranks(self, depth: Depth) -> int:
        return (0, self.neighbors_kept, self.local_k[-1], self.checkpoints[-1], self.depth, self.n - 1)[depth]
