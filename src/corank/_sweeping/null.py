"""Data with the spread of the real data and none of its structure."""

from typing import Any

import numpy as np

from corank._core.containers import is_sparse
from corank._core.metrics import BOOLEAN_METRICS


def shuffled(points: Any, metric: Any, seed: int) -> Any:
    """Each column is shuffled on its own, as in scDEED (Xia, Lee and Li, 2024).

    A gap that lies along one column would survive that, and principal components put each gap there. So the points
    are first turned until every column has a part of every principal axis, however they were turned before. Sets,
    codes and data that is mostly zeros have no such freedom, and are shuffled as they are.
    """
    from scipy.fft import dct

    random = np.random.default_rng(seed)
    if is_sparse(points):
        return _shuffled_entries(points, random)
    if metric in (*BOOLEAN_METRICS, "hamming", "bits") or 2 * np.count_nonzero(points) < points.size:
        return random.permuted(points, axis=0)
    mean = points.mean(axis=0)
    scores, spreads, _ = np.linalg.svd(points - mean, full_matrices=False)
    scores *= spreads * np.sign(np.sum(scores**3, axis=0) + np.finfo(scores.dtype).tiny)  # an axis has no sign
    mixed = mean + random.permuted(dct(scores, type=4, n=points.shape[1], norm="ortho"), axis=0)
    # A method may take logarithms of data that is never negative.
    return np.maximum(mixed, points.min()) if points.min() >= 0 else mixed


def _shuffled_entries(points: Any, random: np.random.Generator) -> Any:
    entries = points.tocoo()
    order = np.argsort(entries.col, kind="stable")
    counts = np.unique(entries.col, return_counts=True)[1]
    rows = np.concatenate(
        [entries.row[:0], *(random.choice(points.shape[0], count, replace=False) for count in counts)]
    )
    return type(points)((entries.data[order], (rows.astype(entries.row.dtype), entries.col[order])), shape=points.shape)
