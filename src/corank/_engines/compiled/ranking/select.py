"""Exact ranks for a small k, without sorting whole rows.

Each kernel picks from a row the few points whose order matters, together with all that are too close to
them to call. Those go through the same exact sort as a whole row would.
"""

import math

import numpy as np

from corank._core.types import Array, Floats
from corank._engines.compiled.jit import helper, kernel
from corank._engines.compiled.ranking import in_tree
from corank._engines.compiled.ranking.order import Order, Ranker
from corank._engines.compiled.ranking.picks import Picked, cutoff_for
from corank._engines.compiled.spaces.on_demand import Source, row_after, row_of, source_of
from corank._engines.compiled.spaces.tree import TreeSpace
from corank._engines.compiled.vectors import VECTOR_BYTES, Code, Memory, Value, Variable, vector_routine
from corank._engines.spaces.base import Distances

# Some values of one row, and their points.
Listed = tuple[Array, Array]

_ROW_LENGTH_PER_NEIGHBOR = 40
_LANES_PER_NEIGHBOR = 12
_CELLS_PER_NEIGHBOR = 96


def selection_wins(n: int, k: int) -> bool:
    """Whether picking k neighbors is faster than sorting rows of n."""
    return k * _ROW_LENGTH_PER_NEIGHBOR <= n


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
def _pick_nearest(
    source: Source, gaps: Floats, relative_gap: float, count: int, minima: Array, listed: Listed, picked: Picked
) -> None:
    points, picked_values, starts = picked
    for i in range(len(gaps)):
        row = row_of(source, i)
        _lane_minima(row, minima)
        cutoff = cutoff_for(minima, count)
        cutoff += _reach(cutoff, gaps[i], relative_gap)
        starts[i + 1] = starts[i] + _list_up_to(row, len(row), cutoff, row_after(source, i), listed)
        for place in range(starts[i + 1] - starts[i]):
            picked_values[starts[i] + place], points[starts[i] + place] = listed[0][place], listed[1][place]


@helper
def _cell(value: float, low: float, scale: float, last: float) -> np.uint32:
    """The cell of a value. It never falls as the value rises."""
    place = (value - low) * scale
    place = place if place > 0 else 0.0
    return np.uint32(np.int32(place if place < last else last))


@kernel
def _pick_rivals(
    source: Source,
    gaps: Floats,
    relative_gap: float,
    wanted: Array,
    scratch: tuple[Array, Array, Array, Array, Array],
    picked: Picked,
    passed_over: Array,
) -> None:
    """Pick all in the same cells as the wanted points, and count for each how many others are nearer."""
    points, picked_values, starts = picked
    nearer_values, nearer, cells, counts, contested = scratch
    size, last = np.uint64(0), len(counts) - 1.0
    for i in range(len(gaps)):
        row = row_of(source, i)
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


@kernel
def _add_places(points: Array, starts: Array, wanted: Array, places: Array, ranks: Array) -> None:
    """Add to each wanted point's count its place among those picked."""
    for i in range(len(wanted)):
        for t in range(starts[i], starts[i + 1]):
            places[points[t]] = t - starts[i]
        for t in range(wanted.shape[1]):
            ranks[i, t] += places[wanted[i, t]]


def _room_to_pick(distances: Distances, ranker: Ranker) -> Picked:
    """Room for every point, as heavy ties may need. Pages that stay untouched cost nothing."""
    shape = (len(distances.queries) * distances.space.n,)
    return (
        ranker.workspace.buffer("picked points", shape, np.uint32),
        ranker.workspace.buffer("picked values", shape, np.float64),
        np.zeros(len(distances.queries) + 1, np.int64),
    )


def _room_to_list(distances: Distances, ranker: Ranker) -> Listed:
    buffer, shape = ranker.workspace.buffer, (distances.space.n + VECTOR_BYTES,)
    return buffer("listed values", shape, distances.space.dtype), buffer("listed points", shape, np.uint32)


def _room_for_leaves(space: TreeSpace, ranker: Ranker) -> Floats:
    return ranker.workspace.buffer("leaves", (space.tree.points.size,), np.float64)


def _in_row_order(picked: Picked, n: int) -> None:
    """The sort gives ties to the earlier place."""
    chosen, values, starts = picked
    order = (np.arange(len(starts) - 1).repeat(np.diff(starts)) * n + chosen[: starts[-1]]).argsort()
    chosen[: starts[-1]], values[: starts[-1]] = chosen[order], values[order]


def nearest(distances: Distances, k: int, ranker: Ranker) -> Order:
    """The order of each query's k nearest neighbors."""
    space = distances.space
    chosen, chosen_values, starts = picked = _room_to_pick(distances, ranker)
    if isinstance(space, TreeSpace):
        room = _room_for_leaves(space, ranker)
        in_tree.pick_nearest(space.tree, space.float64_points, distances.queries, k + 1, room, picked)
        _in_row_order(picked, space.n)
    else:
        lanes = min(space.n, 64 * math.ceil(_LANES_PER_NEIGHBOR * max(k, 16) / 64))
        source, scratch = (
            source_of(distances, ranker.workspace),
            (np.empty(lanes, space.dtype), _room_to_list(distances, ranker)),
        )
        _pick_nearest(source, distances.absolute_gaps, space.relative_gap, k + 1, *scratch, picked)
    points, tied, ties = ranker.sort(distances, chosen_values[: starts[-1]], starts, chosen)
    places = starts[:-1, None] + np.arange(k + 2)
    # One more tie flag than points: whether the k-th neighbor ties with the first one left out.
    present = places < starts[1:, None]
    return Order(distances, points[places[:, :-1]], tied.take(places, mode="clip") & present, ties)


def ranks_of(distances: Distances, wanted: Array, ranker: Ranker, ties: Array) -> Array:
    """The rank of each point of `wanted`, whose first is the query. The ties met on the way are added to `ties`."""
    space, neighbors = distances.space, np.ascontiguousarray(wanted[:, 1:])
    chosen, chosen_values, starts = picked = _room_to_pick(distances, ranker)
    nearer_values, per_point = _room_to_list(distances, ranker)
    ranks = np.empty(neighbors.shape, np.int32)
    if isinstance(space, TreeSpace):
        rows, room = np.arange(len(ranks)), _room_for_leaves(space, ranker)
        own = distances.exact(rows.repeat(neighbors.shape[1]), neighbors.ravel()).reshape(ranks.shape)
        order = rows[:, None], own.argsort(axis=1)
        in_tree.pick_rivals(space.tree, space.float64_points, distances.queries, own[order], room, picked, ranks)
        ranks[order] = ranks.copy()
        _in_row_order(picked, space.n)
    else:
        cells, source = _CELLS_PER_NEIGHBOR * max(neighbors.shape[1], 16), source_of(distances, ranker.workspace)
        own_cells = ranker.workspace.buffer("cells", per_point.shape, np.uint32)
        scratch = nearer_values, per_point, own_cells, np.empty(cells, np.uint32), np.empty(cells, np.bool_)
        _pick_rivals(source, distances.absolute_gaps, space.relative_gap, neighbors, scratch, picked, ranks)
    points, _, ties_met = ranker.sort(distances, chosen_values[: starts[-1]], starts, chosen)
    ties += ties_met
    _add_places(points, starts, neighbors, per_point, ranks)
    return np.hstack([np.zeros((len(ranks), 1), np.int32), ranks])
