"""The picture has a path between two groups that the data does not link. People read such paths as trajectories."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import triu

from corank._core.types import Array
from corank._diagnosis.border import border_between
from corank._diagnosis.evidence import Evidence
from corank._diagnosis.groups import NO_GROUP, entries, evenly, joined, links, members_of, sizes_of
from corank._diagnosis.kind import Fault, Kind
from corank._diagnosis.names import in_a_list, sentence
from corank._diagnosis.thresholds import SEVERE, SMALLEST_GROUP

_MOST_LINKS = 40


def find(evidence: Evidence, is_explained: Array) -> Iterator[Fault]:
    scene, contacts = evidence.scene, evidence.piece_contacts
    is_overlaid = np.isin(evidence.pieces, [contacts.a[contacts.overlap], contacts.b[contacts.overlap]])
    # A path is often made of a group's outermost points.
    regions = np.where(evidence.is_outlier, evidence.regions[scene.real[:, 0]], evidence.regions)
    regions[is_overlaid] = NO_GROUP
    if regions.max() < 1 or not _joins(evidence, regions):
        return
    bodies = _bodies(evidence, regions)
    members = members_of(bodies)
    tested = [
        (join, border_between(scene.graph, members[join[0]], members[join[1]])) for join in _joins(evidence, bodies)
    ]
    joins = [join for join, border in tested if border.is_real]
    chains = joined(len(members), [a for a, *_ in joins], [b for _, b, *_ in joins])
    for chain in np.unique(chains[[a for a, *_ in joins]]):
        own = [join for join in joins if chains[join[0]] == chain]
        yield _fault(evidence, bodies, [members[each] for each in np.flatnonzero(chains == chain)], own)


def _joins(evidence: Evidence, groups: Array) -> list[tuple[int, int, int, int]]:
    """List each two groups that meet as drawn, with their mutual neighbors in the picture and in the data."""
    scene, sizes = evidence.scene, sizes_of(groups)
    a, b = triu(links(scene.drawn[:, : SMALLEST_GROUP - 1], groups, only_mutual=True)).nonzero()
    drawn, real = (entries(links(each, groups, only_mutual=True), a, b) for each in (scene.drawn, scene.real))
    # A cut through the thinnest path, a line of points, severs more links than a point has neighbors.
    is_join = (drawn >= scene.graph.k + 3 * real) & (np.minimum(sizes[a], sizes[b]) > scene.graph.k)
    return [tuple(row) for row in np.column_stack([a, b, drawn, real])[is_join].astype(int).tolist()]


def _bodies(evidence: Evidence, regions: Array) -> Array:
    """Keep of each region what hangs together as drawn, since strays and splinters are no path."""
    drawn = evidence.scene.drawn[:, : 2 * SMALLEST_GROUP]
    rows, slots = np.nonzero(regions[drawn] == regions[:, None])
    patches = joined(len(regions), rows, drawn[rows, slots])
    is_home = np.bincount(patches, evidence.homes == evidence.islands) > sizes_of(patches) / 2
    largest = np.zeros(regions.max() + 2, np.int64)
    np.maximum.at(largest, regions, sizes_of(patches)[patches])
    return np.where(is_home[patches] & (2 * sizes_of(patches)[patches] > largest[regions]), regions, NO_GROUP)


def _fault(evidence: Evidence, bodies: Array, members: list[Array], joins: list[tuple[int, int, int, int]]) -> Fault:
    scene, points, called = evidence.scene, np.concatenate(members), evidence.names.of_groups(members)
    islands = list(dict.fromkeys(map(evidence.names.of_island, members)))
    called = islands if len(islands) == len(members) else called
    _, _, drawn, real = np.sum(joins, axis=0).tolist()
    what = f"{len(members)} groups in {in_a_list(islands)}" if "group " in "".join(called) else in_a_list(called)
    text = (
        f"the picture joins {what}, but the data has {'next to ' * bool(real)}no path between them: {drawn:,} pairs "
        f"are neighbors across the join as drawn, and {real or 'none'} in the data."
    )
    found = bodies[scene.drawn[points]]
    rows, slots = np.nonzero(np.isin(found, bodies[points]) & (found != bodies[points, None]))
    # Only a join that the data lacks nearly wholly is severe.
    return Fault(
        sentence(text),
        islands,
        points,
        min(1, SEVERE * max(np.sqrt(drawn / (2 * scene.graph.k + 12 * real)) for *_, drawn, real in joins)),
        {"groups": len(members), "links_in_picture": drawn, "links_in_data": real},
        dict(zip(called, members, strict=True)),
        evenly(np.column_stack([points[rows], scene.drawn[points[rows], slots]]), _MOST_LINKS),
        affected=2 * sum(sorted(int(scene.graph.copies[own].sum()) for own in members)[:-1]),
    )


KIND = Kind(
    "bridge",
    "The picture draws a path that the data lacks",
    ("clusters",),
    "Read no trajectory into it. A lower min_dist, more iterations or corank.draw lets the groups part.",
    40,
    find,
    "neighbors in the picture only",
)
