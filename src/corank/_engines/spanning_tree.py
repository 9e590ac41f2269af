"""A minimum spanning tree in linear memory, by Boruvka's rounds over blocks of queries."""

from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import DisjointSet
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from corank._core.types import Array, Floats
from corank._engines.scheduling.scheduler import Scheduler
from corank._engines.scheduling.workspace import Workspace
from corank._engines.spaces.base import Space

_PAIRS_PER_STRIP = 1 << 17


@dataclass(frozen=True)
class _NearestOutside:
    """For each query: its nearest point in another component, their exact value, and its largest value."""

    space: Space
    component: Array

    def __call__(self, queries: Array, workspace: Workspace) -> Floats:
        found = []
        for distances in self.space.strips(queries, max(1, _PAIRS_PER_STRIP // self.space.n), workspace, "data"):
            values, rows = distances.values, np.arange(len(distances.queries))
            farthest = distances.exact(rows, values.argmax(axis=1))
            np.putmask(values, self.component == self.component[distances.queries, None], np.inf)
            points = values.argmin(axis=1)
            if not self.space.is_exact:
                reach = (values[rows, points] + distances.absolute_gaps) / (1 - self.space.relative_gap)
                owners, rivals = np.divmod(np.flatnonzero(values <= reach[:, None]), self.space.n)
                values[owners, rivals] = distances.exact(owners, rivals)
                points = values.argmin(axis=1)
            found.append(np.column_stack([points, values[rows, points], farthest]))
        return np.concatenate(found)


def tree_lengths(space: Space, scheduler: Scheduler) -> tuple[Floats, float]:
    """The n - 1 edge lengths, and the longest distance of all."""
    n = space.n
    found = np.zeros((n, 3))
    component, stale = np.arange(n), np.arange(n)
    searching = np.ones(n, bool)
    joined = DisjointSet(range(n))
    edges: list[tuple[int, int, float]] = []

    def receive(offset: int, part: Floats) -> None:
        found[stale[offset : offset + len(part)]] = part

    while len(edges) < n - 1:
        if len(stale):
            search = _NearestOutside(space, component)
            scheduler.run(search, stale, space.block_height(len(stale)), receive, "Spanning tree")
        partners, values = found[:, 0].astype(np.int64), found[:, 1]
        by_value = np.flatnonzero(searching)[np.argsort(values[searching], kind="stable")]
        _, shortest_of_each = np.unique(component[by_value], return_index=True)
        for point in by_value[np.sort(shortest_of_each)].tolist():
            if joined.merge(point, int(partners[point])):
                edges.append((point, int(partners[point]), values[point]))
        first, second, _ = zip(*edges, strict=True)
        component = connected_components(coo_array((np.ones(len(edges)), (first, second)), (n, n)), False)[1]
        # The others will reach the largest component, and a partner that is still outside is still nearest.
        searching = component != np.bincount(component).argmax()
        stale = np.flatnonzero(searching & (component[partners] == component))
    return space.lengths(np.array([value for *_, value in edges])), float(space.lengths(found[:, 2]).max())
