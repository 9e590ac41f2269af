"""Whether two results are of the same data. Neither holds the data, but both hold its nearest neighbors."""

from typing import NamedTuple, Self

import numpy as np

from corank._core.errors import InputError
from corank._core.types import Array, Floats
from corank._results.analysis import Analysis

# Rounding, as in a CSV, reorders a few near-ties, and an approximate search misses a few neighbors.
_AGREEMENT, _AGREEMENT_OF_ESTIMATES = 0.999, 0.9
_ROUNDING = 1e-4  # of a distance
_MOST_POINTS_COMPARED = 20_000


class Agreement(NamedTuple):
    """Shares of the neighbors in the data, as far as both results ranked those."""

    same: float
    same_or_tied: float  # Which of several equally near points is listed depends on the order of ties.
    needed: float

    @classmethod
    def of(cls, saved: Analysis, analysis: Analysis, name: str) -> Self:
        rows = np.intersect1d(saved.queries, analysis.queries)
        if len(rows) * 10 < min(len(saved.queries), len(analysis.queries)):
            raise InputError(f"{name} was scored on other rows. Pass the same n_queries= and seed= as for that.")
        rows = rows[:: -(-len(rows) // _MOST_POINTS_COMPARED)]
        ranked = np.intersect1d(saved._readout.neighbor_rows, analysis._readout.neighbor_rows)
        lists = [_neighbors_in_data(result, rows) for result in (saved, analysis)]
        is_ranked = [np.isin(neighbors, ranked) for neighbors in lists]
        depth = np.minimum(*(known.sum(axis=1, keepdims=True) for known in is_ranked))
        # Each row's nearest among the points that both ranked, as numbers that tell the rows apart.
        stride = ranked.max(initial=0) + 1
        first, second = (
            (neighbors + np.arange(len(neighbors))[:, None] * stride)[known & (known.cumsum(axis=1) <= depth)]
            for neighbors, known in zip(lists, is_ranked, strict=True)
        )
        is_same = np.isin(first, second)
        is_as_far = _are_as_far(saved, analysis, rows, np.count_nonzero(~np.hstack(is_ranked), axis=1) == 0)
        same, same_or_tied = (
            np.count_nonzero(each) / max(1, len(first)) for each in (is_same, is_same | is_as_far[first // stride])
        )
        needed = _AGREEMENT_OF_ESTIMATES if saved.approximate or analysis.approximate else _AGREEMENT
        return cls(float(same), float(same_or_tied), needed)

    @property
    def has_same_neighbors(self) -> bool:
        return self.same >= self.needed

    def check(self, name: str, *, is_strict: bool = False) -> None:
        if (self.same if is_strict else self.same_or_tied) < self.needed:
            raise InputError(
                f"{name} is of other data, or of its rows in another order: only {self.same:.1%} of the neighbors in "
                "the data are the same. Save a new result to compare with."
            )


def _are_as_far(saved: Analysis, analysis: Analysis, rows: Array, has_all_neighbors: Array) -> Array:
    """Whether each row is as far from its neighbors in both, but for one factor. No order of ties changes that."""
    then, now = saved._readout.nearest_distances, analysis._readout.nearest_distances
    if analysis.options["metric"] == "dot" or then is None or now is None:
        return np.zeros(len(rows), bool)
    nearest = _are_in_step(_of_rows(saved, then, rows), _of_rows(analysis, now, rows))
    if not (sizes := {*saved.local_k} & {*analysis.local_k}):
        return nearest
    means = (_of_rows(result, result._readout.radii("data", max(sizes)), rows) for result in (saved, analysis))
    # A row that one of them dropped changes the mean distance of the points around it.
    return np.where(has_all_neighbors, _are_in_step(*means), nearest)


def _are_in_step(first: Floats, second: Floats) -> Array:
    has_ratio = (first > 0) & (second > 0) & np.isfinite(first) & np.isfinite(second)
    factor = np.median(second[has_ratio] / first[has_ratio]) if has_ratio.any() else 1.0
    return np.isclose(first * factor, second, rtol=_ROUNDING, atol=0)


def _of_rows(analysis: Analysis, by_query: Array, rows: Array) -> Array:
    return by_query[analysis.queries.searchsorted(rows)]


def _neighbors_in_data(analysis: Analysis, rows: Array) -> Array:
    readout = analysis._readout
    return readout.neighbor_rows[_of_rows(analysis, readout.neighbor_lists.in_data, rows)]
