"""From checked points and a metric to a space."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from corank._scheduling.blas import single_threaded_blas
from corank._spaces.base import Space
from corank._spaces.dense import dense_space

Metric: TypeAlias = str | Callable[..., float]

TUNED_METRICS = ("euclidean", "sqeuclidean", "cosine", "correlation")
SCIPY_METRICS = (
    "braycurtis",
    "canberra",
    "chebyshev",
    "cityblock",
    "dice",
    "hamming",
    "jaccard",
    "jensenshannon",
    "mahalanobis",
    "minkowski",
    "rogerstanimoto",
    "russellrao",
    "seuclidean",
    "sokalsneath",
    "yule",
)
METRIC_ALIASES = {"l1": "cityblock", "l2": "euclidean", "manhattan": "cityblock", "matching": "hamming"}


def make_space(points: Any, metric: Metric, argument: str, nearest: int | None = None) -> Space:
    """With `nearest`, only that many neighbors of each query will be ranked, which allows float32."""
    if isinstance(points, Space):
        return points
    with single_threaded_blas():
        if callable(metric) or metric not in TUNED_METRICS:
            from corank._spaces.generic import GenericSpace

            return GenericSpace(points, metric, argument)
        if isinstance(points, np.ndarray):
            return dense_space(points, metric, nearest)
        from corank._spaces.sparse import sparse_space

        return sparse_space(points, metric)
