"""How far new points lie from a reference set, and whether a picture puts them on a rim that the data lacks.

These compare new points with a sample of the reference set's own points, so they are no rows of the table of measures.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from corank._core.types import Array, Floats

OUTER_SHARE = 0.2  # of the reference points, which are said to be on the rim
_FEWEST_FOR_A_LIMIT = _FEWEST_LANDMARKS = 20
_LEAST_LIMIT = 1.25  # On a grid, every reference point has nearly the same radius.
_DRAWN_AROUND = 50
_SMOOTHING = 0.01  # of the mean distance. Without it, the interpolation can be singular, as under cosine.
_NEARLY_A_COPY = 0.1  # of the reference set's spacing
# A rim is false if the picture has so many more new points on it, and the data accounts for little of that.
_EXCESS_ON_THE_RIM, _STANDARD_ERRORS, _MOST_ACCOUNTED_FOR = 0.3, 3, 0.25


class Points(NamedTuple):
    """Some new points, or some of the reference set's own."""

    drawn: Floats
    novelty: Floats
    neighbors: Sequence[Array] | Array  # in the data, among the reference points


class Landmarks(NamedTuple):
    """Some reference points, and the distances to them in the data."""

    rows: Array
    lengths: Floats  # a row for each of them, and then one for each new point, in units of the spacing


def landmarks_among(rows: Array, n_columns: int, lengths_to: Callable[[Array], Floats]) -> Landmarks | None:
    """None if they cannot tell which directions a picture shows, as with fewer points than columns."""
    fewest = max(n_columns, _FEWEST_LANDMARKS)
    if len(rows) < fewest or not np.isfinite(lengths := lengths_to(rows)).all():
        return None
    # A copy gives away the place of a landmark that is left out.
    copies = np.flatnonzero(np.tril(lengths[: len(rows)] < _NEARLY_A_COPY, -1).any(axis=1))
    if len(rows) - len(copies) < fewest:
        return None
    return Landmarks(np.delete(rows, copies), np.delete(np.delete(lengths, copies, 0), copies, 1))


def novelty_limit(own: Floats) -> float:
    """Past this a point is far: three times as far above the reference's median of 1 as its 99th percentile is."""
    if len(own) < _FEWEST_FOR_A_LIMIT:
        return math.inf
    return max(1 + 3 * (float(np.quantile(own, 0.99)) - 1), _LEAST_LIMIT)


def rim(picture: Floats, new: Points, own: Points, landmarks: Callable[[], Landmarks | None]) -> Floats:
    """The share of the new points that is on a rim in the picture, that in the data, and the sizes of both samples.

    The data puts a point on a rim if it is rather far from its neighbors, if those are drawn on a rim themselves, or
    if it lands on one when old and new points are redrawn alike. Its share is NaN if only redrawing could tell,
    and there are no landmarks.
    """
    unit = max(np.abs(picture).max(), np.abs(new.drawn).max()) or 1
    lopsidedness = _lopsidedness_among(picture / unit)

    def figures(points: Points) -> tuple[Floats, Floats, Floats]:
        sizes = np.array(list(map(len, points.neighbors)))
        others, places = np.unique(np.concatenate(points.neighbors), return_inverse=True)
        of_neighbors = np.add.reduceat(lopsidedness(picture[others] / unit, True)[places], sizes.cumsum() - sizes)
        return lopsidedness(points.drawn / unit, points is own), points.novelty, of_neighbors / sizes

    in_picture, *in_data = map(_share_outside, figures(new), figures(own))
    shares = np.array([in_picture, max(in_data), len(new.drawn), len(own.drawn)])
    # Redrawing can take as long as the scores, and only a rim that would be called false needs it.
    if is_false_rim(shares):
        found = landmarks()
        shares[1] = max(shares[1], _share_when_redrawn(picture / unit, found)) if found else np.nan
    return shares


def _share_when_redrawn(picture: Floats, landmarks: Landmarks) -> float:
    new_places, own_places = _redrawn(picture[landmarks.rows], landmarks.lengths)
    lopsidedness = _lopsidedness_among(own_places)
    return _share_outside(lopsidedness(new_places, False), lopsidedness(own_places, True))


def _share_outside(of_new: Floats, of_own: Floats) -> float:
    return float(np.mean(of_new > np.quantile(of_own, 1 - OUTER_SHARE)))


def _lopsidedness_among(picture: Floats) -> Callable[[Floats, bool], Floats]:
    """It is 0 where the picture's nearest points surround a place, and 1 where all of them lie one way."""
    from scipy.spatial import KDTree

    tree, k = KDTree(picture, balanced_tree=False), min(_DRAWN_AROUND, len(picture) - 1)

    def lopsidedness(places: Floats, is_own: bool) -> Floats:
        lengths, found = tree.query(places, np.arange(1, k + 1) + is_own)
        steps = picture[found] - places[:, None]
        return np.linalg.norm(steps.sum(axis=1), axis=1) / lengths.sum(axis=1).clip(np.finfo(float).tiny)

    return lopsidedness


def _redrawn(places: Floats, lengths: Floats) -> tuple[Floats, Floats]:
    """Interpolate the places of the new points from the landmarks', and that of each landmark from the others'.

    A shift along a few of many columns hardly changes who is near. This learns which directions the picture shows.
    """
    from_own, from_new = np.split(lengths / lengths.mean(), [len(places)])
    system = np.pad(from_own - _SMOOTHING * np.eye(len(places)), (0, 1), constant_values=1)
    system[-1, -1] = 0
    inverse = np.linalg.inv(system)
    weights = inverse[:, :-1] @ places
    # A weight over its diagonal entry is the error that a fit without that landmark would make there.
    left_out = places - weights[:-1] / inverse.diagonal()[:-1, None]
    return from_new @ weights[:-1] + weights[-1], left_out


def is_false_rim(figures: Floats) -> bool:
    in_picture, in_data, n_new, n_own = figures
    error = math.sqrt(2 * OUTER_SHARE * (1 - OUTER_SHARE) * (1 / n_new + 1 / n_own))
    excess = in_picture - OUTER_SHARE
    is_clear = excess >= max(_EXCESS_ON_THE_RIM, _STANDARD_ERRORS * error)
    return bool(is_clear and in_data - OUTER_SHARE <= _MOST_ACCOUNTED_FOR * excess)
