"""Arithmetic on groups of points. A grouping is an array with each point's group, from 0, or NO_GROUP."""

from typing import Any

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from corank._core.types import Array, Floats

NO_GROUP = -1


def sizes_of(groups: Array) -> Array:
    return np.bincount(groups + 1)[1:]


def members_of(groups: Array) -> list[Array]:
    return np.split(np.argsort(groups, kind="stable"), np.bincount(groups + 1).cumsum())[1:-1]


def largest_first(groups: Array, weights: Array | None = None) -> Array:
    """Number the groups anew, from 0 and without gaps. Of two alike, the one with the earlier point comes first."""
    sizes = np.bincount(groups + 1, weights)[1:]
    first_points = np.full(len(sizes) + 1, len(groups))
    np.minimum.at(first_points, groups, np.arange(len(groups)))
    return np.append(np.argsort(np.lexsort((first_points[:-1], -sizes))), NO_GROUP).astype(np.int32)[groups]


def joined(count: int, a: Any, b: Any) -> Array:
    """Give each of `count` things a number, the same for those that a chain of pairs joins."""
    pairs = np.asarray(a, np.int32), np.asarray(b, np.int32)
    return connected_components(coo_array((np.ones(len(a), bool), pairs), (count, count)), directed=False)[1]


def evenly(points: Array, most: int) -> Array:
    """Take a sample that needs no seed. Points are numbered by where they lie, so it covers them all."""
    return points if len(points) <= most else points[(2 * np.arange(most) + 1) * len(points) // (2 * most)]


def commonest(rows: Array) -> tuple[Array, Floats]:
    """Find the commonest value of each row, and its share of the row."""
    values, shares = rows[:, 0].copy(), np.ones(len(rows))
    mixed = np.flatnonzero((rows != rows[:, :1]).any(axis=1))
    ordered, places = np.sort(rows[mixed], axis=1), np.arange(rows.shape[1], dtype=np.int16)
    is_first = np.diff(ordered, axis=1, prepend=ordered[:, :1] - 1) != 0
    run_lengths = places + 1 - np.maximum.accumulate(is_first * places, axis=1)
    best = run_lengths.argmax(axis=1)[:, None]
    values[mixed], counts = (np.take_along_axis(each, best, 1)[:, 0] for each in (ordered, run_lengths))
    shares[mixed] = counts / rows.shape[1]
    return values, shares


def main_value(values: Array) -> int:
    """Find the commonest group among these, or NO_GROUP if none has one."""
    sizes = sizes_of(values)
    return int(sizes.argmax()) if sizes.any() else NO_GROUP


def mutual_neighbors(neighbors: Array, points: Array, slots: Array) -> Array:
    """Tell for some entries of the neighbor lists whether the neighbor lists the point too."""
    return (neighbors[neighbors[points, slots]] == points[:, None]).any(axis=1)


def links(neighbors: Array, groups: Array, *, only_mutual: bool = False) -> Any:
    """Count, in a sparse table, how many neighbors of the points of each group are in each other group."""
    groups = groups.astype(np.int32, copy=False)
    count, found = int(groups.max()) + 1, groups[neighbors]
    rows, slots = np.nonzero((found != groups[:, None]) & (found != NO_GROUP) & (groups != NO_GROUP)[:, None])
    if only_mutual:
        is_mutual = mutual_neighbors(neighbors, rows, slots)
        rows, slots = rows[is_mutual], slots[is_mutual]
    return coo_array((np.ones(len(rows)), (groups[rows], found[rows, slots])), (count, count)).tocsr()


def entries(table: Any, rows: Array, columns: Array) -> Floats:
    return np.asarray(table[rows, columns]) if len(rows) else np.zeros(0)
