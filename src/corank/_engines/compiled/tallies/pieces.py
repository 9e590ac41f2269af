"""A strip's distances themselves, a few rows at a time, so that kernels find them in cache."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from corank._core.block import Unit
from corank._core.types import Array, Floats
from corank._engines.compiled.jit import borrowed, kernel
from corank._engines.compiled.spaces.on_demand import Source, row_of, source_of
from corank._engines.scheduling.workspace import Workspace
from corank._engines.spaces.base import Distances
from corank._engines.spaces.lengths import all_lengths

_VALUES_PER_PIECE = 1 << 17


@kernel
def _write_lengths(
    source: Source, floors: Floats, form: tuple[bool, float, float], first: int, out: Floats, is_suspect: Array
) -> bool:
    """A row is suspect if any value but the query's own is infinite or under the floor. Tell whether any is."""
    (source, out), (squared, rounding, per_unit) = borrowed((source, out)), form
    has_suspects = False
    for row in range(len(out)):
        values, floor, own, suspects = row_of(source, first + row), floors[first + row], out[row], 0
        for j in range(len(values)):
            value = values[j]
            suspects += (value < floor) | (value == math.inf)
            value = value if value > rounding else 0.0
            own[j] = (math.sqrt(value) if squared else value) * per_unit
        is_suspect[row] = suspects > 1
        has_suspects |= suspects > 1
    return has_suspects


def _pieces(distances: Distances, unit: Unit, workspace: Workspace, role: int) -> Iterator[tuple[slice, Floats]]:
    space, count = distances.space, len(distances.queries)
    height = max(1, _VALUES_PER_PIECE // space.n)
    room, is_suspect = workspace.buffer(("lengths", role), (height, space.n), np.float64), np.empty(height, np.bool_)
    source, floors = source_of(distances, workspace), space.trusted_margin * distances.absolute_gaps
    if space.on_sphere:  # arcs are left to the array code
        floors[:] = math.inf
    form = space.squared, float(space.rounding), 1 / unit.size
    for first in range(0, count, height):
        lengths = room[: count - first]
        if _write_lengths(source, floors, form, first, lengths, is_suspect):
            rows = first + np.flatnonzero(is_suspect[: len(lengths)])
            some = Distances(space, distances.queries[rows], distances.values[rows], distances.absolute_gaps[rows])
            lengths[rows - first] = all_lengths(np, some, unit, workspace)
        yield slice(first, first + height), lengths


def in_pieces(spaces: Sequence[tuple[Distances, Unit]], workspace: Workspace) -> Iterator[tuple[slice, list[Floats]]]:
    """Some rows, and in each space what `Block.lengths` has for them. Valid until the next are asked for."""
    for pieces in zip(*(_pieces(*each, workspace, role) for role, each in enumerate(spaces)), strict=True):
        yield pieces[0][0], [lengths for _, lengths in pieces]
