"""The data's own groups: sets of points are joined wherever the border between them is continuous."""

from bisect import bisect_left
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from corank._core.types import Array
from corank._diagnosis.border import Border, border_between
from corank._diagnosis.graph import Graph
from corank._diagnosis.groups import NO_GROUP, joined, largest_first, links, members_of

Map = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]


@dataclass(frozen=True)
class Join:
    """Two sets that are one, each given by the parts that it then had."""

    first: frozenset[int]
    second: frozenset[int]
    border: Border


@dataclass(frozen=True)
class Regions:
    of_point: Array
    parts: Array  # each point's part, from which the regions were joined
    joins: tuple[Join, ...]  # in the order in which they were made
    borders: dict[tuple[int, int], Border]  # between each two regions that are linked, both ways round

    def join_of(self, one: int, other: int) -> Border:
        """Find the border at which two parts of one region came together."""
        count = int(self.parts.max()) + 1

        def are_together(number: int) -> bool:
            chained = _chained(count, self.joins[: number + 1])
            return bool(chained[one] == chained[other])

        return self.joins[bisect_left(range(len(self.joins)), True, key=are_together)].border


def _chained(count: int, joins: Iterable[Join]) -> Array:
    pairs = np.reshape([(min(join.first), min(join.second)) for join in joins], (-1, 2))
    return joined(count, *pairs.T)


def find_regions(graph: Graph, parts: Array, spread: Map = map) -> Regions:
    """Let each set try the larger one that it has most links to, until none is left untried.

    A set joins only one other at a time, so that a few points between two groups do not tie those together.
    """
    members, table = members_of(parts), links(graph.neighbors, parts).tocoo()
    sizes = np.array([len(own) for own in members])
    tried: dict[tuple[frozenset[int], frozenset[int]], Border] = {}
    joins: list[Join] = []

    def test(pair: tuple[frozenset[int], frozenset[int]]) -> Border:
        return border_between(graph, *(np.sort(np.concatenate([members[part] for part in own])) for own in pair))

    while True:
        region = largest_first(_chained(len(members), joins), sizes)
        sets = [frozenset(own.tolist()) for own in members_of(region)]
        a, b = np.sort([region[table.row], region[table.col]], axis=0)
        pairs, places = np.unique(np.column_stack([b, a])[a != b], axis=0, return_inverse=True)
        chosen: dict[int, tuple[frozenset[int], frozenset[int]]] = {}
        for smaller, larger in pairs[np.argsort(-np.bincount(places.ravel(), table.data[a != b]), kind="stable")]:
            if smaller not in chosen and (pair := (sets[smaller], sets[larger])) not in tried:
                chosen[smaller] = pair
        if not chosen:
            borders = {(one, other): tried[sets[one], sets[other]] for one, other in pairs.tolist()}
            borders |= {(other, one): border.reversed() for (one, other), border in borders.items()}
            return Regions(np.append(region, NO_GROUP)[parts], parts, tuple(joins), borders)
        tried.update(zip(chosen.values(), spread(test, chosen.values()), strict=True))
        joins += [Join(*pair, tried[pair]) for pair in chosen.values() if tried[pair].verdict == "continuous"]
