"""What some measures demand of the input, besides their options. Each check says why it refuses."""

from collections.abc import Iterator, Sequence

import numpy as np

from corank._core.arrays import row_chunks
from corank._core.errors import InputError
from corank._core.inputs import Inputs, Side
from corank._core.options import Options
from corank._core.precomputed import DistanceMatrix, DistancesToReference
from corank._core.types import Array, Floats


def check_euclidean(name: str, sides: Sequence[Side]) -> None:
    for side in sides:
        if side.metric == "precomputed":
            raise InputError(f"{name} needs coordinates, but {side.argument} is precomputed. Leave it out.")
        if side.metric != "euclidean":
            metric = side.metric if isinstance(side.metric, str) else "a function"
            advice = "Scale the rows to unit length and use euclidean, or leave" if metric == "cosine" else "Leave"
            raise InputError(
                f"{name} is defined for euclidean distances, but the metric of {side.argument} is {metric}. "
                f"{advice} it out."
            )


def count_classes(inputs: Inputs) -> int:
    """That have a member."""
    return 0 if inputs.labels is None else int(np.count_nonzero(np.bincount(inputs.labels.codes + 1)[1:]))


def check_finite(name: str, inputs: Inputs) -> None:
    for side in inputs.sides:
        if isinstance(side.points, DistanceMatrix) and any(np.isinf(part).any() for _, part in _parts(side.points)):
            raise InputError(
                f"Some distances of {side.argument} are infinite, so {name}, which is of the distances themselves, "
                "is undefined. Leave it out."
            )


def check_symmetric(name: str, inputs: Inputs, options: Options) -> None:
    for side in inputs.sides:
        if isinstance(side.points, DistanceMatrix) and not _is_finite_and_symmetric(side.points):
            raise InputError(f"{name} needs finite, symmetric distances, and {side.argument} has others. Leave it out.")


def _is_finite_and_symmetric(distances: DistanceMatrix) -> bool:
    mirror = DistanceMatrix(distances.matrix.T, distances.chosen)
    return all(
        np.isfinite(part).all() and np.allclose(part, _rows(mirror, points), atol=1e-6 * part.max())
        for points, part in _parts(distances)
    )


def _parts(distances: DistanceMatrix) -> Iterator[tuple[Array, Floats]]:
    first = len(distances.chosen) if isinstance(distances, DistancesToReference) else 0
    for chunk in row_chunks(distances.n - first, first or distances.n):
        points = first + np.arange(chunk.start, chunk.stop)
        yield points, _rows(distances, points)


def _rows(distances: DistanceMatrix, points: Array) -> Floats:
    """Whatever the diagonal holds, a point is at no distance from itself."""
    rows = distances.read(points)
    rows[np.arange(len(points)), np.minimum(points, rows.shape[1] - 1)] = 0
    return rows
