"""Steadiness and cohesiveness: grow clusters in one space, and see how they fall apart in the other."""

import math
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from corank._errors import InputError
from corank._input.points import Side
from corank._jit import kernel
from corank._ranking.ties import tie_salts
from corank._scheduling.blas import single_threaded_blas
from corank._scheduling.scheduler import Scheduler
from corank._spaces.base import Space
from corank._spaces.rows import unit_rows
from corank._structure.shared_neighbors import SharedNeighbors, to_distance
from corank._types import Array, Floats

_STEPS_PER_POINT = 0.3


@dataclass(frozen=True)
class ClusterOptions:
    seed: int
    tie_seed: int | None
    k: int | None = None
    iterations: int = 150


def check_coordinates(sides: Sequence[Side]) -> None:
    for side in sides:
        if side.metric == "precomputed":
            raise InputError(
                "steadiness and cohesiveness split clusters by k-means, which needs coordinates, but "
                f"{side.argument} is precomputed."
            )


def cluster_results(
    sides: Sequence[Side], spaces: Sequence[Space], options: ClusterOptions, scheduler: Scheduler
) -> Iterator[dict[str, Array]]:
    """One result for each space after the first, which is the data."""
    k = options.k or math.isqrt(spaces[0].n)
    salts = (None, None) if options.tie_seed is None else tie_salts(options.tie_seed)
    data = SharedNeighbors(spaces[0], k, salts[0], scheduler)
    for side, space in zip(sides[1:], spaces[1:], strict=True):
        embedding = SharedNeighbors(space, k, salts[1], scheduler)
        apart_in_data, apart_in_embedding = data.largest_excesses(embedding, scheduler)
        random = np.random.default_rng(options.seed)
        # One thread keeps k-means reproducible, and is fastest on clusters this small.
        with (
            single_threaded_blas(),
            threadpool_limits(1, "openmp"),
            config_context(assume_finite=True, skip_parameter_validation=True),
            warnings.catch_warnings(action="ignore", category=ConvergenceWarning),  # duplicates leave groups empty
        ):
            per_point = {
                "steadiness": _score(embedding, data, sides[0], apart_in_data, options.iterations, random),
                "cohesiveness": _score(data, embedding, side, apart_in_embedding, options.iterations, random),
            }
        yield {f"{name}.per_point": values for name, values in per_point.items()} | {
            name: np.array(values.mean()) for name, values in per_point.items()
        }


def _score(
    grown_in: SharedNeighbors,
    split_in: SharedNeighbors,
    side: Side,
    largest_excess: float,
    iterations: int,
    random: np.random.Generator,
) -> Floats:
    """1 minus each point's part of the weighted distortion, scaled so that the mean is the score."""
    n = len(grown_in.neighbors)
    if largest_excess <= 0:
        return np.ones(n)
    blame, total_weight = np.zeros(n), 0.0
    for _ in range(iterations):
        members = _grow_cluster(grown_in, random)
        groups = _split(side, members, random)
        sizes = np.bincount(groups)
        excess = np.subtract(*(to_distance(space.between_groups(members, groups)) for space in (split_in, grown_in)))
        np.fill_diagonal(excess, 0)
        blame[members] += (np.maximum(excess, 0) @ sizes)[groups] / largest_excess
        total_weight += float(sizes @ (excess > 0) @ sizes)
    return 1 - blame * n / (total_weight or 1)


def _grow_cluster(graph: SharedNeighbors, random: np.random.Generator) -> Array:
    n, k = graph.neighbors.shape
    if not graph.edge_similarity.any():
        raise InputError(
            "No point shares a neighbor with its neighbors, so no cluster grows. Use more points, or a larger k."
        )
    steps = max(1, int(_STEPS_PER_POINT * n))
    visits = np.empty(steps + k + 1, np.int64)
    while True:
        visits[0] = random.integers(n)
        count = _walk(graph.neighbors, graph.edge_similarity, steps, random, visits)
        if count > 1:
            return np.unique(visits[:count])


@kernel
def _walk(neighbors: Array, similarity: Floats, steps: int, random: np.random.Generator, visits: Array) -> int:
    """Breadth first from visits[0], taking each edge with its similarity as the chance. Points may repeat."""
    head, count = 0, 1
    while head < count <= steps:
        point = visits[head]
        head += 1
        for slot in range(neighbors.shape[1]):
            if random.random() < similarity[point, slot]:
                visits[count] = neighbors[point, slot]
                count += 1
    return count


def _split(side: Side, members: Array, random: np.random.Generator) -> Array:
    """A group for each member, numbered without gaps."""
    rows: Any = side.points[members]
    if not isinstance(rows, np.ndarray):
        # Columns that no member uses are left out, unless centering gives them a value.
        rows = (rows if side.metric == "correlation" else rows[:, np.union1d(rows.indices, [0])]).toarray()
    if side.metric in ("cosine", "correlation"):
        rows = unit_rows(rows, centered=side.metric == "correlation")
    rows = rows.astype(np.float64) / (np.abs(rows).max() or 1)
    k_means = KMeans(max(2, math.isqrt(len(members))), n_init=1, random_state=int(random.integers(2**31)))
    return np.unique(k_means.fit(rows).labels_, return_inverse=True)[1]
