"""Columns as users give them and as messages list them: by name, pattern, number or range."""

import re
from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from itertools import groupby

from corank._core.errors import InputError
from corank._io.files.names import families

# Each column's name, if it has one, by its number.
Names = Mapping[int, str | None]

_MOST_LISTED = 12


def select(wanted: Sequence[str], names: Names) -> dict[str, list[int]]:
    """The numbers of the columns that each item means. An argument that is no name may list several with commas."""
    items = [item for given in wanted for item in ([given] if given in names.values() else given.split(","))]
    return {item: _meant_by(item, names) for item in map(str.strip, items) if item}


def is_pattern(item: str) -> bool:
    return bool(re.search(r"[*?]", item))


def _meant_by(item: str, names: Names) -> list[int]:
    named = [number for number, name in names.items() if name == item] or [
        number for number, name in names.items() if name and name.casefold() == item.casefold()
    ]
    if item.isdecimal() and int(item) in names and int(item) > 0:
        if named and named != [int(item)]:
            raise InputError(
                f"{item} could mean column {item}, or column {named[0]}, which is named {item!r}. Give numbers as "
                f"a range, such as {item}-{item} or {named[0]}-{named[0]}."
            )
        return [int(item)]
    if named:
        return named
    if span := re.fullmatch(r"([1-9]\d*)-(\d*)", item):
        first, last = int(span[1]), int(span[2] or max(names, default=0))
        return [number for number in names if first <= number <= last] if last <= max(names, default=0) else []
    return [number for number, name in names.items() if name and fnmatchcase(name.casefold(), item.casefold())]


def as_ranges(numbers: Iterable[int]) -> str:
    """As in 2-2,5-9, which no header of numbers can make ambiguous."""
    runs = [list(run) for _, run in groupby(enumerate(sorted(numbers)), lambda pair: pair[1] - pair[0])]
    return ",".join(f"{run[0][1]}-{run[-1][1]}" for run in runs)


def listed(names: Names) -> str:
    """For a message. A long family stands as its first and last."""
    if not any(names.values()):
        return "column" + "s" * (len(names) > 1) + " " + re.sub(r"\b(\d+)-\1\b", r"\1", as_ranges(names))
    titles = dict(enumerate(repr(name) if name else f"column {number}" for number, name in names.items()))
    for first, *middle, last in families(list(names.values())):
        if len(middle) > 2 and all(place in titles for place in (first, *middle, last)):
            titles[first] += f" to {titles[last]}"
            for place in (*middle, last):
                del titles[place]
    shown = list(titles.values())
    if len(shown) > _MOST_LISTED:
        shown[_MOST_LISTED - 3 : -3] = ["..."]
    return ", ".join(shown)
