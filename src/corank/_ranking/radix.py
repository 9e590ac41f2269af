"""Sort rows of distances by (value, position) in linear time, and flag neighbors too close to call.

A radix sort on coarse keys leaves short runs of values with equal or adjacent keys. Each run is then
sorted by its true values: by insertion if it is short, and by finer keys if it is long.
Rows lie end to end in flat arrays, and `close[t]` joins place t of an order to place t - 1.
"""

import math

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from corank._jit import helper, kernel
from corank._types import Array, Floats

# Keys; two arrays of items, each a key above a position; a counter for each value of each digit; and 0, 1, 2, ...
Scratch = tuple[Array, Array, Array, Array, Array]

# Values; where each row starts; the order; the flags; and how many flags each row has set.
Rows = tuple[Floats, Array, Array, Array, Array]

_WIDEST_DIGIT = 11
COUNTERS = 3 << _WIDEST_DIGIT
_SHORT_RUN = 24
_SPARE_KEY_BITS = 7  # keys outnumber values by two to this power, so that few values share one
_MOST_KEY_BITS = 30
_SAMPLE_PAIRS = 16
_KEY_SHIFT = np.uint64(32)
_ALL_EIGHT_SET = np.uint64(0x0101010101010101)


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
def _sort_by_keys(positions: Array, order: Array, close: Array, slack: int | np.int64, scratch: Scratch) -> None:
    """Stably sort `positions` into `order` by the scratch keys. Keys no more than `slack` apart are close."""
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
        spare[place] = (key << _KEY_SHIFT) | np.uint64(positions[i])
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
        later_close[i] = np.uint32(later_keys[i] - keys[i]) <= np.uint32(slack)


@helper
def _typical_range(values: Floats) -> tuple[float, float]:
    """A range that holds nearly all values. Two samples must agree on it, so one outlier cannot stretch it."""
    stride = max(1, len(values) // (2 * _SAMPLE_PAIRS))
    low_a = low_b = math.inf
    high_a = high_b = -math.inf
    for i in range(0, len(values) - stride, 2 * stride):
        low_a, high_a = min(low_a, values[i]), max(high_a, values[i])
        low_b, high_b = min(low_b, values[i + stride]), max(high_b, values[i + stride])
    low, high = max(low_a, low_b), min(high_a, high_b)
    return max(low - 0.7 * (high - low), 0.0), high + (high - low)


@helper
def _sort_coarsely(
    values: Floats, gap: float, relative_gap: float, order: Array, close: Array, scratch: Scratch
) -> None:
    """Order a row by keys that grow in step with its values."""
    keys, counting = scratch[0], scratch[4]
    digits, width = _digits_for(len(order))
    top = float((1 << (digits * width)) - 1)
    low, high = _typical_range(values)
    scale = top / (high - low)
    if len(order) > _SHORT_RUN and 0 < scale < math.inf:
        for i in range(len(values)):
            key = (values[i] - low) * scale
            key = key if key > 0 else 0.0
            keys[i] = np.int32(key if key < top else top)
        gap += relative_gap * high
        _sort_by_keys(counting, order, close, int(min(gap * scale + 1.001, top)) if gap > 0 else 0, scratch)
    else:
        for i in range(len(order)):
            order[i], close[i] = i, True
    close[0] = False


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
    _sort_by_keys(order, order, close, np.int64(0), scratch)


@helper
def _eight_flags(close: Array, start: int) -> np.uint64:
    """The compiler makes one load of this."""
    word = np.uint64(0)
    for i in range(8):
        word |= np.uint64(close[np.uint64(start) + np.uint64(i)]) << np.uint64(8 * i)
    return word


@helper
def _end_of_run(close: Array, start: int, limit: int) -> int:
    stop = start + 1
    while stop + 8 <= limit and _eight_flags(close, stop) == _ALL_EIGHT_SET:
        stop += 8
    while stop < limit and close[np.uint64(stop)]:
        stop += 1
    return stop


@kernel
def _sort_long_run(values: Floats, order: Array, close: Array, scratch: Scratch) -> None:
    start = 0
    while start < len(order):
        stop = _end_of_run(close, start, len(order))
        if stop - start <= _SHORT_RUN:
            _insertion_sort(values, order, start, stop)
        elif not _is_sorted(values, order[start:stop]):
            _split_run(values, order[start:stop], close[start:stop], scratch)
            continue
        start = stop


@helper
def _next_close(close: Array, start: int) -> int:
    """The first flag set from `start` on, or the length. Clear flags are skipped eight at a time."""
    while start + 8 <= len(close):
        word = _eight_flags(close, start)
        if word:
            return start + int(trailing_zeros(word)) // 8
        start += 8
    while start < len(close) and not close[start]:
        start += 1
    return start


@kernel
def _sort_runs(values: Floats, gap: float, relative_gap: float, order: Array, close: Array, scratch: Scratch) -> int:
    """Sort each run, leave close only what lies within the gap, and count those flags."""
    flags, joint = 0, _next_close(close, 1)
    while joint < len(close):
        start, stop = joint - 1, _end_of_run(close, joint, len(close))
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
def sort_rows(rows: Rows, gaps: Floats, relative_gap: float, scratch: Scratch) -> None:
    """Values within a row's gap of each other are flagged as close. With no gap, those are the ties."""
    values, starts, order, close, flags = rows
    for row in range(len(flags)):
        span = slice(starts[row], starts[row + 1])
        _sort_coarsely(values[span], gaps[row], relative_gap, order[span], close[span], scratch)
        flags[row] = _sort_runs(values[span], gaps[row], relative_gap, order[span], close[span], scratch)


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
            flags[row] = _sort_runs(values[span], 0.0, 0.0, order[span], close[span], scratch)
