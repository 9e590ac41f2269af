"""Pick from whole rows the few points whose order matters, and all that are too close to them to call."""

import math

import numpy as np

from corank._core.types import Array, Floats
from corank._engines.compiled.jit import helper, kernel
from corank._engines.compiled.ranking.picks import Picked, cutoff_for
from corank._engines.compiled.spaces.on_demand import Source, row_after, row_of
from corank._engines.compiled.vectors import Code, Memory, Value, Variable, vector_routine

# Some values of one row, and their points.
Listed = tuple[Array, Array]


@helper
def _reach(value: float, gap: float, relative_gap: float) -> float:
    """How far from a value another may lie and still be too close to call."""
    return (gap + relative_gap * abs(value)) / (1 - relative_gap) if value < math.inf else 0.0


@helper
def _lane_minima(row: Array, minima: Array) -> None:
    """The minimum of every len(minima)-th value, from each starting point."""
    for lane in range(len(minima)):
        minima[lane] = row[lane]
    for start in range(len(minima), len(row), len(minima)):
        chunk = row[start : start + len(minima)]
        for lane in range(len(chunk)):
            # Adding zero keeps the compiler from using a masked store, which is slow on AMD processors.
            minima[lane] = min(minima[lane], chunk[lane]) + row.dtype.type(0)


@vector_routine
def _list_up_to(code: Code, row: Memory, n: Value, limit: Value, next_row: Memory, out: tuple[Memory, Memory]) -> Value:
    """List the values up to the limit and their points, and count them. Meanwhile, fetch the next row."""
    (values, points), count = out, Variable(n.like(0))
    for first, lanes in code.sweep(n, row.lanes):
        next_row.prefetch(first)
        own = row.load(first, lanes)
        is_listed = own <= limit
        points.append(count.value, code.count_from(first, points.dtype, lanes), is_listed)
        count.value = values.append(count.value, own, is_listed)
    return count.value


@kernel
def pick_nearest(
    source: Source, gaps: Floats, relative_gap: float, count: int, minima: Array, listed: Listed, picked: Picked
) -> bool:
    points, picked_values, starts = picked
    for i in range(len(gaps)):
        row = row_of(source, i)
        if starts[i] + len(row) > len(points):
            return False
        _lane_minima(row, minima)
        cutoff = cutoff_for(minima, count)
        cutoff += _reach(cutoff, gaps[i], relative_gap)
        starts[i + 1] = starts[i] + _list_up_to(row, len(row), cutoff, row_after(source, i), listed)
        for place in range(starts[i + 1] - starts[i]):
            picked_values[starts[i] + place], points[starts[i] + place] = listed[0][place], listed[1][place]
    return True


@helper
def _cell(value: float, low: float, scale: float, last: float) -> np.uint32:
    """The cell of a value. It never falls as the value rises."""
    place = (value - low) * scale
    place = place if place > 0 else 0.0
    return np.uint32(np.int32(place if place < last else last))


@kernel
def pick_rivals(
    source: Source,
    gaps: Floats,
    relative_gap: float,
    wanted: Array,
    scratch: tuple[Array, Array, Array, Array, Array],
    picked: Picked,
    passed_over: Array,
) -> bool:
    """Pick all in the same cells as the wanted points, and count for each how many others are nearer."""
    points, picked_values, starts = picked
    nearer_values, nearer, cells, counts, contested = scratch
    size, last = np.uint64(0), len(counts) - 1.0
    for i in range(len(gaps)):
        row = row_of(source, i)
        if starts[i] + len(row) > len(points):
            return False
        low, high = math.inf, -math.inf
        for point in wanted[i]:
            low, high = min(low, row[point]), max(high, row[point])
        reach = _reach(high, gaps[i], relative_gap)
        # The first cell holds all that are surely nearer, and so should hold no wanted point.
        low, high = low - reach - (high - low + 2 * reach) / 256 - 1e-6 * abs(high), high + reach
        scale = last / (high - low)
        for cell in range(len(counts)):
            counts[cell], contested[cell] = 0, False
        for point in wanted[i]:
            value = np.float64(row[point])
            reach = _reach(value, gaps[i], relative_gap)
            for cell in range(_cell(value - reach, low, scale, last), _cell(value + reach, low, scale, last) + 1):
                contested[cell] = True

        listed = _list_up_to(row, len(row), high, row_after(source, i), (nearer_values, nearer))
        for place in range(listed):
            cells[place] = _cell(np.float64(nearer_values[place]), low, scale, last)
        for place in range(listed):
            own = cells[place]
            if contested[own]:
                points[size], picked_values[size] = nearer[place], nearer_values[place]
                size += np.uint64(1)
            else:
                counts[own] += 1
        starts[i + 1] = size

        total = np.uint32(0)
        for cell in range(len(counts)):
            counts[cell], total = total, np.uint32(total + counts[cell])
        for t in range(wanted.shape[1]):
            passed_over[i, t] = counts[_cell(np.float64(row[wanted[i, t]]), low, scale, last)]
    return True
