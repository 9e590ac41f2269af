"""All the inputs of one call, converted, paired row by row, and cleared of rows that cannot be ranked."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from corank._core import shim
from corank._core.alignment import align, index_of
from corank._core.arrays import FEWEST_POINTS, as_points, check_point_count, unusable_rows
from corank._core.containers import is_sparse
from corank._core.devices import is_on_device
from corank._core.errors import InputError, first_few, warn
from corank._core.labels import Labels, as_labels, check_classes
from corank._core.metrics import BOOLEAN_METRICS, Metric
from corank._core.precomputed import DistanceMatrix, as_distances
from corank._core.scaling import Scales
from corank._core.source import Source
from corank._core.types import Array, Floats


@dataclass(frozen=True)
class Side:
    """The data or one embedding."""

    argument: str  # its name in messages
    points: Any
    metric: Metric
    metric_option: str = "metric"
    has_default_metric: bool = False
    source: Source = field(default_factory=Source)
    scales: Scales | None = None  # that were applied to its points

    def coordinates(self, rows: slice) -> Floats | None:
        """Copy some of its rows for a result to keep, if they are a dense table of coordinates."""
        is_table = isinstance(self.points, np.ndarray) and self.metric != "bits"
        return np.array(self.points[rows], np.float64) if is_table else None


@dataclass(frozen=True)
class Inputs:
    sides: list[Side]  # with a reference set, its points come first in each
    labels: Labels | None
    n_rows: int
    kept: Array  # the input's row number of each point
    index: Any
    reference: "Inputs | None" = None  # which the points are new to
    indexes: dict[str, Any] = field(default_factory=dict)  # of each argument that has one, as it was given

    @property
    def columns(self) -> list[str] | None:
        """The names of the data's scored columns, if it has any."""
        columns = self.sides[0].source.columns
        return [name or f"column {number}" for number, name in columns.items()] if any(columns.values()) else None


def check_inputs(sides: list[Side], labels: Any, missing: str, scale: str | None = None) -> Inputs:
    """`missing` is "raise" or "drop"."""
    converted = [
        as_distances(side.points, side.argument)
        if side.metric == "precomputed"
        else as_points(side.points, side.argument, side.metric)
        for side in sides
    ]
    if scale == "standard":
        scales = Scales.of(converted[0])
        sides, converted[0] = [replace(sides[0], scales=scales), *sides[1:]], scales.applied(converted[0])
    inputs = paired(sides, converted, labels, missing)
    warn_if_not_sets(inputs.sides)
    if inputs.labels:
        check_classes(inputs.labels)
    return inputs


def paired(
    sides: list[Side],
    points: list[Any],
    labels: Any,
    missing: str,
    *,
    labels_argument: str = "labels",
    fewest: int = FEWEST_POINTS,
) -> Inputs:
    """`points` are those of the sides, converted."""
    converted = {side.argument: own for side, own in zip(sides, points, strict=True)}
    indexes = {side.argument: _index_of(side) for side in sides}
    if labels is not None:
        converted[labels_argument], indexes[labels_argument] = as_labels(labels), index_of(labels)
    n_rows = _common_length(converted)
    index, reorderings = align(indexes)
    for name, rows in reorderings.items():
        converted[name] = take_rows(converted[name], rows)

    kept = _usable_rows(sides, converted, reorderings, n_rows, missing)
    if len(kept) < n_rows:
        check_point_count(len(kept), f"After dropping rows, {sides[0].argument}", fewest)
        converted = {name: take_rows(value, kept) for name, value in converted.items()}
    checked = [replace(side, points=converted[side.argument]) for side in sides]
    return Inputs(checked, converted.get(labels_argument), n_rows, kept, index, indexes=indexes)


def warn_if_not_sets(sides: list[Side]) -> None:
    for side in (side for side in sides if side.metric in BOOLEAN_METRICS):
        stored = side.points.data if is_sparse(side.points) else side.points
        if ((stored != 0) & (stored != 1)).any():
            warn(f"The {side.metric} metric compares sets, so every non-zero value of {side.argument} counts as 1.")


def _index_of(side: Side) -> Any:
    """The index of a condensed matrix numbers pairs, not points."""
    if side.source.index is not None:
        return side.source.index
    return index_of(side.points) if side.metric != "precomputed" or getattr(side.points, "ndim", 2) == 2 else None


def _length(value: Any) -> int:
    if isinstance(value, Labels):
        return len(value.codes)
    return value.n if isinstance(value, DistanceMatrix) else value.shape[0]


def take_rows(value: Any, rows: Array) -> Any:
    if is_on_device(value):
        xp = shim.namespace(value)
        return xp.take(value, shim.like(xp, value, rows), axis=0)
    return value[rows] if isinstance(value, np.ndarray) or is_sparse(value) else value.take(rows)


def _common_length(converted: dict[str, Any]) -> int:
    (first, n_rows), *others = ((name, _length(value)) for name, value in converted.items())
    for name, length in others:
        if length != n_rows:
            raise InputError(f"{first} has {n_rows} rows but {name} has {length}. Both need one row for each point.")
    return n_rows


def _usable_rows(
    sides: list[Side], converted: dict[str, Any], reorderings: dict[str, Array], n_rows: int, missing: str
) -> Array:
    usable = np.ones(n_rows, bool)
    for side in sides:
        if side.metric == "precomputed":
            continue
        for reason, rows in unusable_rows(converted[side.argument], side.metric).items():
            if missing == "raise" and rows.any():
                own = np.flatnonzero(rows)
                for order in (reorderings.get(side.argument), side.source.rows):
                    own = own if order is None else order[own]
                raise InputError(
                    f"{side.argument} has {reason} in {rows.sum()} of its rows: "
                    f'{first_few(np.sort(own))} (counting from 0). Pass missing="drop" to leave them out.'
                )
            usable &= ~rows
    return np.flatnonzero(usable)
