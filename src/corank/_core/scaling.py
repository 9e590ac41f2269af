"""`scale="standard"`: columns of unit variance."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from corank._core import shim
from corank._core.arrays import row_chunks, unusable_rows
from corank._core.containers import is_sparse
from corank._core.metrics import BOOLEAN_METRICS
from corank._core.types import Floats

# Their values are distances, bits, angles or memberships, which a column's variance says nothing about.
METRICS_WITHOUT_SCALE = ("precomputed", "bits", "haversine", "jensenshannon", *BOOLEAN_METRICS)


@dataclass(frozen=True)
class Scales:
    """Each column's mean and standard deviation, as scikit-learn's StandardScaler has them.

    Sums are taken in sorted order, so that the order of the rows cannot change a bit, and of values that were divided
    by the largest, so that no square overflows. A constant column is divided by 1.
    """

    centers: Floats
    spreads: Floats

    @classmethod
    def of(cls, points: Any) -> Self:
        """Of the rows that have all their values."""
        points = points if is_sparse(points) else shim.to_host(points)
        [is_holed] = unusable_rows(points, None).values()
        points = points[np.flatnonzero(~is_holed)] if 0 < is_holed.sum() < len(is_holed) else points
        with np.errstate(invalid="ignore"):  # without a whole row, the call is refused later
            centers, spreads = _of_sparse(points) if is_sparse(points) else _of_dense(points)
        return cls(centers, np.where(spreads > 0, spreads, 1))

    def applied(self, points: Any) -> Any:
        """Sparse points are never centered, since that would fill them."""
        if is_sparse(points):
            points = points.copy()
            points.data /= self.spreads[points.indices]
            return points
        scaled = shim.to_host(points) - self.centers
        scaled /= self.spreads
        return scaled

    def undone(self, points: Floats) -> Floats:
        return points * self.spreads + self.centers


def _of_dense(points: Any) -> tuple[Floats, Floats]:
    centers, spreads = np.empty((2, points.shape[1]))
    for some in row_chunks(points.shape[1], len(points)):
        columns = np.array(points[:, some].T, np.float64, order="C")
        columns.sort()
        # From the middle value, a constant column is exactly 0, and a large offset costs no digits.
        middles = columns[:, len(points) // 2].copy()
        columns -= middles[:, None]
        sizes = np.maximum(np.maximum(-columns[:, 0], columns[:, -1]), np.finfo(float).tiny)
        columns /= sizes[:, None]
        centers[some], spreads[some] = middles + sizes * columns.mean(axis=1), sizes * columns.std(axis=1)
    return centers, spreads


def _of_sparse(points: Any) -> tuple[Floats, Floats]:
    n, width = points.shape
    order = np.argsort(points.data)
    columns, sizes = points.indices[order], np.full(width, np.finfo(float).tiny)
    np.maximum.at(sizes, points.indices, np.abs(points.data))
    values = points.data[order] / sizes[columns]
    means, n_zeros = np.bincount(columns, values, width) / n, n - np.bincount(columns, minlength=width)
    squares = np.bincount(columns, (values - means[columns]) ** 2, width) + n_zeros * means**2
    return sizes * means, sizes * np.sqrt(squares / n)
