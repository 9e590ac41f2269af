"""The other readings of a table: without its doubtful columns, or standardized. `side` holds a sample of its rows."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from corank._core import shim
from corank._core.inputs import Side
from corank._core.scaling import METRICS_WITHOUT_SCALE, Scales
from corank._core.source import Reading
from corank._core.types import Array, Floats
from corank._io.files.names import CODES, COMPONENTS, OUTCOMES, PICTURES, PLACEHOLDERS, TIMES, families
from corank._io.files.selection import as_ranges, listed

MARGIN_OF_THE_COSINE = 0.3  # which fits most pictures a little better than Euclidean distance does

_MOST_STRAYS = 5  # more columns of one kind than this are what the table is made of
_ROWS_TO_FIND_COPIES_IN = 80
_DWARFING = 3  # times the standard deviation
_MOST_GROUPS, _FEWEST_ROWS_TO_SUSPECT_CODES = 30, 20


def names_in(side: Side) -> list[str]:
    """Empty for a column whose name says nothing."""
    return ["" if PLACEHOLDERS.fullmatch(name or "") else name or "" for name in side.source.columns.values()]


def shown(side: Side, is_meant: Array) -> str:
    return listed(dict(pair for pair, meant in zip(side.source.columns.items(), is_meant, strict=True) if meant))


def spreads_of(points: Floats) -> Floats:
    """The columns' standard deviations, in a unit in which none overflows."""
    return (points / (np.abs(points).max() or 1)).std(axis=0, dtype=np.float64)


def readings_of_data(
    side: Side, whole: Any, pictures: Sequence[Side], codes: Array | None, scale: str | None
) -> Iterator[Reading]:
    """`whole` is all rows of it, and `codes` are the sample's labels."""
    if scale == "none":
        return
    yield from _without_doubtful_columns(side, whole, pictures, codes)
    if side.has_default_metric and all(COMPONENTS.search(name) for name in names_in(side)):  # as Seurat draws them
        remedy = 'If the picture was made by that, pass metric="cosine"; if not, pass metric="euclidean".'
        yield Reading("by cosine distance", side.points, "cosine", remedy, "keeps more", MARGIN_OF_THE_COSINE)
    if scale is None:
        yield from standardized(side.points, side.metric)


def standardized(points: Floats, metric: Any) -> Iterator[Reading]:
    if metric in (*METRICS_WITHOUT_SCALE, "dot"):
        return
    remedy = 'If the picture was made from those, pass scale="standard"; if not, pass scale="none".'
    # A poor picture of some of the columns fits these a little better too, so like scales need more proof.
    spreads, scaled = spreads_of(points), Scales.of(points).applied(points)
    are_alike = spreads.max() < _DWARFING * np.median(spreads)
    yield Reading("with standardized columns", scaled, metric, remedy, margin=0.35 if are_alike else 0.15)


def _without_doubtful_columns(
    side: Side, whole: Any, pictures: Sequence[Side], codes: Array | None
) -> Iterator[Reading]:
    names = names_in(side)
    unscaled = side.points if side.scales is None else side.scales.undone(side.points)
    is_whole = (np.abs(unscaled - np.rint(unscaled)) < 1e-6).all(axis=0) & (np.abs(unscaled).max(axis=0) > 0.5)
    n_values = np.zeros(len(names), int)
    n_values[is_whole] = 1 + np.count_nonzero(np.diff(np.sort(unscaled[:, is_whole], axis=0), axis=0), axis=0)
    swamping = list(_swamping(side.points))
    is_code = np.array([bool(TIMES.search(name)) for name in names])
    for place in np.flatnonzero(n_values > 1).tolist():
        is_named = CODES.search(names[place]) or (OUTCOMES.search(names[place]) and n_values[place] <= _MOST_GROUPS)
        is_code[place] |= bool(is_named) or (
            _is_stepped(whole[:, place])
            if n_values[place] == len(unscaled)
            else codes is not None and _is_same_grouping(unscaled[:, place], n_values[place], codes)
        )
    # Under no header, numbers that name the rows stand before the fractions, and dwarf them.
    if not any(names) and is_whole[:2].sum() == is_whole.sum() and is_whole[0] and swamping:
        is_code |= is_whole & swamping[-1]
    doubts = {
        "a code or a group": is_code,
        "a picture": _pictures_among(unscaled, names, pictures),
        "no component": _beside_components(names),
    }
    looks = " or ".join(what for what, found in doubts.items() if found.any())
    yield from _without(side, np.any([*doubts.values()], axis=0), f"which may be {looks}", "moves")
    is_group = (n_values > 1) & (n_values <= min(_MOST_GROUPS, len(unscaled) // 5))
    for place in np.flatnonzero(is_group).tolist() if is_group.sum() <= _MOST_STRAYS else ():
        yield from _without(side, np.arange(len(names)) == place, "which may be a group", "nothing is left")
    for are_largest in swamping:
        yield from _without(side, are_largest, "whose values dwarf the rest", "better")


def readings_of_picture(side: Side, data: Side) -> Iterator[Reading]:
    """Unless names mark all its columns as axes, or they are the data's own."""
    names, points = names_in(side), side.points
    are_axes = len(names) in map(len, families(names)) or all(PICTURES.search(name) for name in names)
    are_the_datas = all(names) and set(names) <= set(names_in(data))
    if side.source.is_chosen or are_axes or are_the_datas or np.array_equal(points, data.points):
        return
    is_whole = (points == np.rint(points)).all(axis=0)
    if (~is_whole).sum() >= 2:
        yield from _without(side, is_whole, "which may be a group or a count", "moves")
    if 2 < (~is_whole).sum() <= 2 + _MOST_STRAYS:
        further = is_whole | ((~is_whole).cumsum() > 2)
        yield from _without(side, further, "which may be no axis", "moves" if all(names) else "better")


def _without(side: Side, is_out: Array, why: str, asks_if: Any) -> Iterator[Reading]:
    if not is_out.any() or is_out.all():
        return
    flag, numbers = side.source.flag, np.array(list(side.source.columns))
    if flag:
        leave_out, keep = (f"{flag} {as_ranges(each.tolist())}" for each in (numbers[~is_out], numbers))
    else:
        names = [side.source.columns[number] or number - 1 for number in numbers[is_out].tolist()]
        leave_out = f"the frame after .drop(columns={names})"
        keep = (
            'scale="none", or its .to_numpy()'
            if side.metric_option == "metric" and not side.scales
            else "its .to_numpy()"
        )
    remedy = f"To leave that out, pass {leave_out}; to keep it, pass {keep}."
    if side.source.is_chosen:  # it is listed only since it may explain why another reading fits
        remedy, asks_if = "", "better"
    yield Reading(f"without {shown(side, is_out)}, {why}", side.points[:, ~is_out], side.metric, remedy, asks_if)


def _swamping(points: Floats) -> Iterator[Array]:
    """Each set of a few columns of which even the least spreads far wider than all the rest together."""
    variances = spreads_of(points) ** 2
    for least in np.sort(variances)[::-1][:_MOST_STRAYS]:
        if least > _DWARFING**2 * variances[variances < least].sum() > 0:
            yield variances >= least


def _is_stepped(column: Any) -> bool:
    """Whether values that all differ mostly follow each other at one step, as numbers that were handed out do."""
    gaps = np.diff(np.sort(shim.to_host(column)))
    return len(gaps) + 1 >= _FEWEST_ROWS_TO_SUSPECT_CODES and bool(np.median(gaps) - gaps.min() < 1e-6 * gaps.min())


def _is_same_grouping(column: Floats, n_values: int, codes: Array) -> bool:
    return n_values == codes.max() + 1 and n_values == len(np.unique(np.column_stack([column, codes]), axis=0))


def _pictures_among(points: Floats, names: Sequence[str], pictures: Sequence[Side]) -> Array:
    """Columns that are named for a method, and copies of a picture's axes.

    A plot of two features is a copy too. Those belong to a longer family, lead the table, or have names of their own.
    """
    found = np.array([bool(PICTURES.search(name)) for name in names])
    named_axes, head = list(map(set, families(names))), points[:_ROWS_TO_FIND_COPIES_IN]
    for picture in (each for each in pictures if isinstance(each.points, np.ndarray) and each.points.shape[1] <= 3):
        # One of the two may have been written with fewer digits.
        axes = picture.points[: len(head)].T
        errors = [np.abs(head - axis[:, None]).max(axis=0) / (np.ptp(axis) or 1) for axis in axes]
        copies = {int(error.argmin()) for error in errors if error.min() < 5e-3}
        own, drawn = {names[place] for place in copies} - {""}, set(names_in(picture)) - {""}
        are_features = copies == set(range(len(copies))) or (own != drawn and len({name[:-1] for name in own}) > 1)
        if len(copies) == len(axes) and not any(copies < each for each in named_axes):
            found[list(copies)] |= copies in named_axes or not are_features
    return found


def _beside_components(names: Sequence[str]) -> Array:
    """What stands outside a family such as PC1 to PC50."""
    family = max(families(names), key=len, default=[])
    is_of_components = len(family) > max(2, len(names) / 2) and bool(COMPONENTS.search(names[family[0]]))
    return ~np.isin(np.arange(len(names)), family) & is_of_components
