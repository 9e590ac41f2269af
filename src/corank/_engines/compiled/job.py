"""Rank a block in strips that stay in cache, by the cheapest way that meets the plan's needs."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any, Self

import numpy as np

from corank._core.block import Ranked
from corank._core.plan import Needs, Plan, Tally
from corank._core.types import Array
from corank._engines.compiled import estimating, skipping
from corank._engines.compiled.ranking import row_by_row, select
from corank._engines.compiled.ranking.crossing import cross_ranks, ranks_by_point
from corank._engines.compiled.ranking.order import Order, Ranker
from corank._engines.compiled.spaces.cells import CellSpace
from corank._engines.compiled.spaces.dense import dense_space
from corank._engines.compiled.spaces.mirrored import mirrored
from corank._engines.compiled.tallies import replacements
from corank._engines.compiled.tallies.replacements import Constants, Strip
from corank._engines.exact_job import RANKS_PER_HARMLESS_TIE, ExactJob
from corank._engines.scheduling.scheduler import Scheduler
from corank._engines.scheduling.workspace import Workspace
from corank._engines.spaces.base import Distances, Space
from corank._engines.store import Store
from corank._measures import rank_sums

# A strip of rows goes through every step while it is in cache. Strips that take few steps can be larger.
_BYTES_PER_SMALL_STRIP, _BYTES_PER_LARGE_STRIP = 2 << 20, 20 << 20
_NANOSECONDS_TO_SORT, _NANOSECONDS_TO_SELECT = 6.0, 1.5
_MOST_QUERIES_ON_DEMAND, _NANOSECONDS_PER_BLOCK, _NANOSECONDS_TO_SCAN = 768, 6e8, 0.3
# Ranking row by row makes these on its way.
_FUSED = (rank_sums.by_rank.name, rank_sums.rnx_area.name)


def _selects(plan: Plan) -> bool:
    return select.selection_wins(plan.n, plan.depth)


def _height_on_demand(spaces: tuple[Space, ...], n_queries: int) -> int:
    """Its sums of ranks fit 32 bits, and it is short enough for Ctrl-C even if no pair can be skipped."""
    for_a_query = spaces[0].n * max(_NANOSECONDS_TO_SCAN, sum(space.pair_cost for space in spaces))
    return max(1, min(_MOST_QUERIES_ON_DEMAND, n_queries // 8, int(_NANOSECONDS_PER_BLOCK / for_a_query)))


@dataclass(frozen=True)
class CompiledJob(ExactJob):
    @classmethod
    def tuned_space(cls, points: Any, metric: str, plan: Plan | None) -> Space:
        if isinstance(points, np.ndarray):
            return dense_space(
                points, metric, plan.depth if plan and _selects(plan) and not plan.needs.lengths else None
            )
        from corank._engines.compiled.spaces.sparse import KERNELS
        from corank._engines.spaces.sparse import sparse_space

        return sparse_space(points, metric, KERNELS)

    @property
    def ranking_cost(self) -> float:
        return _NANOSECONDS_TO_SELECT if _selects(self.plan) else _NANOSECONDS_TO_SORT

    def rehearse(self, n_queries: int) -> None:
        super().rehearse(n_queries)
        for space in self.spaces if self._picks else ():
            skipping.load_kernels(space, self.plan.depth, n_queries)

    def may_skip(self, n_queries: int) -> bool:
        return self._picks and skipping.may_skip(self.spaces[0], self.plan.depth, n_queries)

    def arranged(self, queries: Array, scheduler: Scheduler) -> tuple[Self, Array | None]:
        job, k = self, self.plan.depth
        if self._picks:
            job = replace(
                job, spaces=tuple(skipping.with_index(own, k, len(queries), scheduler.threads) for own in job.spaces)
            )
            job = replace(job, spaces=skipping.without_idle_cells(job.spaces, queries, job))
        data, *others = job.spaces
        if isinstance(data, CellSpace):
            return job, data.order_of(queries)
        # Mirrored values may differ in their last bits, which ranks can bear but sums cannot.
        if len(queries) == self.plan.n and not (self.plan.n_new or self._needs.lengths or scheduler.client):
            job = replace(job, spaces=(mirrored(data, job.block_height(len(queries))), *others))
        return job, None

    def block_height(self, n_queries: int) -> int:
        """Rows that are stored limit it."""
        stored = [space for space in self.spaces if not space.has_recipe]
        if self._picks and not stored:
            return _height_on_demand(self.spaces, n_queries)
        return (stored[0] if isinstance(self.spaces[0], CellSpace) else self.spaces[0]).block_height(n_queries)

    def fastest(self, function: Callable[..., Any]) -> Callable[..., Any]:
        return (replacements.FUNCTIONS | estimating.KERNELS).get(function.__name__, function)

    def apply(self, tally: Tally, queries: Array, own: Ranked, data: Ranked, store: Store) -> None:
        assert isinstance(own, Strip)
        assert isinstance(data, Strip)
        if own.is_fused and tally.name in _FUSED:
            return
        if kernel := replacements.TALLIES.get(tally.name):
            kernel(own, data, self._constants, store)
        else:
            super().apply(tally, queries, own, data, store)

    def rank(self, queries: Array, workspace: Workspace, stores: list[Store]) -> Iterator[Iterator[Ranked]]:
        row_bytes = self.plan.n * np.dtype(self.spaces[0].dtype).itemsize
        height = max(1, (_BYTES_PER_SMALL_STRIP if self._has_many_steps else _BYTES_PER_LARGE_STRIP) // row_bytes)
        if self._picks and all(space.has_recipe for space in self.spaces):
            height = len(queries)
        streams = [
            space.strips_on_demand(queries, height)
            if number in self._row_by_row or (self._picks and space.has_recipe)
            else space.strips(queries, height, workspace, "embedding" if number else "data")
            for number, space in enumerate(self.spaces)
        ]
        for start in range(0, len(queries), height):
            workspace.stop_if_cancelled()
            for store in stores:
                store.strip = slice(start, start + height)
            yield self._rank_strip(map(next, streams), workspace, stores)

    def _rank_strip(self, strip: Iterator[Distances], workspace: Workspace, stores: list[Store]) -> Iterator[Strip]:
        needs, rankers = (
            self._needs,
            [Ranker(workspace, "embedding" if i else "data", own) for i, own in enumerate(self.ties)],
        )

        def finished(number: int, distances: Distances, order: Order | None) -> Strip:
            points, tied = (order.points, order.tied) if order else (None, None)
            return Strip(
                points, tied, **self.lengths_of(distances, number, workspace), distances=distances, workspace=workspace
            )

        of_data = next(strip)
        ties_met = np.zeros((len(self.spaces), len(of_data.queries)), np.int64)
        first = None
        if self._visits_cells_once:
            strip = chain([drawn := next(strip)], strip)
            first = select.nearest(drawn, self.plan.depth, rankers[1])
            data, first_in_data = select.nearest_and_ranks(
                of_data, self.plan.depth, first.points, rankers[0], ties_met[1]
            )
        else:
            data = self._order(of_data, rankers[0], bool(needs.order or needs.in_embedding))
        yield finished(0, of_data, data)
        data_ranks = ranks_by_point(data, workspace) if data and self._crosses_strips else None
        for number, distances in enumerate(strip, 1):
            in_embedding = in_data = None
            order: Order | None
            if data and first and number == 1:
                order, in_data = first, first_in_data
                in_embedding = select.ranks_of(distances, data.points, rankers[1], ties_met[1])
            elif data and number in self._row_by_row:
                sums = replacements.rank_sums_in(stores[number], self.plan)
                fused = sums, self._constants.area_weights, stores[number].per_query(rank_sums.rnx_area.name)
                order, in_embedding, in_data = row_by_row.rank_and_cross(
                    distances, data, rankers[number], self._widths, fused
                )
            elif (
                order := self._order(distances, rankers[number], bool(needs.order or needs.in_data))
            ) and data_ranks is not None:
                in_embedding, in_data = cross_ranks(data_ranks, order, workspace)
            else:
                if data and needs.in_embedding:
                    in_embedding = select.ranks_of(distances, data.points, rankers[number], ties_met[number])
                if order and needs.in_data:
                    in_data = select.ranks_of(of_data, order.points, rankers[0], ties_met[number])
            own = finished(number, distances, order)
            own.in_embedding, own.in_data, own.is_fused = in_embedding, in_data, number in self._row_by_row
            own.swayed = self._swayed((data, order), ties_met[number]) if needs.ties else None
            yield own

    def _order(self, distances: Distances, ranker: Ranker, is_needed: bool) -> Order | None:
        if not _selects(self.plan):
            return ranker.whole_rows(distances)
        return select.nearest(distances, self.plan.depth, ranker) if is_needed else None

    def _swayed(self, orders: tuple[Order | None, Order | None], ties_met: Array) -> Array:
        """Where a space has no order, any tie that was met there may be a near one."""
        near = np.zeros(len(ties_met), bool)
        for order in orders:
            near |= order.tied[:, : self.plan.local_k[-1] + 2].any(axis=1) if order else ties_met > 0
        return near | (sum((order.ties for order in orders if order), ties_met) * RANKS_PER_HARMLESS_TIE > self.plan.n)

    @cached_property
    def _needs(self) -> Needs:
        return self.plan.needs

    @cached_property
    def _picks(self) -> bool:
        """Whether no step needs a whole row."""
        return _selects(self.plan) and not self._needs.lengths

    @cached_property
    def _visits_cells_once(self) -> bool:
        """Whether the first embedding's neighbors come first, so that the data finds its own while it ranks those."""
        return isinstance(self.spaces[0], CellSpace) and bool(self._needs.in_embedding and self._needs.in_data)

    @cached_property
    def _constants(self) -> Constants:
        return Constants(self.plan, self.codes)

    @cached_property
    def _row_by_row(self) -> frozenset[int]:
        """The embeddings that are ranked that way."""
        fuses = {tally.name for tally in self.plan.tallies}.issuperset(_FUSED) and not _selects(self.plan)
        return frozenset(
            number for number, space in enumerate(self.spaces) if fuses and number and row_by_row.suits(space)
        )

    @cached_property
    def _widths(self) -> row_by_row.Widths:
        """What the other tallies need of a row that is ranked row by row. Ties are noted one place further."""
        plan, needs = self.plan, Needs.union(tally.needs for tally in self.plan.tallies if tally.name not in _FUSED)
        order = min(plan.n, 2 + max(plan.local_k[-1], plan.ranks(needs.order)))
        return row_by_row.Widths(order, ranks=1 + plan.ranks(max(needs.in_embedding, needs.in_data)))

    @cached_property
    def _crosses_strips(self) -> bool:
        """Whether any embedding is sorted in whole strips, and crossed with the data."""
        crosses = bool(self._needs.in_embedding or self._needs.in_data)
        return crosses and not _selects(self.plan) and len(self._row_by_row) < len(self.spaces) - 1

    @cached_property
    def _has_many_steps(self) -> bool:
        """Array code on whole rows makes many passes over them."""
        on_whole_rows = (
            tally.needs.lengths or self.plan.ranks(tally.needs.deepest) == self.plan.n - 1
            for tally in self.plan.tallies
            if tally.name not in replacements.TALLIES
        )
        return self._crosses_strips or any(on_whole_rows)
