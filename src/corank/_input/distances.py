"""Check that a precomputed matrix holds distances between all pairs, reading it block by block."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from corank._errors import InputError, first_few
from corank._input.arrays import check_point_count, row_chunks
from corank._input.containers import as_numbers, is_from, is_sparse, unwrapped
from corank._scheduling.workspace import Workspace
from corank._spaces.precomputed import PrecomputedSpace
from corank._types import Array

_RELATIVE_NOISE = 1e-5
_LARGEST_NOISE = 1e-3
_ZEROS_OF_A_GRAPH = 0.25
_ROWS_TO_TEST_FOR_A_GRAPH = 32
_NEEDS_ALL_PAIRS = "Ranks need the distance between every two points: pass the coordinates, or the full matrix."


def as_distances(value: Any, argument: str) -> PrecomputedSpace:
    value = unwrapped(value, argument)
    if is_sparse(value):
        raise InputError(f"{argument} is a sparse matrix, most likely a k-nearest-neighbor graph. {_NEEDS_ALL_PAIRS}")
    matrix = as_numbers(_with_columns_in_row_order(value), argument)
    space = PrecomputedSpace(matrix)
    if matrix.shape not in ((space.n, space.n), (space.n * (space.n - 1) // 2,)):
        raise InputError(
            f"{argument} has shape {matrix.shape}. Precomputed distances must be square, or condensed as "
            "from scipy.spatial.distance.pdist, with n (n - 1) / 2 values."
        )
    check_point_count(space.n, argument)
    survey = _Survey()
    for chunk in row_chunks(space.n, space.n):
        survey.add(space, np.arange(chunk.start, chunk.stop))
    _judge(survey, space, argument)
    return space


def _with_columns_in_row_order(value: Any) -> Any:
    if is_from(value, "pandas", "DataFrame") and value.shape[0] == value.shape[1] and value.columns.is_unique:
        same_names = value.index.is_unique and value.index.isin(value.columns).all()
        if same_names and not value.columns.equals(value.index):
            return value[value.index]
    return value


def _read(space: PrecomputedSpace, points: Array) -> Array:
    rows = np.empty((len(points), space.n))
    space.fill(points, rows, Workspace())
    return rows


@dataclass
class _Survey:
    """What lies off the diagonal, with one entry a row in each list."""

    lowest: list[Array] = field(default_factory=list)
    highest: list[Array] = field(default_factory=list)
    largest_finite: float = 0.0
    nonzero_below: int = 0
    nonzero_above: int = 0

    def add(self, space: PrecomputedSpace, points: Array) -> None:
        rows = _read(space, points)
        diagonal = np.arange(len(points)), points
        rows[diagonal] = rows[np.arange(len(points)), points - 1]  # a value that the row has anyway
        self.lowest.append(rows.min(axis=1))
        self.highest.append(rows.max(axis=1))
        largest = self.highest[-1].max()
        if not np.isfinite(largest):
            largest = rows.max(where=np.isfinite(rows), initial=0)
        self.largest_finite = max(self.largest_finite, float(largest))
        for point, nonzero in zip(points, rows != 0, strict=True):
            self.nonzero_below += int(np.count_nonzero(nonzero[:point]))
            self.nonzero_above += int(np.count_nonzero(nonzero[point + 1 :]))


def _judge(survey: _Survey, space: PrecomputedSpace, argument: str) -> None:
    lowest, highest = np.concatenate(survey.lowest), np.concatenate(survey.highest)
    noise = min(_RELATIVE_NOISE * survey.largest_finite, _LARGEST_NOISE)
    if np.isnan(lowest).any():
        raise InputError(
            f"{argument} has NaN distances in rows {first_few(np.flatnonzero(np.isnan(lowest)))}. "
            "Use inf for pairs that are not connected, or remove those rows and columns."
        )
    if space.matrix.ndim == 2:
        diagonal = space.matrix.diagonal()
        # An infinite diagonal is the usual way to keep a point from being its own neighbor.
        if np.isfinite(diagonal).all() and (diagonal >= highest - noise).all() and (diagonal > lowest + noise).any():
            raise InputError(
                f"The diagonal of {argument} is the largest value of every row, so it seems to hold "
                "similarities. Convert them to distances, as with 1 - similarity."
            )
    if (lowest < -noise).any():
        raise InputError(
            f"{argument} has negative distances, down to {lowest.min():g}, in rows "
            f"{first_few(np.flatnonzero(lowest < -noise))}. Convert similarities to distances, and use inf "
            "for pairs that are not connected."
        )
    if (survey.nonzero_below == 0) != (survey.nonzero_above == 0):
        raise InputError(
            f"The {'lower' if survey.nonzero_above else 'upper'} triangle of {argument} is all zeros, so only "
            "half of it seems to be filled in. Pass matrix + matrix.T."
        )
    zeros = 1 - (survey.nonzero_below + survey.nonzero_above) / (space.n * (space.n - 1))
    if zeros > _ZEROS_OF_A_GRAPH and not _zeros_are_duplicates(space):
        raise InputError(
            f"{zeros:.0%} of the distances in {argument} are 0, between points that are not duplicates, so "
            f"it seems to be a k-nearest-neighbor graph made dense. {_NEEDS_ALL_PAIRS}"
        )


def _zeros_are_duplicates(space: PrecomputedSpace) -> bool:
    """Two points at distance 0 are at distance 0 from the same others. Two left out of a graph are not."""

    def at_zero(point: int) -> Array:
        zero = _read(space, np.array([point]))[0] == 0
        zero[point] = True
        return zero

    agreements = []
    for point in np.unique(np.linspace(0, space.n - 1, _ROWS_TO_TEST_FOR_A_GRAPH).astype(int)):
        own = at_zero(point)
        partners = np.setdiff1d(np.flatnonzero(own), [point])
        if len(partners):
            agreements.append(np.array_equal(own, at_zero(partners[len(partners) // 2])))
    return 2 * sum(agreements) >= len(agreements)
