"""Exact ranks for a small k, without sorting whole rows.

Kernels pick, from whole rows, a tree or cells, the few points whose order matters, with all that are too close
to them to call. Those go through the same exact sort as a whole row would.
"""

import math

import numpy as np

from corank._core.types import Array, Floats
from corank._engines.compiled.jit import kernel
from corank._engines.compiled.ranking import in_cells, in_rows, in_tree
from corank._engines.compiled.ranking.order import Order, Ranker
from corank._engines.compiled.ranking.picks import Picked
from corank._engines.compiled.spaces.cells import CellSpace
from corank._engines.compiled.spaces.on_demand import source_of
from corank._engines.compiled.spaces.tree import TreeSpace
from corank._engines.compiled.vectors import VECTOR_BYTES
from corank._engines.spaces.base import Distances

_ROW_LENGTH_PER_NEIGHBOR = 40
_LANES_PER_NEIGHBOR = 12
_CELLS_PER_NEIGHBOR = 96
_PICKS_AT_ONCE, _ROWS_OF_ROOM = 1 << 21, 8


def selection_wins(n: int, k: int) -> bool:
    """Whether picking k neighbors is faster than sorting rows of n."""
    return k * _ROW_LENGTH_PER_NEIGHBOR <= n


@kernel
def _add_places(points: Array, starts: Array, wanted: Array, places: Array, ranks: Array) -> None:
    """Add to each wanted point's count its place among those picked. One that has no rival need not be picked."""
    for i in range(len(wanted)):
        for t in range(wanted.shape[1]):
            places[wanted[i, t]] = 0
        for t in range(starts[i], starts[i + 1]):
            places[points[t]] = t - starts[i]
        for t in range(wanted.shape[1]):
            ranks[i, t] += places[wanted[i, t]]


def _room(distances: Distances) -> int:
    """For picks: enough for one query under any ties. Pages that stay untouched cost nothing."""
    return max(_PICKS_AT_ONCE, _ROWS_OF_ROOM * distances.space.n)


def _room_to_pick(distances: Distances, ranker: Ranker, name: str) -> Picked:
    points, values = (ranker.workspace.buffer(name, (_room(distances),), dtype) for dtype in (np.uint32, np.float64))
    return points, values, np.zeros(len(distances.queries) + 1, np.int64)


def _room_to_list(distances: Distances, ranker: Ranker) -> in_rows.Listed:
    buffer, shape = ranker.workspace.buffer, (distances.space.n + VECTOR_BYTES,)
    return buffer("listed values", shape, distances.space.dtype), buffer("listed points", shape, np.uint32)


def _room_for_leaves(space: TreeSpace, ranker: Ranker) -> Floats:
    return ranker.workspace.buffer("leaves", (space.tree.points.size,), np.float64)


def _in_row_order(picked: Picked, n: int) -> Picked:
    """The sort gives ties to the earlier place."""
    chosen, values, starts = picked
    order = (np.arange(len(starts) - 1).repeat(np.diff(starts)) * n + chosen[: starts[-1]]).argsort()
    return chosen[order], values[order], starts


def _laid_out(distances: Distances, picks: Array) -> Picked:
    """Those of a visit to cells, with the plain loop's values."""
    picks.sort()
    rows, points = picks >> 32, picks & 0xFFFF_FFFF
    values = np.where(points == distances.columns[rows], -np.inf, distances.exact(rows, points))
    return points.astype(np.uint32), values, rows.searchsorted(np.arange(len(distances.queries) + 1))


def _values_of(distances: Distances, wanted: Array) -> Floats:
    return distances.exact(np.arange(len(wanted)).repeat(wanted.shape[1]), wanted.ravel()).reshape(wanted.shape)


def _pick_neighbors(distances: Distances, k: int, ranker: Ranker) -> Picked | None:
    space, picked = distances.space, _room_to_pick(distances, ranker, "neighbors")
    if isinstance(space, TreeSpace):
        room = _room_for_leaves(space, ranker)
        fits = in_tree.pick_nearest(space.tree, space.float64_points, distances.queries, k + 1, room, picked)
        return _in_row_order(picked, space.n) if fits else None
    minima = np.empty(min(space.n, 64 * math.ceil(_LANES_PER_NEIGHBOR * max(k, 16) / 64)), space.dtype)
    source, listed = source_of(distances, ranker.workspace), _room_to_list(distances, ranker)
    fits = in_rows.pick_nearest(source, distances.absolute_gaps, space.relative_gap, k + 1, minima, listed, picked)
    return picked if fits else None


def _pick_around(distances: Distances, wanted: Array, ranker: Ranker, passed_over: Array) -> Picked | None:
    space, picked = distances.space, _room_to_pick(distances, ranker, "rivals")
    if isinstance(space, TreeSpace):
        values, room = _values_of(distances, wanted), _room_for_leaves(space, ranker)
        order = np.arange(len(wanted))[:, None], values.argsort(axis=1)
        fits = in_tree.pick_rivals(
            space.tree, space.float64_points, distances.queries, values[order], room, picked, passed_over
        )
        passed_over[order] = passed_over.copy()
        return _in_row_order(picked, space.n) if fits else None
    cells, listed = _CELLS_PER_NEIGHBOR * max(wanted.shape[1], 16), _room_to_list(distances, ranker)
    own_cells, source = (
        ranker.workspace.buffer("cells", listed[1].shape, np.uint32),
        source_of(distances, ranker.workspace),
    )
    scratch = *listed, own_cells, np.empty(cells, np.uint32), np.empty(cells, np.bool_)
    fits = in_rows.pick_rivals(
        source, distances.absolute_gaps, space.relative_gap, wanted, scratch, picked, passed_over
    )
    return picked if fits else None


def _pick(
    distances: Distances, k: int, wanted: Array, ranker: Ranker, passed_over: Array
) -> tuple[Picked | None, Picked | None]:
    """Each is None if it was not asked for, or did not fit."""
    space, has_wanted = distances.space, bool(wanted.shape[1])
    if not isinstance(space, CellSpace):
        neighbors = _pick_neighbors(distances, k, ranker) if k else None
        return neighbors, _pick_around(distances, wanted, ranker, passed_over) if has_wanted else None
    visit = in_cells.visit(distances, space, k, _values_of(distances, wanted), _room(distances), ranker.workspace)
    if visit is None:
        return None, None
    passed_over[:] = visit.passed_over
    return _laid_out(distances, visit.nearest) if k else None, _laid_out(
        distances, visit.rivals
    ) if has_wanted else None


def nearest_and_ranks(
    distances: Distances, k: int, wanted: Array, ranker: Ranker, ties: Array
) -> tuple[Order | None, Array]:
    """What the next two functions give, from one look at the points. k may be 0, and `wanted` may have no columns."""
    others, order = np.ascontiguousarray(wanted[:, 1:]), None
    ranks = np.empty(others.shape, np.int32)
    neighbors, rivals = _pick(distances, k, others, ranker, ranks)
    if (k and not neighbors) or (others.size and not rivals):
        return _by_halves(distances, k, wanted, ranker, ties)
    if neighbors:
        chosen, values, starts = neighbors
        points, tied, ties_met = ranker.sort(distances, values[: starts[-1]], starts, chosen)
        places = starts[:-1, None] + np.arange(k + 2)
        # One more tie flag than points: whether the k-th neighbor ties with the first one left out.
        present = places < starts[1:, None]
        order = Order(distances, points[places[:, :-1]], tied.take(places, mode="clip") & present, ties_met)
    if rivals:
        chosen, values, starts = rivals
        points, _, ties_met = ranker.sort(distances, values[: starts[-1]], starts, chosen)
        ties += ties_met
        _add_places(points, starts, others, _room_to_list(distances, ranker)[1], ranks)
    return order, np.hstack([np.zeros((len(ranks), 1), np.int32), ranks])


def nearest(distances: Distances, k: int, ranker: Ranker) -> Order:
    """The order of each query's k nearest neighbors."""
    count = len(distances.queries)
    order, _ = nearest_and_ranks(distances, k, np.empty((count, 0), np.uint32), ranker, np.zeros(count, np.int64))
    assert order is not None
    return order


def ranks_of(distances: Distances, wanted: Array, ranker: Ranker, ties: Array) -> Array:
    """The rank of each point of `wanted`, whose first is the query. The ties met on the way are added to `ties`."""
    return nearest_and_ranks(distances, 0, wanted, ranker, ties)[1]


def _by_halves(distances: Distances, k: int, wanted: Array, ranker: Ranker, ties: Array) -> tuple[Order | None, Array]:
    """For a strip with more ties than there is room for."""
    middle, halves = len(wanted) // 2, []
    for rows in (slice(middle), slice(middle, None)):
        ranker.workspace.stop_if_cancelled()
        half = Distances(
            distances.space, distances.queries[rows], distances.values[rows], distances.absolute_gaps[rows]
        )
        halves.append(nearest_and_ranks(half, k, wanted[rows], ranker, ties[rows]))
    fields = zip(*((order.points, order.tied, order.ties) for order, _ in halves if order), strict=True)
    return Order(distances, *map(np.concatenate, fields)) if k else None, np.vstack([ranks for _, ranks in halves])
