"""Small results: immutable, with named fields."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from corank._core.types import Array, Floats


class Frozen:
    """A base for dataclasses, which keep read-only copies of their arrays."""

    def __post_init__(self: Any) -> None:
        for attribute in fields(self):
            if isinstance(value := getattr(self, attribute.name), np.ndarray):
                frozen = value.copy()
                frozen.flags.writeable = False
                object.__setattr__(self, attribute.name, frozen)


@dataclass(frozen=True, eq=False)
class Band(Frozen):
    """The confidence intervals of an estimated curve, which `Curve.band` holds.

    Attributes
    ----------
    k
        The neighborhood sizes that have an interval. They include every `local_k`.
    low, high
        The ends of the interval at each of those sizes.

    Examples
    --------
    >>> import corank, numpy as np
    >>> data = np.random.default_rng(0).normal(size=(100, 3))
    >>> corank.analyze(data, data[:, :2], n_queries=50).curve("qnx").band.k
    array([ 1,  2,  5, 10, 20, 50])
    """

    k: Array
    low: Floats
    high: Floats


@dataclass(frozen=True, eq=False)
class Curve(Frozen):
    """A measure at every neighborhood size. `Analysis.curve` and `Analysis.recall_curve` make it.

    Attributes
    ----------
    name
        The name of the measure.
    k
        The sizes from 0 to n - 1, so that a size is also its own index. For recall, they count the candidates.
    values, chance
        The score and its chance level at each size. Both are NaN at 0 and past `k_max`.
    k_max
        The largest size that has a score.
    sampled
        Whether only a sample of the points was scored.
    band
        The confidence intervals of an estimate. It is None for exact scores, and for recall.
    approximate
        Whether the values are estimates, from `approximate=True`.

    Examples
    --------
    >>> import corank, numpy as np
    >>> data = np.random.default_rng(0).normal(size=(100, 3))
    >>> curve = corank.analyze(data, data[:, :2]).curve("trustworthiness")
    >>> curve.k_max, curve.values[[5, 20]].round(2)
    (50, array([0.87, 0.88]))
    """

    name: str
    k: Array = field(repr=False)
    values: Floats = field(repr=False)
    chance: Floats = field(repr=False)
    k_max: int
    sampled: bool
    band: Band | None = field(repr=False)
    approximate: bool = False


@dataclass(frozen=True)
class Interval:
    """A confidence interval for a score. `Analysis.confidence_interval` makes it.

    Attributes
    ----------
    low, high
        The ends of the interval. They are equal if the score is exact.

    Examples
    --------
    >>> import corank, numpy as np
    >>> data = np.random.default_rng(0).normal(size=(100, 3))
    >>> interval = corank.analyze(data, data[:, :2], n_queries=50).confidence_interval("qnx")
    >>> round(interval.low, 2), round(interval.high, 2)
    (0.62, 0.68)
    """

    low: float
    high: float


@dataclass(frozen=True)
class Difference:
    """The difference between the scores of two embeddings. `Comparison.difference` makes it.

    Attributes
    ----------
    value
        The first embedding's score minus the second's.
    low, high
        The ends of its confidence interval. That covers the sampling of points, and not another seed of either
        method.

    Examples
    --------
    >>> import corank, numpy as np
    >>> data = np.random.default_rng(0).normal(size=(100, 3))
    >>> both = corank.compare(data, {"two": data[:, :2], "one": data[:, :1]})
    >>> round(both.difference("two", "one", "qnx").value, 2)
    0.22
    """

    value: float
    low: float
    high: float

    def __repr__(self) -> str:
        fields = f"Difference(value={self.value!r}, low={self.low!r}, high={self.high!r})"
        return f"{fields}  # for these two pictures; the interval does not cover other seeds"


@dataclass(frozen=True, eq=False)
class LabelScore(Frozen):
    """How well the points find their classmates. `roc_auc` and `pr_auc` make it.

    Attributes
    ----------
    mean
        The mean over points, so that a large class weighs more.
    per_label
        The mean of each class, by its label.
    per_point
        Each row's value, or NaN if it has none.
    chance
        The score that a random embedding is expected to get.
    n_undefined
        How many scored points have no classmate to find. They are left out of the means.
    n_unlabeled
        How many scored points have no label. They are left out too.
    sampled
        Whether only a sample of the points was scored.

    Examples
    --------
    >>> import corank
    >>> from sklearn.datasets import load_iris
    >>> data, species = load_iris(return_X_y=True)
    >>> score = corank.roc_auc(data, species)
    >>> round(score.mean, 2), round(score.per_label[0], 2), score.chance
    (0.93, 1.0, 0.5)
    """

    mean: float
    per_label: Mapping[Any, float]
    per_point: Floats = field(repr=False)
    chance: float
    n_undefined: int
    n_unlabeled: int
    sampled: bool


@dataclass(frozen=True, eq=False)
class Neighbors(Frozen):
    """What became of one point's nearest neighbors. `Analysis.neighbors` makes it.

    Ranks count from 1. Each array of ranks is in the order of its rows.

    Attributes
    ----------
    point, k
        The row that was asked about, and the neighborhood size.
    kept
        The rows that are among its k nearest in both spaces, nearest in the data first.
    false
        The rows that are among them only in the embedding, nearest there first.
    missing
        The rows that are among them only in the data, nearest there first.
    kept_data_ranks, kept_embedding_ranks
        The ranks of the kept rows in each space.
    false_data_ranks, false_embedding_ranks
        The ranks of the false rows in each space.
    missing_data_ranks, missing_embedding_ranks
        The ranks of the missing rows in each space.
    approximate
        Whether the search was approximate. Ranks past the largest k are then estimates.

    Examples
    --------
    >>> import corank, numpy as np
    >>> data = np.random.default_rng(0).normal(size=(100, 3))
    >>> found = corank.analyze(data, data[:, :2]).neighbors(0, k=5)
    >>> found.false, found.false_data_ranks
    (array([52, 55, 48]), array([59, 76, 86]))
    """

    point: int
    k: int
    kept: Array
    false: Array
    missing: Array
    kept_data_ranks: Array
    kept_embedding_ranks: Array
    false_data_ranks: Array
    false_embedding_ranks: Array
    missing_data_ranks: Array
    missing_embedding_ranks: Array
    approximate: bool = False


@dataclass(frozen=True, eq=False)
class Density(Frozen):
    """How well an embedding keeps the density. `Analysis.density_preservation` makes it.

    Attributes
    ----------
    value
        The correlation of the log radii in the two spaces, from -1 to 1.
    k
        How many neighbors a radius is taken over.
    data_radius, embedding_radius
        Each row's mean distance to its k nearest in that space, or NaN if it was not scored.
    sampled
        Whether only a sample of the points was scored.
    approximate
        Whether the values are estimates, from `approximate=True`.

    Examples
    --------
    >>> import corank, numpy as np
    >>> data = np.random.default_rng(0).normal(size=(100, 3))
    >>> density = corank.analyze(data, data[:, :2]).density_preservation()
    >>> round(density.value, 2), density.data_radius.shape
    (0.8, (100,))
    """

    value: float
    k: int
    data_radius: Floats = field(repr=False)
    embedding_radius: Floats = field(repr=False)
    sampled: bool
    approximate: bool = False


@dataclass(frozen=True, eq=False)
class Histogram(Frozen):
    """Pairs of points, counted by rank or by distance. `Analysis.coranking` and `Analysis.shepard` make it.

    Attributes
    ----------
    counts
        `counts[i, j]` is the number of ordered pairs in bin i of the data and bin j of the embedding.
    data_edges, embedding_edges
        The edges of the bins. A bin includes its lower edge.
    sampled
        Whether only the pairs that start at a sampled point were counted.

    Examples
    --------
    >>> import corank, numpy as np
    >>> data = np.random.default_rng(0).normal(size=(100, 3))
    >>> int(corank.analyze(data, data[:, :2], extra="coranking").coranking().counts.sum())
    9900
    """

    counts: Array = field(repr=False)
    data_edges: Array = field(repr=False)
    embedding_edges: Array = field(repr=False)
    sampled: bool


@dataclass(frozen=True, eq=False)
class Persistence(Frozen):
    """The persistence diagrams of both spaces. `topological_h0` and `topological_h1` make it.

    Attributes
    ----------
    value
        The bottleneck distance between the two diagrams. It runs from 0 to 0.5, and lower is better.
    dimension
        It is 0 for groups and 1 for loops.
    data_diagram, embedding_diagram
        Each has a row (birth, death) for each bar, in units of the diameter of its space.
    landmarks
        The rows that were used, or None if all were.

    Examples
    --------
    >>> import corank, numpy as np
    >>> data = np.random.default_rng(0).normal(size=(100, 3))
    >>> corank.topological_h0(data, data[:, :2]).data_diagram.shape
    (99, 2)
    """

    value: float
    dimension: int
    data_diagram: Floats = field(repr=False)
    embedding_diagram: Floats = field(repr=False)
    landmarks: Array | None = field(repr=False)


@dataclass(frozen=True, eq=False)
class ClusterScores(Frozen):
    """Whether clusters hold together in both spaces. `steadiness_cohesiveness` makes it.

    Attributes
    ----------
    steadiness
        How well the clusters of the embedding hold together in the data, from 0 to 1.
    cohesiveness
        How well the clusters of the data hold together in the embedding, from 0 to 1.
    local_steadiness, local_cohesiveness
        Each row's value. These average to the scores, and fall below 0 for a point that takes much of the blame.

    Examples
    --------
    >>> import corank, numpy as np
    >>> data = np.random.default_rng(0).normal(size=(100, 3))
    >>> corank.steadiness_cohesiveness(data, data[:, :2], iterations=10).local_steadiness.shape
    (100,)
    """

    steadiness: float
    cohesiveness: float
    local_steadiness: Floats = field(repr=False)
    local_cohesiveness: Floats = field(repr=False)


@dataclass(frozen=True, eq=False)
class Novelty(Frozen):
    """How far new points lie from a reference set. `Analysis.novelty` makes it.

    Attributes
    ----------
    per_point
        Each new point's mean distance to its k nearest reference points, in units of that set's own spacing.
    k
        The neighborhood size, which is the smallest `local_k`.
    limit
        The novelty past which a point counts as far. It is infinite for a reference set of under 20 points.
    far
        The rows that are past the limit.
    on_rim_in_picture, on_rim_in_data
        The shares of the other new points that lie on a rim of the reference set in each space. The rim holds a
        fifth of the reference points. Both shares are NaN unless the embedding is a picture, and the data's is
        NaN where it cannot be told whether a rim is false.
    has_false_rim
        Whether the picture puts clearly more of them on a rim than the data accounts for.

    Examples
    --------
    >>> import corank, numpy as np
    >>> data = np.random.default_rng(0).normal(size=(100, 3))
    >>> new = np.array([[0.0, 0, 0], [0, 0, 30]])
    >>> corank.analyze(new, new[:, :2], reference=(data, data[:, :2])).novelty().far
    array([1])
    """

    per_point: Floats = field(repr=False)
    k: int
    limit: float
    far: Array
    on_rim_in_picture: float
    on_rim_in_data: float
    has_false_rim: bool
