"""Any other SciPy metric, or a function of two rows."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from corank._core.errors import InputError, first_few
from corank._core.metrics import BOOLEAN_METRICS, FITTED_METRICS
from corank._core.types import Array, Floats
from corank._engines.scheduling.workspace import Workspace
from corank._engines.spaces.base import Space, column_tiles
from corank._engines.spaces.rows import without_empty_columns

_COUNT_SHARED_ZEROS = ("hamming", "rogerstanimoto", "russellrao", "yule")
_DENSE_VALUES_AT_ONCE = 1 << 20
_NANOSECONDS_PER_CALL = 1e8
_ROUNDING_NOISE = 1e-6


def _narrowed(points: Any, metric: str | Callable[..., float]) -> tuple[Any, dict[str, Floats]]:
    """Sparse rows without their empty columns. For a metric that counts those, one weighted column stands for all."""
    if isinstance(points, np.ndarray) or callable(metric) or metric in FITTED_METRICS:
        return points, {}
    narrow = without_empty_columns(points)
    if narrow is points or metric not in _COUNT_SHARED_ZEROS:
        return narrow, {}
    n, width = narrow.shape
    narrow.resize(n, width + 1)
    return narrow, {"w": np.append(np.ones(width), points.shape[1] - width)}


class GenericSpace(Space):
    efficient_height = 16

    def __init__(self, points: Any, metric: str | Callable[..., float], argument: str) -> None:
        points, weights = _narrowed(points, metric)
        self.n, self._width = points.shape
        self._points, self._metric, self._argument = points, metric, argument
        self._dtype = bool if metric in BOOLEAN_METRICS else np.float64
        self._rows_at_once = max(1, _DENSE_VALUES_AT_ONCE // self._width)
        self._parameters = self._fit_parameters(self.n) | weights
        sample = self._dense(slice(0, min(8, self._rows_at_once)))
        started = time.perf_counter_ns()
        cdist(sample, sample, metric, **self._parameters)
        measured = (time.perf_counter_ns() - started) / len(sample) ** 2
        # On so small a sample, a compiled metric's time is all overhead.
        compiled = self._width ** (2 if metric == "mahalanobis" else 1)
        self.pair_cost = measured if callable(metric) else compiled

    def keep_candidates(self, n: int) -> None:
        super().keep_candidates(n)
        self._parameters |= self._fit_parameters(n - 1)

    def block_height(self, n_queries: int) -> int:
        return min(32, super().block_height(n_queries))

    def fill(self, queries: Array, out: Array, workspace: Workspace) -> None:
        for rows in column_tiles(range(len(queries)), self._rows_at_once, workspace):
            own = self._dense(queries[rows])
            width = int(np.clip(_NANOSECONDS_PER_CALL / (self.pair_cost * len(own) + 1), 1, self._rows_at_once))
            for tile in column_tiles(range(self.n), width, workspace):
                out[rows, tile] = cdist(own, self._dense(tile), self._metric, **self._parameters)
        out[np.arange(len(queries)), self.own_columns(queries)] = 0
        if not out.min() >= -_ROUNDING_NOISE:
            row, point = np.argwhere(~(out >= -_ROUNDING_NOISE))[0]
            raise InputError(
                f"The metric of {self._argument} gives {out[row, point]} for rows {queries[row]} and {point} "
                "(of those scored). A distance must be a number, 0 or more: "
                "choose another metric, or leave out the rows that it cannot compare."
            )

    def between(self, queries: Array, points: Array) -> Floats:
        own, tiles = self._dense(queries), column_tiles(range(len(points)), self._rows_at_once, Workspace())
        return np.hstack([cdist(own, self._dense(points[tile]), self._metric, **self._parameters) for tile in tiles])

    def _dense(self, rows: Array | slice) -> Array:
        chosen = self._points[rows]
        return np.array(chosen if isinstance(chosen, np.ndarray) else chosen.toarray(), dtype=self._dtype)

    def _fit_parameters(self, n: int) -> dict[str, Floats]:
        """To the first n points. SciPy would fit these to each block, which makes a different metric of each."""
        if self._metric not in FITTED_METRICS:
            return {}
        chunks = list(column_tiles(range(n), self._rows_at_once, Workspace()))
        first = self._dense(slice(0, 1))
        constant = np.all([(self._dense(chunk) == first).all(axis=0) for chunk in chunks], axis=0)
        if constant.any():
            raise InputError(
                f"{self._argument} has constant columns ({first_few(np.flatnonzero(constant))}), and the "
                f"{self._metric} metric divides by their spread. Remove them."
            )
        mean = sum(self._dense(chunk).sum(axis=0) for chunk in chunks) / n
        deviations = (self._dense(chunk) - mean for chunk in chunks)
        if self._metric == "seuclidean":
            return {"V": np.asarray(sum(np.square(part).sum(axis=0) for part in deviations)) / (n - 1)}
        covariance = np.asarray(sum(part.T @ part for part in deviations)) / (n - 1)
        spread = np.sqrt(np.diag(covariance))
        if np.linalg.matrix_rank(covariance / np.outer(spread, spread), hermitian=True) < self._width:
            raise InputError(
                f"The columns of {self._argument} are linearly dependent, so the mahalanobis metric is "
                "undefined. Remove the redundant columns, or reduce them with PCA."
            )
        return {"VI": np.linalg.inv(covariance).T}
