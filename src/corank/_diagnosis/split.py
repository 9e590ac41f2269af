"""Gaps that the picture has and the data has not."""

from dataclasses import dataclass

import numpy as np

from corank._core.types import Array
from corank._diagnosis.names import Names, percent, sentence
from corank._diagnosis.scene import Scene, commonest, joined, links, members_of, sizes_of
from corank._diagnosis.seams import mutual_links, mutual_neighbors, seam_between
from corank._results.findings import Finding, severity

_MOST_LINKS_DRAWN = 0.3  # of those in the data. With more, the picture shows them as touching
_ROUNDS_OF_VOTING, _MAJORITY = 3, 0.6
_LEAST_THAT_STAYS = 0.3
_BRIDGES_OF_A_GAP, _MOST_BRIDGES = 25, 300


@dataclass(frozen=True)
class Gap:
    """A false one, between two islands."""

    first: int
    second: int
    links: int  # mutual, across it
    seam: float  # those over the links across a cut inside


def homes_of(scene: Scene, islands: Array) -> Array:
    """The island that each point's neighbors in the data vote for. An island that most would leave is kept whole."""
    homes = islands
    for _ in range(_ROUNDS_OF_VOTING):
        usual, share = commonest(homes[scene.real])
        homes = np.where(share >= _MAJORITY, usual, islands)
    sizes = sizes_of(islands)
    staying = np.bincount(islands, homes == islands)
    return np.where((staying >= np.maximum(_LEAST_THAT_STAYS * sizes, scene.smallest_group))[islands], homes, islands)


def false_gaps(scene: Scene, islands: Array, homes: Array) -> list[Gap]:
    """Points count for their homes, so that a few misplaced ones do not tie two islands together."""
    members, gaps = members_of(homes), []
    drawn, real = (table + table.T for table in (links(scene.drawn, islands), links(scene.real, islands)))
    for first, second, across in mutual_links(scene, homes):
        is_gap = drawn[first, second] <= _MOST_LINKS_DRAWN * real[first, second]
        if is_gap and (seam := seam_between(scene, members[first], members[second], across)):
            gaps.append(Gap(first, second, across, seam))
    return gaps


def regions_of(islands: Array, gaps: list[Gap]) -> Array:
    """For each island: the same number as for those from which only false gaps part it."""
    return joined(int(islands.max()) + 1, [gap.first for gap in gaps], [gap.second for gap in gaps])


def split_findings(scene: Scene, islands: Array, gaps: list[Gap], names: Names) -> list[Finding]:
    regions, findings = regions_of(islands, gaps), []
    for region in np.flatnonzero(np.bincount(regions) > 1):
        pieces, own = np.flatnonzero(regions == region), [gap for gap in gaps if regions[gap.first] == region]
        points = np.flatnonzero(regions[islands] == region)
        found = islands[scene.real[points]]
        shares = ((found != islands[points, None]) & (regions[found] == region)).mean(axis=1)
        at_border = np.sort(shares)[-scene.k // 2 :].mean()
        groups, classes = tuple(names.islands[piece] for piece in pieces.tolist()), names.main_classes(points)
        if len(classes) == 1:
            start = f"{names.in_words(classes[0])} is drawn as {len(pieces)} islands, but in the data it is one"
        else:
            start = f"{names.in_a_list(groups)} are drawn apart, but in the data they are one"
        gap = "the gap" if len(pieces) == 2 else "a gap"
        if shares.mean() >= 0.1:
            figure = f"{percent(shares.mean())} of their neighbors lie across {gap}"
        else:
            figure = f"the points at the cut have {percent(at_border)} of their neighbors across {gap}"
        seam = max(gap.seam for gap in own)
        cut_off = len(points) - int(np.bincount(islands[points]).max())
        evidence = {
            "islands": len(pieces),
            "points_cut_off": cut_off,
            "share_across": float(shares.mean()),
            "share_across_at_the_cut": float(at_border),
            "mutual_links": sum(gap.links for gap in own),
            "seam": seam,
        }
        text = sentence(f"{start}: {figure}.")
        findings.append(
            Finding(
                "split", groups, points, severity(min(1, seam), min(len(points), 2 * cut_off) / scene.n), text, evidence
            )
        )
    return findings


def bridges(scene: Scene, islands: Array, gaps: list[Gap]) -> Array:
    """Some pairs of mutual neighbors across each false gap, to draw."""
    pairs = np.column_stack(mutual_neighbors(scene))
    a, b = np.sort(islands[pairs], axis=1).T
    across = [pairs[(a == gap.first) & (b == gap.second)] for gap in gaps]
    most = max(2, _MOST_BRIDGES // max(1, len(gaps)))
    return np.concatenate([pairs[:0], *(own[:: -(-len(own) // min(most, _BRIDGES_OF_A_GAP)) or 1] for own in across)])
