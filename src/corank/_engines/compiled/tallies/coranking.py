"""The co-ranking matrix, in bins that widen with rank."""

import numpy as np

from corank._core.types import Array
from corank._engines.compiled.jit import kernel


@kernel
def add_coranking_counts(in_embedding: Array, bins: Array, counts: Array) -> None:
    for row in range(len(in_embedding)):
        for t in range(1, in_embedding.shape[1]):
            counts[bins[t], bins[np.uint32(in_embedding[row, t])]] += 1
