"""Sums over pairs of ranks, from which every neighborhood measure follows.

For one query, `in_embedding[t]` is the embedding rank of its t-th neighbor in the data, and `in_data[t]`
is the data rank of its t-th neighbor in the embedding.
"""

import numpy as np

from corank._core.types import Array, Floats
from corank._engines.compiled.jit import kernel
from corank._engines.compiled.vectors import Code, Memory, Value, Variable, running_sums, vector_routine
from corank._measures.rank_sums import (
    ERROR_FALSE,
    ERROR_MISSING,
    EXTRUSION,
    INTRUSION,
    KEPT,
    LANES,
    N_SUMS,
    WEIGHT_UNIT,
)

# The area weights add up to 2, so all their high parts fit into one 32-bit sum. Of their low parts, only a few do.
_LOW_BITS, _LOW_PARTS_IN_A_SUM = 27, 16
ROWS_AT_ONCE = 4


def _terms(both: tuple[Memory, Memory], place: Value, t: Value) -> list[Value]:
    """What the two ranks at a place add to each sum at rank t."""
    x, y = (ranks.load(place, t.lanes).astype(np.int32) - t for ranks in both)
    zero = t.like(0)
    # A pair with equal ranks is seen from both directions, and counted from the first.
    kept, balance = zero + (x <= 0) + (y < 0), zero + (x < 0) - (y < 0)
    return [kept, balance, y.maximum(0), x.maximum(0), y.maximum(zero - y), x.maximum(zero - x)]


@vector_routine
def _add_rows(code: Code, both: tuple[Memory, Memory], shape: tuple[Value, Value], sums: Memory, width: Value) -> None:
    rows, stride = shape
    for first, lanes in code.sweep(width, sums.lanes):
        t = code.count_from(first, np.int32, lanes)
        own = [Variable(sums.load(width * which + first, lanes)) for which in range(N_SUMS)]
        for row in code.loop(rows):
            for total, term in zip(own, _terms(both, row * stride + first, t), strict=True):
                total.value += term
        for which, total in enumerate(own):
            sums.store(width * which + first, total.value)


@kernel
def add_rank_sums(in_embedding: Array, in_data: Array, sums: Array) -> None:
    """Sums are int32: a block's height times n stays below 2**31."""
    for first in range(0, len(in_embedding), ROWS_AT_ONCE):
        rows = slice(first, first + ROWS_AT_ONCE)
        _add_rows((in_embedding[rows], in_data[rows]), in_data[rows].shape, sums, sums.shape[1])


def _add_terms(totals: list[Variable], both: tuple[Memory, Memory], first: Value, lanes: int | None) -> None:
    """Of the ranks from `first` on. Errors are divided by their rank, and a last total has the kept pairs times it."""
    t = first.code.count_from(first, np.int32, lanes)
    terms, weight = _terms(both, first, t), t.astype(np.float64).like(1) / t
    for which, (total, term) in enumerate(zip(totals, [*terms, terms[KEPT] * t], strict=True)):
        total.value += weight * term if which in (ERROR_FALSE, ERROR_MISSING) else term


@vector_routine
def _row_totals(code: Code, both: tuple[Memory, Memory], checkpoints: Memory, count: Value, out: Memory) -> None:
    """Each rank has its own lane on every processor, so a total rounds the same whatever other k are asked for."""
    types = (np.int64,) * 4 + (np.float64,) * 2 + (np.int64,)
    by_lane, done = [Variable(code.constant(0, dtype, LANES)) for dtype in types], Variable(count.like(0))
    for slot in code.loop(count):
        k, start = checkpoints.load(slot), done.value
        done.value = whole = k & -LANES
        for offset in code.loop(whole - start, LANES, brief=True):
            _add_terms(by_lane, both, start + offset + 1, LANES)
        totals = [Variable(running_sums(total.value, LANES).lane(LANES - 1)) for total in by_lane]
        for offset in code.loop(k - whole, brief=True):
            _add_terms(totals, both, whole + offset + 1, None)
        *sums, kept_times_rank = (total.value for total in totals)
        # As in `mean_totals`, but already summed over all ranks up to k.
        strays = (k * (k - 1) >> 1) - (k * sums[KEPT] - kept_times_rank)
        for which, value in enumerate(sums):
            out.store(slot * N_SUMS + which, value - strays if which in (INTRUSION, EXTRUSION) else value)


@kernel
def totals_at(in_embedding: Array, in_data: Array, checkpoints: Array, out: Floats) -> None:
    """Each query's own totals at each of the sorted k in `checkpoints`."""
    for row in range(len(in_embedding)):
        _row_totals((in_embedding[row], in_data[row]), checkpoints, len(checkpoints), out[row])


def in_two_parts(weights: Array) -> Array:
    return np.array(np.divmod(weights, 1 << _LOW_BITS), np.int32)


@vector_routine
def _shortfall(code: Code, in_embedding: Memory, in_data: Memory, weights: Memory, width: Value) -> Value:
    """A perfect copy gains one pair at each rank, so the area falls short of 1 by the pairs that come late."""
    lanes, whole = weights.lanes, width & -weights.lanes

    def parts(first: Value, lanes: int | None) -> list[Value]:
        t = code.count_from(first, np.int32, lanes)
        late = t.like(0) + (t < in_embedding.load(first, lanes)) - (t > in_data.load(first, lanes))
        return [late * weights.load(first + start, lanes) for start in (0, width)]

    def joined(high: Value, low: Value) -> Value:
        return (high.astype(np.int64) << _LOW_BITS) + low

    by_lane, piece = Variable(code.constant(0, np.int64, lanes)), _LOW_PARTS_IN_A_SUM * lanes
    for start in code.loop(whole, piece):
        sums = [Variable(code.constant(0, np.int32, lanes)) for _ in range(2)]
        for offset in code.loop((whole - start).minimum(piece), lanes, brief=True):
            for own, part in zip(sums, parts(start + offset, lanes), strict=True):
                own.value += part
        by_lane.value += joined(*(own.value for own in sums))
    total = Variable(running_sums(by_lane.value, lanes).lane(lanes - 1))
    for offset in code.loop(width - whole, brief=True):
        total.value += joined(*parts(whole + offset, None))
    return total.value


@kernel
def rnx_areas(in_embedding: Array, in_data: Array, weights: Array, out: Floats) -> None:
    for row in range(len(in_embedding)):
        out[row] = 1 - _shortfall(in_embedding[row], in_data[row], weights, weights.shape[1]) / WEIGHT_UNIT


def no_places(n: int) -> Array:
    return np.full(n, -1, np.int32)


@kernel
def cross_lists(data: Array, embedding: Array, places: Array, in_embedding: Array, in_data: Array) -> None:
    """The crossed ranks of the points that are in both lists. The others get a rank just past."""
    width = in_data.shape[1]
    for row in range(len(data)):
        for t in range(width):
            places[embedding[row, t]], in_data[row, t] = t, width
        for t in range(width):
            place = places[data[row, t]]
            in_embedding[row, t] = place if place >= 0 else width
            if place >= 0:
                in_data[row, place] = t
        for t in range(width):
            places[embedding[row, t]] = -1
