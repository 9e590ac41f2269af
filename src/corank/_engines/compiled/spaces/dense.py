"""Choose the fastest way to dense distances under a tuned metric. Every way gives the same ranks."""

import numpy as np

from corank._core.metrics import ANGULAR_METRICS
from corank._core.types import Array
from corank._engines.compiled.spaces.bits import CompiledBitSpace
from corank._engines.compiled.spaces.direct import DirectSpace
from corank._engines.compiled.spaces.product import DotSpace, ProductSpace
from corank._engines.scheduling.workspace import Workspace
from corank._engines.spaces.base import Space
from corank._engines.spaces.bound import MOST_COLUMNS_FOR_THE_PLAIN_LOOP
from corank._engines.spaces.rows import Rescaled, prepared

_PROBE_QUERIES = 5
# Repairing a pair costs many times what the product does; past this share of pairs it no longer pays.
_MOST_REPAIRS = 0.06


def dense_space(points: Array, metric: str, nearest: int | None) -> Space:
    """`nearest` is the number of neighbors wanted, or None if whole rows are needed in float64."""
    if metric == "bits":
        return CompiledBitSpace(points, np.float32 if nearest else np.float64)
    coordinates = prepared(points, metric)
    if metric == "dot":
        return _fastest_dot(coordinates, nearest)
    space = _fastest(coordinates, metric in ANGULAR_METRICS, nearest)
    space.measure_in(metric, coordinates.exponent, points.shape[1])
    return space


def _fastest(coordinates: Rescaled, angular: bool, nearest: int | None) -> Space:
    width = coordinates.values.shape[1]
    candidates: list[type] = [np.float32] if nearest else []
    if width > MOST_COLUMNS_FOR_THE_PLAIN_LOOP:
        candidates.append(np.float64)
    for dtype in candidates:
        space = ProductSpace(coordinates, dtype, angular=angular)
        if space.is_exact or _share_to_repair(space, nearest) <= _MOST_REPAIRS:
            return space
        del space  # one copy of the points at a time
    return DirectSpace(coordinates.values, angular=angular)


def _fastest_dot(coordinates: Rescaled, nearest: int | None) -> Space:
    if nearest and _share_to_repair(space := DotSpace(coordinates, np.float32), nearest) <= _MOST_REPAIRS:
        return space
    return DotSpace(coordinates, np.float64)


def _share_to_repair(space: Space, nearest: int | None) -> float:
    """The share of a few rows that is too close to call, among the ranks that will be asked for."""
    queries = np.linspace(0, space.n - 1, _PROBE_QUERIES + 2).astype(np.int64)[1:-1]
    distances = space.distances(queries, Workspace())
    repairs = 0
    for row, gap in zip(distances.values, distances.absolute_gaps, strict=True):
        row = np.sort(row)[1:]
        if nearest is None:
            repairs += 2 * int(np.count_nonzero(np.diff(row) <= gap + space.relative_gap * row[1:]))
        else:
            asked = np.concatenate([row[:nearest], row[:: max(1, len(row) // nearest)]]).astype(np.float64)
            reach = gap + space.relative_gap * asked
            first, last = (np.searchsorted(row, edge.astype(row.dtype)) for edge in (asked - reach, asked + reach))
            # Windows overlap, so each counts only what lies past the one before it.
            first, last = np.sort(first), np.sort(last)
            repairs += int((last - np.maximum(first, np.concatenate([[0], last[:-1]]))).sum())
    return repairs / distances.values.size
