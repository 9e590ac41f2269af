"""Test scanpy's record against the numbers beside it, on a few cells. No score comes from here."""

from typing import Any

import numpy as np

from corank._core.containers import is_sparse
from corank._core.metrics import FITTED_METRICS, GEOMETRIC_METRICS, SCIPY_METRICS

_CELLS_OF_A_GRAPH, _NEIGHBORS_OF_A_CELL = 30, 30
_ROUNDING = 1e-3


def share_out_of_order(data: Any, metric: Any, graph: Any) -> float:
    """Of the pairs of a cell's neighbors, those that the graph orders otherwise than the data. 0 if unknown."""
    from scipy.sparse import csr_array
    from scipy.spatial.distance import cdist

    if metric not in (*GEOMETRIC_METRICS, *SCIPY_METRICS) or metric in FITTED_METRICS or data.dtype.kind not in "biuf":
        return 0
    cells = np.random.default_rng(0).choice(data.shape[0], min(data.shape[0], _CELLS_OF_A_GRAPH), replace=False)
    rows, pairs, out_of_order = csr_array(graph[cells]), 0, 0
    for cell, start, stop in zip(cells, rows.indptr, rows.indptr[1:], strict=False):
        entries = slice(start, min(stop, start + _NEIGHBORS_OF_A_CELL))
        points = (data.tocsr() if is_sparse(data) else data)[np.append(cell, rows.indices[entries])]
        points = points.toarray() if is_sparse(points) else points
        stored, actual = rows.data[entries], cdist(points[:1], points[1:], metric)[0]
        is_nearer = stored[:, None] < stored * (1 - _ROUNDING)
        pairs += int(is_nearer.sum())
        out_of_order += int((is_nearer & (actual[:, None] > actual)).sum())
    return out_of_order / max(pairs, 1)
