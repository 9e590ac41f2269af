"""A quick first cut of the data into parts, which spares the test of a gap all but the doubtful borders."""

import numpy as np
from scipy.sparse import coo_array, csr_array

from corank._core.types import Array, Floats
from corank._diagnosis.graph import Graph
from corank._diagnosis.groups import NO_GROUP, commonest, joined, largest_first, sizes_of
from corank._diagnosis.thresholds import CLEARLY, SMALLEST_GROUP

_BOTTLENECK = 0.6  # A link this much thinner than a cut through a part is doubtful.
_MOST_LINKS_OUTSIDE = 0.3  # With more, a set of points is no cluster at all.
_SMALLEST_PART = 10
_LANDMARKS, _SMOOTHING_STEPS = 3, 6


def find_parts(graph: Graph, within: Array) -> Array:
    """From each point's climb to where the data is densest, join clusters along their strongest links.

    But for stray crumbs, no part spans two groups of `within`.
    """
    n, neighbors = graph.n, graph.neighbors
    is_inside = (within[neighbors] == within[:, None]) & (within != NO_GROUP)[:, None]
    is_denser = is_inside & (graph.radii[neighbors] < graph.radii[:, None])
    climbers = np.flatnonzero(is_denser.any(axis=1))
    parts = _settled(graph, within, joined(n, climbers, neighbors[climbers, is_denser[climbers].argmax(axis=1)]))
    first, slots = np.nonzero(is_inside)
    first, second = first.astype(np.int32), neighbors[first, slots]
    cuts = _Cuts(graph, first, second)
    widest = np.zeros(n)  # of the parts that each point has been in, so that one wrong join starts no landslide
    while True:
        parts = largest_first(parts)
        count, sizes, a, b = int(parts.max()) + 1, sizes_of(parts), parts[first], parts[second]
        is_inner = a == b
        between = coo_array((np.ones(len(a) - is_inner.sum()), (a[~is_inner], b[~is_inner])), (count, count)).tocsr()
        between = between + between.T
        widths = np.maximum(cuts.widths(parts, a, is_inner), np.bincount(parts, widest) / sizes)
        outside, strongest = between.sum(axis=1), between.max(axis=1).toarray().ravel()
        is_loose = outside > _MOST_LINKS_OUTSIDE * (outside + 2 * np.bincount(a[is_inner], minlength=count))
        is_loose |= sizes < _SMALLEST_PART
        joining = np.flatnonzero((strongest > 0) & (is_loose | (strongest >= _BOTTLENECK * widths)))
        if not len(joining):
            break
        widest, parts = widths[parts], joined(count, joining, between.argmax(axis=1)[joining])[parts]
    parts = largest_first(_settled(graph, within, parts))
    sizes, largest = sizes_of(parts), np.full(within.max() + 2, n)
    np.minimum.at(largest, within, parts)
    # A crumb may be a stray from another group. But where a group is all crumbs, it is tested as one.
    crumbs = np.flatnonzero((sizes[parts] < SMALLEST_GROUP) & (parts != largest[within]) & (within != NO_GROUP))
    has_body = 2 * sizes[largest[within[crumbs]]] >= sizes_of(within)[within[crumbs]]
    parts[crumbs] = largest[within[crumbs]]
    usual = commonest(np.where(within == NO_GROUP, NO_GROUP, parts)[neighbors[crumbs]])[0]
    parts[crumbs] = np.where(
        has_body & (usual != NO_GROUP) & (graph.isolation[crumbs] <= CLEARLY), usual, parts[crumbs]
    )
    return largest_first(np.where(within == NO_GROUP, NO_GROUP, parts))


def _settled(graph: Graph, within: Array, parts: Array) -> Array:
    """A point goes where most of its neighbors are, if that is in its group."""
    usual, share = commonest(parts[graph.neighbors])
    group_of = np.zeros(parts.max() + 1, np.int64)
    group_of[parts] = within
    return np.where((share > 0.5) & (group_of[usual] == within), usual, parts)


class _Cuts:
    """A few ways to halve any part: by the distance from each of some points that lie far apart."""

    def __init__(self, graph: Graph, first: Array, second: Array) -> None:
        everyone, landmark = np.arange(graph.n), np.array([graph.radii.argmin()])
        columns: list[Floats] = []
        for _ in range(_LANDMARKS):
            columns.append(graph.lengths(landmark, everyone)[0])
            landmark = np.array([np.min(columns, axis=0).argmax()])
        degrees, values = np.bincount(first, minlength=graph.n), np.column_stack(columns)
        linked = csr_array((np.ones(len(first)), second, np.append(0, degrees.cumsum())), (graph.n, graph.n))
        for _ in range(_SMOOTHING_STEPS):
            values = (linked @ values + values) / (degrees[:, None] + 1)
        self.orders, self.first, self.second = np.argsort(values.T, axis=1, kind="stable"), first, second

    def widths(self, parts: Array, part_of_link: Array, is_inner: Array) -> Floats:
        """Count the links across the thinnest of these cuts through each part."""
        sizes, halves = sizes_of(parts), np.zeros(len(parts), np.uint8)
        is_upper = np.arange(len(parts)) >= np.repeat(sizes.cumsum() - sizes // 2, sizes)
        for bit, order in enumerate(self.orders):
            halves[order[np.argsort(parts[order], kind="stable")][is_upper]] |= 1 << bit
        crossed = (halves[self.first] ^ halves[self.second]) * is_inner
        cut = np.flatnonzero(crossed)
        return np.min(
            [np.bincount(part_of_link[cut], (crossed[cut] >> bit) & 1, len(sizes)) for bit in range(_LANDMARKS)], axis=0
        )
