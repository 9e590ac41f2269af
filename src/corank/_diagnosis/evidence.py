"""All that a diagnosis measures, gathered once. The kinds of finding and the claims only read it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from corank._core.types import Array
from corank._diagnosis.agreement import Agreement
from corank._diagnosis.batches import are_counterparts
from corank._diagnosis.border import border_between
from corank._diagnosis.contacts import Contacts
from corank._diagnosis.gaps import IslandGap, judge_gaps
from corank._diagnosis.groups import (
    NO_GROUP,
    commonest,
    joined,
    largest_first,
    main_value,
    members_of,
    sizes_of,
)
from corank._diagnosis.islands import find_islands
from corank._diagnosis.layers import Layers, find_layers
from corank._diagnosis.layout import Layout
from corank._diagnosis.names import Names
from corank._diagnosis.parts import find_parts
from corank._diagnosis.regions import Map, Regions, find_regions
from corank._diagnosis.scene import Scene
from corank._diagnosis.thresholds import NEARLY_ALL, SEPARATION, SMALLEST_GROUP

_ROUNDS_OF_VOTING, _MAJORITY, _LEAST_THAT_STAYS = 3, 0.6, 0.3
_MOST_GROUPS_LAID_OUT, _FEWEST_POINTS_LAID_OUT = 40, 15


@dataclass(frozen=True)
class Evidence:
    """Arrays have an entry for each point of the scene."""

    scene: Scene
    names: Names
    islands: Array  # the picture's groups
    homes: Array  # the island that each point's neighbors in the data are drawn in
    is_outlier: Array
    regions: Array  # the data's groups. Outliers have none.
    joined: Regions  # how those came about
    gaps: Sequence[IslandGap]
    spread: Map

    @classmethod
    def of(cls, scene: Scene, classes: Sequence[str], spread: Map = map) -> "Evidence":
        graph = scene.graph
        islands, _ = spread(
            lambda step: step(), [lambda: find_islands(scene), lambda: (graph.is_mutual, graph.isolation)]
        )
        is_outlier, homes = _outliers(scene, islands), _homes(scene, islands)
        joins = find_regions(graph, find_parts(graph, np.where(is_outlier, NO_GROUP, homes)), spread)
        renumbered = _without_faithful_holes(scene, islands, homes, joins.of_point)
        islands, homes = renumbered[islands], renumbered[homes]
        regions = joins.of_point
        if scene.batches.max() > 0:
            contacts = Contacts.of(scene, regions)
            same = are_counterparts(scene, contacts)
            merged = joined(int(regions.max()) + 1, contacts.a[same], contacts.b[same])
            regions = largest_first(np.append(merged, NO_GROUP)[regions])
        gaps = judge_gaps(scene, islands, homes, joins, regions, spread)
        names = Names.of(classes, scene.classes, islands)
        return cls(scene, names, islands, homes, is_outlier, regions, joins, gaps, spread)

    @cached_property
    def has_left(self) -> Array:
        """Whether a point is drawn in an island where its region has no piece."""
        key = np.int64(self.regions.max() + 2)
        moved = np.flatnonzero((self.homes != self.islands) & ~self.is_outlier)
        has_left = np.zeros(self.scene.n, bool)
        has_left[moved] = ~np.isin((self.islands * key + self.regions)[moved], self.homes * key + self.regions)
        return has_left

    @cached_property
    def pieces(self) -> Array:
        """What each region has in each island, the largest first. Strays are in none."""
        is_stray = self.has_left | self.is_outlier
        keys = self.islands * np.int64(self.regions.max() + 1) + self.regions
        pieces = np.where(is_stray, NO_GROUP, np.unique(keys, return_inverse=True)[1])
        weights = np.bincount(pieces + 1, self.scene.graph.weights)
        return largest_first(np.where(weights[pieces + 1] >= SMALLEST_GROUP, pieces, NO_GROUP), self.scene.graph.copies)

    @cached_property
    def piece_members(self) -> list[Array]:
        return members_of(self.pieces)

    @cached_property
    def piece_contacts(self) -> Contacts:
        return Contacts.of(self.scene, self.pieces)

    @cached_property
    def shared_islands(self) -> list[int]:
        """The islands in which two groups meet that are separate in the data."""
        contacts, members, graph = self.piece_contacts, self.piece_members, self.scene.graph
        # Only pairs that the picture links far more than the data does are worth the test.
        is_drawn_closer = contacts.links_in_picture > 3 * contacts.links_in_data
        found = set()
        for a, b in zip(contacts.a[is_drawn_closer], contacts.b[is_drawn_closer], strict=True):
            one, other = members[a], members[b]
            is_shared = self.islands[one[0]] == self.islands[other[0]] and min(len(one), len(other)) >= graph.k
            if is_shared and border_between(graph, one, other).verdict == "separate":
                found.add(int(self.islands[one[0]]))
        return sorted(found)

    @cached_property
    def layers(self) -> Layers:
        """Two pieces that lie on each other, and may be one in the data, are probed as one."""
        batches, contacts, members = self.scene.batches, self.piece_contacts, self.piece_members
        pairs = np.column_stack([contacts.a, contacts.b])[contacts.overlap]
        pairs = pairs[np.array([self._may_be_one(members[a][0], members[b][0]) for a, b in pairs], bool)]
        groups = np.append(joined(len(members), *pairs.T), NO_GROUP)[self.pieces]
        keys = np.unique(groups * np.int64(batches.max() + 2) + batches + 1, return_inverse=True)[1]
        return find_layers(self.scene, np.where(self.pieces == NO_GROUP, NO_GROUP, keys), self.spread)

    @cached_property
    def layout(self) -> Layout:
        """Of the largest regions that are drawn nearly whole, on their own and plain to see."""
        contacts, island_sizes = self.piece_contacts, sizes_of(self.islands)
        region_sizes = sizes_of(np.where(self.pieces == NO_GROUP, NO_GROUP, self.regions))
        overlaid = {*contacts.a[contacts.overlap].tolist(), *contacts.b[contacts.overlap].tolist()}

        def fewest(point: int) -> float:
            return max(
                _FEWEST_POINTS_LAID_OUT, 0.9 * region_sizes[self.regions[point]], island_sizes[self.islands[point]] / 10
            )

        members: list[Array] = []
        for piece, own in enumerate(self.piece_members):
            if len(members) < _MOST_GROUPS_LAID_OUT and len(own) >= fewest(own[0]) and piece not in overlaid:
                # Two pieces of one island that may be one in the data are laid out as one.
                same = [place for place, other in enumerate(members) if self._may_be_one(own[0], other[0])]
                if same:
                    members[same[0]] = np.union1d(members[same[0]], own)
                else:
                    members.append(own)
        own_names = self.names.of_groups(members)
        names = [
            self.names.of_island(own) if 2 * len(own) > island_sizes[self.islands[own[0]]] else name
            for own, name in zip(members, own_names, strict=True)
        ]
        return Layout.of(self.scene, names, members)

    def _may_be_one(self, point: int, other: int) -> bool:
        border = self.joined.borders.get((self.joined.of_point[point], self.joined.of_point[other]))
        return self.islands[point] == self.islands[other] and border is not None and not border.is_real

    @cached_property
    def agreement(self) -> Agreement:
        return Agreement.of(self.scene)


def _outliers(scene: Scene, islands: Array) -> Array:
    """Find the points that are far from all others. A loose group that lies to one side of them is still a group."""
    graph = scene.graph
    is_outlier = graph.isolation >= graph.outlier_isolation
    for members in members_of(islands):
        if is_outlier[members].mean() > 0.5 and len(around := np.setdiff1d(graph.neighbors[members], members)):
            figures = border_between(graph, members, around).figures
            if "separation" not in figures or figures["separation"].value > SEPARATION:
                is_outlier[members] = False
    return is_outlier


def _homes(scene: Scene, islands: Array) -> Array:
    """Let each point's neighbors vote, so that a few misplaced points do not tie two islands together.

    An island that most would leave is kept whole.
    """
    homes = islands
    for _ in range(_ROUNDS_OF_VOTING * (islands.max() > 0)):
        usual, share = commonest(homes[scene.real])
        homes = np.where(share >= _MAJORITY, usual, islands)
    staying = np.bincount(islands, homes == islands)
    return np.where(
        (staying >= np.maximum(_LEAST_THAT_STAYS * sizes_of(islands), scene.graph.k / 2))[islands], homes, islands
    )


def _without_faithful_holes(scene: Scene, islands: Array, homes: Array, regions: Array) -> Array:
    """Number the islands anew. A hole that chance left in the data is no gap, if neighbors across it are drawn so."""
    rows, slots = np.nonzero(islands[scene.real] != islands[:, None])
    others = scene.real[rows, slots]
    is_kept = (scene.drawn[rows] == others[:, None]).any(axis=1)
    (a, b), pairs = np.unique(np.sort([islands[rows], islands[others]], axis=0), axis=1, return_inverse=True)
    main = np.array([main_value(regions[own]) for own in members_of(homes)])
    is_one_region = (main[a] == main[b]) | (np.bincount(pairs, regions[rows] != regions[others]) == 0)
    is_faithful = is_one_region & (np.bincount(pairs, is_kept) >= NEARLY_ALL * np.bincount(pairs))
    return largest_first(joined(len(main), a[is_faithful], b[is_faithful]), np.bincount(islands, scene.graph.copies))
