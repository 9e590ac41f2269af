"""Groups that the data keeps apart, and the picture lays on each other."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import triu

from corank._core.types import Array, Floats
from corank._diagnosis.names import Names, percent, sentence
from corank._diagnosis.scene import NO_GROUP, Scene, entries, joined, links, mixing, sizes_of
from corank._results.findings import Finding, severity

_MORE_MIXED = 0.25  # in the picture than in the data
_TIMES_AS_MIXED = 3
_MOST_MIXED_PARTS = 0.05  # without labels, the data must show that there are two
_LEAST_SHARE_DRAWN = 0.05  # of one group's neighbors in the picture
_MIXED, _APART = 0.6, 0.2


@dataclass(frozen=True)
class Contacts:
    """The pairs of groups that are neighbors in either space."""

    a: Array
    b: Array
    in_data: Floats  # how mixed they are
    in_picture: Floats
    links_in_data: Floats
    links_in_picture: Floats
    sizes: Array  # of all groups

    @classmethod
    def of(cls, scene: Scene, groups: Array) -> "Contacts":
        sizes, tables = sizes_of(groups), [links(neighbors, groups) for neighbors in (scene.real, scene.drawn)]
        both_ways = [table + table.T for table in tables]
        a, b = triu(both_ways[0] + both_ways[1], 1).tocsr().nonzero()
        in_data, in_picture = (mixing(table, sizes, a, b) for table in tables)
        return cls(a, b, in_data, in_picture, entries(both_ways[0], a, b), entries(both_ways[1], a, b), sizes)

    def _are_large(self, scene: Scene) -> Array:
        return np.minimum(self.sizes[self.a], self.sizes[self.b]) >= scene.smallest_group

    def merged(self, scene: Scene) -> Array:
        smaller = np.minimum(self.sizes[self.a], self.sizes[self.b])
        return (
            self._are_large(scene)
            & (self.in_picture >= np.maximum(self.in_data + _MORE_MIXED, _TIMES_AS_MIXED * self.in_data))
            & (self.links_in_picture >= 2 * _LEAST_SHARE_DRAWN * scene.k * smaller)
        )

    def parted(self, scene: Scene) -> Array:
        """Mixed in the data, and yet drawn apart."""
        smaller = np.minimum(self.sizes[self.a], self.sizes[self.b])
        are_neighbors = self.links_in_data >= 2 * _LEAST_SHARE_DRAWN * scene.k * smaller
        return self._are_large(scene) & are_neighbors & (self.in_data >= _MIXED) & (self.in_picture <= _APART)


def _sets(contacts: Contacts, chosen: Array, chains: Array | None = None) -> list[tuple[Array, int]]:
    """The groups that the chosen pairs chain together, the worst pair's first, and that pair's place.

    `chains` has a number for each group, to collect them by instead.
    """
    places = np.flatnonzero(chosen)
    if chains is None:
        chains = joined(len(contacts.sizes), contacts.a[places], contacts.b[places])
    places = places[np.argsort((contacts.in_data - contacts.in_picture)[places], kind="stable")]
    found = []
    for chain in np.unique(chains[contacts.a[places]]):
        own = places[chains[contacts.a[places]] == chain]
        groups = dict.fromkeys(np.column_stack([contacts.a[own], contacts.b[own]]).ravel().tolist())
        found.append((np.array(list(groups)), int(own[0])))
    return found


def _finding(
    scene: Scene, groups: Array, contacts: Contacts, worst: int, points: Array, named: tuple[str, ...], start: str
) -> Finding:
    pair = contacts.a[worst], contacts.b[worst]
    own = np.flatnonzero(np.isin(groups, pair))
    other = np.where(groups[own] == pair[0], pair[1], pair[0])[:, None]
    real, drawn = (float((groups[neighbors[own]] == other).mean()) for neighbors in (scene.real, scene.drawn))
    evidence = {
        "share_in_picture": drawn,
        "share_in_data": real,
        "mixing_in_picture": float(contacts.in_picture[worst]),
        "mixing_in_data": float(contacts.in_data[worst]),
    }
    text = (
        f"{start} {percent(drawn)} of their drawn neighbors are of the other, but {percent(real)} of their real ones."
    )
    strength = min(1, 0.4 + evidence["mixing_in_picture"] - evidence["mixing_in_data"])
    return Finding("merged", named, points, severity(strength, len(points) / scene.n), sentence(text), evidence)


def merged_classes(scene: Scene, contacts: Contacts, names: Names) -> list[Finding]:
    findings = []
    for classes, worst in _sets(contacts, contacts.merged(scene)):
        named = tuple(names.classes[each] for each in classes)
        words = [names.in_words(name) for name in named]
        start = f"{names.in_a_list(named)} overlap, but not in the data" + (
            ":" if len(words) == 2 else f". For {words[0]} and {words[1]},"
        )
        points = np.flatnonzero(np.isin(scene.classes, classes))
        findings.append(_finding(scene, scene.classes, contacts, worst, points, named, start))
    return findings


def merged_parts(scene: Scene, parts: Array, names: Names, is_explained: Array) -> list[Finding]:
    """`is_explained` marks the points that another finding accounts for."""
    parts = np.where(is_explained, NO_GROUP, parts)
    if parts.max() < 1:
        return []
    contacts, findings = Contacts.of(scene, parts), []
    chosen = contacts.merged(scene) & (contacts.in_data <= _MOST_MIXED_PARTS)
    chosen &= np.minimum(contacts.sizes[contacts.a], contacts.sizes[contacts.b]) > scene.k
    island_of_part = np.zeros(len(contacts.sizes) + 1, int)
    island_of_part[parts] = names.island_of
    for own, worst in _sets(contacts, chosen, island_of_part):
        points = np.flatnonzero(np.isin(parts, own))
        name = names.of_points(points)
        sizes = np.sort(contacts.sizes[own])[::-1]
        counts = f"{sizes[0]:,} and {sizes[1]:,}" if len(own) == 2 else f"{sizes[-1]:,} to {sizes[0]:,}"
        start = f"{names.in_words(name)} is drawn as one group, but in the data it is {len(own)}, of {counts} points"
        findings.append(
            _finding(
                scene,
                parts,
                contacts,
                worst,
                points,
                (name,),
                start + (":" if len(own) == 2 else ". For the worst two,"),
            )
        )
    return findings


def parted_classes(scene: Scene, contacts: Contacts, names: Names) -> list[str]:
    """Notes. That labels mean little in the data is no fault of the picture, but it should not hide that."""
    return [
        sentence(
            f"the data does not separate {names.in_a_list([names.classes[each] for each in classes])}, yet the "
            "picture does. If it was made with the labels, it is no evidence that they differ."
        )
        for classes, _ in _sets(contacts, contacts.parted(scene))
    ]
