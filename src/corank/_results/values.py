"""Small results: immutable, with named fields."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from corank._core.types import Array, Floats


class Frozen:
    def __post_init__(self: Any) -> None:
        for each in fields(self):
            if isinstance(value := getattr(self, each.name), np.ndarray):
                frozen = value.copy()
                frozen.flags.writeable = False
                object.__setattr__(self, each.name, frozen)


@dataclass(frozen=True, eq=False)
class Band(Frozen):
    """Confidence intervals of a sampled curve at the log-spaced `k`."""

    k: Array
    low: Floats
    high: Floats


@dataclass(frozen=True, eq=False)
class Curve(Frozen):
    """`values[k]` is the score at k, and NaN at 0 and past `k_max`. `band` is None if it is exact."""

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
    low: float
    high: float


@dataclass(frozen=True)
class Difference:
    """The first embedding's score minus the second's, with a paired confidence interval."""

    value: float
    low: float
    high: float

    def __repr__(self) -> str:
        fields = f"Difference(value={self.value!r}, low={self.low!r}, high={self.high!r})"
        return f"{fields}  # for these two pictures; the interval does not cover other seeds"


@dataclass(frozen=True, eq=False)
class LabelScore(Frozen):
    """`n_undefined` counts scored points alone in their class; `n_unlabeled`, those without a label."""

    mean: float
    per_label: Mapping[Any, float]
    per_point: Floats = field(repr=False)
    chance: float
    n_undefined: int
    n_unlabeled: int
    sampled: bool


@dataclass(frozen=True, eq=False)
class Neighbors(Frozen):
    """Row numbers among a point's k nearest: in both spaces, in the embedding only, or in the data only."""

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
    approximate: bool = False  # then ranks past the largest k are estimates


@dataclass(frozen=True, eq=False)
class Density(Frozen):
    """The correlation, and each point's mean distance to its k nearest in each space."""

    value: float
    k: int
    data_radius: Floats = field(repr=False)
    embedding_radius: Floats = field(repr=False)
    sampled: bool
    approximate: bool = False


@dataclass(frozen=True, eq=False)
class Histogram(Frozen):
    """`counts[i, j]` pairs lie in bin i of the data and bin j of the embedding. Bins include their lower edge."""

    counts: Array = field(repr=False)
    data_edges: Array = field(repr=False)
    embedding_edges: Array = field(repr=False)
    sampled: bool


@dataclass(frozen=True, eq=False)
class Persistence(Frozen):
    """Diagrams have a (birth, death) row for each bar, in units of their space's diameter."""

    value: float
    dimension: int
    data_diagram: Floats = field(repr=False)
    embedding_diagram: Floats = field(repr=False)
    landmarks: Array | None = field(repr=False)  # the row numbers used, if not all were


@dataclass(frozen=True, eq=False)
class ClusterScores(Frozen):
    """The per-point values average to the scores."""

    steadiness: float
    cohesiveness: float
    local_steadiness: Floats = field(repr=False)
    local_cohesiveness: Floats = field(repr=False)


@dataclass(frozen=True, eq=False)
class Novelty(Frozen):
    """Each new point's distance from the reference set, in units of that set's own spacing.

    `far` has the row numbers of those past `limit`. The shares on a rim are NaN unless the embedding is a picture.
    """

    per_point: Floats = field(repr=False)
    k: int
    limit: float
    far: Array
    on_rim_in_picture: float
    on_rim_in_data: float
    has_false_rim: bool
