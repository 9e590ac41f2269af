"""Blocks from estimates: find the neighbors in each space, estimate their ranks in the other, and tally as ever."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from corank._core.block import Ranked
from corank._core.inputs import Side
from corank._core.neighbor_graph import NeighborGraph
from corank._core.record import Record
from corank._core.types import Array
from corank._engines.approximate.graphs import Found, Steps, find_neighbors
from corank._engines.approximate.ranks import RankEstimator
from corank._engines.job import Job
from corank._engines.scheduling.blas import single_threaded_blas
from corank._engines.scheduling.workspace import Workspace
from corank._engines.spaces.base import Distances
from corank._engines.store import Store
from corank._measures.neighbors import all_neighbors, all_ranks

_WORST_TO_REFINE = 128  # by false neighbors, and as many by missing ones
_VALUES_PER_BLOCK = 1 << 16
_QUERIES_PER_RANK_BLOCK = 2048


class Lists(NamedTuple):
    """A row for each point, from its first neighbor on."""

    data: Array
    embedding: Array
    in_embedding: Array
    in_data: Array


@dataclass(frozen=True)
class ApproximateJob(Job):
    """It reads the blocks of the data and one embedding off lists, and its spaces only give distances."""

    lists: Lists = field(kw_only=True)

    def block_height(self, n_queries: int) -> int:
        return max(1, _VALUES_PER_BLOCK // self.plan.depth)

    def rank(self, queries: Array, workspace: Workspace, stores: list[Store]) -> Iterator[Iterator[Ranked]]:
        def ranked(number: int, neighbors: Array) -> Ranked:
            order = np.column_stack([queries, neighbors[queries]])
            distances = Distances(self.spaces[number], queries, np.empty((len(queries), 0)), np.zeros(len(queries)))
            return Ranked(order, None, **self.lengths_of(distances, number, workspace))

        data, own = ranked(0, self.lists.data), ranked(1, self.lists.embedding)
        own.in_embedding, own.in_data = (np.pad(ranks[queries], ((0, 0), (1, 0))) for ranks in self.lists[2:])
        own.swayed = np.zeros(len(queries), bool)  # the audit looks for ties
        yield iter((data, own))


def estimate(steps: Steps, sides: Sequence[Side], graph: NeighborGraph | None) -> Iterator[Record]:
    """Give each embedding's record of every point. None depends on the other embeddings."""
    job = steps.job
    with single_threaded_blas():
        data = find_neighbors(steps, 0, sides[0], graph)
    for number, side in enumerate(sides[1:], 1):
        with single_threaded_blas():
            own = find_neighbors(steps, number, side)
        lists = Lists(data.neighbors.copy(), own.neighbors, _ranks(steps, own, data), _ranks(steps, data, own))
        _refine(steps, number, lists, np.flatnonzero(data.is_cut | own.is_cut))
        pair = job.of_spaces([0, number])
        tallying = ApproximateJob(job.plan, pair.spaces, pair.units, pair.ties, job.codes, lists=lists)
        everyone = np.arange(job.plan.n)
        of_data, of_embedding = tallying.run(everyone, steps.scheduler, "Scoring")
        graph_use = {} if data.graph_use is None else {"graph_use": data.graph_use}
        yield tallying.record(everyone, data=of_data | graph_use, embedding=of_embedding)


def _ranks(steps: Steps, space: Found, other: Found) -> Array:
    """In one space, of the other's neighbors."""
    cells, ranks = space.cells, np.empty_like(other.neighbors)

    def receive(first_cell: int, block: Array) -> None:
        ranks[cells.points[cells.starts[first_cell] :][: len(block)]] = block

    estimator = RankEstimator(steps.job, cells, space.neighbors, other.neighbors, steps.seed)
    height = max(1, _QUERIES_PER_RANK_BLOCK * len(cells.centers) // len(cells.points))
    steps.scheduler.run(estimator, np.arange(len(cells.centers)), height, receive, "Estimating ranks")
    return ranks


def _refine(steps: Steps, number: int, lists: Lists, in_doubt: Array) -> None:
    """Give those points their exact values, and also the worst, since people look at them."""
    worst = np.union1d(in_doubt, [ranks.sum(axis=1).argsort(kind="stable")[-_WORST_TO_REFINE:] for ranks in lists[2:]])
    data, own = steps.exactly([0, number], (all_neighbors, all_ranks), worst)
    exact = data[all_neighbors.name], own[all_neighbors.name], *(own[name] for name in all_ranks.outputs)
    for estimates, rows in zip(lists, exact, strict=True):
        estimates[worst] = rows
