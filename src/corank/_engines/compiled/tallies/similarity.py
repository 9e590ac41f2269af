"""Similarity by shared nearest neighbors."""

from typing import Any

import numpy as np

from corank._core.types import Array, Floats
from corank._engines.compiled.jit import kernel


def shared_weights(chosen: Any, chosen_by: Any, queries: Array) -> Floats:
    out = np.empty((len(queries), chosen.shape[0]))
    own, others = ((matrix.indptr, matrix.indices, matrix.data) for matrix in (chosen, chosen_by))
    _multiply(queries, own, others, out)
    return out


@kernel
def _multiply(queries: Array, chosen: tuple[Array, ...], chosen_by: tuple[Array, ...], out: Floats) -> None:
    (own_starts, neighbors, weights), (starts, choosers, their_weights) = chosen, chosen_by
    for row in range(len(queries)):
        own = out[row]
        for j in range(len(own)):
            own[j] = 0.0
        for slot in range(own_starts[queries[row]], own_starts[queries[row] + 1]):
            shared, weight = neighbors[slot], weights[slot]
            for entry in range(np.uint64(starts[shared]), np.uint64(starts[shared + 1])):
                own[np.uint32(choosers[entry])] += weight * their_weights[entry]
