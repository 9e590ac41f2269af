"""Measures of the picture as a figure: how well it can be laid over the data, and the areas of its gaps."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from corank._core.arrays import row_chunks
from corank._core.errors import InputError
from corank._core.inputs import Inputs, Side
from corank._core.options import Options
from corank._core.types import Array, Floats
from corank._measures.coordinates import MOST_VALUES_IN_A_TABLE, coordinates_of, dense, dense_chunks, mean_row, width_of
from corank._measures.demands import check_euclidean
from corank._measures.measure import Measure, Spaces, Survey, of_survey

_SMALL_AREA = 1e-6  # of the total. The gap index's authors let smaller triangles count for less.
_FAR_OFFSET = 1e3  # times the picture's size. From there, Qhull would take distinct points for one.
_FLAT = 1e-12  # the sine of a triangle's angle, below which its area is rounding


def _check_procrustes(name: str, inputs: Inputs, options: Options) -> None:
    check_euclidean(name, inputs.sides)
    data, *embeddings = map(width_of, inputs.sides)
    if data * max(embeddings) > MOST_VALUES_IN_A_TABLE:
        raise InputError(
            f"{name} sets each column of the data against each of an embedding, and {data:,} by {max(embeddings):,} "
            f"are past its limit of {MOST_VALUES_IN_A_TABLE:,}. Leave it out."
        )


def _disparity(data: Any, embedding: Any) -> float:
    """Columns of zeros add no singular value, so the narrower space needs no padding."""
    data_mean, embedding_mean = mean_row(data), mean_row(embedding)
    cross, squares = np.zeros((data.shape[1], embedding.shape[1])), np.zeros(2)
    for chunk, rows in dense_chunks(data, embedding.shape[1]):
        both = rows - data_mean, dense(embedding[chunk]) - embedding_mean
        cross += both[0].T @ both[1]
        squares += [np.square(each).sum() for each in both]
    if not squares.all():
        return math.nan
    return max(0.0, 1 - (np.linalg.norm(cross, "nuc") / np.sqrt(squares).prod()) ** 2)


def _procrustes(spaces: Spaces, sides: Sequence[Side], options: Options) -> Iterator[dict[str, Array]]:
    data = coordinates_of(sides[0])
    for side in sides[1:]:
        yield {"procrustes": np.array(_disparity(data, coordinates_of(side)))}


def _check_gaps(name: str, inputs: Inputs, options: Options) -> None:
    check_euclidean(name, inputs.sides)
    for side in inputs.sides[1:]:
        if (columns := side.points.shape[1]) != 2:
            raise InputError(f"{name} is for pictures of two columns, and {side.argument} has {columns}. Leave it out.")


def _areas(points: Any, triangles: Array) -> Floats:
    """Twice each one's, as base times height. Heron's formula would lose half the digits of a thin one."""
    areas = np.empty(len(triangles))
    for chunk in row_chunks(len(triangles), points.shape[1]):
        corners = np.array([dense(points[rows]) for rows in triangles[chunk].T])
        edges = corners - np.roll(corners, 1, axis=0)
        lengths = np.linalg.norm(edges, axis=2, keepdims=True)
        # The two shorter edges meet at the widest angle.
        shorter = np.argsort(lengths, axis=0)[:2]
        (side, base), (short, long) = (np.take_along_axis(each, shorter, axis=0) for each in (edges, lengths))
        along = base / np.where(long > 0, long, 1)
        height = np.linalg.norm(side - along * np.vecdot(side, along)[:, None], axis=1, keepdims=True)
        areas[chunk] = (long * height * (height > _FLAT * short))[:, 0]
    return areas


def _gap_index(data: Any, picture: Floats) -> float:
    """NaN if either space has no area."""
    from scipy.spatial import Delaunay, QhullError

    if picture.shape[1] < 2:  # it was sparse, and a column was empty
        return math.nan
    if np.abs(picture).max() > _FAR_OFFSET * np.ptp(picture, axis=0).max():
        picture = picture - picture[0]
    try:
        triangles = Delaunay(np.ldexp(picture, -math.frexp(np.abs(picture).max())[1])).simplices
    except QhullError:
        return math.nan
    real, drawn = (_areas(points, triangles) for points in (data, picture))
    if not (real.any() and drawn.any()):
        return math.nan
    real, drawn = real / real.sum(), drawn / drawn.sum()
    larger = np.maximum(real, drawn)
    return float(np.average(np.abs(drawn - real) / np.maximum(larger, _SMALL_AREA), weights=larger))


def _gap_indices(spaces: Spaces, sides: Sequence[Side], options: Options) -> Iterator[dict[str, Array]]:
    data = coordinates_of(sides[0])
    for side in sides[1:]:
        yield {"gap_index": np.array(_gap_index(data, dense(coordinates_of(side))))}


ROWS = [
    Measure("procrustes", "How much is left over after the best shift, zoom and rotation?",
            (0, 1), "lower", "near 1", ("extra",),
            of_survey(Survey("procrustes", _check_procrustes, _procrustes), "procrustes")),
    Measure("gap_index", "How much are the picture's empty regions stretched or squeezed?",
            (0, 1), "lower", "none", ("extra",),
            of_survey(Survey("gap_index", _check_gaps, _gap_indices), "gap_index")),
]  # fmt: skip
