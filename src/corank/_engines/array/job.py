"""For a block of queries: distances to all points, a sort, exact repair of near-ties, and the crossed ranks."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from corank._core import shim
from corank._core.block import Ranked
from corank._core.plan import Plan
from corank._core.types import Array
from corank._engines.array.dense import DenseSpace
from corank._engines.array.ties import shuffled
from corank._engines.job import RANKS_PER_HARMLESS_TIE, Job
from corank._engines.scheduling.workspace import Workspace
from corank._engines.spaces.base import Distances, Space
from corank._engines.spaces.lengths import repair
from corank._engines.store import Store

RANKING_COST = 50.0

_PAIRS_PER_BLOCK = 1 << 16  # so that a block's arrays stay in cache


class ArrayJob(Job):
    ranking_cost = RANKING_COST

    @classmethod
    def tuned_space(cls, points: Any, metric: str, plan: Plan | None) -> Space:
        if isinstance(points, np.ndarray):
            return DenseSpace(points, metric, np, "cpu")
        from corank._engines.spaces.sparse import sparse_space

        return sparse_space(points, metric)

    def block_height(self, n_queries: int) -> int:
        return max(1, min(super().block_height(n_queries), _PAIRS_PER_BLOCK // self.plan.n))

    def rank(self, queries: Array, workspace: Workspace, stores: list[Store]) -> Iterator[Iterator[Ranked]]:
        yield self._rank_each_space(queries, workspace)

    def _rank_each_space(self, queries: Array, workspace: Workspace) -> Iterator[Ranked]:
        xp, needs = self.xp, self.plan.needs
        yield (data := self._rank_space(0, queries, workspace))
        data_ranks = self._inverse(data.order) if needs.in_embedding or needs.in_data else None
        for number in range(1, len(self.spaces)):
            own = self._rank_space(number, queries, workspace)
            if data_ranks is not None:
                own.in_data = xp.take_along_axis(data_ranks, own.order, axis=1)
                own.in_embedding = self._inverse(own.in_data)
            if needs.ties:
                ties = xp.count_nonzero(data.tied, axis=1) + xp.count_nonzero(own.tied, axis=1)
                near = (data.tied | own.tied)[:, : min(self.plan.n, self.plan.local_k[-1] + 2)]
                own.swayed = xp.any(near, axis=1) | (ties * RANKS_PER_HARMLESS_TIE > self.plan.n)
            yield own

    def _rank_space(self, number: int, queries: Array, workspace: Workspace) -> Ranked:
        workspace.stop_if_cancelled()
        distances = self.spaces[number].distances(queries, workspace, bool(number))
        distances = replace(distances, values=self.asarray(distances.values))
        order, tied = self._sort(distances, workspace)
        if (salt := self.salts[number]) is not None:
            order = self.asarray(shuffled(shim.to_host(order), shim.to_host(tied), queries, salt))
        return Ranked(order, tied, **self.lengths_of(distances, number, workspace))

    def _sort(self, distances: Distances, workspace: Workspace) -> tuple[Any, Any]:
        """The order of the plain loop's values, with ties by row number, and which are tied."""
        xp, values, space = self.xp, distances.values, distances.space
        order = xp.argsort(values, axis=1, stable=False)
        close = self._close(values, order, self.asarray(distances.absolute_gaps)[:, None], space.relative_gap)
        if not xp.any(close):
            return order, close
        if not space.is_exact:
            in_doubt = close | xp.roll(close, -1, axis=1)
            repair(xp, distances, values, shim.scatter(xp, order, in_doubt, space.n), workspace)
        order = xp.argsort(values, axis=1, stable=True)
        return order, self._close(values, order, 0.0, 0.0)

    def _close(self, values: Any, order: Any, gap: Any, relative_gap: float) -> Any:
        """Whether each value in the order is within the error bound of the one before it."""
        xp = self.xp
        ordered = xp.take_along_axis(values, order, axis=1)
        lower, upper = ordered[:, :-1], ordered[:, 1:]
        with np.errstate(invalid="ignore"):  # distances may be infinite
            close = (upper == lower) | (upper - lower <= gap + relative_gap * upper)
        return xp.concat([xp.zeros_like(close[:, :1]), close], axis=1)

    def _inverse(self, order: Any) -> Any:
        """Where each number stands in its row."""
        return shim.scatter(self.xp, order, self.xp.arange(self.plan.n, device=order.device)[None, :], self.plan.n)
