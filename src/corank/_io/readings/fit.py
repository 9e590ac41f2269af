"""How well a picture fits one reading of the data, on a sample of rows. No score of a result comes from here."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from corank._core import shim, sphere
from corank._core.containers import is_sparse
from corank._core.inputs import Side, take_rows
from corank._core.metrics import BOOLEAN_METRICS, FITTED_METRICS, TUNED_METRICS
from corank._core.precomputed import DistanceMatrix
from corank._core.scaling import Scales
from corank._core.source import Reading
from corank._core.types import Array, Floats

MOST_ROWS = 5000
# A picture keeps the very nearest neighbors of its own input best, while coarser ones favor any data of fewer columns.
NEAREST = 5

_QUERIES, _K = 200, 20
_FEWEST_ROWS, _MOST_VALUES = 300, 2_000_000
_STANDARD_ERRORS = 3
_PAST_ANY_BIAS = 0.2  # of trustworthiness
_MORE_THAN_ITS_DATA = 0.03  # of the nearest neighbors
_MOVED_TRUST, _MOVED_KEPT = 0.015, 0.08


def sample_of(sides: Sequence[Side], n: int) -> Array:
    """Some of the first n rows, shuffled. Their values alone decide which, so the order of the input does not."""
    tables = [side.points for side in sides if not isinstance(side.points, DistanceMatrix)]
    keys = np.zeros(n, np.uint64)
    for points in tables[:2]:
        weights = np.random.default_rng(0).uniform(size=points.shape[1]).astype(np.float32) / points.shape[1]
        sums = points @ weights if is_sparse(points) else np.einsum("ij,j->i", shim.to_host(points), weights)
        for part in (sums[:n].astype(np.float64).view(np.uint64), 0):
            keys = (keys ^ part ^ keys >> 29) * np.uint64(0x9E3779B97F4A7C15)
    width = max(points.shape[1] for points in tables)
    is_slow = any(callable(side.metric) for side in sides)
    return np.argsort(keys)[: _FEWEST_ROWS if is_slow else np.clip(_MOST_VALUES // width, _FEWEST_ROWS, MOST_ROWS)]


def rows_of(points: Any, rows: Array) -> Any:
    taken = take_rows(points, rows)
    return taken if is_sparse(taken) or isinstance(taken, DistanceMatrix) else shim.to_host(taken)


def distances(points: Any, metric: Any) -> Floats:
    """From the first points to all, or something that ranks alike. A point is furthest from itself."""
    if isinstance(points, DistanceMatrix):
        found = points.read(np.arange(min(points.n, _QUERIES)))
    elif metric == "haversine":
        found = _by_product(sphere.unit_vectors(points), "euclidean")
    elif metric in FITTED_METRICS:  # SciPy would fail on a column that is constant in the sample
        dense = points.toarray() if is_sparse(points) else points
        scaled = Scales.of(dense).applied(dense)
        turned, sizes, _ = np.linalg.svd(scaled, full_matrices=False)
        found = _by_product(turned[:, sizes > 1e-9 * sizes[0]] if metric == "mahalanobis" else scaled, "euclidean")
    elif metric in TUNED_METRICS:
        found = _by_product(points, metric)
    else:
        from scipy.spatial.distance import cdist

        points = points.toarray() if is_sparse(points) else points
        points = points != 0 if metric in BOOLEAN_METRICS else points
        found = cdist(points[:_QUERIES], points, metric)
    np.fill_diagonal(found, np.inf)
    return found


def _by_product(points: Any, metric: str) -> Floats:
    points = np.unpackbits(points, axis=1) if metric == "bits" else points
    points = points.astype(np.float64) / (abs(points).max() or 1)
    if not is_sparse(points) and metric not in ("cosine", "dot"):
        points -= points.mean(axis=int(metric == "correlation"), keepdims=True)
    products, squares = points[:_QUERIES] @ points.T, (points * points).sum(axis=1)
    products = products.toarray() if is_sparse(products) else products
    if metric in ("cosine", "correlation"):
        return -products / np.sqrt(np.maximum(squares, np.finfo(float).tiny))
    return -products if metric == "dot" else squares - 2 * products


def drawn_neighbors(points: Any, metric: Any) -> Array:
    """Of each query, the nearest first."""
    found = distances(points, metric)
    k = min(_K, max(1, found.shape[1] // 3))
    nearest = np.argpartition(found, k)[:, :k]
    return np.take_along_axis(nearest, np.take_along_axis(found, nearest, 1).argsort(), 1)


@dataclass(frozen=True)
class Fit:
    """Each query's trustworthiness, and the share of its nearest neighbors that it keeps."""

    trust: Floats
    kept: Floats

    @classmethod
    def of_each(cls, in_data: Floats, pictures: Sequence[Array]) -> list[Self]:
        """`pictures` are their drawn neighbors. Equal distances share their ranks."""
        n, k, ordered, fits = in_data.shape[1], pictures[0].shape[1], np.sort(in_data), []
        for drawn in pictures:
            pairs = list(zip(ordered, np.take_along_axis(in_data, drawn, 1), strict=True))
            below, up_to = (np.array([row.searchsorted(own, end) for row, own in pairs]) for end in ("left", "right"))
            excess = np.maximum((below + up_to + 1) / 2 - k, 0).mean(axis=1)
            kept = np.clip((min(k, NEAREST) - below) / np.maximum(up_to - below, 1), 0, 1)[:, :NEAREST]
            fits.append(cls(1 - 2 * excess / (2 * n - 3 * k - 1), kept.mean(axis=1)))
        return fits

    @property
    def merit(self) -> float:
        """For choosing among readings. The neighbors that are kept tell best what a picture was made from."""
        return float(self.trust.mean() + 4 * self.kept.mean())

    def calls_for_a_question(self, own: "Fit", reading: Reading) -> bool:
        """This is the fit of that reading, and `own` that of the input as it is."""
        trust, kept = self.trust - own.trust, self.kept - own.kept
        match reading.asks_if:
            case "better" | "keeps more":
                margin, lost = reading.margin, 1 - own.trust.mean()
                least = margin * max(lost, 1 / 5) if reading.asks_if == "better" else _PAST_ANY_BIAS
                keeps_more = _exceeds(kept, margin * max(own.kept.mean(), 1 / 3))
                return keeps_more or (_exceeds(trust, least) and kept.mean() >= 0)
            case "moves":
                return any(_exceeds(way * trust, _MOVED_TRUST) or _exceeds(way * kept, _MOVED_KEPT) for way in (1, -1))
            case "nothing is left":
                return _exceeds(-trust, max(0.1, 0.8 * (own.trust.mean() - 0.5)))
        return True

    def knows_more_than(self, data: "Fit") -> bool:
        """Whether a picture has more of a reading's neighbors than the data that it is said to be made from has."""
        return _exceeds(self.kept - data.kept, _MORE_THAN_ITS_DATA)


def _exceeds(gains: Floats, least: float) -> bool:
    return bool(gains.mean() > max(least, _STANDARD_ERRORS * gains.std() / np.sqrt(len(gains))))
