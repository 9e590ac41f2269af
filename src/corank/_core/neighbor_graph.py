"""The user's own nearest-neighbor graph of the data."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from corank._core.containers import as_numbers, is_sparse, unwrapped
from corank._core.errors import InputError
from corank._core.types import Array


@dataclass(frozen=True)
class Offered:
    """A graph that came with the data. If it does not fit, it is passed over without an error."""

    graph: Any


@dataclass(frozen=True)
class NeighborGraph:
    """Each ranked point's list of others, in any order, end to end."""

    starts: Array
    points: Array
    is_asked_for: bool

    @cached_property
    def counts(self) -> Array:
        return np.diff(self.starts)

    def lists(self, rows: Array, least_width: int = 1) -> Array:
        """Filled up with -1."""
        counts = self.counts[rows]
        lists = np.full((len(rows), max(least_width, counts.max())), -1, np.int32)
        places = self.starts[rows, None] + np.arange(lists.shape[1])
        is_listed = places < self.starts[rows + 1, None]
        lists[is_listed] = self.points[places[is_listed]]
        return lists


def as_neighbor_graph(value: Any, n_rows: int, kept: Array) -> NeighborGraph | None:
    """Without each point itself, repeats, blanks and dropped rows."""
    from scipy.sparse import csr_array

    is_asked_for, value = (False, value.graph) if isinstance(value, Offered) else (True, value)
    if isinstance(value, tuple) and len(value) == 2:  # row numbers and distances, in either order
        value = next(
            (each for each in value if as_numbers(unwrapped(each, "neighbors"), "neighbors").dtype.kind in "iu"), value
        )
    value = unwrapped(value, "neighbors")
    if not is_sparse(value):
        rows, points = _entries(as_numbers(value, "neighbors"), n_rows)
    elif value.shape == (n_rows, n_rows):
        rows, points = value.tocoo().coords  # a stored 0 is a neighbor too: a duplicate
    elif not is_asked_for:
        return None
    else:
        raise InputError(f"neighbors has shape {value.shape}, but a sparse graph of the data has {(n_rows, n_rows)}.")
    is_other = rows != points
    graph = csr_array((np.ones(is_other.sum(), bool), (rows[is_other], points[is_other])), (n_rows, n_rows))
    graph = graph if len(kept) == n_rows else graph[kept][:, kept]
    return NeighborGraph(graph.indptr, graph.indices, is_asked_for)


def _entries(lists: Array, n_rows: int) -> tuple[Array, Array]:
    if lists.ndim != 2 or len(lists) != n_rows or not lists.size:
        raise InputError(f"neighbors has shape {lists.shape}, and should have a list for each of the {n_rows} rows.")
    is_listed = lists >= 0
    points = lists[is_listed]
    if lists.dtype.kind == "b" or (lists.dtype.kind == "f" and (points != np.rint(points)).any()):
        raise InputError("neighbors should hold row numbers, not distances or flags. Or pass a sparse matrix.")
    if points.max(initial=0) >= n_rows:
        remedy = "If it counts from 1, as R does, subtract 1." if points.min() > 0 else "Mark blanks with -1."
        raise InputError(f"neighbors lists row {points.max():.0f}, but the rows are 0 to {n_rows - 1}. {remedy}")
    return np.arange(n_rows, dtype=np.int32).repeat(is_listed.sum(axis=1)), points.astype(np.int32)
