"""The metadata that goes with a gap."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from corank._core.types import Array
from corank._explaining.chance import is_beyond_luck, parts_of_strength, strength_by_chance
from corank._explaining.columns import Column
from corank._explaining.sources import Sources

# Two batches reach this when about 85% of each side is of its own.
_STRENGTH_TO_FOLLOW = 0.5
# Two ranges find a shift at the least cost in chance, and eight find a group that lies between others.
_RANGES = 2, 8


@dataclass(frozen=True)
class Cause:
    """A column that a gap follows, with the values on each side in words."""

    column: str
    strength: float
    a: str
    b: str

    @property
    def text(self) -> str:
        return f"follows {self.column}: {self.a} against {self.b}"


class _Link(NamedTuple):
    """A column's best reading for two groups: as categories, or cut into ranges."""

    column: Column
    strength: float
    in_a: Array
    in_b: Array
    is_cut: bool

    def follows(self, tries: int) -> bool:
        is_strong = self.strength >= _STRENGTH_TO_FOLLOW and not self.column.note
        return is_strong and is_beyond_luck(self.in_a, self.in_b, tries)

    def values(self, points: Array) -> str:
        counts = self.column.counts(points)
        return self.column.middle_half(counts) if self.is_cut else self.column.main_values(counts)


def causes(sources: Sources, pairs: Sequence[tuple[Array, Array]]) -> list[Cause | None]:
    """For each two groups, the column that their gap follows best, if there is one. It allows for their number."""
    columns = [column for column in sources.columns if not column.note]
    tries = len(pairs) * _tries(columns)
    found: list[Cause | None] = []
    for a, b in pairs:
        best = next((link for link in _links(columns, a, b) if link.follows(tries)), None)
        found.append(best and Cause(str(best.column.name), best.strength, best.values(a), best.values(b)))
    return found


def metadata_table(sources: Sources, a: Array, b: Array) -> pd.DataFrame:
    """A row for each column, strongest first. Those made from the data part any groups, and so come last."""
    links, tries = _links(sources.columns, a, b), _tries(sources.columns)
    rows: list[Any] = [
        (link.strength, link.values(a), link.values(b), link.follows(tries), link.column.note) for link in links
    ]
    names = pd.Index([link.column.name for link in links], object, name="column", tupleize_cols=False)
    return pd.DataFrame(rows, names, ["strength", "a", "b", "follows", "note"])


def _tries(columns: Sequence[Column]) -> int:
    return sum(1 + len(_RANGES) * column.is_ordered for column in columns if not column.note)


def _links(columns: Sequence[Column], a: Array, b: Array) -> list[_Link]:
    """Of two columns that are equally strong, the one with fewer values says more."""
    links = [_link(column, a, b) for column in columns]
    return sorted(links, key=lambda link: (link.column.note == "derived", -link.strength, len(link.column.values)))


def _link(column: Column, a: Array, b: Array) -> _Link:
    in_a, in_b = column.counts(a), column.counts(b)
    is_present = in_a + in_b > 0
    has_missing, in_a, in_b = int(is_present[0]), in_a[is_present], in_b[is_present]
    readings = [(in_a, in_b, False)]  # Numbers may be the codes of categories too.
    if column.is_ordered and len(in_a) - has_missing > _RANGES[0]:
        weights = (in_a / len(a) + in_b / len(b))[has_missing:]
        quantiles = (weights.cumsum() - weights / 2) / weights.sum()
        # The cuts lean on the sides, so a side of a few rows would get ranges of its own.
        for count in (each for each in _RANGES if min(len(a), len(b)) >= 2 * each):
            ranges = np.append(np.full(has_missing, count), (quantiles * count).astype(np.int64))
            readings.append((np.bincount(ranges, in_a).astype(int), np.bincount(ranges, in_b).astype(int), True))
    links = [_Link(column, _strength(*reading[:2]), *reading) for reading in readings]
    best = max(links, key=lambda link: link.strength)
    # Many numbers are described by their range, unless they clearly work as categories.
    is_measurement = column.is_ordered and len(in_a) > _RANGES[-1] and best.strength < _STRENGTH_TO_FOLLOW
    return best._replace(is_cut=best.is_cut or is_measurement)


def _strength(in_a: Array, in_b: Array) -> float:
    """A column whose values are all different tells the sides apart wholly, and by chance would do so too."""
    n_a, n_b = int(in_a.sum()), int(in_b.sum())
    beyond = parts_of_strength(in_a / n_a, in_b / n_b).sum() - strength_by_chance(in_a + in_b, n_a, n_b)
    return max(0.0, round(float(beyond), 6))
