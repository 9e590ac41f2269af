"""Measures of the classes' centroids. Points without a label take no part."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from corank._core.errors import InputError
from corank._core.inputs import Inputs, Side
from corank._core.options import Options
from corank._core.record import Record
from corank._core.types import Array, Floats
from corank._measures.coordinates import MOST_VALUES_IN_A_TABLE, coordinates_of, dense_chunks, mean_row, width_of
from corank._measures.demands import check_euclidean, count_classes
from corank._measures.measure import (
    UP_FROM_ZERO,
    Check,
    Formula,
    Measure,
    Spaces,
    Survey,
    constant,
    in_both_spaces,
    of_space,
    of_survey,
)

MOST_CLASSES = 2000  # there is a table of all pairs of them

Arrays = dict[str, Array]


class Classes:
    """The labeled points of one space. Classes are numbered without gaps."""

    def __init__(self, side: Side, codes: Array, options: Options) -> None:
        self.shares_ties = options.ties != "index"  # if not, the earlier class wins
        self.n, self.rows = len(codes), np.flatnonzero(codes >= 0)
        _, self.codes, self.sizes = np.unique(codes[self.rows], return_inverse=True, return_counts=True)
        self.count, self.points = len(self.sizes), coordinates_of(side, self.rows)

    @cached_property
    def members(self) -> list[Array]:
        return np.split(np.argsort(self.codes, kind="stable"), np.cumsum(self.sizes)[:-1])

    @cached_property
    def centroids(self) -> Floats:
        return np.array([mean_row(self.points[rows]) for rows in self.members])

    @cached_property
    def gaps(self) -> Floats:
        """Between every two centroids."""
        from scipy.spatial.distance import pdist, squareform

        return squareform(pdist(self.centroids))

    def to_own_centroid(self) -> Floats:
        offsets = (rows - self.centroids[self.codes[chunk]] for chunk, rows in dense_chunks(self.points))
        return np.concatenate([np.linalg.norm(each, axis=1) for each in offsets])

    def losses(self) -> Iterator[tuple[Array, Array, Array]]:
        """For some points at a time: their classes, the centroids that beat their own, and those that tie with it."""
        from scipy.spatial.distance import cdist

        for chunk, rows in dense_chunks(self.points, self.count):
            lengths, codes = cdist(rows, self.centroids), self.codes[chunk, None]
            own = np.take_along_axis(lengths, codes, axis=1)
            classes = np.arange(self.count)
            is_level = (lengths == own) & (classes != codes)
            is_nearer = (lengths < own) | (is_level & (classes < codes) & (not self.shares_ties))
            yield codes[:, 0], is_nearer, is_level & self.shares_ties


def check_classes(chosen: slice = slice(None), fewest: int = 2) -> Check:
    """For a measure of the centroids in these spaces."""

    def check(name: str, inputs: Inputs, options: Options) -> None:
        check_euclidean(name, inputs.sides[chosen])
        count = count_classes(inputs)
        if count and not fewest <= count <= MOST_CLASSES:
            raise InputError(
                f"{name} takes from {fewest} to {MOST_CLASSES:,} classes, and labels has {count:,}. Leave it out."
            )
        for side in inputs.sides[chosen]:
            if count * width_of(side) > MOST_VALUES_IN_A_TABLE:
                raise InputError(
                    f"{name} holds a centroid for each class, and {count:,} of them in the {width_of(side):,} columns "
                    f"of {side.argument} are past its limit of {MOST_VALUES_IN_A_TABLE:,} values. Leave it out."
                )

    return check


def in_one_space(name: str, space: str, score: Callable[[Classes, Options], Arrays]) -> Survey:
    """Of the data or of each embedding. `score` names its arrays as for an embedding."""

    def named(key: str) -> str:
        measure, dot, rest = key.partition(".")
        return of_space(measure, space) + dot + rest

    def compute(spaces: Spaces, sides: Sequence[Side], options: Options) -> Iterator[Arrays]:
        for side in sides[chosen]:
            arrays = {named(key): array for key, array in score(Classes(side, spaces.codes, options), options).items()}
            yield from [arrays] * (len(sides) - 1 if space == "data" else 1)

    chosen = slice(0, 1) if space == "data" else slice(1, None)
    return Survey(of_space(name, space), check_classes(chosen), compute)


def _across_spaces(
    name: str, describe: Callable[[Classes], Any], compare: Callable[[Any, Any], dict[str, float]], fewest: int = 2
) -> Survey:
    def compute(spaces: Spaces, sides: Sequence[Side], options: Options) -> Iterator[Arrays]:
        described = (describe(Classes(side, spaces.codes, options)) for side in sides)
        data = next(described)
        for embedding in described:
            yield {key: np.array(value) for key, value in compare(data, embedding).items()}

    return Survey(name, check_classes(fewest=fewest), compute)


def _distance_consistency(classes: Classes, options: Options) -> Arrays:
    per_point = np.full(classes.n, np.nan)
    per_point[classes.rows] = np.concatenate(
        [~is_nearer.any(axis=1) / (1 + is_level.sum(axis=1)) for _, is_nearer, is_level in classes.losses()]
    )
    return {"distance_consistency": np.array(np.nanmean(per_point)), "distance_consistency.per_point": per_point}


def _calinski_harabasz(classes: Classes, options: Options) -> Arrays:
    n, count = len(classes.rows), classes.count
    between = classes.sizes @ classes.gaps**2 @ classes.sizes / (2 * n)
    with np.errstate(divide="ignore", invalid="ignore"):
        ratio = between * (n - count) / (np.square(classes.to_own_centroid()).sum() * (count - 1))
    return {"calinski_harabasz": np.array(ratio)}


def _davies_bouldin(classes: Classes, options: Options) -> Arrays:
    radii = np.bincount(classes.codes, classes.to_own_centroid()) / classes.sizes
    with np.errstate(divide="ignore", invalid="ignore"):
        overlaps = (radii[:, None] + radii) / classes.gaps
    np.fill_diagonal(overlaps, 0)
    return {"davies_bouldin": np.array(overlaps.max(axis=1).mean())}


def _consistency_of_pairs(classes: Classes) -> Floats:
    """The distance consistency of each two classes on their own."""
    lost = np.zeros((classes.count, classes.count))
    for codes, is_nearer, is_level in classes.losses():
        points, rivals = np.nonzero(is_nearer | is_level)
        np.add.at(lost, (codes[points], rivals), np.where(is_nearer[points, rivals], 1, 0.5))
    return (1 - (lost + lost.T) / (classes.sizes[:, None] + classes.sizes))[np.triu_indices(classes.count, 1)]


def _loss_and_gain(data: Floats, embedding: Floats) -> dict[str, float]:
    return {
        "label_trustworthiness": 1 - np.maximum(data - embedding, 0).mean(),
        "label_continuity": 1 - np.maximum(embedding - data, 0).mean(),
    }


def _pair_gaps(classes: Classes) -> Floats:
    return classes.gaps[np.triu_indices(classes.count, 1)]


def _rank_correlation(data: Floats, embedding: Floats) -> dict[str, float]:
    from scipy.stats import spearmanr

    varies = np.ptp(data) > 0 and np.ptp(embedding) > 0
    return {"centroid_correlation": spearmanr(data, embedding).statistic if varies else math.nan}


def _third(count: int) -> int:
    return max(1, (count - 1) // 3)


def _nearest_third(classes: Classes) -> tuple[Floats, bool]:
    """How far each centroid is among each one's nearest, where tied ones share places; and whether all coincide."""
    from scipy.stats import rankdata

    gaps = classes.gaps + np.diag(np.full(classes.count, np.inf))
    first, last = (rankdata(gaps, end if classes.shares_ties else "ordinal", axis=1) for end in ("min", "max"))
    return np.clip((_third(classes.count) + 1 - first) / (last + 1 - first), 0, 1), not classes.gaps.any()


def _share_kept(data: tuple[Floats, bool], embedding: tuple[Floats, bool]) -> dict[str, float]:
    """As with points, a tie is kept whole where both spaces have the same one, and else by chance."""
    real, drawn = data[0], embedding[0]
    is_same = (real == drawn).all(axis=1, keepdims=True) & (data[1] == embedding[1])
    return {"class_neighbors": np.where(is_same, real, real * drawn).sum() / real.sum()}


def _share_by_chance(record: Record, _: None) -> float:
    assert record.codes is not None
    count = len(np.unique(record.codes[record.codes >= 0]))
    return _third(count) / (count - 1)


NEEDS = ("extra", "labels")


def _rows(space: str) -> list[Measure]:
    def formula(name: str, score: Callable[[Classes, Options], Arrays], **more: Any) -> Formula:
        return of_survey(in_one_space(name, space, score), of_space(name, space), **more)

    return [
        Measure("distance_consistency", f"Is a point nearest to its own class's centroid in the {space}?",
                (0, 1), "higher", "about 1 / classes", NEEDS,
                formula("distance_consistency", _distance_consistency, per_point=True)),
        Measure("calinski_harabasz", f"How far apart are the classes in the {space}, for their own spread?",
                UP_FROM_ZERO, "higher", "about 1", NEEDS, formula("calinski_harabasz", _calinski_harabasz)),
        Measure("davies_bouldin", f"How much does each class overlap its worst rival in the {space}?",
                UP_FROM_ZERO, "lower", "none", NEEDS, formula("davies_bouldin", _davies_bouldin)),
    ]  # fmt: skip


_PAIRS = _across_spaces("label_trustworthiness", _consistency_of_pairs, _loss_and_gain)
_GAPS = _across_spaces("centroid_correlation", _pair_gaps, _rank_correlation, fewest=3)
_NEAREST = _across_spaces("class_neighbors", _nearest_third, _share_kept, fewest=3)

ROWS = [
    *in_both_spaces(_rows),
    Measure("label_trustworthiness", "Are classes that are apart in the data drawn apart?",
            (0, 1), "higher", "none", NEEDS, of_survey(_PAIRS, "label_trustworthiness"),
            _comes_with=("label_continuity",)),
    Measure("label_continuity", "Are classes that mix in the data drawn mixed?",
            (0, 1), "higher", "none", NEEDS, of_survey(_PAIRS, "label_continuity"),
            _comes_with=("label_trustworthiness",)),
    Measure("centroid_correlation", "Are the gaps between classes drawn in their real order?",
            (-1, 1), "higher", "0", NEEDS, of_survey(_GAPS, "centroid_correlation", chance=constant(0.0))),
    Measure("class_neighbors", "What share of each class's nearest classes is kept?",
            (0, 1), "higher", "about 1 / 3", NEEDS, of_survey(_NEAREST, "class_neighbors", chance=_share_by_chance)),
]  # fmt: skip
