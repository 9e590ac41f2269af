"""Persistence diagrams of each space, in units of its diameter, and the distance between them."""

from collections.abc import Iterator, Sequence

import numpy as np

from corank._errors import InputError, import_extra
from corank._input.arrays import FEWEST_POINTS, row_chunks
from corank._input.options import check_whole
from corank._scheduling.scheduler import Scheduler
from corank._scheduling.workspace import Workspace
from corank._spaces.base import Space
from corank._spaces.precomputed import PrecomputedSpace
from corank._structure.bottleneck import bottleneck, bottleneck_from_zero
from corank._structure.spanning_tree import tree_lengths
from corank._types import Array, Floats

MOST_POINTS_FOR_H1 = 2000


def check_h1(n: int, landmarks: int | None) -> None:
    """Refuse before any long work."""
    if landmarks is not None:
        check_whole(landmarks, "landmarks", FEWEST_POINTS, MOST_POINTS_FOR_H1)
    elif n > MOST_POINTS_FOR_H1:
        raise InputError(
            f"topological_h1 is exact up to {MOST_POINTS_FOR_H1:,} points, and this input has {n:,}. Pass "
            "landmarks=1000 to use the same 1,000 well-spread points in both spaces."
        )
    import_extra("ripser", "topology")


def check_distances(space: Space, argument: str) -> None:
    if not isinstance(space, PrecomputedSpace):
        return
    matrix = space.matrix
    for chunk in row_chunks(len(matrix), matrix[0].size):
        part = np.array(matrix[chunk], np.float64)
        mirror = part if matrix.ndim == 1 else np.array(matrix[:, chunk].T, np.float64)
        if matrix.ndim == 2:
            np.fill_diagonal(part[:, chunk], 0)
            np.fill_diagonal(mirror[:, chunk], 0)
        if np.isinf(part).any() or not np.allclose(part, mirror, atol=1e-6 * part.max()):
            raise InputError(f"The topological measures need finite, symmetric distances, and {argument} has others.")


def h0_results(spaces: Sequence[Space], scheduler: Scheduler) -> Iterator[dict[str, Array]]:
    """One result for each space after the first, which is the data."""

    def diagram(space: Space) -> Floats:
        lengths, diameter = tree_lengths(space, scheduler)
        return np.column_stack([np.zeros(len(lengths)), np.sort(lengths) / (diameter or 1)])

    data = diagram(spaces[0])
    for embedding in map(diagram, spaces[1:]):
        yield _result("topological_h0", bottleneck_from_zero(data, embedding), data, embedding)


def h1_results(spaces: Sequence[Space], landmarks: int | None) -> Iterator[dict[str, Array]]:
    n = spaces[0].n
    points = np.arange(n) if landmarks is None or landmarks >= n else _spread_points(spaces[0], landmarks)
    data = _h1_diagram(spaces[0], points)
    for space in spaces[1:]:
        embedding = _h1_diagram(space, points)
        yield _result("topological_h1", bottleneck(data, embedding), data, embedding) | {
            "topological_h1.points": points
        }


def _result(name: str, value: float, data: Floats, embedding: Floats) -> dict[str, Array]:
    return {name: np.array(value), f"{name}.data": data, f"{name}.embedding": embedding}


def _spread_points(space: Space, count: int) -> Array:
    """Each point is the farthest from those before it."""
    workspace, chosen, to_chosen = Workspace(), [0], np.full(space.n, np.inf)
    while len(chosen) < count:
        np.minimum(to_chosen, space.distances(np.array(chosen[-1:]), workspace).values[0], out=to_chosen)
        chosen.append(int(to_chosen.argmax()))
    return np.sort(chosen)


def _h1_diagram(space: Space, points: Array) -> Floats:
    workspace, height = Workspace(), space.block_height(len(points))
    rows = [
        space.lengths(space.distances(points[start : start + height], workspace).values[:, points])
        for start in range(0, len(points), height)
    ]
    matrix = np.concatenate(rows)
    matrix = (matrix + matrix.T) / (2 * matrix.max() or 1)
    # From the radius at which one point reaches all others, every loop is filled.
    last_change = float(np.float32(matrix.max(axis=1).min())) * (1 + 1e-6)
    ripser = import_extra("ripser", "topology").ripser
    return np.asarray(ripser(matrix, distance_matrix=True, thresh=last_change)["dgms"][1], np.float64).reshape(-1, 2)
