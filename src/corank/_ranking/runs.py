"""Finish the order of rows by (value, position), and flag neighbors too close to call.

`buckets.py` leaves runs of values that it could not tell apart. Each run is sorted here by its true values:
by insertion if it is short, and by a radix sort if it is long, so that ties and outliers cost linear time.
Rows lie end to end in flat arrays, and `close[t]` joins place t of an order to place t - 1.
"""

import math

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from corank._jit import helper, kernel
from corank._types import Array, Floats
from corank._vectors import VECTOR_BYTES, Code, Memory, Value, Variable, vector_routine

# Keys; two arrays of items, each a key above a position; and a counter for each value of each digit.
Scratch = tuple[Array, Array, Array, Array]

# Values; where each row starts; the order; the flags; and how many flags each row has set.
Rows = tuple[Floats, Array, Array, Array, Array]

_WIDEST_DIGIT = 11
_SHORT_RUN, _MEDIUM_RUN = 5, 96
_SPARE_KEY_BITS = 7  # keys outnumber values by two to this power, so that few values share one
_MOST_KEY_BITS = 30
_KEY_SHIFT = np.uint64(32)


def scratch_for(longest: int) -> Scratch:
    items, spare = np.zeros((2, longest + VECTOR_BYTES), np.uint64)
    return np.empty(len(items), np.uint32), items, spare, np.empty(3 << _WIDEST_DIGIT, np.uint32)


@helper
def _digits_for(count: int) -> tuple[int, int]:
    """How many digits the keys of `count` values get, and the bits in each."""
    bits = math.frexp(float(count))[1] + _SPARE_KEY_BITS
    if bits <= 2 * _WIDEST_DIGIT:
        return 2, (bits + 1) // 2
    return 3, min(bits // 3 + 1, _MOST_KEY_BITS // 3)


@helper
def _counts_to_starts(counts: Array) -> None:
    total = np.uint32(0)
    for i in range(len(counts)):
        counts[i], total = total, np.uint32(total + counts[i])


@helper
def _distribute(source: Array, target: Array, starts: Array, shift: np.uint64, mask: np.uint64) -> None:
    for i in range(len(source)):
        item = source[i]
        digit = (item >> shift) & mask
        place = starts[digit]
        starts[digit] = place + 1
        target[place] = item


@kernel
def _sort_by_keys(order: Array, close: Array, scratch: Scratch) -> None:
    """Stably sort a run by the scratch keys. Equal keys are close."""
    count = len(order)
    keys, items, spare, counts = scratch[0][:count], scratch[1][:count], scratch[2][:count], scratch[3]
    digits, width = _digits_for(count)
    step, mask = np.uint64(width), np.uint64((1 << width) - 1)
    for i in range(digits << width):
        counts[i] = 0
    low, middle, high = counts[: 1 << width], counts[1 << width : 2 << width], counts[2 << width : 3 << width]
    if digits == 2:
        for i in range(count):
            key = np.uint64(keys[i])
            low[key & mask] += 1
            middle[key >> step] += 1
    else:
        for i in range(count):
            key = np.uint64(keys[i])
            low[key & mask] += 1
            middle[(key >> step) & mask] += 1
            high[key >> (step + step)] += 1
    _counts_to_starts(low)
    _counts_to_starts(middle)

    for i in range(count):
        key = np.uint64(keys[i])
        place = low[key & mask]
        low[key & mask] = place + 1
        spare[place] = (key << _KEY_SHIFT) | np.uint64(order[i])
    _distribute(spare, items, middle, _KEY_SHIFT + step, mask)
    if digits == 3:
        _counts_to_starts(high)
        _distribute(items, spare, high, _KEY_SHIFT + step + step, mask)
        items = spare

    for i in range(count):
        order[i] = items[i]
        keys[i] = items[i] >> _KEY_SHIFT
    later_keys, later_close = keys[1:], close[1:]
    for i in range(count - 1):
        later_close[i] = later_keys[i] == keys[i]


@helper
def _precedes(value: float, position: int, other_value: float, other_position: int) -> bool:
    return (value < other_value) | ((value == other_value) & (position < other_position))


@helper
def _insertion_sort(values: Floats, order: Array, start: int, stop: int) -> None:
    for i in range(start + 1, stop):
        position = order[np.uint64(i)]
        place = i
        while place > start:
            earlier = order[np.uint64(place - 1)]
            if not _precedes(values[position], position, values[earlier], earlier):
                break
            order[np.uint64(place)] = earlier
            place -= 1
        order[np.uint64(place)] = position


@vector_routine
def _count_predecessors(code: Code, values: Memory, positions: Memory, size: Value, out: Memory) -> None:
    for first in code.loop(size, values.lanes):
        own, own_positions = values.load(first, values.lanes), positions.load(first, values.lanes)
        counts = Variable(own_positions.like(0))
        for other in code.loop(size):
            value, position = values.load(other), positions.load(other)
            counts.value += (own > value) | (own.equals(value) & (own_positions > position))
        out.store(first, counts.value)


@kernel
def _counting_sort(values: Floats, order: Array, scratch: Scratch) -> None:
    """Compare all pairs, which takes no branches."""
    places, gathered, positions = scratch[0], scratch[1].view(np.float64), scratch[2]
    for i in range(len(order)):
        gathered[i], positions[i] = values[order[i]], order[i]
    _count_predecessors(gathered, positions, len(order), places)
    for i in range(len(order)):
        order[places[i]] = positions[i]


@helper
def _is_sorted(values: Floats, order: Array) -> bool:
    later, i = order[1:], np.uint64(0)
    while i < len(later) and not _precedes(values[later[i]], later[i], values[order[i]], order[i]):
        i += np.uint64(1)
    return bool(i == len(later))


@helper
def _is_one_tie(values: Floats, order: Array) -> bool:
    """Whether a run is one value in order of position, as most long runs are."""
    later, first, i = order[1:], values[order[0]], np.uint64(0)
    while i < len(later) and values[later[i]] == first and later[i] > order[i]:
        i += np.uint64(1)
    return bool(i == len(later))


@helper
def _ordered_bits(value: float) -> np.int64:
    """An integer that sorts as the float does."""
    bits = np.float64(value + 0.0).view(np.int64)  # the sum turns -0.0 into 0.0
    return bits ^ ((bits >> 63) & 0x7FFF_FFFF_FFFF_FFFF)


@kernel
def _split_run(values: Floats, order: Array, close: Array, scratch: Scratch) -> None:
    """Sort a long run by the leading bits that differ in it. A few rounds of this use up all 64."""
    keys, wide = scratch[0], scratch[1]
    lowest = highest = _ordered_bits(values[order[0]])
    for i in range(len(order)):
        bits = _ordered_bits(values[order[i]])
        wide[i] = bits
        lowest, highest = min(lowest, bits), max(highest, bits)
    if lowest == highest:
        lowest, highest = np.int64(0), np.int64(0)
        for i in range(len(order)):
            wide[i] = order[i]
            highest = max(highest, np.int64(order[i]))
    digits, width = _digits_for(len(order))
    shift = np.uint64(0)
    while (np.uint64(highest) - np.uint64(lowest)) >> shift >> np.uint64(digits * width):
        shift += np.uint64(1)
    for i in range(len(order)):
        keys[i] = (wide[i] - np.uint64(lowest)) >> shift
    _sort_by_keys(order, close, scratch)


@vector_routine
def _flags_that_are(code: Code, wanted: Value, close: Memory, start: Value) -> Value:
    return close.load(start, VECTOR_BYTES).equals(wanted).bits()


@helper
def _next_flag(wanted: int, close: Array, start: int) -> int:
    """The first place from `start` on whose flag is the wanted one, or the length."""
    while start + VECTOR_BYTES <= len(close):
        found = _flags_that_are(wanted, close, start)
        if found:
            return start + int(trailing_zeros(found))
        start += VECTOR_BYTES
    while start < len(close) and close[np.uint64(start)] != wanted:
        start += 1
    return start


@helper
def _end_of_run(close: Array, start: int) -> int:
    return _next_flag(0, close, start + 1)


@helper
def _next_close(close: Array, start: int) -> int:
    return _next_flag(1, close, start)


@kernel
def _sort_long_run(values: Floats, order: Array, close: Array, scratch: Scratch) -> None:
    start = 0
    while start < len(order):
        stop = _end_of_run(close, start)
        if stop - start <= _SHORT_RUN:
            _insertion_sort(values, order, start, stop)
        elif stop - start <= _MEDIUM_RUN:
            _counting_sort(values, order[start:stop], scratch)
        elif not _is_sorted(values, order[start:stop]):
            _split_run(values, order[start:stop], close[start:stop], scratch)
            continue
        start = stop


@kernel
def sort_runs(values: Floats, gap: float, relative_gap: float, order: Array, close: Array, scratch: Scratch) -> int:
    """Sort each run, leave close only what lies within the gap, and count those flags. With no gap, they are ties."""
    flags, joint = 0, _next_close(close, 1)
    while joint < len(close):
        start, stop = joint - 1, _end_of_run(close, joint)
        if stop - start <= _SHORT_RUN:
            _insertion_sort(values, order, start, stop)
        else:
            if _is_one_tie(values, order[start:stop]):
                flags, joint = flags + stop - joint, _next_close(close, stop)
                continue
            _sort_long_run(values, order[start:stop], close[start:stop], scratch)
        lower = values[order[np.uint64(start)]]
        for t in range(np.uint64(joint), np.uint64(stop)):
            upper = values[order[t]]
            close[t] = (upper == lower) | (upper - lower <= gap + relative_gap * upper)
            flags += close[t] != 0
            lower = upper
        joint = _next_close(close, stop)
    return flags


@kernel
def list_close(rows: Rows, owners: Array, slots: Array) -> int:
    """Note the row and the place in the values of each member of a run, and count them."""
    _, starts, order, close, flags = rows
    count = 0
    for row in range(len(flags)):
        own_order, own_close = order[starts[row] : starts[row + 1]], close[starts[row] : starts[row + 1]]
        t = 0
        for _ in range(flags[row]):
            t = _next_close(own_close, t + 1)
            for member in range(t - 1 + int(own_close[t - 1] != 0), t + 1):
                owners[count], slots[count] = row, starts[row] + own_order[member]
                count += 1
    return count


@kernel
def sort_close_again(rows: Rows, scratch: Scratch) -> None:
    """Once the values in runs are exact: sort the runs anew, and leave only ties flagged."""
    values, starts, order, close, flags = rows
    for row in range(len(flags)):
        if flags[row]:
            span = slice(starts[row], starts[row + 1])
            flags[row] = sort_runs(values[span], 0.0, 0.0, order[span], close[span], scratch)
