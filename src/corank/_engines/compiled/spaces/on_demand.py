"""Give kernels a strip's rows one by one, whether they are stored or are computed as they are needed.

With a few columns, computing a row into cache is faster than writing it to memory and reading it back.
"""

import numpy as np

from corank._core.types import Array, read_only
from corank._engines.compiled.jit import helper
from corank._engines.compiled.spaces.panels import sum_row
from corank._engines.scheduling.workspace import Workspace
from corank._engines.spaces.base import Distances

# The stored rows, or room for one; n; the queries' own columns; and a recipe's parts, empty for stored rows.
Source = tuple[Array, int, Array, int, Array, Array]


def source_of(distances: Distances, workspace: Workspace) -> Source:
    space, queries = distances.space, distances.queries
    if distances.values.size:
        no_recipe = 0, np.empty((0, 0), space.dtype), read_only(np.empty((0, 0, 0), space.dtype))
        return distances.values, space.n, distances.columns, *no_recipe
    term, own, panels = space.recipe(queries, workspace)
    room = workspace.buffer("row on demand", (1, len(panels) * panels.shape[2]), space.dtype)
    return room, space.n, distances.columns, term, own, read_only(panels)


@helper
def row_of(source: Source, number: int) -> Array:
    """Valid until the next is asked for."""
    values, n, queries, term, own, panels = source
    if not len(own):
        return values[number]
    sum_row(term, own[number], own.shape[1], panels, n, values)
    values[0, queries[number]] = -np.inf
    return values[0, :n]


@helper
def row_after(source: Source, number: int) -> Array:
    """The memory that will be read next."""
    return source[0][min(number + 1, len(source[0]) - 1)]
