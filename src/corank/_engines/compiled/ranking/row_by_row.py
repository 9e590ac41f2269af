"""The whole pass for an embedding of a few columns, one row at a time, so that no row leaves the core's cache.

It runs the same kernels as the pass in strips. Of each row, only the first columns that are asked for come out.
Distances are computed in the order of the query's neighbors in the data, so sorting them gives the data ranks.
"""

from typing import NamedTuple

import numpy as np

from corank._core.types import Array, Floats, read_only
from corank._engines.compiled.jit import borrowed, helper, kernel
from corank._engines.compiled.ranking import buckets, runs
from corank._engines.compiled.ranking.crossing import copy_head, inverse_type, invert, rank_type
from corank._engines.compiled.ranking.order import Order, Ranker
from corank._engines.compiled.ranking.ties import Rule, order_row, rule_of
from corank._engines.compiled.spaces.coordinates import CoordinateSpace
from corank._engines.compiled.spaces.in_order import values_in_order
from corank._engines.compiled.tallies.ranks import ROWS_AT_ONCE, add_rank_sums, rnx_areas
from corank._engines.compiled.vectors import gather
from corank._engines.scheduling.workspace import aligned_empty
from corank._engines.spaces.base import Distances, Space

# Ties are first put by row number, so a strip goes on in that order once over one point in this many is tied.
_RANKS_PER_TIED_POINT = 16


class Widths(NamedTuple):
    """How many columns are wanted."""

    order: int
    ranks: int


class _Heads(NamedTuple):
    """What comes out: the first columns of each query's rows, and its number of ties."""

    order: Array
    tied: Array
    in_embedding: Array
    in_data: Array
    ties: Array


class _Room(NamedTuple):
    """For one whole row, or for the few whose crossed ranks are summed at once."""

    values: Floats
    order: Array
    close: Array
    every_point: Array
    places_in_ties: Array
    data_ranks: Array
    in_embedding: Array
    in_data: Array


def suits(space: Space) -> bool:
    return isinstance(space, CoordinateSpace) and space.has_recipe and space.is_exact


@helper
def _order_ties_by_point(neighbors: Array, room: _Room, scratch: runs.Scratch) -> int:
    """Put row numbers in place of the data ranks of tied points, sort each tie by them, and count those points."""
    members = runs.list_places(room.close, room.places_in_ties)
    for place in room.places_in_ties[:members]:
        point = neighbors[room.order[place]]
        room.data_ranks[point], room.order[place], room.values[point] = room.order[place], point, 0
    runs.sort_runs(scratch.sort_runs, (room.values, 0.0, 0.0, room.order, room.close, scratch))
    return members


@kernel
def _rank_rows(
    embedding: tuple[Floats, bool],
    queries: Array,
    columns: Array,
    rule: Rule,
    data_order: Array,
    room: _Room,
    scratch: runs.Scratch,
    heads: _Heads,
    tallies: tuple[Array, Array, Floats],
) -> None:
    (points, angular), data_order, room, scratch = borrowed((embedding, data_order, room, scratch))
    heads, (sums, weights, areas) = borrowed((heads, tallies))
    values, order, close, every_point, places_in_ties, data_ranks, in_embedding, in_data = room
    n, follows_data = len(values), True
    for row in range(len(queries)):
        held, query, neighbors = row % ROWS_AT_ONCE, queries[row], data_order[row]
        own_ranks, taken = in_data[held], neighbors if follows_data else every_point
        values_in_order(points, points.shape[1], int(angular), query, taken, n, values)
        values[0 if follows_data else columns[row]] = -np.inf
        buckets.sort_row(scratch.sort_row, (values, 0.0, 0.0, order, close, scratch.for_buckets, (values, order)))
        heads.ties[row] = ties = runs.sort_runs(scratch.sort_runs, (values, 0.0, 0.0, order, close, scratch))
        members = _order_ties_by_point(neighbors, room, scratch) if ties and follows_data else 0
        if ties:
            order_row(rule.address, (order, close, query, columns[row], rule))
        if follows_data:
            for place in places_in_ties[:members]:
                order[place] = data_ranks[order[place]]
            copy_head(order, own_ranks)
            gather(neighbors, own_ranks, heads.order.shape[1], heads.order[row])
            follows_data = members * _RANKS_PER_TIED_POINT < n
        else:
            invert(neighbors, n, data_ranks)
            gather(data_ranks, order, n, own_ranks)
            copy_head(order, heads.order[row])
        invert(own_ranks, n, in_embedding[held])
        copy_head(close, heads.tied[row])
        copy_head(in_embedding[held], heads.in_embedding[row])
        copy_head(own_ranks, heads.in_data[row])
        if held + 1 == ROWS_AT_ONCE or row + 1 == len(queries):
            add_rank_sums(in_embedding[: held + 1], in_data[: held + 1], sums)
            rnx_areas(in_embedding[: held + 1], in_data[: held + 1], weights, areas[row - held :])


def _room_for(n: int) -> _Room:
    return _Room(
        values=aligned_empty((n,), np.float64),
        order=aligned_empty((n,), np.uint32),
        close=aligned_empty((n,), np.uint8),
        every_point=np.arange(n, dtype=np.uint32),
        places_in_ties=np.empty(n, np.uint32),
        data_ranks=np.empty(n, inverse_type(n)),
        in_embedding=aligned_empty((ROWS_AT_ONCE, n), inverse_type(n)),
        in_data=aligned_empty((ROWS_AT_ONCE, n), rank_type(n)),
    )


def rank_and_cross(
    distances: Distances,
    data: Order,
    ranker: Ranker,
    widths: Widths,
    tallies: tuple[Array, Array, Floats],
) -> tuple[Order, Array, Array]:
    """The embedding's order and both crossed ranks. The tallies are the sums, the area weights and the areas."""
    space, queries = distances.space, distances.queries
    assert isinstance(space, CoordinateSpace)
    n, rank = space.n, rank_type(space.n)
    buffer, once = ranker.workspace.buffer, ranker.workspace.once
    points = buffer("head of order", (len(queries), widths.order), np.uint32)
    tied = buffer("head of flags", points.shape, np.uint8)
    ties = np.empty(len(queries), np.int64)
    in_embedding, in_data = buffer("heads of ranks", (2, len(queries), widths.ranks), rank)
    _rank_rows(
        (read_only(space.float64_points), space.angular),
        queries,
        distances.columns,
        rule_of(ranker.ties, n, ranker.workspace),
        data.points,
        once(_room_for, n),
        once(runs.scratch_for, n),
        _Heads(points, tied, in_embedding, in_data, ties),
        tallies,
    )
    return Order(distances, points, tied.view(np.bool_), ties), in_embedding, in_data
