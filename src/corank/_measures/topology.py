"""Persistence diagrams of each space, in units of its diameter, and the distance between them."""

from collections.abc import Iterator, Sequence

import numpy as np

from corank._core.arrays import FEWEST_POINTS
from corank._core.checks import check_whole
from corank._core.errors import InputError, import_extra
from corank._core.inputs import Inputs, Side
from corank._core.options import Options
from corank._core.record import Record
from corank._core.types import Array, Floats
from corank._measures.bottleneck import bottleneck, bottleneck_from_zero
from corank._measures.demands import check_symmetric
from corank._measures.measure import Measure, Spaces, Survey, of_survey

MOST_POINTS_FOR_H1 = 2000


def _check_h1(name: str, inputs: Inputs, options: Options) -> None:
    n = len(inputs.kept)
    if options.landmarks is not None:
        check_whole(options.landmarks, "landmarks", FEWEST_POINTS, MOST_POINTS_FOR_H1)
    elif n > MOST_POINTS_FOR_H1:
        raise InputError(
            f"topological_h1 is exact up to {MOST_POINTS_FOR_H1:,} points, and this input has {n:,}. Pass "
            "landmarks=1000 to use the same 1,000 well-spread points in both spaces."
        )
    import_extra("ripser", "topology")
    check_symmetric(name, inputs, options)


def _h0(spaces: Spaces, sides: Sequence[Side], options: Options) -> Iterator[dict[str, Array]]:
    def diagram(space: int) -> Floats:
        lengths, diameter = spaces.tree_lengths(space)
        return np.column_stack([np.zeros(len(lengths)), np.sort(lengths) / (diameter or 1)])

    data = diagram(0)
    for embedding in map(diagram, range(1, len(sides))):
        yield _result("topological_h0", bottleneck_from_zero(data, embedding), data, embedding)


def _h1(spaces: Spaces, sides: Sequence[Side], options: Options) -> Iterator[dict[str, Array]]:
    count = options.landmarks or spaces.n
    points = np.arange(spaces.n) if count >= spaces.n else _spread_points(spaces, count)
    data = _h1_diagram(spaces.lengths(0, points, points))
    for space in range(1, len(sides)):
        embedding = _h1_diagram(spaces.lengths(space, points, points))
        result = _result("topological_h1", bottleneck(data, embedding), data, embedding)
        yield result | {"topological_h1.points": points}


def _result(name: str, value: float, data: Floats, embedding: Floats) -> dict[str, Array]:
    return {name: np.array(value), f"{name}.data": data, f"{name}.embedding": embedding}


def _spread_points(spaces: Spaces, count: int) -> Array:
    """Each point is the farthest in the data from those before it."""
    everyone, chosen, to_chosen = np.arange(spaces.n), [0], np.full(spaces.n, np.inf)
    while len(chosen) < count:
        np.minimum(to_chosen, spaces.lengths(0, np.array(chosen[-1:]), everyone)[0], out=to_chosen)
        to_chosen[chosen[-1]] = -np.inf
        chosen.append(int(to_chosen.argmax()))
    return np.sort(chosen)


def _h1_diagram(matrix: Floats) -> Floats:
    matrix = (matrix + matrix.T) / (2 * matrix.max() or 1)
    # From the radius at which one point reaches all others, every loop is filled.
    last_change = float(np.float32(matrix.max(axis=1).min())) * (1 + 1e-6)
    ripser = import_extra("ripser", "topology").ripser
    return np.asarray(ripser(matrix, distance_matrix=True, thresh=last_change)["dgms"][1], np.float64).reshape(-1, 2)


def _is_of_landmarks(record: Record) -> bool:
    return len(record.arrays["topological_h1.points"]) < record.n


def _landmarks(record: Record) -> str:
    return f"from {len(record.arrays['topological_h1.points']):,} landmarks" if _is_of_landmarks(record) else ""


H0 = Survey("topological_h0", check_symmetric, _h0, sweeps=3, nanoseconds=2.0)
H1 = Survey("topological_h1", _check_h1, _h1)

ROWS = [
    Measure("topological_h0", "How much have the gaps between groups changed?",
            (0, 0.5), "lower", "none", ("extra",), of_survey(H0, "topological_h0")),
    Measure("topological_h1", "How much have loops been cut or invented?",
            (0, 0.5), "lower", "none", ("extra",),
            of_survey(H1, "topological_h1", is_sampled=_is_of_landmarks, method=_landmarks)),
]  # fmt: skip
