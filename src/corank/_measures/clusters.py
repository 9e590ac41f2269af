"""Steadiness and cohesiveness: grow clusters in one space, and see how they fall apart in the other."""

import math
import warnings
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from corank._core.errors import InputError
from corank._core.inputs import Inputs, Side
from corank._core.metrics import ANGULAR_METRICS
from corank._core.options import Options
from corank._core.sphere import unit_vectors
from corank._core.types import Array, Floats
from corank._core.unit_rows import unit_rows
from corank._measures.measure import Formula, Measure, Spaces, Survey, of_survey
from corank._measures.shared_neighbors import SharedNeighbors, to_distance

ITERATIONS = 150

_STEPS_PER_POINT = 0.3


def survey(k: int | None = None, iterations: int = ITERATIONS) -> Survey:
    return Survey("steadiness", _check_coordinates, partial(_both_scores, k, iterations), sweeps=1, nanoseconds=15.0)


def _check_coordinates(name: str, inputs: Inputs, options: Options) -> None:
    for side in inputs.sides:
        if side.metric in ("precomputed", "bits"):
            raise InputError(
                "steadiness and cohesiveness split clusters by k-means, which needs coordinates, but "
                f"{side.argument} is {side.metric}. Leave them out."
            )


def _both_scores(
    k: int | None, iterations: int, spaces: Spaces, sides: Sequence[Side], options: Options
) -> Iterator[dict[str, Array]]:
    from sklearn import cluster, config_context  # noqa: F401  (loads the thread pool that is limited below)
    from sklearn.exceptions import ConvergenceWarning
    from threadpoolctl import threadpool_limits

    graphs = (SharedNeighbors(neighbors, spaces) for neighbors in spaces.nearest(k or math.isqrt(spaces.n)))
    data = next(graphs)
    for side, embedding in zip(sides[1:], graphs, strict=True):
        apart_in_data, apart_in_embedding = data.largest_excesses(embedding, spaces)
        random = np.random.default_rng(options.seed)
        # One thread keeps k-means reproducible, and is fastest on clusters this small.
        with (
            threadpool_limits(1),
            config_context(assume_finite=True, skip_parameter_validation=True),
            warnings.catch_warnings(action="ignore", category=ConvergenceWarning),  # duplicates leave groups empty
        ):
            per_point = {
                "steadiness": _score(embedding, data, sides[0], apart_in_data, iterations, random),
                "cohesiveness": _score(data, embedding, side, apart_in_embedding, iterations, random),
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
    while True:
        # Breadth first, taking each edge with its similarity as the chance. Points may repeat.
        visits, head = np.array([random.integers(n)]), 0
        while head < len(visits) <= steps:
            # These many points cannot carry the count past the limit before the last of them.
            points = visits[head : head + 1 + (steps - len(visits)) // k]
            is_taken = random.random((len(points), k)) < graph.edge_similarity[points]
            visits, head = np.concatenate([visits, graph.neighbors[points][is_taken]]), head + len(points)
        if len(visits) > 1:
            return np.unique(visits)


def _split(side: Side, members: Array, random: np.random.Generator) -> Array:
    """A group for each member, numbered without gaps."""
    from sklearn.cluster import KMeans

    rows: Any = side.points[members]
    if side.metric == "haversine":
        rows = unit_vectors(side.points)[members]
    if not isinstance(rows, np.ndarray):
        # Columns that no member uses are left out, unless centering gives them a value.
        rows = (rows if side.metric == "correlation" else rows[:, np.union1d(rows.indices, [0])]).toarray()
    if side.metric in ANGULAR_METRICS:
        rows = unit_rows(rows, centered=side.metric == "correlation")
    rows = rows.astype(np.float64) / (np.abs(rows).max() or 1)
    k_means = KMeans(max(2, math.isqrt(len(members))), n_init=1, random_state=int(random.integers(2**31)))
    return np.unique(k_means.fit(rows).labels_, return_inverse=True)[1]


_SURVEY = survey()


def _formula(name: str) -> Formula:
    method = f"from {ITERATIONS} random clusters, split by k-means"
    return of_survey(_SURVEY, name, per_point=True, method=lambda record: method)


ROWS = [
    Measure("steadiness", "Is a drawn cluster one cluster in the data?", (0, 1), "higher", "none", ("extra",),
            _formula("steadiness"), _comes_with=("cohesiveness",)),
    Measure("cohesiveness", "Is a real cluster drawn as one cluster?", (0, 1), "higher", "none", ("extra",),
            _formula("cohesiveness"), _comes_with=("steadiness",)),
]  # fmt: skip
