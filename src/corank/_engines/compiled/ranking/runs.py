"""Sort rows by (value, position), and flag neighbors too close to call.

`buckets.py` leaves runs of values that it could not tell apart, and each run is sorted here by its true values.
A long run gets buckets of its own, and a radix sort if those fail too, so that ties and outliers cost linear time.
Rows lie end to end in flat arrays, and `close[t]` joins place t of an order to place t - 1.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from corank._core.types import Array, Floats
from corank._engines.compiled.jit import Subroutine, borrowed, helper, kernel
from corank._engines.compiled.ranking import buckets
from corank._engines.compiled.vectors import VECTOR_BYTES, Code, Memory, Value, Variable, gather, vector_routine

# Values; where each row starts; the order; the flags; and how many flags each row has set.
Rows = tuple[Floats, Array, Array, Array, Array]

_SHORT_RUN = 5
_POSITION_BYTES, _VALUE_BYTES = 4, 8


class Scratch(NamedTuple):
    """A copy of one run, room to sort it, and the addresses of the two subroutines."""

    values: Floats
    positions: Array
    places: Array
    for_buckets: buckets.Scratch
    sort_row: int = 0
    sort_runs: int = 0


def scratch_for(longest: int) -> Scratch:
    return _arrays_for(longest)._replace(sort_row=buckets.SORT_ROW.address, sort_runs=_SORT_RUNS.address)


def _arrays_for(longest: int) -> Scratch:
    room = longest + VECTOR_BYTES
    positions, places = np.zeros((2, room), np.uint32)
    return Scratch(np.zeros(room), positions, places, buckets.scratch_for(longest))


@vector_routine
def _flags_that_are(code: Code, wanted: Value, close: Memory, start: Value) -> Value:
    return close.load(start, VECTOR_BYTES).equals(wanted).bits()


@helper
def next_flag(close: Array, start: int, is_set: np.bool_) -> int:
    """The first place from `start` on whose flag is set, or clear; or else the length."""
    while start + VECTOR_BYTES <= len(close):
        found = _flags_that_are(int(is_set), close, start)
        if found:
            return start + int(trailing_zeros(found))
        start += VECTOR_BYTES
    while start < len(close) and close[np.uint64(start)] != is_set:
        start += 1
    return start


@helper
def _insertion_sort(values: Floats, run: Array) -> None:
    for i in range(1, len(run)):
        position, place = run[i], i
        while place > 0:
            earlier = run[np.uint64(place - 1)]
            if (values[earlier], earlier) < (values[position], position):
                break
            run[np.uint64(place)] = earlier
            place -= 1
        run[np.uint64(place)] = position


@helper
def _is_one_tie(values: Floats, run: Array) -> bool:
    """Whether a run is one value in order of position, as most long runs are."""
    later, first, i = run[1:], values[run[0]], np.uint64(0)
    while i < len(later) and values[later[i]] == first and later[i] > run[i]:
        i += np.uint64(1)
    return bool(i == len(later))


@vector_routine
def _counting_sort(code: Code, values: Memory, positions: Memory, size: Value, places: Memory, run: Memory) -> None:
    """Compare all pairs, which takes no branches."""
    for first in code.loop(size, values.lanes):
        own, own_positions = values.load(first, values.lanes), positions.load(first, values.lanes)
        before = Variable(code.constant(0, np.int64, values.lanes))
        for other in code.loop(size):
            value, position = values.load(other), positions.load(other)
            before.value += (own > value) | (own.equals(value) & (own_positions > position))
        places.store(first, before.value)
    for i in code.loop(size):
        run.store(places.load(i), positions.load(i))


@helper
def _ordered_bits(value: float) -> np.uint64:
    """An integer that sorts as the float does."""
    bits = np.float64(value + 0.0).view(np.int64)  # the sum turns -0.0 into 0.0
    return np.uint64(bits ^ (bits >> 63 | np.int64(-(2**63))))


@helper
def _radix_sort(values: Floats, run: Array, digits: Array, spare: Array, starts: Array) -> None:
    """By each byte of the positions and then of the values, from the lowest, except bytes that never differ."""
    differing_positions = differing_values = np.uint64(0)
    for position in run:
        differing_positions |= np.uint64(position ^ run[0])
        differing_values |= _ordered_bits(values[position]) ^ _ordered_bits(values[run[0]])
    for byte in range(-_POSITION_BYTES, _VALUE_BYTES):
        shift = np.uint64(8 * (byte + _POSITION_BYTES if byte < 0 else byte))
        if not np.uint8((differing_positions if byte < 0 else differing_values) >> shift):
            continue
        for digit in range(256):
            starts[digit] = 0
        for i in range(len(run)):
            digits[i] = np.uint8((np.uint64(run[i]) if byte < 0 else _ordered_bits(values[run[i]])) >> shift)
            starts[digits[i]] += 1
            spare[i] = run[i]
        total = np.uint32(0)
        for digit in range(256):
            starts[digit], total = total, np.uint32(total + starts[digit])
        for i in range(len(run)):
            run[starts[digits[i]]] = spare[i]
            starts[digits[i]] += 1


@helper
def _flag_close(values: Floats, gap: float, relative_gap: float, run: Array, close: Array) -> int:
    flags, lower = 0, values[run[0]]
    for t in range(np.uint64(1), np.uint64(len(run))):
        upper = values[run[t]]
        close[t] = (upper == lower) | (upper - lower <= gap + relative_gap * upper)
        flags += close[t] != 0
        lower = upper
    return flags


def _sort_runs(values: Floats, gap: float, relative_gap: float, order: Array, close: Array, scratch: Scratch) -> int:
    """Of one row. Leave close only what lies within the gap, and count those flags. With no gap, they are the ties."""
    copied, positions, places, for_buckets, sort_row_at, _ = scratch
    flags = stop = spread_up_to = 0
    while True:
        start = next_flag(close, stop + 1, np.True_) - 1
        if start + 1 >= len(close):
            return flags
        stop = next_flag(close, start + 1, np.False_)
        run, size = order[start:stop], stop - start
        if size <= _SHORT_RUN:
            _insertion_sort(values, run)
        elif _is_one_tie(values, run):
            flags += size - 1
            continue
        elif size <= buckets.SHORT_ROW or start >= spread_up_to:
            gather(values, run, size, copied)
            for i in range(size):
                positions[i] = run[i]
            if size > buckets.SHORT_ROW:
                own, soon = copied[:size], (copied, places)
                buckets.sort_row(sort_row_at, (own, gap, relative_gap, places, close[start:stop], for_buckets, soon))
                gather(positions, places, size, run)
                spread_up_to, stop = stop, start
                continue
            _counting_sort(copied, positions, size, places, run)
        else:
            _radix_sort(values, run, places, positions, for_buckets.chunk)
        flags += _flag_close(values, gap, relative_gap, run, close[start:stop])


_SORT_RUNS = Subroutine(
    _sort_runs, np.empty(0), 0.0, 0.0, np.empty(0, np.uint32), np.empty(0, np.uint8), _arrays_for(0)
)
sort_runs = _SORT_RUNS.call


@kernel
def sort_rows(rows: Rows, gaps: Floats, relative_gap: float, upcoming: Array, scratch: Scratch) -> None:
    """Sort each row, with a gap of its own.

    `upcoming` is laid out like the order, and is fetched into cache on the way. If it is empty, the rows have been
    sorted before, and only their runs are sorted anew.
    """
    (all_values, starts, all_order, all_close, flags), upcoming, scratch = borrowed((rows, upcoming, scratch))
    for row in range(len(flags)):
        span, gap = slice(starts[row], starts[row + 1]), gaps[row]
        values, order, close = all_values[span], all_order[span], all_close[span]
        if len(upcoming):
            soon = all_values[span.stop if row + 1 < len(flags) else span.start :], upcoming[span]
            buckets.sort_row(scratch.sort_row, (values, gap, relative_gap, order, close, scratch.for_buckets, soon))
        if len(upcoming) or flags[row]:
            flags[row] = sort_runs(scratch.sort_runs, (values, gap, relative_gap, order, close, scratch))


@helper
def list_places(close: Array, places: Array) -> int:
    """Note the place in one row's order of each member of a run, and count them."""
    count, t = 0, next_flag(close, 1, np.True_)
    while t < len(close):
        for member in range(t - 1 + int(close[t - 1] != 0), t + 1):
            places[count] = member
            count += 1
        t = next_flag(close, t + 1, np.True_)
    return count


@kernel
def list_close(rows: Rows, owners: Array, slots: Array) -> int:
    """Note the row and the place in the values of each member of a run, and count them."""
    _, starts, order, close, flags = rows
    count = 0
    for row in range(len(flags)):
        members = list_places(close[starts[row] : starts[row + 1]], slots[count:]) if flags[row] else 0
        for i in range(count, count + members):
            owners[i], slots[i] = row, starts[row] + order[starts[row] + slots[i]]
        count += members
    return count
