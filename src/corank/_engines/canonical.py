"""Number the points in an order that follows from their values, and so is the same however the rows are shuffled.

The data decides. Its duplicates go by the embedding and then by label, and rows that are still alike can trade
places without changing any score.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from corank._core import shim
from corank._core.arrays import row_chunks
from corank._core.containers import is_sparse
from corank._core.inputs import Side
from corank._core.plan import Plan
from corank._core.precomputed import DistanceMatrix, DistancesToReference
from corank._core.types import Array, Floats
from corank._engines.hashing import mix

_COLUMNS_AT_FIRST = 32  # which tell most rows apart
_REFINEMENTS = 2


def canonical_numbers(sides: Sequence[Side], codes: Array | None, plan: Plan) -> Iterator[Array]:
    """For each embedding, or for the data if there is none: a different number for each point."""
    data, first = sides[0], plan.first_point
    n = first + plan.n_points
    # New points come last, so that they change no number of the reference set.
    by_data = _split((np.arange(n) >= (first or n)) * first, partial(_marks, data, _COLUMNS_AT_FIRST))
    by_data = _split(by_data, partial(_marks, data, None))
    of_new = _bits(_marks(data, None, np.arange(first, n))) if first else None
    for side in sides[1:] or [data]:
        places = by_data if side is data else _split(by_data, partial(_marks, side, None))
        matrices = [own.points for own in (data, side) if type(own.points) is DistanceMatrix]
        if matrices:
            places = _split(places, partial(_told_apart, matrices, places, codes))
        if codes is not None:
            places = _split(places, codes.__getitem__)
        numbers = _split(places, lambda rows: rows).astype(np.uint64)
        if of_new is not None:  # nor does a new point's number depend on the others, but for its duplicates
            numbers[first:] += mix(of_new + np.uint64(n - plan.n_points)) - by_data[first:].astype(np.uint64)
        yield numbers


def _split(places: Array, marks_of: Callable[[Array], Array]) -> Array:
    """Order the points that share a place by their marks. A place is the count of points that are surely earlier."""
    rows = np.flatnonzero(np.bincount(places)[places] > 1)
    if not len(rows):
        return places
    marks = marks_of(rows)
    order = np.lexsort((marks, places[rows]))
    rows, marks, steps = rows[order], marks[order], np.arange(len(rows))
    opens_place = np.append(True, np.diff(places[rows]) != 0)
    opens_mark = opens_place | np.append(True, marks[1:] != marks[:-1])
    places = places.copy()
    places[rows] += np.maximum.accumulate(steps * opens_mark) - np.maximum.accumulate(steps * opens_place)
    return places


def _marks(side: Side, columns: int | None, rows: Array) -> Array:
    """A number for each of some rows, from about so many of its columns. Equal rows get equal numbers."""
    points = side.points
    if isinstance(points, DistanceMatrix):
        return _sums_of_bits(points, rows) if columns or isinstance(points, DistancesToReference) else 0 * rows
    width = points.shape[1] * (8 if side.metric == "bits" else 1)
    step = max(1, width // (columns or width))
    with np.errstate(over="ignore", invalid="ignore"):
        if is_sparse(points):
            own = points[rows].tocoo()
            return np.bincount(own.row, own.data * _weights(own.col) * (own.col % step == 0), len(rows))
        xp, weights = shim.namespace(points), _weights(np.arange(0, width, step))
        parts = []
        for chunk in row_chunks(len(rows), len(weights), xp=xp):
            if side.metric == "bits":
                own = np.unpackbits(points[rows[chunk]], axis=1)[:, ::step]
            elif xp is np:
                own = points[rows[chunk], ::step]
            else:
                own = xp.take(points[:, ::step], shim.like(xp, points, rows[chunk]), axis=0)
            parts.append(shim.sum_in_order(xp, xp.astype(own, xp.float64, copy=False) * shim.like(xp, own, weights)))
        return shim.to_host(xp.concat(parts))


def _weights(columns: Array) -> Floats:
    """A direction to project on. The order along it survives a zoom or a shift, and zeros add nothing to a sum."""
    return 0.5 + (mix(columns.astype(np.uint64) + np.uint64(1)) >> 11) * 2.0**-53


def _bits(values: Any) -> Array:
    return values if values.dtype == np.uint64 else np.add(values, 0.0, dtype=np.float64).view(np.uint64)


def _sums_of_bits(matrix: DistanceMatrix, rows: Array) -> Array:
    """Whole numbers add up to the same in any order of the columns."""
    if isinstance(matrix, DistancesToReference):
        of_reference, of_new = np.zeros(len(matrix.chosen), np.uint64), []
        for chunk in row_chunks(*matrix.matrix.shape):
            own = mix(_bits(matrix.matrix[chunk][:, matrix.chosen]))
            of_reference += own.sum(axis=0)
            of_new.append(own.sum(axis=1))
        return np.concatenate([of_reference, *of_new])[rows]
    chunks = row_chunks(len(rows), matrix.n)
    return np.concatenate([_bits(matrix.read(rows[chunk])).sum(axis=1) for chunk in chunks])


def _told_apart(matrices: list[DistanceMatrix], places: Array, codes: Array | None, rows: Array) -> Array:
    """Marks for points that have only distances, and the same ones, as the mirrored points of a grid do.

    They are first told by whom they are near. Then one at a time is singled out, and the rest are told by their
    distances to it. Where that choice is open, the points are all but always symmetric, so either will do.
    """

    def distances_from(points: Array) -> Any:
        return sum(mix(_bits(own.read(points)) + np.uint64(number)) for number, own in enumerate(matrices, 1))

    colors = mix(places.astype(np.uint64))
    for _ in range(_REFINEMENTS):
        chunks = row_chunks(len(rows), len(places))
        colors[rows] += np.concatenate([mix(distances_from(rows[chunk]) + colors).sum(axis=1) for chunk in chunks])
    left = rows if codes is None else rows[np.argsort(codes[rows], kind="stable")]
    colors, turns = colors[left], np.empty(len(places), np.int64)
    for turn in range(len(rows)):
        turns[point := left[chosen := colors.argmin()]] = turn
        left, colors = np.delete(left, chosen), np.delete(colors, chosen)
        colors = mix(colors + distances_from(np.array([point]))[0, left])
    return turns[rows]
