"""Score the other readings of a call's input, and stop with a question where the choice matters."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from corank._core.errors import InputError
from corank._core.inputs import Inputs, Side
from corank._core.metrics import FITTED_METRICS
from corank._core.precomputed import DistancesToReference
from corank._core.scaling import METRICS_WITHOUT_SCALE
from corank._core.source import Reading
from corank._io.files.names import COMPONENTS
from corank._io.readings import tables
from corank._io.readings.encodings import other_metric, reading_under
from corank._io.readings.fit import NEAREST, Fit, distances, drawn_neighbors, rows_of, sample_of

_FEWEST_ROWS = 10  # fewer cannot tell one fit from another
_TRUST_IN_THE_SAME_DATA = 0.97
_NEARLY_ALL = 0.95


def check_readings(inputs: Inputs, scale: str | None) -> None:
    """Go on in silence where the readings agree. The best fit is never taken unasked, since that would flatter.

    With a reference set, that is what is checked, as it is a whole picture.
    """
    sides, own = inputs.sides, inputs.reference or inputs
    metrics = [other_metric(side, sides[0]) for side in sides]
    has_doubts = any(metrics) or any(_is_table(side) or side.source.others for side in sides)
    if not has_doubts or len(own.kept) < _FEWEST_ROWS or not all(map(_can_be_sampled, sides)):
        return
    with np.errstate(all="ignore"):
        rows = sample_of(sides, len(own.kept))
        data, *pictures = samples = [replace(side, points=rows_of(side.points, rows)) for side in sides]
        readings = [
            [reading_under(metric, side, rows)] if metric else [] for side, metric in zip(sides, metrics, strict=True)
        ]
        if _is_table(data):
            codes = own.labels.codes[rows] if own.labels else None
            readings[0] += tables.readings_of_data(data, sides[0].points[: len(own.kept), :], pictures, codes, scale)
        if data.source.others:
            readings[0] += data.source.others(own.kept[rows])
        for side, found in zip(pictures, readings[1:], strict=True):
            found += tables.readings_of_picture(side, data) if _is_table(side) else ()
        if not pictures:
            _ask_without_a_picture(data, readings[0])
        elif any(readings):
            _compare(samples, readings)


def _can_be_sampled(side: Side) -> bool:
    if side.metric == "haversine":  # other widths are refused later
        return bool(side.points.shape[1] == 2)
    return not isinstance(side.points, DistancesToReference)


def _is_table(side: Side) -> bool:
    is_dense = hasattr(side.points, "shape") and not hasattr(side.points, "tocsr")
    has_columns = is_dense and side.points.shape[1] == len(side.source.columns) > 1
    return side.source.is_table and has_columns and side.metric not in ("bits", "haversine")


def _compare(sides: Sequence[Side], readings: Sequence[Sequence[Reading]]) -> None:
    data, *pictures = sides
    in_data, drawn = distances(data.points, data.metric), [drawn_neighbors(s.points, s.metric) for s in pictures]
    # The data as it is comes last, as if it were a picture of each other reading.
    stand_in = [drawn_neighbors(data.points, data.metric)] if data.source.others else []
    of_data = [Fit.of_each(distances(reading.points, reading.metric), drawn + stand_in) for reading in readings[0]]
    for number, (picture, own) in enumerate(zip(pictures, Fit.of_each(in_data, drawn), strict=True)):
        others = [drawn_neighbors(reading.points, reading.metric) for reading in readings[number + 1]]
        found = zip(readings[number + 1], Fit.of_each(in_data, others) if others else [], strict=True)
        _ask(
            picture, picture, own, [(reading, fit) for reading, fit in found if fit.calls_for_a_question(own, reading)]
        )
        # Fewer columns flatter a picture, so a wider reading need not fit better to be the one that it came from.
        doubts = [
            (reading, fits[number])
            for reading, fits in zip(readings[0], of_data, strict=True)
            if fits[number].calls_for_a_question(own, reading)
            or (stand_in and reading.points.shape[1] > data.points.shape[1] and fits[number].knows_more_than(fits[-1]))
        ]
        _ask(data, picture, own, doubts)


def _ask(side: Side, picture: Side, own: Fit, doubts: Sequence[tuple[Reading, Fit]]) -> None:
    if not doubts:
        return
    # A reading that is doubtful in itself comes first. Of the others only the best counts, as it explains the rest,
    # so nothing is asked if the user has already said no to that one.
    reading, fit = max(doubts, key=lambda pair: (pair[0].asks_if not in ("better", "keeps more"), pair[1].merit))
    if reading.remedy:
        raise InputError(
            f"{side.argument} can be read in two ways, and it matters. On a sample of rows, "
            f"{'it' if side is picture else picture.argument} has a trustworthiness of {own.trust.mean():.3f} and "
            f"keeps {own.kept.mean():.0%} of the {NEAREST} nearest neighbors {side.source.as_it_is}, but "
            f"{fit.trust.mean():.3f} and {fit.kept.mean():.0%} {reading.told}. {reading.remedy}"
        )


def _ask_without_a_picture(data: Side, readings: Sequence[Reading]) -> None:
    """The data as it is stands in for the picture."""
    for reading in (each for each in readings if each.asks_if in ("moves", "always")):
        [fit] = Fit.of_each(distances(reading.points, reading.metric), [drawn_neighbors(data.points, data.metric)])
        if reading.asks_if == "always" or fit.trust.mean() < _TRUST_IN_THE_SAME_DATA:
            raise InputError(
                f"{data.argument} can be read in two ways, and it matters. A point keeps {fit.kept.mean():.0%} of its "
                f"{NEAREST} nearest neighbors {reading.told}. {reading.remedy}"
            )


def check_scale(inputs: Inputs, scale: str | None) -> None:
    """Before a picture is made of a table, which may have a few columns that drown the rest, or a column of groups."""
    data = inputs.sides[0]
    if not _is_table(data):
        return
    rows = sample_of([data], len(inputs.kept))
    sample = replace(data, points=rows_of(data.points, rows))
    if scale is None and data.metric not in (*METRICS_WITHOUT_SCALE, *FITTED_METRICS):
        _ask_about_wide_columns(sample)
    codes = inputs.labels.codes[rows] if inputs.labels else None
    for reading in tables.readings_of_data(sample, data.points, [], codes, scale):
        if reading.asks_if == "moves":
            raise InputError(
                f"{data.argument} can be read in two ways, and a picture shows what it is told. It could be drawn "
                f"{reading.told}. {reading.remedy}"
            )


def _ask_about_wide_columns(data: Side) -> None:
    if all(COMPONENTS.search(name) for name in tables.names_in(data)):
        return
    variances = tables.spreads_of(data.points) ** 2
    for least in np.sort(variances)[::-1][: np.clip(len(variances) // 10, 1, 3)]:
        if (held := variances[variances >= least].sum()) > _NEARLY_ALL * variances.sum() and variances.min() < least:
            raise InputError(
                f"{held / variances.sum():.1%} of the variance of {data.argument} is in "
                f"{tables.shown(data, variances >= least)}, so a picture would show little else. To give each column "
                'the same weight, pass scale="standard"; if they are meant as they are, pass scale="none".'
            )
