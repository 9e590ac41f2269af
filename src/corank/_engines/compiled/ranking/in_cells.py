"""Pick from cells what `in_rows.py` picks from whole rows, and skip the cells that cannot matter.

Each cell is multiplied by all the queries of a strip that need it, while it is in cache. One visit serves both the
search for a query's nearest and the count of the points that are nearer than its wanted ones.
"""

import math
from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from corank._core.types import Array, Floats
from corank._engines.compiled.jit import borrowed, helper, kernel
from corank._engines.compiled.ranking.picks import SCANNED_AT_ONCE, first_bits, those_up_to
from corank._engines.compiled.spaces.cells import PANEL, Cells, CellSpace, Queries, farthest, multiply_by_cell
from corank._engines.compiled.spaces.panels import TILE_ROWS
from corank._engines.compiled.vectors import Code, Memory, Value, Variable, across_lanes, vector_routine, write_range
from corank._engines.scheduling.workspace import Workspace
from corank._engines.spaces.base import Distances

_ROWS_FOR_AN_ORDER = 8  # one query in this many has a say in the order of the cells
# A gap covers the errors of two rounded values. Beside an exact value, a little over half of it is enough.
_GAP_OF_ONE_VALUE = 0.55


class Visit(NamedTuple):
    """A pick is one number, with its query's row above its point."""

    nearest: Array  # the k nearest, and all that are too close to the last to call
    rivals: Array  # the wanted points that others are too close to, and those others
    passed_over: Array  # for each wanted point, its rank, less its place among the rivals if it has any


class _Search(NamedTuple):
    k: int
    best: Array  # each query's lowest values so far, in order
    cutoffs: Array
    picks: Array
    values: Array  # of each pick


class _Windows(NamedTuple):
    """For each query, sorted ranges that do not overlap. Outside them, a point is surely on one side of all wanted."""

    lows: Array
    highs: Array
    counts: Array
    steps: Array  # from one window to the next, the change in how many points are surely nearer
    loads: Array  # how many points lie in each
    picks: Array
    slots: Array  # the window of each pick


def work_in(space: CellSpace, workspace: Workspace) -> Array:
    """What this workspace has done so far: the pairs that it multiplied, and the scans of whole rows that it spared."""
    return workspace.once(_no_work, id(space))


def _no_work(_: int) -> Array:
    return np.zeros(2, np.int64)


def visit(
    distances: Distances, space: CellSpace, k: int, wanted: Floats, room: int, workspace: Workspace
) -> Visit | None:
    """`wanted` has the exact values of a few points for each query. None if there are more picks than room."""
    queries, (height, width), buffer = space.bounded(distances.queries, workspace), wanted.shape, workspace.buffer
    picks, shape = buffer("picks", (2, room - height), np.int64), (room - height,)
    best = np.full((height, -(-k // PANEL) * PANEL), np.inf, np.float32)
    cutoffs = np.full(height, np.inf if k else -np.inf, np.float32)
    search = _Search(k, best, cutoffs, picks[0], buffer("values of picks", shape, np.float32))
    (lows, highs), (steps, loads) = np.empty((2, height, width), np.float32), np.zeros((2, height, width + 1), np.int32)
    windows = _Windows(
        lows, highs, np.empty(height, np.int64), steps, loads, picks[1], buffer("slots", shape, np.int32)
    )
    slots, relative_gap = np.empty(wanted.shape, np.int64), float(space.cells.relative_gap)
    _open_windows(space.whole.as_squares(wanted), wanted.argsort(axis=1), queries.gaps, relative_gap, windows, slots)

    # Cutoffs fall fastest if each query starts with its home, and near cells come early.
    near_first = queries.to_centers[::_ROWS_FOR_AN_ORDER, : len(space.cells.sizes)].min(axis=0).argsort()
    pairs, found, rivals = _visit_cells(
        space.cells, queries, np.append(np.unique(queries.homes), near_first), search, windows
    )
    if pairs < 0:
        return None
    work_in(space, workspace)[:] += pairs, height * (bool(k) + bool(width))
    found, rivals = _drop_needless(search, found, windows, rivals)
    nearest = np.append(picks[0, :found], np.arange(height) << 32 | distances.columns)
    # A point with rivals will get its place among all that were picked, so earlier windows' must not count twice.
    picked = loads * (loads > 1)
    nearer = 1 + steps.cumsum(axis=1) - (picked.cumsum(axis=1) - picked) * (loads > 1)
    return Visit(nearest, picks[1, :rivals], np.take_along_axis(nearer, slots, axis=1))


@kernel
def _open_windows(
    wanted: Floats, order: Array, gaps: Array, relative_gap: float, windows: _Windows, slots: Array
) -> None:
    for row in range(len(wanted)):
        count = 0
        for i in range(wanted.shape[1]):
            value = wanted[row, order[row, i]]
            reach = _GAP_OF_ONE_VALUE * (gaps[row] + relative_gap * abs(value))
            low, high = np.float32(value - reach), np.float32(value + reach)
            if not count or low > windows.highs[row, count - 1]:
                windows.lows[row, count] = low
                count += 1
            windows.highs[row, count - 1], slots[row, order[row, i]] = high, count - 1
        windows.counts[row] = count


@kernel
def _visit_cells(
    cells: Cells, queries: Queries, order: Array, search: _Search, windows: _Windows
) -> tuple[int, int, int]:
    """Give the pairs that were multiplied, or -1 if room ran out, and the counts of both kinds of picks."""
    cells, queries, search, windows = borrowed((cells, queries, search, windows))
    height, pairs, found, rivals = len(search.cutoffs), 0, 0, 0
    rows, extremes = np.empty(height + TILE_ROWS, np.int64), np.empty(2, np.float32)
    # How far each query looks for its windows, and for anything. NaN pads the latter, and reaches no cell.
    tops, limits = np.empty(height, np.float32), np.empty(queries.nearest.shape[1], np.float32)
    for i in range(len(limits)):
        limits[i] = np.nan
    for i in range(height):
        tops[i] = windows.highs[i, windows.counts[i] - 1] if windows.counts[i] else -np.inf
        limits[i] = max(tops[i], search.cutoffs[i])
    for turn in range(len(order)):
        cell, count, is_at_home = order[turn], 0, turn < len(order) - len(cells.sizes)
        start, stop, size, depth = cells.starts[cell], cells.starts[cell + 1], cells.sizes[cell], cells.radii[cell] ** 2
        for i in range(_list_reaching(queries.nearest[cell], limits, rows)):
            row = np.uint64(rows[i])
            if (queries.homes[row] == cell) != is_at_home:
                continue
            nearest = queries.nearest[cell, row]
            if nearest + depth < tops[row] and nearest > search.cutoffs[row]:
                # A cell that lies wholly between two windows is counted without a visit.
                slot = _first_past(windows, row, farthest(cells, queries, row, cell))
                if not slot or windows.highs[row, slot - 1] < nearest:
                    windows.steps[row, slot] += size - (start <= queries.places[row] < stop)
                    continue
            rows[np.uint64(count)] = row
            count += 1
        pairs += count * size
        for done in range(0, count, TILE_ROWS):
            if max(found, rivals) + TILE_ROWS * size > len(search.picks):
                return -1, 0, 0
            for i in range(multiply_by_cell(cells, queries, cell, rows[done:], count - done)):
                row, values = np.uint64(rows[done + i]), queries.tile[i]
                write_range(values, stop - start, extremes)
                if extremes[0] <= search.cutoffs[row]:
                    found = _note_nearest(cells, cell, values, row, queries.gaps[row], search, found)
                    limits[row] = max(tops[row], search.cutoffs[row])
                if extremes[0] <= tops[row]:
                    slot = _first_past(windows, row, extremes[1])
                    windows.steps[row, slot] += size - (start <= queries.places[row] < stop)
                    while slot and windows.highs[row, np.uint64(slot - 1)] >= extremes[0]:
                        slot -= 1
                        rivals = _count_and_note(cells, cell, values, row, np.uint64(slot), windows, rivals)
    return pairs, found, rivals


@vector_routine
def _those_within(code: Code, values: Memory, limits: Memory, start: Value) -> Value:
    return (values.load(start, SCANNED_AT_ONCE) <= limits.load(start, SCANNED_AT_ONCE)).bits()


@helper
def _list_reaching(nearest: Array, limits: Array, rows: Array) -> int:
    """List the queries whose limit reaches a cell, and count them."""
    count = 0
    for start in range(0, len(limits), SCANNED_AT_ONCE):
        reaching = _those_within(nearest, limits, start)
        while reaching:
            rows[np.uint64(count)] = start + trailing_zeros(reaching)
            count, reaching = count + 1, reaching & (reaching - 1)
    return count


@helper
def _first_past(windows: _Windows, row: np.uint64, value: float) -> int:
    """The first window that starts past a value, or else their count."""
    slot = windows.counts[row]
    while slot and windows.lows[row, np.uint64(slot - 1)] > value:
        slot -= 1
    return slot


@vector_routine
def _insert(code: Code, best: Memory, size: Value, value: Value) -> None:
    """Into a sorted list, without branches. Its last value drops out."""
    lanes = best.lanes
    earlier = Variable(code.constant(-math.inf, best.dtype, lanes))
    for first in code.loop(size, lanes, brief=True):
        own = best.load(first, lanes)
        moved = earlier.value.shuffle(own, range(lanes - 1, 2 * lanes - 1))
        best.store(first, moved.maximum(value).minimum(own) + 0)  # the sum keeps the compiler from a slow masked store
        earlier.value = own


@helper
def _note_nearest(
    cells: Cells, cell: int, values: Array, row: np.uint64, gap: float, search: _Search, found: int
) -> int:
    points, size, best = cells.points[cells.starts[cell] :], cells.sizes[cell], search.best[row]
    for start in range(0, size, SCANNED_AT_ONCE):
        near = those_up_to(values, start, search.cutoffs[row]) & first_bits(size - start)
        while near:
            place, at = np.uint64(start + trailing_zeros(near)), np.uint64(found)
            search.picks[at], search.values[at] = np.int64(row) << 32 | points[place], values[place]
            _insert(best, search.k, values[place])
            found, near = found + 1, near & (near - 1)
        last = best[search.k - 1]
        search.cutoffs[row] = last + (gap + cells.relative_gap * abs(last)) / (np.float32(1) - cells.relative_gap)
    return found


@vector_routine
def _count_nearer(code: Code, values: Memory, size: Value, low: Value, high: Value) -> Value:
    """Twice the count of those under a window, plus 1 if any lie in it."""
    under, up_to = (Variable(code.constant(0, np.int32, PANEL)) for _ in range(2))
    for first in code.loop(size, PANEL, brief=True):
        own = values.load(first, PANEL)
        under.value += own < low
        up_to.value += own <= high
    return across_lanes(under.value, Value.__add__).astype(np.int64) * 2 + ((under.value < up_to.value).bits() > 0)


@vector_routine
def _those_between(code: Code, values: Memory, start: Value, low: Value, high: Value) -> Value:
    own = values.load(start, SCANNED_AT_ONCE)
    return ((own.like(low) <= own) & (own <= high)).bits()


@helper
def _count_and_note(
    cells: Cells, cell: int, values: Array, row: np.uint64, slot: np.uint64, windows: _Windows, rivals: int
) -> int:
    low, high, first, size = windows.lows[row, slot], windows.highs[row, slot], cells.starts[cell], cells.sizes[cell]
    counted = _count_nearer(values, size, low, high)
    windows.steps[row, slot] += counted >> 1
    windows.steps[row, slot + np.uint64(1)] -= counted >> 1
    for start in range(0, size if counted & 1 else 0, SCANNED_AT_ONCE):
        inside = _those_between(values, start, low, high) & first_bits(size - start)
        while inside:
            windows.picks[rivals] = np.int64(row) << 32 | cells.points[first + start + trailing_zeros(inside)]
            windows.slots[rivals] = slot
            windows.loads[row, slot] += 1
            rivals, inside = rivals + 1, inside & (inside - 1)
    return rivals


@kernel
def _drop_needless(search: _Search, found: int, windows: _Windows, rivals: int) -> tuple[int, int]:
    """Drop the picks that a cutoff has since passed, and those that are alone in their window. Count the rest."""
    near = contested = 0
    for i in range(found):
        pick = search.picks[np.uint64(near)] = search.picks[i]
        near += search.values[i] <= search.cutoffs[np.uint64(pick >> 32)]
    for i in range(rivals):
        pick = windows.picks[np.uint64(contested)] = windows.picks[i]
        contested += windows.loads[pick >> 32, windows.slots[i]] > 1
    return near, contested
