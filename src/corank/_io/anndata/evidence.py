"""Test scanpy's record against the numbers beside it, on a few cells. No score comes from here."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from corank._core.containers import is_sparse
from corank._core.metrics import FITTED_METRICS, GEOMETRIC_METRICS, SCIPY_METRICS
from corank._core.types import Array

_CELLS_OF_A_GRAPH, _NEIGHBORS_OF_A_CELL = 30, 30
_ROUNDING, _MOST_PAIRS_OUT_OF_ORDER = 1e-3, 0.02
_CELLS_OF_A_PICTURE, _K = 200, 10
_USUAL_COUNTS = (5, 10, 15, 20, 25, 30, 40)
_CLEAR_GAIN = 1.1


def _can_test(data: Any, metric: Any) -> bool:
    is_known = metric in (*GEOMETRIC_METRICS, *SCIPY_METRICS) and metric not in FITTED_METRICS
    return is_known and data.dtype.kind in "biuf"


def _some_cells(n: int, count: int) -> Array:
    return np.random.default_rng(0).choice(n, min(n, count), replace=False)


def fits_graph(data: Any, metric: Any, graph: Any) -> bool:
    """Whether the graph's distances put each cell's neighbors in the order that the data does. True if unknown."""
    from scipy.sparse import csr_array
    from scipy.spatial.distance import cdist

    if not _can_test(data, metric):
        return True
    cells = _some_cells(data.shape[0], _CELLS_OF_A_GRAPH)
    rows, pairs, out_of_order = csr_array(graph[cells]), 0, 0
    for cell, start, stop in zip(cells, rows.indptr, rows.indptr[1:], strict=False):
        entries = slice(start, min(stop, start + _NEIGHBORS_OF_A_CELL))
        points = (data.tocsr() if is_sparse(data) else data)[np.append(cell, rows.indices[entries])]
        points = points.toarray() if is_sparse(points) else points
        stored, actual = rows.data[entries], cdist(points[:1], points[1:], metric)[0]
        is_nearer = stored[:, None] < stored * (1 - _ROUNDING)
        pairs += int(is_nearer.sum())
        out_of_order += int((is_nearer & (actual[:, None] > actual)).sum())
    return out_of_order <= _MOST_PAIRS_OUT_OF_ORDER * pairs


def leading_columns_that_fit(data: Any, metric: Any, embedding: Array, likely: Iterable[int | None]) -> int | None:
    """How many of the first columns have clearly more neighbors in common with the picture than all columns do."""
    from sklearn.neighbors import NearestNeighbors

    n, width = data.shape
    if is_sparse(data) or n <= 4 * _K or not _can_test(data, metric) or not np.isfinite(data.sum() + embedding.sum()):
        return None
    cells = _some_cells(n, _CELLS_OF_A_PICTURE)

    def nearest(points: Array, metric: str) -> Array:
        search = NearestNeighbors(n_neighbors=_K + 1, algorithm="brute", metric=metric).fit(points)
        return search.kneighbors(points[cells], return_distance=False)[:, 1:]

    drawn = nearest(embedding, "euclidean")
    counts = sorted({count for count in (*_USUAL_COUNTS, *likely) if count and count < width} | {width})
    kept = {count: int((nearest(data[:, :count], metric)[:, :, None] == drawn[:, None]).sum()) for count in counts}
    best = max(kept, key=kept.__getitem__)
    return best if kept[best] > _CLEAR_GAIN * kept[width] else None
