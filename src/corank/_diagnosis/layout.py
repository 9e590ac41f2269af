"""The sizes of groups and the distances between them, in the data and as drawn."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from corank._core.types import Array, Floats
from corank._diagnosis.groups import evenly
from corank._diagnosis.scene import Scene
from corank._diagnosis.thresholds import CLEARLY
from corank._results.gap import Estimate

_SAMPLED, _FEWEST_QUERIES, _QUERIES_IN_ALL = 80, 16, 400
_AT_ALL = 1.02
_Z = 1.96


@dataclass(frozen=True)
class Cases:
    """In how many of the cases that the picture shows clearly the data agrees."""

    holding: int
    cases: int

    @property
    def share(self) -> Estimate:
        """With Wilson's interval."""
        if not self.cases:
            return Estimate(1.0, 0.0, 1.0)
        share, extra = self.holding / self.cases, _Z**2 / self.cases
        middle, margin = share + extra / 2, np.sqrt(extra * share * (1 - share) + extra**2 / 4)
        return Estimate(share, float((middle - margin) / (1 + extra)), float((middle + margin) / (1 + extra)))


@dataclass(frozen=True)
class Layout:
    """Of the same sample of each group in both spaces. The first axis is the data, then the picture."""

    names: Sequence[str]
    members: Sequence[Array]
    squares: Floats  # the typical squared distance from a point of one group to a point of another, or of its own
    errors: Floats  # the standard errors of those

    @classmethod
    def of(cls, scene: Scene, names: Sequence[str], members: Sequence[Array]) -> "Layout":
        count, samples = len(members), [evenly(own, _SAMPLED) for own in members]
        squares, errors = np.zeros((2, 2, count, count))
        everyone, ends = np.concatenate([np.zeros(0, int), *samples]), np.cumsum([len(own) for own in samples])[:-1]
        for group, own in enumerate(samples if count > 1 else ()):
            queries = evenly(own, max(_FEWEST_QUERIES, _QUERIES_IN_ALL // count))
            both = scene.graph.lengths(queries, everyone), cdist(scene.picture[queries], scene.picture[everyone])
            # Distances across batches hold the batch effect, which the picture is not meant to show.
            is_pair = (queries[:, None] != everyone) & (scene.batches[queries, None] == scene.batches[everyone])
            blocks = zip(np.split(np.square(both), ends, axis=2), np.split(is_pair, ends, axis=1), strict=True)
            for other, (block, counts) in enumerate(blocks):
                # Quantiles, since a group may hold strays, and distances may be infinite.
                low, middle, high = np.quantile(
                    (block[:, counts] if counts.any() else block.reshape(2, -1)), [0.25, 0.5, 0.75], axis=1
                )
                squares[:, group, other], errors[:, group, other] = middle, (high - low) / 2 / np.sqrt(len(queries))
        return cls(names, members, (squares + squares.mT) / 2, (errors + errors.mT) / 2)

    @property
    def spreads(self) -> Floats:
        return np.sqrt(self.squares.diagonal(axis1=1, axis2=2))

    @property
    def size_factors(self) -> Floats:
        """How many times too large each group is drawn, beside the median one: the value, its low and its high end.

        They are NaN for a group that has no spread in either space.
        """
        known = (self.spreads > 0).all(axis=0)
        factors = np.full((3, len(self.names)), np.nan)
        if known.sum() > 1:
            logs = np.diff(np.log(self.spreads[:, known]), axis=0)[0]
            # Of two groups, the one with more points sets the scale.
            logs -= np.median(logs) if len(logs) > 2 else logs[0]
            errors = self.errors.diagonal(axis1=1, axis2=2)[:, known] / self.spreads[:, known] ** 2 / 2
            factors[:, known] = np.exp(logs + np.outer([0, -_Z, _Z], errors.max(axis=0)))
        return factors

    @property
    def size_tally(self) -> Cases:
        """Of the pairs in which one group is drawn clearly larger."""
        data, picture = self.spreads
        is_larger = picture[:, None] > CLEARLY * picture
        return Cases(int((is_larger & (data[:, None] > _AT_ALL * data)).sum()), int(is_larger.sum()))

    def distances(self, errors: float = 0) -> Floats:
        """Give the distances between the groups' centers, moved by so many standard errors."""
        within = self.squares.diagonal(axis1=1, axis2=2)
        # In many columns, even the points of one group are far apart. That part is no distance between groups.
        between = self.squares + errors * self.errors - (within[:, :, None] + within[:, None]) / 2
        return np.where(np.eye(len(self.names), dtype=bool), np.nan, np.sqrt(np.maximum(between, 0)))

    @property
    def least_ratios(self) -> Floats:
        """For groups a, b and c, in each space: at least how many times farther a is from c than from b."""
        far, near = self.distances(-1)[:, :, None, :], self.distances(1)[:, :, :, None]
        return np.nan_to_num(far / np.where(near > 0, near, np.nan))

    @property
    def distance_tally(self) -> Cases:
        """Of the cases in which one group is drawn clearly nearer to a second than to a third."""
        data, picture = self.distances()
        is_nearer = picture[:, None, :] > CLEARLY * picture[:, :, None]
        return Cases(int((is_nearer & (data[:, None, :] > _AT_ALL * data[:, :, None])).sum()), int(is_nearer.sum()))
