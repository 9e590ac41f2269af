"""One region of the data is drawn as several islands."""

from collections.abc import Iterator

import numpy as np

from corank._core.errors import counted
from corank._core.types import Array
from corank._diagnosis.evidence import Evidence
from corank._diagnosis.groups import evenly, members_of
from corank._diagnosis.kind import Fault, Kind
from corank._diagnosis.names import in_a_list, in_words, percent, sentence
from corank._diagnosis.thresholds import NEARLY_ALL, ORDINARY, SEVERE

_MOST_LINKS, _LINKS_OF_A_GAP = 300, 25


def find(evidence: Evidence, is_explained: Array) -> Iterator[Fault]:
    pieces = evidence.piece_members
    for own in members_of(np.array([evidence.regions[piece[0]] for piece in pieces], int)):
        if len(own) > 1:
            yield _fault(evidence, [pieces[each] for each in own])


def _fault(evidence: Evidence, pieces: list[Array]) -> Fault:
    graph, islands, names, points = evidence.scene.graph, evidence.islands, evidence.names, np.concatenate(pieces)
    numbers, sizes = [int(islands[own[0]]) for own in pieces], [int(graph.copies[own].sum()) for own in pieces]
    is_part = np.zeros(graph.n, bool)
    is_part[points] = True
    is_across = is_part[graph.neighbors[points]] & (islands[graph.neighbors[points]] != islands[points, None])
    cut_off = float(is_across[len(pieces[0]) :].mean())
    gaps = [
        gap
        for gap in evidence.gaps
        if gap.border.verdict == "continuous" and gap.first in numbers and gap.second in numbers
    ]

    groups, classes = [names.islands[each] for each in numbers], names.main_classes(points)
    if len(classes) == 1:
        text = f"{in_words(classes[0])} is drawn as {len(pieces):,} islands, but in the data it is one"
    else:
        is_whole = [2 * len(own) > (islands == each).sum() for own, each in zip(pieces, numbers, strict=True)]
        parts = [name if whole else f"part of {in_words(name)}" for name, whole in zip(groups, is_whole, strict=True)]
        text = f"{in_a_list(parts)} are drawn apart, but in the data they are one"
    most = [int(graph.copies[own].max()) for own in pieces]
    repeated = [place for place, size in enumerate(sizes) if most[place] >= NEARLY_ALL * size]
    gap = "the gap" if len(pieces) == 2 else "a gap"
    if repeated:
        text += f": {in_words(groups[repeated[0]])} is one repeated row, with {most[repeated[0]]:,} copies."
    elif cut_off >= 0.1:
        text += (
            f": the {counted(sum(sizes[1:]), 'point')} cut off have {percent(cut_off)} of their neighbors across {gap}."
        )
    else:
        text += (
            f": {counted(int(is_across.sum()), 'link')} between neighbors cross {gap}, with no thinning beyond chance."
        )

    bounds = [gap.border.figures["thinning"].high if "thinning" in gap.border.figures else np.inf for gap in gaps]
    figures = {
        "islands": len(pieces),
        "points_cut_off": sum(sizes[1:]),
        "share_across": float(is_across.mean()),
        "share_across_at_the_cut": float(np.sort(is_across.mean(axis=1))[-graph.k // 2 :].mean()),
    }
    rows, slots = np.nonzero(is_across & graph.is_mutual[points])
    links = np.column_stack([points[rows], graph.neighbors[points[rows], slots]])
    links = links[links[:, 0] < links[:, 1]]
    return Fault(
        sentence(text),
        groups,
        points,
        min(1, SEVERE * max(bounds, default=ORDINARY) / ORDINARY),
        figures,
        dict(zip(groups, pieces, strict=True)),
        evenly(links, min(_MOST_LINKS, _LINKS_OF_A_GAP * (len(pieces) - 1))),
        affected=sum(sizes[1:]),
    )


KIND = Kind(
    "split",
    "One group is drawn in pieces",
    ("clusters",),
    "Draw it at more scales: raise n_neighbors or the perplexity, or let corank.draw mend this picture.",
    20,
    find,
    "neighbors in the data, across a false gap",
)
