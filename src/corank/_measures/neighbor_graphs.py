"""Neighbor dissimilarity: how the counts of neighbors that two points share differ between the spaces."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from corank._core.checks import check_local_k
from corank._core.errors import InputError
from corank._core.inputs import Inputs, Side
from corank._core.options import Options
from corank._core.record import Record
from corank._core.types import Array, Floats
from corank._measures.measure import UP_FROM_ZERO, Formula, Measure, Spaces, Survey

LARGEST_K = 100  # the work grows as its square

_PAIRS_PER_BLOCK = 1 << 23  # hubs can make the product dense


def _either_way(neighbors: Array) -> Any:
    """The graph that joins two points if either is a neighbor of the other."""
    from scipy.sparse import csr_array

    n, k = neighbors.shape
    chosen = csr_array((np.ones(n * k, bool), neighbors.flatten(), np.arange(0, n * k + 1, k)), (n, n))
    return (chosen + chosen.T).astype(np.int32)


def _squared_excesses(side_by_side: Any, stacked: Any, queries: Array) -> Floats:
    """Summed over the pairs that share more in the data, and over those that share more in the embedding."""
    rows = side_by_side[queries]
    # The product also pairs each point with itself, which shares all its neighbors.
    return (_squares_by_sign((rows @ stacked).data) - _squares_by_sign(rows.sum(axis=1)))[None]


def _squares_by_sign(counts: Array) -> Floats:
    return np.array([np.square(part, dtype=np.float64).sum() for part in (counts.clip(min=0), counts.clip(max=0))])


def _dissimilarity(data: Array, embedding: Array, spaces: Spaces) -> float:
    from scipy.sparse import hstack, vstack

    real, drawn = _either_way(data), _either_way(embedding)
    of_block = partial(_squared_excesses, hstack([real, -drawn], "csr"), vstack([real, drawn], "csr"))
    sums = spaces.over_all_points(of_block, max(1, _PAIRS_PER_BLOCK // spaces.n), "Neighbor dissimilarity")
    return float(np.sqrt(sums.sum(axis=0).max())) / data.shape[1]


def _dissimilarities(spaces: Spaces, sides: Sequence[Side], options: Options) -> Iterator[dict[str, Array]]:
    sizes = [k for k in spaces.local_k if k <= LARGEST_K]
    data, *embeddings = spaces.nearest(sizes[-1])
    for own in embeddings:
        yield {"neighbor_dissimilarity": np.array([_dissimilarity(data[:, :k], own[:, :k], spaces) for k in sizes])}


def _check(name: str, inputs: Inputs, options: Options) -> None:
    if (k := check_local_k(options.local_k, len(inputs.kept), None)[0]) > LARGEST_K:
        raise InputError(f"{name} goes up to k = {LARGEST_K}, and the smallest local_k is {k}. Add a smaller one.")


def _score(record: Record, k: int, chosen: Any) -> float:
    return float(record.arrays["neighbor_dissimilarity"][record.plan.local_k.index(k)])


ROWS = [
    Measure("neighbor_dissimilarity", "How much have the neighbors that two points share changed?",
            UP_FROM_ZERO, "lower", "none", ("extra",),
            Formula(survey=Survey("neighbor_dissimilarity", _check, _dissimilarities, sweeps=1, nanoseconds=1.5),
                    largest_k=lambda n: min(n - 1, LARGEST_K), overall=_score)),
]  # fmt: skip
