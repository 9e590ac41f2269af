"""Refuse what the haversine metric would misread, above all degrees."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from corank._core import sphere
from corank._core.errors import InputError
from corank._core.inputs import Side
from corank._core.options import Options
from corank._core.plan import Plan
from corank._core.types import Floats
from corank._engines.array.job import ArrayJob
from corank._engines.scheduling.scheduler import Scheduler
from corank._measures.neighbors import all_ranks

_QUERIES, _NEIGHBORS = 64, 10
_CLEARLY_NEARER = 0.8


def check_angles(sides: Sequence[Side], plan: Plan) -> None:
    for side in (side for side in sides if side.metric == "haversine"):
        if (width := side.points.shape[1]) != 2:
            raise InputError(
                f"The haversine metric takes two columns, latitude and longitude, but {side.argument} has {width}. "
                "For x, y and z on a sphere, use the cosine metric."
            )
        angles = sphere.as_angles(side.points)
        if sphere.are_latitude_and_longitude(angles):
            continue
        is_picture = side is not sides[0] or len(sides) == 1
        if is_picture and not sphere.could_be_degrees(angles):
            continue
        if side is not sides[0] and _fits_as_umap_means_it(sides[0], side, angles, plan):
            continue
        first, second = np.abs(angles).max(axis=0)
        raise InputError(
            f"The haversine metric takes latitude and then longitude, in radians, but the columns of {side.argument} "
            f"reach {first:.3g} and {second:.3g}. Convert degrees with numpy.radians."
            + " If they are the angles a and b from UMAP, use the cosine metric on sin a cos b, sin a sin b and cos a."
            * is_picture
        )


def _fits_as_umap_means_it(data: Side, side: Side, angles: Floats, plan: Plan) -> bool:
    """Whether that reading draws the data's neighbors clearly nearer than degrees would, in either order."""
    readings = [replace(side, points=reading) for reading in (angles, np.radians(angles), np.radians(angles[:, ::-1]))]
    readings = [
        readings[0],
        *(reading for reading in readings[1:] if sphere.are_latitude_and_longitude(reading.points)),
    ]
    k = min(_NEIGHBORS, plan.n // 3 or 1)
    probe = Plan(plan.n, k, (k,), (k,), n_new=plan.n_new, tallies=(all_ranks,))
    queries = np.unique(np.linspace(0, plan.n_points - 1, _QUERIES).astype(np.int64))
    job = ArrayJob.of(probe, [data, *readings], None, Options(ties="random"), False)
    as_umap, *as_degrees = (reading[all_ranks.name].mean() for reading in job.run(queries, Scheduler(1))[1:])
    return bool(as_umap < _CLEARLY_NEARER * min(as_degrees))
