"""Tallies of the distances themselves, for stress, correlation and the Shepard diagram."""

import math

import numpy as np

from corank._errors import InputError
from corank._jit import kernel, summing_kernel
from corank._scheduling.workspace import Workspace
from corank._spaces.base import Distances, Space
from corank._types import Array, Floats

# For one query, with d its distances in the data and e in the embedding: their means and sums of squares;
# the a that minimizes the sum of (d - a e)^2, and that sum; and their centered sums of squares and products.
MEAN_D, MEAN_E, SQUARES_D, SQUARES_E, SCALE, RESIDUAL, SPREAD_D, SPREAD_E, COVARIATION = range(9)
N_MOMENTS = 9

SHEPARD_BINS = 256
SHEPARD_RANGE = 2.0  # in units of `length_unit`, where the triangle inequality ends all distances

# A rounded value is used as it is if it exceeds its error bound this many times.
_TRUSTED_MARGIN = 2.0**30


def length_unit(space: Space) -> float:
    """About the longest distance. Sums are taken in this unit, so that none overflows."""
    point, longest = 0, 0.0
    for _ in range(2):
        lengths = space.lengths(space.distances(np.array([point]), Workspace()).values[0])
        point = int(lengths.argmax())
        longest = max(longest, float(lengths[point]))
    return longest or 1.0


@kernel
def _to_lengths(values: Floats, floors: Floats, squared: bool, per_unit: float, out: Floats, suspects: Array) -> None:
    """Also count in each row the values that are infinite or under its floor, the query's own among them."""
    for row in range(len(values)):
        count, floor = 0, floors[row]
        for j in range(values.shape[1]):
            value = values[row, j]
            count += (value < floor) | (value == math.inf)
            value = value if value > 0 else 0.0
            out[row, j] = (math.sqrt(value) if squared else value) * per_unit
        suspects[row] = count


def row_lengths(distances: Distances, unit: float, out: Floats) -> Floats:
    """Distances in `unit`, each good to nine digits, with 0 from a query to itself."""
    space, values, floors = distances.space, distances.values, _TRUSTED_MARGIN * distances.absolute_gaps
    suspects = np.empty(len(values), np.int64)
    _to_lengths(values, floors, space.squared, 1 / unit, out, suspects)
    rows = np.flatnonzero(suspects > 1)
    if len(rows):
        if values[rows].max() == math.inf:
            raise InputError(
                "Some distances are infinite, so stress, scale_normalized_stress, pearson_r and the Shepard "
                "diagram are undefined. Leave them out of extra."
            )
        places, points = np.divmod(np.flatnonzero(values[rows] < floors[rows, None]), space.n)
        out[rows[places], points] = space.lengths(distances.exact(rows[places], points)) / unit
        out[rows, distances.queries[rows]] = 0
    return out


@summing_kernel
def distance_moments(data: Floats, embedding: Floats, queries: Array, out: Floats) -> None:
    """Two passes over each row, because one pass would lose half the digits of a small stress."""
    others = data.shape[1] - 1
    for row in range(len(data)):
        d, e = data[row], embedding[row]
        sum_d = sum_e = squares_d = squares_e = products = 0.0
        for j in range(len(d)):
            sum_d += d[j]
            sum_e += e[j]
            squares_d += d[j] * d[j]
            squares_e += e[j] * e[j]
            products += d[j] * e[j]
        mean_d, mean_e, scale = sum_d / others, sum_e / others, products / squares_e if squares_e else 0.0
        residual = spread_d = spread_e = covariation = 0.0
        for start, stop in ((0, queries[row]), (queries[row] + 1, len(d))):
            part_d, part_e = d[start:stop], e[start:stop]
            for j in range(len(part_d)):
                miss, off_d, off_e = part_d[j] - scale * part_e[j], part_d[j] - mean_d, part_e[j] - mean_e
                residual += miss * miss
                spread_d += off_d * off_d
                spread_e += off_e * off_e
                covariation += off_d * off_e
        moments = (mean_d, mean_e, squares_d, squares_e, scale, residual, spread_d, spread_e, covariation)
        for slot in range(N_MOMENTS):
            out[row, slot] = moments[slot]


@kernel
def add_shepard_counts(data: Floats, embedding: Floats, counts: Array) -> None:
    last, per_bin = SHEPARD_BINS - 1.0, SHEPARD_BINS / SHEPARD_RANGE
    for row in range(len(data)):
        for j in range(data.shape[1]):
            counts[
                np.uint32(min(data[row, j] * per_bin, last)),
                np.uint32(min(embedding[row, j] * per_bin, last)),
            ] += 1
    counts[0, 0] -= len(data)  # each query's distance to itself
