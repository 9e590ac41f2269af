"""Sort many small buckets of 32-bit items at once, one in each vector lane.

Buckets come in a table, with a row for each slot and a column for each bucket.
"""

from collections.abc import Iterator

import numpy as np

from corank._engines.compiled.vectors import (
    HAS_AVX512,
    VECTOR_BYTES,
    Code,
    Memory,
    Value,
    Variable,
    transposed,
    vector_routine,
)

LANES = VECTOR_BYTES // 4
SLOTS = 32
LAST_ITEM = 2**32 - 1
# A network is fast while each slot has a register. The mean load lets nearly every bucket fit into those slots.
_NETWORK_SLOTS, MEAN_LOAD = (32, 15) if HAS_AVX512 else (16, 9)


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


def _with_later_slots(slots: list[Value], columns: Memory, buckets: Value, loads: Value, room: Memory) -> list[Value]:
    """Insert what lies past the sorted slots, as far as the fullest bucket reaches."""
    code, most = columns.code, loads
    for power in range(LANES.bit_length() - 1):
        most = most.maximum(most.shuffle(most, [lane ^ 1 << power for lane in range(LANES)]))
    for slot, items in enumerate(slots):
        room.store(slot * LANES, items)
    for extra in code.loop(most.lane(0).minimum(SLOTS) - len(slots), brief=True):
        later = extra + len(slots)
        carried = Variable((loads > later).where(columns.load(later * buckets, LANES), LAST_ITEM))
        for place in code.loop(later * LANES, LANES, brief=True):
            lower, carried.value = room.load(place, LANES).in_order(carried.value)
            room.store(place, lower)
        room.store(later * LANES, carried.value)
    return [room.load(slot * LANES, LANES) for slot in range(SLOTS)]


@vector_routine
def sort_buckets(code: Code, table: Memory, buckets: Value, loads: Memory, room: Memory, out: Memory) -> None:
    """Lay the sorted buckets end to end. Each is written whole, and the next covers its padding.

    `room` holds a vector for each slot.
    """
    start = Variable(code.constant(0, np.int64))

    def lay_out(first: Value, slots: list[Value]) -> None:
        squares = [transposed(slots[slot : slot + LANES]) for slot in range(0, len(slots), LANES)]
        upcoming = table.after(first + LANES)
        for lane in range(LANES):
            for _ in squares if HAS_AVX512 else ():  # narrower vectors share their lines with the next buckets
                upcoming.prefetch(0, into_first_level=True)
                upcoming = upcoming.after(buckets)
            for number, square in enumerate(squares):
                out.store(start.value + number * LANES, square[lane])
            start.value += loads.load(first + lane)

    for first in code.loop(buckets, LANES):
        own_loads, row, slots = loads.load(first, LANES).astype(np.int32), table.after(first), []
        for slot in range(_NETWORK_SLOTS):
            slots.append((own_loads > slot).where(row.load(0, LANES), LAST_ITEM))
            row = row.after(buckets)
        for line in range(LANES * MEAN_LOAD // 16 + 2):
            out.prefetch(start.value + 16 * line, into_first_level=True)
        for low, high in _sorting_network(0, _NETWORK_SLOTS):
            slots[low], slots[high] = slots[low].in_order(slots[high])
        if _NETWORK_SLOTS == SLOTS:
            lay_out(first, slots)
        else:
            with code.either((own_loads > _NETWORK_SLOTS).bits().equals(0)) as (all_fit, some_do_not):
                with all_fit:
                    lay_out(first, slots)
                with some_do_not:
                    lay_out(first, _with_later_slots(slots, table.after(first), buckets, own_loads, room))
