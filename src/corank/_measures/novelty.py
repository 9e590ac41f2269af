"""How far new points lie from a reference set, and whether a picture puts them on a rim that the data lacks.

These compare new points with a sample of the reference set's own points, so they are no rows of the table of measures.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from corank._core.types import Array, Floats

OUTER_SHARE = 0.2  # of the reference points, which are said to be on the rim
_FEWEST_FOR_A_LIMIT = 20
_LEAST_LIMIT = 1.25  # On a grid, every reference point has nearly the same radius.
_DRAWN_AROUND = 50
# A rim is false if the picture has so many more new points on it, and the data accounts for little of that.
_EXCESS_ON_THE_RIM, _STANDARD_ERRORS, _MOST_ACCOUNTED_FOR = 0.3, 3, 0.25


class Points(NamedTuple):
    """Some new points, or some of the reference set's own."""

    drawn: Floats
    novelty: Floats
    neighbors: Sequence[Array] | Array  # in the data, among the reference points


def novelty_limit(own: Floats) -> float:
    """Past this a point is far: three times as far above the reference's median of 1 as its 99th percentile is."""
    if len(own) < _FEWEST_FOR_A_LIMIT:
        return math.inf
    return max(1 + 3 * (float(np.quantile(own, 0.99)) - 1), _LEAST_LIMIT)


def rim(picture: Floats, new: Points, own: Points) -> Floats:
    """The share of the new points that is on a rim in the picture, that in the data, and the sizes of both samples.

    The data puts a point on a rim if it is rather far from its neighbors, or if those are drawn on a rim themselves.
    """
    from scipy.spatial import KDTree

    unit = max(np.abs(picture).max(), np.abs(new.drawn).max()) or 1
    tree, k = KDTree(picture / unit, balanced_tree=False), min(_DRAWN_AROUND, len(picture) - 1)

    def lopsidedness(places: Floats, is_own: bool) -> Floats:
        """0 where the nearest reference points surround a place, and 1 where all of them lie one way."""
        lengths, found = tree.query(places / unit, np.arange(1, k + 1) + is_own)
        steps = tree.data[found] - places[:, None] / unit
        return np.linalg.norm(steps.sum(axis=1), axis=1) / lengths.sum(axis=1).clip(np.finfo(float).tiny)

    def figures(points: Points) -> tuple[Floats, Floats, Floats]:
        sizes = np.array(list(map(len, points.neighbors)))
        others, places = np.unique(np.concatenate(points.neighbors), return_inverse=True)
        of_neighbors = np.add.reduceat(lopsidedness(picture[others], True)[places], sizes.cumsum() - sizes) / sizes
        return lopsidedness(points.drawn, points is own), points.novelty, of_neighbors

    in_picture, *in_data = (
        np.mean(of_new > np.quantile(of_own, 1 - OUTER_SHARE))
        for of_new, of_own in zip(figures(new), figures(own), strict=True)
    )
    return np.array([in_picture, max(in_data), len(new.drawn), len(own.drawn)])


def is_false_rim(figures: Floats) -> bool:
    in_picture, in_data, n_new, n_own = figures
    error = math.sqrt(2 * OUTER_SHARE * (1 - OUTER_SHARE) * (1 / n_new + 1 / n_own))
    excess = in_picture - OUTER_SHARE
    is_clear = excess >= max(_EXCESS_ON_THE_RIM, _STANDARD_ERRORS * error)
    return bool(is_clear and in_data - OUTER_SHARE <= _MOST_ACCOUNTED_FOR * excess)
