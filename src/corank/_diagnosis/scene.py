"""What a diagnosis looks at, and the counts of links between groups that its tests share."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import coo_array, csr_array, triu
from scipy.sparse.csgraph import connected_components

from corank._core.types import Array, Floats

NO_GROUP = -1


@dataclass(frozen=True)
class Scene:
    """Points are numbered by where they are drawn, so that neighbors lie together in memory."""

    points: Array  # each one's number among those that were ranked
    picture: Floats
    drawn: Array  # each point's nearest in the picture
    real: Array  # and in the data
    radii: Floats  # its mean distance to those in the data
    nearest: Floats  # and its distance to the first of them
    classes: Array  # or NO_GROUP
    lengths: Callable[[Array, Array], Floats]  # in the data, between two sets of points
    seed: int

    @property
    def n(self) -> int:
        return len(self.picture)

    @property
    def k(self) -> int:
        return int(self.real.shape[1])

    @property
    def smallest_group(self) -> int:
        return min(max(10, self.n // 500), self.n // 4)

    @cached_property
    def graph(self) -> Any:
        """Of the data: 1 where one point has the other as a neighbor, and 2 where both have."""
        ones, starts = np.ones(self.real.size, np.float32), np.arange(0, self.real.size + 1, self.k)
        chosen = csr_array((ones, self.real.flatten(), starts), (self.n, self.n))
        chosen.sort_indices()
        return chosen + chosen.T

    @cached_property
    def pairs(self) -> tuple[Array, Array, Array]:
        """Of the graph, each once: the lower point, the higher, and 1 or 2."""
        upper = triu(self.graph, 1)
        return upper.row, upper.col, upper.data

    @cached_property
    def drawn_lengths(self) -> Floats:
        return np.sqrt(sum((column[self.drawn] - column[:, None]) ** 2 for column in self.picture.T.copy()))


def links(neighbors: Array, groups: Array) -> Any:
    """A sparse table: how many neighbors of the points of each group are in each group."""
    groups = groups.astype(np.int32)
    count, found = int(groups.max()) + 1, groups[neighbors]
    is_inner = found == groups[:, None]
    rows, slots = np.nonzero(~is_inner & (found != NO_GROUP) & (groups != NO_GROUP)[:, None])
    inner = np.bincount(groups + 1, np.count_nonzero(is_inner, axis=1))[1:]
    ends = np.append(groups[rows], np.arange(count)), np.append(found[rows, slots], np.arange(count))
    return coo_array((np.append(np.ones(len(rows)), inner), ends), (count, count)).tocsr()


def entries(table: Any, rows: Array, columns: Array) -> Floats:
    return np.asarray(table[rows, columns]) if len(rows) else np.zeros(0)


def mixing(table: Any, sizes: Array, a: Array, b: Array) -> Floats:
    """For pairs of groups: the links between them, over the number if the two were shuffled. 0 is apart, 1 is one."""
    a_to_b, b_to_a, inner = entries(table, a, b), entries(table, b, a), table.diagonal()
    expected = ((inner[a] + a_to_b) * sizes[b] + (inner[b] + b_to_a) * sizes[a]) / (sizes[a] + sizes[b] - 1)
    return np.minimum(1, (a_to_b + b_to_a) / np.maximum(expected, 1))


def sizes_of(groups: Array) -> Array:
    return np.bincount(groups + 1)[1:]


def members_of(groups: Array) -> list[Array]:
    return np.split(np.argsort(groups, kind="stable"), np.bincount(groups + 1).cumsum())[1:-1]


def commonest(rows: Array) -> tuple[Array, Floats]:
    """The commonest value of each row, and its share of the row."""
    values, shares = rows[:, 0].copy(), np.ones(len(rows))
    mixed = np.flatnonzero((rows != rows[:, :1]).any(axis=1))
    ordered, places = np.sort(rows[mixed], axis=1), np.arange(rows.shape[1], dtype=np.int16)
    is_first = np.diff(ordered, axis=1, prepend=ordered[:, :1] - 1) != 0
    run_lengths = places + 1 - np.maximum.accumulate(is_first * places, axis=1)
    best = run_lengths.argmax(axis=1)[:, None]
    values[mixed], counts = (np.take_along_axis(each, best, 1)[:, 0] for each in (ordered, run_lengths))
    shares[mixed] = counts / rows.shape[1]
    return values, shares


def joined(count: int, a: Any, b: Any) -> Array:
    """A number for each of `count` things, the same for those that a chain of pairs joins."""
    pairs = np.asarray(a, np.int64), np.asarray(b, np.int64)
    return connected_components(coo_array((np.ones(len(a)), pairs), (count, count)), directed=False)[1]


def largest_first(groups: Array) -> Array:
    """Numbered anew, from 0 and without gaps."""
    return np.argsort(np.argsort(-np.bincount(groups), kind="stable")).astype(np.int32)[groups]
