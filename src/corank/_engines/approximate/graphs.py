"""Every point's k nearest in one space: from the user's graph where that will do, and else from a search."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from corank._core.containers import is_sparse
from corank._core.errors import InputError
from corank._core.inputs import Side
from corank._core.neighbor_graph import NeighborGraph
from corank._core.plan import Plan, Tally
from corank._core.types import Array
from corank._engines.approximate.cells import Cells
from corank._engines.approximate.search import MOST_CANDIDATES, QUERIES_PER_BLOCK, Search, in_exact_order, nearest_of
from corank._engines.job import Job
from corank._engines.partition import Partition
from corank._engines.scheduling.scheduler import Scheduler
from corank._engines.scheduling.workspace import BlockFunction, Workspace
from corank._engines.spaces.base import Space
from corank._engines.ties import Ties
from corank._measures.neighbors import all_neighbors

_PILOT_QUERIES = 512
_LEAST_FIT, _LEAST_FIT_TO_USE = 0.3, 0.98
_MOST_ROUNDING = 0.003  # of the k-th neighbor's squared distance, in float32
# Where a search would compare a point with more than this share of all, the exact pass is as fast.
_MOST_OF_DENSE, _MOST_OF_SPARSE = 0.6, 0.15


class Found(NamedTuple):
    cells: Cells
    neighbors: Array
    is_cut: Array  # whether a point's list ends within a tie, whose order takes all its members
    graph_use: Array | None = None  # the share of a given graph that is right, and how many of its rows served


@dataclass(frozen=True)
class Steps:
    """What all steps share. `job` is exact."""

    job: Job
    scheduler: Scheduler
    seed: int
    announce: Callable[[int], None]  # that so many queries are about to be ranked exactly

    def exactly(self, numbers: list[int], tallies: tuple[Tally, ...], queries: Array) -> list[dict[str, Array]]:
        """In some of the spaces."""
        job, k = self.job.of_spaces(numbers), self.job.plan.depth
        job = replace(job, plan=Plan(job.plan.n, k, (k,), (k,), tallies=tallies))
        self.announce(len(queries))
        is_long = len(queries) > QUERIES_PER_BLOCK
        return job.run(
            queries, self.scheduler if is_long else replace(self.scheduler, progress=False), "Nearest neighbors"
        )

    def fill(self, out: Array, rows: Array, function: BlockFunction, queries: Array, description: str) -> None:
        """Write each query's result to its row."""

        def receive(offset: int, block: Array) -> None:
            out[rows[offset : offset + len(block)]] = block

        self.scheduler.run(function, queries, QUERIES_PER_BLOCK, receive, description)


def find_neighbors(steps: Steps, number: int, side: Side, graph: NeighborGraph | None = None) -> Found:
    job, space = steps.job, steps.job.spaces[number]
    n, k = job.plan.n, job.plan.depth
    pilots = np.sort(np.random.default_rng([steps.seed, 1]).choice(n, min(n, _PILOT_QUERIES), replace=False))
    truth = steps.exactly([number], (all_neighbors,), pilots)[0][all_neighbors.name]
    neighbors, is_lacking, graph_use = np.zeros((n, k + 1), np.int32), np.ones(n, bool), None
    if graph is not None:
        if (fit := _fit(graph, space, pilots, truth)) >= _LEAST_FIT_TO_USE:
            is_lacking = graph.counts < k
            listed = np.flatnonzero(~is_lacking)
            steps.fill(
                neighbors, listed, partial(_from_graph, graph, space, job.ties[number], k), listed, "Reading the graph"
            )
        graph_use = np.array([fit, n - is_lacking.sum()])

    cells = Cells.of(side, np.float32, steps.seed, steps.scheduler)
    if not is_sparse(side.points) and _rounds_too_much(cells, pilots, truth):
        cells = Cells.of(side, np.float64, steps.seed, steps.scheduler)
    space.partition = Partition(cells.points, cells.starts)
    if is_lacking.any():
        search, candidates = Search(job, number, cells, k).tuned(pilots, truth)
        if min(candidates, MOST_CANDIDATES) > n * (_MOST_OF_SPARSE if is_sparse(side.points) else _MOST_OF_DENSE):
            [exact] = steps.exactly([number], (all_neighbors,), np.flatnonzero(is_lacking))
            neighbors[is_lacking, :k] = exact[all_neighbors.name]
        else:
            places = np.flatnonzero(is_lacking[cells.points])
            steps.fill(neighbors, cells.points[places], search, places, "Nearest neighbors")
    return Found(cells, neighbors[:, :k], neighbors[:, k] > 0, graph_use)


def _rounds_too_much(cells: Cells, pilots: Array, truth: Array) -> bool:
    places = cells.places[pilots]
    farthest = cells.rows.pairs(cells.rows.ours(places), cells.places[truth[:, -1:]])
    return bool(np.mean(cells.rows.rounding(places, farthest) >= _MOST_ROUNDING * farthest) > 0.02)


def _from_graph(graph: NeighborGraph, space: Space, ties: Ties, k: int, queries: Array, workspace: Workspace) -> Any:
    return nearest_of(space, ties, queries, graph.lists(queries), k)


def _fit(graph: NeighborGraph, space: Space, pilots: Array, truth: Array) -> float:
    """The share of the graph's nearest that are as near as the true ones. With ties, they need not be the same."""
    k = truth.shape[1]
    listed, true = (
        in_exact_order(space, pilots, graph.lists(pilots, k))[1][:, :k],
        in_exact_order(space, pilots, truth)[1],
    )
    counts = np.minimum(graph.counts[pilots], k)
    fit = float(np.sum(listed <= true[np.arange(len(pilots)), counts - 1, None]) / max(1, counts.sum()))
    if fit < _LEAST_FIT and graph.is_asked_for and counts.any():
        raise InputError(
            f"neighbors does not fit the data: only {fit:.0%} of the neighbors that it lists are true ones. It may be "
            "of other data, another metric or another order of rows. Leave it out, and corank will search."
        )
    return fit
