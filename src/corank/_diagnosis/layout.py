"""Whether groups are drawn at their sizes, and at their distances from each other."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from corank._core.types import Array, Floats
from corank._diagnosis.names import Names, sentence
from corank._diagnosis.scene import Scene
from corank._results.findings import Finding, severity

MOST_GROUPS = 40
SIZE_FACTOR = 2.5
DISTANCE_FACTOR = 1.6

_SAMPLED, _FEWEST_QUERIES, _QUERIES_IN_ALL = 80, 16, 400
_LARGEST_FACTOR = 1000  # a group drawn as one spot has no finite one
_CLEARLY, _AT_ALL = 1.25, 1.02


@dataclass(frozen=True)
class Layout:
    """Of the same sample of each group in both spaces. The first axis is the data, then the picture."""

    names: Sequence[str]
    members: Sequence[Array]
    spreads: Floats  # the median distance within each group
    distances: Floats  # between their centers

    @classmethod
    def of(cls, scene: Scene, names: Sequence[str], members: Sequence[Array]) -> "Layout":
        count, random = len(members), np.random.default_rng(scene.seed)
        spreads, squares = np.zeros((2, count)), np.zeros((2, count, count))
        samples = [random.permutation(own[scene.points[own].argsort()])[:_SAMPLED] for own in members]
        everyone, ends = np.concatenate([np.zeros(0, int), *samples]), np.cumsum([len(own) for own in samples])[:-1]
        for group, own in enumerate(samples if count > 1 else ()):
            queries = own[: max(_FEWEST_QUERIES, _QUERIES_IN_ALL // count)]
            both = np.array([scene.lengths(queries, everyone), cdist(scene.picture[queries], scene.picture[everyone])])
            for other, (lengths, sample) in enumerate(zip(np.split(both, ends, axis=2), samples, strict=True)):
                # Medians, since a group may hold strays, and distances may be infinite.
                typical = np.median(lengths[:, queries[:, None] != sample], axis=1)
                squares[:, group, other] = typical**2
                if other == group:
                    spreads[:, group] = typical
        # In many columns, even the points of one group are far apart. That part is no distance between groups.
        between = (squares + squares.transpose(0, 2, 1)) / 2 - (spreads[:, :, None] ** 2 + spreads[:, None] ** 2) / 2
        return cls(names, members, spreads, np.sqrt(np.maximum(between, 0)))

    def without(self, is_faulty: Array) -> "Layout":
        """Only the groups that have few of the marked points."""
        kept = np.flatnonzero([is_faulty[own].mean() < 0.5 for own in self.members]).tolist()
        names, members = [self.names[each] for each in kept], [self.members[each] for each in kept]
        return Layout(names, members, self.spreads[:, kept], self.distances[:, kept][:, :, kept])

    @property
    def size_factors(self) -> Floats:
        """How many times too large each group is drawn, beside the median one. NaN if it has no spread in the data."""
        known = (self.spreads[0] > 0) & np.isfinite(self.spreads[0])
        factors = np.full(len(known), np.nan)
        if known.sum() > 1 and self.spreads[1, known].any():
            logs = np.log(
                np.maximum(self.spreads[1, known], self.spreads[1].max() / _LARGEST_FACTOR) / self.spreads[0, known]
            )
            # Of two groups, the one with more points sets the scale.
            factors[known] = np.exp(logs - (np.median(logs) if len(logs) > 2 else logs[0]))
        return factors

    def size_agreement(self) -> tuple[int, int]:
        """Of the pairs in which one is drawn clearly larger: in how many it is more varied, and how many there are."""
        data, picture = self.spreads
        is_larger = picture[:, None] > _CLEARLY * picture
        return int((is_larger & (data[:, None] > _AT_ALL * data)).sum()), int(is_larger.sum())

    def _ratios(self) -> tuple[Floats, Floats]:
        """For groups a, b and c, in each space: how many times farther a is from c than from b. NaN if two are one."""
        count = len(self.names)
        lengths = np.where(np.eye(count, dtype=bool), np.nan, self.distances)
        with np.errstate(divide="ignore", invalid="ignore"):
            data, picture = np.minimum(lengths[:, :, None, :] / lengths[:, :, :, None], _LARGEST_FACTOR)
        return data, picture

    def distance_agreement(self) -> tuple[int, int]:
        """Likewise, of the cases in which one group is drawn clearly nearer to a second than to a third."""
        data, picture = self._ratios()
        return int(((picture > _CLEARLY) & (data > _AT_ALL)).sum()), int((picture > _CLEARLY).sum())

    def contradictions(self) -> Floats:
        """For a, b and c: the factor by which both b is drawn nearer to a than c is, and c is nearer in the data."""
        data, picture = self._ratios()
        return np.nan_to_num(np.minimum(picture, data.transpose(0, 2, 1)))


def size_findings(scene: Scene, layout: Layout, names: Names) -> list[Finding]:
    """One for the groups that are drawn too large, and one for those drawn too small."""
    findings, is_pair = [], len(layout.names) == 2
    for word, factors in (("large", layout.size_factors), ("small", 1 / layout.size_factors)):
        faulty = [int(each) for each in np.argsort(-factors, kind="stable") if factors[each] >= SIZE_FACTOR]
        if not faulty:
            continue
        groups, worst = [layout.names[each] for each in faulty], float(factors[faulty[0]])
        beside = names.in_words(layout.names[1 - faulty[0]]) if is_pair else "the other groups"
        times = f"{worst:.1f} times" if worst < 10 else f"{worst:.0f} times" if worst < 100 else "far"
        verb = "is drawn" if len(groups) == 1 else "are drawn up to" if worst < 100 else "are drawn"
        text = f"{names.in_a_list(groups)} {verb} {times} too {word} beside {beside}."
        points = np.sort(np.concatenate([layout.members[each] for each in faulty]))
        evidence = {"factor": worst if word == "large" else 1 / worst}
        strength = min(1, np.log(worst) / np.log(5))
        named = tuple(dict.fromkeys(groups + list(layout.names) * is_pair))
        findings.append(
            Finding("size", named, points, severity(strength, len(points) / scene.n), sentence(text), evidence)
        )
    return findings


def distance_findings(scene: Scene, layout: Layout, names: Names) -> list[Finding]:
    """At most one, since a group that is out of place upsets its distances to all others."""
    strengths = layout.contradictions()
    left = np.where(strengths >= DISTANCE_FACTOR, np.log(np.maximum(strengths, 1)), 0)
    if not left.any():
        return []
    culprits, milder = [], np.log(np.maximum(strengths, 1))
    while left.any():
        # Of the groups that take part, the one that also takes part in the most milder contradictions.
        blame, support = (sum(each.sum(axis=axes) for axes in ((1, 2), (0, 2), (0, 1))) for each in (left, milder))
        culprits.append(group := int(np.argmax(np.where(blame >= 0.8 * np.max(blame), support, -1))))
        for each in (left, milder):
            each[group], each[:, group], each[:, :, group] = 0, 0, 0
    own = strengths * np.isin(np.indices(strengths.shape), culprits[0]).any(axis=0)
    if strengths[culprits[0]].max() >= DISTANCE_FACTOR:  # told from its own side, if that is possible
        own = own * (np.arange(len(own)) == culprits[0])[:, None, None]
    a, b, c = (int(each) for each in np.unravel_index(own.argmax(), own.shape))
    in_data = float(min(_LARGEST_FACTOR, layout.distances[0, a, b] / max(layout.distances[0, a, c], 1e-300)))
    in_picture = float(min(_LARGEST_FACTOR, layout.distances[1, a, c] / max(layout.distances[1, a, b], 1e-300)))
    first, second, third = (names.in_words(layout.names[each]) for each in (a, b, c))
    text = (
        f"{first} is drawn nearer to {second} than to {third}, but in the data {third} is {in_data:.1f} times nearer."
    )
    if len(culprits) > 1:
        text += f" Out of place: {names.in_a_list([layout.names[each] for each in culprits])}."
    points = np.sort(np.concatenate([layout.members[each] for each in culprits]))
    groups = tuple(dict.fromkeys(layout.names[each] for each in (a, b, c, *culprits)))
    evidence = {"factor_in_data": in_data, "factor_in_picture": in_picture, "groups_out_of_place": len(culprits)}
    strength = min(1, np.log(strengths.max()) / np.log(2.5))
    return [Finding("distance", groups, points, severity(strength, len(points) / scene.n), sentence(text), evidence)]
