"""How much each two groups mix, in the data and in the picture."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import triu

from corank._core.types import Array, Floats
from corank._diagnosis.groups import entries, joined, links, sizes_of
from corank._diagnosis.scene import Scene
from corank._diagnosis.thresholds import OVERLAP

_FEWEST_POINTS = 10
_LEAST_SHARE_LINKED = 0.1  # of the smaller group's neighbors. With fewer links, the mixing is chance.


@dataclass(frozen=True)
class Contacts:
    """The pairs of groups that are neighbors in either space."""

    groups: Array
    a: Array
    b: Array
    in_data: Floats  # how mixed they are
    in_picture: Floats
    links_in_data: Floats
    links_in_picture: Floats
    k: int

    @classmethod
    def of(cls, scene: Scene, groups: Array) -> "Contacts":
        tables = [links(neighbors, groups) for neighbors in (scene.real, scene.drawn)]
        both_ways = [table + table.T for table in tables]
        a, b = triu(both_ways[0] + both_ways[1], 1).tocsr().nonzero()
        in_data, in_picture = (
            _mixing(table, neighbors, groups, a, b)
            for table, neighbors in zip(tables, (scene.real, scene.drawn), strict=True)
        )
        counts = entries(both_ways[0], a, b), entries(both_ways[1], a, b)
        return cls(groups, a, b, in_data, in_picture, *counts, scene.graph.k)

    def _exceeds(self, more: Floats, less: Floats, links: Floats) -> Array:
        sizes = sizes_of(self.groups)
        smaller = np.minimum(sizes[self.a], sizes[self.b])
        is_sure = (smaller >= _FEWEST_POINTS) & (links >= _LEAST_SHARE_LINKED * self.k * smaller)
        return is_sure & (more >= np.maximum(less + OVERLAP, 3 * less))

    @property
    def overlap(self) -> Array:
        """For each pair: whether it is apart in the data, and yet drawn mixed."""
        return self._exceeds(self.in_picture, self.in_data, self.links_in_picture)

    @property
    def parted(self) -> Array:
        """For each pair: whether it is well mixed in the data, and yet drawn apart."""
        return self._exceeds(self.in_data, self.in_picture, self.links_in_data) & (self.in_data >= 2 * OVERLAP)

    def chains(self, chosen: Array, chain_of: Array | None = None) -> list[tuple[list[int], int]]:
        """Collect the groups that the chosen pairs chain together, the worst pair's first, with that pair's place.

        `chain_of` has a number for each group, to collect them by instead.
        """
        places = np.flatnonzero(chosen)
        if chain_of is None:
            chain_of = joined(int(self.groups.max()) + 1, self.a[places], self.b[places])
        places = places[np.argsort(-np.abs(self.in_data - self.in_picture)[places], kind="stable")]
        found = []
        for chain in np.unique(chain_of[self.a[places]]):
            own = places[chain_of[self.a[places]] == chain]
            found.append(
                (list(dict.fromkeys(np.column_stack([self.a[own], self.b[own]]).ravel().tolist())), int(own[0]))
            )
        return found


def _mixing(table: Any, neighbors: Array, groups: Array, a: Array, b: Array) -> Floats:
    """Divide the links between two groups by the number if the two were shuffled: 0 is apart, and 1 is one.

    This is close to the connectivity of PAGA (Wolf et al., 2019), whose null model shuffles all groups at once.
    """
    if not len(a):
        return np.zeros(0)
    sizes, inner = sizes_of(groups), np.bincount(groups + 1, (groups[neighbors] == groups[:, None]).sum(axis=1))[1:]
    a_to_b, b_to_a = entries(table, a, b), entries(table, b, a)
    expected = ((inner[a] + a_to_b) * sizes[b] + (inner[b] + b_to_a) * sizes[a]) / (sizes[a] + sizes[b] - 1)
    return np.minimum(1, (a_to_b + b_to_a) / np.maximum(expected, 1))
