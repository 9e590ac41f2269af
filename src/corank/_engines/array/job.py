"""For a block of queries: distances to all points, their exact order, and the crossed ranks."""

from collections.abc import Iterator
from typing import Any

from corank._core import shim
from corank._core.block import Ranked
from corank._core.containers import is_sparse
from corank._core.plan import Plan
from corank._core.types import Array
from corank._engines.array.dense import DenseSpace
from corank._engines.array.rows import Rows
from corank._engines.exact_job import RANKS_PER_HARMLESS_TIE, ExactJob
from corank._engines.scheduling.workspace import Workspace
from corank._engines.spaces.base import Space
from corank._engines.spaces.bits import BitSpace
from corank._engines.store import Store

RANKING_COST = 50.0

_PAIRS_PER_BLOCK = 1 << 16  # so that a block's arrays stay in cache
_ROW_LENGTH_PER_NEIGHBOR = 100  # from which picking the nearest is faster than sorting


class ArrayJob(ExactJob):
    """It runs where its points live."""

    @classmethod
    def tuned_space(cls, points: Any, metric: str, plan: Plan | None) -> Space:
        if metric == "bits":
            return BitSpace(points)
        if not is_sparse(points):
            return DenseSpace(points, metric)
        from corank._engines.spaces.sparse import sparse_space

        return sparse_space(points, metric)

    @property
    def ranking_cost(self) -> float:
        return RANKING_COST

    @property
    def selects(self) -> bool:
        return self.plan.depth * _ROW_LENGTH_PER_NEIGHBOR <= self.plan.n

    def block_height(self, n_queries: int) -> int:
        pairs = _PAIRS_PER_BLOCK * (8 if self.selects else 1)  # few steps see whole rows then
        return max(1, min(super().block_height(n_queries), pairs // self.plan.n))

    def rank(self, queries: Array, workspace: Workspace, stores: list[Store]) -> Iterator[Iterator[Ranked]]:
        yield self._rank_each_space(queries, workspace)

    def _rank_each_space(self, queries: Array, workspace: Workspace) -> Iterator[Ranked]:
        xp, needs = self.xp, self.plan.needs
        data_rows, data = self._rank_space(0, queries, workspace)
        yield data
        crosses = needs.in_embedding or needs.in_data
        data_ranks = self._inverse(data.order) if crosses and not self.selects else None
        for number in range(1, len(self.spaces)):
            rows, own = self._rank_space(number, queries, workspace)
            ties = []
            if data_ranks is not None:
                own.in_data = shim.gather(xp, data_ranks, own.order)
                own.in_embedding = self._inverse(own.in_data)
            if self.selects and needs.in_embedding:
                own.in_embedding, *met = rows.ranks_of(data.order)
                ties += met
            if self.selects and needs.in_data:
                own.in_data, *met = data_rows.ranks_of(own.order)
                ties += met
            if needs.ties:
                ties += [xp.count_nonzero(each.tied, axis=1) for each in (data, own)]
                width = min(self.plan.n, self.plan.local_k[-1] + 2)
                near = xp.any(data.tied[:, :width] | own.tied[:, :width], axis=1)
                own.swayed = near | (sum(ties) * RANKS_PER_HARMLESS_TIE > self.plan.n)
            yield own

    def _rank_space(self, number: int, queries: Array, workspace: Workspace) -> tuple[Rows, Ranked]:
        workspace.stop_if_cancelled()
        distances = self.spaces[number].distances(queries, workspace, bool(number))
        rows = Rows(distances, self.ties[number], workspace)
        order, tied = rows.nearest(self.plan.depth) if self.selects else rows.sorted()
        return rows, Ranked(order, tied, **self.lengths_of(distances, number, workspace))

    def _inverse(self, order: Any) -> Any:
        """Where each number stands in its row."""
        places = self.xp.arange(self.plan.n, device=order.device)[None, :]
        return shim.scatter(self.xp, order, places, self.plan.n, None)
