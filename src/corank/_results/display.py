"""Choices that the figures and the report share: colors, scales and the points of a curve worth drawing."""

import numpy as np

from corank._core.types import Array, Floats
from corank._measures.measure import Measure
from corank._results.values import Band, Curve

# Petroff's ten colors (2021), chosen to stay apart under color-vision deficiency.
COLORS = (
    "#3f90da",
    "#ffa90e",
    "#bd1f01",
    "#832db6",
    "#94a4a2",
    "#a96b59",
    "#e76300",
    "#b9ac70",
    "#717581",
    "#92dadd",
)
BACKGROUND = "#cfd2d6"
NEIGHBOR_COLORS = {"kept": "#0072b2", "false": "#d55e00", "missing": "#aa3377"}
NEIGHBOR_MEANINGS = {
    "kept": "near in both",
    "false": "near only in the picture",
    "missing": "near only in the data",
}

_MOST_CURVE_POINTS = 600


def color_range(measure: Measure) -> tuple[float, float]:
    """The measure's own scale. Scores below 0, where there can be any, share its darkest color."""
    return (measure.range[0], measure.range[1]) if measure.direction is None else (0.0, 1.0)


def badness(measure: Measure, values: Floats) -> Floats:
    """Larger for worse points."""
    return {None: np.abs, "higher": np.negative, "lower": np.positive}[measure.direction](values)


def drawn_k(curve: Curve) -> Array:
    """Evenly spread on a log axis, and every k where they are few."""
    if curve.k_max <= _MOST_CURVE_POINTS:
        return np.arange(1, curve.k_max + 1)
    return np.unique(np.rint(np.geomspace(1, curve.k_max, _MOST_CURVE_POINTS)).astype(np.int64))


def band_along(measure: Measure, curve: Curve, k: Array) -> Band | None:
    """The band at those of `k` that it spans. Between its own sizes it follows the curve, and so always holds it."""
    if (band := curve.band) is None:
        return None
    k = k[(k >= band.k[0]) & (k <= band.k[-1])]
    low, high = (
        np.clip(curve.values[k] + np.interp(np.log(k), np.log(band.k), end - curve.values[band.k]), *measure.range)
        for end in (band.low, band.high)
    )
    return Band(k, low, high)


def curve_range(measure: Measure, curves: list[Curve]) -> tuple[float, float]:
    """From chance to perfect, so that a weak result looks weak; wider where a score is below chance."""
    if measure.direction is None:
        return measure.range
    lowest = [np.nanmin(np.concatenate([curve.values, curve.chance])) for curve in curves]
    return float(min(lowest)), 1.0
