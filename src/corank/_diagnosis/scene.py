"""A picture beside its data, point for point."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from corank._core.types import Array, Floats
from corank._diagnosis.graph import Data, Graph, Nearest, repeated_rows
from corank._diagnosis.groups import NO_GROUP
from corank._diagnosis.thresholds import VISIBLE_GAP

_CELLS_ACROSS = 64


@dataclass(frozen=True)
class Scene:
    """Points are numbered by where they are drawn, so that neighbors lie together in memory."""

    graph: Graph
    picture: Floats  # in units of its diagonal
    drawn: Array  # each point's nearest in the picture
    classes: Array
    batches: Array  # all 0 if none were given

    @classmethod
    def of(
        cls, data: Data, nearest: Nearest, picture: Floats, drawn: Array, classes: Array | None, batches: Array | None
    ) -> "Scene":
        """All arrays have a row for each ranked point."""
        picture = _in_diagonals(picture)
        cells = np.floor(np.clip(picture, -1, 1) * _CELLS_ACROSS) @ (4.0 * _CELLS_ACROSS) ** np.arange(picture.shape[1])
        order = np.lexsort((nearest.radii, *picture.T, cells))
        same = _drawn_together(picture, repeated_rows(data, nearest, order), order)
        graph = Graph.of(data, nearest, order, same)
        picture, rows = picture[graph.rows], graph.rows
        if graph.n == len(order):
            drawn = graph.point_of[drawn[rows]]
        else:
            found = KDTree(picture).query(picture, graph.k + 1)[1].astype(np.int32)
            others_first = np.argsort(found == np.arange(graph.n)[:, None], axis=1, kind="stable")
            drawn = np.take_along_axis(found, others_first[:, :-1], axis=1)
        classes = np.full(graph.n, NO_GROUP, np.int32) if classes is None else _shared(graph, classes)
        batches = np.zeros(graph.n, np.int32) if batches is None else _shared(graph, batches)
        return cls(graph, picture, drawn, classes, batches)

    @property
    def n(self) -> int:
        return self.graph.n

    @property
    def real(self) -> Array:
        """Each point's nearest in the data."""
        return self.graph.neighbors

    @cached_property
    def drawn_lengths(self) -> Floats:
        return np.sqrt(sum(np.square(column[self.drawn] - column[:, None]) for column in self.picture.T.copy()))


def _in_diagonals(picture: Floats) -> Floats:
    """A few points far outside do not set the scale, as a reader zooms in on the rest."""
    picture = picture / np.abs(picture).max()  # so that no square overflows
    picture = picture - np.median(picture, axis=0)
    extent = np.ptp(np.quantile(picture, [0.01, 0.99], axis=0), axis=0)
    return np.clip(picture / (np.linalg.norm(extent) or np.linalg.norm(np.ptp(picture, axis=0)) or 1), -1e12, 1e12)


def _drawn_together(picture: Floats, same: Array, order: Array) -> Array:
    """Copies of a row are one point only where they are drawn in one place."""
    if same.max() + 1 == len(same):
        return same
    first = np.empty(same.max() + 1, np.int64)
    first[same[order[::-1]]] = order[::-1]
    cells = np.rint((picture - picture[first[same]]) / (4 * VISIBLE_GAP))
    return np.unique(np.column_stack([same, cells]), axis=0, return_inverse=True)[1].ravel()


def _shared(graph: Graph, codes: Array) -> Array:
    """Give each point the code that all its copies have, or else none."""
    shared = codes[graph.rows].astype(np.int32)
    shared[graph.point_of[codes != shared[graph.point_of]]] = NO_GROUP
    return shared
