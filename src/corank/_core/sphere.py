"""Points on a sphere, which the haversine metric takes as two angles in radians."""

from typing import Any

import numpy as np

from corank._core.containers import is_sparse
from corank._core.types import Floats

_ROUNDING = 1.001  # as of a pole that was written with a few digits
_NEGLIGIBLE = 2.0**-400  # smaller coordinates would have their space rescaled, and arcs need a radius of 1


def as_angles(points: Any) -> Floats:
    return np.asarray(points.toarray() if is_sparse(points) else points, np.float64)


def are_latitude_and_longitude(angles: Floats) -> bool:
    return bool((np.abs(angles).max(axis=0) <= _ROUNDING * np.array([np.pi / 2, 2 * np.pi])).all())


def could_be_degrees(angles: Floats) -> bool:
    """Of latitude and longitude, in either order."""
    return bool((np.sort(np.abs(angles).max(axis=0)) <= [90, 360]).all())


def unit_vectors(points: Any) -> Floats:
    """Three columns, whose euclidean distances are in the order of the arcs.

    Angles past the range of latitude and longitude are umap-learn's. The gradient that its `output_metric` follows
    adds a right angle to the first column, which is thus the angle from the pole, and nothing wraps either column.
    """
    first, longitude = (angles := as_angles(points)).T
    height, radius = np.sin(first), np.cos(first)
    if not are_latitude_and_longitude(angles):
        height, radius = radius, height
    vectors = np.column_stack([radius * np.cos(longitude), radius * np.sin(longitude), height])
    return np.where(np.abs(vectors) < _NEGLIGIBLE, 0.0, vectors)
