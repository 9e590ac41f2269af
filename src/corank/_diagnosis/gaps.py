"""A verdict for each gap between two islands, and for any two sets of points that a user asks about."""

from dataclasses import dataclass, replace

import numpy as np

from corank._core.types import Array
from corank._diagnosis.border import Border, border_between
from corank._diagnosis.graph import Graph
from corank._diagnosis.groups import NO_GROUP, largest_first, links, main_value, members_of
from corank._diagnosis.islands import facing
from corank._diagnosis.names import in_a_list, in_words, percent, sentence, times
from corank._diagnosis.parts import find_parts
from corank._diagnosis.regions import Map, Regions, find_regions
from corank._diagnosis.scene import Scene
from corank._diagnosis.thresholds import NEARLY_ALL, THIN, UNLINKED
from corank._results.gap import Estimate, Gap

_THINNEST_WAY = 0.5


@dataclass(frozen=True)
class IslandGap:
    first: int
    second: int
    border: Border
    is_direct: bool  # If not, they are one by way of other points, and the border is one on that way.
    is_adjacent: bool  # in the picture
    ends: tuple[int, int]  # the points that face each other across it


def judge_gaps(
    scene: Scene, islands: Array, homes: Array, regions: Regions, kinds: Array, spread: Map
) -> list[IslandGap]:
    """Judge each two islands that are adjacent in either space, by what most of each island is.

    `kinds` are the regions, with those that differ only by batch as one.
    """
    nearest, is_adjacent = facing(scene, islands)
    is_linked = links(scene.real, homes, only_mutual=True).toarray() > 0
    cores = [own[kinds[own] == main_value(kinds[own])] for own in members_of(homes)]

    def judged(pair: Array) -> IslandGap:
        a, b = pair.tolist()
        of_a, of_b = regions.of_point[cores[a]], regions.of_point[cores[b]]
        # Two islands of one kind are compared within a batch that both have.
        shared = of_a[np.isin(of_a, of_b)]
        one, other = (
            core[own == main_value(shared if len(shared) else own)]
            for core, own in ((cores[a], of_a), (cores[b], of_b))
        )
        border, is_direct = _by_any_way(scene.graph, regions, one, other)
        return IslandGap(a, b, border, is_direct, bool(is_adjacent[a, b]), (int(nearest[a, b]), int(nearest[b, a])))

    return list(spread(judged, np.argwhere(np.triu(is_adjacent | is_linked, 1))))


def _by_any_way(graph: Graph, regions: Regions, one: Array, other: Array) -> tuple[Border, bool]:
    """Each set lies in one region."""
    border, (a, b) = border_between(graph, one, other), regions.of_point[[one[0], other[0]]].tolist()
    if a == b != NO_GROUP:
        if border.verdict == "continuous":
            return border, True
        return regions.join_of(main_value(regions.parts[one]), main_value(regions.parts[other])), False
    # A piece says less than its region: two far ends look separate even where the regions may be one.
    whole = regions.borders.get((a, b))
    if whole and not (whole.is_real and border.is_real):
        return whole, True
    return border if border.is_real else replace(border, verdict="unknown"), True


def judge_sets(graph: Graph, one: Array, other: Array, spread: Map = map) -> tuple[Border, bool]:
    """Test two sets, and where they are not continuous, look for a way between them through the other points."""
    # A few points that lie deep in the other set, as wrong labels do, are no link between the two.
    strays = np.append(_strays(graph, one, other), _strays(graph, other, one))
    one, other = np.setxor1d(one, strays), np.setxor1d(other, strays)
    border, rest = border_between(graph, one, other), np.zeros(graph.n, np.int32)
    rest[one] = rest[other] = NO_GROUP
    if border.verdict == "continuous" or "separation" not in border.figures or rest.max() == NO_GROUP:
        return border, True
    parts = find_parts(graph, rest)
    parts[one], parts[other] = parts.max() + 1, parts.max() + 2
    regions = find_regions(graph, largest_first(parts), spread)
    border, is_direct = _by_any_way(graph, regions, one, other)
    # Nobody tore the data there, so a thin place on the way is not to be expected of chance.
    is_thin = not is_direct and border.figures.get("thinning", Estimate(1, 1, 1)).value < _THINNEST_WAY
    return replace(border, verdict="unknown") if is_thin else border, is_direct


def _strays(graph: Graph, own: Array, other: Array) -> Array:
    is_stray = np.isin(graph.neighbors[own], other).mean(axis=1) >= NEARLY_ALL
    return own[is_stray & (is_stray.mean() <= 1 - NEARLY_ALL)]


def as_gap(border: Border, is_direct: bool, names: tuple[str, str], sizes: tuple[int, int]) -> Gap:
    return Gap(
        names, sizes, border.verdict, _text(border, is_direct, names), border.figures, border.positions, is_direct
    )


def _text(border: Border, is_direct: bool, names: tuple[str, str]) -> str:
    both, verdict = in_a_list(names), border.verdict
    if not is_direct and verdict == "unknown":
        return sentence(f"{both} may or may not be parted in the data: other points lead between them, but thin out.")
    if not is_direct:
        return sentence(f"{both} are continuous in the data: other points lead from one to the other with no thinning.")
    if "isolation" in border.figures:
        few, other = map(in_words, names[::-1] if border.is_reversed else names)
        if verdict == "unknown":
            return sentence(f"{both} cannot be judged: {few} has too few distinct rows.")
        where = (
            f"among {other}"
            if verdict == "continuous"
            else f"{times(border.figures['isolation'].value)} as far from its neighbors as they do from theirs"
        )
        return sentence(f"{both} are {verdict} in the data: {few} is a repeated row or two, and lies {where}.")
    separation, thinning = border.figures["separation"], border.figures["thinning"]
    crossing = f"their border has {percent(thinning.value)} of the mutual neighbors of a cut inside them"
    apart = f"its two sides lie {separation.value:,.1f} standard deviations apart, where an even spread has 3.5"
    if verdict == "separate":
        why = "no neighbors link them" if not len(border.links) else crossing
        why = why if thinning.value <= UNLINKED else f"they lie {separation.value:,.0f} standard deviations apart"
        text = f"are separate in the data: {why}"
    elif verdict == "touching":
        text = f"touch in the data, across a real thinning: {crossing}"
        text += f", and {apart}" if thinning.high >= THIN else ""
    elif verdict == "continuous":
        text = "are continuous in the data: their border " + (
            "has as many links as a cut inside them" if thinning.value >= 1 else "is no thinner than chance leaves one"
        )
    else:
        text = f"may or may not be parted in the data: {crossing}, and {apart}"
    return sentence(f"{both} {text}.")
