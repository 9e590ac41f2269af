"""Bring rows of distances nearly into order, in one pass over buckets. docs/architecture.md has the method.

What is left for `runs.py` is flagged: `close[t]` joins place t of an order to place t - 1.
Where it is clear, all later values exceed all earlier ones by more than the row's gap.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from corank._core.types import Array, Floats
from corank._engines.compiled.jit import Subroutine, helper
from corank._engines.compiled.ranking.networks import LANES, LAST_ITEM, MEAN_LOAD, SLOTS, sort_buckets
from corank._engines.compiled.vectors import Code, Memory, Value, Variable, running_sums, vector_routine
from corank._engines.scheduling.workspace import CACHE_LINE, aligned_empty

_DEALT_AT_ONCE, _READ_AT_ONCE = 8, 32
SHORT_ROW = 96
_CHUNK, _ITEMS_IN_CACHE = 256, 1 << 17
_RANGE_SAMPLES, _MOST_SAMPLES = 128, 1280
_INFINITY_BITS = np.float64(math.inf).view(np.uint64)
_GOLDEN_STEP = 0x9E3779B9
# A key is the low 4 bits of the exponent and the top 28 of the mantissa of a float from 2 up to 512.
# Its top byte is its segment, and the rest is its offset there.
_LOWEST, _HIGHEST, _KEY_SHIFT = 2.0, 511.999999, 24
_SEGMENTS, _OFFSET_BITS = 128, 24
_PRODUCT_ROUNDING = 2.0**-51  # of two values times the scale, on a processor that does not fuse that with the sum
_SEGMENTS_PER_OCTAVE = _SEGMENTS // 8
# A spot is a key, stretched so that values spread evenly. A segment holds its first spot and its length, each as
# a 16-bit count of units. The top of a spot is its bucket, and an item is its fine bits above the value's position.
_SPOT_BITS, _UNIT_BITS = 29, 13
_SHARE_BITS = 14  # of the fraction in the units for one weight


# Two rows that will be needed soon, to be fetched into cache while this one is sorted.
Upcoming = tuple[Floats, Array]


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
    buckets = longest // MEAN_LOAD + 16
    sizes = max(2 * _CHUNK, _MOST_SAMPLES, SLOTS * LANES), _SEGMENTS, SLOTS * buckets, buckets, buckets, longest + SLOTS
    chunk, segments, table, cursors, loads, items = (aligned_empty((size,), np.uint32) for size in sizes)
    spilled = np.empty(longest, np.uint64)
    return Scratch(np.zeros(_MOST_SAMPLES), chunk, segments, table, cursors, loads, spilled, items)


@vector_routine
def _take_samples(code: Code, values: Memory, length: Value, samples: Value, out: Memory) -> None:
    """In pairs. Any first few cover the row evenly and, unlike a stride, fall in step with no period of it."""
    for first in code.loop(samples >> 1, LANES // 2, brief=True):
        for number in (first + step for step in range(LANES // 2)):
            pair = (number * _GOLDEN_STEP & 0xFFFFFFFF) * (length >> 1) >> 32
            out.store(number * 2, values.load(pair * 2, 2))


@helper
def _whole_range(values: Floats) -> tuple[float, float]:
    """Of the values that are finite and not negative. Their bits sort as they do, and are faster to compare."""
    lowest, highest = _INFINITY_BITS, np.uint64(0)
    for i in range(len(values)):
        bits = np.float64(values[i]).view(np.uint64)
        lowest, highest = min(lowest, bits), max(highest, bits if bits < _INFINITY_BITS else np.uint64(0))
    return np.uint64(lowest).view(np.float64), np.uint64(highest).view(np.float64)


@helper
def _typical_range(values: Floats, sample: Floats) -> tuple[float, float]:
    """A range that holds nearly all values. Both halves of the pairs must agree, so one outlier cannot stretch it."""
    low_a = low_b = math.inf
    high_a = high_b = -math.inf
    for pair in range(_RANGE_SAMPLES // 2):
        a, b = sample[2 * pair], sample[2 * pair + 1]
        low_a, high_a, low_b, high_b = min(low_a, a), max(high_a, a), min(low_b, b), max(high_b, b)
    low, high = max(low_a, low_b), min(high_a, high_b)
    if not low < high < math.inf:  # mostly one value
        low, high = _whole_range(values)
        if low == high:
            return low - max(low, 1.0), high + max(high, 1.0)
    return max(low - (high - low) / 2, 0.0 if low >= 0 else -math.inf), high + (high - low)


def _keys(values: Value, low: Value, scale: Value) -> Value:
    """Keys never fall as values rise."""
    floats = values.like(low.like(_LOWEST) - low * scale).add_product(values, values.like(scale))
    return (floats.maximum(_LOWEST).minimum(_HIGHEST).bits() >> _KEY_SHIFT).low_halves()


@vector_routine
def _weigh_segments(code: Code, samples: Value, low: Value, scale: Value, scratch: Scratch) -> Value:
    """By their samples, and give the total. A count may be low by chance, so it is raised toward its neighbors."""
    found, counts = scratch.chunk, scratch.table.after(LANES)
    for first in code.loop(samples, LANES, brief=True):
        found.store(first, _keys(scratch.sample.load(first, LANES), low, scale) >> _OFFSET_BITS)
    total = code.constant(0, np.uint32, LANES)
    for segment in range(-LANES, _SEGMENTS + LANES, LANES):
        counts.store(segment, total)
    for i in code.loop(samples):
        counts.store(found.load(i), counts.load(found.load(i)) + 1)
    for segment in range(0, _SEGMENTS, LANES):
        before, own, after = (counts.load(segment + step, LANES) for step in (-1, 0, 1))
        weights = (own * 2 + before + after).maximum(own * 4) + 2
        scratch.segments.store(segment, weights)
        total += weights
    return running_sums(total, LANES).lane(LANES - 1)


@vector_routine
def _share_out_spots(code: Code, units_for_a_weight: Value, segments: Memory) -> None:
    """Turn weights into segments."""
    used = Variable(code.constant(0, np.uint32))
    for first in code.loop(code.constant(_SEGMENTS, np.int64), LANES, brief=True):
        lengths = (segments.load(first, LANES) * units_for_a_weight >> _SHARE_BITS) + 1
        ends = running_sums(lengths, LANES) + used.value
        segments.store(first, (ends - lengths) << 16 | lengths)
        used.value = ends.lane(LANES - 1)


@helper
def _spots_in_gap(gap: float, scale: float, segments: Array) -> float:
    """The most that the gap can span."""
    longest = steepest = 0
    for segment in range(_SEGMENTS):
        spots = (segments[segment] & 0xFFFF) << _UNIT_BITS
        longest, steepest = max(longest, spots), max(steepest, spots >> (segment // _SEGMENTS_PER_OCTAVE))
    rounding = (longest >> _OFFSET_BITS) + 3  # of a float to a key, and of a key to a spot
    return 1.001 * gap * scale * steepest * _SEGMENTS_PER_OCTAVE / _LOWEST + rounding


@vector_routine
def _write_chunk(
    code: Code, values: Memory, span: tuple[Value, Value], low: Value, scale: Value, fine_bits: Value, scratch: Scratch
) -> None:
    """The buckets of some whole vectors of values, and then their items."""
    start, size = span
    keys, positions = scratch.chunk, Variable(code.count_from(start, np.uint32, LANES))
    # In a single loop, each turn would be a longer chain of steps than a processor can look past.
    for first in code.loop(size, LANES, brief=True):
        keys.store(first, _keys(values.load(start + first, LANES), low, scale))
    segment_of = scratch.segments.as_table(_SEGMENTS)
    fine_mask = fine_bits.like(LAST_ITEM) << (fine_bits.like(32) - fine_bits)
    for first in code.loop(size, LANES, brief=True):
        segment, offset = segment_of(keys.after(first)), keys.load(first, LANES) << (32 - _OFFSET_BITS)
        within = (offset.astype(np.uint64) * (segment << 16)) >> 32
        spot = (segment & 0xFFFF0000) + within  # in the top bits
        scratch.chunk.store(first, spot >> (fine_bits + (32 - _SPOT_BITS)))
        fine = spot << (fine_bits.like(_SPOT_BITS) - fine_bits) & fine_mask
        scratch.chunk.store(first + _CHUNK, fine | positions.value)
        positions.value += LANES


@vector_routine
def _deal_chunk(
    code: Code,
    chunk: Memory,
    span: tuple[Value, Value],
    buckets: Value,
    spills: Value,
    scratch: Scratch,
    upcoming: tuple[Memory, ...],
) -> Value:
    """Put each item in the next slot of its bucket, and count the spills. Meanwhile, fetch what comes next."""
    (start, size), spilled, table_size = span, Variable(spills), buckets * SLOTS

    def take_slot(bucket: Value) -> Value:
        cursor = scratch.cursors.load(bucket)
        scratch.cursors.store(bucket, cursor + buckets)
        return cursor

    def put(place: Value, cursor: Value, item: Value) -> None:
        with code.either(cursor < table_size) as (fits, is_full):
            with fits:
                scratch.table.scatter(cursor, item)
            with is_full:
                bucket = chunk.load(place)
                scratch.cursors.store(bucket, table_size + bucket)  # in a long tie, it would wrap around
                scratch.spilled.store(spilled.value, bucket.astype(np.uint64) << 32 | item)
                spilled.value += 1

    with code.only_if(buckets * MEAN_LOAD > _ITEMS_IN_CACHE):
        for i in code.loop(size):
            scratch.table.prefetch(scratch.cursors.load(chunk.load(i)))
    for first, lanes in code.sweep(size, 16):
        for memory in upcoming:
            for offset in range(0, lanes or 0, CACHE_LINE // memory.dtype.itemsize):
                memory.prefetch(start + first + offset)
        for offset in range(0, lanes or 1, _DEALT_AT_ONCE):
            # Several cursors before their items, which is faster than writing to both in turn.
            place, count = first + offset, _DEALT_AT_ONCE if lanes else 1
            cursors = list(map(take_slot, chunk.load_each(place, count)))
            for step, item in enumerate(chunk.load_each(place + _CHUNK, count)):
                put(place + step, cursors[step], item)
    return spilled.value


@helper
def _deal(
    values: Floats, low: float, scale: float, fine_bits: int, buckets: int, scratch: Scratch, upcoming: Upcoming
) -> int:
    """Fill the table and the loads, and count the spills."""
    cursors, loads = scratch.cursors, scratch.loads
    for bucket in range(buckets):
        cursors[bucket] = bucket
    spills, step = 0, min(_CHUNK, len(values) & -LANES)
    for start in range(0, len(values), step):
        size = min(step, len(values) - start)
        overlap = -size % LANES  # the last chunk starts early, to hold whole vectors
        _write_chunk(values, (start - overlap, size + overlap), low, scale, fine_bits, scratch)
        spills = _deal_chunk(scratch.chunk[overlap:], (start, size), buckets, spills, scratch, upcoming)
    per_bucket = 1 / buckets
    for bucket in range(buckets):
        loads[bucket] = np.int32(np.int32(cursors[bucket] - bucket) * per_bucket + 0.5)
    for i in range(spills):
        loads[scratch.spilled[i] >> np.uint64(32)] += 1
    return spills


@vector_routine
def _read_out(
    code: Code, items: Memory, length: Value, position_mask: Value, slack: Value, order: Memory, close: Memory
) -> None:
    """Fine bits alone may make two spots in different buckets look close, which only costs a second look."""
    order.store(0, items.load(0) & position_mask)
    for first, lanes in code.sweep(length - 1, _READ_AT_ONCE):
        earlier, item = items.load(first, lanes), items.load(first + 1, lanes)
        order.store(first + 1, item & position_mask)
        close.store(first + 1, (item | position_mask) - (earlier | position_mask) <= slack)


@helper
def _add_spills(spills: int, buckets: int, position_mask: int, scratch: Scratch) -> int:
    """Complete the buckets that were too full to sort, and give their first and last items the extreme fine bits.

    Returns their number, and leaves the bounds of each in the table.
    """
    items, loads, cursors, bounds = scratch.items, scratch.loads, scratch.cursors, scratch.table
    start = crowded = 0
    for bucket in range(buckets):
        if loads[bucket] > SLOTS:
            cursors[bucket] = start + SLOTS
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


def _sort_row(
    values: Floats, gap: float, relative_gap: float, order: Array, close: Array, scratch: Scratch, upcoming: Upcoming
) -> int:
    """Equal values stay in order of position. A short row, or one with no range, is left as one run."""
    length, low, high = len(values), 0.0, 0.0
    samples = min(max(length & -LANES, _RANGE_SAMPLES), _MOST_SAMPLES)
    if length > SHORT_ROW:
        _take_samples(values, length, samples, scratch.sample)
        low, high = _typical_range(values, scratch.sample)
    scale = (_HIGHEST - _LOWEST) / (high - low)
    if not 0 < scale < math.inf:
        for t in range(length):
            order[t], close[t] = t, t > 0
        return 0
    # An odd number of cache lines, so that the slots of a bucket do not compete for one set of the cache.
    buckets = 16 * (length // (16 * MEAN_LOAD) | 1)
    fine_bits = min(32 - math.frexp(length - 1.0)[1], _SPOT_BITS - math.frexp(float(buckets))[1])
    units, position_mask = (buckets << fine_bits) >> _UNIT_BITS, (1 << (32 - fine_bits)) - 1
    weight = _weigh_segments(samples, low, scale, scratch)
    _share_out_spots(((units - _SEGMENTS) << _SHARE_BITS) // weight, scratch.segments)
    gap += relative_gap * high
    slack = _spots_in_gap(gap + _PRODUCT_ROUNDING * max(-low, high), scale, scratch.segments) if gap > 0 else 0.0
    slack = int(min(slack, (1 << fine_bits) - 1.0)) << (32 - fine_bits)
    spills = _deal(values, low, scale, fine_bits, buckets, scratch, upcoming)
    sort_buckets(scratch.table, buckets, scratch.loads, scratch.chunk, scratch.items)
    crowded = _add_spills(spills, buckets, position_mask, scratch) if spills else 0
    _read_out(scratch.items, length, position_mask, slack, order, close)
    close[0] = False
    for number in range(crowded):
        inside = close[scratch.table[2 * number] + 1 : scratch.table[2 * number + 1]]
        for t in range(len(inside)):
            inside[t] = True
    return 0


_VALUES, _ORDER, _CLOSE = (np.empty(0, dtype) for dtype in (np.float64, np.uint32, np.uint8))
SORT_ROW = Subroutine(_sort_row, _VALUES, 0.0, 0.0, _ORDER, _CLOSE, scratch_for(0), (_VALUES, _ORDER))
sort_row = SORT_ROW.call
