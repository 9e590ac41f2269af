"""The angles under which a point sees two points of another class."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from corank._core.arrays import row_chunks
from corank._core.inputs import Inputs, Side
from corank._core.options import Options
from corank._core.types import Array, Floats
from corank._measures.centroids import NEEDS, Classes
from corank._measures.demands import check_euclidean
from corank._measures.measure import Measure, Spaces, Survey, of_survey

TRIPLETS = 100_000  # a term lies between 0 and 1, so the standard error is under 0.0016 for any input


def _draw_triplets(classes: Classes, random: np.random.Generator) -> Array:
    """Every class is as likely as any other, whatever its size."""
    sizes, by_class = classes.sizes, np.concatenate(classes.members)
    starts = np.cumsum(sizes) - sizes
    seen = random.choice(np.flatnonzero(sizes > 1), TRIPLETS)
    seeing = (seen + random.integers(1, classes.count, TRIPLETS)) % classes.count
    one = random.integers(sizes[seen])
    other = (one + random.integers(1, sizes[seen])) % sizes[seen]
    return by_class[[starts[seeing] + random.integers(sizes[seeing]), starts[seen] + one, starts[seen] + other]]


def _dots(first: Any, second: Any) -> Floats:
    return np.einsum("ij,ij->i", first, second) if isinstance(first, np.ndarray) else first.multiply(second).sum(axis=1)


def _cosines(points: Any, triplets: Array) -> Floats:
    """0 where a point coincides with the vertex."""
    cosines = np.zeros(TRIPLETS)
    for chunk in row_chunks(TRIPLETS, 1 + points.size // points.shape[0]):
        vertex, *ends = (points[rows].astype(np.float64, copy=False) for rows in triplets[:, chunk])
        one, other = (end - vertex for end in ends)
        lengths = np.sqrt(_dots(one, one)) * np.sqrt(_dots(other, other))
        np.divide(_dots(one, other), lengths, out=cosines[chunk], where=lengths > 0)
    return cosines


def _distortions(spaces: Spaces, sides: Sequence[Side], options: Options) -> Iterator[dict[str, Array]]:
    classes = Classes(sides[0], spaces.codes, options)
    triplets = _draw_triplets(classes, np.random.default_rng(options.seed))
    in_data = _cosines(classes.points, triplets)
    for side in sides[1:]:
        drawn = _cosines(Classes(side, spaces.codes, options).points, triplets)
        yield {"class_angular_distortion": np.array(np.mean((in_data - drawn) ** 2) / 4)}


def _check(name: str, inputs: Inputs, options: Options) -> None:
    check_euclidean(name, inputs.sides)


ROWS = [
    Measure("class_angular_distortion", "How much have the angles between classes changed?",
            (0, 1), "lower", "none", NEEDS,
            of_survey(Survey("class_angular_distortion", _check, _distortions), "class_angular_distortion",
                      is_sampled=lambda record: True, method=lambda record: f"from {TRIPLETS:,} random triplets")),
]  # fmt: skip
