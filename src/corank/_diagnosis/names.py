"""What groups are called, and how lists and figures read in a sentence."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from corank._core.types import Array
from corank._diagnosis.groups import NO_GROUP, commonest, main_value, members_of

_SHARE_TO_BE_NAMED, _SHARE_FOR_ONE_NAME = 0.15, 0.9
_MOST_CLASSES_IN_A_NAME, _LONGEST_NAME = 3, 40
_MOST_LISTED = 5
_NUMBER = r"-?\d+(?:\.\d+)?"


@dataclass(frozen=True)
class Names:
    classes: Sequence[str]
    codes: Array
    islands: Sequence[str]
    island_of: Array

    @classmethod
    def of(cls, classes: Sequence[str], codes: Array, islands: Array) -> "Names":
        """An island is named after its main classes, and numbered if it has none or shares them."""
        members = members_of(islands)
        plain = [_joined(_main_classes(classes, codes[own])) for own in members]
        counts = Counter(plain)
        # A class's name alone must mean nearly the same points, whether it is read as the island or as the class.
        is_whole = [
            name not in classes or _are_nearly_the_same(codes == classes.index(name), own)
            for name, own in zip(plain, members, strict=True)
        ]
        names = [
            f"island {number}"
            if not name
            else name
            if counts[name] == 1 and whole and not re.search(rf"island |^{_NUMBER} \+", name)
            else f"{name} (island {number})"
            for number, (name, whole) in enumerate(zip(plain, is_whole, strict=True), 1)
        ]
        return cls(classes, codes, names, islands)

    def main_classes(self, points: Array) -> list[str]:
        return _main_classes(self.classes, self.codes[points])

    def of_island(self, points: Array) -> str:
        """Name the island that has most of these points."""
        return self.islands[main_value(self.island_of[points])]

    def of_groups(self, groups: Sequence[Array]) -> list[str]:
        """Name sets of points that are no islands: by their classes where those tell them apart, or else by number."""
        plain = [_joined(self.main_classes(own)) for own in groups]
        counts = Counter(plain)
        return [
            name if name and counts[name] == 1 else f"{name} (group {number})" if name else f"group {number}"
            for number, name in enumerate(plain, 1)
        ]

    def of_each(self, neighbors: Array) -> Array:
        """Name each row of points by their class, if most share one, or else by their island."""
        islands, (classes, shares) = commonest(self.island_of[neighbors])[0], commonest(self.codes[neighbors])
        names = np.array([*self.classes, *self.islands], object)
        return names[np.where((shares >= 0.5) & (classes != NO_GROUP), classes, len(self.classes) + islands)]


def _are_nearly_the_same(is_in_class: Array, island: Array) -> bool:
    return bool(is_in_class[island].sum() >= _SHARE_FOR_ONE_NAME * max(len(island), is_in_class.sum()))


def in_a_list(names: Sequence[str]) -> str:
    if len(names) > 1 and all(re.fullmatch(_NUMBER, name) for name in names):
        return f"classes {listed(names)}"
    words = [in_words(name) for name in names]
    if len(names) > 1 and all(re.fullmatch(r"island \d+", name) for name in words):
        return f"islands {listed([name.split()[1] for name in words])}"
    return listed(words)


def in_words(name: str) -> str:
    """A bare number would read as a count, and numbers beside an island's own would confuse."""
    if numbered := re.fullmatch(rf"{_NUMBER}(?: \+ {_NUMBER})* \((\w+ \d+)\)", name):
        return numbered[1]
    return f"class{'es' * (' + ' in name)} {name}" if re.match(rf"{_NUMBER}( \+|$)", name) else name


def _main_classes(classes: Sequence[str], codes: Array) -> list[str]:
    """List the largest first, or none if a few do not make up most of the points."""
    found, counts = np.unique(codes[codes != NO_GROUP], return_counts=True)
    main = [place for place in np.argsort(-counts, kind="stable") if counts[place] >= _SHARE_TO_BE_NAMED * len(codes)]
    main = main[:_MOST_CLASSES_IN_A_NAME]
    return [classes[found[place]] for place in main] if counts[main].sum() >= 0.7 * len(codes) else []


def _joined(classes: Sequence[str]) -> str:
    whole = " + ".join(classes)
    return whole if len(whole) <= _LONGEST_NAME or len(classes) == 1 else f"{classes[0]} + {len(classes) - 1} more"


def listed(names: Sequence[str]) -> str:
    """As in "a, b and c", or "a, b, c, d and others (9 in all)"."""
    if len(names) > _MOST_LISTED:
        return f"{', '.join(names[: _MOST_LISTED - 1])} and others ({len(names):,} in all)"
    return names[0] if len(names) == 1 else f"{', '.join(names[:-1])} and {names[-1]}"


def percent(share: float) -> str:
    return "under 1%" if 0 < share < 0.005 else f"{share:.0%}"


def times(factor: float) -> str:
    return f"{factor:.1f} times" if factor < 10 else f"{factor:,.0f} times"


def sentence(text: str) -> str:
    """Give it a capital, unless it starts with the user's own name for something."""
    is_ours = text.startswith(("island ", "islands ", "class ", "classes ", "group ", "part of ", "the "))
    return text[0].upper() + text[1:] if is_ours else text
