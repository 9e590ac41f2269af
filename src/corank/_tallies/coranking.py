"""The co-ranking matrix, in bins that widen with rank."""

import numpy as np

from corank._jit import kernel
from corank._types import Array

_MOST_BINS = 96


def rank_edges(n: int) -> Array:
    """Bin i holds the ranks from edges[i] up to, but without, edges[i + 1]."""
    return np.unique(np.rint(np.geomspace(1, n, _MOST_BINS + 1)).astype(np.int64))


def rank_bins(n: int) -> Array:
    return (rank_edges(n).searchsorted(np.arange(n), "right") - 1).astype(np.uint8)


@kernel
def add_coranking_counts(in_embedding: Array, bins: Array, counts: Array) -> None:
    for row in range(len(in_embedding)):
        for t in range(1, in_embedding.shape[1]):
            counts[bins[t], bins[np.uint32(in_embedding[row, t])]] += 1
