"""The whole pass for an embedding of a few columns, one row at a time, so that no row leaves the core's cache.

It runs the same kernels as the pass in strips. Of each row, only the first columns that are asked for come out.
Points are sorted with their data ranks as names, so that the order itself gives those ranks.
"""

from typing import NamedTuple

import numpy as np

from corank._jit import borrowed, kernel
from corank._ranking import buckets, runs
from corank._ranking.crossing import copy_head, inverse_type, invert, rank_type
from corank._ranking.order import Order, Ranker
from corank._ranking.ties import shuffle_ties
from corank._spaces.base import Distances, Space
from corank._spaces.on_demand import Source, row_of, source_of
from corank._tallies.ranks import ROWS_AT_ONCE, add_rank_sums, rnx_areas
from corank._types import Array, Floats
from corank._vectors import aligned_empty, gather

# Runs are sorted by position, so a strip stops using names once they hold more of a row than one in this many.
_RANKS_PER_MEMBER = 16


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

    order: Array
    close: Array
    places_in_runs: Array
    bounds: Array
    in_embedding: Array
    in_data: Array


def suits(space: Space) -> bool:
    return space.has_recipe and space.is_exact


@kernel
def _rank_rows(
    source: Source,
    salts: Array,
    data: tuple[Array, Array, Array],
    room: _Room,
    scratch: runs.Scratch,
    heads: _Heads,
    tallies: tuple[Array, Array, Floats],
) -> None:
    source, data, room, scratch, heads, tallies = borrowed((source, data, room, scratch, heads, tallies))
    _, n, queries, _, _, _ = source
    data_order, data_ranks, all_names = data
    order, close, in_runs, bounds, in_embedding, in_data = room
    sums, weights, areas = tallies
    is_named = all_names.size > 0
    for row in range(len(queries)):
        held, members = row % ROWS_AT_ONCE, 0
        values, own_ranks, head = row_of(source, row), in_data[held], heads.order[row]
        own = values, all_names[row] if is_named else scratch.no_names
        soon = values, data_order[row] if len(head) == n else order
        buckets.sort_row(scratch.sort_row, (own, 0.0, 0.0, order, close, scratch.for_buckets, soon))
        if is_named:
            # The order holds ranks. What is left in runs gets its position back, to be sorted as usual.
            copy_head(order, own_ranks)
            members = runs.list_places(close, in_runs)
            for i in range(members):
                order[in_runs[i]] = data_order[row, own_ranks[in_runs[i]]]
        heads.ties[row] = runs.sort_runs(scratch.sort_runs, (values, 0.0, 0.0, order, close, scratch))
        if len(salts):
            shuffle_ties(order, close, bounds, queries[row : row + 1], salts[0])
        if is_named:
            for i in range(members):
                own_ranks[in_runs[i]] = data_ranks[row, order[in_runs[i]]]
            gather(data_order[row], own_ranks, len(head), head)
            is_named = members * _RANKS_PER_MEMBER < n
        else:
            gather(data_ranks[row], order, n, own_ranks)
            copy_head(order, head)
        invert(own_ranks, n, in_embedding[held])
        copy_head(close, heads.tied[row])
        copy_head(in_embedding[held], heads.in_embedding[row])
        copy_head(own_ranks, heads.in_data[row])
        if held + 1 == ROWS_AT_ONCE or row + 1 == len(queries):
            add_rank_sums(in_embedding[: held + 1], in_data[: held + 1], sums)
            rnx_areas(in_embedding[: held + 1], in_data[: held + 1], weights, areas[row - held :])


def _room_for(n: int) -> _Room:
    order, places = (aligned_empty((n,), np.uint32) for _ in range(2))
    in_embedding, in_data = (aligned_empty((ROWS_AT_ONCE, n), kind) for kind in (inverse_type(n), rank_type(n)))
    return _Room(order, aligned_empty((n,), np.uint8), places, np.array([0, n]), in_embedding, in_data)


def rank_and_cross(
    distances: Distances,
    data: Order,
    data_ranks: Array,
    ranker: Ranker,
    widths: Widths,
    tallies: tuple[Array, Array, Floats],
) -> tuple[Order, Array, Array]:
    """The embedding's order and both crossed ranks. The tallies are the sums, the area weights and the areas."""
    queries, n, rank = distances.queries, distances.space.n, rank_type(distances.space.n)
    buffer, once = ranker.workspace.buffer, ranker.workspace.once
    points = buffer("head of order", (len(queries), widths.order), np.uint32)
    tied = buffer("head of flags", points.shape, np.uint8)
    ties = np.empty(len(queries), np.int64)
    in_embedding, in_data = buffer("heads of ranks", (2, len(queries), widths.ranks), rank)
    _rank_rows(
        source_of(distances, ranker.workspace),
        np.array([] if ranker.tie_salt is None else [ranker.tie_salt], np.uint64),
        (data.points, data_ranks, data_ranks if rank is np.uint16 else np.empty((0, 0), np.uint16)),
        once(_room_for, n),
        once(runs.scratch_for, n),
        _Heads(points, tied, in_embedding, in_data, ties),
        tallies,
    )
    return Order(distances, points, tied.view(np.bool_), ties), in_embedding, in_data
