"""One space's points, sorted into k-means cells, for quick squared distances between pieces of them."""

import math
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from operator import getitem
from typing import Any, Self

import numpy as np

from corank._core.arrays import row_chunks
from corank._core.containers import is_sparse
from corank._core.inputs import Side
from corank._core.metrics import ANGULAR_METRICS
from corank._core.sphere import unit_vectors
from corank._core.types import Array
from corank._core.unit_rows import unit_entries, unit_rows
from corank._engines.partition import Partition, count_cells, fit_centers, to_centers
from corank._engines.scheduling.scheduler import Scheduler
from corank._engines.scheduling.workspace import Workspace
from corank._engines.spaces.bound import center_of
from corank._engines.spaces.rows import without_empty_columns

_COLUMNS_OF_A_SKETCH = 64


class DenseRows:
    """|x - y|^2 as the product of [-2x, 1, |x|^2] and [y, |y|^2, 1], of centered points in some unit."""

    def __init__(self, points: Array, metric: object, dtype: Any) -> None:
        def prepared(rows: Array) -> Array:
            return unit_rows(rows, centered=metric == "correlation") if metric in ANGULAR_METRICS else rows

        n, width = points.shape
        center = center_of(prepared(points[:: max(1, n // 1024)]), whole_numbers=False)
        largest = 1.0 if metric in ANGULAR_METRICS else max(float(points.max()), -float(points.min()))
        exponent = 20 - math.frexp(largest)[1]
        self._factors = np.ones((n, width + 2), dtype)
        for chunk in row_chunks(n, width):
            own = np.ldexp(prepared(points[chunk]), exponent, dtype=np.float64) - np.ldexp(center, exponent)
            self._factors[chunk, :width], self._factors[chunk, width] = own, np.einsum("ij,ij->i", own, own)

    @property
    def coordinates(self) -> Array:
        return self._factors[:, :-2]

    def reorder(self, order: Array) -> None:
        self._factors = self._factors[order]

    def ours(self, chosen: Array | slice) -> Array:
        factors = self._factors[chosen]
        return np.concatenate([-2 * factors[:, :-2], factors[:, :-3:-1]], axis=1)

    def theirs(self, chosen: Array | slice) -> Array:
        return self._factors[chosen].T

    def tile(self, ours: Array, theirs: Array, workspace: Workspace) -> Array:
        return np.matmul(ours, theirs, out=workspace.buffer("tile", (len(ours), theirs.shape[1]), ours.dtype.type))

    def pairs(self, ours: Array, chosen: Array) -> Array:
        """From each of our rows to a few points of its own."""
        return np.matmul(self._factors.take(chosen, axis=0), ours[:, :, None])[:, :, 0]

    def rounding(self, chosen: Array | slice, values: Array) -> Array:
        """About how far two ways to the same values may differ."""
        return 4 * np.finfo(values.dtype).eps * (2 * self._factors[chosen, -2, None] + values)


class SparseRows:
    """The same from sparse products. Cells are drawn in a few leading directions."""

    def __init__(self, points: Any, metric: object, seed: int) -> None:
        from sklearn.decomposition import TruncatedSVD

        matrix = without_empty_columns(points)
        values = unit_entries(matrix.data, matrix.indptr) if metric in ANGULAR_METRICS else matrix.data
        values = np.ldexp(values, -math.frexp(np.abs(values).max(initial=0))[1])
        self._matrix = matrix = type(matrix)((values, matrix.indices, matrix.indptr), shape=matrix.shape)
        self._squares = matrix.multiply(matrix).sum(axis=1)
        if min(matrix.shape) <= _COLUMNS_OF_A_SKETCH:
            self.coordinates = without_columns_of_zeros(matrix).toarray()
            return
        with np.errstate(invalid="ignore"):  # equal points have no variance to explain
            sketch = TruncatedSVD(_COLUMNS_OF_A_SKETCH, n_iter=2, random_state=seed)
            sketch.fit(matrix[:: max(1, matrix.shape[0] // 20_000)])
        self.coordinates = matrix @ sketch.components_.T

    def reorder(self, order: Array) -> None:
        self._matrix, self._squares, self.coordinates = (
            self._matrix[order],
            self._squares[order],
            self.coordinates[order],
        )

    def ours(self, chosen: Array | slice) -> Array:
        return np.arange(*chosen.indices(len(self._squares))) if isinstance(chosen, slice) else chosen

    def theirs(self, chosen: Array | slice) -> tuple[Any, Array]:
        return self._matrix[chosen].T.tocsr(), self._squares[chosen]

    def tile(self, ours: Array, theirs: tuple[Any, Array], workspace: Workspace) -> Array:
        return self._squares[ours, None] + theirs[1] - 2 * (self._matrix[ours] @ theirs[0]).toarray()

    def pairs(self, ours: Array, chosen: Array) -> Array:
        products = self._matrix[ours.repeat(chosen.shape[1])].multiply(self._matrix[chosen.ravel()]).sum(axis=1)
        return self._squares[ours, None] + self._squares[chosen] - 2 * products.reshape(chosen.shape)

    def rounding(self, chosen: Array | slice, values: Array) -> Array:
        return 8 * np.finfo(np.float64).eps * (2 * self._squares[chosen, None] + values)


def without_columns_of_zeros(matrix: Any) -> Any:
    return matrix[:, np.unique(np.append(matrix.indices, 0))]


@dataclass(frozen=True)
class Cells(Partition):
    """Cells with near numbers lie near each other."""

    rows: Any  # DenseRows or SparseRows, by place
    centers: Array

    @classmethod
    def of(cls, side: Side, dtype: Any, seed: int, scheduler: Scheduler) -> Self:
        from scipy.cluster.hierarchy import leaves_list, linkage

        seed %= 2**32
        if side.metric == "haversine":
            side = replace(side, points=unit_vectors(side.points), metric="euclidean")
        rows: Any = (
            SparseRows(side.points, side.metric, seed)
            if is_sparse(side.points)
            else DenseRows(side.points, side.metric, dtype)
        )
        n = side.points.shape[0]
        coordinates: Any = partial(getitem, rows.coordinates)
        centers = fit_centers(coordinates, n, count_cells(n, 1), seed, scheduler)
        if len(centers) > 2:
            with warnings.catch_warnings(action="ignore"):  # a few centers may look like a matrix of distances
                centers = centers[leaves_list(linkage(centers, "ward"))]
        partition, centers = Partition.around(centers, coordinates, n, scheduler)
        rows.reorder(partition.points)
        return cls(partition.points, partition.starts, rows, centers)

    def to_centers(self, places: Array) -> Array:
        return to_centers(self.rows.coordinates[places], self.centers)

    def pieces(self, cell: int, size: int) -> Iterator[slice]:
        """Of nearly equal lengths, up to the size."""
        start, stop = self.starts[cell : cell + 2].tolist()
        step = -((start - stop) // -((start - stop) // size))
        return (slice(first, min(first + step, stop)) for first in range(start, stop, step))
