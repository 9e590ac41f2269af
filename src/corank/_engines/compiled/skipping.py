"""Decide which spaces of a pass under `max_k` skip pairs, and how. Every choice gives the same ranks."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np

from corank._core.types import Array
from corank._engines.compiled.ranking import select
from corank._engines.compiled.ranking.in_cells import work_in
from corank._engines.compiled.ranking.order import Ranker
from corank._engines.compiled.spaces import tree
from corank._engines.compiled.spaces.cells import CellSpace
from corank._engines.compiled.spaces.coordinates import WIDE
from corank._engines.compiled.spaces.product import ProductSpace
from corank._engines.partition import Partition, count_cells, fit_centers
from corank._engines.scheduling.scheduler import Scheduler
from corank._engines.scheduling.workspace import Workspace
from corank._engines.spaces.base import Space
from corank._engines.spaces.rows import rescale
from corank._engines.ties import Ties

_ROW_LENGTH_PER_NEIGHBOR, _LARGEST_K = 300, 256
_CELLS_PER_ROOT = 1.5
_QUERIES_PER_CELL = 16  # that repay making the cells
_QUERIES_FOR_CONTRAST, _QUERIES_FOR_A_TRIAL = 6, 48
# Of the k-th neighbor's squared distance over a typical point's. Past it, as in noise, no cell can be skipped.
_FAINTEST_CONTRAST = 0.4
_NANOSECONDS_TO_SCAN = 0.3
_SHARE_NOT_MIRRORED = 0.6


def may_skip(space: Space, k: int, n_queries: int) -> bool:
    return tree.suits(space, k, n_queries) or _suits_cells(space, k, n_queries)


def with_index(space: Space, k: int, n_queries: int, threads: int) -> Space:
    """A tree for a picture, and cells for wider points, if that is likely to pay."""
    if tree.suits(space, k, n_queries):
        return tree.with_tree(space)
    if not _suits_cells(space, k, n_queries):
        return space
    assert isinstance(space, ProductSpace)
    return _in_cells(space, Scheduler(threads)) if _contrast(space, k) <= _FAINTEST_CONTRAST else space


def without_idle_cells(
    spaces: tuple[Space, ...], queries: Array, rank: Callable[[Array, Workspace], object]
) -> tuple[Space, ...]:
    """Rank a few of the queries, and go back to whole rows where those would be as fast."""
    if not any(isinstance(space, CellSpace) for space in spaces):
        return spaces
    rank(trial := queries[:: max(1, len(queries) // _QUERIES_FOR_A_TRIAL)], workspace := Workspace())

    def pays(space: CellSpace) -> bool:
        pairs, rows = work_in(space, workspace)
        product = len(trial) * space.pair_cost * (_SHARE_NOT_MIRRORED if space.whole.width >= WIDE else 1)
        return bool(
            pairs * (space.pair_cost + _NANOSECONDS_TO_SCAN) < space.n * (product + rows * _NANOSECONDS_TO_SCAN)
        )

    return tuple(space.whole if isinstance(space, CellSpace) and not pays(space) else space for space in spaces)


def load_kernels(space: Space, k: int, n_queries: int) -> None:
    """Those that `with_index` may call for."""
    if may_skip(space, k, n_queries):
        _rank_a_few_points(tree.suits(space, k, n_queries))


@cache
def _rank_a_few_points(in_tree: bool) -> None:
    whole = ProductSpace(rescale(np.arange(8.0).reshape(4, 2)), np.float32, angular=False)
    space = tree.with_tree(whole) if in_tree else _in_cells(whole, Scheduler(1))
    [distances], ranker = space.strips_on_demand(np.array([0]), 1), Ranker(Workspace(), "data", Ties())
    select.ranks_of(distances, select.nearest(distances, 1, ranker).points, ranker, np.zeros(1, np.int64))


def _suits_cells(space: Space, k: int, n_queries: int) -> bool:
    return (
        type(space) is ProductSpace
        and space.dtype == np.float32
        and k <= _LARGEST_K
        and space.n >= _ROW_LENGTH_PER_NEIGHBOR * max(k, 16)
        and n_queries >= _QUERIES_PER_CELL * count_cells(space.n, _CELLS_PER_ROOT)
    )


def _contrast(space: Space, k: int) -> float:
    rows = space.distances(np.linspace(0, space.n - 2, _QUERIES_FOR_CONTRAST).astype(np.int64), Workspace()).values
    rows.sort(axis=1)
    return float(np.median(rows[:, k] / np.maximum(rows[:, space.n // 2], np.finfo(rows.dtype).tiny, dtype=np.float64)))


def _in_cells(space: ProductSpace, scheduler: Scheduler) -> CellSpace:
    if (partition := space.partition) is None:
        n, coordinates = space.n - bool(space.n_new), partial(_coordinates, space)
        centers = fit_centers(coordinates, n, count_cells(n, _CELLS_PER_ROOT), 0, scheduler)
        partition, _ = Partition.around(centers, coordinates, n, scheduler)
    return CellSpace(space, partition, scheduler)


def _coordinates(space: ProductSpace, points: Array) -> Array:
    return space.factors(points, Workspace())[:, :-2]
