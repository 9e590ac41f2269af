"""Whether the gaps of one picture are also drawn in another picture of the same points."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from corank._core.types import Array, Floats
from corank._results.diagnosis import Diagnosis

if TYPE_CHECKING:
    import pandas as pd

_MOST = 0.5
_COLUMNS = ["first", "second", "points", "verdict", "apart_in", "joined_in"]


def is_mostly_shared(one: Array, other: Array) -> bool:
    """Whether two sets of rows have half of each in common."""
    return len(np.intersect1d(one, other, assume_unique=True)) >= _MOST * max(len(one), len(other))


def _shares(groups: Array, picture: Diagnosis) -> Floats:
    """For each group, the share of its points in each island of the picture."""
    islands, names = picture._groupings()["island"]
    counts = np.zeros((groups.max() + 1, len(names)))
    is_placed = (groups >= 0) & (islands >= 0)
    np.add.at(counts, (groups[is_placed], islands[is_placed]), 1)
    return counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)


def _are_joined(one: Floats, others: Floats) -> Any:
    return np.minimum(one, others).sum(axis=-1) > _MOST


def real_gaps_in(new: Diagnosis, old: Diagnosis) -> tuple[int, int]:
    """How many of the old picture's real gaps are narrowed in the new one, and how many are lost.

    A gap is narrowed if its two sides now mostly share an island. It is lost if they are also drawn with clearly more
    neighbors across it than the data has.
    """
    from scipy.sparse.csgraph import connected_components

    (islands, names), gaps = old._groupings()["island"], old.gaps()
    linked = np.zeros((len(names),) * 2, bool)
    for gap in gaps[gaps["verdict"] != "separate"].itertuples():
        linked[names.index(gap.first), names.index(gap.second)] = True
    count, of_island = connected_components(linked, directed=False)
    groups = of_island[islands]

    def links(neighbors: Array) -> Array:
        pairs = groups[:, None] * count + groups[neighbors[:, : new.k]]
        one_way = np.bincount(pairs.ravel(), minlength=count**2).reshape(count, count)
        return one_way + one_way.T

    shares, lists = _shares(groups, new), new.analysis._readout.neighbor_lists
    are_joined = np.triu([_are_joined(share, shares) for share in shares], 1)
    # One stray point has k links, and about as many lead to it.
    are_mixed = links(lists.in_embedding) > 2 * (links(lists.in_data) + new.k)
    return int(np.sum(are_joined & ~are_mixed)), int(np.sum(are_joined & are_mixed))


def disagreements(pictures: Mapping[str, Diagnosis]) -> pd.DataFrame:
    """A row for each gap that some of the pictures draw and others do not, false ones and large ones first."""
    import pandas as pd

    rows: list[tuple[Any, ...]] = []
    seen: list[list[Array]] = []
    for picture in pictures.values():
        (islands, names), gaps, earlier = picture._groupings()["island"], picture.gaps(), list(seen)
        shares = {name: _shares(islands, other) for name, other in pictures.items()}
        for gap in gaps[gaps["is_adjacent"] | (gaps["verdict"] != "separate")].itertuples():
            first, second = names.index(gap.first), names.index(gap.second)
            joined = tuple(name for name, each in shares.items() if _are_joined(each[first], each[second]))
            sides = [np.flatnonzero(islands == each) for each in (first, second)]
            if joined and not any(
                all(map(is_mostly_shared, other, turned)) for other in earlier for turned in (sides, sides[::-1])
            ):
                seen.append(sides)
                apart = tuple(name for name in pictures if name not in joined)
                rows.append((gap.first, gap.second, min(map(len, sides)), gap.verdict, apart, joined))
    return pd.DataFrame(sorted(rows, key=lambda row: (row[3] != "continuous", -row[2])), columns=_COLUMNS)
