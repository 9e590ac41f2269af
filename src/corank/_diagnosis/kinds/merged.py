"""Groups that the data keeps apart are laid on each other."""

from collections.abc import Iterator, Sequence

import numpy as np

from corank._core.types import Array
from corank._diagnosis.border import border_between
from corank._diagnosis.contacts import Contacts
from corank._diagnosis.evidence import Evidence
from corank._diagnosis.kind import Fault, Kind
from corank._diagnosis.names import in_a_list, in_words, percent, sentence
from corank._diagnosis.scene import Scene
from corank._diagnosis.thresholds import OVERLAP


def find(evidence: Evidence, is_explained: Array) -> Iterator[Fault]:
    contacts, pieces, names = evidence.piece_contacts, evidence.piece_members, evidence.names
    is_merged = contacts.overlap
    for place in np.flatnonzero(is_merged):
        one, other = pieces[contacts.a[place]], pieces[contacts.b[place]]
        is_merged[place] = (
            evidence.islands[one[0]] == evidence.islands[other[0]]
            and border_between(evidence.scene.graph, one, other).is_real
        )
    for own, worst in contacts.chains(is_merged, np.array([evidence.islands[piece[0]] for piece in pieces])):
        members = [pieces[each] for each in own]
        called, island = names.of_groups(members), names.of_island(members[0])
        if not any("group " in name for name in called):
            yield overlap_of(evidence.scene, contacts, worst, dict(zip(called, members, strict=True)))
            continue
        sizes = sorted(int(evidence.scene.graph.copies[each].sum()) for each in members)
        counts = f"{sizes[1]:,} and {sizes[0]:,}" if len(own) == 2 else f"{sizes[0]:,} to {sizes[-1]:,}"
        start = f"{in_words(island)} is drawn as one group, but in the data it is {len(own)}, of {counts} points"
        yield overlap_of(evidence.scene, contacts, worst, dict(zip(called, members, strict=True)), start, [island])


def overlap_of(
    scene: Scene, contacts: Contacts, worst: int, marks: dict[str, Array], start: str = "", groups: Sequence[str] = ()
) -> Fault:
    """The first two marks are the pair at the place `worst`."""
    names, a, b = list(marks), contacts.a[worst], contacts.b[worst]
    own = np.flatnonzero(np.isin(contacts.groups, (a, b)))
    other = np.where(contacts.groups[own] == a, b, a)[:, None]
    real, drawn = (float((contacts.groups[each[own]] == other).mean()) for each in (scene.real, scene.drawn))
    text = start or f"{in_a_list(names)} overlap, but not in the data"
    text += ":" if len(names) == 2 else f". For {in_words(names[0])} and {in_words(names[1])},"
    text += f" {percent(drawn)} of their drawn neighbors are of the other, but {percent(real)} of their real ones."
    figures = {
        "share_in_picture": drawn,
        "share_in_data": real,
        "mixing_in_picture": float(contacts.in_picture[worst]),
        "mixing_in_data": float(contacts.in_data[worst]),
    }
    strength = min(1, OVERLAP + figures["mixing_in_picture"] - figures["mixing_in_data"])
    return Fault(sentence(text), groups or names, np.concatenate(list(marks.values())), strength, figures, marks)


KIND = Kind(
    "merged",
    "Different groups are drawn on each other",
    ("clusters",),
    "Use a method that keeps neighbors, such as t-SNE, UMAP or corank.draw, or draw these points on their own.",
    30,
    find,
)
