"""New points and the reference set that they are ranked against, checked and laid end to end."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from corank._core import shim
from corank._core.arrays import as_points, check_point_count
from corank._core.containers import columns_of, is_from, is_sparse
from corank._core.devices import find_place
from corank._core.errors import InputError, first_few
from corank._core.inputs import Inputs, Side, paired, warn_if_not_sets
from corank._core.labels import UNLABELED, Labels, check_classes
from corank._core.options import Options
from corank._core.precomputed import DistancesToReference, as_distances_to_reference
from corank._core.scaling import Scales
from corank._core.types import Array

FEWEST_REFERENCE_POINTS = 2


def reference_sides(sides: Sequence[Side], names: Sequence[str], options: Options) -> list[Side]:
    """`sides` hold the new points, and `names` are those of their embeddings."""
    return [
        replace(
            side,
            argument=f"the reference for {side.argument}",
            points=points,
            source=replace(side.source, rows=None, index=None),
        )
        for side, points in zip(sides, _reference_points(options.reference, names), strict=True)
    ]


def check_new_points(sides: list[Side], olds: list[Side], options: Options) -> Inputs:
    """`olds` are the sides of the reference set."""
    if (options.labels is None) != (options.reference_labels is None):
        raise InputError(
            "With a reference set, both sets need classes. Pass labels= and reference_labels=, or neither."
        )
    new_points, old_points = map(list, zip(*map(_converted, sides, olds), strict=True))
    if options.scale == "standard":
        scales, is_dense = Scales.of(old_points[0]), not (is_sparse(old_points[0]) or is_sparse(new_points[0]))
        scales = scales if is_dense else replace(scales, centers=0 * scales.centers)
        olds = [replace(olds[0], scales=scales), *olds[1:]]
        new_points[0], old_points[0] = scales.applied(new_points[0]), scales.applied(old_points[0])
    # A matrix of distances has an index of the reference set in its columns.
    indexed = [
        _by_columns(old, side.points) if side.metric == "precomputed" else old
        for side, old in zip(sides, olds, strict=True)
    ]
    old = paired(
        indexed, old_points, options.reference_labels, options.missing,
        labels_argument="reference_labels", fewest=FEWEST_REFERENCE_POINTS,
    )  # fmt: skip
    sides = [
        replace(side, points=None) if _is_one_row(side, own) else side
        for side, own in zip(sides, new_points, strict=True)
    ]
    new = paired(sides, new_points, options.labels, options.missing, fewest=1)
    warn_if_not_sets(old.sides)
    labels = _in_classes_of(old.labels, new.labels) if old.labels and new.labels else None
    stacked = [
        replace(side, points=_stacked(first, side), source=first.source, scales=first.scales)
        for first, side in zip(old.sides, new.sides, strict=True)
    ]
    return replace(new, sides=stacked, labels=labels, reference=replace(old, sides=[]))


def _reference_points(reference: Any, names: Sequence[str]) -> list[Any]:
    """Of the data, and then of each embedding."""
    if not isinstance(reference, tuple | list) or len(reference) != 2:
        raise InputError("reference must be a pair, as in reference=(data, embedding).")
    data, embeddings = reference
    if not isinstance(embeddings, Mapping):
        if len(names) > 1 and embeddings is not None:
            raise InputError(
                f"Each embedding needs its own of the reference set, as in reference=(data, {{{names[0]!r}: ...}})."
            )
        return [data, *[embeddings] * len(names)]
    if lacking := [name for name in names if name not in embeddings]:
        raise InputError(f"reference has no embedding named {first_few(dict.fromkeys(lacking))}. Give one for each.")
    # The runs of one setting share a name, and come as a list.
    runs = {name: list(embeddings[name]) if names.count(name) > 1 else [embeddings[name]] for name in names}
    for name, own in runs.items():
        if len(own) != names.count(name):
            raise InputError(f"{name!r} has {names.count(name)} runs, but {len(own)} in reference. Give one for each.")
    return [data, *(runs[name].pop(0) for name in names)]


def _converted(new: Side, old: Side) -> tuple[Any, Any]:
    """For precomputed distances, the reference points are the numbers of their columns."""
    if new.metric == "precomputed":
        matrix = as_distances_to_reference(new.points, new.argument)
        check_point_count(matrix.shape[1], old.argument, FEWEST_REFERENCE_POINTS)
        return matrix, np.arange(matrix.shape[1])
    if old.points is None:
        raise InputError(f"reference has nothing for {new.argument}. Only precomputed distances can do without it.")
    # Under its own metric, each set would have its huge whole numbers shifted by another amount.
    metric = new.metric if new.metric == "bits" else None
    others = as_points(old.points, old.argument, metric, FEWEST_REFERENCE_POINTS)
    points = as_points(new.points, new.argument, metric, fewest=1)
    if points.shape == (others.shape[1], 1) and _is_flat(new.points):
        points = points.T
    if points.shape[1] != others.shape[1]:
        raise InputError(
            f"{new.argument} has {points.shape[1]} columns, but its reference has {others.shape[1]}. "
            "Both need the same columns."
        )
    return in_column_order(points, _column_names(new.points), _column_names(old.points), new.argument), others


def _is_flat(points: Any) -> bool:
    return (len(points.shape) if hasattr(points, "shape") else np.ndim(points)) == 1


def _column_names(points: Any) -> list[Any]:
    return list(points.index) if is_from(points, "pandas", "Series") else [name for name, _ in columns_of(points) or ()]


def in_column_order(points: Any, names: Sequence[Any], wanted: Sequence[Any], argument: str) -> Any:
    """Columns pair by name if both sets have the same names, and by position if they share none."""
    if list(names) == list(wanted) or len(names) != len(wanted) or not set(names) & set(wanted):
        return points
    if set(names) != set(wanted) or len(set(names)) < len(names):
        raise InputError(
            f"The columns of {argument} cannot be paired with those of its reference, which has "
            f"{first_few(name for name, own in zip(wanted, names, strict=True) if name != own)} in their places. "
            "Give both the same names."
        )
    places = {name: place for place, name in enumerate(names)}
    return points[:, [places[name] for name in wanted]]


def _by_columns(old: Side, matrix: Any) -> Side:
    return replace(old, points=matrix.iloc[:1].T if is_from(matrix, "pandas", "DataFrame") else None)


def _is_one_row(side: Side, points: Any) -> bool:
    """The index of a single point numbers its columns."""
    return points.shape[0] == 1 and is_from(side.points, "pandas", "Series")


def _stacked(old: Side, new: Side) -> Any:
    if new.metric == "precomputed":
        return DistancesToReference(new.points, old.points)
    both = old.points, new.points
    if any(map(is_sparse, both)):
        from scipy.sparse import csr_array, vstack

        rows = vstack([csr_array(each if is_sparse(each) else shim.to_host(each)) for each in both])
        return as_points(rows, new.argument, new.metric)
    if place := find_place(None, both):
        return place.xp.concat([place.take_in(each) for each in both])
    return np.concatenate(both)


def _in_classes_of(old: Labels, new: Labels) -> Labels:
    """With the classes that only new points have at the end."""
    check_classes(old)
    classes = {name: code for code, name in enumerate(dict.fromkeys((*old.classes, *new.classes)))}
    if len(new.classes) > 1 and len(classes) == len(old.classes) + len(new.classes):
        raise InputError(
            f"labels ({first_few(new.classes, 3)}) and reference_labels ({first_few(old.classes, 3)}) have no class "
            "in common. Name the classes of both sets alike."
        )
    codes: Array = np.array([*(classes[name] for name in new.classes), UNLABELED], np.int32)
    return Labels(codes[new.codes], tuple(classes))
