"""The three inner loops of the estimates, in NumPy. The compiled engine has a kernel for each, with equal results."""

import numpy as np

from corank._core.types import Array


def keep_nearest(tile: Array, rows: Array, points: Array, best_values: Array, best_points: Array) -> None:
    """Merge a tile's values into some rows' sorted lists of the nearest, with ties by the points' numbers."""
    width = best_values.shape[1]
    limits = best_values[rows, -1:]
    if tile.shape[1] > width and np.isinf(limits).any():
        limits = np.minimum(limits, np.partition(tile, width - 1, axis=1)[:, width - 1 : width])
    owners, columns = np.nonzero(tile <= limits)
    changed = rows[np.unique(owners)]
    values, found = (
        np.append(best_values[changed], tile[owners, columns]),
        np.append(best_points[changed], points[columns]),
    )
    owners = np.append(changed.repeat(width), rows[owners])
    order = np.lexsort((found, values, owners))
    kept = order[owners[order].searchsorted(changed)[:, None] + np.arange(width)]
    best_values[changed], best_points[changed] = values[kept], found[kept]


def weigh_nearer(tile: Array, weights: Array, limits: Array, splits: Array, out: Array) -> None:
    """For each row and slot, add the weights of the values up to one limit before the split, and another after.

    A slot whose split is negative is skipped.
    """
    columns = np.arange(tile.shape[1])
    for slot in range(splits.shape[1]):
        rows = np.flatnonzero(splits[:, slot] >= 0)
        own = np.where(columns < splits[rows, slot, None], limits[0, rows, slot, None], limits[1, rows, slot, None])
        out[rows, slot] += np.where(tile[rows] <= own, weights, 0).sum(axis=1)


def places_in_lists(lists: Array, wanted: Array, out: Array) -> None:
    """Where each wanted point stands in its row's list, from 1; or 0."""
    offsets = np.arange(len(lists))[:, None] << 32
    listed, sought = (lists + offsets).ravel(), wanted + offsets
    order = listed.argsort()
    found = order.take(listed[order].searchsorted(sought), mode="clip")
    out[:] = np.where(listed[found] == sought, found % lists.shape[1] + 1, 0)
