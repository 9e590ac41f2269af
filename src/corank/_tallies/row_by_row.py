"""The whole pass for an embedding of a few columns, one row at a time, so that no row leaves the core's cache.

It runs the same kernels as the pass in strips. Of each row, only the first columns that are asked for come out.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from corank._jit import helper, kernel
from corank._ranking import runs
from corank._ranking.order import Order, Ranker, cross_row, rank_type
from corank._ranking.ties import shuffle_ties
from corank._spaces.base import Distances, Space
from corank._spaces.on_demand import Source, row_of, source_of
from corank._tallies.ranks import ROWS_AT_ONCE, add_rank_sums, rnx_areas
from corank._types import Array, Floats


class Widths(NamedTuple):
    """How many columns are wanted."""

    values: int
    order: int
    ranks: int


def suits(space: Space) -> bool:
    return space.has_recipe and space.is_exact


@helper
def _copy_head(row: Array, head: Array) -> None:
    for t in range(len(head)):
        head[t] = row[t]


@kernel
def _rank_rows(
    source: Source,
    salts: Array,
    data_order: Array,
    rows: tuple[Array, Array, Array, Array, Array],
    scratch: runs.Scratch,
    heads: tuple[Floats, Array, Array, Array, Array, Array],
    tallies: tuple[Array, Array, Floats],
) -> None:
    _, n, queries, _, _, _ = source
    order, close, by_point, in_embedding, in_data = rows
    sums, weights, areas = tallies
    whole_row, no_gap = np.array([0, n]), np.zeros(1)
    for first in range(0, len(queries), ROWS_AT_ONCE):
        count = min(ROWS_AT_ONCE, len(queries) - first)
        for held in range(count):
            row = first + held
            values = row_of(source, row)
            runs.sort_rows(
                (values, whole_row, order, close, heads[3][row : row + 1]), no_gap, 0.0, data_order[row], scratch
            )
            for salt in salts:
                shuffle_ties(order, close, whole_row, queries[row : row + 1], salt)
            cross_row(n, data_order[row], order, by_point, in_embedding[held], in_data[held])
            _copy_head(values, heads[0][row])
            _copy_head(order, heads[1][row])
            _copy_head(close, heads[2][row])
            _copy_head(in_embedding[held], heads[4][row])
            _copy_head(in_data[held], heads[5][row])
        add_rank_sums(in_embedding[:count], in_data[:count], sums)
        rnx_areas(in_embedding[:count], in_data[:count], weights, areas[first : first + count])


def rank_and_cross(
    distances: Distances, data: Order, ranker: Ranker, widths: Widths, sums: Array, area_weights: Array, areas: Floats
) -> tuple[Order, Array, Array]:
    """The embedding's order and both crossed ranks. Whole rows are tallied here, into `sums` and `areas`."""
    queries, n, rank = distances.queries, distances.space.n, rank_type(distances.space.n)
    buffer, once = ranker.workspace.buffer, ranker.workspace.once
    in_embedding, in_data = buffer("crossed rows", (2, ROWS_AT_ONCE, n), rank)
    rows = (
        buffer("row in order", (n,), np.uint32),
        buffer("row of flags", (n,), np.uint8),
        buffer("ranks by point", (n,), rank),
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
        data.points,
        rows,
        once(runs.scratch_for, n),
        (values, points, tied, ties, in_embedding, in_data),
        (sums, area_weights, areas),
    )
    return Order(replace(distances, values=values), points, tied.view(np.bool_), ties), in_embedding, in_data
