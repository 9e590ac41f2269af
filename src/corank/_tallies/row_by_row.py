"""The whole pass for an embedding of a few columns, one row at a time, so that no row leaves the core's cache.

It runs the same kernels as the pass in strips. Of each row, only the first columns that are asked for come out.
Points are sorted with their data ranks as names, so that the order itself gives those ranks.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from corank._jit import kernel
from corank._ranking import buckets, runs
from corank._ranking.crossing import copy_head, invert, rank_type
from corank._ranking.order import Order, Ranker
from corank._ranking.ties import shuffle_ties
from corank._spaces.base import Distances, Space
from corank._spaces.on_demand import Source, row_of, source_of
from corank._tallies.ranks import ROWS_AT_ONCE, add_rank_sums, rnx_areas
from corank._types import Array, Floats
from corank._vectors import gather

# Long ties sort fastest by position, so names are not used after a row with more ties than one in this many.
_RANKS_PER_TIE = 16


class Widths(NamedTuple):
    """How many columns are wanted."""

    values: int
    order: int
    ranks: int


def suits(space: Space) -> bool:
    return space.has_recipe and space.is_exact


@kernel
def _rank_rows(
    source: Source,
    salts: Array,
    data: tuple[Array, Array, Array],
    rows: tuple[Array, Array, Array, Array, Array],
    scratch: runs.Scratch,
    heads: tuple[Floats, Array, Array, Array, Array, Array],
    tallies: tuple[Array, Array, Floats],
) -> None:
    _, n, queries, _, _, _ = source
    data_order, data_ranks, names = data
    order, close, in_runs, in_embedding, in_data = rows
    sums, weights, areas = tallies
    whole_row, no_gap = np.array([0, n]), np.zeros(1)
    ties = heads[3]
    for first in range(0, len(queries), ROWS_AT_ONCE):
        count = min(ROWS_AT_ONCE, len(queries) - first)
        for held in range(count):
            row = first + held
            values, own_ranks, members = row_of(source, row), in_data[held], 0
            is_named = names.size > 0 and (row == 0 or ties[row - 1] * _RANKS_PER_TIE < n)
            if is_named:
                soon = values, data_order[row] if heads[1].shape[1] == n else order
                buckets.sort_row((values, names[row]), 0.0, 0.0, order, close, scratch.for_buckets, soon)
                copy_head(order, own_ranks)
                # What is left in runs gets its position back, and is sorted as usual.
                ties[row] = members = runs.list_places(close, in_runs)
                for i in range(members):
                    order[in_runs[i]] = data_order[row, own_ranks[in_runs[i]]]
            upcoming = order[:0] if is_named else data_order[row]
            runs.sort_rows((values, whole_row, order, close, ties[row : row + 1]), no_gap, 0.0, upcoming, scratch)
            for salt in salts:
                shuffle_ties(order, close, whole_row, queries[row : row + 1], salt)
            if is_named:
                for i in range(members):
                    own_ranks[in_runs[i]] = data_ranks[row, order[in_runs[i]]]
                gather(data_order[row], own_ranks, heads[1].shape[1], heads[1][row])
            else:
                gather(data_ranks[row], order, n, own_ranks)
                copy_head(order, heads[1][row])
            invert(own_ranks, n, in_embedding[held])
            copy_head(values, heads[0][row])
            copy_head(close, heads[2][row])
            copy_head(in_embedding[held], heads[4][row])
            copy_head(own_ranks, heads[5][row])
        add_rank_sums(in_embedding[:count], in_data[:count], sums)
        rnx_areas(in_embedding[:count], in_data[:count], weights, areas[first : first + count])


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
    in_embedding, in_data = buffer("crossed rows", (2, ROWS_AT_ONCE, n), rank)
    rows = (
        buffer("row in order", (n,), np.uint32),
        buffer("row of flags", (n,), np.uint8),
        buffer("places in runs", (n,), np.uint32),
        in_embedding,
        in_data,
    )
    values = buffer("head of values", (len(queries), widths.values), np.float64)
    points = buffer("head of order", (len(queries), widths.order), np.uint32)
    tied = buffer("head of flags", points.shape, np.uint8)
    ties = np.empty(len(queries), np.int64)
    in_embedding, in_data = buffer("heads of ranks", (2, len(queries), widths.ranks), rank)
    _rank_rows(
        source_of(distances, ranker.workspace),
        np.array([] if ranker.tie_salt is None else [ranker.tie_salt], np.uint64),
        (data.points, data_ranks, data_ranks if rank is np.uint16 else np.empty((0, 0), np.uint16)),
        rows,
        once(runs.scratch_for, n),
        (values, points, tied, ties, in_embedding, in_data),
        tallies,
    )
    return Order(replace(distances, values=values), points, tied.view(np.bool_), ties), in_embedding, in_data
