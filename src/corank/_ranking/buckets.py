"""Bring rows of distances nearly into order, in one pass over buckets. docs/architecture.md has the method.

What is left for `runs.py` is flagged: `close[t]` joins place t of an order to place t - 1.
Where it is clear, all later values exceed all earlier ones by more than the row's gap.
"""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from corank._jit import helper, subroutine
from corank._types import Array, Floats
from corank._vectors import (
    CACHE_LINE,
    VECTOR_BYTES,
    Code,
    Memory,
    Value,
    Variable,
    aligned_empty,
    transposed,
    vector_routine,
)

_LANES = VECTOR_BYTES // 4
_SLOTS, _MEAN_LOAD = 32, 14
_LAST_ITEM = 2**32 - 1
SHORT_ROW = 96
_CHUNK, _ITEMS_IN_CACHE = 256, 1 << 18
_RANGE_SAMPLES, _DENSITY_SAMPLES = 64, 1280
_INFINITY_BITS = np.float64(math.inf).view(np.uint64)
_GOLDEN_STEP = np.uint64(0x9E3779B9)
# A key is the low 3 bits of the exponent and the top 29 of the mantissa of a float from 2 up to 512.
_LOWEST, _HIGHEST, _KEY_SHIFT = 2.0, 511.999999, 23
_SEGMENT_BITS = 7
_SEGMENTS, _OFFSET_BITS = 1 << _SEGMENT_BITS, 32 - _SEGMENT_BITS
_SEGMENTS_PER_OCTAVE = _SEGMENTS // 8
# A spot is a key, stretched so that values spread evenly. A segment holds its first spot and its length, each as
# a 16-bit count of units. The top of a spot is its bucket, and an item is its fine bits above the value's position.
_SPOT_BITS, _UNIT_BITS = 29, 13


# Two rows that will be needed soon, to be fetched into cache while this one is sorted.
Upcoming = tuple[Floats, Array]
# The values, and a name for each that the order will give in place of its position: a 16-bit number below
# the row's length. Without names, that array is empty.
Row = tuple[Floats, Array]


class Scratch(NamedTuple):
    """Arrays, which a vector routine sees as `Memory`."""

    sample: Any
    chunk: Any
    segments: Any
    table: Any  # a row for each slot, and a column for each bucket
    cursors: Any  # where each bucket's next item goes: first in the table, then in the items
    loads: Any
    spilled: Any  # items that found their bucket full, each below the number of the bucket
    items: Any


def scratch_for(longest: int) -> Scratch:
    buckets = longest // _MEAN_LOAD + 16
    sizes = max(3 * _CHUNK, _DENSITY_SAMPLES), _SEGMENTS, _SLOTS * buckets, buckets, buckets, longest + _SLOTS
    chunk, segments, table, cursors, loads, items = (aligned_empty((size,), np.uint32) for size in sizes)
    spilled = np.empty(longest, np.uint64)
    return Scratch(np.zeros(_DENSITY_SAMPLES), chunk, segments, table, cursors, loads, spilled, items)


@helper
def _scattered(number: int, limit: int) -> np.uint64:
    """Numbers below the limit that cover it evenly and, unlike a stride, fall in step with no period of the input."""
    return (np.uint64(np.uint32(np.uint64(number) * _GOLDEN_STEP)) * np.uint64(limit)) >> np.uint64(32)


@helper
def _whole_range(values: Floats) -> tuple[float, float]:
    """Of the values that are finite and not negative. Their bits sort as they do, and are faster to compare."""
    lowest, highest = _INFINITY_BITS, np.uint64(0)
    for i in range(len(values)):
        bits = np.float64(values[i]).view(np.uint64)
        lowest, highest = min(lowest, bits), max(highest, bits if bits < _INFINITY_BITS else np.uint64(0))
    return np.uint64(lowest).view(np.float64), np.uint64(highest).view(np.float64)


@helper
def _typical_range(values: Floats) -> tuple[float, float]:
    """A range that holds nearly all values. Two samples must agree on it, so one outlier cannot stretch it."""
    half = len(values) // 2
    low_a = low_b = math.inf
    high_a = high_b = -math.inf
    for i in range(min(_RANGE_SAMPLES, half)):
        pair = np.uint64(2) * _scattered(i, half)
        a, b = values[pair], values[pair + np.uint64(1)]
        low_a, high_a, low_b, high_b = min(low_a, a), max(high_a, a), min(low_b, b), max(high_b, b)
    low, high = max(low_a, low_b), min(high_a, high_b)
    if not low < high < math.inf:  # mostly one value
        low, high = _whole_range(values)
        if low == high:
            return low - max(low, 1.0), high + max(high, 1.0)
    return max(low - (high - low) / 2, 0.0), high + (high - low)


def _keys(values: Value, low: Value, scale: Value) -> Value:
    """Keys never fall as values rise."""
    floats = values.like(_LOWEST).add_product(values - low, values.like(scale))
    return (floats.maximum(_LOWEST).minimum(_HIGHEST).bits() >> _KEY_SHIFT).astype(np.uint32)


@vector_routine
def _find_segments(code: Code, sample: Memory, size: Value, low: Value, scale: Value, out: Memory) -> None:
    for first in code.loop(size, _LANES):
        out.store(first, _keys(sample.load(first, _LANES), low, scale) >> _OFFSET_BITS)


@helper
def _share_out_spots(values: Floats, low: float, scale: float, units: int, gap: float, scratch: Scratch) -> float:
    """Give each segment spots in step with its values, and return the most spots that the gap can span."""
    sample, found, segments = scratch.sample, scratch.chunk, scratch.segments
    stride = (len(values) + _DENSITY_SAMPLES - 1) // _DENSITY_SAMPLES
    samples = len(values) // stride
    for i in range(samples):
        sample[i] = values[np.uint64(i * stride) + _scattered(i, stride)]
    _find_segments(sample, samples, low, scale, found)
    for segment in range(_SEGMENTS):
        segments[segment] = 0
    for i in range(samples):
        segments[found[i]] += 1

    # A count may be low by chance, so it is raised toward those of its neighbors.
    weights, total = scratch.chunk, 0
    for segment in range(_SEGMENTS):
        own = 4 * segments[segment]
        weights[segment] = 2 + max(
            own, own // 2 + segments[max(segment - 1, 0)] + segments[min(segment + 1, _SEGMENTS - 1)]
        )
        total += weights[segment]
    per_weight = (units - _SEGMENTS) / total
    first = longest = steepest = 0
    for segment in range(_SEGMENTS):
        length = 1 + int(weights[segment] * per_weight)
        segments[segment] = first << 16 | length
        first += length
        longest = max(longest, length << _UNIT_BITS)
        steepest = max(steepest, (length << _UNIT_BITS) >> (segment // _SEGMENTS_PER_OCTAVE))
    rounding = (longest >> _OFFSET_BITS) + 3  # of a float to a key, and of a key to a spot
    return 1.001 * gap * scale * steepest * _SEGMENTS_PER_OCTAVE / _LOWEST + rounding if gap > 0 else 0.0


@vector_routine
def _write_chunk(
    code: Code,
    row: tuple[Memory, Memory],
    n_names: Value,
    span: tuple[Value, Value],
    low: Value,
    scale: Value,
    fine_bits: Value,
    scratch: Scratch,
) -> None:
    """The buckets of some values, and then their items. The size is at least a vector's."""
    (values, names), (start, size) = row, span
    keys = scratch.chunk.after(2 * _CHUNK)
    # In a single loop, each turn would be a longer chain of steps than a processor can look past.
    for step in code.loop(size, _LANES):
        keys.store(step, _keys(values.load(start + step.minimum(size - _LANES), _LANES), low, scale))
    for step in code.loop(size, _LANES):
        first, key = step.minimum(size - _LANES), keys.load(step, _LANES)
        segment = scratch.segments.look_up(key >> _OFFSET_BITS, _SEGMENTS)
        within = ((key << _SEGMENT_BITS).astype(np.uint64) * (segment << 16)) >> 32
        spot = ((segment & 0xFFFF0000) + within) >> (16 - _UNIT_BITS)
        positions = Variable(code.count_from(start + first, np.uint32, _LANES))
        with code.only_if(n_names > 0):
            names.prefetch(start + first + 2 * _CHUNK)
            positions.value = names.load(start + first, _LANES).astype(np.uint32)
        scratch.chunk.store(first, spot >> fine_bits)
        scratch.chunk.store(first + _CHUNK, spot << (fine_bits.like(32) - fine_bits) | positions.value)


@vector_routine
def _deal_chunk(
    code: Code, size: Value, buckets: Value, spills: Value, scratch: Scratch, upcoming: tuple[Memory, ...], start: Value
) -> Value:
    """Put each item in the next slot of its bucket, and count the spills. Meanwhile, fetch what comes next."""
    spilled, table_size = Variable(spills), buckets * _SLOTS
    with code.only_if(table_size > _ITEMS_IN_CACHE):
        for i in code.loop(size):
            scratch.table.prefetch(scratch.cursors.load(scratch.chunk.load(i)))
    for first, lanes in code.sweep(size, 16):
        for memory in upcoming:
            for offset in range(0, lanes or 0, CACHE_LINE // memory.dtype.itemsize):
                memory.prefetch(start + first + offset)
        for lane in range(lanes or 1):
            bucket, item = scratch.chunk.load(first + lane), scratch.chunk.load(first + lane + _CHUNK)
            cursor = scratch.cursors.load(bucket)
            with code.either(cursor < table_size) as (fits, is_full):
                with fits:
                    scratch.table.scatter(cursor, item)
                    scratch.cursors.store(bucket, cursor + buckets)
                with is_full:
                    scratch.spilled.store(spilled.value, bucket.astype(np.uint64) << 32 | item)
                    spilled.value += 1
    return spilled.value


@helper
def _deal(
    row: Row, low: float, scale: float, fine_bits: int, buckets: int, scratch: Scratch, upcoming: Upcoming
) -> int:
    """Fill the table and the loads, and count the spills."""
    (values, names), cursors, loads = row, scratch.cursors, scratch.loads
    for bucket in range(buckets):
        cursors[bucket] = bucket
    start = spills = 0
    while start < len(values):
        left = len(values) - start
        size = left if left <= _CHUNK else min(_CHUNK, left - _LANES)
        _write_chunk(row, len(names), (start, size), low, scale, fine_bits, scratch)
        spills = _deal_chunk(size, buckets, spills, scratch, upcoming, start)
        start += size
    per_bucket = 1 / buckets
    for bucket in range(buckets):
        loads[bucket] = np.int32(np.int32(cursors[bucket] - bucket) * per_bucket + 0.5)
    for i in range(spills):
        loads[scratch.spilled[i] >> np.uint64(32)] += 1
    return spills


def _sorting_network(first: int, size: int) -> Iterator[tuple[int, int]]:
    """Batcher's odd-even merge sort, as the pairs of slots to put in order."""

    def merge(start: int, step: int) -> Iterator[tuple[int, int]]:
        if 2 * step == size:
            yield start, start + step
            return
        yield from merge(start, 2 * step)
        yield from merge(start + step, 2 * step)
        yield from ((slot, slot + step) for slot in range(start + step, start + size - step, 2 * step))

    if size > 1:
        yield from _sorting_network(first, size // 2)
        yield from _sorting_network(first + size // 2, size // 2)
        yield from merge(first, 1)


@vector_routine
def _sort_buckets(code: Code, buckets: Value, scratch: Scratch) -> None:
    """Sort a bucket in each lane, and lay them end to end. Each is written whole, and the next covers its padding."""
    start = Variable(code.constant(0, np.int64))
    for first in code.loop(buckets, _LANES):
        loads, row, slots = scratch.loads.load(first, _LANES), scratch.table.after(first), []
        for slot in range(_SLOTS):
            slots.append((loads > slot).where(row.load(0, _LANES), _LAST_ITEM))
            row = row.after(buckets)
        for line in range(_LANES + 1):
            scratch.items.prefetch(start.value + 16 * line, into_first_level=True)
        for low, high in _sorting_network(0, _SLOTS):
            slots[low], slots[high] = slots[low].in_order(slots[high])
        squares = [transposed(slots[slot : slot + _LANES]) for slot in range(0, _SLOTS, _LANES)]
        row = scratch.table.after(first + _LANES)
        for lane in range(_LANES):
            for _ in squares:
                row.prefetch(0, into_first_level=True)
                row = row.after(buckets)
            for number, square in enumerate(squares):
                scratch.items.store(start.value + number * _LANES, square[lane])
            start.value += scratch.loads.load(first + lane)


@vector_routine
def _read_out(
    code: Code, items: Memory, length: Value, position_mask: Value, slack: Value, order: Memory, close: Memory
) -> None:
    """Fine bits alone may make two spots in different buckets look close, which only costs a second look."""
    for first, lanes in code.sweep(length, _LANES):
        order.store(first, items.load(first, lanes) & position_mask)
    for first, lanes in code.sweep(length - 1, _LANES):
        earlier, later = (items.load(first + step, lanes) | position_mask for step in (0, 1))
        close.store(first + 1, later - earlier <= slack)


@helper
def _add_spills(spills: int, buckets: int, position_mask: int, scratch: Scratch) -> int:
    """Complete the buckets that were too full to sort, and give their first and last items the extreme fine bits.

    Returns their number, and leaves the bounds of each in the table.
    """
    items, loads, cursors, bounds = scratch.items, scratch.loads, scratch.cursors, scratch.table
    start = crowded = 0
    for bucket in range(buckets):
        if loads[bucket] > _SLOTS:
            cursors[bucket] = start + _SLOTS
            bounds[2 * crowded], bounds[2 * crowded + 1] = start, start + loads[bucket]
            crowded += 1
        start += loads[bucket]
    for i in range(spills):
        own = scratch.spilled[i] >> np.uint64(32)
        items[cursors[own]] = scratch.spilled[i]
        cursors[own] += 1
    for number in range(crowded):
        run = items[bounds[2 * number] : bounds[2 * number + 1]]
        lowest = highest = run[0]
        for i in range(len(run)):
            lowest, highest = min(lowest, run[i]), max(highest, run[i])
        run[0] = (lowest & ~position_mask) | (run[0] & position_mask)
        run[-1] = (highest & ~position_mask) | (run[-1] & position_mask)
    return crowded


@subroutine
def sort_row(
    row: Row, gap: float, relative_gap: float, order: Array, close: Array, scratch: Scratch, upcoming: Upcoming
) -> None:
    """Without names, equal values stay in order of position. A short row, or one with no range, is left as one run."""
    values, names = row
    length = len(values)
    low, high = _typical_range(values) if length > SHORT_ROW else (0.0, 0.0)
    scale = (_HIGHEST - _LOWEST) / (high - low)
    if not 0 < scale < math.inf:
        for t in range(length):
            order[t], close[t] = np.int64(names[t]) if len(names) else t, t > 0
        return
    # An odd number of cache lines, so that the slots of a bucket do not compete for one set of the cache.
    buckets = 16 * (length // (16 * _MEAN_LOAD) | 1)
    fine_bits = min(32 - math.frexp(length - 1.0)[1], _SPOT_BITS - math.frexp(float(buckets))[1])
    units, position_mask = (buckets << fine_bits) >> _UNIT_BITS, (1 << (32 - fine_bits)) - 1
    slack = _share_out_spots(values, low, scale, units, gap + relative_gap * high, scratch)
    slack = int(min(slack, (1 << fine_bits) - 1.0)) << (32 - fine_bits)
    spills = _deal(row, low, scale, fine_bits, buckets, scratch, upcoming)
    _sort_buckets(buckets, scratch)
    crowded = _add_spills(spills, buckets, position_mask, scratch) if spills else 0
    _read_out(scratch.items, length, position_mask, slack, order, close)
    close[0] = False
    for number in range(crowded):
        inside = close[scratch.table[2 * number] + 1 : scratch.table[2 * number + 1]]
        for t in range(len(inside)):
            inside[t] = True
