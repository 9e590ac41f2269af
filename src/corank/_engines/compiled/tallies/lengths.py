"""Tallies of the distances themselves, for stress, correlation and the Shepard diagram."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from corank._core.block import Unit
from corank._core.types import Array, Floats
from corank._engines.compiled.jit import borrowed, helper, kernel, summing_kernel
from corank._engines.compiled.spaces.on_demand import Source, row_of, source_of
from corank._engines.scheduling.workspace import Workspace
from corank._engines.spaces.base import Distances
from corank._engines.spaces.lengths import TRUSTED_MARGIN, trusted_values
from corank._measures.diagrams import SHEPARD_BINS, SHEPARD_NUDGE, SHEPARD_RANGE
from corank._measures.distances import N_MOMENTS

# One space's rows; the floor of the trusted values in each; whether they are squares; and one over the unit.
_Side = tuple[Source, Floats, bool, float]


@helper
def _write_lengths(side: _Side, row: int, out: Floats) -> bool:
    """Also tell whether all can be trusted: only the query's own value is infinite or under the floor."""
    source, floors, squared, per_unit = side
    values, floor, suspects = row_of(source, row), floors[row], 0
    for j in range(len(values)):
        value = values[j]
        suspects += (value < floor) | (value == math.inf)
        value = value if value > 0 else 0.0
        out[j] = (math.sqrt(value) if squared else value) * per_unit
    return suspects <= 1


@summing_kernel
def _write_moments(d: Floats, e: Floats, query: int, out: Floats) -> None:
    """Two passes, because one would lose half the digits of a small stress."""
    sum_d = sum_e = squares_d = squares_e = products = 0.0
    for j in range(len(d)):
        sum_d += d[j]
        sum_e += e[j]
        squares_d += d[j] * d[j]
        squares_e += e[j] * e[j]
        products += d[j] * e[j]
    others = len(d) - 1
    mean_d, mean_e, scale = sum_d / others, sum_e / others, products / squares_e if squares_e else 0.0
    residual = spread_d = spread_e = covariation = 0.0
    for start, stop in ((0, query), (query + 1, len(d))):
        part_d, part_e = d[start:stop], e[start:stop]
        for j in range(len(part_d)):
            miss, off_d, off_e = part_d[j] - scale * part_e[j], part_d[j] - mean_d, part_e[j] - mean_e
            residual += miss * miss
            spread_d += off_d * off_d
            spread_e += off_e * off_e
            covariation += off_d * off_e
    moments = (mean_d, mean_e, squares_d, squares_e, scale, residual, spread_d, spread_e, covariation)
    for slot in range(N_MOMENTS):
        out[slot] = moments[slot]


@helper
def _add_shepard_counts(d: Floats, e: Floats, counts: Array) -> None:
    last, per_bin = SHEPARD_BINS - 1.0, SHEPARD_BINS / SHEPARD_RANGE
    for j in range(len(d)):
        row, column = d[j] * per_bin + SHEPARD_NUDGE, e[j] * per_bin + SHEPARD_NUDGE
        counts[np.uint32(min(row, last)), np.uint32(min(column, last))] += 1
    counts[0, 0] -= 1  # the query's distance to itself


@kernel
def _tally_trusted_rows(
    sides: tuple[_Side, _Side], queries: Array, room: Floats, moments: Floats, counts: Array, is_done: Array
) -> None:
    (data, embedding), room, moments = borrowed((sides, room, moments))
    d, e = room[0], room[1]
    for row in range(len(queries)):
        is_done[row] = _write_lengths(data, row, d) and _write_lengths(embedding, row, e)
        if is_done[row] and moments.size:
            _write_moments(d, e, queries[row], moments[row])
        if is_done[row] and counts.size:
            _add_shepard_counts(d, e, counts)


def _repaired(distances: Distances, rows: Array, workspace: Workspace) -> Distances:
    """A copy of some rows, with exact values for those under the floor. Rows computed on demand are exact."""
    some = Distances(distances.space, distances.queries[rows], distances.values[rows], distances.absolute_gaps[rows])
    values = trusted_values(np, some, workspace) if some.values.size else some.values
    return replace(some, values=values, absolute_gaps=np.full(len(rows), -math.inf))


def tally(
    pair: Sequence[Distances], units: Sequence[Unit], workspace: Workspace, moments: Floats, shepard_counts: Array
) -> None:
    """Of a strip in the data and in an embedding, with each length good to nine digits. An empty tally is skipped."""
    queries, n = pair[0].queries, pair[0].space.n
    data, embedding = (
        (source_of(own, workspace), TRUSTED_MARGIN * own.absolute_gaps, own.space.squared, 1 / unit.size)
        for own, unit in zip(pair, units, strict=True)
    )
    room, is_done = workspace.buffer("lengths", (2, n), np.float64), np.empty(len(queries), np.bool_)
    _tally_trusted_rows((data, embedding), queries, room, moments, shepard_counts, is_done)
    if len(rows := np.flatnonzero(~is_done)):
        left = moments[rows]
        tally([_repaired(own, rows, workspace) for own in pair], units, workspace, left, shepard_counts)
        moments[rows] = left
