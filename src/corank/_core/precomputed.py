"""Distances that the caller has computed. They are checked and read a few rows at a time."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from corank._core.arrays import check_point_count, row_chunks
from corank._core.containers import as_numbers, is_from, is_sparse, unwrapped
from corank._core.errors import InputError, first_few
from corank._core.types import Array

_RELATIVE_NOISE = 1e-5
_LARGEST_NOISE = 1e-3
_ZEROS_OF_A_GRAPH = 0.25
_ROWS_TO_TEST_FOR_A_GRAPH = 32
_NEEDS_ALL_PAIRS = "Ranks need the distance between every two points: pass the coordinates, or the full matrix."


class DistanceMatrix:
    """A square or condensed matrix, of which `chosen` picks and orders the points."""

    def __init__(self, matrix: Array, chosen: Array | None = None) -> None:
        self.matrix, self.chosen = matrix, chosen
        self._stored = len(matrix) if matrix.ndim == 2 else (1 + math.isqrt(1 + 8 * len(matrix))) // 2
        self.n = self._stored if chosen is None else len(chosen)

    def take(self, rows: Array) -> "DistanceMatrix":
        return DistanceMatrix(self.matrix, rows if self.chosen is None else self.chosen[rows])

    def read(self, points: Array, out: Array | None = None) -> Array:
        rows = np.empty((len(points), self.n)) if out is None else out
        for row, point in zip(rows, points, strict=True):
            if self.chosen is None:
                row[:] = self._stored_row(int(point))
            else:
                row[:] = self._stored_row(int(self.chosen[point]))[self.chosen]
        return rows

    def between(self, points: Array, others: Array) -> Array:
        """Some columns of some rows. A point's distance to itself may be anything."""
        rows, columns = (
            np.asarray(own if self.chosen is None else self.chosen[own], np.int64) for own in (points, others)
        )
        if self.matrix.ndim == 2:
            return self.matrix[np.ix_(rows, columns)]
        low, high = np.minimum.outer(rows, columns), np.maximum.outer(rows, columns)
        return self.matrix[low * (2 * self._stored - low - 1) // 2 + high - low - 1]

    def _stored_row(self, point: int) -> Array:
        if self.matrix.ndim == 2:
            return self.matrix[point]
        earlier = np.arange(point + 1)
        starts = earlier * (2 * self._stored - earlier - 1) // 2
        before = self.matrix[(starts + point - earlier - 1)[:-1]]
        return np.concatenate([before, [0], self.matrix[starts[-1] :][: self._stored - point - 1]])


class DistancesToReference(DistanceMatrix):
    """A row for each new point. Those follow the reference points, which are the `chosen` columns."""

    chosen: Array

    def __init__(self, matrix: Array, chosen: Array) -> None:
        self.matrix, self.chosen, self.n = matrix, chosen, len(chosen) + len(matrix)

    def read(self, points: Array, out: Array | None = None) -> Array:
        rows = np.empty((len(points), len(self.chosen) + 1)) if out is None else out
        rows[:, :-1], rows[:, -1] = self.matrix[points - len(self.chosen)][:, self.chosen], 0
        return rows

    def between(self, points: Array, others: Array) -> Array:
        return self.matrix[np.ix_(points - len(self.chosen), self.chosen.take(others, mode="clip"))]


def as_distances_to_reference(value: Any, argument: str) -> Array:
    """One row for each new point, and one column for each reference point."""
    matrix = np.atleast_2d(as_numbers(_dense(value, argument), argument))
    if matrix.ndim != 2 or not matrix.size:
        raise InputError(
            f"{argument} has shape {matrix.shape}. With a reference set, precomputed distances have a row for each "
            "new point and a column for each reference point."
        )
    chunks = list(row_chunks(*matrix.shape))
    largest = max(float(matrix[chunk].max(where=np.isfinite(matrix[chunk]), initial=0)) for chunk in chunks)
    _check_lowest(matrix.min(axis=1), min(_RELATIVE_NOISE * largest, _LARGEST_NOISE), argument)
    return matrix


def _dense(value: Any, argument: str) -> Any:
    value = unwrapped(value, argument)
    if is_sparse(value):
        raise InputError(f"{argument} is a sparse matrix, most likely a k-nearest-neighbor graph. {_NEEDS_ALL_PAIRS}")
    return value


def as_distances(value: Any, argument: str) -> DistanceMatrix:
    matrix = as_numbers(_with_columns_in_row_order(_dense(value, argument)), argument)
    distances = DistanceMatrix(matrix)
    if matrix.shape not in ((distances.n, distances.n), (distances.n * (distances.n - 1) // 2,)):
        raise InputError(
            f"{argument} has shape {matrix.shape}. Precomputed distances must be square, or condensed as "
            "from scipy.spatial.distance.pdist, with n (n - 1) / 2 values. For those from new points to a "
            "reference set, pass reference= as well."
        )
    check_point_count(distances.n, argument)
    survey = _Survey()
    for chunk in row_chunks(distances.n, distances.n):
        survey.add(distances, np.arange(chunk.start, chunk.stop))
    _judge(survey, distances, argument)
    return distances


def _with_columns_in_row_order(value: Any) -> Any:
    if is_from(value, "pandas", "DataFrame") and value.shape[0] == value.shape[1] and value.columns.is_unique:
        same_names = value.index.is_unique and value.index.isin(value.columns).all()
        if same_names and not value.columns.equals(value.index):
            return value[value.index]
    return value


@dataclass
class _Survey:
    """What lies off the diagonal, with one entry a row in each list."""

    lowest: list[Array] = field(default_factory=list)
    highest: list[Array] = field(default_factory=list)
    largest_finite: float = 0.0
    nonzero_below: int = 0
    nonzero_above: int = 0

    def add(self, distances: DistanceMatrix, points: Array) -> None:
        rows = distances.read(points)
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


def _check_lowest(lowest: Array, noise: float, argument: str) -> None:
    """Of each row."""
    if np.isnan(lowest).any():
        raise InputError(
            f"{argument} has NaN distances in rows {first_few(np.flatnonzero(np.isnan(lowest)))}. "
            "Use inf for pairs that are not connected, or remove those rows and columns."
        )
    if (lowest < -noise).any():
        raise InputError(
            f"{argument} has negative distances, down to {lowest.min():g}, in rows "
            f"{first_few(np.flatnonzero(lowest < -noise))}. Convert similarities to distances, and use inf "
            "for pairs that are not connected."
        )


def _judge(survey: _Survey, distances: DistanceMatrix, argument: str) -> None:
    lowest, highest = np.concatenate(survey.lowest), np.concatenate(survey.highest)
    noise = min(_RELATIVE_NOISE * survey.largest_finite, _LARGEST_NOISE)
    if distances.matrix.ndim == 2:
        diagonal = distances.matrix.diagonal()
        # An infinite diagonal is the usual way to keep a point from being its own neighbor.
        if np.isfinite(diagonal).all() and (diagonal >= highest - noise).all() and (diagonal > lowest + noise).any():
            raise InputError(
                f"The diagonal of {argument} is the largest value of every row, so it seems to hold "
                "similarities. Convert them to distances, as with 1 - similarity."
            )
    _check_lowest(lowest, noise, argument)
    if (survey.nonzero_below == 0) != (survey.nonzero_above == 0):
        raise InputError(
            f"The {'lower' if survey.nonzero_above else 'upper'} triangle of {argument} is all zeros, so only "
            "half of it seems to be filled in. Pass matrix + matrix.T."
        )
    zeros = 1 - (survey.nonzero_below + survey.nonzero_above) / (distances.n * (distances.n - 1))
    if zeros > _ZEROS_OF_A_GRAPH and not _zeros_are_duplicates(distances):
        raise InputError(
            f"{zeros:.0%} of the distances in {argument} are 0, between points that are not duplicates, so "
            f"it seems to be a k-nearest-neighbor graph made dense. {_NEEDS_ALL_PAIRS}"
        )


def _zeros_are_duplicates(distances: DistanceMatrix) -> bool:
    """Two points at distance 0 are at distance 0 from the same others. Two left out of a graph are not."""

    def at_zero(point: int) -> Array:
        zero = distances.read(np.array([point]))[0] == 0
        zero[point] = True
        return zero

    agreements = []
    for point in np.unique(np.linspace(0, distances.n - 1, _ROWS_TO_TEST_FOR_A_GRAPH).astype(int)):
        own = at_zero(point)
        partners = np.setdiff1d(np.flatnonzero(own), [point])
        if len(partners):
            agreements.append(np.array_equal(own, at_zero(partners[len(partners) // 2])))
    return 2 * sum(agreements) >= len(agreements)
