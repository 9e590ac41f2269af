"""The questions that labels add. They change no answer about the islands."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from corank._core.types import Array
from corank._diagnosis.batches import are_counterparts
from corank._diagnosis.border import border_between
from corank._diagnosis.contacts import Contacts
from corank._diagnosis.evidence import Evidence
from corank._diagnosis.groups import NO_GROUP, main_value, members_of, sizes_of
from corank._diagnosis.kind import Fault
from corank._diagnosis.kinds.merged import overlap_of
from corank._diagnosis.names import in_a_list, in_words, listed, sentence
from corank._diagnosis.thresholds import NEIGHBORS, THIN

_MOST_PAIRS = 60
_LEAST_SHARE_OF_A_CLASS = 0.15
_MOST_LISTED = 3


@dataclass(frozen=True)
class Classes:
    evidence: Evidence
    contacts: Contacts
    overlap: Array  # for each of their pairs

    @classmethod
    def of(cls, evidence: Evidence) -> "Classes":
        scene = evidence.scene
        contacts = Contacts.of(scene, scene.classes)
        # Points that have left their island do not make its classes overlap with others.
        staying = (
            Contacts.of(scene, np.where(evidence.has_left, NO_GROUP, scene.classes))
            if evidence.has_left.any()
            else contacts
        )
        chosen = staying.overlap & ~are_counterparts(scene, staying)
        count = np.int64(len(evidence.names.classes))
        return cls(
            evidence, contacts, np.isin(contacts.a * count + contacts.b, (staying.a * count + staying.b)[chosen])
        )

    def faults(self) -> Iterator[Fault]:
        members, names = members_of(self.contacts.groups), self.evidence.names.classes
        for own, worst in self.contacts.chains(self.overlap):
            yield overlap_of(self.evidence.scene, self.contacts, worst, {names[each]: members[each] for each in own})

    def notes(self) -> list[str]:
        """That labels do not fit the data is no fault of the picture, but it should not hide that."""
        contacts, is_parted = self.contacts, self.contacts.parted
        # Of classes that a finding calls apart, a note that calls them one would only confuse.
        is_clear = ~np.isin([contacts.a, contacts.b], [contacts.a[self.overlap], contacts.b[self.overlap]]).any(axis=0)
        parted = [
            f"the data does not separate {self._named(own)}, yet the picture does. If it was made with the labels, it "
            "is no evidence that they differ."
            for own, _ in self.contacts.chains(is_parted)[:1]
        ]
        return [sentence(note) for note in (*parted, *self._continuous(~is_parted & is_clear), *self._covering())]

    def _named(self, classes: list[int]) -> str:
        return in_a_list([self.evidence.names.classes[each] for each in classes])

    def _continuous(self, is_open: Array) -> list[str]:
        contacts, graph, members = self.contacts, self.evidence.scene.graph, members_of(self.contacts.groups)
        sizes = sizes_of(contacts.groups)
        main = np.array([main_value(self.evidence.regions[own]) for own in members])
        is_open = is_open & (contacts.links_in_data > 0) & (main[contacts.a] == main[contacts.b])
        places = np.flatnonzero(is_open & (np.minimum(sizes[contacts.a], sizes[contacts.b]) >= NEIGHBORS))
        places = places[np.argsort(-contacts.in_data[places], kind="stable")][:_MOST_PAIRS]

        def has_no_thinning(place: int) -> bool:
            """Few points would pass for continuous with a thinning, which is too little to say it unasked."""
            border = border_between(graph, members[contacts.a[place]], members[contacts.b[place]])
            return border.verdict == "continuous" and border.figures["thinning"].value >= THIN

        is_continuous = np.zeros(len(is_open), bool)
        is_continuous[places] = list(self.evidence.spread(has_no_thinning, places))
        if not (chains := sorted((sorted(own) for own, _ in contacts.chains(is_continuous)), key=len, reverse=True)):
            return []
        others = "".join(f" So are {self._named(own)}." for own in chains[1:_MOST_LISTED])
        return [
            f"{self._named(chains[0])} are one continuous group in the data, with no thinning between them.{others}"
        ]

    def _covering(self) -> list[str]:
        evidence, found = self.evidence, []
        for name, members in zip(evidence.names.classes, members_of(self.contacts.groups), strict=False):
            sizes = sizes_of(evidence.regions[members])
            main = [
                each
                for each in np.argsort(-sizes, kind="stable")[:2]
                if sizes[each] >= max(NEIGHBORS, _LEAST_SHARE_OF_A_CLASS * len(members))
            ]
            if len(main) == 2:
                sides = [members[evidence.regions[members] == each] for each in main]
                if border_between(evidence.scene.graph, *sides).is_real:
                    found.append((name, [f"{evidence.scene.graph.copies[own].sum():,}" for own in sides]))
        if len(found) == 1:
            return [f"{in_words(found[0][0])} covers two groups that the data parts, of {listed(found[0][1])} points."]
        return (
            [f"{in_a_list([name for name, _ in found])} each cover groups that are apart in the data."] if found else []
        )
