"""What groups are called, and how lists and figures read in a sentence."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from corank._core.types import Array
from corank._diagnosis.scene import NO_GROUP, commonest, members_of

_SHARE_TO_BE_NAMED = 0.15
_MOST_CLASSES_IN_A_NAME = 3
_MOST_LISTED = 5


@dataclass(frozen=True)
class Names:
    classes: Sequence[str]
    codes: Array
    islands: Sequence[str]
    island_of: Array

    @classmethod
    def of(cls, classes: Sequence[str], codes: Array, islands: Array) -> "Names":
        """An island is named after its main classes, and numbered if it has none or shares them."""
        plain = [" + ".join(_main_classes(classes, codes[members])) for members in members_of(islands)]
        counts = Counter(plain)
        names = [
            f"island {number}" if not name else name if counts[name] == 1 else f"{name} (island {number})"
            for number, name in enumerate(plain, 1)
        ]
        return cls(classes, codes, names, islands)

    def main_classes(self, points: Array) -> list[str]:
        return _main_classes(self.classes, self.codes[points])

    def of_points(self, points: Array) -> str:
        """Their one class, or else the island that has most of them."""
        island, classes = int(np.bincount(self.island_of[points]).argmax()), self.main_classes(points)
        is_whole_island = self.islands[island].startswith(f"{classes[0]} (island") if classes else True
        return classes[0] if len(classes) == 1 and not is_whole_island else self.islands[island]

    def of_each(self, neighbors: Array) -> Array:
        """For each row of points: their class, if most share one, or else their island."""
        islands, (classes, shares) = commonest(self.island_of[neighbors])[0], commonest(self.codes[neighbors])
        names = np.array([*self.classes, *self.islands], object)
        return names[np.where((shares >= 0.5) & (classes != NO_GROUP), classes, len(self.classes) + islands)]

    def in_a_list(self, names: Sequence[str]) -> str:
        if len(names) > 1 and all(self.in_words(name) != name for name in names):
            return f"classes {listed(names)}"
        if len(names) > 1 and all(re.fullmatch(r"island \d+", name) for name in names):
            return f"islands {listed([name.split()[1] for name in names])}"
        return listed([self.in_words(name) for name in names])

    def in_words(self, name: str) -> str:
        """A bare number would read as a count."""
        return f"class {name}" if name[:1].isdigit() or name[:1] == "-" else name


def _main_classes(classes: Sequence[str], codes: Array) -> list[str]:
    """The largest first. None, if a few do not make up most of the points."""
    found, counts = np.unique(codes[codes != NO_GROUP], return_counts=True)
    main = [place for place in np.argsort(-counts, kind="stable") if counts[place] >= _SHARE_TO_BE_NAMED * len(codes)]
    main = main[:_MOST_CLASSES_IN_A_NAME]
    return [classes[found[place]] for place in main] if counts[main].sum() >= 0.7 * len(codes) else []


def listed(names: Sequence[str]) -> str:
    """As in "a, b and c", or "a, b, c, d and others (9 in all)"."""
    if len(names) > _MOST_LISTED:
        return f"{', '.join(names[: _MOST_LISTED - 1])} and others ({len(names):,} in all)"
    return names[0] if len(names) == 1 else f"{', '.join(names[:-1])} and {names[-1]}"


def percent(share: float) -> str:
    return "under 1%" if 0 < share < 0.005 else f"{share:.0%}"


def sentence(text: str) -> str:
    """With a capital, unless it starts with the user's own name for something."""
    return (
        text[0].upper() + text[1:]
        if text.startswith(("island ", "islands ", "class ", "classes ", "part of ", "the "))
        else text
    )
