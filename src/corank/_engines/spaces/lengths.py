"""From a space's values, which only keep the order, to distances themselves."""

import math
from typing import Any

import numpy as np

from corank._core import shim
from corank._core.block import Unit
from corank._core.errors import InputError
from corank._core.types import Array, Floats
from corank._engines.scheduling.workspace import Workspace
from corank._engines.spaces.base import Distances, Space, repair_batches
from corank._measures.length_bins import edges_of

_NEVER_TRUSTED = 2.0**200
_NEW_POINTS_FOR_A_UNIT = 8
_WHOLE_ROWS_PAY, _ROUNDED_ROWS_PAY = 4, 64  # once one column in this many is wanted


def lengths_between(space: Space, rows: Array, columns: Array, may_round: bool = False) -> Floats:
    """Distances, short of the space's power of two. A point's own is 0."""
    height, found = space.block_height(len(rows)), []
    rows_pay = _ROUNDED_ROWS_PAY if may_round else _WHOLE_ROWS_PAY * space.is_exact
    for start in range(0, len(rows), height):
        queries = rows[start : start + height]
        if len(columns) * rows_pay > space.n:
            values = shim.to_host(space.distances(queries, Workspace()).values)[:, columns]
        else:
            values = space.between(queries, columns)
        found.append(np.where(space.own_columns(queries)[:, None] == columns, 0, space.lengths(values)))
    return np.concatenate(found)


def unit_of(space: Space) -> Unit:
    point, longest, everyone = 0, 0.0, np.arange(space.n)
    if space.n_new:
        some = space.n - 1 + np.unique(np.linspace(0, space.n_new - 1, _NEW_POINTS_FOR_A_UNIT).astype(np.int64))
        return Unit(float(lengths_between(space, some, everyone).max()) or 1.0, space.exponent)
    for _ in range(2):
        [lengths] = lengths_between(space, np.array([point]), everyone)
        point = int(lengths.argmax())
        longest = max(longest, float(lengths[point]))
    return Unit(longest or 1.0, space.exponent)


def cut_into_bins(space: Space, unit: Unit) -> None:
    space.edges, is_crowded = edges_of(space.n, lambda rows, columns: lengths_between(space, rows, columns) / unit.size)
    if is_crowded:
        space.trusted_margin = _NEVER_TRUSTED


def exact_lengths(xp: Any, distances: Distances, points: Any) -> Any:
    """Of a few points for each query."""
    count, width = points.shape
    values = distances.exact(xp.arange(count * width, device=points.device) // width, xp.reshape(points, (-1,)))
    return xp.reshape(distances.space.lengths(values, xp), points.shape)


def trusted_values(xp: Any, distances: Distances, workspace: Workspace) -> Any:
    """A copy of the values, each good to nine digits."""
    space = distances.space
    if not distances.values.shape[1]:  # it was ranked without keeping them
        distances = space.distances(distances.queries, workspace, "lengths")
    values = xp.astype(distances.values, xp.float64)
    if xp.any(values == math.inf):
        raise InputError(
            "Some distances are infinite, so measures of the distances themselves, such as stress and the Shepard "
            "diagram, are undefined. Leave them out of extra."
        )
    if not space.is_exact:
        floors = shim.like(xp, values, space.trusted_margin * distances.absolute_gaps)
        chosen = (values < floors[:, None]) & (values > -math.inf)
        if xp.any(chosen):
            rows, points = xp.nonzero(chosen)
            values[chosen] = exact_values(distances, rows, points, workspace)
    return values


def exact_values(distances: Distances, rows: Any, points: Any, workspace: Workspace) -> Any:
    """Of one pair or more."""
    xp = distances.space.xp
    batches = repair_batches(rows.shape[0], workspace, xp)
    return xp.concat([distances.exact(rows[batch], points[batch]) for batch in batches])


def all_lengths(xp: Any, distances: Distances, unit: Unit, workspace: Workspace) -> Any:
    space, values = distances.space, trusted_values(xp, distances, workspace)
    if space.rounding:
        values = xp.where(values > space.rounding, values, 0.0)
    return space.lengths(values, xp) * (1 / unit.size)
