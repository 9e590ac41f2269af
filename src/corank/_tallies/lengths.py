"""Tallies of the distances themselves, for stress, correlation and the Shepard diagram."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from corank._errors import InputError
from corank._jit import borrowed, helper, kernel, summing_kernel
from corank._scheduling.workspace import Workspace
from corank._spaces.base import Distances, Space, repair_batches
from corank._spaces.on_demand import Source, row_of, source_of
from corank._types import Array, Floats

# For one query, with d its distances in the data and e in the embedding: their means and sums of squares;
# the a that minimizes the sum of (d - a e)^2, and that sum; and their centered sums of squares and products.
MEAN_D, MEAN_E, SQUARES_D, SQUARES_E, SCALE, RESIDUAL, SPREAD_D, SPREAD_E, COVARIATION = range(9)
N_MOMENTS = 9

SHEPARD_BINS = 256
SHEPARD_RANGE = 2.0  # in units of `length_unit`, where the triangle inequality ends all distances

# A rounded value is used as it is if it exceeds its error bound this many times.
_TRUSTED_MARGIN = 2.0**30

# One space's rows; the floor of the trusted values in each; whether they are squares; and one over the unit.
_Side = tuple[Source, Floats, bool, float]


def length_unit(space: Space) -> float:
    """About the longest distance. Sums are taken in this unit, so that none overflows."""
    point, longest = 0, 0.0
    for _ in range(2):
        lengths = space.lengths(space.distances(np.array([point]), Workspace()).values[0])
        point = int(lengths.argmax())
        longest = max(longest, float(lengths[point]))
    return longest or 1.0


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
        counts[np.uint32(min(d[j] * per_bin, last)), np.uint32(min(e[j] * per_bin, last))] += 1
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
    values, queries = distances.values[rows], distances.queries[rows]
    if values.max(initial=0) == math.inf:
        raise InputError(
            "Some distances are infinite, so stress, scale_normalized_stress, pearson_r and the Shepard "
            "diagram are undefined. Leave them out of extra."
        )
    if not distances.space.is_exact:
        is_suspect = values < _TRUSTED_MARGIN * distances.absolute_gaps[rows, None]
        is_suspect[np.arange(len(rows)), queries] = False
        places, points = np.divmod(np.flatnonzero(is_suspect), distances.space.n)
        for batch in repair_batches(len(points), workspace):
            values[places[batch], points[batch]] = distances.exact(rows[places[batch]], points[batch])
    return replace(distances, queries=queries, values=values, absolute_gaps=np.full(len(rows), -math.inf))


def tally(
    pair: Sequence[Distances], units: Sequence[float], workspace: Workspace, moments: Floats, shepard_counts: Array
) -> None:
    """Of a strip in the data and in an embedding, with each length good to nine digits. An empty tally is skipped."""
    queries, n = pair[0].queries, pair[0].space.n
    data, embedding = (
        (source_of(own, workspace), _TRUSTED_MARGIN * own.absolute_gaps, own.space.squared, 1 / unit)
        for own, unit in zip(pair, units, strict=True)
    )
    room, is_done = workspace.buffer("lengths", (2, n), np.float64), np.empty(len(queries), np.bool_)
    _tally_trusted_rows((data, embedding), queries, room, moments, shepard_counts, is_done)
    if len(rows := np.flatnonzero(~is_done)):
        left = moments[rows]
        tally([_repaired(own, rows, workspace) for own in pair], units, workspace, left, shepard_counts)
        moments[rows] = left
